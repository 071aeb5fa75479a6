"""Fuzzy membership: how well an entity fits one side of a predicate (Algorithm 5, equation 14)."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from kgfuzzy.arrays import Array
from kgfuzzy.learning.lookup import Lookup
from kgfuzzy.statistics.graph import Graph, Scope
from kgfuzzy.terms import LITERAL

LiteralScore = Callable[[Tensor, Tensor], Tensor]


def class_fit(scope: Scope, classes: Any) -> Array:
    """(rows, kinds): the weighted constraint scores of lines 22 to 25, for sparse (kinds, classes)."""
    graph, counts = scope.graph, scope.counts
    row, c, members = counts.support.T
    doubt = np.log(np.maximum(1 - members / counts.sizes[row, 1], 1e-30))
    generic = np.isin(c, [*graph.hierarchy[:, 1], graph.class_ids.get(LITERAL, -1)])
    fit = np.zeros((scope.rows, scope.kinds), np.float32)
    for weight, chosen in ((0.2, generic), (0.8, ~generic)):
        logs = sparse.csr_array((doubt[chosen], (row[chosen], c[chosen])), shape=(scope.rows, len(graph.classes)))
        fit -= weight * np.expm1((logs @ classes.T).toarray())
    return fit


class Membership:
    def __init__(self, lookup: Lookup, literal_score: LiteralScore | None = None) -> None:
        self.lookup, self.literal_score = lookup, literal_score
        scope = lookup.scope
        self.fit, self.literal = lookup.tensor(class_fit(scope, scope.classes)), lookup.tensor(scope.graph.literal)
        # The cardinality score of a row's answers looks at the entities on its other side.
        row, _, degree, count = scope.counts.cardinality.T
        facts, others = scope.counts.sizes[np.arange(scope.rows) ^ 1].T
        most = np.ones(scope.rows)
        np.maximum.at(most, row ^ 1, degree)
        single = np.bincount(row ^ 1, count * (degree == 1), scope.rows) / np.maximum(others, 1)
        self.facts, self.others = lookup.tensor(facts), lookup.tensor(np.maximum(others, 1))
        self.most, self.single = lookup.tensor(most).float(), lookup.tensor(single).float()
        self.peak = torch.ones(scope.rows, device=lookup.device)
        peaks = [self(*self.census(row)[:2]).max() for row in range(scope.rows)]
        self.peak = torch.stack(peaks).clamp(min=1e-30)

    def __call__(self, row: Tensor, entity: Tensor) -> Tensor:
        """Membership between 0 and 1, in the shape that rows and entities broadcast to."""
        elsewhere = self.facts[row] - self.lookup.degree(row, entity)
        excess = (1 + elsewhere / self.others[row]) / self.most[row] - 1  # r of line 10
        shared = (1 - self.single[row]) * (1 - excess.clamp(min=0))
        cardinality = torch.where(elsewhere == 0, self.single[row], shared) * (excess < 0.8 - 1e-6)
        fit = self.fit[row, self.lookup.kind[entity]]
        if self.literal_score:
            fit = torch.where(self.literal[entity], (fit + self.literal_score(row, entity)) / 2, fit)
        return ((0.2 * cardinality + 0.8 * fit) / self.peak[row]).clamp(max=1)

    def census(self, row: int) -> tuple[Tensor, Tensor, Tensor]:
        """The row, entities that between them take every value in it, and how many each stands for."""
        return self.lookup.tensor(row), *self.lookup.census(row, with_literals=self.literal_score is not None)

    def means(self) -> Tensor:
        """(rows,) the mean over all entities, which is the lambda of Algorithm 4."""
        cases = map(self.census, range(self.lookup.scope.rows))
        return torch.stack([(self(row, entity) * n).sum() for row, entity, n in cases]).float() / self.lookup.entities


def summary(graph: Graph) -> Iterator[dict[str, Any]]:
    """For each side of each predicate, the mean membership of the entities of each most specific class."""
    if not len(graph.train):
        return
    scope = Scope(graph, complete=False)
    membership, leaves = Membership(Lookup(scope, torch.device("cpu"))), scope.leaves(scope.classes)
    members = np.maximum(np.bincount(scope.kind) @ leaves, 1)
    for row in range(scope.rows):
        number, entities, counts = membership.census(row)
        by_kind = np.bincount(scope.kind[entities.numpy()], membership(number, entities) * counts, scope.kinds)
        by_class = by_kind @ leaves / members
        supported = scope.counts.support[scope.counts.support[:, 0] == row, 1]
        for c in sorted(supported[by_class[supported] > 0], key=lambda c: -by_class[c]):
            side = "subject" if row % 2 else "object"
            yield {
                "predicate": graph.predicates[row // 2],
                "side": side,
                "class": graph.classes[c],
                "membership": float(by_class[c]),
            }
