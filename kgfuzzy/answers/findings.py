"""Findings that need no model: broken constraints and unmet restrictions here, then clashes and odd values."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from kgfuzzy.answers.causes import SOME_VALUES, Cause
from kgfuzzy.answers.clashes import Clashes
from kgfuzzy.answers.identity import shared_keys
from kgfuzzy.answers.oddities import Oddities
from kgfuzzy.arrays import Array
from kgfuzzy.evidence.base import Context
from kgfuzzy.learning.constraints import CONTRADICTIONS, MEANINGS, Constraints, implying_rows
from kgfuzzy.learning.lookup import Lookup
from kgfuzzy.statistics.graph import Constraint, Graph, Known
from kgfuzzy.terms import THING, TYPE, Triple

CEILINGS = (
    dict.fromkeys(CONTRADICTIONS, 0.05)
    | dict.fromkeys(("cardinality", "asymmetric", "excluded"), 0.5)  # one of two facts is wrong
    | dict.fromkeys(("domain", "range", "restriction"), 0.3)  # a class may only be missing
)
DECLARED_BY = {  # the rules whose classes a cause names
    "domain": ("domain",),
    "range": ("range",),
    "restriction": ("only",),
    "disjoint": ("domain", "range", "only"),
    "datatype": ("range", "only"),
    "value": ("range",),
}


def causes(context: Context) -> Iterator[Cause]:
    """The gravest kinds first. A fact may have several causes."""
    violations = list(_violations(context)) if len(context.scope.facts) else []
    yield from violations
    yield from Clashes(context, [cause for cause in violations if cause.kind == "disjoint"]).causes()
    yield from shared_keys(context)
    yield from Oddities(context).causes()
    yield from _unmet(context)


def _violations(context: Context) -> Iterator[Cause]:
    """Judged by stated classes: the closure would give every entity whatever class its facts demand."""
    scope, graph, facts = context.scope, context.scope.graph, context.scope.facts
    constraints = Constraints(Lookup(scope, torch.device("cpu")), stated_only=True)
    s, predicates, o = torch.from_numpy(facts).T
    masks = constraints.violations(s, predicates, o, CEILINGS)
    for kind, ceiling in CEILINGS.items():
        broken = facts[masks[kind].numpy()]
        for p in np.unique(broken[:, 1]).tolist():
            rules = [rule for rule in constraints.rules[p] if rule.kind in DECLARED_BY.get(kind, ())]
            declared = sorted({graph.names.short(c) for rule in rules for c in rule.options if c != THING})
            text = MEANINGS[kind] + (f" ({', '.join(declared[:4])})" if declared else "")
            pairs, among = broken[broken[:, 1] == p, ::2], scope.counts.sizes[2 * p, 0]
            cause = partial(Cause, kind, graph.predicates[p], text, among, ceiling, pairs)
            yield cause(partial(_sorts, context)) if kind in DECLARED_BY else cause()


def _sorts(context: Context, s: int, o: int) -> list[str]:
    return [" and ".join(f"{context.name(end)} is {context.sort_name(end)}" for end in (s, o))]


def _unmet(context: Context) -> Iterator[Cause]:
    """Individuals that lack a value which their class demands. Such a row has no object."""
    scope, graph = context.scope, context.scope.graph
    rows = implying_rows(graph)
    rules = [rule for rule in graph.constraints if rule.kind in ("some", "at-least") and rule.predicate in rows]
    if not rules:
        return
    true = Known(np.concatenate([scope.facts, graph.inferred, graph.descriptions]), len(graph.terms))
    for rule in rules:
        if rule.restricted not in graph.class_ids:
            continue
        c, least = graph.class_ids[rule.restricted], 1 if rule.limit is None else rule.limit
        members = np.flatnonzero(context.classes.having([rule.restricted])[scope.kind])
        lacking = members[_values(context, true, rows[rule.predicate or ""], rule)[members] < least]
        decided = [graph.ids[s] for s, p in graph.decided_gaps if p == rule.predicate and s in graph.ids]
        if len(lacking := np.setdiff1d(lacking, decided)):
            pairs, shown = np.stack([lacking, np.full(len(lacking), c)], 1), partial(_gap, graph, rule.predicate or "")
            yield Cause(SOME_VALUES, TYPE, _demand(context, rule, least), len(members), 0.9, pairs, shown=shown)


def _gap(graph: Graph, predicate: str, s: int, _: int) -> Triple:
    return graph.terms[s], predicate, ""


def _values(context: Context, true: Known, rows: set[int], rule: Constraint) -> Array:
    """(terms,) how many values of the demanded class each has. Any literal that only describes counts."""
    scope, size = context.scope, true.entities
    fitting = np.ones(size, bool)
    fitting[: scope.entities] = context.classes.meeting(rule.options)[scope.kind]
    s, o = np.concatenate([true.pairs(row) for row in rows], 1)
    return np.bincount(np.unique((s * size + o)[fitting[o]]) // size, minlength=size)


def _demand(context: Context, rule: Constraint, least: int) -> str:
    short = context.scope.graph.names.short
    filler = " or ".join(short(c) for c in rule.options if c != THING)
    amount, known = ("some", "none is") if least == 1 else (f"at least {least}", "fewer are")
    what = f"{amount} {short(rule.predicate or '')} {filler}".strip()
    return f"a value is missing: every {short(rule.restricted or '')} has {what}, but {known} known"
