"""A cause: the findings of one kind on one predicate."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from kgfuzzy.arrays import Array
from kgfuzzy.statistics.graph import Graph
from kgfuzzy.terms import TYPE, Triple

MASS = 500  # findings from which a cause is systemic, however many facts its predicate has
SOME_VALUES = "some-values"


@dataclass(frozen=True)
class Cause:
    kind: str
    predicate: str
    text: str
    among: int  # how many facts or individuals could have had it
    ceiling: float  # the highest probability that such a fact keeps
    pairs: Array  # (n, 2) subject, and object or class
    details: Callable[[int, int], list[str]] = lambda s, o: []  # what is particular to one pair
    shown: Callable[[int, int], Triple] | None = (
        None  # a row's triple, where it is not the stated fact that is in doubt
    )

    @property
    def count(self) -> int:
        return len(self.pairs)

    @property
    def systemic(self) -> bool:
        """So many that the ontology or an import is at fault, rather than each fact."""
        return bool(self.count >= min(MASS, max(20, self.among / 10)))

    def triple(self, graph: Graph, n: int) -> Triple:
        s, o = self.pairs[n]
        if self.shown:
            return self.shown(s, o)
        return graph.terms[s], self.predicate, (graph.classes if self.predicate == TYPE else graph.terms)[o]

    def without(self, pairs: Array) -> "Cause":
        return replace(self, pairs=self.pairs[~np.isin(_keys(self.pairs), _keys(pairs))])


def distinct(causes: Iterable[Cause], graph: Graph, confirmed: Iterable[Triple]) -> list[Cause]:
    """Each unconfirmed fact under its first cause. A rare cause comes before a systemic one, which would hide it."""
    accepted = defaultdict(list)
    for s, p, o in confirmed:
        objects = graph.class_ids if p == TYPE else graph.ids
        if s in graph.ids and o in objects:
            accepted[p].append((graph.ids[s], objects[o]))
    taken = {p: np.array(pairs) for p, pairs in accepted.items()}
    found = []
    for cause in sorted(causes, key=lambda cause: (cause.kind == SOME_VALUES, cause.systemic)):
        before = taken.get(cause.predicate, cause.pairs[:0])
        if cause.kind == SOME_VALUES:  # an individual may lack several values, whatever is known of its class
            found.append(cause)
        elif (rest := cause.without(before)).count:
            found.append(rest)
            taken[cause.predicate] = np.concatenate([before, rest.pairs])
    return found


def _keys(pairs: Array) -> Array:
    return pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]
