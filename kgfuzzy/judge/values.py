"""Unstated values that are no entities: those that only describe, and literals that the graph does not hold."""

import numpy as np

from kgfuzzy.graph.triples import NONE
from kgfuzzy.judge.shares import ANY_MISSING, MissingShare
from kgfuzzy.rules.constraints.base import Ontology
from kgfuzzy.rules.paths import UNSEEN


class Values:
    def __init__(self, ontology: Ontology, missing_share: float | None) -> None:
        self.ontology, self.view = ontology, ontology.view
        self.missing = MissingShare(ANY_MISSING) if missing_share is None else MissingShare.known(missing_share)

    def probability(self, subject: int, predicate: int, value: int | None) -> float:
        """The subject lacks a value as often as its peers have one more, and it is this one as often as that recurs."""
        _, subjects, values = self.ontology.stated_by_predicate.get(predicate, NONE.T)
        degrees = np.bincount(subjects, minlength=self.view.entities)
        degree, of_peers = degrees[subject], degrees[self.view.peer_group == self.view.peer_group[subject]]
        rate = ((degree + 1) * (of_peers == degree + 1).sum() + 0.01) / (of_peers == degree).sum()
        return float(self.missing.probability(rate) * ((values == value).sum() + 0.5) / (len(values) + UNSEEN))
