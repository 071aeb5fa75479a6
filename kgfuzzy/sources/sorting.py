"""Sorts stated triples into schema, types, identity links and facts."""

from collections import defaultdict
from collections.abc import Collection

from rapidfuzz.distance import OSA

from kgfuzzy.terms import BLANK, BUILT_IN, TYPE, Triple, iri, iris, is_literal, is_triple

IDENTITY = iris("owl:sameAs owl:differentFrom")
INDIVIDUAL = iri("owl:NamedIndividual")
LIST = iris("rdf:first rdf:rest")
RDFS_AXIOMS = iris("rdfs:subClassOf rdfs:subPropertyOf rdfs:domain rdfs:range")
# The object of these is a class or a property too.
BETWEEN_TERMS = RDFS_AXIOMS | iris(
    "owl:equivalentClass owl:equivalentProperty owl:disjointWith owl:inverseOf owl:onProperty owl:allValuesFrom"
    " owl:someValuesFrom"
)
AXIOM_NAMESPACES = (iri("owl:")[:-1], "<http://www.w3.org/2003/11/swrl#", "<http://www.w3.org/ns/shacl#")
FACETS = iris(
    "xsd:minInclusive xsd:minExclusive xsd:maxInclusive xsd:maxExclusive xsd:length xsd:minLength xsd:maxLength"
    " xsd:totalDigits xsd:fractionDigits xsd:pattern rdf:langRange"
)
DATA_CLASSES = iris(
    "owl:Thing owl:Nothing owl:NamedIndividual rdfs:Resource rdf:List rdf:Seq rdf:Bag rdf:Alt rdf:Statement"
)
# These say nothing about what their subject is: individuals carry them too.
ANNOTATIONS = iris("owl:versionInfo owl:deprecated")


def sort(stated: Collection[Triple]) -> dict[str, set[Triple]]:
    """The triples by part. Whatever is said about a class, a property or an ontology is schema."""
    predicates = {p for _, p, _ in stated}
    axioms = {p for p in predicates if p in RDFS_AXIOMS or p.startswith(AXIOM_NAMESPACES)} - IDENTITY - ANNOTATIONS
    axioms = {p for p in axioms if not _is_misspelt_identity(p)} | (predicates & FACETS)
    # An undeclared predicate keeps its facts: in a table, one name may stand for a relation and for an entity.
    vocabulary = dict.fromkeys(predicates, True) | _vocabulary(stated, axioms)
    parts: dict[str, set[Triple]] = {
        part: set() for part in ("schema", "types", "identity", "aside:annotation", "facts")
    }
    for triple in stated:
        s, p, o = triple
        if is_triple(o):
            part = "aside:annotation"
        elif s in vocabulary and not _states_a_fact(triple, axioms, vocabulary):
            part = "schema"
        elif p == TYPE:
            part = "types"
        elif p in IDENTITY:
            part = "identity"
        else:
            part = "facts"
        parts[part].add(triple)
    reifiers = {s for s, _, _ in parts["aside:annotation"]}
    if reifiers:
        remarks = {triple for triple in parts["facts"] if triple[0] in reifiers}
        parts["facts"] -= remarks
        parts["aside:annotation"] |= remarks
    return parts


def _is_misspelt_identity(predicate: str) -> bool:
    """Such as owl:sameAS, which would make vocabulary of the individuals that have it."""
    return any(OSA.distance(predicate.lower(), known.lower(), score_cutoff=1) <= 1 for known in IDENTITY)


def _states_a_fact(triple: Triple, axioms: set[str], vocabulary: dict[str, bool]) -> bool:
    """A class may also be an individual, as a species is: its links by the graph's own predicates are facts."""
    s, p, o = triple
    if not vocabulary[s] or p in axioms:
        return False
    return not (o if p == TYPE else p).startswith(BUILT_IN)


def _vocabulary(stated: Collection[Triple], axioms: set[str]) -> dict[str, bool]:
    """The subjects that the schema describes, each with whether it also serves as an individual."""
    found: set[str] = set()
    classes: set[str] = set()
    reached: list[str] = []
    cells = defaultdict(list)
    for s, p, o in stated:
        if p in axioms:
            found.update((s, o) if p in BETWEEN_TERMS else (s,))
            reached.append(o)
        elif p == TYPE:
            classes.add(o)
            if o.startswith(BUILT_IN + AXIOM_NAMESPACES) and o not in DATA_CLASSES:
                found.add(s)
        elif p in LIST:
            cells[s].append(o)
    while reached:
        node = reached.pop()
        if node in cells:
            found.add(node)
            reached += cells.pop(node)
    found |= {node for node in classes if not is_literal(node)}
    linked = {o for s, p, o in stated if o in found and s not in found and not p.startswith(BUILT_IN)}
    own = {c for c in classes if not c.startswith(BUILT_IN + AXIOM_NAMESPACES)}
    linked |= {s for s, p, o in stated if p == TYPE and (o == INDIVIDUAL or (s in classes and o in own))}
    return {node: node in linked and not node.startswith(BLANK) for node in found}
