"""Which triples imply a triple by the schema alone. Rejecting it rejects them too."""

from collections import defaultdict
from collections.abc import Collection

from kgfuzzy import wikidata
from kgfuzzy.reach import reachable
from kgfuzzy.sources import skos
from kgfuzzy.sources.record import Record
from kgfuzzy.terms import BLANK, SUBCLASS, TYPE, Triple, iri, iris, is_literal, is_triple

SUBPROPERTY, INVERSE = map(iri, ("rdfs:subPropertyOf", "owl:inverseOf"))
EQUIVALENT_CLASS, EQUIVALENT_PROPERTY = iri("owl:equivalentClass"), iri("owl:equivalentProperty")
SYMMETRIC = iri("owl:SymmetricProperty")
ALWAYS_SYMMETRIC = iris("owl:sameAs owl:differentFrom") | {s for s, _, o in skos.AXIOMS if o == SYMMETRIC}
ALWAYS_INVERSE = {axiom for axiom in skos.AXIOMS if axiom[1] == INVERSE}


def implying(record: Record, rejected: Collection[Triple]) -> dict[Triple, set[Triple]]:
    """For each triple, the others that imply it: by inverse, symmetric, equivalent and sub-properties, or subclasses.

    An axiom that is itself among the rejected triples does not count. A link between classes has no reverse.
    """
    if not rejected:
        return {}
    asked = {SUBPROPERTY, EQUIVALENT_PROPERTY, INVERSE}
    of_classes = {triple for triple in rejected if record.viewed(triple)[1] == TYPE}
    asked |= {SUBCLASS, wikidata.SPELLINGS[SUBCLASS], EQUIVALENT_CLASS} if of_classes else set()
    below: dict[str, set[tuple[str, bool]]] = defaultdict(set)  # what implies a property or class, and if reversed
    for s, p, o in map(wikidata.meant, record.with_predicates(asked).difference(rejected) | ALWAYS_INVERSE):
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

    found, links = {}, record.links_between_classes(rejected)
    for s, p, o in rejected:
        can_reverse = not is_literal(o) and not is_triple(o) and (s, p, o) not in links
        twins = {(o, q, s) if flipped else (s, q, o) for q, flipped in properties[p] if can_reverse or not flipped}
        twins -= record.links_between_classes(twin for twin in twins if twin[0] != s)
        subclasses = {(s, p, c) for c, _ in under(o) if _is_named(c)} if (s, p, o) in of_classes else set()
        found[s, p, o] = (twins | subclasses) - {(s, p, o)}
    return found


def _is_named(term: str) -> bool:
    return not term.startswith((BLANK, '"', "<<"))
