"""Terms that some servers round, respell or refuse, stored under a datatype that they leave alone."""

import re

from kgfuzzy import terms

PREFIX = "<urn:kgfuzzy:verbatim:"
WHOLE = f"^^{PREFIX}>"  # the literal's text is a whole term
PROBE = f'"0.123456789012345678"^^{terms.iri("xsd:decimal")}'  # a server that keeps this needs no wrapping

FLOAT = r"-?\d+(\.\d+)?|-?INF"
DAY, ZONE = r"[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])", r"(Z|[+-](0\d|1[0-3]):[0-5]\d)?"
SAFE = {
    terms.iri(f"xsd:{name}"): re.compile(pattern, re.ASCII)
    for name, pattern in {
        "integer": r"-?\d{1,18}",
        "decimal": r"-?\d{1,18}(\.\d{1,15})?",
        "double": FLOAT,
        "float": FLOAT,
        "boolean": "true|false",
        "date": DAY + ZONE,
        "dateTime": DAY + r"T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?" + ZONE,
        "gYear": r"[1-9]\d{3}",
        "anyURI": ".*",
    }.items()
}
INTERPRETED = (*terms.BUILT_IN, "<http://www.opengis.net/", "<http://www.openlinksw.com/", PREFIX)


def rdf_12_probe(term: str) -> str | None:
    """For a term that is a syntax error in SPARQL 1.1, a short one of its kind."""
    if terms.is_triple(term):
        return "<<( <urn:s> <urn:p> <urn:o> )>>"
    return '"a"@ar--rtl' if terms.is_literal(term) and term.endswith(("--ltr", "--rtl")) else None


def may_be_altered(term: str) -> bool:
    """Whether a server that alters `PROBE` cannot be trusted with this term."""
    if not is_typed(term):
        return bool(rdf_12_probe(term))
    body, _, datatype = term.rpartition("^^")
    return datatype.startswith(INTERPRETED) and not (datatype in SAFE and SAFE[datatype].fullmatch(body[1:-1]))


def wrapped(term: str) -> str:
    body, _, datatype = term.rpartition("^^")
    return terms.literal(term) + WHOLE if rdf_12_probe(term) else f"{body}^^{PREFIX}{datatype[1:]}"


def unwrapped(term: str | None) -> str | None:
    """The reverse of `wrapped`, for a literal or its datatype."""
    if not term or PREFIX not in term:
        return term
    if term.endswith(WHOLE):
        return terms.lexical(term)
    start = term.rindex("<")
    return (
        f"{term[:start]}<{term[start + len(PREFIX) :]}" if term[-1] == ">" and term.startswith(PREFIX, start) else term
    )


def datatype_of(variable: str) -> str:
    """SPARQL for the datatype that a literal had before it was wrapped."""
    name, prefix = f"STR(DATATYPE({variable}))", terms.literal(PREFIX[1:])
    return f"IF(STRSTARTS({name}, {prefix}), IRI(STRAFTER({name}, {prefix})), DATATYPE({variable}))"


def is_typed(term: str) -> bool:
    return terms.is_literal(term) and term[-1] == ">"
