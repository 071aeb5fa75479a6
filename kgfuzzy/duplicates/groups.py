"""From odds that each weigh one pair to probabilities that fit together."""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import DisjointSet
from scipy.special import expit

from kgfuzzy.arrays import Array, batches

LIKELY = 0.5
LARGEST = 50  # entities in one group; a larger one is a family of look-alikes


def competing(first: Array, second: Array, log_odds: Array, are_alike: Array, size: int) -> Array:
    """The probabilities when an entity's candidates exclude each other, unless they also match each other."""
    found, at = expit(log_odds), np.flatnonzero(log_odds > -7)
    a, b, odds = first[at], second[at], np.exp(np.minimum(log_odds[at], 20))
    agreement = are_alike[at] * (1 - (1 + odds) ** -1.5)
    ends = np.append(a, b), np.append(b, a)
    claims, agreeing = (sparse.csr_array((np.tile(each, 2), ends), shape=(size, size)) for each in (odds, agreement))
    total = claims.sum(axis=1)
    for part in batches(np.arange(len(at)), 50_000):
        rivalry = [
            total[own] - odds[part] - claims[own].multiply(agreeing[other]).sum(axis=1)
            for own, other in ((a[part], b[part]), (b[part], a[part]))
        ]
        found[at[part]] = odds[part] / (1 + odds[part] + np.maximum(*rivalry).clip(0))
    return found


class Groups:
    """Joins pairs, the surest first, unless that would put two things that differ into one group."""

    def __init__(self, differ: Callable[[int, int], bool], accepted: Iterable[tuple[int, int]]) -> None:
        self.differ, self.sets = differ, DisjointSet()
        for a, b in accepted:
            self.join(a, b)

    def members(self, node: int) -> set[int]:
        return self.sets.subset(node) if node in self.sets else {node}

    def obstacle(self, a: int, b: int) -> tuple[int, int] | None:
        """Two that differ, and that a link between these would join."""
        ones, others = self.members(a), self.members(b)
        if b in ones:
            return None
        if len(ones) + len(others) > LARGEST:
            return a, b
        return next((pair for pair in product(sorted(ones), sorted(others)) if self.differ(*pair)), None)

    def join(self, a: int, b: int) -> None:
        self.sets.add(a)
        self.sets.add(b)
        self.sets.merge(a, b)
