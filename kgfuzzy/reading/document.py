"""Reads one file into the quads that it states."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import pyoxigraph as ox

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.reading import blanks, limits, rdf, syntax, tables
from kgfuzzy.terms import Quad, Triple

BASE = "http://kgfuzzy.invalid/"


@dataclass
class Document:
    quads: set[Quad]  # term for term as the source has them, but for an IRI in place of each blank node
    prefixes: dict[str, str]
    invalid: list[str]  # the quads set aside for an invalid IRI or language tag, written like N-Quads
    skipped_lines: int
    blank_nodes: set[str]  # the IRIs of those that no other source may share

    @property
    def triples(self) -> set[Triple]:
        """By value, as the store spells them."""
        return set(terms.by_value(quad[:3] for quad in self.quads).values())


def read(path: Path, *, shares_labels: bool = False, base: str | None = None, skip_bad_lines: bool = False) -> Document:
    """Reads a file. All files read with `shares_labels` mean the same blank node by the same label."""
    if base and not _is_valid(f"<{base}>"):
        raise UsageError(f"--base {base} is not an absolute IRI. Give one such as http://example.org/.")
    quads, prefixes, skipped = _parsed(path, base or BASE, skip_bad_lines)
    quads, invalid = _checked(quads, path)
    if not quads:
        raise KgfuzzyError(f"{path} holds no triples{_why_none(invalid, skipped)}")
    stated, blank_nodes = _skolemised(quads, path if shares_labels else None)
    prefixes = {name: iri for name, iri in prefixes.items() if _is_valid(f"<{iri}>")}
    return Document(stated, prefixes, invalid, skipped, blank_nodes)


def received(quads: set[Quad], source: str) -> Document:
    """The same for the quads of a server, which may hold invalid IRIs too."""
    valid, invalid = _checked(sorted(quads), Path(source))
    if not valid:
        raise KgfuzzyError(f"{source} holds no triples. Check the address and --graph.")
    stated, blank_nodes = _skolemised(valid, None)
    return Document(stated, {}, invalid, 0, blank_nodes)


def _skolemised(quads: list[Quad], labelled_in: Path | None) -> tuple[set[Quad], set[str]]:
    """The quads with IRIs for their blank nodes, and those of the IRIs that come from content and not from a label."""
    blank = list(dict.fromkeys(filter(blanks.has_blank, quads)))
    stated = set(quads)
    stated.difference_update(blank)
    if labelled_in:
        blank = blanks.renamed(blank, blanks.by_label(blank, labelled_in))
    names = blanks.by_content(blank)
    stated.update(blanks.renamed(blank, names))
    return stated, set(names.values())


def _parsed(path: Path, base: str, skip_bad_lines: bool) -> tuple[list[Quad], dict[str, str], int]:
    found = syntax.detect(path)
    if found is None:
        raise KgfuzzyError(
            f"{path} looks like neither RDF nor a table of triples. "
            "Give Turtle, N-Triples, N3, N-Quads, TriG, RDF/XML, JSON-LD, CSV or TSV, under its usual extension."
        )
    if found == "table":
        triples, skipped = tables.triples(path, skip_bad_lines)
        quads = [(s, p, o, "") for s, p, o in triples]
    elif found in rdf.LINE_FORMATS:
        quads, skipped = rdf.by_line(path, found, skip_bad_lines)
    else:
        return *rdf.whole(path, found, base), 0
    return quads, {}, skipped


def _checked(quads: list[Quad], path: Path) -> tuple[list[Quad], list[str]]:
    """The valid quads, and the text of the others."""
    distinct = set(chain.from_iterable(quads)) - {""}
    if any(len(term.encode()) > limits.TERM_SIZE for term in distinct if len(term) > limits.TERM_SIZE // 4):
        raise limits.too_long(path)
    if any(limits.has_deep_triple(term) for term in distinct if term.startswith("<<")):
        raise limits.too_deep(path, "triple terms", limits.TRIPLE_DEPTH)
    invalid = []
    if bad := {term for term in distinct if not _is_valid(term)}:
        if runaway := [term for term in bad if re.match(r"<[^<\n]*\n[^<]*<", term)]:
            raise KgfuzzyError(f"{path}: the IRI {min(runaway).splitlines()[0][:200]!r} is not closed. Add its `>`.")
        invalid = sorted({terms.quad_lines([quad])[:-1] for quad in quads if not bad.isdisjoint(quad)})
        quads = list(filter(bad.isdisjoint, quads))
    return quads, invalid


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
