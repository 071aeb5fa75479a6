"""The leak-free split. Each fact's place follows from a seeded hash, so line order is irrelevant and edits move few."""

import hashlib
from collections.abc import Collection, Iterable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from kgfuzzy.arrays import Array, find, mixed, numbered
from kgfuzzy.statistics.relations import Twin
from kgfuzzy.terms import Triple

TRAIN, VALID, TEST = range(3)
SHARE = 0.1  # of each relation goes to valid, and as much to test
CAP = 10_000  # facts in each of them, roughly, for a large graph
FLOOR = 10  # facts of each relation that the cap leaves there all the same


class Split:
    """`place` gives each of `facts` its part.

    A test fact takes all its `twins` along. A validation fact takes only those that the schema declares, which
    would entail it; the others stay in train, as they do when a fact is really missing.
    """

    def __init__(
        self,
        facts: Collection[Triple],
        targets: Collection[str],
        twins: Iterable[Twin],
        declared: Iterable[Twin],
        typed: Collection[str],
        seed: int,
        with_test: bool = True,
    ) -> None:
        self.facts = list(facts)
        self.ids: dict[str, int] = {}
        self.s, self.p, self.o = numbered(self.facts, self.ids).T
        digests = b"".join(hashlib.blake2b(f"{seed} {term}".encode(), digest_size=8).digest() for term in self.ids)
        codes = np.frombuffer(digests, "<u8")
        self.hashes = mixed(mixed(mixed(codes[self.s]) + codes[self.p]) + codes[self.o])
        is_target = np.isin(self.p, [self.ids[p] for p in targets if p in self.ids])
        sizes = np.bincount(self.p)[self.p]
        share = is_target * np.minimum(SHARE, np.maximum(CAP / max(is_target.sum(), 1), FLOOR / sizes))

        self.groups = self._groups([*twins, *declared])
        self.place = np.full(len(self.facts), TRAIN)
        self.place[self._drawn(self._groups(declared), share / (1 - share * with_test), salt=1)] = VALID
        self.place[self._drawn(self.groups, share * with_test, salt=2)] = TEST

        anchored = np.zeros(len(self.ids), bool)
        anchored[[self.ids[term] for term in typed if term in self.ids]] = True
        uses = np.stack([self.s, self.p, self.o], 1)  # train keeps a fact of each predicate and each untyped entity
        anchored[uses[self.place == TRAIN]] = True
        held = np.flatnonzero(self.place != TRAIN)
        held = held[np.argsort(self.hashes[held])]
        used, first = np.unique(uses[held], return_index=True)
        self._return(held[first[~anchored[used]] // 3])

    def part(self, place: int) -> set[Triple]:
        return {self.facts[i] for i in np.flatnonzero(self.place == place)}

    def give_back(self, facts: set[Triple]) -> set[Triple]:
        """Return held-out facts to train, with their twins. Returns all that moved."""
        held = np.flatnonzero(self.place != TRAIN)
        self._return(np.array([i for i in held if self.facts[i] in facts], int))
        return {self.facts[i] for i in held[self.place[held] == TRAIN]}

    def _return(self, chosen: Array) -> None:
        self.place[np.isin(self.groups, self.groups[chosen])] = TRAIN

    def _groups(self, twins: Iterable[Twin]) -> Array:
        """A number for each fact, shared with its twins."""
        order = np.argsort(self.p, kind="stable")
        starts = np.searchsorted(self.p[order], np.arange(len(self.ids) + 1))
        links = [np.zeros((2, 0), int)]
        for p, q, flipped in twins:
            if p in self.ids and q in self.ids:
                left, right = (order[starts[self.ids[r]] : starts[self.ids[r] + 1]] for r in (p, q))
                s, o = (self.o, self.s) if flipped else (self.s, self.o)
                keys = s[right] * len(self.ids) + o[right]
                ranked = np.argsort(keys)
                at, found = find(keys[ranked], self.s[left] * len(self.ids) + self.o[left])
                links.append(np.stack([left[found], right[ranked[at[found]]]]))
        ends = np.concatenate(links, axis=1)
        graph = sparse.coo_array((np.ones(ends.shape[1], bool), ends), shape=(len(self.facts),) * 2)
        return connected_components(graph, directed=False)[1]

    def _drawn(self, groups: Array, share: Array, salt: int) -> Array:
        """Whether each fact's group is drawn. One member, a target if there is any, draws for the group."""
        order = np.lexsort((self.hashes, share == 0))
        speaker = order[np.unique(groups[order], return_index=True)[1]][groups]
        return mixed(self.hashes[speaker] + np.uint64(salt)) / 2.0**64 < share[speaker]
