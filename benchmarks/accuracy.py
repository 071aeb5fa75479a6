"""Measures the figures of docs/accuracy.md.

KGFUZZY_SHARED=DIR python benchmarks/accuracy.py [ranking] [renaming] [evidence] [recovery] [errors]
"""

import argparse
import os
import random
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import kgfuzzy
from kgfuzzy import reading, terms
from kgfuzzy.evidence import fitting
from kgfuzzy.evidence.blend import EMBEDDING, EVIDENCE, priors
from kgfuzzy.learning.ranking import ranks
from kgfuzzy.sources.sorting import sort
from kgfuzzy.statistics.graph import Known, questions

DATA = Path(os.environ["KGFUZZY_SHARED"]) / "data"
RAW = {"aifb": DATA / "raw" / "aifb.n3.gz", "mutag": DATA / "raw" / "mutag.nt.gz"}
SPLIT = ("train", "valid", "test")


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def header(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def files(name):
    return {path.name.split(".")[0]: path for path in (DATA / name).iterdir() if "LICENSE" not in path.name}


def loaded(work, paths):
    data = kgfuzzy.open(tempfile.mkdtemp(dir=work))
    data.load(*(path for part, path in paths.items() if part not in SPLIT), **{part: paths.get(part) for part in SPLIT})
    return data


def written(work, triples):
    path = Path(tempfile.mkdtemp(dir=work)) / "graph.nt"
    path.write_text(terms.lines(triples), encoding="utf-8")
    return path


def bare(trained):
    return replace(trained, weights=priors(2 * len(trained.graph.predicates), []))


def mrr(trained, facts):
    graph = trained.graph
    known = Known(np.concatenate([graph.train, graph.valid, graph.test]), graph.entities)
    return float(np.mean(1 / ranks(trained.blend().scores, questions(facts), known)))


def ranking(work, options):
    header("Graph", "Embedding", "Blend", "Blend, each seed", "Blend, entities seen in train", "Hits@10")
    for name in options.graphs:
        data, found = loaded(work, files(name)), []
        for seed in range(options.seeds):
            model = data.train(seed=seed, refit=False)
            metrics = model.evaluate()
            found.append(
                [
                    mrr(bare(model.trained), model.trained.graph.test),
                    *(metrics[a][b] for a, b in (("micro", "mrr"), ("seen", "mrr"), ("micro", "hits@10"))),
                ]
            )
        means = np.mean(found, 0).tolist()
        row(name, *means[:2], ", ".join(f"{run[1]:.3f}" for run in found), *means[2:])


def renaming(work, options):
    header("Graph", "Blend, with every individual's IRI replaced at random")
    for name in (name for name in options.graphs if name in RAW):
        parts = {part: reading.read(path, shares_labels=True).triples for part, path in files(name).items()}
        chance = random.Random(0)
        individuals = sorted(
            {term for part in SPLIT for s, _, o in parts[part] for term in (s, o) if not terms.is_literal(term)}
        )
        names = {term: f"<http://example.org/{chance.getrandbits(80):x}>" for term in individuals}
        paths = {
            part: written(work, [(names.get(s, s), p, names.get(o, o)) for s, p, o in triples])
            for part, triples in parts.items()
        }
        row(name, loaded(work, paths).train(refit=False).evaluate()["micro"]["mrr"])


def evidence(work, options):
    """Weights are fitted on one half of the validation facts, and measured on the other half's seen entities."""
    losses = defaultdict(list)
    for name in options.graphs:
        trained = loaded(work, files(name)).train(refit=False).trained
        graph = trained.graph
        valid = np.random.default_rng(0).permutation(graph.valid)[:4000]
        fitted, measured = valid[::2], valid[1::2][np.isin(valid[1::2, ::2], graph.train[:, ::2]).all(1)]
        for left_out in (None, EMBEDDING, *EVIDENCE):
            trial = replace(
                trained, weights=priors(2 * len(graph.predicates), [kind for kind in EVIDENCE if kind != left_out])
            )
            if left_out == EMBEDDING:
                trial.evaluated = replace(trial.evaluated, entities=0 * trial.evaluated.entities)
            trial.weights = fitting.fit(trial.blend(), fitted, 0)
            losses[left_out].append(mrr(trial, measured))
    header("Validation MRR", *options.graphs)
    row("everything", *losses[None])
    for kind in (EMBEDDING, *EVIDENCE):
        row(f"without {kind}", *(f"{less - whole:+.3f}" for less, whole in zip(losses[kind], losses[None])))


def raw(name):
    triples = reading.read(RAW[name]).triples
    return triples, sort(triples)


def hits(rows, wanted):
    return np.array([(found["subject"], found["predicate"], found["object"]) in wanted for found in rows])


def recovery(work, options):
    header(
        "Removed from raw MUTAG",
        "Right in the top 1,000",
        "Stated probability / share right, by block of 500",
        "Widest gap",
    )
    triples, parts = raw("mutag")
    for share in options.shares:
        removed = set(random.Random(options.seed).sample(sorted(parts["facts"]), round(share * len(parts["facts"]))))
        rows = loaded(work, {"graph": written(work, triples - removed)}).train().suggest(3000)
        right, stated = hits(rows, removed), np.array([found["probability"] for found in rows])
        blocks = [(stated[at : at + 500].mean(), right[at : at + 500].mean()) for at in range(0, len(rows), 500)]
        row(
            f"{share:.0%}",
            right[:1000].sum(),
            ", ".join(f"{a:.2f} / {b:.2f}" for a, b in blocks),
            float(max(abs(a - b) for a, b in blocks)),
        )
    triples, parts = raw("aifb")
    authors = sorted(fact for fact in parts["facts"] if fact[1].endswith("#author>"))
    removed = set(random.Random(options.seed).sample(authors, 300))
    rows = loaded(work, {"graph": written(work, triples - removed)}).train().suggest(1000)
    print(f"\nOf 300 author facts removed from raw AIFB, {hits(rows, removed).sum()} are in the top 1,000.")


def errors(work, options):
    header("Graph", "200 planted errors", "In the top 400 of check")
    for name in RAW:
        triples, parts = raw(name)
        classes, objects, chance = defaultdict(set), defaultdict(set), random.Random(options.seed)
        for s, _, c in parts["types"]:
            classes[s].add(c)
        links, typed = sorted(fact for fact in parts["facts"] if fact[2] in classes), sorted(classes)
        for _, p, o in links:
            objects[p].add(o)
        taken = {p: set().union(*(classes[o] for o in found)) for p, found in objects.items()}
        for kind in ("object of a class that the predicate never takes", "object swapped within its class"):
            planted, replaced = set(), set()
            while len(planted) < 200:
                s, p, o = chance.choice(links)
                swapped = kind.endswith("its class")
                other = chance.choice(sorted(objects[p]) if swapped else typed)
                if (s, p, other) not in triples and (
                    classes[other] == classes[o] if swapped else not classes[other] & taken[p]
                ):
                    planted.add((s, p, other))
                    replaced |= {(s, p, o)} if swapped else set()
            rows = (
                loaded(work, {"graph": written(work, triples - replaced | planted)})
                .train(epochs=0, refit=False)
                .check(400)
            )
            row(name, kind, hits(rows, planted).sum())


def main():
    parts = {part.__name__: part for part in (ranking, renaming, evidence, recovery, errors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--graphs", nargs="+", default=["aifb", "mutag", "arco", "wn18rr"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="of the facts that are removed or planted")
    parser.add_argument("--shares", nargs="+", type=float, default=[0.1, 0.03, 0.25])
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as work:
            parts[part](work, options)


if __name__ == "__main__":
    main()
