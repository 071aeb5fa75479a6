"""The score: the embedding plus each kind of evidence, weighted for each row. To add a kind, list it in `EVIDENCE`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array, find, ranks_within, totals
from kgfuzzy.evidence.base import ByPair, Context, Evidence, Signal
from kgfuzzy.evidence.constants import Constants
from kgfuzzy.evidence.counts import Cardinality, ClassFit, Conditional
from kgfuzzy.evidence.literals import Numbers, Words
from kgfuzzy.evidence.paths import Paths, Reflexive
from kgfuzzy.learning.embedding import Embedding

EVIDENCE: dict[str, type[Evidence]] = {
    kind.name: kind for kind in (Paths, Constants, ClassFit, Conditional, Cardinality, Words, Numbers, Reflexive)
}
EMBEDDING = "embedding"
RIVALS = 24  # candidates against which a reason's worth is measured
Weights = dict[str, Array]  # for the embedding and each kind of evidence in use: (rows, features)


def priors(rows: int, kinds: Sequence[str]) -> Weights:
    values = {EMBEDDING: (0.5 if kinds else 1.0,)} | {name: EVIDENCE[name].priors for name in kinds}
    return {name: np.tile(np.array(weights, np.float32), (rows, 1)) for name, weights in values.items()}


class Blend:
    def __init__(self, context: Context, embedding: Embedding, weights: Weights) -> None:
        self.context, self.scope, self.embedding, self.weights = context, context.scope, embedding, weights
        self.evidence = {name: kind(context) for name, kind in EVIDENCE.items() if name in weights}

    def ask(self, row: int, kept: Array) -> "Asked":
        return Asked(self, row, kept, {name: kind.signal(row, kept) for name, kind in self.evidence.items()})

    def scores(self, row: int, kept: Array) -> Tensor:
        """(questions, entities)."""
        once, line = np.unique(kept, return_inverse=True)
        return self.ask(row, once).scores()[line] if len(once) < len(kept) else self.ask(row, kept).scores()


@dataclass
class Asked:
    """A batch of questions of one row, with the evidence for them."""

    blend: Blend
    row: int
    kept: Array
    signals: Mapping[str, Signal]

    def scores(self, pool: Array | None = None) -> Tensor:
        """(questions, candidates) over a sorted pool, or over all entities."""
        weights, scores = self.blend.weights, self.blend.embedding.scores(self.row, self.kept, pool)
        if self.signals:
            scores *= float(weights[EMBEDDING][self.row, 0])
        for name, signal in self.signals.items():
            signal.add(scores, weights[name][self.row], pool)
        return scores

    def features(self, candidates: Array, question: Array | None = None) -> dict[str, Array]:
        """(n, k, features) of each kind, for the (n, k) candidates of every question or of the given ones."""
        question = np.arange(len(self.kept)) if question is None else question
        found = {EMBEDDING: self.blend.embedding.scores(self.row, self.kept[question], candidates).cpu().numpy()}
        question = question.repeat(candidates.shape[1])
        found |= {name: signal.at(question, candidates.ravel(), 0 * question) for name, signal in self.signals.items()}
        return {name: values.reshape(*candidates.shape, -1) for name, values in found.items()}

    def contributions(self, features: Mapping[str, Array]) -> dict[str, Array]:
        """What each kind adds to the score."""
        return {name: values @ self.blend.weights[name][self.row] for name, values in features.items()}

    def shortlist(self, size: int, pool: Array, prior: Array) -> Array:
        """(questions, k) candidates that are no known answers, or -1, without scoring all entities.

        They are the best of a pool, and the best of those that sparse evidence names, given a `prior` for each entity.
        """
        known, entities, count = self.blend.scope.known, self.blend.scope.entities, len(self.kept)
        scores = self.scores(pool).cpu()
        question, answer = known.answers(self.row, self.kept)
        column, inside = find(pool, answer)
        scores[question[inside], column[inside]] = -torch.inf
        values, columns = scores.topk(min(size, len(pool)))
        best = np.where(values.isfinite(), pool[columns.numpy()], -1)
        named = [
            (s.keys, s.weighted(self.blend.weights[name][self.row]))
            for name, s in self.signals.items()
            if isinstance(s, ByPair)
        ]
        if not named or len(pool) == entities:
            return best
        keys, worth = totals(*map(np.concatenate, zip(*named)))
        pooled = np.zeros(entities, bool)
        pooled[pool] = True
        wanted = ~pooled[keys % entities]
        at, found = find(keys, question * entities + answer)
        wanted[at[found]] = False
        question, candidate = np.divmod(keys[wanted], entities)
        place = ranks_within(question, worth[wanted] + prior[candidate])
        others = np.full((count, size), -1)
        others[question[place < size], place[place < size]] = candidate[place < size]
        return np.concatenate([best, others], 1)

    def reasons(self, question: Array, answers: Array) -> list[list[str]]:
        """For each answer to its question, what lifts it most above the row's usual answers, in plain words."""
        scope, random = self.blend.scope, np.random.default_rng(0)
        usual = scope.known.pairs(self.row)[1]
        rivals = np.append(
            random.choice(usual, RIVALS) if len(usual) else usual, random.integers(scope.entities, size=RIVALS // 4)
        )
        parts = self.contributions(
            self.features(np.column_stack([answers, np.tile(rivals, (len(answers), 1))]), question)
        )
        found = []
        for i, (kept, answer) in enumerate(zip(self.kept[question].tolist(), answers.tolist())):
            lifts = sorted(((part[i, 0] - part[i, 1:].mean(), name) for name, part in parts.items()), reverse=True)
            texts = (
                "the embedding scores it above the usual answers"
                if name == EMBEDDING
                else self.blend.evidence[name].reason(self.row, kept, answer, 0)
                for lift, name in lifts[:3]
                if lift > max(0.1 * lifts[0][0], 0)
            )
            found.append([text for text in texts if text] or ["no evidence sets it apart from the usual answers"])
        return found
