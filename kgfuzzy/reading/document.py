"""Reads one file into triples that the store can take as they are."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from sys import intern

import pyoxigraph as ox

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.reading import blanks, limits, rdf, syntax, tables
from kgfuzzy.terms import Triple

BASE = "http://kgfuzzy.invalid/"


@dataclass
class Document:
    triples: set[Triple]
    prefixes: dict[str, str]
    invalid: list[str]  # the triples set aside for an invalid IRI or language tag, written like N-Triples
    skipped_lines: int


def read(path: Path, *, scope: str, base: str | None = None, skip_bad_lines: bool = False) -> Document:
    """Reads a file. Files read with the same `scope` share their labelled blank nodes."""
    if base and not _is_valid(f"<{base}>"):
        raise UsageError(f"--base {base} is not an absolute IRI. Give one such as http://example.org/.")
    triples, prefixes, skipped = _parsed(path, base or BASE, skip_bad_lines)
    triples, invalid = _checked(triples, path)
    if not triples:
        raise KgfuzzyError(f"{path} holds no triples{_why_none(invalid, skipped)}")
    blank = list(filter(blanks.has_blank, triples))
    stated = set(triples)
    stated.difference_update(blank)
    stated.update(blanks.from_file(blank, scope, path))
    _respell(stated)
    return Document(stated, {name: iri for name, iri in prefixes.items() if _is_valid(f"<{iri}>")}, invalid, skipped)


def received(triples: set[Triple], source: str) -> Document:
    """The same for the triples of a server, which may hold invalid IRIs too."""
    valid, invalid = _checked(list(triples), Path(source))
    if not valid:
        raise KgfuzzyError(f"{source} holds no triples. Check the address and --graph.")
    stated = blanks.skolemised(set(valid), source)
    _respell(stated)
    return Document(stated, {}, invalid, 0)


def _parsed(path: Path, base: str, skip_bad_lines: bool) -> tuple[list[Triple], dict[str, str], int]:
    found = syntax.detect(path)
    if found is None:
        raise KgfuzzyError(
            f"{path} looks like neither RDF nor a table of triples. "
            "Give Turtle, N-Triples, N3, N-Quads, TriG, RDF/XML, JSON-LD, CSV or TSV, under its usual extension."
        )
    if found == "table":
        triples, skipped = tables.triples(path, skip_bad_lines)
    elif found in rdf.LINE_FORMATS:
        triples, skipped = rdf.by_line(path, found, skip_bad_lines)
    else:
        return *rdf.whole(path, found, base), 0
    return triples, {}, skipped


def _checked(triples: list[Triple], path: Path) -> tuple[list[Triple], list[str]]:
    """The valid triples, and the text of the others."""
    distinct = set(chain.from_iterable(triples))
    if any(len(term.encode()) > limits.TERM_SIZE for term in distinct if len(term) > limits.TERM_SIZE // 4):
        raise limits.too_long(path)
    if any(limits.has_deep_triple(term) for term in distinct if term.startswith("<<")):
        raise limits.too_deep(path, "triple terms", limits.TRIPLE_DEPTH)
    invalid = []
    if bad := {term for term in distinct if not _is_valid(term)}:
        if runaway := [term for term in bad if re.match(r"<[^<\n]*\n[^<]*<", term)]:
            raise KgfuzzyError(f"{path}: the IRI {min(runaway).splitlines()[0][:200]!r} is not closed. Add its `>`.")
        invalid = sorted({" ".join(triple) + " ." for triple in triples if not bad.isdisjoint(triple)})
        triples = list(filter(bad.isdisjoint, triples))
    return triples, invalid


def _respell(triples: set[Triple]) -> None:
    """Gives literals the store's spelling. The store would rename blank nodes, so there must be none left."""
    if respelled := terms.normalised({o for _, _, o in triples}):
        stale = [triple for triple in triples if triple[2] in respelled]
        triples.difference_update(stale)
        triples.update((s, p, intern(respelled[o])) for s, p, o in stale)


def _is_valid(term: str) -> bool:
    try:
        if term[0] == '"':
            _check_suffix(term[term.rindex('"') + 1 :])
        elif term.startswith("<<"):
            terms.nodes([term])
        elif term[0] == "<":
            ox.NamedNode(term[1:-1])
    except (SyntaxError, ValueError):
        return False
    return True


@cache
def _check_suffix(suffix: str) -> None:
    terms.nodes([f'""{suffix}'])


def _why_none(invalid: list[str], skipped: int) -> str:
    if invalid:
        return f" with valid IRIs; the first is {invalid[0][:200]!r}. Use absolute IRIs without spaces."
    if skipped:
        return ": every line is bad. Check that its extension names its syntax."
    return ". Check the export that made it."
