"""Fuzzy membership: how well an entity fits one side of a predicate (Algorithm 5, equation 14)."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from kgfuzzy.arrays import Array
from kgfuzzy.embedding.lookup import Lookup
from kgfuzzy.graph.directions import reverse_of
from kgfuzzy.graph.graph import Graph
from kgfuzzy.graph.view import View
from kgfuzzy.terms import LITERAL

LiteralScore = Callable[[Tensor, Tensor], Tensor]


def class_fit(view: View) -> Array:
    """(directions, class sets): the weighted constraint scores of lines 22 to 25."""
    graph, counts = view.graph, view.counts
    direction, c, members = counts.support.T
    doubt = np.log(np.maximum(1 - members / counts.sizes[direction, 1], 1e-30))
    generic = np.isin(c, [*graph.hierarchy[:, 1], graph.class_ids.get(LITERAL, -1)])
    fit = np.zeros((len(view.directions), view.class_set_count), np.float32)
    for weight, chosen in ((0.2, generic), (0.8, ~generic)):
        logs = sparse.csr_array(
            (doubt[chosen], (direction[chosen], c[chosen])), shape=(len(view.directions), len(graph.classes))
        )
        fit -= weight * np.expm1((logs @ view.classes.T).toarray())
    return fit


class Membership:
    def __init__(self, lookup: Lookup, literal_score: LiteralScore | None = None) -> None:
        self.lookup, self.literal_score = lookup, literal_score
        view = lookup.view
        self.fit, self.literal = lookup.tensor(class_fit(view)), lookup.tensor(view.graph.literal)
        # The cardinality score of a direction's answers looks at the entities on its other side.
        direction, _, degree, count = view.counts.cardinality.T
        facts, others = view.counts.sizes[[direction.reverse for direction in view.directions]].T
        most = np.ones(len(view.directions))
        np.maximum.at(most, reverse_of(direction), degree)
        single = np.bincount(reverse_of(direction), count * (degree == 1), len(view.directions)) / np.maximum(others, 1)
        self.facts, self.others = lookup.tensor(facts), lookup.tensor(np.maximum(others, 1))
        self.most, self.single = lookup.tensor(most).float(), lookup.tensor(single).float()
        self.peak = torch.ones(len(view.directions), device=lookup.device)
        peaks = [self(*self.census(direction)[:2]).max() for direction in view.directions]
        self.peak = torch.stack(peaks).clamp(min=1e-30)

    def __call__(self, direction: Tensor, entity: Tensor) -> Tensor:
        """Membership between 0 and 1, in the shape that directions and entities broadcast to."""
        elsewhere = self.facts[direction] - self.lookup.degree(direction, entity)
        excess = (1 + elsewhere / self.others[direction]) / self.most[direction] - 1  # r of line 10
        shared = (1 - self.single[direction]) * (1 - excess.clamp(min=0))
        cardinality = torch.where(elsewhere == 0, self.single[direction], shared) * (excess < 0.8 - 1e-6)
        fit = self.fit[direction, self.lookup.class_set[entity]]
        if self.literal_score:
            fit = torch.where(self.literal[entity], (fit + self.literal_score(direction, entity)) / 2, fit)
        return ((0.2 * cardinality + 0.8 * fit) / self.peak[direction]).clamp(max=1)

    def census(self, direction: int) -> tuple[Tensor, Tensor, Tensor]:
        """The direction, entities that between them take every value in it, and how many each stands for."""
        return self.lookup.tensor(direction), *self.lookup.census(
            direction, with_literals=self.literal_score is not None
        )

    def means(self) -> Tensor:
        """(directions,) the mean over all entities, which is the lambda of Algorithm 4."""
        cases = map(self.census, self.lookup.view.directions)
        return (
            torch.stack([(self(direction, entity) * n).sum() for direction, entity, n in cases]).float()
            / self.lookup.entities
        )


def summary(graph: Graph) -> Iterator[dict[str, Any]]:
    """For each side of each predicate, the mean membership of the entities of each most specific class."""
    if not len(graph.train):
        return
    view = View(graph, complete=False)
    membership, specific = Membership(Lookup(view, torch.device("cpu"))), view.taxonomy.most_specific(view.classes)
    members = np.maximum(np.bincount(view.class_set) @ specific, 1)
    for direction in view.directions:
        number, entities, counts = membership.census(direction)
        by_class_set = np.bincount(
            view.class_set[entities.numpy()], membership(number, entities) * counts, view.class_set_count
        )
        by_class = by_class_set @ specific / members
        supported = view.counts.support[view.counts.support[:, 0] == direction, 1]
        for c in sorted(supported[by_class[supported] > 0], key=lambda c: -by_class[c]):
            yield {
                "predicate": graph.predicates[direction.predicate],
                "side": direction.answer_side,
                "class": graph.classes[c],
                "membership": float(by_class[c]),
            }
