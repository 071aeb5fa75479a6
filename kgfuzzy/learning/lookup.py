"""The known facts on the device."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array, distinct
from kgfuzzy.statistics.graph import Scope

LAST = np.iinfo(np.int64).max  # ends every array of keys, so that a search always lands on one


def search(keys: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """Where each wanted value stands in sorted keys that end in `LAST`, and whether it is there."""
    at = torch.searchsorted(keys, wanted.contiguous())
    return at, keys[at] == wanted


class Lookup:
    def __init__(self, scope: Scope, device: torch.device) -> None:
        self.scope, self.device, self.entities = scope, device, scope.entities
        self.kind = self.tensor(scope.kind)
        self.keys = self.tensor(np.append(scope.known.keys, LAST))
        asked, degrees = np.unique(scope.known.keys // max(self.entities, 1), return_counts=True)
        self.asked, self.degrees = self.tensor(np.append(asked, LAST)), self.tensor(np.append(degrees, 0))

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def holds(self, row: Tensor, kept: Tensor, answer: Tensor) -> Tensor:
        return search(self.keys, self.scope.known.key(row, kept, answer))[1]

    def degree(self, row: Tensor, entity: Tensor) -> Tensor:
        """In how many facts the entity answers the row."""
        at, found = search(self.asked, (row ^ 1) * self.entities + entity)
        return self.degrees[at] * found

    def may_hold(self, row: Tensor, kept: Tensor, candidates: Tensor) -> Tensor:
        """(chunks, facts, candidates): true for every known fact, and for about one in twenty of the rest.

        Takes row (chunks, 1), kept (chunks, facts) and candidates (chunks, candidates). Each question has a small
        hash filter of its answers, which is many times quicker than a search for each pair.
        """
        starts, masks, marks = self._filters
        at = search(self.asked, row * self.entities + kept)[0]
        slots = (_hashed(candidates).to(masks.dtype)[:, None, :] & masks[at][:, :, None]).add_(starts[at][:, :, None])
        return marks.index_select(0, slots.flatten()).view(slots.shape)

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

    @cached_property
    def _filters(self) -> tuple[Tensor, Tensor, Tensor]:
        sizes = 16 << self.degrees.clamp(min=1).double().log2().ceil().long()
        starts, total = sizes.cumsum(0) - sizes, int(sizes.sum())
        marks = torch.zeros(total, dtype=torch.bool, device=self.device)
        owner = torch.repeat_interleave(self.degrees)
        marks[starts[owner] + (_hashed(self.keys[:-1] % self.entities) & (sizes[owner] - 1))] = True
        narrow = torch.int32 if total < 2**31 else torch.int64
        return starts.to(narrow), (sizes - 1).to(narrow), marks


def _hashed(entities: Tensor) -> Tensor:
    return (entities * 0x9E3779B1 >> 13) & 0x7FFFFFFF
