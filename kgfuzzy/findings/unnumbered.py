"""Findings of the record's rules that no fact of the arrays stands for: lacking values, and triples of the ontology."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from kgfuzzy import terms
from kgfuzzy.findings.finding import Finding
from kgfuzzy.judge.conflicts import CONTRADICTION, DECLARED, doubt_in_conflict
from kgfuzzy.judge.shares import WRONG, exception_odds
from kgfuzzy.rules.checker import Checker
from kgfuzzy.rules.record import Breach
from kgfuzzy.rules.rule import Reason

_exception_odds = lru_cache(1024)(exception_odds)


def by_rule(checker: Checker) -> Iterator[list[Finding]]:
    """The undecided findings by rule and predicate, each under its surest rule. No evidence weighs in here."""
    graph, breaches = checker.view.graph, checker.of_record.unnumbered if checker.of_record else []
    decided = {*map(tuple, graph.accepted), *((s, p, "") for s, p in graph.decided_gaps)}
    values = terms.by_value(triple for breach in breaches for triple in breach.triples)
    groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    listed = set[terms.Triple]()
    for breach in sorted(breaches, key=_probability):
        open_triples = [triple for triple in breach.triples if values[triple] not in decided]
        for triple in open_triples[min(breach.may_stay, len(open_triples) - 1) :]:
            if triple in listed:
                continue
            listed.add(triple)
            others = tuple(other for other in breach.triples if other != triple)
            reasons = Reason("broken", breach.rule, facts=others[:3]), *breach.grounds
            finding = Finding(triple, breach.action, _probability(breach), breach.rule, reasons, breach.rule.name)
            groups[breach.rule.id, triple[1]].append(finding)
    return iter(groups.values())


def _probability(breach: Breach) -> float:
    holds, cases = breach.rule.support[:2]
    odds = _exception_odds(cases - holds, cases, CONTRADICTION if breach.is_violation else DECLARED)
    if breach.action == "supply":
        return odds / (1 + odds)
    return 1 - float(doubt_in_conflict(np.array(WRONG), (1 - WRONG) ** (breach.may_stay + 1), odds))
