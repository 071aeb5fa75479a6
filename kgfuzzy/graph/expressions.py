"""Class expressions and data ranges. Each is packed into one literal, so that an axiom can have it as an option.

| Expression | Holds |
| An IRI | The members of that class or datatype |
| all, any, not | An intersection, a union or a complement of the expressions that follow |
| one-of | The terms that follow |
| facet | The literals that keep a facet. Its name and its bound follow. |
| some | Whatever has a value of a property that lies in an expression. The two follow. |
| unknown | Nothing can be told |
"""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from kgfuzzy import terms

Expression = Any  # an IRI, or a list of an operator and its operands
PACKED = f"^^{terms.iri('kg:expression')}"
UNKNOWN = ["unknown"]


def packed(expression: Expression) -> str:
    return expression if isinstance(expression, str) else terms.literal(json.dumps(expression)) + PACKED


@lru_cache(1 << 12)
def unpacked(option: str) -> Expression:
    return json.loads(terms.lexical(option)) if option.endswith(PACKED) else option


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and all those inside it."""
    yield expression
    match expression:
        case ["all" | "any" | "not", *operands] | ["some", _, *operands]:
            for operand in operands:
                yield from parts(operand)
