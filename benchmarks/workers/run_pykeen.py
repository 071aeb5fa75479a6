"""Trains PyKEEN with fused Adam and denormals flushed, and times its evaluator."""

import gc
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from job import Log, serve
from pykeen.evaluation import RankBasedEvaluator
from pykeen.losses import NSSALoss
from pykeen.models import Model, RotatE, TransE
from pykeen.training import SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

RANKING_BATCHES = (2, 8, 32)  # the quickest on a few facts ranks the test set
PROBE = 64


class Finished(Exception):
    pass


class Stopwatch(TrainingCallback):
    def __init__(self, log: Log) -> None:
        super().__init__()
        self.log, self.start = log, time.perf_counter()

    def vectors(self) -> dict[str, np.ndarray]:
        tables = {"entities": self.model.entity_representations, "turns": self.model.relation_representations}
        return {name: torch.view_as_real(table[0]()).flatten(1).detach().numpy() for name, table in tables.items()}

    def post_epoch(self, epoch: int, epoch_loss: float, **kwargs: object) -> None:
        if self.log.epoch(time.perf_counter() - self.start, self.vectors):
            raise Finished
        self.start = time.perf_counter()


def ranking(model: Model, data: dict) -> dict:
    known = [torch.from_numpy(data[part]) for part in ("train", "valid", "test")]

    def timed(facts: np.ndarray, batch: int) -> dict:
        start = time.perf_counter()
        found = RankBasedEvaluator().evaluate(
            model, torch.from_numpy(facts), batch_size=batch, additional_filter_triples=known, use_tqdm=False
        )
        return {"ranking": time.perf_counter() - start, "mrr": found.get_metric("mrr"), "ranking_batch": batch}

    return timed(data["asked"], min(RANKING_BATCHES, key=lambda size: timed(data["asked"][:PROBE], size)["ranking"]))


def run(job: dict, data: dict, folder: Path) -> dict:
    paper = job["model"] == "transe"
    facts = torch.from_numpy(np.random.default_rng(0).permutation(data["train"])[: job.get("facts")])
    factory = CoreTriplesFactory.create(
        facts, int(data["entities"]), int(data["predicates"]), create_inverse_triples=not paper
    )
    if paper:
        model = TransE(triples_factory=factory, embedding_dim=job["dimension"], scoring_fct_norm=1, random_seed=0)
    else:
        loss = NSSALoss(margin=6)
        model = RotatE(triples_factory=factory, embedding_dim=job["dimension"] // 2, loss=loss, random_seed=0)
    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer=torch.optim.Adam(model.get_grad_params(), lr=0.001 if paper else 0.01, fused=True),
        negative_sampler="bernoulli" if paper else "basic",
        negative_sampler_kwargs={"num_negs_per_pos": job["negatives"]},
        automatic_memory_optimization=False,
    )
    log = Log(job, folder)
    gc.freeze()  # PyKEEN collects garbage after each epoch, which would otherwise walk every imported module
    with suppress(Finished):
        loop.train(factory, job["epochs"], job["batch"], use_tqdm=False, pin_memory=False, callbacks=Stopwatch(log))
    return log.result() | (ranking(model, data) if job.get("rank") else {})


if __name__ == "__main__":
    torch.set_flush_denormal(True)  # before torch starts its threads, which inherit it
    serve(run)
