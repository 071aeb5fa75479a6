"""Tells which syntax a file is in, from its first bytes and its extension."""

import re
from typing import Literal

from pyoxigraph import RdfFormat

from kgfuzzy.reading.files import File, extension
from kgfuzzy.reading.mistakes import COMMENTS, head
from kgfuzzy.reading.tables import openke
from kgfuzzy.reading.tables.grids import SAMPLE, is_table

Syntax = RdfFormat | Literal["table", "obo"]

EXTENSIONS: dict[str, Syntax] = {
    **dict.fromkeys((".ttl", ".turtle", ".trig"), RdfFormat.TRIG),  # Turtle is a subset of TriG
    **dict.fromkeys((".nt", ".ntriples"), RdfFormat.N_TRIPLES),
    **dict.fromkeys((".nq", ".nquads"), RdfFormat.N_QUADS),
    ".n3": RdfFormat.N3,
    ".obo": "obo",
    ".jsonld": RdfFormat.JSON_LD,
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".sif"), "table"),
}

_XML = r"\s*(?:<\?xml|<!--|<!DOCTYPE|<[\w:.-]+\s[^>]*xmlns|<rdf:RDF)"
_JSON = r'\s*(?:\[\s*)?\{\s*["}]'
_DIRECTIVE = COMMENTS + r"(?:@prefix|@base|@version|(?i:prefix\s+\S*:\s*<|base\s*<))"
_OBO = r"\s*(?:format-version:|\[(?:Term|Typedef)\]\s+id:)"
_STATEMENT = COMMENTS + r"(?:<\w+:[^>]*>|_:\S+)[ \t]*<[^\r\n]*\.[ \t]*(?:#[^\r\n]*)?(?:[\r\n]|\Z)"


def detect(file: File) -> Syntax | None:
    """The syntax, or None if the file looks like no graph. Content that is unmistakable overrules the extension."""
    if file.is_workbook or openke.is_triples(file):
        return "table"
    start, named = head(file), EXTENSIONS.get(extension(file.name))
    if re.match(_XML, start):
        return RdfFormat.RDF_XML if "22-rdf-syntax-ns" in start or extension(file.name) == ".rdf" else None
    if re.match(_JSON, start):
        return RdfFormat.JSON_LD if named or re.search(r'"@(?:context|id|graph)"', start) else None
    if re.match(_DIRECTIVE, start):
        return RdfFormat.N3 if named == RdfFormat.N3 else RdfFormat.TRIG
    if re.match(_OBO, start):
        return "obo"
    if named:
        return named
    if re.match(_STATEMENT, start) and not re.search(r"[;,{][ \t]*[\r\n]|> a ", start):
        return RdfFormat.N_QUADS
    if re.match(COMMENTS + r"(?:<|_:|\[)", start) and re.search(r"[.}][ \t]*(?:[\r\n]|\Z)", start):
        return RdfFormat.TRIG
    return "table" if is_table(start.split("\n")[:SAMPLE]) else None
