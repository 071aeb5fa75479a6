"""The three comparisons with the peers. Each prints a table in which a ratio above 1 favours kgfuzzy."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any

import ours
import rivals
from common import WORK, given, keep, note, recall, table

import kgfuzzy
from kgfuzzy.embedding import recipes
from kgfuzzy.graph.graph import Graph

PEERS = {"biggraph": "PyTorch-BigGraph", "pykeen": "PyKEEN"}
BEST = {
    "biggraph": {"dimension": 128, "negatives": 128, "chunk": 50, "batch": 1000, "epochs": 30},
    "pykeen": {"model": "rotate", "dimension": 128, "negatives": 16, "batch": 1024, "epochs": 100},
}
EPOCHS = 4  # of which the quickest counts
SAMPLE = 1024  # facts in an epoch of PyKEEN with as many negatives as the others
NEAR = 0.005  # of MRR


@cache
def prepared(name: str) -> Graph:
    data, (others, split) = kgfuzzy.open(WORK / "peers" / "store", name), given(name)
    try:
        return data.graph()
    except kgfuzzy.KgfuzzyError:
        data.load(*others, **split)
        return data.graph()


def measured(options: Namespace, part: str, name: str, who: str, measure: Callable[..., Any], *terms: Any) -> Any:
    """`measure(graph, *terms)`, or its saved result."""
    graph, path = prepared(name), WORK / "peers" / f"{part}-{name}-{who}-{options.threads}.json"
    sizes = [graph.entities, *map(len, (graph.train, graph.valid, graph.held_out("test")))]
    key = [sizes, *(asdict(term) if isinstance(term, recipes.Settings) else term for term in terms)]
    if who not in options.again and (saved := recall(path, key)) is not None:
        return saved
    note(f"{part}: {who} on {name}")
    return keep(path, key, measure(graph, *terms))


def throughput(options: Namespace) -> None:
    """A fact trains both of its sides. Each peer runs at two batch sizes, and the quicker counts."""
    settings, rows = recipes.resolved(), []
    for name in options.graphs:
        own = measured(options, "throughput", name, "kgfuzzy", ours.epochs, settings, EPOCHS)
        facts, chunk = len(prepared(name).train), own["chunk"]
        negatives, speed = settings.negatives + chunk - 1, facts / min(own["seconds"])
        matched = {
            "biggraph": ({"negatives": settings.negatives, "chunk": chunk, "epochs": EPOCHS - 1}, (1024, 4096)),
            "pykeen": ({"model": "rotate", "negatives": negatives, "facts": SAMPLE, "epochs": 2}, (128, 512)),
        }
        rows.append([name, negatives, f"{speed:,.0f}"])
        for peer in options.peers:
            job, batches = matched[peer]
            jobs = [job | {"dimension": settings.dimension, "batch": batch} for batch in batches]
            results = measured(options, "throughput", name, peer, rivals.run, peer, jobs)
            theirs = job.get("facts", facts) / min(min(result["seconds"]) for result in results)
            rows[-1] += [f"{theirs:,.0f}", f"{speed / theirs:.1f}"]
    header = ["Graph", "Negatives a side", "kgfuzzy", *(cell for p in options.peers for cell in (PEERS[p], "Ratio"))]
    table(f"Training facts per second, dimension {settings.dimension}", header, rows)


def race(options: Namespace) -> None:
    """A peer's time on a plateau flatters kgfuzzy, so the last column stops its clock once it is near its best."""
    rows = []
    for name in options.graphs:
        curves = [
            measured(options, "race", name, peer, rivals.curve, peer, BEST[peer] | {"budget": options.budget})
            for peer in options.peers
        ]
        goals = [max(curve, key=lambda point: point["test"]) for curve in curves]
        rungs = measured(options, "race", name, "kgfuzzy", ours.climb, goals, options.ladders)
        for peer, curve, goal in zip(options.peers, curves, goals):
            cut = goal is curve[-1] and goal["epochs"] < BEST[peer]["epochs"]
            rows.append([name, PEERS[peer], f"{goal['epochs']}{'*' * cut}", f"{goal['test']:.3f}"])
            rows[-1].append(f"{goal['seconds']:.1f}")
            if rung := ours.quickest(rungs, goal):
                near = next(point for point in curve if point["test"] >= goal["test"] - NEAR)
                rows[-1] += [f"{rung['ladder']}, {rung['epochs']}", f"{rung['test']:.3f}", f"{rung['seconds']:.2f}"]
                rows[-1] += [f"{point['seconds'] / rung['seconds']:.1f}" for point in (goal, near)]
            else:
                rows[-1] += ["not reached", "", "", "", ""]
    header = ["Graph", "Peer", "Epochs", "MRR", "Seconds", "kgfuzzy, epochs", "MRR", "Seconds", "Ratio"]
    title = f"Time to each peer's best test MRR (* still gaining after its {options.budget:g} s)"
    table(title, [*header, f"Ratio, peer within {NEAR}"], rows)


def paper(options: Namespace) -> None:
    """Always AIFB and PyKEEN. The time to rank does not depend on how long a model has trained."""
    transe, rotate = recipes.resolved("paper", sampler="bernoulli"), recipes.resolved()
    first = {"model": "transe", "dimension": transe.dimension, "negatives": transe.negatives, "batch": transe.batch}
    jobs = [
        first | {"epochs": EPOCHS, "rank": True},
        BEST["pykeen"] | {"dimension": rotate.dimension, "epochs": 1, "rank": True},
    ]
    theirs = measured(options, "paper", "aifb", "pykeen", rivals.run, "pykeen", jobs)
    own = [
        measured(options, f"paper-{settings.model}", "aifb", "kgfuzzy", ours.epochs, settings, job["epochs"], True)
        for settings, job in zip((transe, rotate), jobs)
    ]
    times = {
        "An epoch of setting 1": (min(own[0]["seconds"]), min(theirs[0]["seconds"])),
        "Ranking the test set, TransE with L1": (own[0]["ranking"], theirs[0]["ranking"]),
        "Ranking the test set, RotatE": (own[1]["ranking"], theirs[1]["ranking"]),
    }
    rows = [[task, f"{mine:.3f}", f"{other:.3f}", f"{other / mine:.1f}"] for task, (mine, other) in times.items()]
    table("Seconds on AIFB", ["Task", "kgfuzzy", "PyKEEN", "Ratio"], rows)
