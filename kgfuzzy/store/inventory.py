"""What a store holds, as the rows that `list` prints."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.store.base import FORMAT, Graphs, Manifest

COLUMNS = ("kind", "name", "triples", "notes")


def others(folder: Path) -> list[str]:
    """The names of the datasets that lie beside this one."""
    held = (path for pattern in ("*/db", "*/models") for path in folder.parent.glob(pattern))
    return sorted({path.parent.name for path in held} - {folder.name})


def no_data(folder: Path, on_endpoint: bool) -> KgfuzzyError:
    where = "on the endpoint" if on_endpoint else f"in the store '{folder.parent}'"
    beside = f" (it has: {', '.join(found)})" if (found := others(folder)) else ""
    return KgfuzzyError(
        f"There is no data in the dataset '{folder.name}' {where}. "
        f"Check --store and --dataset{beside}, or start with: kgfuzzy load FILE"
    )


def rows(
    graphs: Graphs, manifest: Manifest, models: Mapping[str, Any], datasets: Sequence[str]
) -> Iterator[tuple[str, str, int | None, str | None]]:
    if manifest.sources:
        yield "dataset", graphs.dataset, None, "prepared" if manifest.prepared else "not prepared"
    yield from (("source", name, source["triples"], source["role"]) for name, source in manifest.sources.items())
    rejected, deletions = (sum(1 for _ in graphs.triples(part)) for part in ("rejected", "aside:rejected"))
    if rejected:
        yield "verdicts", "rejected", rejected, f"{deletions} still to delete from their sources"
    yield from (("model", name, None, ", ".join(_notes(head, manifest))) for name, head in models.items())
    yield from (("other dataset", name, None, None) for name in datasets)


def _notes(head: Mapping[str, Any], manifest: Manifest) -> Iterator[str]:
    if head["format"] > FORMAT:
        yield f"format version {head['format']}, which needs a newer kgfuzzy"
        return
    yield f"trained {head['summary']['created'][:16]}"
    if best := max((record.get("mrr", 0) for record in head["summary"]["history"]), default=0):
        yield f"embedding's validation MRR {best:.3f}"
    if manifest.sources and head["fingerprint"] != (manifest.prepared or {}).get("fingerprint"):
        yield "stale"
