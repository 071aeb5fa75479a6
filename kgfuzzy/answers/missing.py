"""Missing links: the answers to one question, and the best ones of the whole graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from kgfuzzy.arrays import Array
from kgfuzzy.evidence.probability import SHORTLIST, Estimator
from kgfuzzy.learning.constraints import CONTRADICTIONS, MEANINGS, Constraints
from kgfuzzy.learning.lookup import Lookup
from kgfuzzy.learning.ranking import blocks
from kgfuzzy.progress import bar
from kgfuzzy.statistics.graph import Known, Scope, as_facts
from kgfuzzy.terms import Triple

QUESTIONS = 100_000  # that `suggest` asks in all, the likeliest of each predicate first
Row = dict[str, Any]


def result(triple: Triple, probability: float, reasons: Sequence[str]) -> Row:
    return dict(zip(("subject", "predicate", "object"), triple), probability=float(probability), reasons=list(reasons))


class Missing:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator, self.blend, self.graph = estimator, estimator.blend, estimator.scope.graph
        self.true = Scope(self.graph, complete=True, also=self.graph.inferred)
        self.twins: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for p, q, flipped, declared in self.graph.twins.tolist():
            self.twins[p].append((q, flipped, declared))
            self.twins[q].append((p, flipped, 0))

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
        kept, answer = (fact[2:], fact[:1]) if row % 2 else (fact[:1], fact[2:])
        asked = self.blend.ask(row, kept)
        rivals = asked.shortlist(SHORTLIST, *self.estimator.pool(row))[0]
        chance = self.estimator.probability(
            row, self.estimator.described(asked, np.append(answer, rivals[rivals != answer])[None])
        )
        return result(triple, chance[0, 0], asked.reasons(0 * answer, answer)[0])

    def suggestions(self, predicates: Sequence[int], top: int, least: float, per_predicate: int | None) -> list[Row]:
        found = []
        with bar("Searching", len(predicates)) as advance:
            sizes = self.graph.complete.sizes[2 * np.array(predicates, int), 0]
            for p, size in zip(predicates, sizes):
                found += self._best_of(p, max(2000, QUESTIONS * size // max(sizes.sum(), 1)), 2 * top, least)
                advance()
        found.sort(key=lambda item: (-item[0], item[1]))
        chosen = self._spread(self._without_twins(found), top, per_predicate)
        facts = np.array([fact for _, fact in chosen], int).reshape(-1, 3)
        rows = np.array([self.estimator.direction(p) for p in facts[:, 1]], int)
        reasons = {}
        for row, at in blocks(rows, self.graph.entities):
            kept, answer = facts[at][:, [2, 0] if row % 2 else [0, 2]].T
            reasons |= dict(zip(at, self.blend.ask(row, kept).reasons(np.arange(len(at)), answer)))
        return [result(self.graph.triple(fact), chance, reasons[i]) for i, (chance, fact) in enumerate(chosen)]

    def conflicts(self, facts: Array) -> Array:
        """For each fact, why it cannot be added, or an empty text. What a fact entails must be possible too."""
        found = np.full(len(facts), "", object)
        owners, triples = [np.arange(len(facts))], [facts]
        for p in np.unique(facts[:, 1]):
            own = np.flatnonzero(facts[:, 1] == p)
            for q, flipped, _ in (twin for twin in self.twins[p] if twin[2]):
                twins = as_facts(2 * q + flipped, facts[own, 0], facts[own, 2])
                new = ~self.true.known.holds(2 * q, twins[:, 0], twins[:, 2])
                owners.append(own[new])
                triples.append(twins[new])
        owner, (s, p, o) = np.concatenate(owners), torch.from_numpy(np.concatenate(triples)).T
        for kind, broken in self.constraints.violations(s, p, o, CONTRADICTIONS).items():
            found[owner[broken.numpy()]] = f"it contradicts the ontology: {MEANINGS[kind]}"
        found[self.rejected.holds(2 * facts[:, 1], facts[:, 0], facts[:, 2])] = "a review rejected it"
        return found

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(Lookup(self.true, torch.device("cpu")))

    @cached_property
    def rejected(self) -> Known:
        """With their twins, which say the same."""
        facts = [
            fact for rejected in self.graph.numbers(self.graph.rejected).tolist() for fact in self._family(rejected)
        ]
        return Known(np.array(facts, int).reshape(-1, 3), self.graph.entities)

    def _family(self, fact: Sequence[int]) -> list[tuple[int, int, int]]:
        s, p, o = fact
        return [(s, p, o), *((o, q, s) if flipped else (s, q, o) for q, flipped, _ in self.twins[p])]

    def _best_of(self, p: int, questions: int, most: int, least: float) -> list[tuple[float, tuple[int, ...]]]:
        row = self.estimator.direction(p)
        facts, chances = np.zeros((0, 3), int), np.zeros(0)
        for kept, shortlist in self.estimator.shortlists(row, self.estimator.askable(row)[:questions]):
            chance, answers = self.estimator.probability(row, shortlist), shortlist.candidates
            floor = max(least, chances[-1] if len(chances) == most else 1e-4)
            question, column = np.nonzero((chance >= floor) & ~self.true.known.holds(row, kept[:, None], answers))
            new = as_facts(row, kept[question], answers[question, column])
            allowed = self.conflicts(new) == ""
            facts, chances = (
                np.concatenate([facts, new[allowed]]),
                np.append(chances, chance[question, column][allowed]),
            )
            order = np.argsort(-chances, kind="stable")[:most]
            facts, chances = facts[order], chances[order]
        return list(zip(chances.tolist(), map(tuple, facts.tolist())))

    def _without_twins(self, found: Iterable[Any]) -> Iterable[Any]:
        listed: set[tuple[int, int, int]] = set()
        for chance, fact in found:
            if fact not in listed:
                listed.update(self._family(fact))
                yield chance, fact

    @staticmethod
    def _spread(found: Iterable[Any], top: int, per_predicate: int | None) -> list[Any]:
        """Without a limit, a predicate that has half of the list gives way to the likely facts of others."""
        counts: Counter[int] = Counter()
        ranked = []
        for chance, fact in found:
            counts[fact[1]] += 1
            if per_predicate is None or counts[fact[1]] <= per_predicate:
                ranked.append(
                    (chance < 0.5 or (per_predicate is None and counts[fact[1]] > (top + 1) // 2), -chance, fact)
                )
        return [(-chance, fact) for _, chance, fact in sorted(sorted(ranked)[:top], key=lambda item: item[1:])]
