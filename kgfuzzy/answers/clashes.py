"""Individuals with two disjoint classes, and the facts that give them each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from kgfuzzy.answers.causes import Cause
from kgfuzzy.arrays import Array
from kgfuzzy.evidence.base import Context
from kgfuzzy.statistics.graph import Known, as_facts
from kgfuzzy.terms import TYPE

SHOWN = 3  # facts behind each of the two classes


class Clashes:
    """A clash is left out where one of the `reported` causes already names the fact behind it."""

    def __init__(self, context: Context, reported: Sequence[Cause]) -> None:
        self.context, self.scope, self.classes = context, context.scope, context.classes
        self.graph = graph = context.scope.graph
        facts = [as_facts(2 * graph.predicate_ids[cause.predicate], *cause.pairs.T) for cause in reported]
        self.reported = Known(np.concatenate([graph.train[:0], *facts]), graph.entities)
        self.known = self.scope.known
        self.clashing = self.scope.classes.multiply(self.scope.classes @ self.classes.apart).tocsr()
        self.inconsistent = np.diff(self.clashing.indptr) > 0  # (kinds,)
        if self.inconsistent.any() and len(graph.descriptions):
            self.known = Known(np.concatenate([self.scope.facts, graph.descriptions]), len(graph.terms))

    def causes(self) -> Iterator[Cause]:
        kinds = defaultdict(list)
        for kind in np.flatnonzero(self.inconsistent).tolist():
            held = self.clashing[[kind]].indices
            c = int(held.min())
            kinds[c, int(np.intersect1d(self.classes.apart[[c]].indices, held)[0])].append(kind)
        for pair, found in kinds.items():
            yield from self._of_pair(pair, np.flatnonzero(np.isin(self.scope.kind, found)))

    def _of_pair(self, pair: tuple[int, int], entities: Array) -> Iterator[Cause]:
        """Each individual's finding is a fact behind its less supported class, or a stated class if no fact is."""
        graph, size = self.graph, len(entities)
        stated = np.stack([self.scope.stated[:, [c]].toarray()[self.scope.kind[entities], 0] > 0 for c in pair])
        support, first, explained = np.zeros((2, size)), np.zeros((2, size, 3), int), np.zeros(size, bool)
        for i, c in enumerate(pair):
            owner, facts, secondary = self._grounds(entities, c)
            support[i], first[i, owner] = np.bincount(owner, minlength=size), facts
            explained[owner[secondary & ~stated[i, owner]]] = True
        blamable = (support > 0) & ~stated
        by_fact, line = blamable.any(0), np.arange(size)
        blamed = first[np.where(blamable, support, np.inf).argmin(0), line][by_fact & ~explained]
        holders = entities[by_fact & ~explained]

        names = [graph.classes[c] for c in pair]
        text = "an individual is both {} and {}, which are disjoint".format(*map(graph.names.short, names))
        among = min(self.classes.having([name])[self.scope.kind].sum() for name in names)
        for p in np.unique(blamed[:, 1]).tolist():
            own = blamed[:, 1] == p
            details = partial(self._of_fact, pair, set(holders[own].tolist()))
            yield Cause("clash", graph.predicates[p], text, among, 0.1, np.unique(blamed[own, ::2], axis=0), details)
        if not by_fact.all():
            weaker = np.array(pair)[np.where(stated, support, np.inf).argmin(0)][~by_fact]
            keys, place = np.unique([self.scope.kind[entities[~by_fact]], weaker], axis=1, return_inverse=True)
            named = np.array([(self._stated_below(kind, c) or [c])[0] for kind, c in keys.T])
            pairs = np.stack([entities[~by_fact], named[place.ravel()]], 1)
            yield Cause("clash", TYPE, text, among, 0.1, pairs, lambda s, _: self._reasons(pair, s))

    def _grounds(self, entities: Array, c: int) -> tuple[Array, Array, Array]:
        """The stated facts that give the class: whose each is, the fact, and whether another finding explains it."""
        graph, kind = self.graph, self.scope.kind
        below = {graph.classes[d] for d in self.classes.above[:, [c]].nonzero()[0]}
        sources = {
            (2 * graph.predicate_ids[rule.predicate] + (rule.kind != "domain"), rule.restricted or "")
            for rule in graph.constraints
            if rule.kind in ("domain", "range", "only")
            and rule.predicate in graph.predicate_ids
            and below.issuperset(rule.options)
        }
        found = [(entities[:0], graph.train[:0], np.zeros(0, bool))]
        for row, restricted in sorted(sources):
            owner, other = self.known.answers(row, entities)
            secondary = (other < graph.entities) & self.reported.holds(row, entities[owner], other)
            if restricted:  # the other end passes its own clash on, unless it is stated to have the class
                applies = self.classes.having([restricted])[kind[other]]
                owner, other, secondary = owner[applies], other[applies], secondary[applies]
                secondary |= (self.inconsistent & self.classes.clashing([restricted]))[kind[other]]
            found.append((owner, as_facts(row, entities[owner], other), secondary))
        owners, facts, secondaries = map(np.concatenate, zip(*found))
        return owners, facts, secondaries

    def _stated_below(self, kind: int, c: int) -> list[int]:
        return [d for d in self.scope.leaves(self.scope.stated[[kind]]).indices if self.classes.above[d, c]]

    def _of_fact(self, pair: tuple[int, int], holders: set[int], s: int, o: int) -> list[str]:
        return self._reasons(pair, s if s in holders else o)

    def _reasons(self, pair: tuple[int, int], entity: int) -> list[str]:
        graph, reasons = self.graph, []
        for c in pair:
            stated = self._stated_below(self.scope.kind[entity], c)
            triples = [(graph.terms[entity], TYPE, graph.classes[d]) for d in stated]
            triples += map(graph.triple, self._grounds(np.array([entity]), c)[1][: 2 * SHOWN])
            behind = "; ".join(map(graph.names.sentence, list(dict.fromkeys(triples))[:SHOWN]))
            name = graph.names.short(graph.classes[c])
            reasons.append(f"{self.context.name(entity)} is {name} because of: {behind or 'other axioms'}")
        return reasons
