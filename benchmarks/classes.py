"""How right the suggested classes are for individuals whose stated classes were removed.

    python benchmarks/classes.py [--graphs aifb arco] [--seeds 1 2 3]

A suggested class is right if the full graph states or entails it.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from common import given, table

import kgfuzzy
from kgfuzzy import terms
from kgfuzzy.model import MOST
from kgfuzzy.preparing.schema import is_named
from kgfuzzy.sources.parts import STATED
from kgfuzzy.terms import TYPE, Triple

REMOVED = 0.1
LEAST = 0.9


def files(name: str) -> list[str]:
    schema, split = given(name)
    return [str(Path(schema[0]).parents[1] / "raw" / "aifb.n3.gz")] if name == "aifb" else [*schema, *split.values()]


def full_graph(name: str, folder: Path) -> tuple[set[Triple], set[Triple], set[Triple]]:
    """Every stated triple, the individuals' stated classes, and their stated or entailed ones."""
    data = kgfuzzy.open(folder, "full")
    data.load(*files(name))
    with data.reading() as (store, _):
        stated = {triple for part in STATED for triple in store.triples(part)}
        types = {triple for triple in store.triples("types") if is_named(triple[2])}
    data.prepare()
    with data.reading() as (store, _):
        return stated, types, types | {triple for triple in store.triples("inferred") if triple[1] == TYPE}


def measure(name: str, seeds: Sequence[int], folder: Path) -> Iterator[list[object]]:
    stated, types, true = full_graph(name, folder)
    individuals = sorted({s for s, _, _ in types})
    for seed in seeds:
        stripped = set(Random(seed).sample(individuals, round(REMOVED * len(individuals))))
        path = folder / "stripped.nt"
        path.write_text(terms.lines(stated - {triple for triple in types if triple[0] in stripped}), encoding="utf-8")
        data = kgfuzzy.open(folder, f"seed{seed}")
        data.load(path)
        rows = data.train(epochs=0, evidence=False).suggest(MOST, "rdf:type", LEAST)
        rows = [row for row in rows if row["subject"] in stripped]
        right = sum((row["subject"], TYPE, row["object"]) in true for row in rows)
        served = len({row["subject"] for row in rows})
        yield [name, seed, f"{len(stripped):,}", f"{served:,}", f"{len(rows):,}", f"{right / max(len(rows), 1):.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--graphs", nargs="+", choices=["aifb", "arco"], default=["aifb", "arco"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    options, rows = parser.parse_args(), []
    for name in options.graphs:
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(name, options.seeds, Path(folder))
    header = ["Graph", "Seed", "Individuals stripped", "With a suggestion", "Classes suggested", "Right"]
    table(f"Classes suggested at probability {LEAST} or more", header, rows)


if __name__ == "__main__":
    main()
