"""Which candidates the paper's strict samplers and its schema filter take as valid (Algorithm 1, section 5.3).

This is the paper's closed-world reading of domains, ranges and restrictions, as tables on the device.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array
from kgfuzzy.embedding.lookup import Lookup
from kgfuzzy.graph.directions import asks_subject, predicate_of
from kgfuzzy.graph.graph import Axiom

BITS = {"domain": 1, "range": 2, "converted-domain": 4, "converted-range": 8, "restriction": 16}


class Validity:
    """Class sets that a predicate's axioms cannot tell apart share a profile, so that its table is small."""

    def __init__(self, lookup: Lookup) -> None:
        self.lookup, self.members = lookup, lookup.view.by_all_classes
        graph, axioms = lookup.view.graph, defaultdict(list)
        for axiom in graph.constraints:
            axioms[axiom.predicate].append(axiom)
        profiles, tables = zip(*(self._table(axioms[predicate]) for predicate in graph.predicates))
        sizes = np.array([len(table) for table in tables])
        self.profiles = lookup.tensor(np.stack(profiles))  # (predicates, class sets)
        self.sizes, self.starts = lookup.tensor(sizes), lookup.tensor(np.cumsum(sizes**2) - sizes**2)
        self.flags = lookup.tensor(np.concatenate([table.ravel() for table in tables]))

    def broken(self, direction: Tensor, given: Tensor, answer: Tensor, constraints: Collection[str]) -> Tensor:
        """Whether answering so breaks any of these constraints, in the shape that the tensors broadcast to."""
        p, backward = predicate_of(direction), asks_subject(direction)
        of_given, of_answer = (self.profiles[p, self.lookup.class_set[entity]] for entity in (given, answer))
        subject, object_ = torch.where(backward, of_answer, of_given), torch.where(backward, of_given, of_answer)
        flags = self.flags[self.starts[p] + subject * self.sizes[p] + object_]
        return flags & sum(BITS[name] for name in constraints) > 0

    def _table(self, axioms: Sequence[Axiom]) -> tuple[Array, Array]:
        """Each class set's profile, and the (profiles, profiles) bits of what such a subject and object break."""
        cases = list(self._cases(axioms))
        masks = [self.members.literal, *(mask for _, subjects, objects in cases for mask in (subjects, objects))]
        packed = np.packbits(np.stack(masks, 1), axis=1)
        _, first, profiles = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True)
        table = np.zeros((len(first), len(first)), np.uint8)
        for name, subjects, objects in cases:
            table[np.ix_(subjects[first], objects[first])] |= BITS[name]
        return profiles, table

    def _cases(self, axioms: Sequence[Axiom]) -> Iterator[tuple[str, Array, Array]]:
        """Each constraint, with the (class sets,) subjects and objects that together break it."""
        members = self.members
        everyone = np.ones_like(members.literal)
        for axiom in axioms:
            if axiom.form == "domain":
                yield "domain", ~members.meeting(*axiom.options), everyone
            elif axiom.form == "range":
                yield "range", everyone, ~members.meeting(*axiom.options)
            elif axiom.form == "only":
                yield "restriction", members.having(axiom.restricted), ~members.meeting(*axiom.options)
        if restrictions := [axiom for axiom in axioms if axiom.form == "only"]:
            fillers = [c for axiom in restrictions for c in axiom.options]
            yield "converted-domain", ~members.having(*(axiom.restricted for axiom in restrictions)), everyone
            yield "converted-range", everyone, ~members.meeting(*fillers)
