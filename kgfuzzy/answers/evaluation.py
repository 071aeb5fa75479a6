"""Test metrics: ranks under a protocol, averaged in several ways (equations 20 to 25), and Sem@K."""

from typing import Any

import numpy as np
import torch

from kgfuzzy.arrays import Array
from kgfuzzy.evidence.blend import Blend
from kgfuzzy.learning.constraints import Constraints
from kgfuzzy.learning.lookup import Lookup
from kgfuzzy.learning.ranking import blocks, filtered, rank
from kgfuzzy.learning.strategies import CONVERTED
from kgfuzzy.progress import bar
from kgfuzzy.statistics.graph import Known, questions

HITS = (1, 3, 5, 10)
LAST = -1e9  # the score of a candidate that the schema filter rejects
PAPER_FACTOR = 7 / 8  # the published figures average eight slices of the test set, of which one is empty


def averages(ranks: Array, weights: Array | None = None, factor: float = 1) -> dict[str, Any]:
    values = {"mr": ranks, "mrr": 1 / ranks} | {f"hits@{k}": ranks <= k for k in HITS}
    return {name: factor * float(np.average(value, weights=weights)) for name, value in values.items()}


def stratified(facts: Array, everything: Array, alpha: float, beta: float) -> Array:
    """The (2, facts) weight of each fact's object rank and subject rank."""
    rarity = -beta * np.log(np.bincount(everything[:, ::2].ravel())[facts[:, [2, 0]].T])
    ends = np.exp(rarity - rarity.max(0))
    relation = -(alpha + 1) * np.log(np.bincount(facts[:, 1])[facts[:, 1]])
    return ends / ends.sum(0) * np.exp(relation - relation.max())


def evaluate(
    blend: Blend, facts: Array, protocol: str, schema_filter: bool, alpha: float, beta: float
) -> dict[str, Any]:
    graph, asked = blend.scope.graph, questions(facts)
    everything = np.concatenate([graph.train, graph.valid, graph.test])
    known = Known({"filtered": everything, "train-filtered": graph.train, "paper": facts[:0]}[protocol], graph.entities)
    ranks, fitting, breaking = _ranked(blend, asked, known, schema_filter)
    ranks, factor = ranks.reshape(2, -1), PAPER_FACTOR if protocol == "paper" else 1

    def over(chosen: Any, weights: Array | None = None) -> dict[str, Any] | None:
        return (
            averages(ranks[chosen], weights, factor) | {"facts": ranks[chosen].shape[-1]}
            if ranks[chosen].size
            else None
        )

    seen = np.isin(facts[:, ::2], graph.train[:, ::2]).all(1)
    return {
        "protocol": protocol,
        "micro": over(...),
        "macro": over(..., stratified(facts, everything, 0, 0)),
        **(
            {"stratified": over(..., stratified(facts, everything, alpha, beta)), "alpha": alpha, "beta": beta}
            if alpha or beta
            else {}
        ),
        "sides": {"subject": over(1), "object": over(0)},
        "seen": over(np.s_[:, seen]),
        "unseen": over(np.s_[:, ~seen]),
        "relations": {graph.predicates[p]: over(np.s_[:, facts[:, 1] == p]) for p in np.unique(facts[:, 1])},
        "semantic": {f"sem@{k}": float(np.nanmean(fitting[:, :k])) for k in HITS},
        "schema_filter": schema_filter,
        "answers_breaking_schema": breaking,
    }


def _ranked(blend: Blend, asked: Array, known: Known, schema_filter: bool) -> tuple[Array, Array, int]:
    """The ranks; whether each of the best candidates fits the domain or range; and how many facts break the schema."""
    lookup = Lookup(blend.scope, blend.embedding.entities.device)
    constraints, tensor = Constraints(lookup), lookup.tensor
    top = min(max(HITS), known.entities)
    ranks, fitting = np.zeros(len(asked)), np.full((len(asked), top), np.nan)
    with bar("Ranking", len(asked)) as advance:
        for row, at in blocks(asked[:, 0], known.entities):
            _, kept, answer = asked[at].T
            scores = filtered(blend.scores(row, kept), known, row, kept, answer)
            values, best = scores.topk(top)
            side = [kind for kind in CONVERTED if kind.endswith("domain" if row % 2 else "range")]
            misfit = constraints.broken(tensor(row), tensor(kept[:, None]), best, side)
            fitting[at] = torch.where(values.isinf(), torch.nan, (~misfit).float()).cpu()
            if schema_filter:
                _, first, line = np.unique(blend.scope.kind[kept], return_index=True, return_inverse=True)
                broken = constraints.broken(
                    tensor(row), tensor(kept[first, None]), tensor(np.arange(known.entities)), CONVERTED
                )
                scores.masked_fill_(broken[line] & scores.isfinite(), LAST)
            ranks[at] = rank(scores, answer)
            advance(len(at))
    row, kept, answer = tensor(asked[: len(asked) // 2]).T
    return ranks, fitting, int(constraints.broken(row, kept, answer, CONVERTED).sum())
