"""Sheets of verdicts: the ones that curators fill in, and the one that holds them all."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reading import tables
from kgfuzzy.verdicts.anchors import Anchor
from kgfuzzy.verdicts.ledger import ACCEPT, NO_VALUE, REJECT, UNDO, Verdict
from kgfuzzy.verdicts.spellings import Spellings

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


def read(path: Path, spellings: Spellings, encoding: str | None) -> list[Row]:
    """The filled-in rows of a table. Rows above the header, other columns and sheets without one are passed over."""
    found, has_header = [], False
    for grid in tables.grids_at(path, encoding):
        headers = ([re.sub(r"^#\s*", "", cell.lower()) for cell in cells] for _, cells in grid.rows)
        header = next((cells for cells in headers if set(COLUMNS) <= set(cells)), [])
        has_header |= bool(header)
        if twice := [column for column in COLUMNS if header.count(column) > 1]:
            raise KgfuzzyError(f"{grid.name} has two columns named {twice[0]}. Rename one of them.")
        for line, cells in grid.rows:
            row = dict.fromkeys(EXPORTED, "") | dict(zip(header, cells))
            with at_line(path, line):
                if any(cells[len(header) :]):
                    raise KgfuzzyError("the row has more cells than the header. Quote the cell that holds a delimiter.")
                if row["verdict"].lower() not in ("", "verdict"):
                    found.append(_row(line, row, spellings))
    if not has_header:
        raise KgfuzzyError(f"{path} has no header row with the columns {', '.join(COLUMNS)}. Add one.")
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


def _row(line: int, row: Mapping[str, str], spellings: Spellings) -> Row:
    if (word := row["verdict"].lower()) not in WORDS:
        raise KgfuzzyError(f"'{word}' is no verdict. Write accept, reject or undo, or leave the cell empty.")
    s, p = spellings.subject(row["subject"]), spellings.predicate(row["predicate"])
    o = spellings.object(row["object"], p) if row["object"] else NO_VALUE
    if any(terms.is_literal(term) or terms.is_triple(term) for term in (s, p)):
        raise KgfuzzyError("a subject or predicate must be an IRI. Check the order of the columns.")
    try:
        anchors = {node: Anchor.from_json(kept) for node, kept in json.loads(row["blank_nodes"] or "{}").items()}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        raise KgfuzzyError("the cell under blank_nodes is damaged. Restore it from the exported file.") from None
    was_stated = TRUTH.get(row["was_stated"].lower())
    return Row(line, Verdict((s, p, o), WORDS[word], bool(was_stated)), was_stated is not None, anchors)
