"""Times the paper's setting 1 with TransE on the CPU: a whole run, each sampler's epoch, and the literal gates.

KGFUZZY_SHARED=DIR python benchmarks/paper.py
"""

import tempfile
import time
from statistics import median

import torch
from accuracy import files, header, loaded, row

from kgfuzzy.embedding import devices
from kgfuzzy.embedding.recipes import resolved
from kgfuzzy.embedding.strategies import STRATEGIES
from kgfuzzy.embedding.trainer import Trainer
from kgfuzzy.graph.view import View

VARIANTS = {name: {"sampler": name} for name in STRATEGIES} | {
    "bernoulli, --literals": {"sampler": "bernoulli", "literals": True}
}


def epochs(graph):
    """Each variant's median epoch. They take turns, so that a slow spell of the machine hits all alike."""
    trainers = {
        name: Trainer(View(graph, False), resolved("paper", **options), torch.device("cpu"))
        for name, options in VARIANTS.items()
    }
    times = {name: [] for name in trainers}
    with devices.tuned():
        for epoch in range(4):
            for name, trainer in trainers.items():
                start = time.perf_counter()
                trainer.epoch(epoch)
                times[name].append(time.perf_counter() - start)
    return {name: median(found[1:]) for name, found in times.items()}


def main():
    columns = []
    with tempfile.TemporaryDirectory() as work:
        for name in ("aifb", "mutag"):
            data = loaded(work, files(name))
            each = epochs(data.graph())
            start = time.perf_counter()
            data.train(recipe="paper", sampler="bernoulli", device="cpu").evaluate("paper", device="cpu")
            columns.append(
                [
                    f"{time.perf_counter() - start:.1f} s",
                    *(f"{value / each['bernoulli']:.2f}" for value in each.values()),
                ]
            )
    header("", "AIFB", "MUTAG")
    for cells in zip(
        ["Train and rank, bernoulli", *(f"An epoch of {name}, against bernoulli" for name in VARIANTS)], *columns
    ):
        row(*cells)


if __name__ == "__main__":
    main()
