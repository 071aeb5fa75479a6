"""The search: candidates, comparisons and fit, in rounds, so that the matches of one are evidence in the next."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from kgfuzzy.arrays import Array, distinct, find, grouped, incidence, mixed
from kgfuzzy.duplicates import candidates
from kgfuzzy.duplicates.candidates import NAMESAKES, RARE, paired
from kgfuzzy.duplicates.comparisons import Comparison, common, compared
from kgfuzzy.duplicates.contrast import AGAINST, Contrast
from kgfuzzy.duplicates.groups import LIKELY, Groups, competing
from kgfuzzy.duplicates.likeness import Likeness
from kgfuzzy.duplicates.mixture import Fit, Pairs, fitted
from kgfuzzy.duplicates.profiles import Profiles

ROUNDS = 3
LOOK_ALIKES = 30_000  # pairs that show what siblings agree on
OVERLAP = 5  # log odds from no words in common to all, among names that are partly alike
USUAL_OVERLAP, OTHER_NAME = 0.6, 0.35  # the second is what a shared translation or alternative name counts as
SURE = 0.8  # the probability from which a match is evidence for others
SUREST = 0.995  # no amount of agreement rules out namesakes
UNLIKELY = 0.01  # what is left to a pair that would join two things that differ
TRANSLATED = 5  # sure matches in which two values must stand opposite, to count as one


class Known(NamedTuple):
    """What is settled, by node."""

    accepted: Sequence[tuple[int, int]] = ()
    distinct: Sequence[Sequence[int]] = ()  # lists whose members all differ
    linked: Sequence[tuple[int, int]] = ()  # by a stated identity link, which may be wrong
    asked: Sequence[tuple[int, int]] = ()  # to be compared, though nothing is settled


class Search:
    """Its arrays have one element for each of the sorted `keys`, which are pairs as in `candidates.py`."""

    def __init__(self, profiles: Profiles, known: Known) -> None:
        self.profiles, self.known, self.size = profiles, known, profiles.size
        self.contrast = Contrast(profiles, known.distinct)
        self._identified = list(candidates.by_identifier(profiles))
        self._other_name = candidates.by_other_name(profiles)
        by_name = candidates.by_name(profiles)
        self._found = self._plausible(by_name)
        unequal = by_name[self.contrast.likeness(*np.divmod(by_name, self.size)) > Likeness.VARIANT]
        self._look_alikes = np.sort(unequal[np.argsort(mixed(unequal.astype(np.uint64)))[:LOOK_ALIKES]])
        given = profiles.whole[np.array([*known.accepted, *known.linked], np.int64).reshape(-1, 2)]
        self.meaning = self._meaning(given)
        for turn in range(ROUNDS):
            self._weigh()
            sure = np.stack([self.first, self.second], 1)[self.probabilities >= SURE]
            if turn == ROUNDS - 1 or np.array_equal(
                meaning := self._meaning(np.concatenate([given, sure])), self.meaning
            ):
                break
            self.meaning = meaning
        self._keep_consistent()

    def position(self, a: int, b: int) -> int | None:
        at, is_there = find(self.keys, np.array([min(a, b) * self.size + max(a, b)]))
        return int(at[0]) if is_there[0] else None

    def _differ(self, a: int, b: int) -> bool:
        """Whether they are known to be two things, or were compared and found to be."""
        if (at := self.position(a, b)) is not None:
            return bool(self.fit.log_odds[at] < np.log(UNLIKELY))
        ends = np.array([a]), np.array([b])
        is_contrasted = self.contrast.likeness(*ends) == Likeness.NUMBERED, self.contrast.are_linked(*ends)
        return self.contrast.are_known_to_differ(a, b) or bool(np.any(is_contrasted))

    def _weigh(self) -> None:
        profiles, known = self.profiles, self.known
        further = np.setdiff1d(candidates.by_value(profiles, self.meaning), self._found, assume_unique=True)
        self._found = distinct(np.concatenate([self._found, self._plausible(further)]))
        found = distinct(np.concatenate([self._found, self._other_name, *(keys for _, keys in self._identified)]))
        accepted, linked = self._keys(known.accepted), self._keys(known.linked)
        others = self._keys([*known.asked, *((each[0], each[1]) for each in known.distinct if len(each) == 2)])
        self.keys = distinct(np.concatenate([found, accepted, linked, others, self._look_alikes]))
        self.first, self.second = a, b = np.divmod(self.keys, self.size)

        likeness = self.contrast.likeness(a, b)
        is_unlike = np.isin(likeness, [Likeness.SIMILAR, Likeness.DIFFERENT])
        self.shares_other_name = is_unlike & (np.diff(common(profiles.all_names, a, b).indptr) > 0)
        likeness[self.shares_other_name] = Likeness.CONTAINED
        self.objections = self.contrast.objections(a, b, likeness)
        examples = np.select([self.objections["different"], self._among(accepted)], [0.0, 1.0], np.nan)
        is_linked = self._among(linked) & np.isnan(examples)
        examples[is_linked & (likeness <= Likeness.CONTAINED)] = 1

        self.pairs = self._described(likeness, examples, self._among(found))
        self.comparisons: list[Comparison] = [compared(profiles, f, a, b, self.meaning) for f in profiles.fields]
        self.fit: Fit = fitted(self.pairs, profiles.fields, self.comparisons)
        is_barred = (examples == 0) | self.objections["disjoint"]
        log_odds = np.select([examples == 1, is_barred | is_linked], [np.inf, -np.inf], self.fit.log_odds)
        self.probabilities = SUREST * competing(a, b, log_odds, likeness <= Likeness.CONTAINED, self.size)
        self.is_open = np.isnan(examples) & ~is_linked & ~is_barred & (b < profiles.graph.entities)

    def _described(self, likeness: Array, examples: Array, is_found: Array) -> Pairs:
        """All that the fit needs besides the fields."""
        profiles, a, b = self.profiles, self.first, self.second
        identifier = np.full(len(a), -1)
        for field, keys in self._identified:
            identifier[self._among(keys)] = field
        offset = np.sum([np.log(AGAINST[name]) * holds for name, holds in self.objections.items()], axis=0)
        for i in np.flatnonzero(np.isin(likeness, [Likeness.CONTAINED, Likeness.SIMILAR])).tolist():
            overlap = self.contrast.spelling.overlap(*(profiles.names[profiles.name[end[i]]] for end in (a, b)))
            offset[i] += OVERLAP * (max(overlap, OTHER_NAME * self.shares_other_name[i]) - USUAL_OVERLAP)

        place = grouped((profiles.name + 1) * self.size + profiles.peer_group)[1]
        holders = np.where(profiles.name < 0, 1, np.bincount(place, profiles.is_searched)[place])
        is_equal, is_identified = place[a] == place[b], identifier >= 0
        rivals = np.maximum(np.maximum(holders[a], holders[b]) - is_equal, 1)
        are_compared = np.maximum(np.bincount(place[a], is_equal)[place[a]], 1)
        is_crowd = is_equal & (holders[a] > NAMESAKES) & ~is_identified
        stands_for = np.where(is_crowd, holders[a] * rivals / 2 / are_compared, 1)
        rivals[is_identified] = np.minimum(rivals[is_identified], RARE)
        is_unrelated = (likeness == Likeness.DIFFERENT) | ((likeness == Likeness.ABSENT) & ~is_identified)
        rivals[is_unrelated] = profiles.view.peer_group_sizes[profiles.peer_group[a[is_unrelated]]]

        stratum = grouped(paired(profiles.peer_group[a], profiles.peer_group[b], self.size))[1]
        identifier[likeness != Likeness.ABSENT] = -1
        is_look_alike = self._among(self._look_alikes)
        return Pairs(stratum, likeness, identifier, rivals, stands_for, offset, examples, is_found, is_look_alike)

    def _keep_consistent(self) -> None:
        self.settled, groups = (Groups(self._differ, self.known.accepted) for _ in range(2))
        self.obstacles: dict[int, tuple[int, int]] = {}
        at = np.flatnonzero(self.is_open & (self.probabilities > UNLIKELY))
        for i in at[np.argsort(-self.probabilities[at], kind="stable")].tolist():
            a, b = int(self.first[i]), int(self.second[i])
            if b in self.settled.members(a):
                self.probabilities[i], self.is_open[i] = 1, False
            elif (a in groups.sets or b in groups.sets) and (obstacle := groups.obstacle(a, b)):
                self.obstacles[i], self.probabilities[i] = obstacle, UNLIKELY
            elif self.probabilities[i] >= LIKELY:
                groups.join(a, b)

    def _keys(self, pairs: Iterable[tuple[int, int]]) -> Array:
        a, b = np.array(list(pairs), np.int64).reshape(-1, 2).T
        return distinct(paired(a, b, self.size)[a != b])

    def _among(self, keys: Array) -> Array:
        return find(keys, self.keys)[1]

    def _plausible(self, keys: Array) -> Array:
        return keys[self.contrast.likeness(*np.divmod(keys, self.size)) <= Likeness.SIMILAR]

    def _meaning(self, sure: Array) -> Array:
        """For each node the first that it is taken for: by its name, as a sure match, or as its translation."""
        profiles = self.profiles
        named = np.flatnonzero(profiles.name >= 0)
        first = np.unique(profiles.name[named], return_index=True)[1]
        links = [sure, np.stack([named, named[first[grouped(profiles.name[named])[1]]]], 1)]
        for field in profiles.fields if len(sure) >= TRANSLATED else ():
            at, has = find(field.holders, sure)
            x, y = field.values[at[has.all(axis=1)]].T
            if field.is_single and len(x):
                keys, counts = np.unique(paired(x, y, self.size), return_counts=True)
                ends, uses = np.stack(np.divmod(keys, self.size), 1), np.bincount(np.append(x, y))
                links.append(ends[(counts >= TRANSLATED) & (2 * counts > uses[ends].max(axis=1))])
        group = connected_components(incidence(np.concatenate(links), (self.size, self.size)), directed=False)[1]
        return np.unique(group, return_index=True)[1][group]
