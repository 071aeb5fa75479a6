"""How likely each stated fact is to be true, by the evidence with that fact left out and without the embedding.

For each way in which a fact goes wrong, a logistic model learns to tell the predicate's facts from corruptions of
that kind. Its logit is the log of how much likelier a fact is among true facts than among such errors.
"""

from functools import cache

import numpy as np
import torch
from scipy.special import expit, logsumexp

from kgfuzzy.arrays import Array, distinct
from kgfuzzy.evidence.base import Context
from kgfuzzy.evidence.blend import EVIDENCE
from kgfuzzy.evidence.counts import OfCandidate
from kgfuzzy.evidence.fitting import Choices, newton

ERROR_RATE = 0.02  # of stated facts, before their evidence is seen
EXAMPLES = 1500  # facts of each predicate to learn from
FEWEST = 10
STIFFNESS = 1.0
BATCH = 512


class Doubts:
    def __init__(self, context: Context) -> None:
        self.context, self.scope = context, context.scope
        self.evidence = [kind(context) for kind in EVIDENCE.values() if kind.for_stated]
        # Each kind looks at the answer. Those that see one entity alone look at the kept one too.
        self.parts = [(kind, 0) for kind in self.evidence] + [
            (kind, 1) for kind in self.evidence if isinstance(kind, OfCandidate)
        ]
        self.fitted = cache(self._fitted)

    def probability(self, row: int, kept: Array, answer: Array) -> Array:
        """For stated facts of one row."""
        if (fitted := self.fitted(row)) is None:
            return np.full(len(kept), 1 - ERROR_RATE)
        weights, own = fitted[0], np.ones(len(kept), int)
        spans = (slice(start, start + 8 * BATCH) for start in range(0, len(kept), 8 * BATCH))
        logits = np.concatenate(
            [self._features(row, kept[at], answer[at], own[at], own[at]) @ weights.T for at in spans]
        )
        return expit(np.log(len(weights) * (1 - ERROR_RATE) / ERROR_RATE) - logsumexp(-logits.astype(float), 1))

    def reasons(self, row: int, kept: Array, answer: Array) -> list[list[str]]:
        """The evidence that sets each fact furthest below the predicate's other facts."""
        if (fitted := self.fitted(row)) is None:
            return [["its predicate has too few facts to judge it by"] for _ in kept]
        weights, usual = fitted
        features = self._features(row, kept, answer, 1 + 0 * kept, 1 + 0 * kept)
        starts = np.cumsum([0, *(len(kind.priors) for kind, _ in self.parts)])
        losses = np.add.reduceat((usual - features) * weights[(features @ weights.T).argmin(1)], starts, 1)[:, :-1]
        found = []
        for loss, *ends in zip(losses, kept.tolist(), answer.tolist()):
            worst = [self.parts[i] for i in np.argsort(-loss)[:3] if loss[i] > max(0.2 * loss.max(), 0)]
            texts = [kind.reason(row ^ turned, ends[turned], ends[1 - turned], 1) for kind, turned in worst]
            found.append([text for text in texts if text] or ["it looks like the predicate's other facts"])
        return found

    def _features(self, row: int, kept: Array, answer: Array, own_kept: Array, own_answer: Array) -> Array:
        """(n, features), ending in a constant. `own` is 1 where the counts include this very fact."""
        asked, question = np.unique(kept, return_inverse=True)
        features = np.ones((len(kept), sum(len(kind.priors) for kind, _ in self.parts) + 1), np.float32)
        for start in range(0, len(asked), BATCH):
            at = np.flatnonzero(question // BATCH == start // BATCH)
            columns = []
            for kind, turned in self.parts:
                if turned:
                    columns.append(kind.signal(row ^ 1, answer[at]).at(at, kept[at], own_kept[at]))
                else:
                    own = own_answer[at] * (1 if isinstance(kind, OfCandidate) else own_kept[at])
                    columns.append(
                        kind.signal(row, asked[start : start + BATCH]).at(question[at] - start, answer[at], own)
                    )
            features[at, :-1] = np.column_stack(columns)
        return features

    def _fitted(self, row: int) -> tuple[Array, Array] | None:
        """(errors, features) weights, and the mean features of the row's facts."""
        ends, random = np.stack(self.scope.known.pairs(row)), np.random.default_rng(row)
        if ends.shape[1] < FEWEST:
            return None
        size = min(EXAMPLES, 4 * ends.shape[1])
        facts = ends[:, np.resize(random.permutation(ends.shape[1]), size)]
        pairs, owns = [facts], [np.ones_like(facts)]
        for end in (0, 1):
            anyone = np.flatnonzero(~self.scope.graph.literal[: self.scope.entities] | (end != row % 2))
            usual = np.append(random.choice(ends[end], size), random.choice(distinct(ends[end]), size))
            for replacements in (anyone, usual):
                wrong, own = facts.copy(), np.zeros_like(facts)
                wrong[end] = random.choice(replacements, size)
                own[1 - end] = random.integers(2, size=size)  # an error replaces the true fact, or stands beside it
                pairs.append(wrong)
                owns.append(own)
        features = self._features(row, *np.concatenate(pairs, 1), *np.concatenate(owns, 1))
        true, *errors = np.split(features, len(pairs))
        weights, once = [], min(size, ends.shape[1])
        for pair, false in zip(pairs[1:], errors):
            false = false[~self.scope.known.holds(row, *pair)]
            if len(false) >= FEWEST:
                signed = torch.from_numpy(np.concatenate([true[:once], -false]))
                balance = np.log(once / len(false)) * np.repeat([1, -1], [once, len(false)])
                offsets = torch.nn.functional.pad(torch.from_numpy(balance).float()[:, None], (0, 1))
                problem = Choices(torch.stack([signed, 0 * signed], 1), offsets)
                stiffness = torch.tensor([STIFFNESS] * (signed.shape[1] - 1) + [0.01])
                weights.append(newton([problem], 0 * stiffness, stiffness).numpy())
        return (np.stack(weights), true.mean(0)) if weights else None
