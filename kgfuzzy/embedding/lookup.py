"""The known facts on the device."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array, distinct
from kgfuzzy.graph.directions import reverse_of
from kgfuzzy.graph.view import View

LAST = np.iinfo(np.int64).max  # ends every array of keys, so that a search always lands on one
TABLE = 2**27  # questions up to which a table of them all saves the search


def search(keys: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Where each wanted value stands in sorted keys that end in `LAST`, and whether it is there."""
    at = torch.searchsorted(keys, wanted.contiguous())
    return at, keys.take(at) == wanted


class Lookup:
    def __init__(self, view: View, device: torch.device) -> None:
        self.view, self.device, self.entities = view, device, view.entities
        self.class_set = self.tensor(view.class_set)
        self.keys = self.tensor(np.append(view.index.keys, LAST))
        asked, degrees = view.index.degrees
        self.asked, self.degrees = self.tensor(np.append(asked, LAST)), self.tensor(np.append(degrees, 0))

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def holds(self, direction: Tensor, given: Tensor, answer: Tensor) -> Tensor:
        return search(self.keys, self.view.index.key(direction, given, answer))[1]

    def degree(self, direction: Tensor, entity: Tensor) -> Tensor:
        """In how many facts the entity answers the direction."""
        return self.degrees.take(self._place(reverse_of(direction), entity))

    def may_hold(self, direction: Tensor, given: Tensor, candidates: Tensor) -> Tensor:
        """(chunks, facts, candidates): true for every known fact, and for about one in twenty of the rest.

        The shapes are (chunks, 1), (chunks, facts) and (chunks, candidates). Each question has a small
        hash filter of its answers, which is many times quicker than a search for each pair.
        """
        spans, marks = self._filters
        start, mask = spans.index_select(0, self._place(direction, given).flatten()).view(*given.shape, 2).split(1, 2)
        slots = (_hashed(candidates)[:, None] & mask).add_(start)
        return marks.expand(*given.shape, -1).gather(2, slots)

    def census(self, direction: int, with_literals: bool) -> tuple[Tensor, Tensor]:
        """Entities that stand for all, and for how many each: those that are no answers differ only by class."""
        order, position, starts, sizes = self._by_class_set
        answers = self.view.index.pairs(reverse_of(direction))[0]
        singled_out = distinct(
            np.append(answers, np.flatnonzero(self.view.graph.literal[: self.entities * with_literals]))
        )
        places = np.sort(position[singled_out])
        class_sets = self.view.class_set[order[places]]
        leading = places - starts[class_sets] == np.arange(len(places)) - np.searchsorted(class_sets, class_sets)
        rest = sizes - np.bincount(class_sets, minlength=len(sizes))
        others = order[(starts + np.bincount(class_sets[leading], minlength=len(sizes)))[rest > 0]]
        counts = np.concatenate([np.ones(len(singled_out)), rest[rest > 0]])
        return self.tensor(np.concatenate([singled_out, others])), self.tensor(counts)

    @cached_property
    def _by_class_set(self) -> tuple[Array, Array, Array, Array]:
        order = np.argsort(self.view.class_set, kind="stable")
        sizes = np.bincount(self.view.class_set, minlength=self.view.class_set_count)
        return order, np.argsort(order), np.cumsum(sizes) - sizes, sizes

    def _place(self, direction: Tensor, given: Tensor) -> Tensor:
        """Where each question stands in `asked`. One without an answer gets the last place."""
        if len(self.view.directions) * self.entities <= TABLE:
            return self._places.take(direction * self.entities + given).long()
        at, found = search(self.asked, direction * self.entities + given)
        return torch.where(found, at, len(self.asked) - 1)

    @cached_property
    def _places(self) -> Tensor:
        places = torch.arange(len(self.asked), dtype=torch.int32, device=self.device)
        return places[-1].repeat(len(self.view.directions) * self.entities).scatter_(0, self.asked[:-1], places)

    @cached_property
    def _filters(self) -> tuple[Tensor, Tensor]:
        """(questions, 2) start and bit mask of each question's filter, and all the filters end to end."""
        sizes = 16 << self.degrees.clamp(min=1).double().log2().ceil().long()
        starts = sizes.cumsum(0) - sizes
        marks = torch.zeros(int(sizes.sum()), dtype=torch.bool, device=self.device)
        question = torch.repeat_interleave(self.degrees)
        marks[starts[question] + (_hashed(self.keys[:-1] % self.entities) & (sizes[question] - 1))] = True
        return torch.stack([starts, sizes - 1], 1), marks


def _hashed(entities: Tensor) -> Tensor:
    return entities * 0x9E3779B1 >> 13
