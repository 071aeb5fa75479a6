"""The chance that a candidate is true though missing, calibrated on the validation facts.

A true fact outside train and test is a validation fact or really missing, in the ratio v : m. So the odds that a
candidate is a validation fact are (v / m) * P, where P is the chance that an unstated one is true. P is logistic in a
few features, and m shows where the odds level off for the surest candidates.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit, logsumexp
from torch.nn import functional

from kgfuzzy.arrays import Array
from kgfuzzy.evidence.base import stacked
from kgfuzzy.evidence.blend import Asked, Blend
from kgfuzzy.evidence.counts import Cardinality
from kgfuzzy.statistics.graph import Graph, Known

POOL = 1024  # entities that are scored for every question of a row; the others need sparse evidence
SHORTLIST = 12  # candidates of a question from the pool, and as many from outside it
BATCH = 256
QUESTIONS = 10_000  # for calibration: so many with a validation answer, and up to twice as many without
MANY = 4  # answers from which one more no longer competes with the others
MISSING = 0.1  # missing facts for each stated one, before the data says otherwise
# log p, -log(1 - p), score, path confidence and its log, constant rules' confidence both ways, the answer's rate;
# then of the question: its rate and its log, its degree, whether that is zero; and a constant.
PRIORS = (1.0, 0.5, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 0.0, 0.0, -1.0)
SCORE, CONFIDENCE = 2, 3
SURE, ANCHORS = 0.8, 20  # a predicate with so many validation facts behind so confident a rule shows its own m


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


class Examples(NamedTuple):
    features: Array  # (candidates, features)
    label: Array  # whether the candidate is a validation fact
    weight: Array  # how many candidates it stands for


class Calibration(NamedTuple):
    weights: Array  # (rows, features), for `Estimator`
    missing: Array  # (predicates,) missing facts for each stated one
    bins: list[dict[str, float]]  # how often candidates were validation facts, beside how often the fit expects it


def calibrate(blend: Blend, valid: Array, missing_share: float | None, seed: int) -> Calibration:
    graph, estimator, random = blend.scope.graph, Estimator(blend), np.random.default_rng(seed)
    sizes = np.bincount(valid[:, 1], minlength=len(graph.predicates))
    quotas = np.maximum(QUESTIONS * sizes**0.5 / max(2 * (sizes**0.5).sum(), 1), 10).astype(int)
    known = [
        Known(facts, graph.entities) for facts in (valid, np.concatenate([graph.valid, graph.test]), graph.inferred)
    ]
    rows = [row for row in range(blend.scope.rows) if sizes[row // 2]]
    examples = [_examples(estimator, row, quotas[row // 2], known, random) for row in rows]
    missing = np.full(len(sizes), MISSING if missing_share is None else missing_share / (1 - missing_share))
    if not any(found.label.any() for found in examples):
        return Calibration(estimator.weights, missing, [])
    centres = np.zeros(blend.scope.rows, np.float32)  # a row's scores have no natural zero
    centres[rows] = [
        x[label if label.any() else slice(None), SCORE].mean() if len(x) else 0 for x, label, _ in examples
    ]
    row = np.repeat(rows, [len(found.label) for found in examples])
    pooled = Examples(*map(np.concatenate, zip(*examples)))
    pooled.features[:, SCORE] -= centres[row]
    weights, missing, expected = _fitted(pooled, row, _validation_shares(graph), missing, free=missing_share is None)
    weights[:, -1] -= weights[:, SCORE] * centres
    weights[np.repeat(sizes == 0, 2), SCORE] = 0
    counts, predicted, observed = (
        np.bincount((expected * 10).astype(int), pooled.weight * values) for values in (1, expected, pooled.label)
    )
    bins = [
        {"predicted": p / n, "observed": o / n, "candidates": round(n)}
        for n, p, o in zip(*(a.tolist() for a in (counts, predicted, observed)))
        if n >= 5
    ]
    return Calibration(weights, missing, bins)


def _validation_shares(graph: Graph) -> Array:
    """v for each predicate, among facts whose ends have others too: the split keeps an entity's only fact in train."""
    facts = np.concatenate([graph.valid, graph.train, graph.test])
    weight = np.where((np.bincount(facts[:, ::2].ravel())[facts[:, ::2]] > 1).all(1), 1, 0.01)
    held, whole = (np.bincount(facts[:n, 1], weight[:n], len(graph.predicates)) for n in (len(graph.valid), len(facts)))
    return held / np.maximum(whole, 0.01)


