"""The one checker. To add a constraint, list it in `CONSTRAINTS`."""

from functools import cached_property

import numpy as np

from kgfuzzy.arrays import Array
from kgfuzzy.graph.view import View
from kgfuzzy.rules.constraints import clashes, ends, keys, links, oddities, required
from kgfuzzy.rules.constraints.base import Constraint, Ontology, Triples, Violations

# The gravest first: a triple that breaks several is listed under the first.
CONSTRAINTS: list[type[Constraint]] = [
    ends.DisjointEnd,
    ends.WrongDatatype,
    ends.WrongValue,
    links.Cardinality,
    keys.Key,
    links.Irreflexive,
    links.Asymmetric,
    links.Excluded,
    links.Denied,
    ends.Domain,
    ends.Range,
    ends.Restriction,
    clashes.Clash,
    oddities.LiteralAmongIris,
    oddities.IriAmongLiterals,
    oddities.RareDatatype,
    oddities.Outlier,
    oddities.SharedValue,
    required.RequiredValue,
]


class Checker:
    def __init__(self, view: View) -> None:
        self.view, self.ontology = view, Ontology(view)
        self.constraints = [constraint(self.ontology) for constraint in CONSTRAINTS]

    def violations(self, triples: Array, contradictions_only: bool = False) -> list[Violations]:
        """What each of the (n, 3) triples breaks, stated or not. A stated one does not count against itself."""
        asked, found = Triples(triples), []
        for constraint in self.constraints:
            if constraint.is_contradiction or not contradictions_only:
                found += [violations for violations in constraint.violations(asked) if len(violations.positions)]
        return found

    @cached_property
    def stated(self) -> Array:
        """Every link, value and most specific class."""
        return np.concatenate([self.view.facts, self.view.graph.descriptions, self.view.class_triples])
