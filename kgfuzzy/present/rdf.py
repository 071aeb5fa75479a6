"""Quads in the RDF syntaxes."""

import re
from collections.abc import Iterable, Mapping
from xml.parsers import expat

import pyoxigraph as ox

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.sources.outputs import MARK
from kgfuzzy.terms import BLANK, Quad

FORMATS = {
    "nt": ox.RdfFormat.N_TRIPLES,
    "ttl": ox.RdfFormat.TURTLE,
    "rdf": ox.RdfFormat.RDF_XML,
    "nq": ox.RdfFormat.N_QUADS,
    "trig": ox.RdfFormat.TRIG,
}
STAND_IN = re.compile(rf'"(?:[^"\\]|\\.)*+"|{BLANK}(\w+)>')  # a literal is matched only to pass over it


def as_blank_nodes(term: str) -> str:
    """Each stand-in IRI as a blank node, whose label is the same in every export."""
    return STAND_IN.sub(lambda found: f"_:b{found[1]}" if found[1] else found[0], term) if BLANK in term else term


def with_blank_nodes(quad: Quad) -> Quad:
    return as_blank_nodes(quad[0]), quad[1], as_blank_nodes(quad[2]), as_blank_nodes(quad[3])


def serialised(quads: Iterable[Quad], format: str, prefixes: Mapping[str, str]) -> bytes:
    """A syntax that has a header says in it who wrote the file, so that loading its folder passes it over."""
    lines = terms.quad_lines(quads).encode()
    if format in ("nt", "nq"):
        return lines
    used = {prefix: space for prefix, space in prefixes.items() if f"<{space}".encode() in lines}
    parsed = ox.parse(lines, ox.RdfFormat.N_QUADS)
    if format != "rdf":
        return f"# {MARK}\n".encode() + (ox.serialize(parsed, format=FORMATS[format], prefixes=used) or b"")
    try:
        # An XML parser would read a bare carriage return as a line feed.
        xml = (ox.serialize(parsed, format=FORMATS[format], prefixes=used) or b"").replace(b"\r", b"&#13;")
        expat.ParserCreate(namespace_separator=" ").Parse(xml, True)
    except (expat.ExpatError, OSError, ValueError):
        raise KgfuzzyError(
            "RDF/XML cannot hold these triples: a predicate does not end in an XML name, "
            "or a literal has a control character. Export to .ttl or .nt."
        ) from None
    return xml.replace(b"?>", f"?>\n<!-- {MARK} -->".encode(), 1) + b"\n"
