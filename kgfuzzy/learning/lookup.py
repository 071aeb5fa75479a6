"""The known facts on the device."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array, distinct
from kgfuzzy.statistics.graph import Scope

LAST = np.iinfo(np.int64).max  # ends every array of keys, so that a search always lands on one
TABLE = 2**27  # questions up to which a table of them all saves the search


def search(keys: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Where each wanted value stands in sorted keys that end in `LAST`, and whether it is there."""
    at = torch.searchsorted(keys, wanted.contiguous())
    return at, keys.take(at) == wanted


class Lookup:
    def __init__(self, scope: Scope, device: torch.device) -> None:
        self.scope, self.device, self.entities = scope, device, scope.entities
        self.kind = self.tensor(scope.kind)
        self.keys = self.tensor(np.append(scope.known.keys, LAST))
        asked, degrees = scope.known.degrees
        self.asked, self.degrees = self.tensor(np.append(asked, LAST)), self.tensor(np.append(degrees, 0))

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def holds(self, row: Tensor, kept: Tensor, answer: Tensor) -> Tensor:
        return search(self.keys, self.scope.known.key(row, kept, answer))[1]

    def degree(self, row: Tensor, entity: Tensor) -> Tensor:
        """In how many facts the entity answers the row."""
        return self.degrees.take(self._place(row ^ 1, entity))

    def may_hold(self, row: Tensor, kept: Tensor, candidates: Tensor) -> Tensor:
        """(chunks, facts, candidates): true for every known fact, and for about one in twenty of the rest.

        Takes row (chunks, 1), kept (chunks, facts) and candidates (chunks, candidates). Each question has a small
        hash filter of its answers, which is many times quicker than a search for each pair.
        """
        spans, marks = self._filters
        start, mask = spans.index_select(0, self._place(row, kept).flatten()).view(*kept.shape, 2).split(1, 2)
        slots = (_hashed(candidates)[:, None] & mask).add_(start)
        return marks.expand(*kept.shape, -1).gather(2, slots)

    def census(self, row: int, with_literals: bool) -> tuple[Tensor, Tensor]:
        """Entities that stand for all of them, and for how many each: those unseen in a row differ only by kind."""
        order, position, starts, sizes = self._by_kind
        own = self.scope.known.pairs(row ^ 1)[0]
        own = distinct(np.append(own, np.flatnonzero(self.scope.graph.literal[: self.entities * with_literals])))
        places = np.sort(position[own])
        kinds = self.scope.kind[order[places]]
        leading = places - starts[kinds] == np.arange(len(places)) - np.searchsorted(kinds, kinds)
        rest = sizes - np.bincount(kinds, minlength=len(sizes))
        others = order[(starts + np.bincount(kinds[leading], minlength=len(sizes)))[rest > 0]]
        counts = np.concatenate([np.ones(len(own)), rest[rest > 0]])
        return self.tensor(np.concatenate([own, others])), self.tensor(counts)

    @cached_property
    def _by_kind(self) -> tuple[Array, Array, Array, Array]:
        order = np.argsort(self.scope.kind, kind="stable")
        sizes = np.bincount(self.scope.kind, minlength=self.scope.kinds)
        return order, np.argsort(order), np.cumsum(sizes) - sizes, sizes

    def _place(self, row: Tensor, kept: Tensor) -> Tensor:
        """Where each question stands in `asked`. One without an answer gets the last place."""
        if self.scope.rows * self.entities <= TABLE:
            return self._places.take(row * self.entities + kept).long()
        at, found = search(self.asked, row * self.entities + kept)
        return torch.where(found, at, len(self.asked) - 1)

    @cached_property
    def _places(self) -> Tensor:
        places = torch.arange(len(self.asked), dtype=torch.int32, device=self.device)
        return places[-1].repeat(self.scope.rows * self.entities).scatter_(0, self.asked[:-1], places)

    @cached_property
    def _filters(self) -> tuple[Tensor, Tensor]:
        """(questions, 2) start and bit mask of each question's filter, and all the filters end to end."""
        sizes = 16 << self.degrees.clamp(min=1).double().log2().ceil().long()
        starts = sizes.cumsum(0) - sizes
        marks = torch.zeros(int(sizes.sum()), dtype=torch.bool, device=self.device)
        owner = torch.repeat_interleave(self.degrees)
        marks[starts[owner] + (_hashed(self.keys[:-1] % self.entities) & (sizes[owner] - 1))] = True
        return torch.stack([starts, sizes - 1], 1), marks


def _hashed(entities: Tensor) -> Tensor:
    return entities * 0x9E3779B1 >> 13
