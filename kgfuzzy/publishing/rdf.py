"""Triples as N-Triples, Turtle or RDF/XML."""

import re
from collections.abc import Iterable, Mapping
from xml.parsers import expat

import pyoxigraph as ox

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.terms import BLANK, Triple

FORMATS = {"nt": ox.RdfFormat.N_TRIPLES, "ttl": ox.RdfFormat.TURTLE, "rdf": ox.RdfFormat.RDF_XML}
STAND_IN = re.compile(rf'"(?:[^"\\]|\\.)*+"|{BLANK}(\w+)>')  # a literal is matched only to pass over it


def with_blank_nodes(triple: Triple) -> Triple:
    """Each stand-in IRI as a blank node, whose label is the same in every export."""

    def restored(term: str) -> str:
        return STAND_IN.sub(lambda found: f"_:b{found[1]}" if found[1] else found[0], term) if BLANK in term else term

    return restored(triple[0]), triple[1], restored(triple[2])


def serialised(triples: Iterable[Triple], format: str, prefixes: Mapping[str, str]) -> bytes:
    lines = terms.lines(triples).encode()
    if format == "nt":
        return lines
    used = {prefix: space for prefix, space in prefixes.items() if f"<{space}".encode() in lines}
    quads = ox.parse(lines, ox.RdfFormat.N_TRIPLES)
    if format == "ttl":
        return ox.serialize(quads, format=FORMATS[format], prefixes=used) or b""
    try:
        # An XML parser would read a bare carriage return as a line feed.
        xml = (ox.serialize(quads, format=FORMATS[format], prefixes=used) or b"").replace(b"\r", b"&#13;")
        expat.ParserCreate(namespace_separator=" ").Parse(xml, True)
    except (expat.ExpatError, OSError, ValueError):
        raise KgfuzzyError(
            "RDF/XML cannot hold these triples: a predicate does not end in an XML name, "
            "or a literal has a control character. Export to .ttl or .nt."
        ) from None
    return xml + b"\n"