def _fitted(examples: Examples, row: Array, held: Array, missing: Array, free: bool) -> tuple[Array, Array, Array]:
    """Weights and m, each a shared value plus a smaller one for each row; and each example's fitted chance."""
    x, label, weight = (torch.from_numpy(part).float() for part in examples)
    rows, log_held = torch.from_numpy(row), torch.from_numpy(held[row // 2]).float().log()
    # Where few facts are missing, a lower m and a lower P explain the odds alike. The surest candidates settle it.
    sure = examples.label & (examples.features[:, CONFIDENCE] >= SURE)
    counts = np.bincount(row[sure] // 2, minlength=len(held))
    anchor = torch.from_numpy(sure * (counts >= ANCHORS)[row // 2] * ANCHORS / np.maximum(counts, 1)[row // 2]).float()
    anchored = torch.from_numpy(counts >= ANCHORS)
    shapes = (len(PRIORS),), (2 * len(held), len(PRIORS)), (1,), (len(held),)
    shared, own, level, apart = unknowns = [torch.zeros(shape, requires_grad=True) for shape in shapes]
    optimiser = torch.optim.LBFGS(unknowns, max_iter=200, history_size=30, line_search_fn="strong_wolfe")

    def model() -> tuple[torch.Tensor, ...]:
        weights = torch.tensor(PRIORS) + shared + own * 0.7
        log_missing = (
            torch.from_numpy(missing).float().log()
            + (level + torch.where(anchored, apart.clamp(-6, 6).sinh(), apart) * 0.1) * free
        )
        chance = functional.logsigmoid((x * weights.index_select(0, rows)).sum(1))
        return weights, log_missing, log_held - log_missing.index_select(0, rows // 2) + chance, chance

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        _, _, odds, chance = model()
        total = (
            functional.binary_cross_entropy_with_logits(odds, label, weight, reduction="sum") - anchor @ chance * free
        )
        total = total + sum(unknown.square().sum() for unknown in unknowns) / 2
        total.backward()
        return total

    optimiser.step(loss)
    weights, log_missing, odds, _ = (part.detach().numpy() for part in model())
    return weights, np.exp(log_missing), expit(odds)


def _examples(estimator: Estimator, row: int, quota: int, known: list[Known], random: np.random.Generator) -> Examples:
    """`known` holds the validation facts, all held-out facts, and the entailed ones."""
    valid, held, _ = known
    askable = estimator.askable(row)
    answered, awaited = (np.bincount(facts.pairs(row)[0], minlength=facts.entities)[askable] for facts in (valid, held))
    # A question that awaits another held-out answer is unlike any that is asked of the whole graph.
    crowded = estimator.blend.context.degree(row ^ 1, askable) >= MANY
    usable = crowded | ((awaited == answered) & (awaited <= 1))
    # Questions that look as if they lack an answer, and yet have none, are few and tell the most.
    interest = np.exp(np.minimum(estimator.cardinality.features(row ^ 1, askable, 0)[:, 0], 0)) * (
        usable & (answered == 0)
    )
    taken = min(1, quota / max(int((usable & (answered > 0)).sum()), 1))
    chance = np.where(answered > 0, taken * usable, np.minimum(1, 2 * quota * (interest / max(interest.sum(), 1e-9))))
    drawn = random.random(len(askable)) < chance
    stands_for = np.zeros(held.entities)
    stands_for[askable[drawn]] = taken / chance[drawn]
    found = [Examples(np.zeros((0, len(PRIORS)), np.float32), np.zeros(0, bool), np.zeros(0))]
    for kept, (candidates, features) in estimator.shortlists(row, askable[drawn]):
        label, is_held, follows = (facts.holds(row, kept[:, None], candidates.clip(0)) for facts in known)
        alike = label | ~np.isin(kept, askable[(awaited > 0) & ~crowded])[:, None]
        wanted = (candidates >= 0) & (label == is_held) & ~follows & alike & (features[..., 0] > -9)
        found.append(Examples(features[wanted], label[wanted], stands_for[kept[wanted.nonzero()[0]]]))
    return Examples(*map(np.concatenate, zip(*found)))
