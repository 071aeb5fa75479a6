"""What a kind of evidence is, and the three shapes that its features take.

Features are only ever computed for chosen pairs or added, already weighted, to a block of scores.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array, find, lookup
from kgfuzzy.evidence.walks import Walker
from kgfuzzy.learning.constraints import Classes
from kgfuzzy.names import clipped
from kgfuzzy.statistics.graph import Scope

Rule = tuple[tuple[int, ...], int, int]  # steps, cases in which it holds, cases


@dataclass
class Context:
    """A scope, with what several kinds of evidence share."""

    scope: Scope
    rules: dict[int, list[Rule]] = field(default_factory=dict)

    @cached_property
    def sort_of_kind(self) -> Array:
        """A sort is the set of stated classes, if any. A wrong fact adds inferred classes, but keeps the sort."""
        stated, classes = self.scope.stated.tolil().rows, self.scope.classes.tolil().rows
        ids: dict[tuple[int, ...], int] = {}
        return np.array([ids.setdefault(tuple(own or inferred), len(ids)) for own, inferred in zip(stated, classes)])

    @cached_property
    def sort(self) -> Array:
        return self.sort_of_kind[self.scope.kind]

    @cached_property
    def sort_sizes(self) -> Array:
        return np.bincount(self.sort)

    @cached_property
    def classes(self) -> Classes:
        return Classes(self.scope)

    @cached_property
    def walker(self) -> Walker:
        return Walker(self.scope, self.sort)

    def degree(self, row: int, entity: Array) -> Array:
        """In how many facts each entity answers the row."""
        first, (asked, degrees) = (row ^ 1) * self.scope.entities, self.scope.known.degrees
        own = slice(*np.searchsorted(asked, [first, first + self.scope.entities]))
        return lookup(asked[own], degrees[own], first + entity)

    @cached_property
    def _leaves(self) -> tuple[Any, Any]:
        return self.scope.leaves(self.scope.stated), self.scope.leaves(self.scope.classes)

    def sort_name(self, entity: int) -> str:
        stated, inferred = (leaves[[self.scope.kind[entity]]].indices for leaves in self._leaves)
        graph = self.scope.graph
        return (
            " & ".join(graph.names.short(graph.classes[c]) for c in sorted(stated if len(stated) else inferred)[:2])
            or "untyped"
        )

    def name(self, entity: int) -> str:
        return clipped(self.scope.graph.names.show(self.scope.graph.terms[entity]), 60)

    def predicate(self, row: int) -> str:
        return self.scope.graph.names.short(self.scope.graph.predicates[row // 2])


def side(row: int) -> str:
    return "subject" if row % 2 else "object"


class Signal(ABC):
    """One kind's features for a batch of questions."""

    @abstractmethod
    def at(self, question: Array, candidate: Array, own: Array) -> Array:
        """(n, features) for n pairs. Where `own` is 1 the pair is a stated fact, which must not count for itself."""

    @abstractmethod
    def add(self, scores: Tensor, weights: Array, pool: Array | None) -> None:
        """Add the weighted features to (questions, candidates) scores, over a sorted pool or all entities."""


@dataclass
class ByCandidate(Signal):
    """Features that are the same for every question."""

    features: Callable[[Array, Any], Array]  # (candidates, own)
    everyone: Callable[[], Array]  # (entities, features)

    def at(self, question: Array, candidate: Array, own: Array) -> Array:
        return self.features(candidate, own)

    def add(self, scores: Tensor, weights: Array, pool: Array | None) -> None:
        scores += scores.new_tensor((self.everyone() if pool is None else self.features(pool, 0)) @ weights)


@dataclass
class ByGroup(Signal):
    """Features that see only the groups of the kept entity and of the candidate."""

    features: Callable[[Array, Array, Any], Array]  # (kept groups, candidate groups, own), which broadcast
    asked: Array  # (questions,) groups
    groups: Array  # (entities,) groups

    def at(self, question: Array, candidate: Array, own: Array) -> Array:
        return self.features(self.asked[question], self.groups[candidate], own)

    def add(self, scores: Tensor, weights: Array, pool: Array | None) -> None:
        asked, line = np.unique(self.asked, return_inverse=True)
        table = scores.new_tensor(self.features(asked[:, None], np.arange(self.groups.max() + 1), 0) @ weights)
        scores += table[:, self.groups if pool is None else self.groups[pool]].index_select(
            0, scores.new_tensor(line, dtype=torch.int64)
        )


@dataclass
class ByPair(Signal):
    """Features that are zero but for a few pairs."""

    keys: Array  # sorted question * entities + candidate
    entities: int
    features: Array  # (pairs, features)
    rare: Any = None  # sparse (pairs, further features)
    when_own: Callable[[], Array] | None = None  # `features` for stated facts, if those differ

    def at(self, question: Array, candidate: Array, own: Array) -> Array:
        place, found = find(self.keys, question * self.entities + candidate)
        width = self.features.shape[1]
        values = np.zeros((len(place), width + (0 if self.rare is None else self.rare.shape[1])), np.float32)
        values[found, :width] = self.features[place[found]]
        if self.rare is not None:
            values[found, width:] = self.rare[place[found]].toarray()
        if self.when_own and own.any():
            values[found & (own > 0), :width] = self.when_own()[place[found & (own > 0)]]
        return values

    def weighted(self, weights: Array) -> Array:
        width = self.features.shape[1]
        return self.features @ weights[:width] + (0 if self.rare is None else self.rare @ weights[width:])

    def add(self, scores: Tensor, weights: Array, pool: Array | None) -> None:
        question, candidate = np.divmod(self.keys, self.entities)
        column, inside = (candidate, slice(None)) if pool is None else find(pool, candidate)
        places = scores.new_tensor((question * scores.shape[1] + column)[inside], dtype=torch.int64)
        scores.view(-1).index_add_(0, places, scores.new_tensor(self.weighted(weights)[inside]))


class Evidence(ABC):
    name: ClassVar[str]
    priors: ClassVar[tuple[float, ...]]  # each feature's weight before fitting
    private: ClassVar[int] = 0  # how many of the last features mean something else in each row
    for_stated: ClassVar[bool] = True  # whether it can leave a stated fact out, so that `check` may use it

    def __init__(self, context: Context) -> None:
        self.context, self.scope = context, context.scope

    @abstractmethod
    def signal(self, row: int, kept: Array) -> Signal: ...

    @abstractmethod
    def reason(self, row: int, kept: int, answer: int, own: int) -> str | None:
        """What this evidence sees for one pair, in plain words."""


def stacked(*features: Any) -> Array:
    return np.stack(np.broadcast_arrays(*features), -1, dtype=np.float32, casting="unsafe")
