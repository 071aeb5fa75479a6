"""Measures the figures of docs/accuracy.md.

KGFUZZY_SHARED=DIR python benchmarks/accuracy.py [ranking] [renaming] [evidence] [recovery] [errors] [strangers]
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
from kgfuzzy.embedding.ranking import ranks
from kgfuzzy.graph.directions import questions
from kgfuzzy.graph.index import FactIndex
from kgfuzzy.judge.blend import EMBEDDING, Blend, prior_weights
from kgfuzzy.judge.evidence import EVIDENCE
from kgfuzzy.judge.weighing import weigh
from kgfuzzy.sources.sorting import sort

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


def bare(blend):
    return Blend(blend.evidence, blend.embedding, prior_weights(len(blend.view.directions), []))


def mrr(blend, facts):
    graph = blend.view.graph
    known = FactIndex(np.concatenate([graph.train, graph.valid, graph.test]), graph.entities)
    return float(np.mean(1 / ranks(blend.scores, questions(facts), known)))


def ranking(work, options):
    header("Graph", "Embedding", "Blend", "Blend, each seed", "Blend, entities seen in train", "Hits@10")
    for name in options.graphs:
        data, found = loaded(work, files(name)), []
        for seed in range(options.seeds):
            model = data.train(seed=seed, refit=False)
            metrics = model.evaluate()
            found.append(
                [
                    mrr(bare(model.trained.blend()), model.trained.graph.test),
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
        for left_out, value in ablations(loaded(work, files(name)).train(refit=False).trained.blend()):
            losses[left_out].append(value)
    header("Validation MRR", *options.graphs)
    row("everything", *(whole := losses.pop(None)))
    for left_out, values in losses.items():
        row(f"without {left_out}", *(f"{less - full:+.3f}" for less, full in zip(values, whole)))


def ablations(blend):
    graph = blend.view.graph
    valid = np.random.default_rng(0).permutation(graph.valid)[:4000]
    fitted, measured = valid[::2], valid[1::2][np.isin(valid[1::2, ::2], graph.train[:, ::2]).all(1)]
    for left_out in (None, EMBEDDING, *(each.name for each in EVIDENCE)):
        weights = prior_weights(len(blend.view.directions), [each for each in EVIDENCE if each.name != left_out])
        embedding = replace(blend.embedding, entities=blend.embedding.entities * (left_out != EMBEDDING))
        weights = weigh(Blend(blend.evidence, embedding, weights), fitted, 0).weights
        yield left_out, mrr(Blend(blend.evidence, embedding, weights), measured)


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


def strangers(work, options):
    """Facts whose object does not belong: by its classes or, where there are none, by the roles that it has."""
    header("Graph", "Of 100 planted facts, in the top 300 of check")
    for name in ("arco", "codex-s"):
        paths, chance = files(name), random.Random(options.seed)
        facts = sorted(fact for part in SPLIT for fact in reading.read(paths[part]).triples)
        marks, objects = defaultdict(set), defaultdict(set)
        for s, _, c in sort(reading.read(paths["types"]).triples)["types"] if "types" in paths else ():
            if not c.startswith(terms.BUILT_IN):
                marks[s].add(c)
        for s, p, o in facts:
            objects[p].add(o)
            if "types" not in paths:
                marks[s].add((p, "subject"))
                marks[o].add((p, "object"))
        taken = {p: set().union(*(marks.get(o, ()) for o in found)) for p, found in objects.items()}
        entities, planted = sorted(marks), set()
        while len(planted) < 100:
            s, p, _ = chance.choice(facts)
            if others := [entity for entity in entities if marks[entity].isdisjoint(taken[p])]:
                planted.add((s, p, chance.choice(others)))
        sources = {part: path for part, path in paths.items() if part not in SPLIT}
        data = loaded(work, sources | {"graph": written(work, [*facts, *planted])})
        row(name, hits(data.train(epochs=0, refit=False).check(300), planted).sum())


def main():
    parts = {part.__name__: part for part in (ranking, renaming, evidence, recovery, errors, strangers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--graphs", nargs="+", default=["aifb", "mutag", "arco", "wn18rr", "fb15k-237", "codex-s"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0, help="of the facts that are removed or planted")
    parser.add_argument("--shares", nargs="+", type=float, default=[0.1, 0.03, 0.25])
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as work:
            parts[part](work, options)


if __name__ == "__main__":
    main()
