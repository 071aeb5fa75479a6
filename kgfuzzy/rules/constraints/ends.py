"""What may stand at an end of a predicate: domains, ranges, owl:allValuesFrom and enumerations.

These go by stated classes, since the closure gives every entity whatever class its facts demand.
"""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from kgfuzzy.arrays import Array
from kgfuzzy.graph.expressions import unpacked
from kgfuzzy.graph.graph import Axiom
from kgfuzzy.graph.triples import IS_A
from kgfuzzy.rules.constraints.base import Constraint, Links, Triples, Violations, condition
from kgfuzzy.rules.rule import Reason, Step
from kgfuzzy.terms import TYPE


class Demand(NamedTuple):
    """An axiom's demand on one end of some links."""

    axiom: Axiom
    links: Links
    ends: Array
    applies: Array


class OfEnd(Constraint):
    axiom_forms: ClassVar[tuple[str, ...]]
    binds_implied_members: ClassVar[bool] = False  # of a restricted class

    def demands(self, triples: Triples) -> Iterator[Demand]:
        members = self.view.by_all_classes if self.binds_implied_members else self.view.by_stated_classes
        for form in self.axiom_forms:
            # The extraction has already handed domains and ranges down to sub-properties and inverses.
            inherited = form not in ("domain", "range") and (self.is_contradiction or self.bars_suggestion)
            for axiom, links in self.ontology.binding(triples, form, inherited=inherited):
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
            yield self.unmet(demand, self.ontology.of_entities(outside, demand.ends) & ~self.graph.literal[demand.ends])


class Domain(Outside):
    name, axiom_forms = "domain", ("domain",)


class Range(Outside):
    name, axiom_forms = "range", ("range",)


class Restriction(Outside):
    name, axiom_forms = "restriction", ("only",)


class Enumeration(OfEnd):
    """An individual that an owl:oneOf does not list. It may only be another name for one that is listed."""

    name, axiom_forms, bars_suggestion = "enumeration", ("one-of",), True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for demand in self.demands(triples):
            listed = [self.graph.ids.get(term, -1) for term in unpacked(demand.axiom.options[0])[1:]]
            yield self.unmet(demand, ~np.isin(demand.ends, listed))


class DisjointEnd(OfEnd):
    """An end has a class that is disjoint with the domain or range, so either the link or that class is wrong.

    Two disjoint classes of one individual are a `clash` instead.
    """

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
