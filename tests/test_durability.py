"""A store outlives a killed process, a full disk and a second command."""

import itertools
import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from graphs import e, loaded, review, write

import kgfuzzy
from kgfuzzy import KgfuzzyError
from kgfuzzy.embedding import schedule
from kgfuzzy.embedding.trainer import Trainer
from kgfuzzy.store.manifest import FORMAT, Manifest

# Children fork from a process that has the imports and has run nothing, so no thread of torch or RocksDB is lost.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["pytest", "kgfuzzy.model", "kgfuzzy.preparing", "rich.progress"])
QUICK = {"dimension": 8, "negatives": 4, "evidence": False, "device": "cpu"}
STEPS = {
    "load": lambda data: data.load(data.root.parent / "more.ttl"),
    "prepare": lambda data: data.prepare(seed=1),
    "train": lambda data: data.train(epochs=4, seed=1, **QUICK),
}


def facts(count, predicate):
    draw = random.Random(predicate)
    return "".join(f":n{draw.randrange(99)} :{predicate} :n{draw.randrange(99)} .\n" for _ in range(count))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    data = loaded(tmp_path_factory.mktemp("original"), ":p rdfs:range :C ." + facts(300, "p"))
    data.train(epochs=1, **QUICK)
    write(data.root.parent / "more.ttl", facts(2400, "q"))  # enough for the bulk loader
    return data.root.parent


@pytest.fixture
def data(original, tmp_path):
    return copied(original, tmp_path)


def copied(original, folder):
    return kgfuzzy.open(shutil.copytree(original, folder, dirs_exist_ok=True) / "store")


def state(data):
    """Every quad, and the model's vectors. The manifest records where the files lie, which differs between copies."""
    with data.reading() as (store, _):
        quads = frozenset(str(quad).replace(str(data.root.parent), "") for quad in store.database)
    return quads, data.model().trained.complete.entities.tobytes()


def after(step, original, folder):
    STEPS[step](data := copied(original, folder))
    return state(data)


@contextmanager
def child(function, *arguments):
    """A process that has begun to run the function, and is killed when the block ends."""
    ready, tell = FORKS.Pipe(duplex=False)
    process = FORKS.Process(target=begin, args=(tell, function, arguments))
    process.start()
    try:
        assert ready.poll(120)
        yield process
    finally:
        process.kill()
        process.join()


def begin(tell, function, arguments):
    schedule.CHECKPOINT_EVERY = 0
    tell.send(True)
    function(*arguments)


def finished(process):
    process.join(120)
    return process.exitcode


def run(step, root):
    STEPS[step](kgfuzzy.open(root))


@pytest.mark.parametrize("step", STEPS)
def test_a_kill_at_any_moment_leaves_the_old_state_or_the_new(original, tmp_path, step):
    data = copied(original, tmp_path / "whole")
    old = state(data)
    with child(run, step, data.root) as process:
        start = time.monotonic()
        assert finished(process) == 0
        seconds = time.monotonic() - start
    new, moments, killed = state(data), random.Random(0), 0
    assert new != old
    for attempt in itertools.count():
        data = copied(original, tmp_path / str(attempt))
        with child(run, step, data.root) as process:
            process.join(moments.random() * seconds)
        if process.exitcode == 0:  # too late to count
            seconds *= 0.9
            continue
        assert process.exitcode == -signal.SIGKILL and state(data) in (old, new)
        STEPS[step](data)
        assert state(data) == new
        if (killed := killed + 1) == 20:
            break


def run_until_rename(step, root, last):
    rename, count = Path.rename, itertools.count()

    def dying(path, target):
        result = rename(path, target)
        return os.kill(os.getpid(), signal.SIGKILL) if next(count) == last else result

    Path.rename = dying
    run(step, root)


@pytest.mark.parametrize("step", ["load", "train"])
def test_a_kill_within_the_switch(original, tmp_path, step):
    states = state(copied(original, tmp_path / "old")), after(step, original, tmp_path / "new")
    for last, expected in enumerate((0, 1, 1)):
        data = copied(original, tmp_path / str(last))
        with child(run_until_rename, step, data.root, last) as process:
            assert finished(process) == -signal.SIGKILL
        assert state(data) == states[expected]
        data.remove(model=data.model().name)
        assert not data.shelf.heads()
        data.remove(everything=True)
        assert data.fingerprint() is False


def test_a_half_written_checkpoint_is_harmless(data):
    with data.shelf.training(data.model().name) as checkpoint:
        checkpoint.with_suffix(".draft").write_bytes(b"half")
    STEPS["train"](data)


def test_a_failed_step_whose_traceback_is_kept_blocks_no_other(data):
    with pytest.raises(ZeroDivisionError), data.store.writing() as store:
        unfinished = store.triples("train")
        raise ZeroDivisionError
    STEPS["load"](data)
    assert unfinished


def run_out_of_space(step, root, limit):
    if limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    with pytest.raises(OSError):
        run(step, root)


