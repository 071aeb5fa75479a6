"""Sheets of verdicts: the ones that curators fill in, and the one that holds them all."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.names import Names
from kgfuzzy.reading import tables
from kgfuzzy.verdicts.anchors import Anchor
from kgfuzzy.verdicts.ledger import ACCEPT, NO_VALUE, REJECT, UNDO, Verdict

COLUMNS = ("subject", "predicate", "object", "verdict")
EXPORTED = (*COLUMNS, "status", "was_stated", "blank_nodes")
WORDS = {"accept": ACCEPT, "accepted": ACCEPT, "reject": REJECT, "rejected": REJECT, "undo": UNDO}
TRUTH = {"yes": True, "no": False}


@dataclass(frozen=True)
class Row:
    line: int
    verdict: Verdict
    is_exported: bool  # it comes from `export verdicts`, so it may be older than the data
    anchors: Mapping[str, Anchor]


@contextmanager
def at_line(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except KgfuzzyError as error:
        raise KgfuzzyError(f"{path}, line {line}: {error} Nothing was recorded.") from None


def read(path: Path, names: Names) -> list[Row]:
    """The filled-in rows of a CSV file. Rows above the header and columns with other names are passed over."""
    rows = iter(tables.cells(path))
    headers = ([cell.strip().lower() for cell in cells] for _, cells in rows)
    header = next((cells for cells in headers if set(COLUMNS) <= set(cells)), None)
    if header is None:
        raise KgfuzzyError(f"{path} has no header row with the columns {', '.join(COLUMNS)}. Add one.")
    found = []
    for line, cells in rows:
        row = dict.fromkeys(EXPORTED, "") | dict(zip(header, map(str.strip, cells)))
        if row["verdict"]:
            with at_line(path, line):
                found.append(_row(line, row, names))
    return found


def written(verdicts: Iterable[tuple[Verdict, str]], anchors: Mapping[str, Anchor]) -> bytes:
    """The sheet of these verdicts, each with its status."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(EXPORTED)
    for verdict, status in sorted(verdicts, key=lambda pair: pair[0].triple):
        described = {node: anchors[node] for node in verdict.blank_nodes}
        was_stated = "yes" if verdict.was_stated else "no"
        writer.writerow([*verdict.triple, verdict.word, status, was_stated, json.dumps(described) if described else ""])
    return text.getvalue().encode()


def _row(line: int, row: Mapping[str, str], names: Names) -> Row:
    if (word := row["verdict"].lower()) not in WORDS:
        raise KgfuzzyError(f"'{word}' is no verdict. Write accept, reject or undo, or leave the cell empty.")
    s, p = _term(row["subject"], names), _term(row["predicate"], names)
    o = _term(row["object"], names) if row["object"] else NO_VALUE
    if any(terms.is_literal(term) or terms.is_triple(term) for term in (s, p)):
        raise KgfuzzyError("a subject or predicate must be an IRI. Check the order of the columns.")
    try:
        anchors = {node: Anchor.from_json(kept) for node, kept in json.loads(row["blank_nodes"] or "{}").items()}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        raise KgfuzzyError("the cell under blank_nodes is damaged. Restore it from the exported file.") from None
    was_stated = TRUTH.get(row["was_stated"].lower())
    return Row(line, Verdict((s, p, o), WORDS[word], bool(was_stated)), was_stated is not None, anchors)


def _term(cell: str, names: Names) -> str:
    spelled = cell.startswith(("<", '"', "http://", "https://", "urn:")) or cell.partition(":")[0] in names.prefixes
    if not spelled or (term := names.spelled(cell)) is None:
        raise KgfuzzyError(
            f"'{cell}' is no RDF term. Write an <IRI>, a prefixed name or a \"literal\", as suggest's CSV does."
        )
    return term
