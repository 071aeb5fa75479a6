"""What is settled about a triple before any evidence is weighed."""

from collections import defaultdict
from enum import IntEnum
from functools import cached_property

import numpy as np

from kgfuzzy.arrays import Array, positions_by_value
from kgfuzzy.graph.directions import Direction, direction_of
from kgfuzzy.graph.triples import IS_A, NONE, TripleSet, numbered
from kgfuzzy.rules.constraints.base import Ontology


class Status(IntEnum):
    """The first that applies counts."""

    REJECTED, ACCEPTED, STATED, ENTAILED, OPEN = range(5)


class Settled:
    def __init__(self, ontology: Ontology) -> None:
        self.ontology, self.view, self.graph = ontology, ontology.view, ontology.graph
        view, graph = self.view, self.graph
        individual, c = view.classes[view.class_set[view.individuals]].nonzero()
        known_classes = np.stack(np.broadcast_arrays(view.individuals[individual], IS_A, c), 1)
        self.sets = {
            Status.REJECTED: TripleSet(graph, self._rejected()),
            Status.ACCEPTED: TripleSet(graph, numbered(graph, graph.accepted)),
            Status.STATED: ontology.stated,
            Status.ENTAILED: TripleSet(graph, graph.inferred, known_classes),
        }

    def status(self, triples: Array) -> Array:
        return np.select([each.contains(triples) for each in self.sets.values()], list(self.sets), Status.OPEN)

    def premises(self, triples: Array) -> tuple[Array, Array]:
        """(position in `triples`, stated triple) for those that entail one of them in a single step.

        The steps are sub-properties, inverses, subclasses, domains and ranges.
        """
        found = [(NONE[:, 0], NONE)]
        for p, at in positions_by_value(triples[:, 1]):
            subjects, objects = triples[at, 0], triples[at, 2]
            if p != IS_A:
                implying = self.ontology.implying[self.graph.predicates[p]]
                is_link = objects < self.view.entities
                found += [(at[is_link], each.facts(subjects[is_link], objects[is_link])) for each in implying]
                continue
            below = self.view.taxonomy.above.T.tocsr()[objects]
            line, c = self.view.specific_classes[self.view.class_set[subjects]].multiply(below).nonzero()
            found.append((at[line], np.stack(np.broadcast_arrays(subjects[line], IS_A, c), 1)))
            for direction, classes in self._classes_by_direction.items():
                lines = np.flatnonzero(below[:, classes].sum(axis=1))
                line, other = self.ontology.true.answers(direction, subjects[lines])
                found.append((at[lines[line]], direction.facts(subjects[lines[line]], other)))
        position, premises = map(np.concatenate, zip(*found))
        is_stated = self.ontology.stated.contains(premises)
        return position[is_stated], premises[is_stated]

    @cached_property
    def _classes_by_direction(self) -> dict[Direction, list[int]]:
        """The classes that an entity gets by having answers in each direction."""
        found: dict[Direction, list[int]] = defaultdict(list)
        for axiom in self.graph.constraints:
            p = self.graph.predicate_ids.get(axiom.predicate or "")
            if axiom.form in ("domain", "range") and p is not None and len(axiom.options) == 1:
                found[Direction(direction_of(p, axiom.form == "range"))] += self.view.taxonomy.numbers(axiom.options)
        return dict(found)

    def _rejected(self) -> Array:
        """With the twins and subclasses that would bring them back. What another name still states stays stated."""
        implying = defaultdict(list)
        for p, q, is_reversed, is_declared in self.graph.twins.tolist():
            implying[q].append((p, is_reversed))
            if not is_declared:
                implying[p].append((q, is_reversed))
        found = []
        for s, p, o in numbered(self.graph, self.graph.rejected).tolist():
            found.append((s, p, o))
            if p == IS_A:
                found += [(s, IS_A, c) for c in self.view.taxonomy.above[:, [o]].nonzero()[0]]
            elif o < self.view.entities:
                found += [(o, q, s) if is_reversed else (s, q, o) for q, is_reversed in implying[p]]
        rejected = np.array(found, np.int64).reshape(-1, 3)
        return rejected[~self.ontology.stated.contains(rejected)]
