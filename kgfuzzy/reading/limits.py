"""Limits on size and nesting. They are checked before a native parser, which may recurse, sees the text."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reading.files import CHUNK, File

TERM_SIZE = 8 << 20  # half of what Oxigraph's parsers hold
DEPTH = 1000  # Turtle brackets and XML elements
JSON_DEPTH = 128
TRIPLE_DEPTH = 32

# Each pattern skips whole tokens up to the next bracket. It stops short of a token that the next chunk may continue.
_TURTLE = re.compile(
    r"""(?: [^][(){}<>"'\#\\]++ | <=(?=\s) | <(?!<)[^>]*+> | >(?=[^>]) | \#[^\r\n]*+[\r\n] | \\.
          | "(?!"")(?:[^"\\]++|\\.)*+"(?=.) | "{3}(?:[^"\\]++|\\.|"(?!""))*+"{3}
          | '(?!'')(?:[^'\\]++|\\.)*+'(?=.) | '{3}(?:[^'\\]++|\\.|'(?!''))*+'{3}
        )*+ (<<|>>|[][(){}])?""",
    re.VERBOSE | re.DOTALL,
)
_JSON = re.compile(r'(?:[^][{}"]++|"(?:[^"\\]++|\\.)*+")*+([][{}])?', re.DOTALL)
_STRING_OR_IRI = re.compile(r'"(?:[^"\\]++|\\.)*+"|(?<!<)<(?!<)[^>]*+>')


def too_long(where: object) -> KgfuzzyError:
    return KgfuzzyError(
        f"{where}: a literal or line is over the limit of {TERM_SIZE >> 20} MiB. Shorten it, or close its quote."
    )


def too_deep(where: object, what: str, limit: int) -> KgfuzzyError:
    return KgfuzzyError(f"{where}: {what} are nested more than {limit} deep. Name the inner nodes to flatten them.")


def check(stream: IO[str], file: File, *, json: bool) -> None:
    """Reads Turtle or JSON to its end, and refuses it if it is over a limit."""
    step, limit = (_JSON, JSON_DEPTH) if json else (_TURTLE, DEPTH)
    line, brackets, triples, rest = 1, 0, 0, ""

    def where(end: int) -> str:
        return f"{file}, line " + str(line + rest.count("\n", 0, end))

    for chunk in iter(partial(stream.read, CHUNK), ""):
        rest += chunk
        for match in step.finditer(rest):
            if not match[1]:
                break
            triples += (match[1] == "<<") - (match[1] == ">>")
            brackets += (match[1] in "[({") - (match[1] in "])}")
            if triples > TRIPLE_DEPTH:
                raise too_deep(where(match.end()), "triple terms", TRIPLE_DEPTH)
            if brackets > limit:
                raise too_deep(where(match.end()), "brackets", limit)
        line, rest = line + rest.count("\n", 0, match.end()), rest[match.end() :]
        if len(rest) > TERM_SIZE:
            raise too_long(where(0))


def blocks(stream: IO[str], file: File) -> Iterator[tuple[int, str]]:
    """Blocks of whole lines that are within the limits, each with the number of its first line."""
    first = 1
    while block := stream.read(CHUNK):
        end = stream.readline(TERM_SIZE)
        if len(end) == TERM_SIZE:
            raise too_long(f"{file}, line " + str(first + block.count("\n")))
        block += end
        if block.count("<<") > TRIPLE_DEPTH:
            for number, line in enumerate(block.split("\n"), first):
                if has_deep_triple(line):
                    raise too_deep(f"{file}, line {number}", "triple terms", TRIPLE_DEPTH)
        yield first, block
        first += block.count("\n")


def has_deep_triple(line: str) -> bool:
    return line.count("<<") > TRIPLE_DEPTH and _STRING_OR_IRI.sub("", line).count("<<") > TRIPLE_DEPTH
