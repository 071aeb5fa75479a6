"""The stated facts most likely to be wrong, and their causes."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from kgfuzzy.answers.classes import ClassAdviser
from kgfuzzy.answers.doubts import Doubts
from kgfuzzy.answers.findings import Cause, causes
from kgfuzzy.answers.missing import Row, result
from kgfuzzy.arrays import Array
from kgfuzzy.evidence.probability import Estimator
from kgfuzzy.learning.ranking import blocks
from kgfuzzy.progress import bar
from kgfuzzy.terms import TYPE, Triple

UNLIKELY = "the rest of the graph speaks against it"


def is_systemic(cause: Cause) -> bool:
    """So many that the ontology or an import is at fault, rather than each fact."""
    return bool(cause.count >= min(500, max(20, cause.among / 10)))


class Wrong:
    def __init__(self, estimator: Estimator, classes: Callable[[], ClassAdviser]) -> None:
        self.context, self.classes = estimator.blend.context, classes
        self.graph, self.facts, self.doubts = self.context.scope.graph, self.context.scope.facts, Doubts(self.context)
        self.rows = np.array([estimator.direction(p) for p in range(len(self.graph.predicates))], int)[self.facts[:, 1]]
        self.chances = np.full(len(self.facts), np.nan)
        self.confirmed = {
            tuple(self.graph.aliases.get(term, term) for term in triple) for triple in self.graph.accepted
        }

    @cached_property
    def causes(self) -> list[Cause]:
        return list(causes(self.context))

    def judged(self, fact: Array) -> Row:
        """One stated fact."""
        if self.graph.triple(fact) in self.confirmed:
            return result(self.graph.triple(fact), 1, ["the graph states it, and a review accepted it"])
        (row,) = self._by_score(np.flatnonzero((self.facts == fact).all(1))).values()
        return result(self.graph.triple(fact), row["probability"], ["the graph states it", *row["reasons"]])

    def findings(self, top: int, predicate: str | None) -> list[Row]:
        """Worst first. A systemic cause appears once."""
        scored = self._scored(predicate)
        found = self._by_score(scored[np.argsort(self.chances[scored], kind="stable")[: top + len(self.confirmed)]])
        others = [row | {"kind": "class"} for row in self.classes().doubtful(top)] if predicate in (None, TYPE) else []
        for cause in self._causes(predicate):
            chances = (
                np.ones(cause.count) if cause.positions is None else np.nan_to_num(self.chances[cause.positions], nan=1)
            )
            order = np.argsort(chances, kind="stable")[: (1 if is_systemic(cause) else top) + len(self.confirmed)]
            rows = []
            for n, (triple, details) in self._open(cause, order):
                scale = [
                    f"{cause.count:,} of {cause.among:,} share this cause, so it may be the ontology's fault"
                ] * is_systemic(cause)
                rows.append(
                    result(triple, cause.ceiling * chances[n], [cause.text, *details, *scale]) | {"kind": cause.kind}
                )
            others += rows[: 1 if is_systemic(cause) else top]
        for row in others:
            earlier = found.setdefault(_triple(row), row)
            if earlier is not row:
                first, second = (row, earlier) if earlier["kind"] == "unlikely" else (earlier, row)
                merged = {
                    "probability": min(row["probability"], earlier["probability"]),
                    "reasons": first["reasons"] + second["reasons"],
                }
                found[_triple(row)] = first | merged
        rows = [row for triple, row in found.items() if triple not in self.confirmed]
        return sorted(rows, key=lambda row: (row["probability"], _triple(row)))[:top]

    def summary(self, predicate: str | None) -> list[Row]:
        """Each cause once, the largest first, with an example."""
        groups = []
        for cause in self._causes(predicate):
            triples = [triple for _, (triple, _) in self._open(cause, range(cause.count if self.confirmed else 1))]
            groups.append((cause.kind, cause.text, len(triples) if self.confirmed else cause.count, triples))
        scored = self._scored(predicate)
        doubted = scored[np.argsort(self.chances[scored], kind="stable")][
            : np.count_nonzero(self.chances[scored] < 0.5)
        ]
        listed = [("unlikely", UNLIKELY, self.graph.triple(fact)) for fact in self.facts[doubted]]
        listed += [("class", "its links point to another class", _triple(row)) for row in self.classes().doubtful(1000)]
        listed += [
            ("rejected", "a review rejected it: delete it from its source", (s, p, o))
            for s, p, o in self.graph.deletions
        ]
        grouped: dict[tuple[str, str, str], list[Triple]] = {}
        for kind, text, triple in listed:
            if triple not in self.confirmed and predicate in (None, triple[1]):
                grouped.setdefault((kind, text, triple[1]), []).append(triple)
        groups += [(kind, text, len(triples), triples) for (kind, text, _), triples in grouped.items()]
        return [
            {
                "count": count,
                "kind": kind,
                "predicate": triples[0][1],
                "cause": text,
                "subject": triples[0][0],
                "object": triples[0][2],
            }
            for kind, text, count, triples in sorted(groups, key=lambda group: -group[2])
            if triples
        ]

    def _causes(self, predicate: str | None) -> list[Cause]:
        return [cause for cause in self.causes if predicate in (None, cause.predicate)]

    def _open(self, cause: Cause, numbers: Iterable[int]) -> list[tuple[int, tuple[Triple, list[str]]]]:
        return [(n, finding) for n in numbers if (finding := cause.finding(n))[0] not in self.confirmed]

    def _scored(self, predicate: str | None) -> Array:
        """The positions of the target facts, whose chances are then known."""
        wanted = self.graph.targets & np.array([predicate in (None, p) for p in self.graph.predicates], bool)
        positions = np.flatnonzero(wanted[self.facts[:, 1]])
        self._score(positions)
        return positions

    def _score(self, positions: Array) -> None:
        positions = positions[np.isnan(self.chances[positions])]
        with bar("Checking", len(positions)) as advance:
            for row, at in blocks(self.rows[positions], 1):
                self.chances[positions[at]] = self.doubts.probability(row, *self._ends(row, positions[at]))
                advance(len(at))

    def _by_score(self, positions: Array) -> dict[Triple, Row]:
        self._score(positions)
        found = {}
        for row, at in blocks(self.rows[positions], 1):
            for position, reasons in zip(positions[at], self.doubts.reasons(row, *self._ends(row, positions[at]))):
                triple = self.graph.triple(self.facts[position])
                found[triple] = result(triple, self.chances[position], reasons) | {"kind": "unlikely"}
        return found

    def _ends(self, row: int, positions: Array) -> Array:
        return self.facts[positions][:, [2, 0] if row % 2 else [0, 2]].T


def _triple(row: Row) -> Triple:
    return row["subject"], row["predicate"], row["object"]
