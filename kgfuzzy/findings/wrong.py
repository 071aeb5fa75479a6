"""The stated triples most likely to be wrong, the values that are lacking, and their causes."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kgfuzzy.arrays import Array, batches, positions_by_value
from kgfuzzy.findings import duplicates, unnumbered
from kgfuzzy.findings.finding import Finding, rule_behind
from kgfuzzy.graph.triples import IS_A, TripleSet, keys, numbered, spelled
from kgfuzzy.judge.judge import DOUBTED, Judge
from kgfuzzy.judge.status import Status
from kgfuzzy.progress import bar
from kgfuzzy.rules.rule import Reason, Rule
from kgfuzzy.terms import SAME_AS, TYPE, Triple

MASS = 500  # findings from which a cause is systemic, however many facts its predicate has
FEW = 20  # findings below which it never is


@dataclass(frozen=True)
class Cause:
    """The findings of one rule on one predicate, worst first. Reasons are added to those that get listed."""

    kind: str
    predicates: tuple[str, ...]  # under which `check -p` lists it; the first is that of its findings
    findings: list[Finding]
    among: int = 0  # the facts or individuals that could have had it

    @property
    def is_systemic(self) -> bool:
        """So many that the ontology or an import is at fault, rather than each fact."""
        return bool(self.among) and len(self.findings) >= min(MASS, max(FEW, self.among / 10))


class Wrong:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.view, self.graph = judge, judge.view, judge.graph

    def findings(self, top: int, predicate: str | None) -> list[Finding]:
        """Worst first, each triple once. A systemic cause has one row, and so has a lacking value unless asked for."""
        found = []
        for cause in self._causes(predicate):
            first, is_lacking = cause.findings[0], cause.findings[0].action == "supply"
            takes_one_row = (not predicate and len(cause.findings) > 1) if is_lacking else cause.is_systemic
            if takes_one_row:
                support = first.rule.support._replace(holds=cause.among - len(cause.findings), cases=cause.among)
                scale = Reason("many-lacking" if is_lacking else "systemic", replace(first.rule, support=support))
                found.append(replace(first, reasons=(*first.reasons, scale)))
            else:
                found += cause.findings[:top]
        found += self._unlikely(predicate, top)
        found += duplicates.weaker_links(self.judge, predicate, top)
        chosen = sorted(found, key=_urgency)[:top]
        return self._explained(sorted(chosen, key=lambda finding: finding.probability))

    def doubted(self) -> list[Finding]:
        """All facts and classes that break no rule, and are likelier wrong than right by the evidence."""
        return self._explained(self._unlikely(None, len(self.judge.checker.stated), below=DOUBTED))

    def summary(self, predicate: str | None) -> list[Cause]:
        """Each cause once: the largest first, and lacking values last."""
        doubted = self._unlikely(predicate, len(self.judge.checker.stated), below=DOUBTED)
        deleted = [(s, p, o) for s, p, o in self.graph.deletions if predicate in (None, p)]
        rejected = [Finding(triple, "delete", 0.0, rule_behind(triple, ()), (), "rejected") for triple in deleted]
        groups = defaultdict(list)
        for finding in (*doubted, *rejected):
            groups[finding.kind or "", finding.triple[1]].append(finding)
        causes = [*self._causes(predicate), *(Cause(kind, (p,), findings) for (kind, p), findings in groups.items())]
        return sorted(causes, key=lambda cause: (cause.findings[0].action == "supply", -len(cause.findings)))

    def _causes(self, predicate: str | None) -> list[Cause]:
        causes = (*self._identity, *self._broken, *self._unnumbered, *self._lacking)
        return [cause for cause in causes if not predicate or predicate in cause.predicates]

    @cached_property
    def _broken(self) -> list[Cause]:
        """The triples that must go to end each conflict, under the gravest rule. A systemic one would hide the rest."""
        judge, conflicts = self.judge, self.judge.conflicts
        members = conflicts.members.at(conflicts.blame(np.arange(len(conflicts.members.triple))).must_go)
        members = members.at(judge.status(members.triple) == Status.STATED)
        probabilities = judge.probabilities(members.triple)
        sizes = np.bincount(conflicts.stated[:, 1] - IS_A)
        causes = []
        for number, of_rule in positions_by_value(members.violations):
            rule = conflicts.violations[number].rule
            for p, at in positions_by_value(members.triple[of_rule, 1]):
                at = of_rule[at][np.argsort(probabilities[of_rule[at]], kind="stable")]
                findings = self._unexplained(members.triple[at], probabilities[at], rule.name, rule)
                among = rule.support.cases if rule.name == "clash" else int(sizes[p - IS_A])
                causes.append(Cause(rule.name, (findings[0].triple[1],), findings, max(among, len(findings))))
        listed, found = set[Triple](), []
        for cause in sorted(causes, key=lambda cause: cause.is_systemic):
            new = {finding.triple: finding for finding in cause.findings if finding.triple not in listed}
            listed.update(new)
            found += [replace(cause, findings=list(new.values()))] if new else []
        return found

    @cached_property
    def gaps(self) -> dict[Triple, float]:
        """For each entity and predicate that lacks a value, the chance that it is right as it stands."""
        return {finding.triple: finding.probability for cause in self._lacking for finding in cause.findings}

    @cached_property
    def of_record(self) -> dict[Triple, float]:
        """The probability of each row of the record's rules that no fact of the arrays stands for."""
        return {finding.triple: finding.probability for cause in self._unnumbered for finding in cause.findings}

    @cached_property
    def _unnumbered(self) -> list[Cause]:
        groups = ((found[0], found) for found in unnumbered.by_rule(self.judge.checker))
        return [Cause(first.rule.name, (first.triple[1],), found, first.rule.support.cases) for first, found in groups]

    @cached_property
    def _lacking(self) -> list[Cause]:
        """Each entity and predicate once, under the surest rule that demands a value."""
        conflicts, causes = self.judge.conflicts, []
        listed = {(s, p, "") for s, p in self.graph.decided_gaps} | self.of_record.keys()
        for number in np.argsort(conflicts.exception_odds, kind="stable"):
            violations, odds = conflicts.violations[number], float(conflicts.exception_odds[number])
            if violations.action != "supply" or violations.partners is None:
                continue
            rule, predicate = violations.rule, violations.rule.body[-1].terms[0]
            gaps = [(self.graph.terms[entity], predicate, "") for entity in violations.partners[:, 0]]
            if gaps := [gap for gap in gaps if gap not in listed]:
                reasons = (Reason("broken", rule),)
                findings = [Finding(gap, "supply", odds / (1 + odds), rule, reasons, rule.name) for gap in gaps]
                causes.append(Cause(rule.name, (predicate, TYPE), findings, rule.support.cases))
                listed.update(gaps)
        return causes

    @cached_property
    def _identity(self) -> list[Cause]:
        causes = []
        for found in duplicates.by_rule(self.judge):
            rule = found[0].rule
            among = rule.support.cases if rule.name == "duplicate" else 0
            predicates = found[0].triple[1], *rule.body[0].terms
            causes.append(Cause(rule.name, predicates, found, among))
        return causes

    def _unlikely(self, predicate: str | None, top: int, below: float = 1) -> list[Finding]:
        """The least likely links and the doubted classes, apart from those that a conflict speaks for."""
        judge, graph = self.judge, self.graph
        is_wanted = graph.targets & np.array([predicate in (None, p) for p in graph.predicates], bool)
        triples = self.view.facts[is_wanted[self.view.facts[:, 1]]]
        triples = triples[np.argsort(triples[:, 1], kind="stable")]
        if predicate in (None, TYPE):
            triples = np.concatenate([triples, self.view.class_triples])
        probabilities = [np.zeros(0)]
        with bar("Checking", len(triples)) as advance:
            for batch in batches(triples, 50_000):
                probabilities.append(judge.probabilities(batch))
                advance(len(batch))
        probability = np.concatenate(probabilities)
        is_listed = probability < np.where(triples[:, 1] == IS_A, DOUBTED, below)
        is_listed &= judge.status(triples) == Status.STATED
        is_listed &= ~self._spoken_for.contains(triples)
        triples, probability = triples[is_listed], probability[is_listed]
        worst = np.lexsort((keys(graph, triples), probability))[:top]
        return self._unexplained(triples[worst], probability[worst])

    @cached_property
    def _spoken_for(self) -> TripleSet:
        """The triples of conflicts, but for those that their own evidence doubts and that no row shows.

        Where it doubts a good part of a mass of them, they would bury all other findings, so their one row stands.
        """
        conflicts = self.judge.conflicts
        parts = [conflicts.members.triple[conflicts.doubts(conflicts.members.triple) < DOUBTED]]
        for cause in self._broken:
            triples = numbered(self.graph, (finding.triple for finding in cause.findings))
            would_bury = len(triples) >= MASS and np.mean(conflicts.doubts(triples) > DOUBTED) >= 0.1
            parts.append(triples[:1] if cause.is_systemic and not would_bury else triples)
        parts.append(numbered(self.graph, self.judge.identity.spoken_for))
        return TripleSet(self.graph, *parts)

    def _unexplained(
        self, triples: Array, probabilities: Array, kind: str = "", rule: Rule | None = None
    ) -> list[Finding]:
        found = []
        for numbers, probability in zip(triples.tolist(), probabilities.tolist()):
            triple, by_evidence = spelled(self.graph, numbers), "class" if numbers[1] == IS_A else "unlikely"
            found.append(
                Finding(triple, "delete", probability, rule or rule_behind(triple, ()), (), kind or by_evidence)
            )
        return found

    def _explained(self, findings: list[Finding]) -> list[Finding]:
        """Adds the reasons against each stated triple, and a correction where it is in doubt."""
        explained = {each.triple for cause in (*self._identity, *self._unnumbered) for each in cause.findings}
        positions = [i for i, each in enumerate(findings) if each.action == "delete" and each.triple not in explained]
        positions = [i for i in positions if findings[i].triple[1] != SAME_AS]
        triples = numbered(self.graph, (findings[i].triple for i in positions))
        is_doubted = np.array([findings[i].probability < DOUBTED and not findings[i].reasons for i in positions], bool)
        corrections = triples.copy()
        corrections[is_doubted] = self.judge.corrections(triples[is_doubted])
        against = self.judge.reasons_against(triples, [findings[i].rule for i in positions])
        supplied = self.judge.conflicts.corrections(triples)
        for i, triple, correction, reasons in zip(positions, triples.tolist(), corrections.tolist(), against):
            finding = findings[i]
            preferred = spelled(self.graph, correction) if correction != triple else None
            reasons = [*reasons, *finding.reasons] or [Reason("unusual" if finding.probability < DOUBTED else "usual")]
            findings[i] = replace(
                finding,
                rule=rule_behind(finding.triple, reasons),
                reasons=tuple(reasons),
                correction=supplied.get(finding.triple, preferred),
            )
        return findings


def _urgency(finding: Finding) -> tuple[float, bool, Triple]:
    """Which findings get a place. What breaks a rule gets one before any fact that is merely not well supported."""
    is_by_rule = finding.kind not in ("unlikely", "class")
    is_by_rule &= finding.kind != "identity" or finding.rule.origin == "declared"
    level = DOUBTED if finding.action == "merge" else min(finding.probability, DOUBTED if is_by_rule else 1)
    return level, finding.kind != "identity", finding.triple
