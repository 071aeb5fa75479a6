"""A dataset's graphs and splits as files. Only `vectors` needs a model, or torch."""

import csv
import io
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pyoxigraph as ox

from kgfuzzy import example, terms
from kgfuzzy.errors import UsageError
from kgfuzzy.loading.sources import ACCEPTED, ASIDE, DERIVED, SPLIT, part
from kgfuzzy.progress import warn
from kgfuzzy.publishing import rdf
from kgfuzzy.publishing.files import STDOUT, extension, whole
from kgfuzzy.settings import choose
from kgfuzzy.terms import BLANK, Triple

if TYPE_CHECKING:
    from kgfuzzy.dataset import Dataset

# These speak of nodes in other files. A blank node cannot do that, so they keep the stand-in IRIs.
REFERRING = {
    "accepted": part(ACCEPTED),
    "rejected": "rejected",
    "deletions": "aside:rejected",
    "aside:rejected": "aside:rejected",
    "suggestions": "suggestions",
}
LOADED = ("stated", "corrected", "schema", "types", *REFERRING)
PREPARED = ("identity", *SPLIT, *DERIVED, "aliases", *(name for name in ASIDE if name not in REFERRING))
EXPORTS = ("vectors", "splits", "example", *LOADED, *PREPARED)


def export(
    dataset: "Dataset", what: str, path: str | Path = "-", format: str | None = None, model: str | None = None
) -> None:
    """Write one of `EXPORTS`. RDF takes its syntax from `format`, or else from the extension; `-` is stdout."""
    path = Path(path)
    if what not in EXPORTS:
        raise UsageError(f"There is no '{what}' to export. Choose one of: {', '.join(EXPORTS)}.")
    if what in ("vectors", "splits") and format:
        raise UsageError(f"--format names an RDF syntax, and {what} are not RDF. Leave it out.")
    if what == "vectors":
        return dataset.model(model).export(what, path)
    if what == "splits":
        return _splits(dataset, path)
    if format is None:
        format = extension(path, "RDF", rdf.FORMATS) if path != STDOUT else "ttl" if what == "example" else "nt"
    choose("format", format, rdf.FORMATS)
    content = _example(format) if what == "example" else _graph(dataset, what, format)
    with whole(path) as stream:
        stream.write(content)
    return None


def _example(format: str) -> bytes:
    if format == "ttl":
        return example.turtle().encode()
    quads = ox.parse(example.turtle(), ox.RdfFormat.TURTLE)
    return ox.serialize(quads, format=rdf.FORMATS[format]) or b""


def _graph(dataset: "Dataset", what: str, format: str) -> bytes:
    if what in PREPARED:
        dataset.prepare()
    with dataset.reading() as (store, manifest):
        parts = map(part, manifest.sources) if what in ("stated", "corrected") else [REFERRING.get(what, what)]
        triples: set[Triple] = {triple for name in parts for triple in store.triples(name)}
        if what == "corrected":
            triples -= set(store.triples("rejected"))
    if not triples:
        warn(f"'{what}' holds no triples.")
    if what not in REFERRING:
        triples = set(map(rdf.with_blank_nodes, triples))
    elif blank := sum(s.startswith(BLANK) or o.startswith(BLANK) for s, _, o in triples):
        warn(
            f"{blank:,} of these triples name a blank node by kgfuzzy's IRI for it, which your files do not use. "
            "'export corrected' writes the whole graph with the verdicts applied."
        )
    return rdf.serialised(sorted(triples), format, terms.PREFIXES | manifest.prefixes)


def _splits(dataset: "Dataset", folder: Path) -> None:
    """The facts that a model learns from and is measured on. Cells are quoted as in CSV, which PyKEEN undoes."""
    if folder == STDOUT or folder.is_file():
        raise UsageError("The splits are three files, so they need a folder, as in: kgfuzzy export splits splits/")
    graph = dataset.graph()
    with ExitStack() as drafts:  # none of the three is replaced until all are written
        for name in SPLIT:
            facts = graph.train if name == "train" else graph.held_out(name)
            if not len(facts):
                warn(f"{name}.tsv is empty: the dataset has no {name} facts.")
            text = io.StringIO()
            csv.writer(text, "excel-tab", lineterminator="\n").writerows(sorted(map(graph.triple, facts.tolist())))
            stream = drafts.enter_context(whole(folder / f"{name}.tsv"))
            stream.write(text.getvalue().encode())
            stream.flush()
