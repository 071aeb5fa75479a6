"""Closes the schema under OWL 2 RL's rules for its own vocabulary (scm-*).

owlrl closes the properties. It would compare every two restrictions on a property in every round, and join each class
with all that lie above it again, so the classes are closed here, as a search through their direct links.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from kgfuzzy.preparing.index import Index
from kgfuzzy.reach import reachable
from kgfuzzy.terms import BLANK, SAME_AS, SUBCLASS, THING, TYPE, Triple, iri, iris, is_literal

EQUIVALENT, EQUIVALENT_PROPERTY = iri("owl:equivalentClass"), iri("owl:equivalentProperty")
ENDS = iris("rdfs:domain rdfs:range")
BETWEEN_PROPERTIES = iris("rdfs:subPropertyOf owl:equivalentProperty")
Above = dict[str, set[str]]


def closure(schema: set[Triple]) -> set[Triple]:
    """What follows from the schema about its classes and properties."""
    properties = {s for s, p, o in schema if p == TYPE and o.endswith("Property>")}
    implicit = {(s, EQUIVALENT_PROPERTY if s in properties else EQUIVALENT, o) for s, p, o in schema if p == SAME_AS}
    implicit |= {(s, SUBCLASS, THING) for s, p, o in schema if (p, o) == (TYPE, iri("owl:Class"))}
    given = schema | implicit
    found = _closed_properties({triple for triple in given if triple[1] in ENDS | BETWEEN_PROPERTIES})
    demands = _plain_demands(given)
    above = _superclasses(Index(given | found), demands)
    for c in above.keys() - demands:
        found.update((c, SUBCLASS, d) for d in above[c] - demands)
        found.update((c, EQUIVALENT, d) for d in above[c] if c in above.get(d, ()))
    found |= {(s, p, d) for s, p, c in found if p in ENDS for d in above.get(c, set()) - demands}
    return {(s, p, o) for s, p, o in found - given if s != o and not is_literal(s)}


def _closed_properties(axioms: set[Triple]) -> set[Triple]:
    if not any(p in BETWEEN_PROPERTIES for _, p, _ in axioms):
        return axioms
    import owlrl
    import rdflib

    class SchemaRules(owlrl.OWLRL_Semantics):  # type: ignore[misc]
        def one_time_rules(self) -> None:
            pass

        def rules(self, triple: Any, cycle: int) -> None:
            self._schema_vocabulary(triple, cycle)

    text: dict[Any, str] = {}

    def node(term: str) -> Any:  # a literal passes as a blank node, so that rdflib never respells it
        found = rdflib.BNode(term) if is_literal(term) else rdflib.URIRef(term[1:-1])
        text[found] = term
        return found

    graph = rdflib.Graph()
    for s, p, o in axioms:
        graph.add((node(s), node(p), node(o)))
    SchemaRules(graph, axioms=False, daxioms=False).closure()
    return {(text[s], f"<{p}>", text[o]) for s, p, o in graph if s in text and o in text}


def _plain_demands(schema: set[Triple]) -> set[str]:
    """The owl:someValuesFrom restrictions that only stand above named classes. Nothing follows from lying under one."""
    found = {s for s, p, _ in schema if p == iri("owl:someValuesFrom") and s.startswith(BLANK)}
    found -= {s for s, p, _ in schema if p in (SUBCLASS, EQUIVALENT)}
    remark = iri("owl:annotatedTarget")
    return found - {o for s, p, o in schema if p != remark and (p != SUBCLASS or s.startswith(BLANK))}


def _superclasses(index: Index, demands: set[str]) -> Above:
    """All that lies above each class expression (scm-sco, scm-eqc, scm-int, scm-uni)."""
    links = index.pairs("rdfs:subClassOf owl:equivalentClass")
    links += [(d, c) for c, d in index.pairs("owl:equivalentClass")]
    links += [(c, item) for c, _, items in index.lists("owl:intersectionOf") for item in items]
    links += [(item, c) for c, _, items in index.lists("owl:unionOf owl:disjointUnionOf") for item in items]
    direct: Above = defaultdict(set)
    while True:
        for c, d in links:
            direct[c].add(d)
        above = {c: reachable(c, lambda d: direct.get(d, ())) - {c} for c in direct}
        links = [(c, d) for c, d in _between_restrictions(index, above, demands) if d not in above.get(c, ())]
        if not links:
            return above


def _between_restrictions(index: Index, above: Above, demands: set[str]) -> Iterator[tuple[str, str]]:
    """Each restriction with those that its property and filler put above it (scm-hv, scm-svf, scm-avf)."""
    below = defaultdict(set)
    for p, q in index.pairs("rdfs:subPropertyOf"):
        below[q].add(p)
    for form in ("owl:hasValue", "owl:someValuesFrom", "owl:allValuesFrom"):
        restrictions = [(r, p, filler) for r, filler in index.pairs(form) for p in index.of(r, "owl:onProperty")]
        having: dict[tuple[str, str], list[str]] = defaultdict(list)
        for r, p, filler in restrictions:
            having[p, filler] += [] if r in demands else [r]
        for r, p, filler in restrictions:
            properties = below[p] if form == "owl:allValuesFrom" else index.of(p, "rdfs:subPropertyOf")
            fillers = () if form == "owl:hasValue" else above.get(filler, ())
            wider = {(q, c) for q in (p, *properties) for c in (filler, *fillers)} - {(p, filler)}
            yield from ((r, other) for key in wider for other in having.get(key, ()) if other != r)
