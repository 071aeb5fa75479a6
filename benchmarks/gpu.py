"""The checks that need a GPU: the CUDA tests, and the speed of the sampler, the default recipe and the paper's.

KGFUZZY_SHARED=DIR python benchmarks/gpu.py [--triples 10000000] [--skip-tests]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import torch
from generate import generate

import kgfuzzy
from kgfuzzy.embedding import devices
from kgfuzzy.embedding.recipes import resolved
from kgfuzzy.embedding.trainer import Trainer
from kgfuzzy.graph.view import View
from kgfuzzy.training.train import train

ROOT = Path(__file__).parents[1]
WORK = ROOT / "benchmarks" / "work"


def seconds(work, repeats=5):
    """The median, after one run to warm up."""
    times = []
    for repeat in range(repeats + 1):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work(repeat)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return median(times[1:])


def large(triples):
    data = kgfuzzy.open(WORK / "gpu", f"generated-{triples}")
    if not data.fingerprint():
        WORK.mkdir(exist_ok=True)
        generate(WORK / f"gpu-{triples}.nt", triples)
        data.load(WORK / f"gpu-{triples}.nt")
    return data.graph()


def aifb():
    data, folder = kgfuzzy.open(WORK / "gpu", "aifb"), Path(os.environ["KGFUZZY_SHARED"]) / "data" / "aifb"
    data.load(
        folder / "ontology.ttl",
        folder / "types.nt.gz",
        **{part: folder / f"{part}.nt.gz" for part in ("train", "valid", "test")},
    )
    return data.graph()


def measure_large(graph, device):
    trainer = Trainer(View(graph, complete=False), resolved(), device)
    row, kept, _ = trainer.facts[torch.randint(len(trainer.facts), (2**18,), device=device)].T
    for label, known in (("", ()), (", none a training fact", (row, kept))):
        rate = len(row) * 64 / seconds(lambda _, known=known: trainer.sampler.draw(row, 64, *known))
        print(f"| Fuzzy negatives a second{label} | {rate / 1e6:,.0f} million |", flush=True)
    rate = len(graph.train) / seconds(trainer.epoch, 3)
    print(
        f"| Facts a second, default recipe, {len(graph.train):,} training facts | {rate / 1e6:.1f} million |",
        flush=True,
    )


def measure_paper(graph, device):
    settings = resolved("paper", sampler="bernoulli")
    print(
        f"| The paper's setting 1 on AIFB, 100 epochs | {seconds(lambda _: train(graph, settings, device), 1):.2f} s |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", type=int, default=10_000_000)
    parser.add_argument("--skip-tests", action="store_true")
    options, device = parser.parse_args(), devices.chosen("cuda")
    if not options.skip_tests:
        tests = [f"tests/test_{name}.py" for name in ("sampler", "ranking", "training")]
        subprocess.run([sys.executable, "-m", "pytest", "-q", "-k", "cuda", *tests], cwd=ROOT, check=True)
    print(f"| {torch.cuda.get_device_name()}, torch {torch.__version__} | Measured |\n|---|---|")
    measure_paper(aifb(), device)
    with devices.tuned():
        measure_large(large(options.triples), device)


if __name__ == "__main__":
    main()
