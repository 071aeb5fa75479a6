"""Which datatypes share values, and the bounds of the integer ones."""

from collections.abc import Iterable

import numpy as np

from kgfuzzy.arrays import Array
from kgfuzzy.terms import LITERAL, iri, iris

BITS = {"byte": 8, "short": 16, "int": 32, "long": 64}
INTEGERS = {
    iri("xsd:integer"): (-np.inf, np.inf),
    iri("xsd:nonNegativeInteger"): (0, np.inf),
    iri("xsd:positiveInteger"): (1, np.inf),
    iri("xsd:nonPositiveInteger"): (-np.inf, 0),
    iri("xsd:negativeInteger"): (-np.inf, -1),
    **{iri(f"xsd:{name}"): (-(2.0 ** (bits - 1)), 2.0 ** (bits - 1) - 1) for name, bits in BITS.items()},
    **{iri(f"xsd:unsigned{name.title()}"): (0, 2.0**bits - 1) for name, bits in BITS.items()},
}
# Datatypes that share values. The store spells them alike, so they are told apart by value.
ALIKE = (
    iris("xsd:decimal owl:real owl:rational") | INTEGERS.keys(),
    iris("xsd:dateTime xsd:dateTimeStamp"),
    iris("xsd:string xsd:token xsd:normalizedString xsd:language xsd:Name xsd:NCName xsd:NMTOKEN rdf:PlainLiteral"),
    iris("rdf:langString rdf:PlainLiteral"),
)
OUTSIDE_XSD = {LITERAL, *iris("rdf:langString rdf:PlainLiteral rdf:XMLLiteral rdf:HTML owl:real owl:rational")}
XSD = iri("xsd:")[:-1]


def is_datatype(term: str) -> bool:
    return term in OUTSIDE_XSD or term.startswith(XSD)


def widened(options: Iterable[str | None]) -> set[str]:
    """The classes, and the datatypes that share values with any of them."""
    named = {c for c in options if c}
    return named.union(*(family for family in ALIKE if family & named))


def outside_integers(datatype: str, numbers: Array) -> Array:
    """Which numbers are no values of this integer datatype."""
    low, high = INTEGERS[datatype]
    return (numbers < low) | (numbers > high) | (numbers % 1 > 0)
