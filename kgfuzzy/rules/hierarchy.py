"""Stated links that lead upward, such as skos:broader: what lies above a node, and where they run in a circle."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import connected_components

from kgfuzzy.arrays import Array, batches, distinct, entries, find, grouped, incidence, positions_by_value

BATCH = 2048  # nodes whose ancestors are held at once
MOST_CYCLES = 100  # that are named among nodes which all reach each other


class Hierarchy:
    """Nodes that reach each other form one group, so that the groups have no cycle."""

    def __init__(self, triples: Array, lower: Array, upper: Array, nodes: int) -> None:
        """Each of the (n, 3) triples leads from its lower node to its upper one. Of twins, the first counts."""
        first = np.sort(np.unique(lower * nodes + upper, return_index=True)[1])
        self.triples, self.lower, self.upper, self.nodes = triples[first], lower[first], upper[first], nodes
        ends = np.stack([self.lower, self.upper], 1)
        groups, group = connected_components(incidence(ends, (nodes, nodes)), connection="strong")
        self.group = group.astype(np.int64)
        self.is_in_cycle = self.group[self.lower] == self.group[self.upper]  # for each link
        self.steps = incidence(self.group[ends[~self.is_in_cycle]], (groups, groups)).astype(bool)
        self.is_upper = np.bincount(self.upper, minlength=nodes) > 0

    def climbs(self, nodes: Array) -> Iterator[tuple[Array, Array, Array]]:
        """In batches: positions in `nodes`, their lines, and a sparse (lines, groups) of the groups at or above."""
        groups, line = grouped(self.group[nodes])
        for (_, at), batch in zip(positions_by_value(line // BATCH), batches(groups, BATCH)):
            shape = len(batch), self.steps.shape[0]
            frontier, found = incidence(np.stack([np.arange(len(batch)), batch], 1), shape).astype(bool), []
            while frontier.nnz:
                found.append(np.stack(frontier.nonzero(), 1))
                frontier = frontier @ self.steps
            yield at, line[at] % BATCH, incidence(np.concatenate(found), shape)

    def reaches(self, lower: Array, upper: Array) -> Array:
        """Whether one link or more leads from each lower node to its upper one."""
        found = self.is_upper[upper] & ((lower != upper) | self._is_cyclic[lower])
        asked = np.flatnonzero(found)
        for at, lines, above in self.climbs(lower[asked]):
            found[asked[at]] = entries(above, lines, self.group[upper[asked[at]]]) > 0
        return found

    def above(self, nodes: Array) -> tuple[Array, Array]:
        """(position in `nodes`, group) for each group at or above one."""
        found = [(nodes[:0], nodes[:0])]
        for at, lines, above in self.climbs(nodes):
            position, group = above[lines].nonzero()
            found.append((at[position], group.astype(np.int64)))
        positions, groups = map(np.concatenate, zip(*found))
        return positions, groups

    def joins(self, lower: Array, upper: Array, starts: Array, goals: Array) -> Array:
        """Whether a link from each lower node to its upper one would lead from any of the starts to its goal."""
        size, found = self.steps.shape[0], np.zeros(len(lower), bool)
        pair, group = self.above(starts)
        barred = distinct(group * size + self.group[goals[pair]])
        asked = np.flatnonzero(np.isin(self.group[lower], group))
        for batch in batches(asked, 16 * BATCH):
            position, reached = self.above(upper[batch])
            found[batch[position[find(barred, self.group[lower[batch[position]]] * size + reached)[1]]]] = True
        return found

    def path(self, start: int, goal: int, without: int = -1) -> list[int]:
        """The links of a shortest path that has at least one, and not the link `without`. Empty if there is none."""
        came_by: dict[int, tuple[int, int]] = {}
        frontier = [start]
        while frontier and goal not in came_by:
            steps = [(node, link, upper) for node in frontier for link, upper in self._leaving.get(node, ())]
            new = {upper: (node, link) for node, link, upper in steps if upper not in came_by and link != without}
            came_by |= new
            frontier = list(new)
        links: list[int] = []
        while goal in came_by and not (links and goal == start):
            goal, link = came_by[goal]
            links.append(link)
        return links[::-1]

    def cycles(self) -> list[Array]:
        """The triples of shortest cycles that together cover the links in cycles.

        Each starts with a link whose lower node has most other ways up, since that is the likeliest to be wrong.
        """
        found, ways_up = [], np.bincount(self.lower, minlength=self.nodes)
        cyclic = np.flatnonzero(self.is_in_cycle)
        for _, at in positions_by_value(self.group[self.lower[cyclic]]):
            left = set(cyclic[at].tolist())
            for _ in range(MOST_CYCLES):
                if not left:
                    break
                lower, upper = int(self.lower[link := min(left)]), int(self.upper[link])
                cycle = [link, *(self.path(upper, lower) if upper != lower else ())]
                left.difference_update(cycle)
                ordered = self.triples[sorted(cycle, key=lambda link: -ways_up[self.lower[link]])]
                found.append(np.array(list(dict.fromkeys(map(tuple, ordered.tolist())))))
        return found

    @cached_property
    def _is_cyclic(self) -> Array:
        return np.bincount(self.lower[self.is_in_cycle], minlength=self.nodes) > 0

    @cached_property
    def _leaving(self) -> dict[int, list[tuple[int, int]]]:
        found = defaultdict(list)
        for link, (lower, upper) in enumerate(zip(self.lower.tolist(), self.upper.tolist())):
            found[lower].append((link, upper))
        return found
