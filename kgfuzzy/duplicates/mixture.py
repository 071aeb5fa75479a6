"""Fellegi and Sunter's model, fitted for each class by expectation maximisation.

The likeness of the names gives a pair's prior, and each field a likelihood ratio. Things with like names are often
siblings, which agree on much. So an agreement is weighed against its chance among the look-alikes that are no
duplicates, as well as among random peers. Left free, the fit would still take the largest family of siblings for the
duplicates, so it is bounded twice: duplicates seldom disagree, and most of them have much the same name.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from kgfuzzy.arrays import Array, grouped
from kgfuzzy.duplicates.comparisons import Agreement, Comparison
from kgfuzzy.duplicates.likeness import Likeness
from kgfuzzy.duplicates.profiles import Field

STEPS = 12
PRIOR_PAIRS = 8  # how many pairs the starting values are worth
FURTHER_FIELDS = 0.6  # fields depend on each other, so all agreements but the strongest count only so much
DESPITE_RARITY = 0.85  # below 1, so that a rare value still says more than a common one that siblings share as often
SIDE_BY_SIDE, SHARED_KEY = 0.01, 100  # likelihood ratios; the second is a least one
# Two versions of a work agree on nearly all. So where a single value differs, agreements multiply the odds by no more
# than this, unless the class has proved to hold many duplicates.
NEAR_COPIES = 50
UNLIKE_SHARE, SPARE_MATCHES = 0.5, 0.8  # matches with unlike names: for each one with like names, and besides
# By likeness: the share of duplicates to start from, the most that it may grow to, and how much look-alikes count.
BY_NAME = np.array([0.3, 0.05, 0.4, 0.02, 0.001, 0.003, 0.00001])
MOST_BY_NAME = np.array([0.98, 0.98, 0.98, 0.6, 0.03, 0.003, 0.00001])
AS_SIBLINGS = np.array([0.2, 1, 1, 1, 1, 1, 1])


class Habit(NamedTuple):
    """How duplicates compare on a kind of field."""

    shares: tuple[float, ...]  # by agreement
    least_different: float
    most_different: float


FUNCTIONAL = Habit((0.72, 0.2, 0.01, 0.06, 0.01), 0.01, 0.01)
SINGLE = Habit((0.6, 0.2, 0.02, 0.12, 0.06), 0.05, 0.1)
SEVERAL = Habit((0.35, 0.2, 0.1, 0.05, 0.3), 0.05, 0.5)


class Pairs(NamedTuple):
    """Each array has one element for each pair."""

    stratum: Array  # pairs of the same two peer groups share one, and its parameters
    likeness: Array
    identifier: Array  # for a pair without names, the field whose shared value stands in for them; otherwise -1
    rivals: Array  # how many entities have as good a claim by name
    stands_for: Array  # the pairs of namesakes that it stands for, of which the others were not compared
    offset: Array  # the log likelihood ratio of what is not learned
    known: Array  # 1 or 0 for an example, and otherwise NaN
    is_found: Array  # by the search; an example that it missed says nothing of the priors
    is_look_alike: Array  # it was found by its names alone, which are not the same


class Fit(NamedTuple):
    log_odds: Array
    weights: list[Array]  # the log likelihood ratio of each comparison


def fitted(pairs: Pairs, fields: Sequence[Field], comparisons: Sequence[Comparison]) -> Fit:
    cells = _Cells(pairs, fields, comparisons)
    start, rivals = BY_NAME[pairs.likeness], pairs.rivals
    band = grouped((pairs.stratum * len(Likeness) + pairs.likeness) * 3 + np.digitize(rivals, [2, 10]))[1]
    cases = np.bincount(band, pairs.is_found * pairs.stands_for / rivals)[band]
    probability, rate = np.nan_to_num(pairs.known), start
    for _ in range(STEPS):
        weights = cells.weights(probability)
        log_odds = logit(rate / rivals) + cells.together(weights * ~cells.is_in_prior, probability) + pairs.offset
        log_odds = _bounded(log_odds, pairs)
        probability = np.where(np.isnan(pairs.known), expit(log_odds), pairs.known)
        rate = (np.bincount(band, probability * pairs.is_found)[band] + PRIOR_PAIRS * start) / (cases + PRIOR_PAIRS)
        rate = np.minimum(rate, MOST_BY_NAME[pairs.likeness])
    return Fit(log_odds, np.split(weights, np.cumsum(cells.lengths)[:-1]))


class _Cells:
    """All comparisons end to end. Each falls into one cell of a (stratum and field, agreement) table."""

    def __init__(self, pairs: Pairs, fields: Sequence[Field], comparisons: Sequence[Comparison]) -> None:
        self.pairs, self.lengths = pairs, [len(comparison.pairs) for comparison in comparisons]
        empty = Comparison(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
        self.pair, self.agreement, self.chance = map(np.concatenate, zip(empty, *comparisons))
        field = np.repeat(np.arange(len(fields)), self.lengths)
        lines, line = grouped(pairs.stratum[self.pair] * len(fields) + field)
        habits = [FUNCTIONAL if f.is_functional else SINGLE if f.is_single else SEVERAL for f in fields]
        table = np.array([(*habit.shares, *habit[1:]) for habit in habits]).reshape(-1, len(SINGLE.shares) + 2)
        table = table[lines % max(len(fields), 1)]
        self.usual, self.bounds = table[:, :-2], table[:, -2:].T
        self.cell = line * self.usual.shape[1] + np.minimum(self.agreement, Agreement.DIFFERENT)
        hops = np.array([2 * f.path[0].predicate + f.path[0].is_inward for f in fields], int)
        span = hops.max(initial=0) + 1
        topics, self.topic = grouped(self.pair * span + hops[field])
        self.pair_of_topic = topics // span
        is_conflict = np.array([f.is_single for f in fields], bool)[field] & (self.agreement == Agreement.DIFFERENT)
        is_conflict &= np.bincount(self.topic, self.agreement < Agreement.DIFFERENT)[self.topic] == 0
        self.has_conflict = np.bincount(self.pair, is_conflict, len(pairs.stratum)) > 0
        self.is_in_prior = field == pairs.identifier[self.pair]
        self.is_key = np.array([f.is_key for f in fields], bool)[field] & (self.agreement == Agreement.SAME)

    def weights(self, probability: Array) -> Array:
        """The log likelihood ratios, given how likely each pair is a duplicate."""
        shares = self._shares(probability, PRIOR_PAIRS * self.usual, PRIOR_PAIRS)
        different = np.clip(shares[:, -1], *self.bounds)
        shares *= ((1 - different) / (1 - shares[:, -1]))[:, None]
        shares[:, -1] = different
        siblings = self._shares((1 - probability) * self.pairs.is_look_alike, 0, PRIOR_PAIRS).ravel()[self.cell]
        siblings *= AS_SIBLINGS[self.pairs.likeness[self.pair]]
        is_different = self.agreement == Agreement.DIFFERENT
        among_siblings = np.maximum(siblings / self.chance, 1) ** (DESPITE_RARITY * ~is_different)
        ratios = shares.ravel()[self.cell] / (self.chance * among_siblings)
        ratios = np.where(is_different, np.minimum(ratios, 1), np.maximum(ratios, SHARED_KEY * self.is_key))
        return np.log(np.where(self.agreement == Agreement.BESIDE, SIDE_BY_SIDE, ratios))

    def together(self, weights: Array, probability: Array) -> Array:
        """Of the fields behind one predicate, such as latitude and longitude, the best and the worst count."""
        best, worst = np.zeros((2, len(self.pair_of_topic)))
        np.maximum.at(best, self.topic, weights)
        np.minimum.at(worst, self.topic, weights)
        strongest = np.zeros(len(self.pairs.stratum))
        np.maximum.at(strongest, self.pair_of_topic, best)
        support, against = (np.bincount(self.pair_of_topic, each, len(strongest)) for each in (best, worst))
        support = FURTHER_FIELDS * support + (1 - FURTHER_FIELDS) * strongest
        pairs = self.pairs
        proven = np.bincount(pairs.stratum, probability * ~self.has_conflict)[pairs.stratum]
        most = np.log(NEAR_COPIES * pairs.rivals * np.maximum(proven / PRIOR_PAIRS, 1))
        return np.where(self.has_conflict, np.minimum(support, most), support) + against

    def _shares(self, of_pair: Array, further: Array | int, further_in_all: int) -> Array:
        counted = of_pair[self.pair] * (self.agreement != Agreement.BESIDE)
        counts = np.bincount(self.cell, counted, self.usual.size).reshape(self.usual.shape)
        return (counts + further) / (counts.sum(axis=1, keepdims=True) + further_in_all)


def _bounded(log_odds: Array, pairs: Pairs) -> Array:
    """Lowers the odds of unlike names until each stratum expects no more such matches than it is allowed."""
    is_like = pairs.likeness <= Likeness.ABSENT
    sure = np.where(np.isnan(pairs.known), is_like * expit(log_odds) * (log_odds > 0), pairs.known)
    allowed = UNLIKE_SHARE * np.bincount(pairs.stratum, sure) + SPARE_MATCHES
    at = np.flatnonzero(~is_like & np.isnan(pairs.known) & (log_odds > -9))
    stratum, own, shift = pairs.stratum[at], log_odds[at], np.zeros(len(allowed))
    for step in 16 / 2 ** np.arange(10):
        is_over = np.bincount(stratum, expit(own - (shift + step)[stratum]), len(allowed)) > allowed
        shift += step * is_over
    return log_odds - shift[pairs.stratum] * ~is_like
