"""owl:sameAs triples, stated or not, and the stated facts that would make two things one.

Those are skos:exactMatch links, and values that two entities share though nearly all others are unique.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgfuzzy.arrays import Array, lookup, positions_by_value
from kgfuzzy.duplicates.groups import LIKELY
from kgfuzzy.duplicates.likeness import Likeness
from kgfuzzy.duplicates.links import ONE_OF_TWO
from kgfuzzy.duplicates.profiles import EXACT_MATCH, MAPPINGS
from kgfuzzy.duplicates.survey import Claim, Survey
from kgfuzzy.graph.triples import TripleSet, keys, number, numbered
from kgfuzzy.judge.conflicts import CONTRADICTION, Conflicts, doubt_in_conflict
from kgfuzzy.judge.shares import WRONG, exception_odds
from kgfuzzy.rules.breaches import identity_rule
from kgfuzzy.rules.checker import Checker
from kgfuzzy.rules.rule import Reason, Rule, Step, Support
from kgfuzzy.terms import SAME_AS, Triple

RARELY_SHARED = 0.01  # of its values, or a predicate is no identifier that two entities must not share
MISNAMED = 0.1  # the chance that a name is right, where it spells the IRI of a numbered sibling


class Judged(NamedTuple):
    triple: Triple
    probability: float
    reasons: tuple[Reason, ...]


class Identity:
    """Triples are terms here, since a name that only owl:sameAs mentions is no entity."""

    def __init__(self, checker: Checker, conflicts: Callable[[], Conflicts]) -> None:
        self.checker, self._conflicts, self.graph = checker, conflicts, checker.view.graph
        verdicts = ((self.graph.accepted, 1.0, "accepted"), (self.graph.rejected, 0.0, "rejected"))
        self.verdicts = {
            (s, p, o): Judged((s, p, o), probability, (Reason(name),))
            for triples, probability, name in verdicts
            for s, p, o in triples
            if p in (SAME_AS, EXACT_MATCH)
        }

    @property
    def conflicts(self) -> Conflicts:
        return self._conflicts()

    @cached_property
    def survey(self) -> Survey:
        """The search for duplicates. Only a question about identity starts it."""
        record = self.checker.record
        return Survey(self.checker.view, *(record.record.identity(self.graph.aliases) if record else ()))

    def judged(self, a: str, b: str) -> Judged:
        triple = a, SAME_AS, b
        if a == b:
            return Judged(triple, 1.0, (Reason("entailed"),))
        for known in (self.verdicts, self.unmerged):
            if found := known.get(triple) or known.get((b, SAME_AS, a)):
                return found._replace(triple=triple)
        if found := self.links.get(triple) or self.links.get((b, SAME_AS, a)):
            return found._replace(triple=triple)
        survey = self.survey
        if claim := self._claims.get(frozenset((a, b))):
            return Judged(triple, 1 - claim.doubt, tuple(survey.reasons(claim.position, a)))
        if survey.are_merged(a, b):
            return Judged(triple, 1 - WRONG, (Reason("stated"),))
        if (at := survey.position(a, b)) is not None:
            return self.pair(at, triple)
        nodes = [self.graph.ids.get(name, -1) for name in (a, b)]
        if nodes[0] >= 0 and nodes[1] in survey.search.settled.members(nodes[0]):
            return Judged(triple, 1.0, (Reason("entailed"),))
        if min(nodes) >= 0 and survey.search.contrast.are_known_to_differ(*nodes):
            return Judged(triple, 0.0, (Reason("pair-different"),))
        return Judged(triple, WRONG / self.graph.entities, (Reason("pair-unlike"),))

    def pair(self, at: int, triple: Triple | None = None) -> Judged:
        """The pair at this position of the search."""
        triple = triple or self.survey.link(at)
        return Judged(triple, float(self.survey.search.probabilities[at]), tuple(self.survey.reasons(at, triple[0])))

    def lowered(self, triples: Array, probabilities: Array) -> Array:
        """The probabilities of stated triples, with the doubts that identity casts on them."""
        is_link = triples[:, 1] == self.graph.predicate_ids.get(EXACT_MATCH, len(self.graph.predicates))
        if not (is_link.any() or self._sharing.contains(triples).any()):
            return probabilities
        return np.minimum(probabilities, 1 - lookup(*self._doubts, keys(self.graph, triples)))

    @cached_property
    def unmerged(self) -> dict[Triple, Judged]:
        """The links whose names stay apart, since one entity with them all would break a constraint."""
        found = {}
        for conflict in self.graph.identity_conflicts:
            rule, triples = identity_rule(conflict), tuple((s, p, o) for s, p, o in conflict.links)
            doubts = np.array([WRONG * (triple not in self.verdicts) for triple in triples])
            doubts = doubt_in_conflict(doubts, np.prod(1 - doubts), exception_odds(1, len(triples), CONTRADICTION))
            for triple, doubt in zip(triples, doubts.tolist()):
                found[triple] = Judged(triple, 1 - doubt, (Reason("identity", rule, facts=triples),))
        return {triple: judged for triple, judged in found.items() if triple not in self.verdicts}

    @cached_property
    def links(self) -> dict[Triple, Judged]:
        """The other undecided links between described names, each by the most doubtful claim that rests on it."""
        found: dict[Triple, Judged] = {}
        for claim in sorted(self.survey.claims, key=lambda claim: -claim.doubt):
            undecided = [link for link in claim.links if link not in self.verdicts]
            for link in undecided:
                if link not in found and link not in self.unmerged:
                    found[link] = self._of_link(link, claim, 1 - claim.doubt * (ONE_OF_TWO if undecided[1:] else 1))
        return found

    @cached_property
    def doubted(self) -> list[Judged]:
        """The stated triples that `check` lists because of identity. Of several routes between two names it is one."""
        routes = {
            claim.position: claim.links for claim in self.survey.claims if claim.doubt > LIKELY and self._is_open(claim)
        }
        contested = {link for links in routes.values() for link in links}
        links = [judged for link, judged in self.links.items() if link in contested]
        values = [judged for judged in self._shared_values if judged.triple[1] != SAME_AS]
        return [*self.unmerged.values(), *links, *{judged.triple: judged for judged in values}.values()]

    @cached_property
    def spoken_for(self) -> set[Triple]:
        """The stated triples whose reasons are those of identity."""
        links = (link for link, judged in self.links.items() if judged.probability < 1 - WRONG)
        return {*links, *(judged.triple for judged in self.doubted)}

    @cached_property
    def duplicates(self) -> list[Judged]:
        """The undecided pairs that share an otherwise unique value, and that their names do not tell apart."""
        pairs = (judged for judged in self._shared_values if judged.triple[1] == SAME_AS)
        return list({frozenset(judged.triple): judged for judged in pairs}.values())

    @cached_property
    def _claims(self) -> dict[frozenset[str], Claim]:
        return {frozenset(claim.names): claim for claim in self.survey.claims if claim.links[0][1] == SAME_AS}

    def _is_open(self, claim: Claim) -> bool:
        return any(link not in self.verdicts for link in claim.links)

    def _of_link(self, link: Triple, claim: Claim, probability: float) -> Judged:
        rule = Rule("identity", Step("alike"), (Step("subject-of", (link[1],)),), self._support[link[1]])
        joins = Reason("pair-joined", rule, words=claim.names)
        reasons = self.survey.reasons(claim.position, claim.names[0]) if claim.doubt > WRONG else [Reason("stated")]
        return Judged(link, probability, (joins, *reasons))

    @cached_property
    def _support(self) -> dict[str, Support]:
        found = {}
        for predicate in (SAME_AS, EXACT_MATCH):
            holds = [claim.doubt <= LIKELY for claim in self.survey.claims if claim.links[0][1] == predicate]
            found[predicate] = Support(sum(holds), len(holds))
        return found

    @cached_property
    def _doubts(self) -> tuple[Array, Array]:
        """Sorted keys of triples, and their doubts."""
        judged = (each for each in (*self.links.values(), *self.doubted) if number(self.graph, each.triple))
        triples = {each.triple: 1 - each.probability for each in judged}
        own = keys(self.graph, numbered(self.graph, triples))
        return np.sort(own), np.array(list(triples.values()))[np.argsort(own)]

    @cached_property
    def _sharing(self) -> TripleSet:
        shared = (each.positions for each in self.conflicts.violations if each.action == "merge")
        return TripleSet(self.graph, *(self.conflicts.stated[positions] for positions in shared))

    @cached_property
    def _shared_values(self) -> list[Judged]:
        found: list[Judged] = []
        for violations, odds in zip(self.conflicts.violations, self.conflicts.exception_odds.tolist()):
            for _, at in positions_by_value(violations.conflicts) if violations.action == "merge" else ():
                first, *others = sorted(map(self.graph.triple, self.conflicts.stated[violations.positions[at]]))
                for other in others:
                    found += self._of_shared_value(other, first, violations.rule, odds)
        return found

    def _of_shared_value(self, one: Triple, other: Triple, rule: Rule, odds: float) -> Iterator[Judged]:
        """The two are one entity, or namesakes, or one of them has the other's value."""
        survey, search, graph = self.survey, self.survey.search, self.graph
        if (at := survey.position(one[0], other[0])) is None or not search.is_open[at]:
            return
        is_name = survey.profiles.is_naming[graph.predicate_ids[one[1]]]
        are_unnamed = search.pairs.likeness[at] == Likeness.ABSENT and one[1] != EXACT_MATCH
        if search.probabilities[at] >= LIKELY or are_unnamed:
            pair = self.pair(at)
            yield pair._replace(reasons=(Reason("shared-value", rule, facts=(one, other)), *pair.reasons))
        elif is_name:
            for own, rest in ((one, other), (other, one)):
                if list(own) not in graph.accepted and search.contrast.is_misnamed(
                    graph.ids[own[0]], graph.ids[rest[0]]
                ):
                    yield Judged(own, MISNAMED, (Reason("pair-misnamed", rule, words=rest[:1]),))
        elif self._is_strict_identifier(one, rule):
            doubts = self.conflicts.doubts(numbered(graph, [one, other]))
            doubts = doubt_in_conflict(doubts, np.prod(1 - doubts), odds) * (1 - search.probabilities[at])
            own, rest = (one, other) if doubts[0] >= doubts[1] else (other, one)
            if list(one) not in graph.accepted or list(other) not in graph.accepted:
                reasons = Reason("pair-shared", rule, words=rest[:1]), *survey.reasons(at, own[0])
                yield Judged(own, 1 - float(doubts.max()), reasons)

    def _is_strict_identifier(self, triple: Triple, rule: Rule) -> bool:
        """Unlike a description or a loose match, which different entities may rightly share."""
        _, predicate, value = triple
        is_mapping = self.survey.profiles.roles[self.graph.predicate_ids[predicate]] in MAPPINGS
        is_rare = rule.support.contradicted <= max(4, RARELY_SHARED * rule.support.cases)
        return is_rare and not is_mapping and sum(word.isalpha() for word in value.split()) < 2
