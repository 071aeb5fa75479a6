"""Ranks of held-out facts among all entities, scored in blocks so that memory is bounded."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array
from kgfuzzy.statistics.graph import Known

Scores = Callable[[int, Array], Tensor]  # (row, kept entities) -> (questions, entities)
NOISE = 1e-6  # scores this close, relative to their size, are a tie; the paper's DistMult has tiny ones
BLOCK = 2**22  # scores at a time


def blocks(rows: Array, entities: int) -> Iterator[tuple[int, Array]]:
    """Each row, with the positions of a block of its questions."""
    order = np.argsort(rows, kind="stable")
    size = max(64, BLOCK // max(entities, 1))
    for positions in np.split(order, np.flatnonzero(np.diff(rows[order])) + 1):
        for start in range(0, len(positions), size):
            yield int(rows[positions[0]]), positions[start : start + size]


def filtered(scores: Tensor, known: Known, row: int, kept: Array, answer: Array | None = None) -> Tensor:
    """The scores, with every known answer but the wanted one at minus infinity."""
    question, other = known.answers(row, kept)
    if answer is not None:
        question, other = question[other != answer[question]], other[other != answer[question]]
    scores[torch.from_numpy(question), torch.from_numpy(other)] = -torch.inf
    return scores


def rank(scores: Tensor, answer: Array) -> Array:
    """Each answer's rank in its line of scores, which this overwrites. A tie takes the mean of its ranks."""
    true = scores.gather(1, torch.as_tensor(answer[:, None], device=scores.device))
    noise = NOISE * true.abs()
    above = torch.gt(scores, true + noise, out=torch.empty_like(scores)).sum(1).double()
    return ((above + scores.ge_(true - noise).sum(1) + 1) / 2).cpu().numpy()


def ranks(score: Scores, asked: Array, known: Known) -> Array:
    """The filtered rank for each of (n, 3) row, kept entity, answer."""
    found = np.zeros(len(asked))
    for row, at in blocks(asked[:, 0], known.entities):
        _, kept, answer = asked[at].T
        found[at] = rank(filtered(score(row, kept), known, row, kept, answer), answer)
    return found
