"""Literals against declared datatypes and data ranges, by XSD's value spaces."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from kgfuzzy import terms, xsd
from kgfuzzy.graph.classes import ANYTHING
from kgfuzzy.graph.datatypes import is_datatype, widened
from kgfuzzy.graph.directions import Direction
from kgfuzzy.rules.constraints.base import Constraint, Triples, Violations
from kgfuzzy.rules.constraints.ends import OfEnd
from kgfuzzy.rules.rule import Step


class OfLiteral(OfEnd):
    is_contradiction, binds_implied_members = True, True

    def excludes(self, options: Sequence[str], term: str) -> bool:
        return self.is_outside(options, term) if terms.is_literal(term) else self.are_datatypes(options)

    def are_datatypes(self, options: Sequence[str]) -> bool:
        return all(is_datatype(c) or c in self._own_datatypes for c in options)

    def is_outside(self, options: Sequence[str], literal: str) -> bool:
        """An ill-formed literal is at fault itself, and an option that is not defined may be any datatype."""
        if xsd.value(literal) is None:
            return False
        # The ontology's own datatype always comes with those that it restricts.
        datatypes = [option for option in options if not self._is_class(option) and option not in self._own_datatypes]
        if terms.datatype(literal) in options:
            return False
        return not datatypes or self.ontology.holds(datatypes, literal) is False

    def _is_class(self, term: str) -> bool:
        is_built_in = term.startswith(terms.BUILT_IN) and term not in ANYTHING
        return not is_datatype(term) and (is_built_in or term in self._classes_of_individuals)

    @cached_property
    def _own_datatypes(self) -> set[str]:
        return {axiom.restricted or "" for axiom in self.ontology.by_form["datatype"]}

    @cached_property
    def _classes_of_individuals(self) -> set[str]:
        view = self.view
        used = view.stated_classes[view.class_set[view.individuals]].sum(axis=0).nonzero()[0]
        return self.ontology.declared("owl:Class") | {self.graph.classes[c] for c in used}


class WrongDatatype(OfLiteral):
    """A literal of another datatype, a literal where an individual belongs, or the reverse."""

    name, axiom_forms = "datatype", ("range", "only")

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for demand in self.demands(triples):
            options = demand.axiom.options
            mask = ~self.graph.literal[demand.ends] & self.are_datatypes(options)
            mask &= ~self.ontology.of_entities(self.view.by_stated_classes.having(*options), demand.ends)
            mask |= self.ontology.of_literals(partial(self._is_foreign, options, widened(options)), demand.ends)
            yield self.unmet(demand, mask)

    def _is_foreign(self, options: Sequence[str], alike: set[str], literal: str) -> bool:
        return terms.datatype(literal) not in alike and self.is_outside(options, literal)


class WrongValue(OfLiteral):
    """A literal of a fitting datatype that a subtype, a facet or an enumeration does not hold."""

    name, axiom_forms = "value", ("range", "only", "values")

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for demand in self.demands(triples):
            options = demand.axiom.options
            is_wrong = partial(self._is_in_family, options, widened(options))
            if demand.axiom.form == "values":
                is_wrong = partial(self.is_outside, options)
            yield self.unmet(demand, self.ontology.of_literals(is_wrong, demand.ends))

    def _is_in_family(self, options: Sequence[str], alike: set[str], literal: str) -> bool:
        return terms.datatype(literal) in alike and self.is_outside(options, literal)


class WrongKindOfObject(Constraint):
    """An owl:ObjectProperty has a literal, or an owl:DatatypeProperty an individual. Only OWL DL forbids that."""

    name, bars_suggestion = "property-kind", True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for p, links in triples.by_predicate.items():
            if p >= 0 and (kind := self._kinds.get(self.graph.predicates[p])):
                mask = self.graph.literal[links.objects] == (kind == "owl:ObjectProperty")
                body = Step.along(self.graph, Direction.to_objects(p))
                yield self.broken(links, mask, Step("as", (terms.iri(kind),)), body)

    @cached_property
    def _kinds(self) -> dict[str, str]:
        """Of the properties that are declared to be just one of the two."""
        first, second = kinds = "owl:ObjectProperty", "owl:DatatypeProperty"
        declared = {kind: self.ontology.declared(kind) for kind in kinds}
        return {p: first if p in declared[first] else second for p in declared[first] ^ declared[second]}


class IllFormedCandidate(Constraint):
    """An ill-formed literal is not suggested again. Stated ones are judged by the source's spelling, elsewhere."""

    name, is_contradiction = "ill-formed-value", True

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for p, links in triples.by_predicate.items():
            if p >= 0 and self.graph.literal[links.objects].any():
                new = links.at(~self.ontology.stated.contains(triples.array[links.positions]))
                mask = self.ontology.of_literals(lambda literal: xsd.value(literal) is None, new.objects)
                yield self.broken(new, mask, Step("well-formed"))
