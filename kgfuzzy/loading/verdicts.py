"""A curator's verdicts. Accepted triples are a source of their own, and rejected ones a graph beside the sources."""

from collections.abc import Mapping
from pathlib import Path

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.loading import suggestions
from kgfuzzy.loading.sources import ACCEPTED, Sources
from kgfuzzy.names import Names
from kgfuzzy.reading import Document, tables
from kgfuzzy.terms import Triple

COLUMNS = ("subject", "predicate", "object", "verdict")
VERDICTS = {"accept": "accept", "accepted": "accept", "reject": "reject", "rejected": "reject", "undo": "undo"}


def read(path: Path, names: Names) -> dict[Triple, str]:
    """The filled-in rows of a CSV file. Rows above the header and columns with other names are passed over."""
    rows = iter(tables.cells(path))
    headers = ([cell.strip().lower() for cell in cells] for _, cells in rows)
    header = next((cells for cells in headers if set(COLUMNS) <= set(cells)), None)
    if header is None:
        raise KgfuzzyError(f"{path} has no header row with the columns {', '.join(COLUMNS)}. Add one.")
    verdicts: dict[Triple, str] = {}
    for line, cells in rows:
        row = dict(zip(header, map(str.strip, cells)))
        if not (word := row.get("verdict", "").lower()):
            continue
        try:
            if word not in VERDICTS:
                raise KgfuzzyError(f"'{word}' is no verdict. Write accept, reject or undo, or leave the cell empty.")
            s, p, o = (_term(row.get(column, ""), names) for column in COLUMNS[:3])
            if any(terms.is_literal(term) or terms.is_triple(term) for term in (s, p)):
                raise KgfuzzyError("a subject or predicate must be an IRI. Check the order of the columns.")
            if verdicts.setdefault((s, p, o), VERDICTS[word]) != VERDICTS[word]:
                raise KgfuzzyError("an earlier row gives this fact another verdict. Keep one of them.")
        except KgfuzzyError as error:
            raise KgfuzzyError(f"{path}, line {line}: {error}") from None
    return verdicts


def _term(cell: str, names: Names) -> str:
    spelled = cell.startswith(("<", '"', "http://", "https://", "urn:")) or cell.partition(":")[0] in names.prefixes
    if not spelled or (term := names.parse(cell)) is None:
        raise KgfuzzyError(
            f"'{cell}' is no RDF term. Write an <IRI>, a prefixed name or a \"literal\", as suggest's CSV does."
        )
    return term


def record(sources: Sources, verdicts: Mapping[Triple, str]) -> None:
    """Each verdict replaces any earlier one on its triple."""

    def updated(before: set[Triple], verdict: str) -> set[Triple]:
        return (before - verdicts.keys()) | {triple for triple, given in verdicts.items() if given == verdict}

    rejected = set(sources.graphs.triples("rejected"))
    sources.changed |= updated(rejected, "reject") != rejected
    sources.graphs.replace("rejected", updated(rejected, "reject"))
    sources.state(ACCEPTED, Document(updated(sources.triples(ACCEPTED), "accept"), {}, [], 0), ACCEPTED)
    sources.graphs.replace("suggestions", suggestions.without(sources.graphs.triples("suggestions"), verdicts))
    sources.settle()
