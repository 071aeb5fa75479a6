"""Compiles the axioms that only the checker reads: data ranges, enumerations, definitions and chains."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from kgfuzzy.graph.datatypes import is_datatype
from kgfuzzy.graph.expressions import UNKNOWN, Expression, packed, parts
from kgfuzzy.names import local
from kgfuzzy.preparing.index import Index
from kgfuzzy.sources.sorting import FACETS
from kgfuzzy.terms import BLANK, NOTHING, SAME_AS, Triple, iri, is_literal, literal

DEEPEST = 8  # expressions inside each other
OPERATORS = {"owl:intersectionOf": "all", "owl:unionOf": "any", "owl:disjointUnionOf": "any"}
RESTRICTED, COUNTS, OPTION, DISJOINT = map(iri, ("kg:restricted", "kg:counts", "kg:option", "kg:disjoint"))


def completed(tables: set[Triple], index: Index, classes: set[str]) -> set[Triple]:
    """The tables with these axioms. `index` holds the stated schema, and `classes` those that have members."""
    reader = _Reader(index)
    named = {r for r, _ in index.pairs("owl:onProperty") if not r.startswith(BLANK)}
    tables = tables | {(r, RESTRICTED, r) for r in named}
    ranges = {r: reader.data_range(c) for r, c in index.pairs("owl:onDataRange")}
    tables -= {(r, p, c) for r, p, c in tables if p == COUNTS and r in ranges}
    tables |= {row for r, found in ranges.items() for row in ((r, COUNTS, r), (r, OPTION, packed(found)))}
    for c, d in [(c, d) for c, p, d in tables if p == DISJOINT and (c.startswith(BLANK) or d.startswith(BLANK))]:
        tables |= {(a, DISJOINT, b) for a in reader.alternatives(c) for b in reader.alternatives(d)}
    if NOTHING in classes or any(o == NOTHING for _, _, o in tables):
        tables.add((NOTHING, DISJOINT, NOTHING))
    restricted = defaultdict(list)
    for c, p, r in tables:
        if p == RESTRICTED:
            restricted[r].append(c)
    return tables.union(*(_rows(*axiom) for axiom in reader.axioms(restricted)))


def _rows(form: str, predicate: str | None, c: str | None, option: str | None) -> set[Triple]:
    """One axiom as `queries/constraints.rq` reads it."""
    node = f"{BLANK}{hashlib.sha256(repr((form, predicate, c, option)).encode()).hexdigest()[:24]}>"
    values = {"kg:form": literal(form), "kg:binds": predicate, "kg:bindsIn": c, "kg:says": option}
    return {(node, iri(table), value) for table, value in values.items() if value}


class _Reader:
    def __init__(self, index: Index) -> None:
        self.index, self.equivalents = index, defaultdict(set)
        for c, d in index.pairs("owl:equivalentClass"):
            self.equivalents[c].add(d)
            self.equivalents[d].add(c)

    def axioms(self, restricted: dict[str, list[str]]) -> Iterator[tuple[str, str | None, str | None, str | None]]:
        """Form, predicate, restricted class and option. `restricted` has the classes under each restriction."""
        index = self.index
        bound = [(r, p, c) for r, p in index.pairs("owl:onProperty") for c in restricted.get(r, ())]
        fillers: list[tuple[str, str | None, str]] = [(p, None, filler) for p, filler in index.pairs("rdfs:range")]
        fillers += [(p, c, filler) for r, p, c in bound for filler in index.of(r, "owl:allValuesFrom")]
        for p, c, filler in fillers:
            match expression := self.data_range(filler):
                case ["one-of", *members] if not any(map(is_literal, members)):
                    yield "one-of", p, c, packed(expression)
                case [*_] if any(map(_narrows_values, parts(expression))):
                    yield "values", p, c, packed(expression)
        yield from (("has-value", p, c, v) for r, p, c in bound for v in index.of(r, "owl:hasValue") if p != SAME_AS)
        own = {*index.instances("rdfs:Datatype"), *(c for c, _ in index.pairs("owl:onDatatype"))}
        yield from (("datatype", None, c, None) for c in own if not c.startswith(BLANK) and not is_datatype(c))
        yield from (("transitive", p, None, None) for p in index.instances("owl:TransitiveProperty"))
        for p, _, steps in index.lists("owl:propertyChainAxiom"):
            if steps and p != SAME_AS:
                yield "chain", p, None, packed(["all", *steps])
        sufficient = [(d, c) for c, others in self.equivalents.items() for d in others]
        sufficient += index.pairs("rdfs:subClassOf")
        sufficient = [(d, c) for d, c in sufficient if d.startswith(BLANK)]
        sufficient += [(c, c) for c, _ in index.pairs("owl:intersectionOf owl:onProperty owl:oneOf")]
        for d, c in sufficient:
            if not c.startswith(BLANK):
                yield "defined", None, c, packed(self._structure(d, self.class_expression, DEEPEST))

    def class_expression(self, node: str, depth: int = DEEPEST) -> Expression:
        return self._structure(node, self.class_expression, depth) if node.startswith(BLANK) else node

    def data_range(self, node: str, depth: int = DEEPEST) -> Expression:
        """With the definition of each named datatype in its place."""
        if is_datatype(node):
            return node
        for each in (node, *sorted(self.equivalents.get(node, ()))):
            if is_datatype(each):
                return each
            if (found := self._structure(each, self.data_range, depth)) != UNKNOWN:
                return found
        return UNKNOWN if node.startswith(BLANK) else node

    def alternatives(self, node: str) -> list[str]:
        """The classes of a union, or else the class itself."""
        match self.class_expression(node):
            case ["any", *operands]:
                return [operand for operand in operands if isinstance(operand, str)]
        return [node]

    def _structure(self, node: str, read: Callable[[str, int], Expression], depth: int) -> Expression:
        index = self.index

        def first(predicate: str) -> Any:
            return min(index.of(node, predicate), default=None)

        if not depth:
            return UNKNOWN
        for predicate, operator in OPERATORS.items():
            if head := first(predicate):
                return [operator, *(read(item, depth - 1) for item in index.items(head))]
        if head := first("owl:oneOf"):
            return ["one-of", *index.items(head)]
        if other := first("owl:datatypeComplementOf"):
            return ["not", read(other, depth - 1)]
        if base := first("owl:onDatatype"):
            cells = index.items(first("owl:withRestrictions") or "")
            facets = [["facet", local(p), v] for cell in cells for p in FACETS for v in index.objects[p].get(cell, ())]
            return ["all", read(base, depth - 1), *sorted(facet for facet in facets if is_literal(facet[2]))]
        if (p := first("owl:onProperty")) and (filler := first("owl:someValuesFrom")):
            return ["some", p, read(filler, depth - 1)]
        if p and (value := first("owl:hasValue")):
            return ["some", p, ["one-of", value]]
        return UNKNOWN


def _narrows_values(expression: Expression) -> bool:
    match expression:
        case ["facet" | "not", *_]:
            return True
        case ["one-of", *members]:
            return any(map(is_literal, members))
    return False
