"""Links that lead back to where they started. Each cycle is one conflict."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from kgfuzzy.graph.directions import Direction
from kgfuzzy.rules.constraints.base import Constraint, Links, Ontology, Triples, Violations
from kgfuzzy.rules.hierarchy import Hierarchy
from kgfuzzy.rules.rule import Step
from kgfuzzy.terms import iri

BROADER = "broader ^narrower broaderTransitive ^narrowerTransitive broadMatch ^narrowMatch"


class OfHierarchy(Constraint):
    def __init__(self, ontology: Ontology) -> None:
        super().__init__(ontology)
        self.hierarchy = cache(self._hierarchy)

    def skos(self, properties: str) -> tuple[Direction, ...]:
        """The directions that imply any of these SKOS properties, or after a `^` its inverse."""
        found = (
            direction.reverse if name[0] == "^" else direction
            for name in properties.split()
            for direction in self.ontology.implying.get(iri(f"skos:{name.lstrip('^')}"), ())
        )
        return tuple(dict.fromkeys(found))

    def stated_and_new(self, triples: Triples, directions: Sequence[Direction]) -> tuple[Links, Links]:
        links = triples.along(directions)
        is_stated = self.ontology.stated.contains(triples.array[links.positions])
        return links.at(is_stated), links.at(~is_stated)

    def _hierarchy(self, directions: Sequence[Direction]) -> Hierarchy:
        facts = self.ontology.facts
        positions, lower, upper = facts.along(directions)
        return Hierarchy(facts.array[positions], lower, upper, len(self.graph.terms))


class OfCycles(OfHierarchy):
    @property
    @abstractmethod
    def acyclic(self) -> dict[str, tuple[Direction, ...]]:
        """The properties that should have no cycle, each with the directions of its links."""

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for property_, directions in self.acyclic.items():
            stated, new = self.stated_and_new(triples, directions)
            rule = Step("no-cycle"), Step("subject-of", (property_,))
            if len(stated.positions):
                hierarchy = self.hierarchy(directions)
                yield self.broken_together(triples, hierarchy.cycles(), *rule, cases=len(hierarchy.triples))
            if len(new.positions):
                mask = (new.subjects == new.objects) | self.hierarchy(directions).reaches(new.objects, new.subjects)
                yield self.broken(new, mask, *rule)


class ForbiddenCycle(OfCycles):
    """A transitive property is irreflexive or asymmetric."""

    name, is_contradiction = "forbidden-cycle", True

    @cached_property
    def acyclic(self) -> dict[str, tuple[Direction, ...]]:
        ontology = self.ontology
        strict = {axiom.predicate or "" for form in ("irreflexive", "asymmetric") for axiom in ontology.by_form[form]}
        return {p: tuple(ontology.implying.get(p, ())) for p in sorted(strict) if p in ontology.transitive}


class Cycle(OfCycles):
    """SKOS and RDFS allow a cycle in a hierarchy, but it is seldom meant."""

    name, bars_suggestion, exception_odds = "cycle", True, 0.05

    @cached_property
    def acyclic(self) -> dict[str, tuple[Direction, ...]]:
        """Where classes are the content, the transitive properties between them are hierarchies too."""
        ontology, subclass = self.ontology, iri("rdfs:subClassOf")
        ordering = ontology.transitive - ontology.declared("owl:SymmetricProperty")
        of_classes = [subclass, *sorted(map(str, ordering))] if subclass in self.graph.predicate_ids else []
        return {iri("skos:broader"): self.skos(BROADER)} | {p: tuple(ontology.implying.get(p, ())) for p in of_classes}
