"""The one evaluator that ranks kgfuzzy and its peers."""

import numpy as np

from kgfuzzy.embedding.ranking import Scores, ranks
from kgfuzzy.graph.directions import questions
from kgfuzzy.graph.graph import Graph
from kgfuzzy.graph.index import FactIndex

VALIDATION = 3000  # questions, the same for everyone


class Judge:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def valid(self, score: Scores) -> float:
        """MRR on a sample of the validation set, filtered against train and valid."""
        asked = np.random.default_rng(0).permutation(questions(self.graph.held_out("valid")))[:VALIDATION]
        return self._mrr(score, asked, self.graph.train, self.graph.valid)

    def test(self, score: Scores) -> float:
        """MRR on the whole test set, filtered against train, valid and test."""
        graph = self.graph
        return self._mrr(score, questions(graph.held_out("test")), graph.train, graph.valid, graph.test)

    def _mrr(self, score: Scores, asked: np.ndarray, *known: np.ndarray) -> float:
        return float(np.mean(1 / ranks(score, asked, FactIndex(np.concatenate(known), self.graph.entities))))
