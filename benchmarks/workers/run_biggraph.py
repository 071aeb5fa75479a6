"""Trains PyTorch-BigGraph. An epoch's time is the one that it reports, without its file traffic and checkpoints."""

import logging
import re
import tempfile
from pathlib import Path

import numpy as np
import torch
from job import Log, serve
from torchbiggraph.config import parse_config
from torchbiggraph.edgelist import EdgeList
from torchbiggraph.entitylist import EntityList
from torchbiggraph.graph_storages import FileEdgeStorage, FileEntityStorage, FileRelationTypeStorage
from torchbiggraph.model import make_model
from torchbiggraph.train import train_and_report_stats
from torchbiggraph.types import Side


class Stopwatch(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if found := re.search(r"Processed \d+ edges in ([\d.]+) s", record.getMessage()):
            self.seconds = float(found[1])


def flush_denormals() -> None:
    torch.set_flush_denormal(True)


def write(data: dict, path: str) -> None:
    subject, predicate, target = torch.from_numpy(data["train"]).T.contiguous()
    FileEntityStorage(path).save_count("all", 0, int(data["entities"]))
    FileRelationTypeStorage(path).save_count(int(data["predicates"]))
    edges = EdgeList(EntityList.from_tensor(subject), EntityList.from_tensor(target), predicate)
    FileEdgeStorage(path).save_edges(0, 0, edges)


def run(job: dict, data: dict, folder: Path) -> dict:
    path = tempfile.mkdtemp(dir=folder)
    write(data, path)
    config = parse_config(
        {
            "entity_path": path,
            "edge_paths": [path],
            "checkpoint_path": f"{path}/model",
            "entities": {"all": {"num_partitions": 1}},
            "relations": [{"name": "all", "lhs": "all", "rhs": "all", "operator": "translation"}],
            "dynamic_relations": True,
            "dimension": job["dimension"],
            "global_emb": False,
            "comparator": "l2",
            "loss_fn": "softmax",
            "lr": 0.1,
            "num_uniform_negs": job["negatives"],
            "num_batch_negs": job["chunk"],
            "batch_size": job["batch"],
            "num_epochs": job["epochs"],
            "workers": int(data["threads"]),
            "hogwild_delay": 0.0,
            "eval_fraction": 0.0,
        }
    )
    model, log, stopwatch = make_model(config), Log(job, folder), Stopwatch()
    logger = logging.getLogger("torchbiggraph")
    logger.handlers, logger.propagate = [stopwatch], False
    logger.setLevel(logging.INFO)

    def vectors() -> dict[str, np.ndarray]:
        sides = torch.stack([model.lhs_operators[0].translations, model.rhs_operators[0].translations], 1)
        entities = model.get_embeddings("all", Side.LHS)
        return {"entities": entities.detach().numpy(), "shifts": sides.flatten(0, 1).detach().numpy()}

    for _ in train_and_report_stats(config, model, subprocess_init=flush_denormals):
        if len(log.seconds) == 1:  # the first epoch's time includes the start of the worker processes
            log.seconds[0] = min(log.seconds[0], stopwatch.seconds)
        if log.epoch(stopwatch.seconds, vectors):
            break
    return log.result()


if __name__ == "__main__":
    serve(run)
