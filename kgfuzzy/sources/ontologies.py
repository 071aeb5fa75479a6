"""Ontologies whose classes are the content, as in OBO. Their axioms between two classes are links.

`A rdfs:subClassOf [ owl:onProperty p ; owl:someValuesFrom B ]` is the link `A p B`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable

from kgfuzzy.terms import BLANK, BUILT_IN, SUBCLASS, TYPE, Triple, iri, iris, is_literal, is_triple

ON_PROPERTY, SOME, RESTRICTION = map(iri, ("owl:onProperty", "owl:someValuesFrom", "owl:Restriction"))
CLASS_KINDS = iris("owl:Class rdfs:Class")
DEPRECATED = iri("owl:deprecated")
ENDS = iris("rdfs:domain rdfs:range")
# Who made a class and when, and its ids, tell nothing of what it stands for.
EDITORIAL = frozenset(
    f"<{space}{name}>"
    for space, names in {
        "http://www.geneontology.org/formats/oboInOwl#": "created_by creation_date id hasAlternativeId hasDbXref",
        "http://purl.org/dc/elements/1.1/": "creator contributor date",
        "http://purl.org/dc/terms/": "creator contributor date created modified",
    }.items()
    for name in names.split()
)
FEWEST = 10  # subclass links that make a taxonomy, and classes that make a set of values
OUTNUMBER = 25  # links between classes for each statement about individuals, from which classes are the content
OUTNUMBER_FACTS = 100  # restrictions on a property for each fact of it, from which they are links


def is_name(term: str) -> bool:
    """An IRI of the graph's own."""
    return term[:1] == "<" and not term.startswith((BLANK, *BUILT_IN)) and not is_triple(term)


def is_subclass_link(triple: Triple) -> bool:
    s, p, o = triple
    return p == SUBCLASS and is_name(s) and is_name(o)


def restrictions(triples: Iterable[Triple]) -> dict[str, tuple[str, str]]:
    """The property and the filler of each blank node that is a restriction with one name for each."""
    found: dict[str, dict[str, list[str]]] = {ON_PROPERTY: defaultdict(list), SOME: defaultdict(list)}
    for s, p, o in triples:
        if p in found and s.startswith(BLANK):
            found[p][s].append(o)
    both = ((node, found[ON_PROPERTY][node], fillers) for node, fillers in found[SOME].items())
    return {node: (ps[0], cs[0]) for node, ps, cs in both if len(ps) == len(cs) == 1 and all(map(is_name, ps + cs))}


def restriction(link: Triple, node: str) -> list[Triple]:
    """The triples that state a link."""
    s, p, o = link
    return [(s, SUBCLASS, node), (node, TYPE, RESTRICTION), (node, ON_PROPERTY, p), (node, SOME, o)]


def links(triples: Collection[Triple]) -> dict[Triple, Triple]:
    """Each triple that puts a named class under such a restriction, with the link that it states."""
    found = restrictions(triples)
    held = (triple for triple in triples if triple[2] in found) if found else ()
    return {(s, p, o): (s, *found[o]) for s, p, o in held if p == SUBCLASS and is_name(s)}


def classes(stated: Collection[Triple], linked: Iterable[Triple]) -> set[str]:
    """The ends of the links, and the declared classes that are not obsolete."""
    declared = {s for s, p, o in stated if p == TYPE and o in CLASS_KINDS and is_name(s)}
    obsolete = {s for s, p, o in stated if p == DEPRECATED and not o.startswith('"false"')}
    return (declared - obsolete) | {end for link in linked for end in link[::2]}


def class_links(stated: Collection[Triple], assertions: Callable[[], Iterable[Triple]]) -> list[str]:
    """The predicates that link classes, or none if the ontology is the schema of the individuals.

    `assertions` gives the types and facts that the dataset has while its whole ontology counts as schema.
    """
    named = {triple for triple in stated if triple[1] == SUBCLASS and is_subclass_link(triple)}
    restricted = set(links(stated).values())
    if not restricted and len(named) < FEWEST:
        return []
    linked, size = classes(stated, named | restricted), len(named) + len(restricted)
    instances = sum(p == TYPE and o in linked and s not in linked for s, p, o in stated)
    if size < OUTNUMBER * instances:
        return []
    described = {s for s, p, _ in stated if p in ENDS} | {p for _, p, _ in restricted}
    about_individuals = [
        (s, p, o) for s, p, o in assertions() if s not in linked and (is_name(o) if p == TYPE else not is_literal(o))
    ]
    uses = instances + sum(p in described and o not in linked for _, p, o in about_individuals)
    are_values = len({o for _, p, o in about_individuals if p != TYPE and o in linked}) >= FEWEST
    if size < OUTNUMBER * (uses if are_values else len(about_individuals)):
        return []
    plain, sizes = Counter(p for _, p, _ in stated), Counter(p for _, p, _ in restricted)
    declared = {s for s, p, o in stated if p == TYPE and o == iri("owl:ObjectProperty") and is_name(s)}
    return sorted({SUBCLASS} | {p for p in declared | sizes.keys() if sizes[p] >= OUTNUMBER_FACTS * plain[p]})
