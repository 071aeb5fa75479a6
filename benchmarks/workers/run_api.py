"""Times calls of the API in one process, and prints a line of JSON after each."""

import json
import resource
import sys
import time
from functools import cache
from pathlib import Path

import kgfuzzy


def question(job: dict) -> dict[str, str]:
    """A subject and a predicate to predict for."""
    graph = kgfuzzy.open(job["store"]).graph()
    subject, predicate, _ = graph.triple(graph.held_out("train")[0])
    return {"subject": subject, "predicate": predicate}


def main(job: dict) -> None:
    data, folder = kgfuzzy.open(job["store"]), Path(job["store"]).parent
    model = cache(lambda: data.model())

    def run() -> None:
        fresh = kgfuzzy.open(folder / "run")
        fresh.load(*job["files"], **job["split"])
        fresh.train(**job["training"]).report()

    calls = {
        "load": lambda: data.load(*job["files"], **job["split"]),
        "prepare": lambda: data.prepare(),
        "stats": lambda: data.stats("relations"),
        "query": lambda: data.query(job["query"]),
        "train": lambda: data.train(**job["training"]),
        "evaluate": lambda: model().evaluate(),
        "predict": lambda: model().predict(**asked),
        "predict-again": lambda: model().predict(**asked),
        "suggest": lambda: model().suggest(),
        "check": lambda: model().check(),
        "export": lambda: model().export("vectors", folder / "vectors.npz"),
        "report": lambda: model().report(folder / "report.html"),
        "sample": lambda: data.sample(top=100),
        "list": lambda: data.list(),
        "run": run,
    }
    asked = None
    for command in job["commands"]:
        if command.startswith("predict") and not asked:
            asked = question(job)
            if command == "predict-again":
                calls["predict"]()
        start = time.perf_counter()
        calls[command]()
        seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(json.dumps({"seconds": seconds, "peak": peak}), flush=True)


if __name__ == "__main__":
    task = json.loads(sys.argv[1])
    main(task) if "commands" in task else print(json.dumps(question(task)))
