import csv
import io
import json
import shutil

import pytest
from graphs import part, sources_of
from typer.testing import CliRunner

import kgfuzzy
from kgfuzzy import example, terms
from kgfuzzy.cli import app

COLUMNS = ("subject", "predicate", "object")
SPLIT = ("train", "valid", "test")


class Project:
    """A folder with the example as a file, and a store beside it."""

    def __init__(self, folder):
        self.folder, self.file, self.data = folder, folder / "zoo.ttl", kgfuzzy.open(folder / "store")

    def __call__(self, *arguments):
        arguments = [*map(str, arguments), "--store", str(self.data.root)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def listed(self, command, top=200):
        rows = json.loads(self(command, "--top", top, "--format", "json"))
        return [tuple(map(row.get, COLUMNS)) for row in rows]

    def review(self, **verdicts):
        path = self.folder / "verdicts.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([(*COLUMNS, "verdict"), *((*fact, word) for word, fact in verdicts.items())])
        self("review", path)

    def split(self):
        self.data.prepare()
        return {fact: name for name in SPLIT for fact in part(self.data, name)}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("first"))
    project.file.write_text(example.turtle(), encoding="utf-8")
    project("run", project.file)
    return project


@pytest.fixture
def project(first_run, tmp_path):
    return Project(shutil.copytree(first_run.folder, tmp_path / "project"))


def test_the_loop(project):
    before, (rejected, accepted) = project.split(), project.listed("suggest")[:2]
    wrong = next(fact for fact in project.listed("check", 20) if fact[2] == f"<{example.EX}bananas>")
    project.review(reject=rejected, accept=accepted)
    text = project.file.read_text(encoding="utf-8")
    fixed = text.replace("ex:livesIn ex:bananas", "ex:livesIn ex:Alderbay_rainforest_house")
    assert fixed != text
    project.file.write_text(fixed, encoding="utf-8")
    project("run", project.file)

    assert not {rejected, accepted}.intersection(project.listed("suggest"))
    assert project.data.query(f"ASK {{ {' '.join(accepted)} }}") is True
    assert sources_of(project.data, accepted) == "accepted"
    assert wrong not in project.listed("check")
    after = project.split()
    others = before.keys() - {wrong}
    assert sum(before[fact] == after[fact] for fact in others) >= 0.95 * len(others)


def test_verdicts_on_findings_survive_retraining_and_can_be_undone(project):
    confirmed, deleted = project.listed("check", 2)
    project.review(accept=confirmed, reject=deleted)
    project("run", project.file, "--epochs", 1)
    assert not {confirmed, deleted}.intersection(project.listed("check"))
    assert confirmed in project.split() and deleted not in project.split()
    causes = {tuple(map(row.get, COLUMNS)): row["kind"] for row in project.data.model().check(100, summary=True)}
    assert causes[deleted] == "rejected" and confirmed not in causes

    project.review(undo=confirmed)
    project.review(undo=deleted)
    assert {confirmed, deleted} <= set(project.listed("check", 10))


def test_verdicts_on_suggestions_count_at_once_and_can_be_undone(project):
    first, second = project.listed("suggest", 2)
    project.review(reject=first, accept=second)
    assert not {first, second}.intersection(project.listed("suggest"))
    project.review(accept=first, undo=second)
    assert first in project.split() and second not in project.split()
    assert second in project.listed("suggest")


@pytest.mark.parametrize(
    ("encoding", "delimiter", "ending"),
    [("utf-8", ",", "\n"), ("utf-8-sig", ";", "\r\n")],
    ids=["plain", "spreadsheet"],
)
def test_printed_csv_is_a_file_of_verdicts(project, encoding, delimiter, ending):
    decided = {}
    for command, verdict in (("suggest", "Accept"), ("check", "reject ")):
        rows = list(csv.DictReader(io.StringIO(project(command, "--top", 10, "--format", "csv"))))
        for row in rows[:8]:
            row["verdict"] = verdict
        decided[command] = {tuple(map(row.get, COLUMNS)) for row in rows[:8]}
        path = project.folder / f"{command}.csv"
        with path.open("w", newline="", encoding=encoding) as file:
            writer = csv.DictWriter(file, rows[0], delimiter=delimiter, lineterminator=ending)
            writer.writeheader()
            writer.writerows(rows)
        project("review", path)
    assert any(terms.is_literal(o) for _, _, o in decided["check"])
    project.data.prepare()
    assert part(project.data, "source:accepted") == decided["suggest"]
    assert part(project.data, "aside:rejected") == {fact for fact in decided["check"] if fact[2]}
