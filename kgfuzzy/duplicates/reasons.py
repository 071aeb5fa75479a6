"""What agrees and what differs in a pair, as reasons."""

import numpy as np

from kgfuzzy.arrays import Array
from kgfuzzy.duplicates.comparisons import Agreement
from kgfuzzy.duplicates.likeness import Likeness
from kgfuzzy.duplicates.profiles import Field
from kgfuzzy.duplicates.search import Search
from kgfuzzy.rules.rule import Reason, Rule, Step
from kgfuzzy.terms import SAME_AS

SHOWN = 3  # fields that agree, and as many that differ
TELLING = 0.3  # the least log likelihood ratio that is worth a reason


def reasons(search: Search, at: int, a: int, b: int) -> list[Reason]:
    """For the pair at this position, whose values are given in the order of `a` and `b`."""
    profiles, likeness = search.profiles, Likeness(search.pairs.likeness[at])
    classes = {c for node in (a, b) for c in profiles.view.class_names(profiles.whole[node])}
    rule = Rule("same-entity", Step("subject-of", (SAME_AS,)), (Step("is", tuple(sorted(classes))),))
    labels = [profiles.labels[node] for node in (a, b)] if likeness != Likeness.ABSENT else []
    name = "other-name" if search.shares_other_name[at] else likeness.name.lower()
    names = [Reason(f"pair-names-{name}", rule, words=tuple(labels))] if labels else []
    weighed = []
    for field, comparison, weights in zip(profiles.fields, search.comparisons, search.fit.weights):
        i = np.searchsorted(comparison.pairs, at)
        if i < len(weights) and comparison.pairs[i] == at and abs(weights[i]) >= TELLING:
            agreement = Agreement(comparison.agreement[i])
            if (weights[i] > 0) == (agreement < Agreement.DIFFERENT):
                weighed.append((float(weights[i]), _of_field(search, field, agreement, a, b, rule)))
    weighed.sort(key=lambda each: -abs(each[0]))
    agreeing, differing = ([reason for weight, reason in weighed if weight * sign > 0][:SHOWN] for sign in (1, -1))
    against = [Reason(f"pair-{name}", rule) for name, holds in search.objections.items() if holds[at]]
    if at in search.obstacles:
        against.append(Reason("pair-chain", rule, words=tuple(profiles.terms[n] for n in search.obstacles[at])))
    elif search.is_open[at] and search.probabilities[at] < 0.5 and search.fit.log_odds[at] > 0.1:
        against.append(Reason("pair-rival", rule))
    return [*names, *agreeing, *differing, *against] or [Reason("nothing-for", rule)]


def _of_field(search: Search, field: Field, agreement: Agreement, a: int, b: int, rule: Rule) -> Reason:
    """Its words are the path's predicates, each after `^` if it is followed backwards; its facts hold a value each."""
    profiles = search.profiles
    one, other = (np.arange(*np.searchsorted(field.holders, [node, node + 1])) for node in (a, b))
    by: Array = field.values if agreement in (Agreement.SAME, Agreement.BESIDE) else search.meaning[field.values]
    _, in_one, in_other = np.intersect1d(by[one], by[other], return_indices=True)
    shown = (one[in_one[0]], other[in_other[0]]) if len(in_one) else (one[0], other[0])
    path = [(profiles.graph.predicates[hop.predicate], hop.is_inward) for hop in field.path]
    facts = tuple((profiles.terms[field.holders[i]], path[-1][0], profiles.terms[field.terms[i]]) for i in shown)
    words = tuple("^" * is_inward + predicate for predicate, is_inward in path)
    return Reason(f"pair-field-{agreement.name.lower()}", rule, facts=facts, words=words)
