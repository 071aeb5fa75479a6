"""Reads CSV and TSV files: their rows, and the triples that the rows state."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from sys import intern
from unicodedata import normalize

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reading import limits, streams, syntax

HEADERS = (
    r"s|h|e1|subj?|subje[ck]t|sujet|head|source|src|from|start|(entity|node)1",
    r"p|r|rel|pred|predicate|pr[äé]di[ck]at|relation(ship)?|property|edge|label|type",
    r"o|t|e2|obj|obje[ck]t|objet|tail|target|dst|destination|to|end|value|(entity|node)2",
)
SAMPLE = 100  # the delimiter and the header are looked for in this many rows
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def cells(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, as the number of its first line and its trimmed cells."""
    syntax.head(path)
    csv.field_size_limit(max(csv.field_size_limit(), limits.TERM_SIZE))
    with streams.text(path) as stream:
        lines = (line for _, block in limits.blocks(stream, path) for line in re.findall(r".*\n|.+", block))
        sample = list(islice(lines, SAMPLE))
        if declared := re.match(r'"?sep=(.)', "".join(sample[:1]), re.IGNORECASE):
            sample[0] = "\n"
        delimiter = declared[1] if declared else _delimiter(sample)
        # In TSV, quotes mark a literal, unless they are also around a first cell, which cannot be one.
        bare = delimiter == "\t" and not any(re.match(r'"[^"\t]*"\t', line) for line in sample)
        reader = csv.reader(
            (line.rstrip(" \n") + "\n" for line in chain(sample, lines)),
            delimiter=delimiter,
            quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
            strict=True,
        )
        number = 1
        try:
            for row in reader:
                if any(trimmed := [_unquoted(cell.strip()) if bare else cell.strip() for cell in row]):
                    yield number, trimmed
                number = reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise limits.too_long(f"{path}, line {number}") from None
            raise KgfuzzyError(
                f"{path}, line {number}: a quote is misplaced or not closed ({error}). "
                "Put the whole cell in quotes, and double the quotes inside it."
            ) from None


def term(cell: str) -> str:
    """The term that a cell stands for."""
    if cell.startswith(("<", '"', "_:")) and not limits.has_deep_triple(cell):
        with suppress(SyntaxError, ValueError):
            (node,) = terms.nodes([cell])
            return terms.text(node)
    if iri := re.fullmatch(r"<?((?:https?://|urn:).*?)>?", cell, re.IGNORECASE):
        return f"<{iri[1]}>"
    if typed := re.fullmatch(r'(".*")\^\^(xsd:\w+)', cell):
        return term(f"{typed[1]}^^{terms.iri(typed[2])}")
    prefix, _, local = cell.partition(":")
    if prefix in terms.PREFIXES and re.fullmatch(r"[\w.-]+", local):
        return terms.iri(cell)
    return terms.named(normalize("NFC", cell).replace("\N{NO-BREAK SPACE}", " "))  # spellings that look the same


def triples(path: Path, skip_bad_lines: bool) -> tuple[list[terms.Triple], int]:
    """The triples of a table, and the number of rows skipped."""
    rows = cells(path)
    sample = list(islice(rows, SAMPLE))
    start, header, columns = _header([row for _, row in sample])
    known = cache(lambda cell: intern(term(cell)))
    found, skipped = [], 0
    for number, row in chain(sample[start:], rows):
        if row == header or (row[0].startswith("#") and sum(map(bool, row)) < 3):
            continue
        if not header:
            picked = [cell for cell in row if cell] if any(row[3:]) else row[:3]
        else:
            picked = row if any(row[len(header) :]) else [row[column] for column in columns if column < len(row)]
        if len(picked) != 3 or not all(picked):
            cause = f"{sum(map(bool, picked))} filled cells where subject, predicate and object are expected"
        else:
            s, p, o = map(known, picked)
            if not s.startswith(('"', "<<")) and not p.startswith(('"', "<<", "_:")):
                found.append((s, p, o))
                continue
            cause = "the subject must be a name, an IRI or a blank node, and the predicate a name or an IRI"
        if not skip_bad_lines:
            hint = "" if header else "name the columns in a header row (subject, predicate, object), "
            raise KgfuzzyError(f"{path}, line {number}: {cause}. Correct that row, {hint}or pass --skip-bad-lines.")
        skipped += 1
    return found, skipped


def _delimiter(sample: list[str]) -> str:
    """The delimiter that gives the most rows three cells or more."""
    rows = [_QUOTED.sub("", line) for line in sample]
    return max("\t;,", key=lambda mark: (sum(row.count(mark) >= 2 for row in rows), any(mark in row for row in rows)))


def _unquoted(cell: str) -> str:
    """Undoes the quoting that a spreadsheet gives a cell with quotes in it."""
    return cell[1:-1].replace('""', '"') if '""' in cell[1:-1] and _QUOTED.fullmatch(cell) else cell


def _header(rows: list[list[str]]) -> tuple[int, list[str], list[int]]:
    """The index of the first row after the header, the header, and its subject, predicate and object columns."""
    facts = 0
    for index, row in enumerate(rows):
        names = [re.sub(r"(?<=\w)[ _]?(id|iri|uri|name|entity|node|type)$|[\W_]", "", cell.lower()) for cell in row]
        matches = [[i for i, name in enumerate(names) if re.fullmatch(role, name)] for role in HEADERS]
        if all(matches):
            weak = ("label", "type", "value")
            return index + 1, row, [min(found, key=lambda i: names[i] in weak) for found in matches]
        facts += sum(map(bool, row)) >= 3
        if facts > 1:  # a title may hold delimiters, but below two full rows a header is a fact
            break
    return 0, [], []
