"""A trained model as data, and the blend and the judge that it makes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from kgfuzzy.arrays import Array
from kgfuzzy.embedding.recipes import Settings
from kgfuzzy.embedding.vectors import Embedding, Geometry
from kgfuzzy.graph.graph import Graph
from kgfuzzy.graph.view import View
from kgfuzzy.judge.blend import Blend, EvidenceSet, Weights, prior_weights
from kgfuzzy.judge.calibration import calibrate
from kgfuzzy.judge.completeness import Completeness
from kgfuzzy.judge.cores import on_all_cores
from kgfuzzy.judge.evidence import EVIDENCE
from kgfuzzy.judge.judge import Judge
from kgfuzzy.judge.shares import Pin
from kgfuzzy.judge.weighing import FOLDS, weigh
from kgfuzzy.progress import bar
from kgfuzzy.rules.mining import mine
from kgfuzzy.rules.paths import PathRules, Paths
from kgfuzzy.rules.record import RecordRules

FITTED = 50_000_000  # predicates x entities, up to which every predicate gets weights of its own


class Vectors(NamedTuple):
    entities: Array
    relations: Array  # (directions, width)


class Ranker(NamedTuple):
    """What the blend has learnt."""

    paths: Paths
    weights: Weights
    without_fold: list[Weights]  # for the validation facts of each fold


class Scale(NamedTuple):
    """What turns the blend's scores into probabilities."""

    calibration: Array  # (predicates, features)
    pins: dict[int, Pin]  # by predicate


@dataclass
class Trained:
    """The ranker and the scale are fitted when they are first needed, unless the model came with them."""

    graph: Graph
    settings: Settings
    evaluated: Vectors  # have seen train alone
    complete: Vectors  # have then absorbed valid and test
    summary: dict[str, Any] = field(default_factory=dict)
    ranker: Ranker | None = None
    scale: Scale | None = None

    def blend(self, device: torch.device | None = None, without_fold: int | None = None) -> Blend:
        """The blend that has seen train alone, for the metrics and the raw scores."""
        ranker = self.fitted_ranker(device)
        weights = ranker.weights if without_fold is None else ranker.without_fold[without_fold]
        return Blend(self._on_train, self._embedding(self.evaluated, device), weights)

    def judge(self, graph: Graph | None = None, record: RecordRules | None = None) -> Judge:
        """The judge of all facts: those of its own graph, or of one with the same entities and predicates."""
        ranker, scale = self.fitted_ranker(), self.fitted_scale()
        evidence = self._on_all if graph is None or graph is self.graph else self._evidence(graph, complete=True)
        blend = Blend(evidence, self._embedding(self.complete), ranker.weights)
        return Judge(blend, Completeness(evidence, scale.pins, self.settings.missing_share), scale.calibration, record)

    def fitted_ranker(self, device: torch.device | None = None) -> Ranker:
        if self.ranker is None:
            weights = prior_weights(2 * len(self.graph.predicates), EVIDENCE if self.settings.evidence else [])
            ranker = Ranker({}, weights, [weights] * FOLDS)
            if self.settings.evidence:
                with bar("Weighing the evidence"):
                    targets = np.flatnonzero(self.graph.targets).tolist()
                    rules = mine(View(self.graph, complete=False), targets, self.settings.seed, on_all_cores)
                    self._on_train, ranker = EvidenceSet(rules), ranker._replace(paths=rules.paths)
                    if len(self._validation):
                        blend = Blend(self._on_train, self._embedding(self.evaluated, device), weights)
                        ranker = Ranker(rules.paths, *weigh(blend, self._validation, self.settings.seed))
            self.ranker = ranker
        return self.ranker

    def fitted_scale(self) -> Scale:
        if self.scale is None:
            blends, missing_share = (
                [self.blend(without_fold=fold) for fold in range(FOLDS)],
                self.settings.missing_share,
            )
            with bar("Calibrating"):
                directions = [self._on_all.view.narrow_direction(p) for p in self._largest.tolist()]
                alone = Completeness(self._on_all, {}, missing_share)
                found = zip(directions, on_all_cores(alone.pin, directions))
                pins = {direction.predicate: pin for direction, pin in found if pin}
                completeness = Completeness(self._on_all, pins, missing_share)
                calibration = calibrate(blends, completeness, self._validation, self.settings.seed)
            self.scale = Scale(calibration.weights, pins)
            self.summary["calibration"] = calibration.bins
            self.summary["missing_share"] = {
                self.graph.predicates[direction.predicate]: missing_share
                or completeness.missing(direction).quantile(0.5)
                for direction in directions
            }
        return self.scale

    @cached_property
    def _on_train(self) -> EvidenceSet:
        return self._evidence(self.graph, complete=False)

    @cached_property
    def _on_all(self) -> EvidenceSet:
        return self._evidence(self.graph, complete=True)

    def _evidence(self, graph: Graph, complete: bool) -> EvidenceSet:
        return EvidenceSet(PathRules(View(graph, complete), self.fitted_ranker().paths))

    def _embedding(self, vectors: Vectors, device: torch.device | None = None) -> Embedding:
        return Embedding(Geometry(self.settings), *(torch.as_tensor(table, device=device) for table in vectors))

    @cached_property
    def _largest(self) -> Array:
        """Each predicate costs passes over all entities, so on a vast graph only the largest are fitted."""
        graph = self.graph
        sizes = np.bincount(graph.train[:, 1], minlength=len(graph.predicates)) * graph.targets
        return np.argsort(-sizes, kind="stable")[: min(max(FITTED // graph.entities, 50), np.count_nonzero(sizes))]

    @cached_property
    def _validation(self) -> Array:
        return self.graph.valid[np.isin(self.graph.valid[:, 1], self._largest)]
