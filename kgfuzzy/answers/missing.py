"""Missing links: the answers to one question, and the best ones of the whole graph."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from kgfuzzy.arrays import Array
from kgfuzzy.evidence.blend import EMBEDDING
from kgfuzzy.evidence.probability import SHORTLIST, Estimator
from kgfuzzy.learning.constraints import CONTRADICTIONS, MEANINGS, Constraints
from kgfuzzy.learning.lookup import Lookup
from kgfuzzy.learning.ranking import blocks
from kgfuzzy.progress import bar
from kgfuzzy.statistics.graph import Known, Scope, as_facts
from kgfuzzy.terms import Triple

QUESTIONS = 100_000  # that `suggest` asks in all, the likeliest of each predicate first
Row = dict[str, Any]
Fact = tuple[int, int, int]
Scored = tuple[float, Fact]


def result(triple: Triple, probability: float, reasons: Sequence[str]) -> Row:
    return dict(zip(("subject", "predicate", "object"), triple), probability=float(probability), reasons=list(reasons))


def ends(row: int, facts: Array) -> Array:
    """(2, n) the kept entity and the answer of each fact, when it is asked in this row."""
    return facts[:, [2, 0] if row % 2 else [0, 2]].T


class Missing:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator, self.blend, self.graph = estimator, estimator.blend, estimator.scope.graph
        self.true = Scope(self.graph, complete=True, also=self.graph.inferred)
        self.twins: dict[int, set[tuple[int, int]]] = defaultdict(set)  # predicate, reversed
        self.implying: dict[int, set[tuple[int, int]]] = defaultdict(set)  # the twins that say at least as much
        for p, q, flipped, declared in self.graph.twins.tolist():
            self.twins[p].add((q, flipped))
            self.twins[q].add((p, flipped))
            self.implying[q].add((p, flipped))
            if not declared:
                self.implying[p].add((q, flipped))

    def answers(self, row: int, kept: int, top: int, include_known: bool = False) -> list[Row]:
        """The best answers among all entities."""
        asked = self.blend.ask(row, np.array([kept]))
        scores, known = asked.scores()[0].numpy(), self.true.known.answers(row, asked.kept)[1]
        scores[known] = scores[self.rejected.answers(row, asked.kept)[1]] = -np.inf
        scores[self.graph.literal[: len(scores)] & bool(row % 2)] = -np.inf
        best = torch.from_numpy(scores).topk(min(top + 2 * SHORTLIST, len(scores)))[1].numpy()
        best, found = best[np.isfinite(scores[best])], []
        if len(best):
            chance = self.estimator.probability(row, self.estimator.described(asked, best[None]))[0]
            conflicts = self.conflicts(as_facts(row, kept, best))
            order = np.argsort(-chance * (conflicts == ""), kind="stable")[:top]
            reasons = asked.reasons(0 * order, best[order])
            for i, why in zip(order, reasons):
                fact = self.graph.triple(as_facts(row, kept, best[i]))
                found.append(result(fact, 0, [conflicts[i]]) if conflicts[i] else result(fact, chance[i], why))
        facts = as_facts(row, kept, known)[: top * include_known]
        return [*(self.judged(fact) for fact in facts), *found][:top]

    def judged(self, fact: Array) -> Row:
        """One fact, known or not."""
        triple = self.graph.triple(fact)
        if self.true.known.holds(2 * fact[1], fact[0], fact[2]):
            stated = self.blend.scope.known.holds(2 * fact[1], fact[0], fact[2])
            return result(triple, 1, ["the graph states it" if stated else "the ontology entails it"])
        if conflict := self.conflicts(fact[None])[0]:
            return result(triple, 0, [conflict])
        row = self.estimator.direction(fact[1])
        kept, answer = ends(row, fact[None])
        asked = self.blend.ask(row, kept)
        rivals = asked.shortlist(SHORTLIST, *self.estimator.pool(row))[0]
        candidates = np.append(answer, rivals[rivals != answer])[None]
        chance = self.estimator.probability(row, self.estimator.described(asked, candidates))
        return result(triple, chance[0, 0], asked.reasons(0 * answer, answer)[0])

    def suggestions(self, predicates: Sequence[int], top: int, least: float, per_predicate: int | None) -> list[Row]:
        """The likeliest facts of these predicates that may be added, each without its twins."""
        found: list[Scored] = []
        with bar("Searching", len(predicates)) as advance:
            sizes = self.graph.complete.sizes[2 * np.array(predicates, int), 0]
            fewest = min(2000, 2 * QUESTIONS // max(len(predicates), 1))
            for p, size in zip(predicates, sizes):
                found += self._best_of(p, max(fewest, QUESTIONS * size // max(sizes.sum(), 1)), 2 * top, least)
                advance()
        found.sort(key=lambda item: (-item[0], item[1]))
        found = list(self._without_twins(found))
        chosen = [found[i] for i in spread(((chance, fact[1]) for chance, fact in found), top, per_predicate)]
        facts = np.array([fact for _, fact in chosen], int).reshape(-1, 3)
        rows = np.array([self.estimator.direction(p) for p in facts[:, 1]], int)
        reasons: dict[int, list[str]] = {}
        for row, at in blocks(rows, self.graph.entities):
            kept, answer = ends(row, facts[at])
            reasons |= dict(zip(at, self.blend.ask(row, kept).reasons(np.arange(len(at)), answer)))
        return [result(self.graph.triple(fact), chance, reasons[i]) for i, (chance, fact) in enumerate(chosen)]

    def corrections(self, row: int, facts: Array) -> list[Triple | None]:
        """For each stated fact, the answer that stands out among the others, if the evidence prefers it."""
        kept, answer = ends(row, facts)
        asked = self.blend.ask(row, kept)
        rivals = asked.shortlist(SHORTLIST, *self.estimator.pool(row))
        parts = asked.contributions(asked.features(np.column_stack([answer, rivals.clip(0)])))
        scores = np.sum(list(parts.values()), 0)
        evidence = scores - parts[EMBEDDING]  # the embedding has memorised the stated answer
        shares = softmax(np.where(rivals < 0, -1e4, scores[:, 1:]), 1)
        line, best = np.arange(len(facts)), shares.argmax(1)
        better = as_facts(row, kept, rivals[line, best].clip(0))
        wanted = (rivals[line, best] >= 0) & (shares[line, best] > 0.5) & (evidence[line, 1 + best] > evidence[:, 0])
        wanted &= ~self.true.known.holds(row, *ends(row, better))
        wanted &= self.conflicts(better, [kind for kind in CONTRADICTIONS if kind != "cardinality"]) == ""
        return [self.graph.triple(fact) if good else None for fact, good in zip(better, wanted)]

    def conflicts(self, facts: Array, kinds: Collection[str] = CONTRADICTIONS) -> Array:
        """For each fact, why it cannot be added, or an empty text."""
        found = np.full(len(facts), "", object)
        s, p, o = torch.from_numpy(facts).T
        for kind, broken in self.constraints.violations(s, p, o, kinds).items():
            found[broken.numpy()] = f"it contradicts the ontology: {MEANINGS[kind]}"
        found[self.rejected.holds(2 * facts[:, 1], facts[:, 0], facts[:, 2])] = "a review rejected it"
        return found

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(Lookup(self.true, torch.device("cpu")))

    @cached_property
    def rejected(self) -> Known:
        """With the twins that would bring them back."""
        rejected = self.graph.numbers(self.graph.rejected).tolist()
        facts = [twin for fact in rejected for twin in _family(fact, self.implying)]
        return Known(np.array(facts, int).reshape(-1, 3), self.graph.entities)

    def _best_of(self, p: int, questions: int, most: int, least: float) -> list[Scored]:
        row = self.estimator.direction(p)
        facts, chances = np.zeros((0, 3), int), np.zeros(0)
        for kept, shortlist in self.estimator.shortlists(row, self.estimator.askable(row)[:questions]):
            chance, answers = self.estimator.probability(row, shortlist), shortlist.candidates
            floor = max(least, chances[-1] if len(chances) == most else 1e-4)
            question, column = np.nonzero((chance >= floor) & ~self.true.known.holds(row, kept[:, None], answers))
            new = as_facts(row, kept[question], answers[question, column])
            allowed = self.conflicts(new) == ""
            facts = np.concatenate([facts, new[allowed]])
            chances = np.append(chances, chance[question, column][allowed])
            order = np.argsort(-chances, kind="stable")[:most]
            facts, chances = facts[order], chances[order]
        return list(zip(chances.tolist(), map(tuple, facts.tolist())))

    def _without_twins(self, found: Iterable[Scored]) -> Iterator[Scored]:
        listed: set[Fact] = set()
        for chance, fact in found:
            if fact not in listed:
                listed.update(_family(fact, self.twins))
                yield chance, fact


def spread(found: Iterable[tuple[float, Any]], top: int, per_predicate: int | None = None) -> list[int]:
    """The positions to keep of sorted (probability, predicate) pairs.

    By default, a predicate that has half of the list gives way to the likely facts of others.
    """
    counts: Counter[Any] = Counter()
    first, spare = [], []
    for position, (chance, predicate) in enumerate(found):
        counts[predicate] += 1
        within = counts[predicate] <= (per_predicate or (top + 1) // 2)
        if within and chance >= 0.5:
            first.append(position)
        elif within or not per_predicate:
            spare.append(position)
    return sorted((first + spare)[:top])


def _family(fact: Sequence[int], twins: Mapping[int, set[tuple[int, int]]]) -> list[Fact]:
    s, p, o = fact
    return [(s, p, o), *((o, q, s) if flipped else (s, q, o) for q, flipped in twins.get(p, ()))]
