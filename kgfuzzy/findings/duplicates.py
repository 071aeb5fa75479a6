"""Entities that are probably one, and stated identity links that are probably wrong."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from kgfuzzy.findings.finding import Finding, rule_behind
from kgfuzzy.findings.missing import spread
from kgfuzzy.graph.triples import number
from kgfuzzy.judge.identity import Identity, Judged
from kgfuzzy.judge.judge import Judge
from kgfuzzy.rules.constraints.base import Action
from kgfuzzy.terms import SAME_AS

SURE = 0.9  # the probability from which a pair is among the suggestions of all predicates
LEAST = 1e-3  # below which no pair is suggested


def finding(judged: Judged, action: Action = "merge") -> Finding:
    return Finding(
        judged.triple, action, judged.probability, rule_behind(judged.triple, judged.reasons), judged.reasons
    )


def by_rule(judge: Judge) -> list[list[Finding]]:
    """The findings of `check`, for each rule and predicate: triples that make two things one, and shared values."""
    groups, identity = defaultdict(list), judge.identity
    stated = sorted(_of_stated(judge, identity.doubted), key=lambda each: each.probability)
    pairs = sorted(map(finding, identity.duplicates), key=lambda each: -each.probability)
    for found in (*stated, *pairs):
        groups[found.rule.id, found.triple[1]].append(replace(found, kind=found.rule.name))
    return list(groups.values())


def weaker_links(judge: Judge, predicate: str | None, most: int) -> list[Finding]:
    """The least likely identity links of this predicate among those that the plain list lacks."""
    identity = judge.identity
    left_out = identity.spoken_for.difference(judged.triple for judged in identity.doubted)
    rest = [identity.links[link] for link in sorted(left_out) if link[1] == predicate]
    found = _of_stated(judge, sorted(rest, key=lambda each: each.probability)[:most])
    return [replace(each, kind=each.rule.name) for each in found]


def _of_stated(judge: Judge, doubted: Iterable[Judged]) -> Iterator[Finding]:
    """Without those for which a broken constraint speaks."""
    for judged in doubted:
        if not (numbers := number(judge.graph, judged.triple)):
            yield finding(judged, "delete")
        elif not len(judge.conflicts.memberships(triples := np.array([numbers]))[0]):
            yield finding(judged._replace(probability=float(judge.probabilities(triples)[0])), "delete")


def suggested(identity: Identity, top: int, least: float) -> list[Finding]:
    return [finding(identity.pair(at)) for at in identity.survey.best(max(least, LEAST))[:top].tolist()]


def with_sure_pairs(
    others: Iterable[Finding], identity: Identity, top: int, least: float, per_predicate: int | None
) -> list[Finding]:
    found = sorted([*others, *suggested(identity, top, max(least, SURE))], key=lambda each: -each.probability)
    return [found[i] for i in spread(((each.probability, each.triple[1]) for each in found), top, per_predicate)]


def of_entity(identity: Identity, entity: int, is_subject: bool, top: int, with_known: bool) -> list[Finding]:
    """What else this entity may be. `with_known` adds the names that it is stated or accepted to have."""
    survey, graph = identity.survey, identity.graph
    search, name, at = survey.search, graph.terms[entity], survey.best(0, entity)[:top]
    others = [graph.terms[node] for node in np.where(search.first[at] == entity, search.second[at], search.first[at])]
    if with_known:
        others += sorted(alias for alias, merged in graph.aliases.items() if merged == name)
        others += [graph.terms[node] for node in sorted(search.settled.members(entity) - {entity})]
    triples = [(name, SAME_AS, other) if is_subject else (other, SAME_AS, name) for other in others]
    found = [finding(identity.judged(s, o)) for s, _, o in triples]
    return sorted(found, key=lambda each: -each.probability)[:top]
