"""Tells which syntax a file is in, from its first bytes and its extension."""

import re
from collections import Counter
from pathlib import Path
from typing import Literal

from pyoxigraph import RdfFormat

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reading import streams

Syntax = RdfFormat | Literal["table"]

EXTENSIONS: dict[str, Syntax] = {
    **dict.fromkeys((".ttl", ".turtle", ".trig"), RdfFormat.TRIG),  # Turtle is a subset of TriG
    **dict.fromkeys((".nt", ".ntriples"), RdfFormat.N_TRIPLES),
    **dict.fromkeys((".nq", ".nquads"), RdfFormat.N_QUADS),
    ".n3": RdfFormat.N3,
    ".jsonld": RdfFormat.JSON_LD,
    ".tsv": "table",
    ".csv": "table",
}

_RESAVE = "Save it as RDF/XML or Turtle, for example with Protégé or ROBOT."
_COMMENTS = rb"(?:\s|#[^\r\n]*)*+"
_PROLOG = rb"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*+(?:\[.*?\]\s*)?>)*+"
_REFUSED = {
    rb"\s*\Z": "is empty. Check the download or export that made it.",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "is a zip archive or a spreadsheet. Unpack it, or save the sheet as CSV UTF-8.",
    rb".{257}ustar[ \0]": "is a tar archive. Unpack it and name the folder.",
    rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){4}|(?:\0[^\0]){4}": "is UTF-16 text. Save it as UTF-8.",
    rb"%PDF|[^\0]{0,256}\0": "is a binary file. Give RDF or a table, plain or compressed once with gzip, bzip2 or xz.",
    rb"version https://git-lfs": "is a Git LFS pointer, not the data. Run `git lfs pull`.",
    _PROLOG + rb"(?i:<(?:html|head|body)[\s>](?!\s*<[^>]*>\s*<[^>]*>\s*\.))|\s*(?i:<!DOCTYPE html)": (
        "is an HTML page. Download the raw file, not the page that shows it."
    ),
    _PROLOG + rb"<(?:\w+:)?Ontology\s(?![^>]*:about)[^>]*xmlns": f"is OWL/XML, which is not an RDF syntax. {_RESAVE}",
    _COMMENTS + rb"(?:Prefix|Ontology)\s*\(": f"is in OWL functional syntax. {_RESAVE}",
    _COMMENTS + rb"(?:Prefix|Ontology):\s": f"is in OWL Manchester syntax. {_RESAVE}",
    rb"format-version:": f"is in OBO format. {_RESAVE}",
}
_XML = rb"\s*(?:<\?xml|<!--|<!DOCTYPE|<[\w:.-]+\s[^>]*xmlns|<rdf:RDF)"
_JSON = rb'\s*(?:\[\s*)?\{\s*["}]'
_DIRECTIVE = _COMMENTS + rb"(?:@prefix|@base|@version|(?i:prefix\s+\S*:\s*<|base\s*<))"
_STATEMENT = _COMMENTS + rb"(?:<\w+:[^>]*>|_:\S+)[ \t]*<[^\r\n]*\.[ \t]*(?:#[^\r\n]*)?(?:[\r\n]|\Z)"


def extension(path: Path) -> str:
    """The extension in lower case, under that of an archive."""
    return (path.with_suffix("") if path.suffix.lower() in streams.ARCHIVES else path).suffix.lower()


def head(path: Path) -> bytes:
    """The first bytes of a file. Refuses the kinds of file that are often mistaken for RDF or CSV."""
    with streams.binary(path) as stream:
        start = stream.read(streams.CHUNK).removeprefix(b"\xef\xbb\xbf")
    for pattern, message in _REFUSED.items():
        if re.match(pattern, start, re.DOTALL):
            raise KgfuzzyError(f"{path} {message}")
    return start


def detect(path: Path) -> Syntax | None:
    """The syntax, or None if the file looks like no graph. Content that is unmistakable overrules the extension."""
    start, named = head(path), EXTENSIONS.get(extension(path))
    if re.match(_XML, start):
        return RdfFormat.RDF_XML if b"22-rdf-syntax-ns" in start else None
    if re.match(_JSON, start):
        return RdfFormat.JSON_LD if named or re.search(rb'"@(?:context|id|graph)"', start) else None
    if re.match(_DIRECTIVE, start):
        return RdfFormat.N3 if named == RdfFormat.N3 else RdfFormat.TRIG
    if named:
        return named
    if re.match(_STATEMENT, start) and not re.search(rb"[;,{][ \t]*[\r\n]|> a ", start):
        return RdfFormat.N_QUADS
    if re.match(_COMMENTS + rb"(?:<|_:|\[)", start) and re.search(rb"[.}][ \t]*(?:[\r\n]|\Z)", start):
        return RdfFormat.TRIG
    return "table" if _has_columns(start) else None


def _has_columns(start: bytes) -> bool:
    """Whether most of the first rows have the same number of cells, three or more, which prose does not."""
    rows = [re.sub(rb'"[^"]*"', b"", row) for row in start.splitlines()[:100] if row.strip()]
    widths = Counter((mark, row.count(mark)) for row in rows for mark in b"\t;," if row.count(mark) >= 2)
    return 2 * max(widths.values(), default=0) > len(rows)
