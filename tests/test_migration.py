"""A store that the release with format 1 wrote opens whole. That release's code comes from the git history."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest
from datasets import canonical, exported, verdicts
from graphs import part, review, triple_of

import kgfuzzy
from kgfuzzy import example
from kgfuzzy.sources.parts import SPLIT
from kgfuzzy.store.manifest import FORMAT

RELEASE = "b6107ba"
MORE = 'ex:desert ex:gauge [ ex:reads "05"^^xsd:int ; ex:site "north ridge" ] ; ex:size "01"^^xsd:long .\n'
SCRIPT = """
import csv, json, kgfuzzy
data = kgfuzzy.open("store")
data.load("zoo.ttl")
model = data.train(epochs=6)
rows = [*model.suggest(2), *model.check(2)]
rows += data.query("SELECT * { ?subject ?predicate ?object FILTER(?predicate IN (ex:reads, ex:size)) }")
words = ["accept", "reject", "accept", "reject", "reject", "reject"]
decided = [[row["subject"], row["predicate"], row["object"], word] for row, word in zip(rows, words)]
with open("verdicts.csv", "w", newline="") as file:
    csv.writer(file).writerows([["subject", "predicate", "object", "verdict"], *decided])
data.review("verdicts.csv")
model = data.train()
for what in ("stated", "corrected", "deletions", "train", "valid", "test"):
    data.export(what, f"{what}.nt")
model.export("vectors", "vectors.npz")
json.dump({"decided": decided, "mrr": model.evaluate()["micro"]["mrr"]}, open("before.json", "w"))
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    code, folder = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("project")
    archive = subprocess.run(
        ["git", "archive", RELEASE, "kgfuzzy", "queries"], cwd=Path(__file__).parents[1], capture_output=True
    )
    if archive.returncode and not os.environ.get("CI"):
        pytest.skip(f"the commit {RELEASE} is not at hand")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(code)
    (folder / "zoo.ttl").write_text(example.turtle() + MORE)
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=folder, env=os.environ | {"PYTHONPATH": str(code)}, check=True)
    return folder


@pytest.fixture
def project(released, tmp_path):
    return shutil.copytree(released, tmp_path / "project")


def assert_has_the_same_triples_and_verdicts(data, project):
    for what in ("stated", "corrected", "deletions", *SPLIT):
        assert canonical(exported(data, what)) == canonical((project / f"{what}.nt").read_text())
    decided = json.loads((project / "before.json").read_text())["decided"]
    assert sorted([*triple_of(row), row["verdict"]] for row in verdicts(data)) == sorted(decided)


def test_it_is_read_without_being_written(project):
    def files():
        return {path: path.stat().st_mtime_ns for path in data.root.rglob("*")}

    data, before = kgfuzzy.open(project / "store"), json.loads((project / "before.json").read_text())
    untouched, model = files(), data.model()
    assert_has_the_same_triples_and_verdicts(data, project)
    model.export("vectors", project / "now.npz")
    with np.load(project / "vectors.npz") as old, np.load(project / "now.npz") as new:
        assert all(np.array_equal(old[name], new[name]) for name in old)
    assert model.evaluate()["micro"]["mrr"] >= before["mrr"] - 0.005
    listed = set(map(triple_of, [*model.suggest(top=50), *model.check(top=50)]))
    assert len(listed) > 50 and listed.isdisjoint(tuple(row[:3]) for row in before["decided"])
    assert "stale" not in str(data.list()) and files() == untouched


@pytest.mark.parametrize("step", ["review", "prepare"])
def test_a_writing_step_brings_it_to_the_present_format(project, step):
    data = kgfuzzy.open(project / "store")
    review(data) if step == "review" else data.prepare()
    with data.reading() as (_, manifest):
        assert manifest.format == FORMAT
    assert_has_the_same_triples_and_verdicts(data, project)
    assert data.model().suggest(top=3)


def test_loading_again_restores_the_spellings_and_keeps_the_verdicts(project):
    data = kgfuzzy.open(project / "store")
    assert '"05"' not in exported(data, "stated")
    data.load(project / "zoo.ttl")
    assert "orphaned" not in {row["status"] for row in verdicts(data)}
    assert all(text in exported(data, "deletions") for text in ('"05"', '"01"'))
    assert len(part(data, "aside:rejected")) == 3
