"""Tables with a node in each row, as Neo4j, Gephi and KGX write them: its classes, its label and its values."""

import re
from collections.abc import Sequence

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reading.tables import edges, headers, values
from kgfuzzy.reading.tables.grids import Cells
from kgfuzzy.reading.tables.layouts import Layout
from kgfuzzy.terms import Quad

LABEL = terms.iri("rdfs:label")
REFERENCE = re.compile(r"(?:[A-Za-z][\w.-]*:|<)\S+")


def quads(name: str, layout: Layout, rows: Sequence[Cells]) -> tuple[list[Quad], str]:
    """What the rows state, and what each column was taken for."""
    assert layout.node is not None
    header, ids = layout.header, edges.cells(name, layout, rows, layout.node)
    subjects, nodes = list(map(values.term, ids)), {cell for cell in ids if not cell.isdigit()}
    classes, label = headers.columns("class", header)[:1], headers.columns("name", header)[:1]
    found: list[Quad] = []
    account: dict[str, list[str]] = {"id": [layout.title(layout.node)]}
    for column, title in enumerate(header):
        cells = [row[column] for row in rows]
        if not any(cells) or (column == layout.node and column not in label):
            continue
        typed = headers.TYPED.fullmatch(title[:200])
        marks = ";" if typed and typed[3] else "|" if "category" in header and column not in label else ""
        if column in classes:
            marks = ":" if headers.key(title) == ":labels" else ";|"
        parts = {cell: _split(cell, marks) for cell in set(cells)}
        distinct = {part for some in parts.values() for part in some}
        predicate = values.term(typed[1] if typed else title)
        if column in classes:
            role, predicate, objects = "classes", terms.TYPE, {part: values.term(part) for part in distinct}
            layout.notes += values.lookalikes(distinct)
        elif column in label:
            role, predicate, objects = "label", LABEL, {part: values.text(part) for part in distinct}
        elif (
            not title
            or headers.key(title) in (":ignore", "unnamed0")
            or not predicate.startswith("<")
            or terms.is_triple(predicate)
        ):
            role, objects = "passed over", {}
        elif not typed and predicate not in edges.TEXTS and all(p in nodes or REFERENCE.fullmatch(p) for p in distinct):
            role, objects = "links", {part: values.term(part) for part in distinct}
        else:
            try:
                role, objects = "values", _values(distinct, typed[2].lower() if typed else "")
            except KgfuzzyError as error:
                raise KgfuzzyError(f"{name}, column {layout.title(column)}: {error}") from None
        account.setdefault(role, []).append(layout.title(column))
        found += [
            (s, predicate, objects[part], "") for s, cell in zip(subjects, cells) for part in parts[cell] if objects
        ]
    return found, "; ".join(f"{role} = {', '.join(titles)}" for role, titles in account.items())


def _split(cell: str, marks: str) -> list[str]:
    return [part.strip() for part in (re.split(f"[{marks}]", cell) if marks else [cell]) if part.strip()]


def _values(cells: set[str], declared: str) -> dict[str, str]:
    """`declared` is the type that Neo4j's header gives the column."""
    if declared not in ("string", "char") and cells <= values.BOOLEANS:
        return values.booleans(cells)
    measures = [cell for cell in cells if declared not in ("string", "char") and values.looks_measured(cell)]
    found = values.measured(measures) if len(measures) >= edges.MEASURED * len(cells) else {}
    return {cell: found.get(cell) or values.text(cell) for cell in cells}
