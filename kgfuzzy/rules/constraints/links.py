"""Constraints among facts: cardinalities, and what a property may not link."""

from collections.abc import Iterator

import numpy as np

from kgfuzzy.arrays import Array, find
from kgfuzzy.graph.graph import Axiom
from kgfuzzy.rules.constraints.base import Constraint, Links, Triples, Violations, condition
from kgfuzzy.rules.rule import Step


class Cardinality(Constraint):
    """A functional or inverse functional property, or a maximum cardinality. An entity's values are one conflict."""

    name, is_contradiction = "cardinality", True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for axiom, links in self.ontology.binding(
            triples, "functional", "inverse-functional", "at-most", by_value=True
        ):
            is_inverse, limit = axiom.form == "inverse-functional", 1 if axiom.limit is None else axiom.limit
            holders, values = (links.objects, links.subjects) if is_inverse else (links.subjects, links.objects)
            pairs, size = self.ontology.pairs(axiom.predicate, is_inverse), len(self.graph.terms)
            applies = np.ones(len(holders), bool)
            if axiom.form == "at-most":
                restricted = self.view.by_all_classes.having(axiom.restricted)
                applies = self.ontology.of_entities(restricted, holders) & self._counts(axiom, values)
                if not applies.any():
                    continue
                pairs = pairs[self._counts(axiom, pairs % size)]
            held = np.searchsorted(pairs, (holders + 1) * size) - np.searchsorted(pairs, holders * size)
            others = held - find(pairs, holders * size + values)[1]
            head, body = (
                Step("at-most", (str(limit), *axiom.options)),
                condition(axiom, "object" if is_inverse else "subject"),
            )
            mask = applies & (others >= limit)
            yield self.broken(links, mask, head, *body, cases=applies.sum(), conflicts=holders, may_stay=limit)

    def _counts(self, axiom: Axiom, values: Array) -> Array:
        """Which values count toward a qualified maximum."""
        ontology = self.ontology
        is_member = ontology.of_entities(self.view.by_all_classes.having(*axiom.options), values)
        is_value = ontology.of_literals(lambda value: bool(ontology.holds(axiom.options, value)), values)
        return np.where(self.graph.literal[values], is_value, is_member)


class Irreflexive(Constraint):
    name, is_contradiction = "irreflexive", True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for axiom, links in self.ontology.binding(triples, "irreflexive"):
            if axiom.predicate in self.ontology.transitive:  # a matter of cycles
                continue
            yield self.broken(links, links.subjects == links.objects, Step("not-itself"), *condition(axiom))


class Asymmetric(Constraint):
    name, is_contradiction = "asymmetric", True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        size = len(self.graph.terms)
        for axiom, links in self.ontology.binding(triples, "asymmetric"):
            if axiom.predicate in self.ontology.transitive:
                continue
            _, s, o = links
            mask = (s == o) | find(self.ontology.pairs(axiom.predicate), o * size + s)[1]
            pair = np.minimum(s, o) * size + np.maximum(s, o)
            yield self.broken(links, mask, Step("not-back"), *condition(axiom), conflicts=pair)


class Excluded(Constraint):
    """Two disjoint properties link one pair."""

    name, is_contradiction = "excluded", True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        size = len(self.graph.terms)
        found: dict[tuple[str, ...], list[tuple[Array, ...]]] = {}
        for axiom, links in self.ontology.binding(triples, "excludes", by_value=True):
            mask = find(self.ontology.pairs(axiom.options[0]), links.subjects * size + links.objects)[1]
            found.setdefault(tuple(sorted([axiom.predicate or "", axiom.options[0]])), []).append((*links, mask))
        for (first, second), parts in found.items():
            positions, s, o, mask = map(np.concatenate, zip(*parts))
            head, body = Step("not-by", (second,)), Step("subject-of", (first,))
            yield self.broken(Links(positions, s, o), mask, head, body, conflicts=s * size + o)


class Denied(Constraint):
    """A negative property assertion."""

    name, is_contradiction = "denied", True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for axiom, links in self.ontology.binding(triples, "denied"):
            denied = axiom.restricted or "", axiom.predicate or "", axiom.options[0]
            mask, value = links.subjects == self.graph.ids.get(denied[0], -1), self.ontology.same(denied[2])
            mask[mask] = [self.ontology.same(self.graph.terms[o]) == value for o in links.objects[mask]]
            yield self.broken(links, mask, Step("not", denied))
