"""What may stand at an end of a predicate: domains, ranges, owl:allValuesFrom and datatypes.

These go by stated classes, since the closure gives every entity whatever class its facts demand.
"""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from kgfuzzy.arrays import Array
from kgfuzzy.graph.classes import ANYTHING
from kgfuzzy.graph.datatypes import INTEGERS, is_datatype, outside_integers, widened
from kgfuzzy.graph.graph import Axiom
from kgfuzzy.graph.triples import IS_A
from kgfuzzy.rules.constraints.base import Constraint, Links, Triples, Violations, condition
from kgfuzzy.rules.rule import Reason, Step
from kgfuzzy.terms import LITERAL, TYPE


class Demand(NamedTuple):
    """An axiom's demand on one end of some links."""

    axiom: Axiom
    links: Links
    ends: Array
    applies: Array


class OfEnd(Constraint):
    axiom_forms: ClassVar[tuple[str, ...]]

    def demands(self, triples: Triples) -> Iterator[Demand]:
        members = self.view.by_stated_classes
        for form in self.axiom_forms:
            # The extraction has already handed domains and ranges down to sub-properties and inverses.
            for axiom, links in self.ontology.binding(
                triples, form, inherited=form == "only" and self.is_contradiction
            ):
                applies = np.ones(len(links.positions), bool)
                if axiom.restricted:
                    applies = self.ontology.of_entities(members.having(axiom.restricted), links.subjects)
                if applies.any():
                    yield Demand(axiom, links, links.subjects if form == "domain" else links.objects, applies)

    def unmet(self, demand: Demand, mask: Array, partners: Array | None = None) -> Violations:
        axiom = demand.axiom
        body = condition(axiom, "object" if axiom.form == "domain" else "subject")
        head, cases = Step("in", tuple(axiom.options)), demand.applies.sum()
        return self.broken(
            demand.links, mask & demand.applies, head, *body, cases=cases, partners=partners, grounds=self._classes
        )

    def _classes(self, triple: Array) -> list[Reason]:
        entities = [end for end in triple[::2] if end < self.view.entities and not self.graph.literal[end]]
        facts = tuple((self.graph.terms[end], TYPE, c) for end in entities for c in self.view.class_names(end)[:2])
        return [Reason("classes", facts=facts)] if facts else []


class Outside(OfEnd):
    """An end has a class, but not the declared one. That class may only be missing."""

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for demand in self.demands(triples):
            outside = ~self.view.by_stated_classes.meeting(*demand.axiom.options)
            yield self.unmet(demand, self.ontology.of_entities(outside, demand.ends))


class Domain(Outside):
    name, axiom_forms = "domain", ("domain",)


class Range(Outside):
    name, axiom_forms = "range", ("range",)


class Restriction(Outside):
    name, axiom_forms = "restriction", ("only",)


class DisjointEnd(OfEnd):
    """Either the link is wrong, or the class that its end is stated to have."""

    name, axiom_forms, is_contradiction = "disjoint", ("domain", "range", "only"), True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for demand in self.demands(triples) if self.view.taxonomy.disjoint.nnz else ():
            clashing = self.view.by_stated_classes.clashing(*demand.axiom.options)
            mask = self.ontology.of_entities(clashing, demand.ends) & demand.applies
            if mask.any():
                yield self.unmet(demand, mask, self._class_triples(demand.ends[mask], demand.axiom.options[0]))

    def _class_triples(self, entities: Array, declared: str) -> Array:
        """For each entity, its stated class that is disjoint with the declared one."""
        taxonomy = self.view.taxonomy
        excluded = taxonomy.above[[taxonomy.ids[declared]]] @ taxonomy.disjoint @ taxonomy.above.T
        classes = self.view.specific_classes[self.view.class_set[entities]].multiply(excluded).tocsr().argmax(axis=1)
        return np.stack(np.broadcast_arrays(entities, IS_A, classes), 1)


class WrongDatatype(OfEnd):
    """A literal of another datatype, a literal where an individual belongs, or the reverse."""

    name, axiom_forms, is_contradiction = "datatype", ("range", "only"), True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for demand in self.demands(triples):
            options, is_literal = demand.axiom.options, self.graph.literal[demand.ends]
            mask = ~is_literal & all(map(is_datatype, options))
            mask &= ~self.ontology.of_entities(self.view.by_stated_classes.meeting(*options), demand.ends)
            if is_literal.any() and LITERAL not in options and ANYTHING.isdisjoint(options):
                names, datatype = self.view.datatypes
                mask |= is_literal & ~np.isin(names, list(widened(options)))[datatype[demand.ends]]
            yield self.unmet(demand, mask)


class WrongValue(OfEnd):
    """A number that the declared integer datatype does not hold."""

    name, axiom_forms, is_contradiction = "value", ("range",), True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for demand in self.demands(triples):
            options = demand.axiom.options
            if len(options) == 1 and options[0] in INTEGERS:
                yield self.unmet(demand, outside_integers(options[0], self.view.numbers[demand.ends]))
