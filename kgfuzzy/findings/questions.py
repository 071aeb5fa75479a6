"""A user's question, with one or two terms left out, or none."""

from collections.abc import Sequence

import numpy as np
import torch

from kgfuzzy.arrays import Array
from kgfuzzy.findings.finding import Finding, explained
from kgfuzzy.findings.missing import Scored, joined, missing_classes
from kgfuzzy.graph.directions import Direction
from kgfuzzy.graph.triples import IS_A
from kgfuzzy.judge.judge import Judge
from kgfuzzy.judge.shortlists import SHORTLIST
from kgfuzzy.judge.status import Status

KNOWN = (Status.ACCEPTED, Status.STATED, Status.ENTAILED)


def whole_triple(judge: Judge, triple: Sequence[int]) -> list[Finding]:
    triples = np.array([triple])
    return explained(judge, triples, judge.probabilities(triples))


def predicates_between(
    judge: Judge, s: int, predicates: Sequence[int], o: int, top: int, with_known: bool
) -> list[Finding]:
    triples = np.array([(s, p, o) for p in predicates], np.int64).reshape(-1, 3)
    triples = triples[with_known | ~np.isin(judge.status(triples), KNOWN)]
    return explained(judge, *Scored(triples, judge.probabilities(triples)).best(top))


def answers(judge: Judge, directions: Sequence[Direction], given: int, top: int, with_known: bool) -> list[Finding]:
    """The blend names the candidates among all entities, and the judge orders them."""
    parts = []
    for direction in directions:
        asked = np.array([given])
        known = judge.checker.ontology.true.answers(direction, asked)[1]
        known = known[known < judge.view.entities]
        scores = judge.blend.scores(direction, asked)[0].numpy()
        scores[known] = scores[judge.graph.literal[: len(scores)] & direction.asks_subject] = -np.inf
        best = torch.from_numpy(scores).topk(min(top + SHORTLIST, len(scores)))[1].numpy()
        triples = direction.facts(given, best[np.isfinite(scores[best])])
        triples = triples[judge.status(triples) == Status.OPEN]
        if with_known:
            triples = np.concatenate([direction.facts(given, known), triples])
        parts.append(Scored(triples, judge.probabilities(triples)))
    return _listed(judge, joined(parts), top)


def classes(judge: Judge, individual: int | None, c: int | None, top: int, with_known: bool) -> list[Finding]:
    """The classes of an individual, or the members of a class."""
    view = judge.view
    individuals: Array = view.individuals if individual is None else np.array([individual])
    found = missing_classes(judge, individuals, top, only=c)
    if with_known:
        line, held = view.classes[view.class_set[individuals]].nonzero()
        known = np.stack(np.broadcast_arrays(individuals[line], IS_A, held), 1)[(held == c) | (c is None)]
        found = joined([Scored(known, judge.probabilities(known)), found])
    return _listed(judge, found, top)


def _listed(judge: Judge, found: Scored, top: int) -> list[Finding]:
    return explained(judge, *found.at(np.argsort(-found.probabilities, kind="stable")[:top]))
