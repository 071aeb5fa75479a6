"""The triples as the model sees them. The record keeps them as they are stated, and `aside:view` shows them so."""

from collections.abc import Collection

from kgfuzzy import wikidata
from kgfuzzy.sources import ontologies
from kgfuzzy.sources.sorting import ANNOTATIONS, AXIOM_NAMESPACES, RDFS_AXIOMS, sort
from kgfuzzy.terms import SUBCLASS, TYPE, Triple, iri

Parts = dict[str, set[Triple]]


def class_links(stated: set[Triple]) -> list[str]:
    """The predicates that link classes, if those are the content."""
    predicates = {p for _, p, _ in stated}
    if predicates.isdisjoint((SUBCLASS, wikidata.SPELLINGS[SUBCLASS])):
        return []

    def assertions() -> set[Triple]:
        _, parts = _sorted_as_meant(stated)
        return parts["types"] | parts["facts"]

    meant = set(map(wikidata.meant, stated)) if wikidata.is_dump(predicates) else stated
    return ontologies.class_links(meant, assertions)


def with_views(stated: set[Triple], linking: Collection[str]) -> set[Triple]:
    """The triples, and the views of them."""
    found = {wikidata.meant(triple) for triple in stated if triple[1] in wikidata.MEANINGS}
    found.update(_links(stated, linking).values())
    return stated | found if found else stated


def sorted_views(stated: set[Triple], linking: Collection[str]) -> Parts:
    """As `sort`. `linking` are the predicates that link classes."""
    meant, parts = _sorted_as_meant(stated)
    if linking:
        restricted = _links(meant, linking)
        links = {t for t in meant if ontologies.is_subclass_link(t)} | set(restricted.values())
        _make_individuals(parts, ontologies.classes(meant, links))
        remark = iri("owl:annotatedTarget")
        nodes = {node for _, _, node in restricted}
        nodes -= {o for s, p, o in meant if o in nodes and p != remark and (s, p, o) not in restricted}
        parts["aside:view"] |= restricted.keys() | {triple for triple in parts["schema"] if triple[0] in nodes}
        parts["schema"] -= parts["aside:view"] | links
        parts["facts"] |= links
    return parts


def _links(stated: set[Triple], linking: Collection[str]) -> dict[Triple, Triple]:
    linking = set(linking)
    return {triple: link for triple, link in ontologies.links(stated).items() if link[1] in linking} if linking else {}


def _sorted_as_meant(stated: set[Triple]) -> tuple[set[Triple], Parts]:
    """The triples with a Wikidata dump's types and subclasses in the usual terms, and their parts."""
    predicates = {p for _, p, _ in stated}
    restated, bookkeeping, properties = set[Triple](), set[Triple](), set[Triple]()
    if wikidata.DIRECT_CLAIM in predicates:
        entities = {s for s, p, _ in stated if p == wikidata.DIRECT_CLAIM}
        properties = {triple for triple in stated if triple[0] in entities}
    if is_dump := wikidata.is_dump(predicates):
        bookkeeping = set(filter(wikidata.is_bookkeeping, stated - properties))
        restated = {triple for triple in stated - properties - bookkeeping if wikidata.meant(triple) != triple}
    meant = stated
    if apart := properties | bookkeeping | restated:
        meant = (stated - apart) | set(map(wikidata.meant, restated))
    parts = sort(meant) | {"aside:view": restated}
    parts["schema"] |= properties
    parts["aside:annotation"] |= bookkeeping
    if is_dump:
        _make_individuals(parts, wikidata.items_with_claims(stated))
    return meant, parts


def _make_individuals(parts: Parts, classes: set[str]) -> None:
    """Of all that is said about these classes, only axioms, declarations and editorial notes stay in the schema."""
    for s, p, o in [triple for triple in parts["schema"] if triple[0] in classes]:
        is_axiom = p in RDFS_AXIOMS or (p.startswith(AXIOM_NAMESPACES) and p not in ANNOTATIONS)
        declares = p == TYPE and (not ontologies.is_name(o) or o.startswith(AXIOM_NAMESPACES))
        if not (is_axiom or declares or p in ontologies.EDITORIAL):
            parts["schema"].remove((s, p, o))
            parts["types" if p == TYPE else "facts"].add((s, p, o))
