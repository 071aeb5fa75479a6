"""Links, values and classes in one form: (n, 3) arrays of subject, predicate and object.

The subject is an entity. The object is a term, or a class where the predicate is `IS_A`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from kgfuzzy.arrays import Array, distinct, find
from kgfuzzy.graph.graph import Graph
from kgfuzzy.terms import TYPE, Triple

IS_A = -1  # rdf:type, which is none of the graph's predicates
NONE = np.zeros((0, 3), np.int64)


def spelled(graph: Graph, triple: Any) -> Triple:
    s, p, o = triple
    return (graph.terms[s], TYPE, graph.classes[o]) if p == IS_A else graph.triple(triple)


def number(graph: Graph, triple: Sequence[str]) -> tuple[int, int, int] | None:
    """The triple in numbers, unless the graph lacks one of its terms."""
    s, p, o = triple
    subject = graph.ids.get(s, graph.entities)
    predicate = IS_A if p == TYPE else graph.predicate_ids.get(p)
    object_ = (graph.class_ids if p == TYPE else graph.ids).get(o)
    if subject >= graph.entities or predicate is None or object_ is None:
        return None
    return subject, predicate, object_


def numbered(graph: Graph, triples: Iterable[Sequence[str]]) -> Array:
    """Those of the triples whose terms the graph has."""
    found = (number(graph, triple) for triple in triples)
    return np.array([triple for triple in found if triple], np.int64).reshape(-1, 3)


def keys(graph: Graph, triples: Array) -> Array:
    """One number for each triple."""
    s, p, o = triples.T
    return ((p - IS_A) * graph.entities + s) * max(len(graph.terms), len(graph.classes)) + o


class TripleSet:
    def __init__(self, graph: Graph, *parts: Array) -> None:
        self.graph, self.keys = graph, distinct(keys(graph, np.concatenate([NONE, *parts])))

    def contains(self, triples: Array) -> Array:
        return find(self.keys, keys(self.graph, triples))[1]
