"""Wikidata's way of saying things: its own properties for type and subclass, and a node for each statement."""

from collections.abc import Collection, Iterable, Mapping

from kgfuzzy.terms import SUBCLASS, TYPE, Triple

SITE, WIKIBASE = "<http://www.wikidata.org/", "<http://wikiba.se/ontology#"
ENTITY, CLAIM = f"{SITE}entity/", f"{SITE}prop/direct/"
DIRECT_CLAIM = f"{WIKIBASE}directClaim>"  # links a property's entity, which has its labels, to its predicate
MEANINGS = {f"{CLAIM}P31>": TYPE, f"{CLAIM}P279>": SUBCLASS}
SPELLINGS = {meaning: own for own, meaning in MEANINGS.items()}
NODES = (f"{ENTITY}statement/", f"{SITE}reference/", f"{SITE}value/", "<https://www.wikidata.org/wiki/Special:")


def meant(triple: Triple) -> Triple:
    """With rdf:type for P31, and rdfs:subClassOf for P279."""
    s, p, o = triple
    return (s, MEANINGS[p], o) if p in MEANINGS and o[:1] == "<" else triple


def is_dump(predicates: Iterable[str]) -> bool:
    return any(p.startswith(CLAIM) for p in predicates)


def is_bookkeeping(triple: Triple) -> bool:
    """Statement, reference and value nodes repeat the direct claims, and `a wikibase:Item` tells nothing apart."""
    s, p, o = triple
    if p == DIRECT_CLAIM:
        return False
    is_qualified = p.startswith(f"{SITE}prop/") and not p.startswith(CLAIM)
    return is_qualified or s.startswith(NODES) or (o if p == TYPE else p).startswith(WIKIBASE)


def items_with_claims(stated: Iterable[Triple]) -> set[str]:
    """They are individuals, even if they are classes too."""
    return {s for s, p, _ in stated if p.startswith(CLAIM) and p != SPELLINGS[SUBCLASS] and s.startswith(f"{ENTITY}Q")}


def with_predicate_labels(labels: Mapping[str, str], schema: Collection[Triple]) -> dict[str, str]:
    """The label of each property's entity goes to its predicate, in any Wikibase."""
    predicates = {s: o for s, p, o in schema if p == DIRECT_CLAIM}
    return dict(labels) if not predicates else {predicates.get(term, term): label for term, label in labels.items()}
