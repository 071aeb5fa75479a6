"""Suggestions as RDF that describes them without asserting them."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kgfuzzy.terms import TYPE, Triple, iri, literal


def described(rows: Iterable[Mapping[str, Any]], model: str) -> Iterator[Triple]:
    for row in rows:
        ends = [row[end] for end in ("subject", "predicate", "object")]
        node = f"<urn:kgfuzzy:suggestion:{hashlib.sha256(' '.join(ends).encode()).hexdigest()[:20]}>"
        yield node, TYPE, iri("rdf:Statement")
        yield from zip([node] * 3, map(iri, ("rdf:subject", "rdf:predicate", "rdf:object")), ends)
        yield node, iri("kg:probability"), literal(round(row["probability"], 4))
        yield node, iri("kg:model"), literal(model)
        yield from ((node, iri("kg:reason"), literal(reason)) for reason in row["reasons"])


def without(triples: Iterable[Triple], decided: Iterable[Triple]) -> list[Triple]:
    """The descriptions, less those of the facts that have a verdict."""
    blank = ({"subject": s, "predicate": p, "object": o, "probability": 0, "reasons": ()} for s, p, o in decided)
    gone = {node for node, _, _ in described(blank, "")}
    return [triple for triple in triples if triple[0] not in gone]
