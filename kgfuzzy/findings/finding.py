"""A finding: one triple, what to do about it, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgfuzzy.arrays import Array
from kgfuzzy.graph.triples import spelled
from kgfuzzy.judge.judge import Judge
from kgfuzzy.judge.status import Status
from kgfuzzy.rules.constraints.base import Action
from kgfuzzy.rules.rule import Reason, Rule, Step
from kgfuzzy.terms import Triple


@dataclass(frozen=True)
class Finding:
    triple: Triple  # with an empty object where a value is to be supplied
    action: Action
    probability: float  # that the triple is true, or that an entity is right without the value
    rule: Rule
    reasons: tuple[Reason, ...]
    kind: str | None = None  # of a finding of `check`
    correction: Triple | None = None


def rule_behind(triple: Triple, reasons: Sequence[Reason]) -> Rule:
    """That of the weightiest reason. Failing that: a predicate's true facts resemble each other."""
    cited = (reason.rule for reason in reasons if reason.rule)
    return next(cited, Rule("resemblance", Step("subject-of", (triple[1],))))


def explained(judge: Judge, triples: Array, probabilities: Array) -> list[Finding]:
    """Triples that are to be added if they are unstated, and deleted if they are stated."""
    found = []
    is_stated = judge.status(triples) == Status.STATED
    for i, reasons in enumerate(judge.reasons(triples, probabilities)):
        triple = spelled(judge.graph, triples[i])
        action: Action = "delete" if is_stated[i] else "add"
        found.append(Finding(triple, action, float(probabilities[i]), rule_behind(triple, reasons), tuple(reasons)))
    return found
