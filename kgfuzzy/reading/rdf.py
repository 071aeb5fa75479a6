"""Parses the RDF syntaxes. Parsing is lenient, so that an invalid IRI costs one triple and not the file."""

import re
from collections.abc import Iterable
from sys import intern
from typing import IO

import pyoxigraph as ox

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reading import jsonld, limits, rdfxml
from kgfuzzy.reading.files import File
from kgfuzzy.terms import Quad, text

LINE_FORMATS = (ox.RdfFormat.N_TRIPLES, ox.RdfFormat.N_QUADS)
SKIP = "Correct that line, or pass --skip-bad-lines."


def by_line(file: File, syntax: ox.RdfFormat, skip_bad_lines: bool) -> tuple[list[Quad], int]:
    """The quads of an N-Triples or N-Quads file, and the number of lines skipped."""
    quads: list[Quad] = []
    skipped = 0
    with file.text() as stream:
        for first, block in limits.blocks(stream, file):
            try:
                quads += as_quads(ox.parse(block, syntax))
            except SyntaxError:
                # Line by line, so that an unclosed quote or IRI cannot swallow the lines after it.
                for number, line in enumerate(block.split("\n"), first):
                    try:
                        quads += as_quads(ox.parse(line, syntax, lenient=True))
                    except SyntaxError as error:
                        if not skip_bad_lines:
                            raise KgfuzzyError(f"{file}, line {number}: {_cause(error)}. {SKIP}") from None
                        skipped += 1
    return quads, skipped


def whole(file: File, syntax: ox.RdfFormat, base: str) -> tuple[list[Quad], dict[str, str]]:
    """The quads and the prefixes of a file in any other syntax."""
    if syntax == ox.RdfFormat.RDF_XML:
        rewritten = rdfxml.Rewritten(file)
        return _parsed(rewritten.text.getvalue(), file, syntax, base)[0], rewritten.prefixes
    with file.text(newline="") as stream:  # a line end inside a literal is part of it
        limits.check(stream, file, json=syntax == ox.RdfFormat.JSON_LD)
        stream.seek(0)
        source = jsonld.checked(stream.read(), file) if syntax == ox.RdfFormat.JSON_LD else stream
        return _parsed(source, file, syntax, base)


def _parsed(source: IO[str] | str, file: File, syntax: ox.RdfFormat, base: str) -> tuple[list[Quad], dict[str, str]]:
    parser = ox.parse(source, syntax, base_iri=base, lenient=True)
    # N3 puts what a formula quotes, and so does not assert, in a graph of its own.
    quads = (quad for quad in parser if quad.graph_name == ox.DefaultGraph()) if syntax == ox.RdfFormat.N3 else parser
    try:
        return as_quads(quads), parser.prefixes
    except MemoryError:
        raise limits.too_long(file) from None
    except SyntaxError as error:
        where = f"{file}, line {error.lineno}" if error.lineno else file
        if "remote context" in error.msg:
            message = "the JSON-LD context is remote and is not fetched. Paste it into the file as @context."
        elif "regular RDF" in error.msg:
            message = f"this N3 goes beyond RDF ({_cause(error)}). Remove its rules and other such statements."
        elif "unexpected end" in error.msg.lower():
            message = f"the file is cut short, or its last statement is not closed ({_cause(error)}). Complete it."
        else:
            message = f"{_cause(error)}. Correct the file."
        raise KgfuzzyError(f"{where}: {message}") from None


def as_quads(quads: Iterable[ox.Quad]) -> list[Quad]:
    return [
        (intern(str(s)), intern(str(p)), intern(text(o)), "" if type(graph) is ox.DefaultGraph else intern(str(graph)))
        for s, p, o, graph in quads
    ]


def _cause(error: SyntaxError) -> str:
    cause = re.sub(r"^Parser error [^:]*: ", "", error.msg)[:200].rstrip(".")
    return "".join(char if char.isprintable() else " " for char in cause)
