"""The sheets of an xlsx, xls or ods workbook, with each cell as a CSV file would have it."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date, time
from typing import Any

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reading.files import File

CELLS = 20_000_000  # rows times columns of a sheet, all of which Calamine holds in memory, even the empty ones


def sheets(file: File) -> list[tuple[str, Iterator[tuple[int, tuple[str, ...]]]]]:
    """The name and the rows of each sheet that is not empty. A hidden sheet has no rows."""
    import python_calamine as calamine

    _check_extent(file)
    found = []
    try:
        with (
            file.path.open("rb") as stream,
            calamine.CalamineWorkbook.from_filelike(stream) as book,
        ):
            for about in book.sheets_metadata:
                if (
                    about.typ == calamine.SheetTypeEnum.WorkSheet
                    and (sheet := book.get_sheet_by_name(about.name, load_merged_cells=False)).start
                ):
                    cells = sheet.to_python() if about.visible == calamine.SheetVisibleEnum.Visible else []
                    rows = enumerate((tuple(map(_text, row)) for row in cells), sheet.start[0] + 1)
                    found.append((f"{file}, sheet '{about.name}'", (row for row in rows if any(row[1]))))
    except BaseException as error:
        if not isinstance(error, calamine.CalamineError | OSError | ValueError) and "Panic" not in type(error).__name__:
            raise
        raise KgfuzzyError(f"{file} is a damaged or protected workbook ({error}). Save it again, or as CSV.") from None
    return list(found)


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    return value.isoformat() if isinstance(value, date | time) else str(value).strip()


def _check_extent(file: File) -> None:
    """A few bytes can put a value in a sheet's last cell, or repeat one a billion times."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as archive:
        for name in archive.namelist():
            if (_ods_extent if name == "content.xml" else _xlsx_extent)(archive.read(name)) > CELLS:
                raise KgfuzzyError(
                    f"{file}: a sheet spans more than the limit of {CELLS:,} cells. Delete stray cells, or save as CSV."
                )


def _xlsx_extent(xml: bytes) -> int:
    places = re.findall(rb"""\sr=["']([A-Z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""", xml)
    columns = {letters for letters, _ in places}
    width = max((sum((letter - 64) * 26**i for i, letter in enumerate(column[::-1])) for column in columns), default=0)
    return width * max((int(row) for _, row in places), default=0)


def _ods_extent(xml: bytes) -> int:
    height = width = row = column = 0
    for kind, attributes in re.findall(rb"<table:(?:covered-)?table(|-row|-cell)\b(?!-)([^<>]*+)", xml):
        repeats = int(match[1]) if (match := re.search(rb"-repeated=.(\d{1,18})", attributes)) else 1
        if kind != b"-cell":
            row, column = row + repeats if kind else 0, 0
            continue
        column += repeats
        if b"value" in attributes or not attributes.endswith(b"/"):
            height, width = max(height, row), max(width, column)
    return height * width
