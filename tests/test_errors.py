"""Bad input through the command line: a right result, or one clear message and the right exit status."""

import json
import math
import sys
from pathlib import Path

import pytest
from graphs import write

from kgfuzzy.cli import main

QUICK = ("--epochs", "2", "--dimension", "8", "--device", "cpu")


@pytest.fixture
def kgfuzzy(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder. Returns stdout if it should succeed, and otherwise stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("KGFUZZY_STORE", raising=False)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["kgfuzzy", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


@pytest.fixture
def graph(kgfuzzy):
    """A graph with no schema."""
    lines = (f':n{i} :knows :n{(i + 1) % 40} , :n{(i + 2) % 40} ; rdfs:label "Person {i}" .' for i in range(40))
    kgfuzzy("load", path := write(Path("graph.ttl"), "\n".join(lines)))
    return path


def test_a_missing_file(kgfuzzy):
    write(Path("graph.ttl"), ":a :p :b .")
    assert "grahp.ttl does not exist. Did you mean graph.ttl?" in kgfuzzy("load", "grahp.ttl", status=1)
    assert not Path("store").exists()


def test_a_syntax_error_names_file_and_line(kgfuzzy):
    Path("bad.ttl").write_text("@prefix : <http://e.org/> .\n:a :p :b .\n:a :p .\n")
    assert "bad.ttl, line 3" in kgfuzzy("run", "bad.ttl", status=1)


@pytest.mark.parametrize(
    "command",
    [
        "prepare",
        "stats",
        "stats support",
        "query triples",
        "list",
        "train",
        "evaluate",
        "predict -s a",
        "suggest",
        "check",
        "review verdicts.csv",
        "remove --all",
        "remove --source a.ttl",
        "remove --name a",
    ],
)
def test_a_mistyped_store_creates_nothing(kgfuzzy, tmp_path, command):
    assert "'stroe'" in kgfuzzy(*command.split(), "--store", "stroe", status=1)
    assert not list(tmp_path.iterdir())


def test_a_mistyped_dataset_names_the_others(kgfuzzy, graph):
    assert "(it has: default)" in kgfuzzy("stats", "--dataset", "defualt", status=1)
    assert [path.name for path in Path("store").iterdir()] == ["default"]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("load", 2, "nothing to load"),
        ("load --graph urn:g", 2, "--from URL"),
        ("load --train graph.ttl --test graph.ttl", 2, "different files"),
        ("load graph.ttl --base nowhere", 2, "absolute IRI"),
        ("load graph.ttl --dataset ../up", 2, "cannot be a name"),
        ("load graph.ttl --store graph.ttl", 1, "is a file"),
        ("load --example", 1, "--dataset example"),
        ("prepare --curation best", 2, "grouped, paper, none"),
        ("prepare --seed x", 2, "--seed"),
        ("prepare --ignore :knws", 1, "Did you mean: :knows?"),
        ("stats sizes", 2, "relations, duplicates"),
        ("query ASK{?s}", 1, "cannot be run"),
        ("query ASK{no:a?p?o}", 1, "cannot be run"),
        ("query triples --param graph", 2, "NAME=TERM"),
        ("query triples --timeout 0", 2, "above 0"),
        ("query triples --graph nowhere", 2, "Write an <IRI>"),
        ("query tripels", 1, "--list"),
        ("query tripels --describe", 2, "--list"),
        ("review absent.csv", 1, "absent.csv"),
        ("review graph.ttl", 1, "graph.ttl"),
        ("remove", 2, "--all"),
        ("suggest", 1, "kgfuzzy train"),
        ("train --model best", 2, "rotate"),
        ("lod", 2, "No such command"),
    ],
)
def test_exit_statuses(kgfuzzy, graph, command, status, message):
    assert message in kgfuzzy(*command.split(), status=status)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (":n1,:knows,:n5,maybe", "no verdict"),
        ("Persn 1,:knows,:n5,accept", "no entity"),
        ('"""a""",:knows,:n5,accept', "must be an IRI"),
        (":n1,:knows,:n4,reject", "another verdict"),
    ],
)
def test_a_bad_verdict_names_its_line_and_records_none(kgfuzzy, graph, row, message):
    Path("verdicts.csv").write_text(f"subject,predicate,object,verdict\n:n1,:knows,:n4,accept\n{row}\n")
    error = kgfuzzy("review", "verdicts.csv", status=1)
    assert "verdicts.csv, line 3" in error and message in error and "accepted" not in kgfuzzy("list")


def test_a_graph_with_no_schema_and_an_unknown_term(kgfuzzy, graph):
    assert json.loads(kgfuzzy("run", graph, *QUICK, "--format", "json"))["metrics"]["micro"]["mrr"] > 0
    assert "(no rows)" in kgfuzzy("stats", "constraints")
    assert "Person 7" in kgfuzzy("predict", "-s", "person 7", "-p", "knows")
    assert "Did you mean: Person 7" in kgfuzzy("predict", "-s", "Persn 7", "-p", "knows", status=1)
    assert "Did you mean: :knows" in kgfuzzy("predict", "-s", ":n7", "-p", ":know", status=1)


def test_a_schema_alone(kgfuzzy):
    assert "neither facts nor" in kgfuzzy("run", write(Path("o.ttl"), ":A rdfs:subClassOf :B ."), status=1)


@pytest.mark.parametrize("options", [(), ("--literals",)])
@pytest.mark.parametrize("name", ["clean.ttl", "labels.tsv", "odd-literals.ttl"])
def test_a_graph_too_small_to_split(kgfuzzy, shared, name, options):
    result = json.loads(kgfuzzy("run", shared / "inputs" / name, *QUICK, *options, "--format", "json"))
    findings = json.loads(kgfuzzy("check", "--format", "json"))
    assert result["metrics"] is None
    assert all(math.isfinite(row["probability"]) for row in result["suggestions"] + findings)
