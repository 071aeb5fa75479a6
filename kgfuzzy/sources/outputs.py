"""Recognises kgfuzzy's own outputs, which must not become facts when they are saved beside the graph."""

import json
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reading import streams, syntax, tables

MARK = "Written by kgfuzzy"  # in a comment at the top of patches, and of exports in a syntax that has a header
EXPORT = "an export"
TRIPLE = {"subject", "predicate", "object"}
HEADERS = {
    "a list": [
        TRIPLE | {"probability", "reasons"},
        TRIPLE | {"count", "kind", "cause"},
        TRIPLE | {"replaced", "membership"},
    ],
    "a sheet of verdicts": [TRIPLE | {"verdict"}],
    "a table of figures": [
        {"predicate", "facts", "bernoulli", "role"},
        {"predicate", "other", "declared", "other_share"},
        {"predicate", "class", "filler", "limit"},
        {"predicate", "side", "class"},
        {"predicate", "side", "degree"},
        {"over", "facts", "mrr"},
        {"kind", "name", "triples", "notes"},
        {"source", "triples", "added", "removed"},
        {"model", "epochs", "embedding_valid_mrr"},
    ],
}
TITLE_ROWS = 10  # that a spreadsheet may have above the header


def is_dataset_folder(folder: Path) -> bool:
    return (folder / "lock").is_file() and ((folder / "db").is_dir() or (folder / "models").is_dir())


def kind_of(path: Path) -> str | None:
    """Which output the file is, if any. A file that cannot be read is left for the reader to explain."""
    with suppress(KgfuzzyError, ValueError):
        with streams.binary(path) as stream:
            start = stream.read(4096)
        if re.match(rf"(?:<\?xml[^>]*>\s*)?(?:#|<!--) {MARK}".encode(), start):
            return "a patch" if syntax.extension(path) == ".ru" else EXPORT
        if syntax.extension(path) == ".json":
            keys = {json.loads(key) for key in re.findall(rb'("\w+"):', start)}
            return _by_header(keys) if "@context" not in keys and start.startswith(b"[") else None
        if syntax.detect(path) == "table":
            rows = ({cell.lower() for cell in cells} for _, cells in islice(tables.cells(path), TITLE_ROWS))
            return next(filter(None, map(_by_header, rows)), None)
    return None


def _by_header(columns: set[str]) -> str | None:
    return next((kind for kind, headers in HEADERS.items() if any(header <= columns for header in headers)), None)
