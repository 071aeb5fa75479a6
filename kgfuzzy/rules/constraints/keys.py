"""owl:hasKey: no two members of a class agree on all properties of its key."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from kgfuzzy.rules.constraints.base import Constraint, Ontology, Triples, Violations
from kgfuzzy.rules.rule import Step

Values = dict[int, list[int]]  # of one property, by subject


class Key(Constraint):
    """It is found on the facts of the key's first property. Those with the same key are one conflict."""

    name, is_contradiction = "key", True

    def __init__(self, ontology: Ontology) -> None:
        super().__init__(ontology)
        known = self.graph.predicate_ids.keys()
        self.keys = [axiom for axiom in self.graph.constraints if axiom.form == "key" and known >= set(axiom.options)]
        self.values, self.holders = cache(self._values), cache(self._holders)

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for axiom in self.keys:
            c, (first, *rest) = axiom.restricted or "", axiom.options
            if not (links := triples.by_predicate.get(self.graph.predicate_ids[first])):
                continue
            is_member = self.ontology.of_entities(self.view.by_all_classes.having(c), links.subjects)
            links, holders = links.at(is_member), self.holders(c, *axiom.options)
            conflicts = np.full(len(links.positions), -1)
            for i, (s, o) in enumerate(zip(links.subjects.tolist(), self.ontology.by_value(links.objects).tolist())):
                for key in product([o], *(self.values(p).get(s, ()) for p in rest)):
                    if any(other != s for other in holders.get(key, ())):
                        conflicts[i] = holders[key][0]
            head, body = Step("identified-by", tuple(axiom.options)), Step("is", (c,))
            yield self.broken(links, conflicts >= 0, head, body, conflicts=conflicts, may_stay=1)

    def _values(self, property_: str) -> Values:
        found = defaultdict(list)
        for pair in self.ontology.pairs(property_).tolist():
            found[pair // len(self.graph.terms)].append(pair % len(self.graph.terms))
        return dict(found)

    def _holders(self, c: str, *properties: str) -> dict[tuple[int, ...], list[int]]:
        found, is_member = defaultdict(list), self.view.by_all_classes.having(c)[self.view.class_set]
        for s in self.values(properties[0]):
            for key in product(*(self.values(p).get(s, ()) for p in properties)) if is_member[s] else ():
                found[key].append(s)
        return dict(found)
