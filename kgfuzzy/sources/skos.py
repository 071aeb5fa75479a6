"""What the SKOS schema says about its inverse and symmetric properties. It holds whether or not that is loaded."""

from collections.abc import Collection

from kgfuzzy.terms import TYPE, Triple, iri

INVERSES = {
    "broader": "narrower",
    "broaderTransitive": "narrowerTransitive",
    "broadMatch": "narrowMatch",
    "topConceptOf": "hasTopConcept",
}
SYMMETRIC = ("related", "relatedMatch", "closeMatch", "exactMatch")
AXIOMS = frozenset(
    {(iri(f"skos:{p}"), iri("owl:inverseOf"), iri(f"skos:{q}")) for p, q in INVERSES.items()}
    | {(iri(f"skos:{p}"), TYPE, iri("owl:SymmetricProperty")) for p in SYMMETRIC}
)


def axioms_for(used: Collection[str]) -> set[Triple]:
    """Those about any of these terms."""
    return {(s, p, o) for s, p, o in AXIOMS if s in used or (p != TYPE and o in used)}
