"""Which literals lie in a datatype or a data range."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from kgfuzzy import terms, xsd
from kgfuzzy.graph.expressions import Expression
from kgfuzzy.patterns import Pattern, PatternError
from kgfuzzy.progress import warn
from kgfuzzy.terms import iri, iris

# Datatypes that share values, for tables in which a literal counts by its datatype alone.
ALIKE = (
    iris("xsd:decimal owl:real owl:rational") | xsd.INTEGERS.keys(),
    iris("xsd:dateTime xsd:dateTimeStamp"),
    iris("xsd:duration xsd:dayTimeDuration xsd:yearMonthDuration"),
    iris("rdf:PlainLiteral") | xsd.STRINGS.keys(),
    iris("rdf:langString rdf:PlainLiteral"),
)
MARKUP = iris("rdf:XMLLiteral rdf:HTML rdf:JSON")
XSD = iri("xsd:")[:-1]
BOUNDS = {"minInclusive": (0, 1), "minExclusive": (1,), "maxInclusive": (-1, 0), "maxExclusive": (-1,)}
SIZES = {"length": (0,), "minLength": (0, 1), "maxLength": (-1, 0), "totalDigits": (-1, 0), "fractionDigits": (-1, 0)}


def is_defined(datatype: str) -> bool:
    """Whether a standard says what its values are."""
    return xsd.is_known(datatype) or datatype in MARKUP


def is_datatype(term: str) -> bool:
    return is_defined(term) or term.startswith(XSD)


def widened(options: Iterable[str | None]) -> set[str]:
    """The classes, and the datatypes that share values with any of them."""
    named = {c for c in options if c}
    return named.union(*(family for family in ALIKE if family & named))


class DataRanges:
    def __init__(self) -> None:
        self.patterns: dict[str, Pattern | None] = {}  # None once it has failed

    def holds(self, expression: Expression, literal: str) -> bool | None:
        """Whether the literal lies in the range. None if its datatype is undefined, or it is ill formed."""
        if isinstance(expression, str) and expression in xsd.ANY_LITERAL:
            return True
        datatype = terms.datatype(literal)
        if not is_defined(datatype) or datatype == iri("owl:rational") or (value := xsd.value(literal)) is None:
            return True if datatype == expression else None
        match expression:
            case str():
                return xsd.holds(expression, literal) if is_defined(expression) else None
            case ["all" | "any" as operator, *operands]:
                found, decisive = {self.holds(operand, literal) for operand in operands}, operator == "any"
                return decisive if decisive in found else None if None in found else not decisive
            case ["not", operand]:
                return None if (inside := self.holds(operand, literal)) is None else not inside
            case ["one-of", *members]:
                return value in [xsd.value(member) for member in members if terms.is_literal(member)]
            case ["facet", name, bound]:
                return self._keeps(name, bound, literal, value)
        return None

    def _keeps(self, facet: str, bound: str, literal: str, value: xsd.Value) -> bool | None:
        if facet in BOUNDS:
            return None if (order := xsd.compare(literal, bound)) is None else order in BOUNDS[facet]
        if facet in SIZES:
            size = _size(facet, literal, value)
            order = None if size is None else xsd.compare(terms.literal(size), bound)
            return None if order is None else order in SIZES[facet]
        if facet == "langRange":
            wanted, tag = terms.lexical(bound).lower(), literal.rpartition('"@')[2]
            return value.space == "langString" and (wanted == "*" or f"{tag}-".startswith(f"{wanted}-"))
        if facet == "pattern" and value.space in ("string", "langString", "anyURI"):  # others have many spellings
            return self._matches(terms.lexical(bound), terms.lexical(literal))
        return None

    def _matches(self, expression: str, text: str) -> bool | None:
        try:
            if expression not in self.patterns:
                if "-[" in expression.replace("]-[", "") and "]]" in expression:
                    raise PatternError(f"the regular expression {expression!r} subtracts a class of characters")
                self.patterns[expression] = Pattern(expression)
            return pattern.is_found_in(text, whole=True) if (pattern := self.patterns[expression]) else None
        except PatternError as error:
            self.patterns[expression] = None
            warn(f"An xsd:pattern is not checked: {error}. Rewrite it in the ontology.")
            return None


def _size(facet: str, literal: str, value: Any) -> int | None:
    if not facet.endswith("Digits"):
        is_text = value.space in ("string", "langString", "anyURI")
        return len(value.key) if isinstance(value.key, bytes) else len(terms.lexical(literal)) if is_text else None
    if not isinstance(value.key, Decimal) or value.space != "decimal":
        return None
    whole, _, fraction = f"{value.key.copy_abs():f}".partition(".")
    return len(fraction.rstrip("0")) + (facet == "totalDigits") * len(whole.lstrip("0"))
