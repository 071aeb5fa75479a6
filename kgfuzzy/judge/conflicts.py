"""Shares the blame for the constraints that stated triples break.

A conflict is a set of stated triples that cannot all be true, unless its rule has exceptions. Each member has a doubt
from its own evidence. Knowing that one of them is wrong raises those doubts in proportion.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kgfuzzy.arrays import Array, distinct, grouped, matches, ranks_within
from kgfuzzy.graph.triples import NONE, keys, spelled
from kgfuzzy.judge.shares import WRONG, exception_odds
from kgfuzzy.rules.checker import Checker
from kgfuzzy.rules.constraints.base import Violations
from kgfuzzy.rules.rule import Reason, Rule
from kgfuzzy.terms import Triple

# The prior chance that a rule has no exception. A declared class or value may only be missing.
CONTRADICTION, DECLARED, LEARNED = 0.999, 0.7, 0.5
SHOWN = 3  # other triples of a conflict, in a reason


class Members(NamedTuple):
    """An element for each triple of each conflict."""

    triple: Array
    conflict: Array
    violations: Array  # its position in `Conflicts.violations`
    checked: Array  # the triple that was found to break the rule: itself, unless it is that one's partner

    def at(self, positions: Array) -> "Members":
        return Members(*(column[positions] for column in self))


class Blame(NamedTuple):
    doubt: Array
    must_go: Array  # whether it is among the likeliest wrong, whose removal would end the conflict


class Conflicts:
    def __init__(self, checker: Checker, doubts: Callable[[Array], Array]) -> None:
        """`doubts` gives the chance that each stated triple is wrong, by its own evidence."""
        self.graph, self.stated, self.doubts = checker.view.graph, checker.stated, doubts
        self.violations = checker.violations(self.stated)
        parts, may_stay, count = [Members(NONE, NONE[:, 0], NONE[:, 0], NONE)], [NONE[:, 0]], 0
        for number, violations in enumerate(self.violations):
            if violations.action == "delete":
                triple = checked = self.stated[violations.positions]
                conflict = grouped(violations.conflicts)[1]
                if violations.partners is not None:
                    triple = np.concatenate([triple, violations.partners])
                    checked, conflict = np.tile(checked, (2, 1)), np.tile(conflict, 2)
                parts.append(Members(triple, count + conflict, np.full(len(triple), number), checked))
                all_but_one = np.bincount(conflict) - 1
                may_stay.append(
                    all_but_one if violations.may_stay is None else all_but_one.clip(0, violations.may_stay)
                )
                count += len(may_stay[-1])
        self.members, self.may_stay = Members(*map(np.concatenate, zip(*parts))), np.concatenate(may_stay)
        self.exception_odds = np.array([_exception_odds(violations) for violations in self.violations])
        self._order = np.argsort(member_keys := keys(self.graph, self.members.triple), kind="stable")
        self._keys = member_keys[self._order]

    def memberships(self, triples: Array) -> tuple[Array, Array]:
        """(position in `triples`, position in `members`) for each conflict that a triple is part of."""
        position, at = matches(self._keys, keys(self.graph, triples))
        return position, self._order[at]

    def doubt(self, triples: Array) -> Array:
        """The chance that each stated triple is wrong, given the gravest of its conflicts."""
        found = self.doubts(triples)
        position, member = self.memberships(triples)
        if len(member):
            involved = np.flatnonzero(np.isin(self.members.conflict, distinct(self.members.conflict[member])))
            np.maximum.at(found, position, self.blame(involved).doubt[np.searchsorted(involved, member)])
        return found

    def blame(self, positions: Array) -> Blame:
        """For members that make up whole conflicts."""
        members = self.members.at(positions)
        doubt, conflict = self.doubts(members.triple), grouped(members.conflict)[1]
        # From the most trusted on. Of two that are level, the one that was found to break the rule goes.
        place = np.bincount(conflict)[conflict] - 1 - ranks_within(conflict, doubt)
        may_stay = self.may_stay[members.conflict]
        log_true = np.log1p(-np.minimum(doubt, 1 - 1e-15))
        # Each is weighed against the smallest set that it breaks the rule with: the most trusted ones.
        of_trusted = np.bincount(conflict, log_true * (place < may_stay))[conflict]
        of_next = np.bincount(conflict, log_true * (place == may_stay))[conflict]
        all_true = np.exp(of_trusted + np.where(place < may_stay, of_next, log_true))
        return Blame(doubt_in_conflict(doubt, all_true, self.exception_odds[members.violations]), place >= may_stay)

    def corrections(self, triples: Array) -> dict[Triple, Triple]:
        """For those of the triples that break a rule which knows what belongs in their place."""
        position, member = self.memberships(triples)
        found = ((triples[i], self.violations[v]) for i, v in zip(position, self.members.violations[member]))
        return {spelled(self.graph, triple): better for triple, each in found if (better := each.correction(triple))}

    def rule(self, member: int) -> Rule:
        return self.violations[self.members.violations[member]].rule

    def reasons(self, member: int) -> list[Reason]:
        """The rule that one of the `members` breaks, with the other triples of its conflict."""
        members, violations = self.members, self.violations[self.members.violations[member]]
        others = np.flatnonzero(members.conflict == members.conflict[member])
        facts = tuple(spelled(self.graph, triple) for triple in members.triple[others[others != member][:SHOWN]])
        return [Reason("broken", violations.rule, facts=facts), *violations.grounds(members.checked[member])]


def doubt_in_conflict(doubt: Array, all_true: Any, exception_odds: Any) -> Array:
    """Bayes's rule: a set breaks its rule if a member is wrong, or if all are true and it is an exception."""
    is_exception = WRONG * exception_odds / (1 + WRONG * exception_odds)
    return np.minimum(doubt / (1 - all_true * (1 - is_exception)), 1)


def _exception_odds(violations: Violations) -> float:
    if violations.exception_odds is not None:
        return violations.exception_odds
    by_origin = DECLARED if violations.rule.origin == "declared" else LEARNED
    exact = CONTRADICTION if violations.is_contradiction else by_origin
    broken = len(distinct(violations.conflicts))
    return max(exception_odds(broken, violations.rule.support.holds + broken, exact), 1e-9)
