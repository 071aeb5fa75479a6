"""Shortlists the candidates of a question, and gives each its chance of being true though missing."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from kgfuzzy.arrays import Array
from kgfuzzy.evidence.base import stacked
from kgfuzzy.evidence.blend import Asked, Blend
from kgfuzzy.evidence.counts import Cardinality

POOL = 1024  # entities that are scored for every question of a row; the others need sparse evidence
SHORTLIST = 12  # candidates of a question from the pool, and as many from outside it
BATCH = 256
# log p, -log(1 - p), score, path confidence and its log, constant rules' confidence both ways, the answer's rate;
# then of the question: its rate and its log, its degree, whether that is zero; and a constant.
PRIORS = (1.0, 0.5, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0, -1.0)


class Shortlist(NamedTuple):
    candidates: Array  # (questions, k), with -1 for none
    features: Array  # (questions, k, features)


class Estimator:
    def __init__(self, blend: Blend, weights: Array | None = None) -> None:
        self.blend, self.scope = blend, blend.scope
        self.weights = np.tile(np.array(PRIORS, np.float32), (self.scope.rows, 1)) if weights is None else weights
        self.cardinality = Cardinality(blend.context)
        self.pool = lru_cache(2)(self._pool)

    def probability(self, row: int, shortlist: Shortlist) -> Array:
        return expit((shortlist.features @ self.weights[row]).astype(float)) * (shortlist.candidates >= 0)

    def direction(self, p: int) -> int:
        """The predicate's row with fewer answers to a question, in which whole facts are judged."""
        objects, subjects = self.scope.graph.trained.sizes[2 * p : 2 * p + 2, 1]
        return 2 * p + int(objects > subjects)

    def askable(self, row: int) -> Array:
        """The entities that may lack an answer in the row, the likeliest first."""
        rate, prior = self.cardinality.features(row ^ 1, np.arange(self.scope.entities), 0)[:, 0], self.pool(row ^ 1)[1]
        possible = np.flatnonzero(self.fitting(row ^ 1) & (row % 2 == 1 or ~self.scope.graph.literal[: len(rate)]))
        return possible[np.argsort(-(rate + prior)[possible], kind="stable")]

    def shortlists(self, row: int, kept: Array) -> Iterator[tuple[Array, Shortlist]]:
        for start in range(0, len(kept), BATCH):
            asked = self.blend.ask(row, kept[start : start + BATCH])
            yield asked.kept, self.described(asked, asked.shortlist(SHORTLIST, *self.pool(row)))

    def described(self, asked: Asked, candidates: Array) -> Shortlist:
        """p is a candidate's softmax share among the question's best few."""
        features = asked.features(np.maximum(candidates, 0))
        scores = np.where(candidates < 0, -1e4, sum(asked.contributions(features).values()))
        share = np.maximum(scores - logsumexp(np.sort(scores)[:, -SHORTLIST:], 1, keepdims=True), -20)
        nothing = np.zeros((*candidates.shape, 4))
        path, constant = features.get("paths", nothing), features.get("constants", nothing)
        answer = self.cardinality.features(asked.row, candidates.ravel().clip(0), 0)[:, 0].reshape(candidates.shape)
        rate, _, _, degree, none, _ = self.cardinality.features(asked.row ^ 1, asked.kept, 0).T[..., None]
        rate = np.minimum(rate, 1)
        pair = (
            share,
            -np.log(1.01 - np.exp(share)),
            scores / 4,
            path[..., 0],
            path[..., 1] / 2,
            constant[..., 0],
            constant[..., 3],
        )
        return Shortlist(candidates, stacked(*pair, np.minimum(answer, 1), np.exp(rate), rate, degree, none, 1))

    def fitting(self, row: int) -> Array:
        """(entities,) whether an entity of its sort, or of one of its most specific classes, ever answers the row."""
        context = self.blend.context
        sorts = np.bincount(self.cardinality.histogram(row)[0], minlength=len(context.sort_sizes)) > 0
        kinds = sorts[context.sort_of_kind]
        return (kinds | (self._leaves @ (self._leaves.T @ kinds) > 0))[self.scope.kind]

    @cached_property
    def _leaves(self) -> Array:
        return self.scope.leaves(self.scope.classes)

    def _pool(self, row: int) -> tuple[Array, Array]:
        """The entities that answer the row most readily, and each entity's prior score."""
        everyone = np.arange(self.scope.entities)
        prior = self.cardinality.features(row, everyone, 0)[:, 0] - 1e3 * (row % 2) * self.scope.graph.literal[everyone]
        return np.sort(np.argsort(-prior, kind="stable")[:POOL]), prior
