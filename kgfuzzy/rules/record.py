"""The rules that judge the record itself: SHACL shapes, and that a literal is well formed.

They see terms as the sources spell them, and triples that the arrays lack, such as those of the ontology.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Protocol

import numpy as np

from kgfuzzy import terms
from kgfuzzy.arrays import Array, find
from kgfuzzy.graph.triples import keys, number
from kgfuzzy.rules.constraints.base import Action, Ontology, Violations
from kgfuzzy.rules.rule import Reason, Rule, Step, Support
from kgfuzzy.shacl.model import ANY, Result, Shape
from kgfuzzy.shacl.shapes import Target
from kgfuzzy.shacl.validation import Validator
from kgfuzzy.shacl.vocabulary import sh
from kgfuzzy.terms import BLANK, TYPE, Triple


class CorrectedRecord(Protocol):
    def triples_if_shaped(self) -> set[Triple]: ...

    def ill_formed(self) -> dict[Triple, int]: ...

    def identity(self, aliases: dict[str, str]) -> tuple[set[Triple], list[list[str]], dict[str, list[Triple]]]: ...


@dataclass(frozen=True)
class Breach:
    """Stated triples that break a rule together; or with the action `supply`, an entity, a predicate and no object."""

    rule: Rule
    triples: tuple[Triple, ...]
    action: Action = "delete"
    may_stay: int = 0
    is_violation: bool = True
    grounds: tuple[Reason, ...] = ()


class RecordRules:
    def __init__(self, record: CorrectedRecord, timeout: float | None = None) -> None:
        self.record, self.timeout = record, timeout
        self.broken_by, self._spellings = cache(self._broken_by), cache(self._spellings_of)

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.record.triples_if_shaped(), self.timeout)

    @cached_property
    def breaches(self) -> list[Breach]:
        """By rule, each once."""
        found = dict.fromkeys([*self._ill_formed(), *(self._breach(*each) for each in self.validator.results)])
        counts = Counter(breach.rule for breach in found)
        counted = {rule: _counted(rule, broken) for rule, broken in counts.items()}
        ordered = sorted(found, key=lambda breach: (not breach.is_violation, breach.rule.id, breach.triples))
        return [replace(breach, rule=counted[breach.rule]) for breach in ordered]

    def _broken_by(self, triple: Triple) -> Rule | None:
        """A shape of severity sh:Violation that adding this triple, which is given by value, would break."""
        if not self.validator.shapes.targets:
            return None
        s, p, o = triple
        for with_queries in (False, True):  # the queries take far longer, and are often not needed
            for target, result in self.validator.broken_by((s, p, self._spellings(p).get(o, o)), with_queries):
                if result.shape.severity == sh("Violation"):
                    return self._breach(target, result).rule
        return None

    def _spellings_of(self, predicate: str) -> dict[str, str]:
        spelled = sorted(self.validator.data.ends(predicate, backward=True))
        return {value: literal for literal, value in terms.normalised(spelled).items()}

    def _ill_formed(self) -> Iterator[Breach]:
        for (s, p, o), cases in self.record.ill_formed().items():
            head, body = Step("in", (terms.datatype(o),)), (Step("subject-of", (p,)),)
            yield Breach(Rule("ill-formed", head, body, Support(0, cases), "declared"), ((s, p, o),))

    def _breach(self, target: Target, result: Result) -> Breach:
        shape, check, fault, _ = result
        validator, data = self.validator, self.validator.data
        body = [Step("shape", (validator.shapes.holder(shape.node),))]
        body += [Step("path", (str(shape.path),))] if shape.path else []
        support = Support(0, validator.focus_counts[shape])
        rule = Rule("shape", Step(check.component, check.parameters), tuple(body), support, "declared")
        message = fault.message or _in_english(shape.messages)
        grounds = (Reason("message", words=(terms.lexical(message),)),) if message else ()

        triples: Sequence[Triple] = fault.triples
        if not triples and fault.value and shape.path:
            triples = sorted(shape.path.last_triples(data, [fault.focus], fault.value))[:1]
        if not triples and fault.value and not check.shapes and check.component != "SPARQL":
            linking = ((s, p, fault.focus) for p in target.objects_of for s in data.subjects(p, fault.focus))
            triples = sorted(linking)
        is_violation = shape.severity == sh("Violation")
        if triples:
            return Breach(rule, tuple(triples), "delete", fault.may_stay, is_violation, grounds)
        # No one triple is at fault, so no verdict on this row may delete one.
        predicate = fault.path_node if fault.path_node and not fault.path_node.startswith(BLANK) else None
        gap = fault.focus, predicate or _first_predicate(shape, check.shapes), ""
        return Breach(rule, (gap,), "supply", 0, is_violation, grounds)


class RecordViolations:
    """Hands the checker those breaches whose triples the arrays have. The others stay in `unnumbered`."""

    def __init__(self, rules: RecordRules, ontology: Ontology) -> None:
        self.graph, self.unnumbered = ontology.graph, list[Breach]()
        self._groups: dict[tuple[Rule, int, bool], list[tuple[Breach, Array]]] = defaultdict(list)
        values = terms.by_value(triple for breach in rules.breaches for triple in breach.triples)
        for breach in rules.breaches:
            numbers = {number(self.graph, values[triple]) for triple in breach.triples} - {None}
            triples = np.array(list(numbers), np.int64).reshape(-1, 3)
            if len(triples) == len(breach.triples) and ontology.stated.contains(triples).all():
                self._groups[breach.rule, breach.may_stay, breach.is_violation].append((breach, triples))
            else:
                self.unnumbered.append(breach)

    def violations(self, triples: Array) -> Iterator[Violations]:
        if not self._groups:
            return
        asked = keys(self.graph, triples)
        order = np.argsort(asked, kind="stable")
        for (rule, may_stay, is_violation), group in self._groups.items():
            members = np.concatenate([own for _, own in group])
            conflicts = np.repeat(np.arange(len(group)), [len(own) for _, own in group])
            at, is_asked = find(asked[order], keys(self.graph, members))
            grounds = {tuple(triple): breach.grounds for breach, own in group for triple in own.tolist()}
            if is_asked.any():
                positions, told = order[at[is_asked]], partial(_grounds, grounds)
                yield Violations(rule, positions, is_violation, "delete", conflicts[is_asked], may_stay, grounds=told)


def _grounds(by_triple: dict[tuple[int, ...], tuple[Reason, ...]], triple: Array) -> list[Reason]:
    return list(by_triple[tuple(triple.tolist())])


def _counted(rule: Rule, broken: int) -> Rule:
    cases = max(rule.support.cases, broken)
    return replace(rule, support=Support(cases - broken, cases))


def _in_english(messages: Sequence[str]) -> str | None:
    return min(messages, key=lambda text: not (text.endswith('"') or '"@en' in text), default=None)


def _first_predicate(shape: Shape, tried: Sequence[Shape]) -> str:
    """The predicate under which an entity's row is listed, where the shape finds fault with the entity itself."""
    if shape.path:
        return shape.path.links()[0].predicate
    read = {predicate for inner in tried for predicate in inner.reads} - {ANY, TYPE, terms.SUBCLASS}
    return min(read, default=TYPE)
