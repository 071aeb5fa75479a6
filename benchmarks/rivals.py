"""Runs PyTorch-BigGraph and PyKEEN in an environment of their own, and ranks the vectors that they hand back."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from common import HERE, WORK, note
from judge import Judge

from kgfuzzy.embedding.ranking import Scores
from kgfuzzy.graph.graph import Graph

ENVIRONMENT = HERE.parent / ".peers"
PYTHON = ENVIRONMENT / "bin" / "python"
PACKAGES = (
    ["torch==2.13.0"],  # first, or a peer would pick its build
    ["pykeen==1.11.1", "torchbiggraph==1.0.0", "setuptools<81"],  # torchbiggraph imports pkg_resources
)
BEHIND = 0.01  # checkpoints are ranked from the last backwards, until one is this far below the best


def install() -> None:
    stamp = ENVIRONMENT / "installed.json"
    if not stamp.exists() or stamp.read_text() != json.dumps(PACKAGES):
        note(f"Installing the peers in {ENVIRONMENT}")
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        for packages in PACKAGES:
            subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *packages], check=True, stdout=sys.stderr)
        stamp.write_text(json.dumps(PACKAGES))


@contextmanager
def finished(peer: str, graph: Graph, jobs: list[dict]) -> Iterator[tuple[list[dict], Path]]:
    """The results of the jobs, and the folder with their checkpoints."""
    install()
    with tempfile.TemporaryDirectory(dir=WORK) as name:
        folder = Path(name)
        sizes = {"entities": graph.entities, "predicates": len(graph.predicates), "threads": torch.get_num_threads()}
        splits = {"train": graph.train, "valid": graph.valid, "test": graph.test, "asked": graph.held_out("test")}
        np.savez(folder / "facts.npz", **sizes, **splits)
        (folder / "jobs.json").write_text(json.dumps(jobs))
        command = [PYTHON, HERE / "workers" / f"run_{peer}.py", folder]
        worker = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYSTOW_HOME": name})
        if worker.returncode:
            sys.exit(f"{peer} failed:\n{worker.stderr[-3000:]}")
        yield json.loads((folder / "results.json").read_text()), folder


def run(graph: Graph, peer: str, jobs: list[dict]) -> list[dict]:
    with finished(peer, graph, jobs) as (results, _):
        return results


def curve(graph: Graph, peer: str, job: dict) -> list[dict]:
    """Epochs, training seconds and MRR at the peer's later checkpoints, earliest first."""
    judge, points = Judge(graph), []
    with finished(peer, graph, [job]) as ([result], folder):
        for epochs in reversed(result["checkpoints"]):
            score = scorer(folder / f"{epochs}.npz")
            point = {"epochs": epochs, "seconds": sum(result["seconds"][:epochs])}
            points.insert(0, point | {"valid": judge.valid(score), "test": judge.test(score)})
            if points[0]["test"] < max(point["test"] for point in points) - BEHIND:
                break
    return points


def scorer(checkpoint: Path) -> Scores:
    """Both peers score by the Euclidean distance from the kept entity, once the row has shifted or turned it."""
    tables = {name: torch.from_numpy(table) for name, table in np.load(checkpoint).items()}
    entities = tables["entities"]

    def score(row: int, kept: np.ndarray) -> torch.Tensor:
        if "shifts" in tables:
            moved = entities[kept] + tables["shifts"][row]
        else:
            moved = (entities[kept].view(torch.cfloat) * tables["turns"][row].view(torch.cfloat)).view(torch.float)
        return torch.cdist(moved, entities).neg_()

    return score