@pytest.fixture
def disk(tmp_path):
    """A small file system where one may be mounted, and otherwise a plain folder."""
    (folder := tmp_path / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder], capture_output=True)
    yield folder
    if folder.is_mount():
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("step", STEPS)
def test_a_full_disk(original, disk, tmp_path, step):
    data, filler = copied(original, disk), disk / "filler"
    old = state(data)
    for room in (0, 8192) if step == "train" else (0, 8192, 200_000):
        if disk.is_mount():
            filler.write_bytes(bytes(shutil.disk_usage(disk).free - room))
        with child(run_out_of_space, step, data.root, None if disk.is_mount() else room // 8 + 1) as process:
            assert finished(process) == 0
        assert state(data) == old
        filler.unlink(missing_ok=True)
    STEPS[step](data)
    assert state(data) == after(step, original, tmp_path / "new")


def test_a_resumed_run_equals_an_uninterrupted_one(data, monkeypatch):
    whole, epoch, begun = data.train("whole", epochs=8, **QUICK), Trainer.epoch, []

    def interrupted(trainer, number):
        begun.append(number)
        if begun == [0, 1, 2, 3, 4]:
            raise KeyboardInterrupt
        time.sleep(0.1)  # a checkpoint is due only after 20 times what the last one took
        return epoch(trainer, number)

    monkeypatch.setattr(schedule, "CHECKPOINT_EVERY", 0)
    monkeypatch.setattr(Trainer, "epoch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        data.train("cut", epochs=8, **QUICK)
    with pytest.raises(KgfuzzyError, match="other data or settings"):
        data.train("cut", epochs=9, resume=True, **QUICK)
    resumed = data.train("cut", epochs=8, resume=True, **QUICK)
    assert begun[5] > 0 and resumed.evaluate()["micro"] == whole.evaluate()["micro"]
    assert np.array_equal(resumed.trained.complete.entities, whole.trained.complete.entities)


def load_slowly(root, path):
    data = kgfuzzy.open(root)
    with data.store.reading():
        path.with_suffix(".locked").touch()
        time.sleep(2)
        data.load(path)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_second_writer_says_that_it_waits_and_loses_nothing(data, tmp_path, capsys):
    second = write(tmp_path / "second.ttl", ":a :r :second .")
    with child(load_slowly, data.root, write(tmp_path / "first.ttl", ":a :r :first .")) as process:
        until((tmp_path / "first.locked").exists)
        data.load(second)
        assert finished(process) == 0
    assert "Waiting for another kgfuzzy command" in capsys.readouterr().err
    assert {row["o"] for row in data.query("SELECT ?o { :a :r ?o }")} == {e("first"), e("second")}


def train_on(root):
    kgfuzzy.open(root).train("long", epochs=10**6, patience=0, **QUICK)


def test_the_store_is_free_while_a_model_trains(data, capsys):
    with child(train_on, data.root) as process:
        until(lambda: any(data.shelf.folder.glob("*.checkpoint")))
        assert data.query("ASK { ?x a :C }")
        STEPS["load"](data)
        assert process.is_alive() and "Waiting" not in capsys.readouterr().err


def test_a_stale_model_and_split_are_noticed(data, tmp_path, capsys):
    def notes():
        return {row["kind"]: row["notes"] for row in data.list()}

    data.load(tmp_path / "graph.ttl")
    assert "stale" not in notes()["model"]
    data.load(write(tmp_path / "new.ttl", ":n1 :p :newcomer ."))
    assert notes()["dataset"] == "not prepared" and "stale" in notes()["model"]
    data.model().evaluate()
    assert "The data has changed" in capsys.readouterr().err
    assert e("newcomer") in data.train(epochs=1, **QUICK).entities and "stale" not in notes()["model"]


def test_a_newer_format_is_refused_by_name(data):
    (head,) = data.shelf.folder.glob("*/model.json")
    head.write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(KgfuzzyError, match=f"model '{head.parent.name}' has format version {FORMAT + 1}.*Upgrade"):
        data.model()
    assert f"format version {FORMAT + 1}" in data.list()[-1]["notes"]
    with data.store.writing() as store:
        store.record(Manifest(format=FORMAT + 1))
    for step in (*STEPS.values(), lambda data: data.query("ASK {}")):
        with pytest.raises(KgfuzzyError, match=rf"dataset 'default' has format version {FORMAT + 1}.*Upgrade"):
            step(data)


@pytest.mark.parametrize("step", [*STEPS, "review"])
def test_what_a_switch_commits_is_synced_first_and_the_switch_after(data, monkeypatch, step):
    """A power cut keeps only what was synced."""
    synced, unsynced_folders, switches = set(), set(), []
    fsync = os.fsync

    def syncing(descriptor):
        fsync(descriptor)
        synced.add(os.fstat(descriptor).st_ino)
        unsynced_folders.discard(os.fstat(descriptor).st_ino)

    def watching(rename):
        def renaming(path, target):
            if not target.name.startswith("."):
                assert {file.stat().st_ino for file in (path, *path.rglob("*"))} <= synced
                unsynced_folders.add(target.parent.stat().st_ino)
                switches.append(target)
            elif target.suffix == ".trash":
                assert not unsynced_folders
            return rename(path, target)

        return renaming

    monkeypatch.setattr(os, "fsync", syncing)
    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, watching(getattr(Path, name)))
    review(data, (":n1", ":p", ":n2", "reject")) if step == "review" else STEPS[step](data)
    assert switches and not unsynced_folders
