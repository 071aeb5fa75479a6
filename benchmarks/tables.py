"""Times `load` on the same triples as CSV and as N-Triples: python benchmarks/tables.py [ROWS]"""

import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from kgfuzzy import terms


def main(count: int = 1_000_000) -> None:
    chance = random.Random(0)
    rows = [tuple(f"{kind}_{chance.randrange(size)}" for kind, size in SIZES) for _ in range(count)]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "graph.csv").write_text("subject,predicate,object\n" + "".join(",".join(row) + "\n" for row in rows))
        (folder / "graph.nt").write_text(terms.lines(tuple(map(terms.named, row)) for row in rows))
        for name in ("graph.csv", "graph.nt"):
            command = [sys.executable, "-m", "kgfuzzy", "load", name, "--store", f"{name}.store"]
            _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
            assert not status
            print(f"{name}: {usage.ru_utime + usage.ru_stime:.1f} CPU seconds, {usage.ru_maxrss / 1e6:.2f} GB")


SIZES = (("entity", 200_000), ("relation", 50), ("entity", 200_000))

if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
