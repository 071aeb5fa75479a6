"""owl:sameAs triples: links that were merged, links that could not be, and pairs that share an identifying value."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kgfuzzy.arrays import positions_by_value
from kgfuzzy.judge.conflicts import CONTRADICTION, Conflicts, doubt_in_conflict
from kgfuzzy.judge.shares import WRONG, exception_odds
from kgfuzzy.rules.breaches import identity_rule
from kgfuzzy.rules.rule import Reason
from kgfuzzy.terms import SAME_AS, Triple

SAME_ENTITY = 0.5  # where two entities wrongly share a value, the chance that they are one, and no value is mistaken


class Judged(NamedTuple):
    triple: Triple
    probability: float
    reason: Reason


class Identity:
    """Triples are terms here, since a name that only owl:sameAs mentions is no entity."""

    def __init__(self, conflicts: Conflicts) -> None:
        self.conflicts, self.graph = conflicts, conflicts.graph
        verdicts = ((self.graph.accepted, 1.0, "accepted"), (self.graph.rejected, 0.0, "rejected"))
        self.decided = {
            self._pair(s, o): Judged((s, p, o), probability, Reason(name))
            for triples, probability, name in verdicts
            for s, p, o in triples
            if p == SAME_AS
        }
        self.unmerged, self.duplicates = (
            {pair: judged for judged in found if (pair := self._pair(*judged.triple[::2])) not in self.decided}
            for found in (self._unmerged(), self._duplicates())
        )

    def judged(self, a: str, b: str) -> Judged:
        pair, triple = self._pair(a, b), (a, SAME_AS, b)
        for known in (self.decided, self.unmerged, self.duplicates):
            if pair in known:
                return known[pair]._replace(triple=triple)
        if len(pair) > 1:
            return Judged(triple, WRONG / self.graph.entities, Reason("nothing-for"))
        return Judged(triple, 1.0, Reason("entailed")) if a == b else Judged(triple, 1 - WRONG, Reason("stated"))

    def _pair(self, a: str, b: str) -> frozenset[str]:
        return frozenset(self.graph.aliases.get(name, name) for name in (a, b))

    def _unmerged(self) -> Iterator[Judged]:
        for conflict in self.graph.identity_conflicts:
            rule, triples = identity_rule(conflict), tuple((s, p, o) for s, p, o in conflict.links)
            doubts = np.array([WRONG * (self._pair(s, o) not in self.decided) for s, _, o in triples])
            doubts = doubt_in_conflict(doubts, np.prod(1 - doubts), exception_odds(1, len(triples), CONTRADICTION))
            for triple, doubt in zip(triples, doubts.tolist()):
                yield Judged(triple, 1 - doubt, Reason("identity", rule, facts=triples))

    def _duplicates(self) -> Iterator[Judged]:
        for violations, odds in zip(self.conflicts.violations, self.conflicts.exception_odds.tolist()):
            for _, at in positions_by_value(violations.conflicts) if violations.action == "merge" else ():
                first, *others = sorted(map(self.graph.triple, self.conflicts.stated[violations.positions[at]]))
                for other in others:
                    reason = Reason("shared-value", violations.rule, facts=(other, first))
                    yield Judged((other[0], SAME_AS, first[0]), SAME_ENTITY / (1 + odds), reason)
