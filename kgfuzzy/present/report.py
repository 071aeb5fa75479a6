"""The report: one HTML file that holds its own style, script and charts, and may request nothing."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kgfuzzy.embedding.recipes import Settings
from kgfuzzy.present import charts
from kgfuzzy.present.files import extension, whole
from kgfuzzy.results import Metrics, Table
from kgfuzzy.workspace import Workspace

if TYPE_CHECKING:
    from kgfuzzy.graph.graph import Graph

TOP = 100  # suggestions, and as many doubtful facts
LISTED = 60  # rows in any other table, so that the file stays small however many predicates there are


class Measured(NamedTuple):
    """A model, as far as the report shows it."""

    name: str
    settings: Settings
    summary: dict[str, Any]
    fingerprint: str  # of the data that it was trained on
    metrics: Metrics | None


def destination(dataset: Workspace, path: str | Path | None) -> Path:
    """Where the report goes. It insists on .html, so that a graph named by mistake is not overwritten."""
    chosen = dataset.folder / "report.html" if path is None else Path(path)
    extension(chosen, "a report", ("html", "htm"))
    return chosen


def write(
    path: Path, dataset: Workspace, graph: "Graph", models: Sequence[Measured], suggestions: Table, doubts: Table
) -> None:
    """The first model is the report's subject, and the others are compared with it."""
    import jinja2

    from kgfuzzy.present import profile

    with dataset.reading(required=False) as (_, manifest):
        curation = profile.curation(manifest)
    style, script = (
        (files(__package__) / "page" / name).read_text(encoding="utf-8") for name in ("report.css", "report.js")
    )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "show": graph.names.show,
        "short": graph.names.short,
        "unfoldered": lambda sources: ", ".join(Path(name).name for name in sources.split(", ")),
        "grouped": "{:,}".format,
        "share": lambda value: "" if value is None else f"{value:.3f}",
    }
    environment.globals |= {"listed": LISTED, "area": charts}
    page = environment.get_template("report.html").render(
        style=style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        dataset=dataset.name,
        model=models[0],
        models=models,
        graph=graph,
        sources=[Path(name).name or name for name in manifest.sources],
        suggestions=suggestions,
        doubts=doubts,
        relations=profile.relations(graph),
        classes=profile.classes(graph),
        curation=curation,
        membership=profile.membership_map(graph),
        **_charts(models),
    )
    with whole(path) as stream:
        stream.write(page.encode(errors="backslashreplace"))


def _charts(models: Sequence[Measured]) -> dict[str, charts.Chart | None]:
    def lines(key: str, x: str, y: str) -> dict[str, list[Any]]:
        records = {model.name: model.summary.get(key) or () for model in models}
        return {name: [(row[x], row[y]) for row in rows if row.get(y) is not None] for name, rows in records.items()}

    return {
        "learning": charts.chart(lines("history", "epoch", "mrr")),
        "loss": charts.chart(dict(list(lines("history", "epoch", "loss").items())[:1])),  # recipes' losses differ
        "calibration": charts.chart(lines("calibration", "predicted", "observed"), unit=True),
    }
