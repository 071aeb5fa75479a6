"""A small set of triples, indexed for reading axioms off it."""

from collections import defaultdict
from collections.abc import Iterable

from kgfuzzy.terms import BLANK, BUILT_IN, NOTHING, Triple, iri


def is_named(term: str) -> bool:
    return term == NOTHING or not term.startswith((BLANK, '"', *BUILT_IN))


class Index:
    def __init__(self, triples: Iterable[Triple]) -> None:
        self.objects: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for s, p, o in triples:
            self.objects[p][s].add(o)

    def of(self, subject: str, predicate: str) -> set[str]:
        return self.objects[iri(predicate)].get(subject, set())

    def pairs(self, predicates: str) -> list[tuple[str, str]]:
        return [(s, o) for p in predicates.split() for s, objects in self.objects[iri(p)].items() for o in objects]

    def instances(self, kind: str) -> list[str]:
        return [s for s, o in self.pairs("rdf:type") if o == iri(kind)]

    def items(self, cell: str) -> list[str]:
        cells: dict[str, str] = {}
        while cell not in cells and self.of(cell, "rdf:first"):
            cells[cell] = min(self.of(cell, "rdf:first"))
            cell = min(self.of(cell, "rdf:rest"), default=cell)
        return list(cells.values())

    def lists(self, predicates: str) -> list[tuple[str, str, list[str]]]:
        """(subject, head cell, items) of each list under these predicates."""
        return [(s, head, self.items(head)) for s, head in self.pairs(predicates)]
