"""From a prepared graph to a trained model: the embedding, its refit, the evidence and the probabilities."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from kgfuzzy.arrays import Array
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.evidence import fitting, mining
from kgfuzzy.evidence.blend import EVIDENCE, priors
from kgfuzzy.evidence.calibration import calibrate
from kgfuzzy.learning import devices, schedule
from kgfuzzy.learning.models import MODELS
from kgfuzzy.learning.recipes import Settings
from kgfuzzy.learning.trainer import Trainer
from kgfuzzy.progress import bar
from kgfuzzy.statistics.graph import Graph, Scope
from kgfuzzy.trained import Instance, Trained

REFIT_EPOCHS = 3
FITTED = 50_000_000  # predicates x entities, up to which every predicate gets weights of its own


def train(
    graph: Graph, settings: Settings, device: torch.device, checkpoint: Path | None = None, resume: bool = False
) -> Trained:
    """Under torchrun every process calls this, and only the first one's result has the evidence."""
    if not graph.entities:
        raise KgfuzzyError(
            "The dataset has neither facts nor typed individuals to learn from. Load some beside the schema."
        )
    start = time.monotonic()
    with devices.tuned():
        evaluated, complete, summary = _embed(Scope(graph, complete=False), settings, device, checkpoint, resume)
    kinds = list(EVIDENCE) if settings.evidence else []
    trained = Trained(graph, settings, evaluated, complete, priors(2 * len(graph.predicates), kinds), summary=summary)
    if kinds and devices.processes()[0] == 0:
        with bar("Weighing the evidence"):
            seen, everything = trained.contexts
            evaluated.rules |= mining.mine(seen, np.flatnonzero(graph.targets).tolist(), settings.seed)
            if settings.refit:
                complete.rules |= mining.recount(everything, evaluated.rules)
            if len(valid := _validation(graph)):
                trained.weights = fitting.fit(trained.blend(device=device), valid, settings.seed)
    summary["seconds"] = time.monotonic() - start
    return trained


def calibrated(trained: Trained) -> Trained:
    if trained.calibration is None:
        with bar("Calibrating"):
            settings, valid = trained.settings, _validation(trained.graph)
            found = calibrate(trained.blend(), valid, settings.missing_share, settings.seed)
            trained.calibration, missing, trained.summary["calibration"] = found
            trained.summary["missing_share"] = dict(zip(trained.graph.predicates, (missing / (1 + missing)).tolist()))
    return trained


def _validation(graph: Graph) -> Array:
    """Each predicate costs passes over all entities, so on a vast graph the smaller ones keep the shared weights."""
    facts = graph.held_out("valid")
    largest = np.argsort(-np.bincount(facts[:, 1]), kind="stable")[: max(FITTED // graph.entities, 50)]
    return facts[np.isin(facts[:, 1], largest)]


def _embed(
    scope: Scope, settings: Settings, device: torch.device, checkpoint: Path | None, resume: bool
) -> tuple[Instance, Instance, dict[str, Any]]:
    if not len(scope.facts):  # a graph of types alone
        width = settings.dimension // (1 + MODELS[settings.model].angles)
        blank = Instance(
            np.zeros((scope.entities, settings.dimension), np.float32), np.zeros((scope.rows, width), np.float32), {}
        )
        return blank, blank, {"history": []}
    trainer = Trainer(scope, settings, device)

    def instance() -> Instance:
        embedding = trainer.parameters.embedding()
        return Instance(embedding.entities.cpu().numpy(), embedding.relations.cpu().numpy(), {})

    history = schedule.run(trainer, checkpoint, resume)
    summary = {
        "history": history,
        "device": device.type,
        "uniform_fallbacks": float(trainer.sampler.fallbacks) / max(trainer.sampler.drawn, 1),
        "false_negatives": trainer.false_negatives(),
    }
    evaluated = instance()
    if not settings.refit:
        return evaluated, evaluated, summary
    with bar("Absorbing the held-out facts", REFIT_EPOCHS) as advance:
        trainer.learn_from(Scope(scope.graph, complete=True))
        for epoch in range(min(REFIT_EPOCHS, settings.epochs)):
            trainer.epoch(len(history) + epoch)
            advance()
    return evaluated, instance(), summary
