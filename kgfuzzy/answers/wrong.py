"""The stated facts most likely to be wrong, and their causes."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from kgfuzzy.answers.causes import MASS, SOME_VALUES, Cause, distinct
from kgfuzzy.answers.classes import ClassAdviser
from kgfuzzy.answers.doubts import Doubts
from kgfuzzy.answers.findings import causes
from kgfuzzy.answers.identity import doubtful_links
from kgfuzzy.answers.missing import Missing, Row, ends, result
from kgfuzzy.arrays import Array, find
from kgfuzzy.learning.ranking import blocks
from kgfuzzy.progress import bar
from kgfuzzy.terms import SAME_AS, TYPE, Triple

UNLIKELY = "the rest of the graph speaks against it"
DOUBTED = 0.5  # the probability below which the evidence speaks against a fact


class Wrong:
    def __init__(self, missing: Missing, classes: Callable[[], ClassAdviser]) -> None:
        self.missing, self.context, self.classes = missing, missing.blend.context, classes
        graph = self.graph = self.context.scope.graph
        self.facts, self.doubts = self.context.scope.facts, Doubts(self.context)
        directions = np.array([missing.estimator.direction(p) for p in range(len(graph.predicates))], int)
        self.rows = directions[self.facts[:, 1]]
        self.chances = np.full(len(self.facts), np.nan)  # filled in as the facts are judged
        self.confirmed = {(graph.aliases.get(s, s), p, graph.aliases.get(o, o)) for s, p, o in graph.accepted}

    @cached_property
    def causes(self) -> list[Cause]:
        return distinct(causes(self.context), self.graph, self.confirmed)

    def judged(self, fact: Array) -> Row:
        """One stated fact."""
        triple = self.graph.triple(fact)
        if triple in self.confirmed:
            return result(triple, 1, ["the graph states it, and a review accepted it"])
        (position,) = positions = self._positions(fact[None])
        row = self.rows[position]
        kept, answer = ends(row, fact[None])
        if np.isnan(self.chances[position]):
            self.chances[positions] = self.doubts.probability(row, kept, answer)
        (reasons,) = self.doubts.reasons(row, kept, answer)
        return result(triple, self.chances[position], ["the graph states it", *reasons])

    def findings(self, top: int, predicate: str | None) -> list[Row]:
        """Worst first, each fact once. A systemic cause has one row, and so has a missing value."""
        unlikely = self._unlikely(predicate)
        found = self._identity(predicate)
        for cause in self._causes(predicate):
            found += self._of_cause(cause, top, predicate)
            positions = self._of(cause)
            if cause.count >= MASS and np.sum(self.chances[positions] < DOUBTED) >= cause.count / 10:
                unlikely = unlikely[~np.isin(unlikely, positions)]  # or they would bury the rest by their scores
        found += [row | {"kind": "class"} for row in self._doubtful_classes(top, predicate)]
        for position in unlikely[:top]:
            found.append(result(self.graph.triple(self.facts[position]), self.chances[position], []))
        merged: dict[Triple, Row] = {}
        for row in found:
            first = merged.setdefault(_triple(row), {"kind": "unlikely"} | row | {"reasons": []})
            first["probability"] = min(first["probability"], row["probability"])
            first["reasons"] += row["reasons"]
        rows = sorted(merged.values(), key=lambda row: (row["probability"], _triple(row)))[:top]
        self._explain(rows)
        return rows

    def summary(self, predicate: str | None) -> list[Row]:
        """Each cause once, with an example: the largest first, and missing values last."""
        listed = self._causes(predicate)
        groups = [(cause.count, cause.kind, cause.text, cause.triple(self.graph, 0)) for cause in listed]
        unlikely = self._unlikely(predicate)
        unlikely = unlikely[self.chances[unlikely] < DOUBTED]
        unlikely = unlikely[~np.isin(unlikely, np.concatenate([unlikely[:0], *map(self._of, listed)]))]
        classes = self._doubtful_classes(self.graph.entities, predicate)
        deletions = [(s, p, o) for s, p, o in self.graph.deletions if not predicate or p == predicate]
        for kind, text, triples in (
            ("unlikely", UNLIKELY, [self.graph.triple(fact) for fact in self.facts[unlikely]]),
            (
                "identity",
                "the names that it joins would break a constraint",
                list(map(_triple, self._identity(predicate))),
            ),
            ("class", "its links point to another class", [_triple(row) for row in classes]),
            ("rejected", "a review rejected it: delete it from its source", deletions),
        ):
            by_predicate = defaultdict(list)
            for triple in triples:
                by_predicate[triple[1]].append(triple)
            groups += [(len(own), kind, text, own[0]) for own in by_predicate.values()]
        return [
            {"count": count, "kind": kind, "predicate": p, "cause": text, "subject": s, "object": o}
            for count, kind, text, (s, p, o) in sorted(groups, key=lambda group: (group[1] == SOME_VALUES, -group[0]))
        ]

    def _causes(self, predicate: str | None) -> list[Cause]:
        return [c for c in self.causes if not predicate or predicate in (c.predicate, c.triple(self.graph, 0)[1])]

    def _identity(self, predicate: str | None) -> list[Row]:
        rows = doubtful_links(self.graph) if predicate == SAME_AS or not predicate else ()
        return [row for row in rows if _triple(row) not in self.confirmed]

    def _of_cause(self, cause: Cause, top: int, predicate: str | None) -> Iterator[Row]:
        chances = np.ones(cause.count)
        if cause.predicate != TYPE:
            positions = self._positions(self._facts(cause))
            chances[positions >= 0] = np.nan_to_num(self.chances[positions[positions >= 0]], nan=1)
        share = f"{cause.count:,} of {cause.among:,}"
        if cause.kind == SOME_VALUES:
            folded, scale = (
                not predicate and cause.count > 1,
                f"{share} lack it; 'check -p' with the predicate lists them",
            )
        else:
            folded, scale = cause.systemic, f"{share} share this cause: suspect the ontology or an import"
        for n in np.argsort(chances, kind="stable")[: 1 if folded else top]:
            reasons = [cause.text, *cause.details(*cause.pairs[n].tolist()), *[scale] * folded]
            yield result(cause.triple(self.graph, n), cause.ceiling * chances[n], reasons) | {"kind": cause.kind}

    def _doubtful_classes(self, top: int, predicate: str | None) -> list[Row]:
        rows = self.classes().doubtful(top + len(self.confirmed)) if predicate == TYPE or not predicate else []
        return [row for row in rows if _triple(row) not in self.confirmed]

    def _unlikely(self, predicate: str | None) -> Array:
        """The positions of the unconfirmed target facts, the least likely first."""
        wanted = self.graph.targets & np.array([not predicate or p == predicate for p in self.graph.predicates], bool)
        positions = np.flatnonzero(wanted[self.facts[:, 1]])
        new = positions[np.isnan(self.chances[positions])]
        with bar("Checking", len(new)) as advance:
            for row, at in blocks(self.rows[new], 1):
                self.chances[new[at]] = self.doubts.probability(row, *ends(row, self.facts[new[at]]))
                advance(len(at))
        positions = positions[~np.isin(positions, self._positions(self.graph.numbers(self.confirmed)))]
        return positions[np.argsort(self.chances[positions], kind="stable")]

    def _explain(self, rows: list[Row]) -> None:
        """Add the evidence against each judged fact, and a likely correction where the fact is in doubt."""
        rows = [row for row in rows if len(self.graph.numbers([_triple(row)]))]
        positions = self._positions(self.graph.numbers(map(_triple, rows)))
        systemic = {(cause.kind, cause.predicate) for cause in self.causes if cause.systemic}
        judged = np.flatnonzero(positions >= 0)
        judged = judged[~np.isnan(self.chances[positions[judged]])]
        for asked, at in blocks(self.rows[positions[judged]], self.graph.entities):
            own = positions[judged[at]]
            reasons = self.doubts.reasons(asked, *ends(asked, self.facts[own]))
            corrections = self.missing.corrections(asked, self.facts[own])
            for i, chance, against, correction in zip(judged[at], self.chances[own], reasons, corrections):
                row = rows[i]
                if chance < DOUBTED or not row["reasons"]:
                    row["reasons"] += against
                if correction and row["probability"] < DOUBTED and (row["kind"], row["predicate"]) not in systemic:
                    row["reasons"].append(f"likely correction: {self.graph.names.sentence(correction)}")

    def _facts(self, cause: Cause) -> Array:
        return np.insert(cause.pairs, 1, self.graph.predicate_ids[cause.predicate], axis=1)

    def _of(self, cause: Cause) -> Array:
        """The positions of the cause's facts, without classes and descriptions."""
        positions = np.zeros(0, int) if cause.predicate == TYPE else self._positions(self._facts(cause))
        return positions[positions >= 0]

    def _positions(self, facts: Array) -> Array:
        """Where each lies in `facts`, or -1."""
        keys, order = self._index
        at, found = find(keys, self._key(facts))
        return np.where(found & (facts[:, 2] < self.graph.entities), order[at], -1)

    @cached_property
    def _index(self) -> tuple[Array, Array]:
        keys = self._key(self.facts)
        order = np.argsort(keys)
        return keys[order], np.append(order, -1)

    def _key(self, facts: Array) -> Array:
        return self.context.scope.known.key(facts[:, 1], facts[:, 0], facts[:, 2])


def _triple(row: Row) -> Triple:
    return row["subject"], row["predicate"], row["object"]
