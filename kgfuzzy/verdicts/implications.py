"""Which triples imply a triple by the schema alone. Rejecting it rejects them too."""

from collections import defaultdict
from collections.abc import Collection

from kgfuzzy.reach import reachable
from kgfuzzy.sources.record import Record
from kgfuzzy.terms import BLANK, TYPE, Triple, iri, iris, is_literal, is_triple

SUBCLASS, SUBPROPERTY, INVERSE = map(iri, ("rdfs:subClassOf", "rdfs:subPropertyOf", "owl:inverseOf"))
EQUIVALENT_CLASS, EQUIVALENT_PROPERTY = iri("owl:equivalentClass"), iri("owl:equivalentProperty")
SYMMETRIC = iri("owl:SymmetricProperty")
ALWAYS_SYMMETRIC = iris("owl:sameAs owl:differentFrom")


def implying(record: Record, rejected: Collection[Triple]) -> dict[Triple, set[Triple]]:
    """For each triple, the others that imply it: by inverse, symmetric, equivalent and sub-properties, or subclasses.

    An axiom that is itself among the rejected triples does not count.
    """
    if not rejected:
        return {}
    asked = {SUBPROPERTY, EQUIVALENT_PROPERTY, INVERSE}
    asked |= {SUBCLASS, EQUIVALENT_CLASS} if any(p == TYPE for _, p, _ in rejected) else set()
    below: dict[str, set[tuple[str, bool]]] = defaultdict(set)  # what implies a property or class, and if reversed
    for s, p, o in record.with_predicates(asked).difference(rejected):
        below[o].add((s, p == INVERSE))
        if p not in (SUBCLASS, SUBPROPERTY):
            below[s].add((o, p == INVERSE))

    def under(name: str) -> set[tuple[str, bool]]:
        return reachable((name, False), lambda at: [(other, at[1] != flip) for other, flip in below[at[0]]])

    predicates = {p for _, p, _ in rejected}
    declarations = [(q, TYPE, SYMMETRIC) for p in predicates for q, _ in under(p)]
    symmetric = [
        triple[0] for triple, found in record.statements(declarations).items() if found and triple not in rejected
    ]
    for p in (*symmetric, *ALWAYS_SYMMETRIC):
        below[p].add((p, True))
    properties = {p: {twin for twin in under(p) if _is_named(twin[0])} for p in predicates}

    found = {}
    for s, p, o in rejected:
        can_reverse = not is_literal(o) and not is_triple(o)
        twins = {(o, q, s) if flipped else (s, q, o) for q, flipped in properties[p] if can_reverse or not flipped}
        subclasses = {(s, p, c) for c, _ in under(o) if _is_named(c)} if p == TYPE else set()
        found[s, p, o] = (twins | subclasses) - {(s, p, o)}
    return found


def _is_named(term: str) -> bool:
    return not term.startswith((BLANK, '"', "<<"))
