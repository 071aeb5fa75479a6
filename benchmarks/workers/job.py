"""A peer's side of a run: jobs and facts come in through a folder, and times and vectors go back through it."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

GROWTH = 1.3  # of the epochs from one checkpoint to the next


class Log:
    """The seconds of each epoch, and checkpoints if the job has a budget."""

    def __init__(self, job: dict, folder: Path) -> None:
        self.job, self.folder = job, folder
        self.seconds: list[float] = []
        self.checkpoints: list[int] = []

    def epoch(self, seconds: float, vectors: Callable[[], dict[str, np.ndarray]]) -> bool:
        """Record an epoch. Returns whether it was the last."""
        self.seconds.append(seconds)
        done, budget = len(self.seconds), self.job.get("budget")
        last = done >= self.job["epochs"] or (done > 1 and sum(self.seconds) >= (budget or np.inf))
        if budget and (last or done >= GROWTH * max(self.checkpoints, default=0)):
            np.savez(self.folder / f"{done}.npz", **vectors())
            self.checkpoints.append(done)
        return last

    def result(self) -> dict:
        return {"seconds": self.seconds, "checkpoints": self.checkpoints}


def serve(run: Callable[[dict, dict, Path], dict]) -> None:
    folder = Path(sys.argv[1])
    data = dict(np.load(folder / "facts.npz"))
    results = [run(job, data, folder) for job in json.loads((folder / "jobs.json").read_text())]
    (folder / "results.json").write_text(json.dumps(results))
