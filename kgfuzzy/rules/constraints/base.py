"""What a constraint is given, and what it answers."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from kgfuzzy.arrays import Array, distinct, positions_by_value
from kgfuzzy.graph.directions import Direction, direction_of
from kgfuzzy.graph.graph import Axiom
from kgfuzzy.graph.index import FactIndex
from kgfuzzy.graph.triples import NONE, TripleSet
from kgfuzzy.graph.view import View
from kgfuzzy.rules.rule import Reason, Rule, Step, Support

Action = Literal["add", "delete", "merge", "supply"]
IMPLICATIONS = {"implies": False, "implies-reversed": True}  # axioms that name a super-property or an inverse


class Links(NamedTuple):
    """Some of the triples that are being checked."""

    positions: Array
    subjects: Array
    objects: Array


class Triples:
    """The triples that are being checked, by predicate."""

    def __init__(self, array: Array) -> None:
        self.array = array
        self.by_predicate = {
            predicate: Links(positions, array[positions, 0], array[positions, 2])
            for predicate, positions in positions_by_value(array[:, 1])
        }


@dataclass(frozen=True)
class Violations:
    """The triples that break one rule. Those with the same number in `conflicts` break it together."""

    rule: Rule
    positions: Array  # among the triples that were checked
    is_contradiction: bool
    action: Action
    conflicts: Array
    may_stay: int | None = None  # triples of one conflict; None for all but one
    partners: Array | None = None  # (n, 3) for each, another triple that takes part in its conflict
    grounds: Callable[[Array], list[Reason]] = lambda triple: []  # what else there is to say about one of them


class Ontology:
    """The axioms, and the facts by which they judge a triple."""

    def __init__(self, view: View) -> None:
        self.view, self.graph = view, view.graph
        self.pairs = cache(self._pairs)
        self.implying = self._implying()
        self.axioms: dict[tuple[str, int], list[Axiom]] = defaultdict(list)  # by form, and predicate that they bind
        for axiom in self.graph.constraints:
            for p in {direction.predicate for direction in self.implying.get(axiom.predicate or "", ())}:
                self.axioms[axiom.form, p].append(axiom)
            if axiom.form == "excludes":
                mirrored = axiom._replace(predicate=axiom.options[0], options=[axiom.predicate or ""])
                for p in {direction.predicate for direction in self.implying.get(axiom.options[0], ())}:
                    self.axioms[axiom.form, p].append(mirrored)

    @cached_property
    def stated(self) -> TripleSet:
        return TripleSet(self.graph, self.view.facts, self.graph.descriptions, self.view.class_triples)

    @cached_property
    def stated_by_predicate(self) -> dict[int, Links]:
        return Triples(np.concatenate([self.view.facts, self.graph.descriptions])).by_predicate

    @cached_property
    def true(self) -> FactIndex:
        """The stated and the entailed facts, descriptions among them."""
        facts = np.concatenate([self.view.facts, self.graph.inferred, self.graph.descriptions])
        return FactIndex(facts, len(self.graph.terms))

    def binding(self, triples: Triples, *forms: str, inherited: bool = True) -> Iterator[tuple[Axiom, Links]]:
        """Each axiom of these forms, with the triples that it binds, turned to read as its own property does.

        It binds those of its property, and if `inherited` those of the sub-properties and inverses.
        """
        found = (axiom for p in triples.by_predicate for form in forms for axiom in self.axioms.get((form, p), ()))
        for axiom in {repr(axiom): axiom for axiom in found}.values():
            direct = direction_of(self.graph.predicate_ids.get(axiom.predicate or "", len(self.graph.predicates)))
            parts = []
            for direction in self.implying[axiom.predicate or ""]:
                if (inherited or direction == direct) and (links := triples.by_predicate.get(direction.predicate)):
                    turned = Links(links.positions, links.objects, links.subjects)
                    parts.append(turned if direction.asks_subject else links)
            if parts:
                yield axiom, parts[0] if len(parts) == 1 else self._once(triples, parts)

    def of_entities(self, mask: Array, terms: Array, otherwise: Any = False) -> Array:
        """A (class sets,) mask for each of the terms. A value that only describes has no class set."""
        is_entity = terms < self.view.entities
        return np.where(is_entity, mask[self.view.class_set[terms * is_entity]], otherwise)

    def _once(self, triples: Triples, parts: list[Links]) -> Links:
        """A pair that is stated by two properties is still one pair."""
        links = Links(*map(np.concatenate, zip(*parts)))
        pairs = links.subjects * len(self.graph.terms) + links.objects
        stated = np.flatnonzero(self.stated.contains(triples.array[links.positions]))
        repeated = np.delete(stated, np.unique(pairs[stated], return_index=True)[1])
        return Links(*(np.delete(column, repeated) for column in links))

    def _pairs(self, property_: str, reverse: bool = False) -> Array:
        """Sorted subject * terms + object for each pair that the property is known to link, or the reverse."""
        keys = [NONE[:, 0]]
        for direction in self.implying.get(property_, ()):
            given, answer = self.true.pairs(direction.reverse if reverse else direction)
            keys.append(given * len(self.graph.terms) + answer)
        return distinct(np.concatenate(keys))

    def _implying(self) -> dict[str, list[Direction]]:
        """For each property, with or without stated facts, the directions whose pairs are pairs of that property."""
        graph = self.graph
        found = defaultdict(list, {term: [direction_of(p)] for term, p in graph.predicate_ids.items()})
        for p, q, is_reversed, is_declared in graph.twins.tolist():
            if is_declared:
                found[graph.predicates[q]].append(direction_of(p, is_reversed))
        for axiom in graph.constraints:
            if axiom.form in IMPLICATIONS and axiom.predicate in graph.predicate_ids:
                direction = direction_of(graph.predicate_ids[axiom.predicate], IMPLICATIONS[axiom.form])
                found[axiom.options[0]].append(direction)
        return {term: [Direction(number) for number in dict.fromkeys(numbers)] for term, numbers in found.items()}


class Constraint(ABC):
    name: ClassVar[str]  # of its rules, and the kind of its findings
    origin: ClassVar[Literal["declared", "learned"]] = "declared"
    is_contradiction: ClassVar[bool] = False  # no further fact could mend it, so no such triple is suggested
    action: ClassVar[Action] = "delete"

    def __init__(self, ontology: Ontology) -> None:
        self.ontology, self.view, self.graph = ontology, ontology.view, ontology.graph

    @abstractmethod
    def violations(self, triples: Triples) -> Iterator[Violations]: ...

    def broken(
        self,
        links: Links,
        mask: Array,
        head: Step,
        *body: Step,
        cases: int | None = None,
        conflicts: Array | None = None,
        **details: Any,
    ) -> Violations:
        """The links in the mask break the rule with this head and body. `conflicts` has a number for each link."""
        positions, cases = links.positions[mask], len(mask) if cases is None else int(cases)
        rule = Rule(self.name, head, body, Support(max(cases - len(positions), 0), cases), self.origin)
        conflicts = positions if conflicts is None else conflicts[mask]
        return Violations(rule, positions, self.is_contradiction, self.action, conflicts, **details)


def condition(axiom: Axiom, side: str = "subject") -> tuple[Step, ...]:
    """The body of an axiom's rule: an entity, perhaps of a class, stands on this side of the property."""
    link = Step(f"{side}-of", (axiom.predicate or "",))
    return (Step("is", (axiom.restricted,)), link) if axiom.restricted else (link,)
