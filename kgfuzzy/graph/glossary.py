"""What the schema says about terms apart from axioms: that they exist, what they are, and what replaces them."""

import re
from collections.abc import Iterable
from functools import lru_cache

from kgfuzzy.terms import BLANK, TYPE, Triple

DEPRECATING = re.compile(r"[#/](?:is)?(?:deprecated|obsolete)>", re.IGNORECASE)
REPLACES = "<http://purl.org/dc/terms/replaces>"
REPLACED_BY = (
    "<http://purl.obolibrary.org/obo/IAO_0100001>",
    "<http://purl.org/dc/terms/isReplacedBy>",
    "<https://schema.org/supersededBy>",
    "<http://schema.org/supersededBy>",
)
DECLARING = {TYPE, REPLACES, *REPLACED_BY}


@lru_cache(1 << 12)
def is_deprecating(predicate: str) -> bool:
    """owl:deprecated, or a vocabulary's own word for it."""
    return bool(DEPRECATING.search(predicate))


def glossary(schema: Iterable[Triple]) -> tuple[list[str], list[list[str]]]:
    """The IRIs that the schema mentions, and its triples that declare, deprecate or replace one."""
    defined, declarations = set[str](), []
    for s, p, o in schema:
        defined.update((s, o))
        if (p in DECLARING or is_deprecating(p)) and not s.startswith(BLANK):
            declarations.append([s, p, o])
    return sorted(term for term in defined if not term.startswith((BLANK, '"', "<<"))), sorted(declarations)
