"""RDF terms. Everywhere in kgfuzzy a term is its N-Triples text, as pyoxigraph writes it."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

import pyoxigraph as ox

Triple = tuple[str, str, str]
Quad = tuple[str, str, str, str]  # the last is the graph's name, or empty for the default graph

PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "kg": "urn:kgfuzzy:term:",
}
BLANK = "<urn:kgfuzzy:blank:"  # blank nodes become IRIs on the way in, so that queries can name them
NAME = "<urn:kgfuzzy:name:"  # the bare names of TSV and CSV files
MEMBER = "<urn:kgfuzzy:member:"  # followed by a predicate: links its subject to each member of its list


@cache
def iri(prefixed: str) -> str:
    """The term for a name under one of `PREFIXES`, such as `rdf:type`."""
    prefix, _, local = prefixed.partition(":")
    return f"<{PREFIXES[prefix]}{local}>"


def iris(prefixed: str) -> frozenset[str]:
    return frozenset(map(iri, prefixed.split()))


TYPE, SAME_AS, THING, LITERAL = map(iri, ("rdf:type", "owl:sameAs", "owl:Thing", "rdfs:Literal"))
SUBCLASS = iri("rdfs:subClassOf")
STRING, LANG_STRING = iri("xsd:string"), iri("rdf:langString")
NOTHING = iri("owl:Nothing")
LABELS = iris("rdfs:label skos:prefLabel")
BUILT_IN = tuple(f"<{PREFIXES[prefix]}" for prefix in ("rdf", "rdfs", "owl", "xsd"))


def is_literal(term: str) -> bool:
    return term[:1] == '"'


def is_triple(term: str) -> bool:
    return term.startswith("<<")


def named(name: str) -> str:
    """The IRI that stands for a bare name in a table."""
    return f"{NAME}{quote(name, safe='')}>"


def literal(value: str | int | float) -> str:
    return str(ox.Literal(value))


def text(node: Any) -> str:
    """The term for a pyoxigraph node."""
    return f"<<( {node} )>>" if isinstance(node, ox.Triple) else str(node)


def lines(triples: Iterable[Triple]) -> str:
    """N-Triples text."""
    return "".join(f"{s} {p} {o} .\n" for s, p, o in triples)


def quad_lines(quads: Iterable[Quad]) -> str:
    """N-Quads text."""
    return "".join(f"{s} {p} {o} {graph} .\n" if graph else f"{s} {p} {o} .\n" for s, p, o, graph in quads)


def nodes(terms: Iterable[str]) -> list[Any]:
    """The pyoxigraph nodes for these terms. Raises SyntaxError on a malformed one."""
    return [quad.object for quad in ox.parse(lines((TYPE, TYPE, term) for term in terms), ox.RdfFormat.N_TRIPLES)]


def datatype(term: str) -> str:
    """The datatype of a literal."""
    suffix = term[term.rindex('"') + 1 :]
    return suffix[2:] if suffix.startswith("^^") else LANG_STRING if suffix else STRING


def lexical(term: str) -> str:
    """The text of a literal."""
    body = term[1 : term.rindex('"')]
    return nodes([term])[0].value if "\\" in body else body


@lru_cache(1 << 16)
def integer(term: str) -> int:
    return int(lexical(term))


def normalised(terms: Iterable[str]) -> dict[str, str]:
    """The terms that Oxigraph respells, such as "0.10" as "0.1", each with its spelling in the store."""
    typed = [term for term in terms if term[-1:] == ">" and term.startswith(('"', "<<"))]
    changed = {}
    for start in range(0, len(typed), 100_000):
        batch, store = typed[start : start + 100_000], ox.Store()
        store.load(lines((f"<n:{i}>", TYPE, term) for i, term in enumerate(batch)), ox.RdfFormat.N_TRIPLES)
        for quad in store:
            before, after = batch[int(str(quad.subject)[3:-1])], text(quad.object)
            if before != after:
                changed[before] = after
    return changed


def by_value(triples: Iterable[Triple]) -> dict[Triple, Triple]:
    """Each triple with its literal in the store's spelling, under which equal values are one term."""
    listed = list(triples)
    values = normalised({o for _, _, o in listed})
    return {(s, p, o): (s, p, values.get(o, o)) for s, p, o in listed}
