"""How classes relate to each other, and which entities belong to them."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any

import numpy as np

from kgfuzzy.arrays import Array, incidence
from kgfuzzy.graph.datatypes import is_datatype, widened
from kgfuzzy.graph.expressions import Expression, unpacked
from kgfuzzy.graph.graph import Graph
from kgfuzzy.terms import BUILT_IN, LITERAL, NOTHING, iris

ANYTHING = iris("owl:Thing rdfs:Resource")


class Taxonomy:
    """Each table is sparse (classes, classes)."""

    def __init__(self, graph: Graph) -> None:
        self.ids, size = graph.class_ids, len(graph.classes)
        itself = np.arange(size).repeat(2).reshape(-1, 2)
        self.above = incidence(np.concatenate([graph.hierarchy, itself]), (size, size)).sign()  # or the same
        self.strictly_above = self.above - self.above.multiply(self.above.T)
        named = [(axiom.restricted or "", axiom.options[0]) for axiom in graph.constraints if axiom.form == "disjoint"]
        pairs = np.array([self.numbers(pair) for pair in named if len(self.numbers(pair)) == 2], int).reshape(-1, 2)
        self.disjoint = incidence(np.concatenate([pairs, pairs[:, ::-1]]), (size, size))
        self.definitions: dict[int, list[Expression]] = defaultdict(list)  # whatever meets one has the class
        for axiom in graph.constraints:
            if axiom.form == "defined" and axiom.restricted in self.ids:
                self.definitions[self.ids[axiom.restricted]].append(unpacked(axiom.options[0]))

    @cached_property
    def related(self) -> Any:
        """Above, below or the same."""
        return (self.above + self.above.T).sign().tocsr()

    def numbers(self, classes: Iterable[str]) -> list[int]:
        return [self.ids[c] for c in classes if c in self.ids]

    def most_specific(self, classes: Any) -> Any:
        """Sparse (n, classes) sets of classes, each without those that lie above another of the set."""
        is_class = np.arange(len(self.ids)) != self.ids.get(LITERAL, -1)
        found = (classes > classes @ self.strictly_above).multiply(is_class).tocsr().astype(np.float32)
        found.eliminate_zeros()
        return found


class ClassMembers:
    """Which class sets belong to, or cannot belong to, any of some classes. Each answer is a (class sets,) mask.

    With `implied`, which tells the classes that facts imply, the world is open: an individual may also have a class
    that it is not known to have.
    """

    def __init__(self, taxonomy: Taxonomy, classes: Any, stated: Any, implied: "ClassMembers | None" = None) -> None:
        self.taxonomy, self.classes, self.stated = taxonomy, classes.tocsc(), stated.tocsc()
        self.implied, self.specific = implied, taxonomy.most_specific(classes) if implied else None
        self.having, self.meeting, self.clashing = cache(self._having), cache(self._meeting), cache(self._clashing)
        self.literal = self.having(LITERAL)

    def _having(self, *options: str | None) -> Array:
        wanted = widened(options)
        if wanted & ANYTHING:
            return np.ones(self.classes.shape[0], bool)
        return _any(self.classes, self.taxonomy.numbers(wanted))

    def _meeting(self, *options: str) -> Array:
        """As `having`, but a built-in class such as rdfs:Class is not tracked, so any individual may have it.

        In an open world so may one that has no class, or only more general ones, or that fits a definition.
        """
        met = self._may_have(*options)
        if self.implied and self.taxonomy.definitions:
            below = self.taxonomy.above[:, self.taxonomy.numbers(options)].nonzero()[0]
            for c in self.taxonomy.definitions.keys() & below.tolist():
                is_possible = np.any([self._may_fit(each) for each in self.taxonomy.definitions[c]], 0)
                met = met | (is_possible & _any(self.implied.classes, [c]))
        return met

    def _may_fit(self, definition: Expression) -> Array:
        """By the classes that it names. The facts that it asks for may only be missing."""
        match definition:
            case str():
                return self._may_have(definition)
            case ["all" | "any" as operator, *operands] if operands:
                return (np.all if operator == "all" else np.any)([self._may_fit(each) for each in operands], 0)
        return ~self.literal

    def _may_have(self, *options: str) -> Array:
        untracked = any(c.startswith(BUILT_IN) and c != NOTHING and not is_datatype(c) for c in options)
        met = self.having(*options) | (untracked & ~self.literal)
        if self.specific is None or all(map(is_datatype, options)):
            return met
        more_general = self.taxonomy.above[self.taxonomy.numbers(options)].sum(axis=0) > 0
        return met | (~self.literal & (self.specific @ ~more_general == 0))

    def _clashing(self, *options: str) -> Array:
        """Disjoint with every one of the classes.

        A class set that is stated to have one of them is not: whatever made it inconsistent is at fault instead.
        """
        taxonomy, numbers = self.taxonomy, self.taxonomy.numbers(options)
        if not taxonomy.disjoint.nnz or len(numbers) < len(options):
            return np.zeros(self.classes.shape[0], bool)
        clash = ~_any(self.stated, numbers)
        for c in numbers:
            clash &= _any(self.classes, (taxonomy.above[[c]] @ taxonomy.disjoint).indices)
        return clash


def _any(classes: Any, wanted: Iterable[int]) -> Array:
    """Which lines of a matrix that is stored by column have any of these columns."""
    found = np.zeros(classes.shape[0], bool)
    for c in wanted:
        found[classes.indices[classes.indptr[c] : classes.indptr[c + 1]]] = True
    return found
