"""Fits the blend's weights on the validation facts: a softmax for each row, shrunk toward one shared by all rows."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array, ranks_within
from kgfuzzy.evidence.blend import EMBEDDING, EVIDENCE, Blend, Weights, priors
from kgfuzzy.learning.ranking import blocks, filtered
from kgfuzzy.statistics.graph import Known, questions

BEST, DRAWN = 48, 48  # rivals of each answer: the highest scored, and a sample that stands for the rest
QUESTIONS = 14_000
SCORES = 1e9  # questions x entities that one pass may score
TO_PRIOR, TO_SHARED, TO_ZERO = 2.0, 8.0, 8.0  # how hard shared, per-row and per-rule weights are held back


class Choices(NamedTuple):
    """Softmax problems whose first candidate is the right one."""

    features: Tensor  # (questions, candidates, features)
    offsets: Tensor  # (questions, candidates): the log of how many candidates each stands for


def newton(parts: list[Choices], centre: Tensor, stiffness: Tensor) -> Tensor:
    """The weights that minimise the softmax loss plus stiffness * (weights - centre)^2 / 2."""

    def loss(weights: Tensor) -> float:
        misses = sum(-float((x @ weights + offsets).log_softmax(1)[:, 0].double().sum()) for x, offsets in parts)
        return misses + float(stiffness @ (weights - centre) ** 2) / 2

    weights, current = centre, loss(centre)
    for _ in range(25):
        gradient, hessian = (stiffness * (weights - centre)).double(), stiffness.diag().double()
        for x, offsets in parts:
            chance = (x @ weights + offsets).softmax(1)
            spread = x - chance[:, None] @ x
            gradient -= spread[:, 0].sum(0)
            spread = spread.mul_(chance.sqrt()[..., None]).flatten(0, 1)
            hessian += spread.T @ spread
        step = torch.linalg.solve(hessian, gradient).float()
        if float(step @ gradient.float()) < 0.05:
            break
        trials = (
            (value, moved) for size in 0.4 ** np.arange(10) if (value := loss(moved := weights - size * step)) < current
        )
        current, moved = next(trials, (current, weights))
        if moved is weights:
            break
        weights = moved
    return weights


def fit(blend: Blend, facts: Array, seed: int) -> Weights:
    """New weights for the blend. Its present ones choose the rivals."""
    scope, random = blend.scope, np.random.default_rng(seed)
    known, asked = Known(np.concatenate([scope.facts, scope.graph.valid]), scope.entities), questions(facts)
    place = ranks_within(asked[:, 0], random.random(len(asked)))  # every row gets its turn before any gets another
    asked = asked[np.argsort(place, kind="stable")[: int(min(QUESTIONS, max(SCORES / scope.entities, 2000)))]]
    asked = asked[np.argsort(asked[:, 1], kind="stable")]  # a question with several answers is scored once
    rows: dict[int, list[Choices]] = {}
    for row, at in blocks(asked[:, 0], scope.entities):
        kept, question = np.unique(asked[at, 1], return_inverse=True)
        batch = blend.ask(row, kept)
        rivals, offsets = _rivals(filtered(batch.scores(), known, row, batch.kept), random)
        features = batch.features(np.column_stack([asked[at, 2], rivals[question]]), question)
        joined = np.concatenate([features[name] for name in blend.weights], 2)
        offsets = torch.nn.functional.pad(offsets[question], (1, 0))
        rows.setdefault(row, []).append(Choices(torch.from_numpy(joined), offsets))

    widths = [weights.shape[1] for weights in blend.weights.values()]
    private = [0 if name == EMBEDDING else EVIDENCE[name].private for name in blend.weights]
    common = torch.cat([torch.arange(width) < width - own for width, own in zip(widths, private)])
    start = priors(1, list(blend.evidence))
    shared = torch.from_numpy(np.concatenate([start[name][0] for name in blend.weights]))
    pooled = [Choices(x[::2, :, common], offsets[::2]) for parts in rows.values() for x, offsets in parts]
    shared[common] = newton(pooled, shared[common], torch.full((int(common.sum()),), TO_PRIOR))
    weights = shared.repeat(scope.rows, 1)
    for row, parts in rows.items():
        weights[row] = newton(parts, shared, torch.where(common, TO_SHARED, TO_ZERO))
    return {name: part.numpy().copy() for name, part in zip(blend.weights, weights.split(widths, 1))}


def _rivals(scores: Tensor, random: np.random.Generator) -> tuple[Array, Tensor]:
    """(questions, rivals) and their offsets. Known answers, at minus infinity, stand for nothing."""
    values, best = scores.topk(min(BEST, scores.shape[1]))
    rest = scores.scatter_(1, best, -torch.inf).sub_(values[:, -1:].nan_to_num(neginf=0)).mul_(0.4).exp_()
    edges = rest.cumsum(1)
    points = edges[:, -1:] * edges.new_tensor((np.arange(DRAWN) + random.random((len(scores), 1))) / DRAWN)
    drawn = torch.searchsorted(edges, points, right=True).clamp(max=scores.shape[1] - 1)
    offsets = torch.cat([values * 0, (edges[:, -1:] / rest.gather(1, drawn) / DRAWN).log()], 1)
    return torch.cat([best, drawn], 1).cpu().numpy(), offsets.nan_to_num(-1e4, -1e4, -1e4).cpu()
