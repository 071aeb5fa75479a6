"""Follows paths of one to three steps from many entities at once, at a cost bounded for each.

A step below `scope.rows` follows that row's facts, and step ^ 1 is its reverse. Step `rows + 2 * row` follows the row
too, but to a node that also names the walker's sort, so that its reverse leads only to entities of the same sort.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from kgfuzzy.arrays import Array, find, grouped, lookup, spans
from kgfuzzy.statistics.graph import Scope, incidence

BUDGET = 60_000  # links that one step may follow for one question


class Reach(NamedTuple):
    question: Array  # sorted
    node: Array
    walks: Array


class Links:
    """One step's links as a matrix over just the nodes that it touches, so that no cost follows the graph's size."""

    def __init__(self, source: Array, target: Array) -> None:
        (self.sources, line), (self.targets, column) = grouped(source), grouped(target)
        self.matrix = incidence(np.stack([line, column], 1, dtype=np.int32), (len(self.sources), len(self.targets)))
        self.sizes = np.diff(self.matrix.indptr)

    def leaving(self, node: Array, most: int) -> tuple[Array, Array]:
        """(position in `node`, target) for each link of the nodes that have at most so many."""
        at, found = find(self.sources, node)
        wanted = np.flatnonzero(found)[self.sizes[at[found]] <= most]
        owner, position = spans(self.matrix.indptr[at[wanted]], self.sizes[at[wanted]])
        return wanted[owner], self.targets[self.matrix.indices[position]]

    def after(self, reach: Reach, questions: int, correction: Reach | None) -> Reach:
        """One step further. A hub is passed over when its links exceed its share of the question's budget."""
        at, found = find(self.sources, reach.node)
        question, at, walks = reach.question[found], at[found], reach.walks[found]
        wanted = self.sizes[at] * np.bincount(question)[question] <= BUDGET
        product = _matrix(question[wanted], at[wanted], walks[wanted], (questions, len(self.sources))) @ self.matrix
        if correction and correction.walks.any():
            at, found = find(self.targets, correction.node)
            product += _matrix(correction.question[found], at[found], correction.walks[found], product.shape)
        return Reach(np.arange(questions).repeat(np.diff(product.indptr)), self.targets[product.indices], product.data)


def _matrix(line: Array, column: Array, values: Array, shape: tuple[int, int]) -> Any:
    starts = np.searchsorted(line, np.arange(shape[0] + 1)).astype(np.int32)
    return sparse.csr_array((values.astype(np.float32), column.astype(np.int32), starts), shape=shape)


class Walker:
    def __init__(self, scope: Scope, sort: Array) -> None:
        self.known, self.sort, self.rows, self.entities = scope.known, sort, scope.rows, scope.entities
        self.links, self._returns = cache(self._links), cache(self._returning)

    def follow(self, paths: list[tuple[int, ...]], kept: Array) -> list[Reach]:
        """Where each path leads from each entity, and by how many walks.

        No walk meets its start or its end on the way, so a fact is never a step of its own path.
        """
        reached: dict[tuple[int, ...], Reach] = {(): Reach(np.arange(len(kept)), kept, np.ones(len(kept)))}

        def reach(steps: tuple[int, ...]) -> Reach:
            if steps not in reached:
                correction = self._through_end(steps, kept, reach(steps[:1])) if len(steps) == 3 else None
                question, target, walks = self.links(steps[-1]).after(reach(steps[:-1]), len(kept), correction)
                entity = target % self.entities if steps[-1] >= self.rows else target
                wanted = (walks > 0) & (entity != kept[question])
                reached[steps] = Reach(question[wanted], target[wanted], walks[wanted])
            return reached[steps]

        found = [reach(steps) for steps in paths]
        reached.clear()  # `reach` refers to itself, so these arrays would otherwise wait for the collector
        return found

    def witness(self, steps: tuple[int, ...], start: int, end: int) -> list[int] | None:
        """The entities along one such walk."""
        walks = np.array([[start]])
        for step in steps[:-1]:
            owner, target = self.links(step).leaving(walks[:, -1], BUDGET * 10 // max(len(walks), 1))
            walks = np.column_stack([walks[owner], target])[~np.isin(target % self.entities, [start, end])]
        walks = walks[self._joins(steps[-1], walks[:, -1], np.array(end))]
        return [*(walks[0] % self.entities).tolist(), end] if len(walks) else None

    def _through_end(self, steps: tuple[int, ...], kept: Array, first: Reach) -> Reach:
        """Negative counts for the three-step walks that come back to the node of their first step."""
        returns = lookup(*self._returns(*steps[1:]), first.node)
        question, node, returns = first.question[returns > 0], first.node[returns > 0], returns[returns > 0]
        start, end = kept[question], node % self.entities
        if steps[1] >= self.rows and steps[1] % 2 == 0:
            start = self._sorted_node(start, end)
        via_start = self._joins(steps[1], node, start) & self._joins(steps[2], start, end)  # dropped already
        return Reach(question, end, via_start - returns)

    def _returning(self, second: int, third: int) -> tuple[Array, Array]:
        links = self.links(second)
        source, target = np.repeat(links.sources, links.sizes), links.targets[links.matrix.indices]
        returning = source[self._joins(third, target, source % self.entities)]
        return np.unique(returning, return_counts=True)

    def _joins(self, step: int, source: Array, target: Array) -> Array:
        if step < self.rows:
            return self.known.holds(step, source, target) & (source != target)
        entity, node = (target, source) if step % 2 else (source, target)
        plain = self._joins((step - self.rows) // 2, entity, node % self.entities)
        return plain & (node // self.entities == self.sort[entity] + 1)

    def _sorted_node(self, entity: Array, walker: Array) -> Array:
        return entity + self.entities * (self.sort[walker] + 1)

    def _links(self, step: int) -> Links:
        source, target = self.known.pairs(step if step < self.rows else (step - self.rows) // 2)
        source, target = source[source != target], target[source != target]
        if step >= self.rows:
            target = self._sorted_node(target, source)
        return Links(target, source) if step >= self.rows and step % 2 else Links(source, target)
