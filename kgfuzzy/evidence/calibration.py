"""Fits the probabilities on the validation facts.

A true fact outside train and test is a validation fact or really missing, in the ratio v : m. So the odds that a
candidate is a validation fact are (v / m) * P, where P is the chance that an unstated one is true. P is logistic in a
few features, and m shows where the odds level off for the surest candidates.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit
from torch.nn import functional

from kgfuzzy.arrays import Array
from kgfuzzy.evidence.blend import Blend
from kgfuzzy.evidence.probability import PRIORS, Estimator
from kgfuzzy.statistics.graph import Graph, Known

QUESTIONS = 10_000  # for calibration: so many with a validation answer, and up to twice as many without
MANY = 4  # answers from which one more no longer competes with the others
MISSING = 0.1  # missing facts for each stated one, before the data says otherwise
SCORE, CONFIDENCE = 2, 3
SURE, ANCHORS = 0.8, 20  # a predicate with so many validation facts behind so confident a rule shows its own m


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
    held = _validation_shares(graph)
    if missing_share is None:
        missing = _missing(pooled, row, held)
    weights, _, expected = _fitted(pooled, row, held, missing, np.zeros(len(row)), free=False)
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


def _missing(examples: Examples, row: Array, held: Array) -> Array:
    """m for each predicate. A lower m and a lower P explain the odds alike, so the surest candidates must settle it."""
    sure = examples.label & (examples.features[:, CONFIDENCE] >= SURE)
    counts = np.bincount(row[sure] // 2, minlength=len(held))
    counts *= counts >= ANCHORS
    anchor = sure * (ANCHORS * (counts > 0) / np.maximum(counts, 1))[row // 2]
    own = np.log(_fitted(examples, row, held, np.full(len(held), MISSING), anchor, free=True)[1])
    usual = np.average(own, weights=counts if counts.any() else None)
    return np.exp(np.where(abs(own - usual) > 0.5, own, usual))  # a smaller difference is noise


def _fitted(
    examples: Examples, row: Array, held: Array, missing: Array, anchor: Array, free: bool
) -> tuple[Array, Array, Array]:
    """Weights and m, each a shared value plus a smaller one for each row; and each example's fitted chance.

    `anchor` says how firmly each example is taken to have P = 1. Only a predicate with some may stray far in m.
    """
    x, label, weight, firmness = (torch.from_numpy(part).float() for part in (*examples, anchor))
    rows, log_held = torch.from_numpy(row), torch.from_numpy(held[row // 2]).float().log()
    anchored = torch.from_numpy(np.bincount(row // 2, anchor, len(held)) > 0)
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
        total = functional.binary_cross_entropy_with_logits(odds, label, weight, reduction="sum") - firmness @ chance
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
