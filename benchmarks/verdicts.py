"""Times the recording of one verdict in a running process, on raw MUTAG, and checks that `suggest` honours it."""

import csv
import os
import statistics
import tempfile
import time
from pathlib import Path

import kgfuzzy

ENDS = ("subject", "predicate", "object")
VERDICTS = 40


def main():
    with tempfile.TemporaryDirectory() as folder:
        data, sheet = kgfuzzy.open(Path(folder) / "store"), Path(folder) / "verdict.csv"
        data.load(Path(os.environ["KGFUZZY_SHARED"]) / "data/raw/mutag.nt.gz")
        model = data.train(epochs=3)
        rows = [*model.suggest(top=VERDICTS // 2), *model.check(top=VERDICTS // 2)]
        triples, seconds = [tuple(row[end] for end in ENDS) for row in rows], []
        for number, triple in enumerate(triples):
            with sheet.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([(*ENDS, "verdict"), (*triple, ("accept", "reject")[number % 2])])
            start = time.perf_counter()
            data.review(sheet)
            seconds.append(time.perf_counter() - start)
        listed = {tuple(row[end] for end in ENDS) for row in model.suggest(top=200)}
        assert listed.isdisjoint(triples)
        print(f"median {1000 * statistics.median(seconds):.0f} ms, slowest {1000 * max(seconds):.0f} ms")


if __name__ == "__main__":
    main()
