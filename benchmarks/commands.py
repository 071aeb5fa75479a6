"""Times every command through the command line and through the API, and prints seconds and peak memory.

Results are saved in benchmarks/work/commands/, and a second run measures only what is missing or failed.
This process imports nothing large, because a child's peak memory starts from its parent's.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from common import HERE, REAL, WORK, confine, given, keep, note, recall, table

QUERY = "SELECT ?class (COUNT(*) AS ?members) { ?thing a ?class } GROUP BY ?class ORDER BY DESC(?members) LIMIT 10"
COMMANDS = {  # in order, each with the one that must come before it
    "help": None,
    "load": None,
    "prepare": "load",
    "stats": "prepare",
    "query": "prepare",
    "train": "prepare",
    **dict.fromkeys(("evaluate", "predict", "predict-again", "suggest", "check", "export", "report"), "train"),
    "sample": "prepare",
    "list": "load",
    "run": None,
}
WIDE = ["--triples", "4000000", "--predicates", "1000", "--classes", "5000", "--entities", "1000000"]
API = [sys.executable, HERE / "workers" / "run_api.py"]
MEGABYTE = 10**6 / (1 if sys.platform == "darwin" else 1024)  # in the units of ru_maxrss


def graph_name(text: str) -> str:
    if text not in ("example", "wide", *REAL) and not re.fullmatch(r"\d+[km]", text):
        raise argparse.ArgumentTypeError(f"choose example, {', '.join(REAL)}, wide, or a size such as 200k or 1m")
    return text


def sources(name: str) -> tuple[list[str], dict[str, str]]:
    if name in REAL:
        return given(name)
    path = WORK / "graphs" / ("example.ttl" if name == "example" else f"{name}.nt")
    path.parent.mkdir(parents=True, exist_ok=True)
    if name == "example":
        script = "import sys, kgfuzzy.example as e; sys.stdout.buffer.write(e.turtle().encode())"
        path.write_bytes(subprocess.check_output([sys.executable, "-c", script]))
    elif not path.exists():
        size = WIDE if name == "wide" else ["--triples", name.replace("k", "000").replace("m", "000000")]
        subprocess.run([sys.executable, HERE / "generate.py", path, *size], check=True)
    return [str(path)], {}


def failure(errors: IO[bytes], status: int) -> dict:
    errors.seek(0)
    return {"error": (errors.read().decode(errors="replace").strip().splitlines() or [f"status {status}"])[-1]}


def arguments(command: str, job: dict) -> list[str]:
    folder, asked = Path(job["store"]).parent, {}
    if command.startswith("predict"):
        asked = json.loads(subprocess.run([*API, json.dumps(job)], capture_output=True).stdout or "{}")
    files, training, predict = (
        [text for option, value in values.items() for text in (f"--{option}", str(value))]
        for values in (job["split"], job["training"], asked)
    )
    words = {
        "load": ["load", *job["files"], *files],
        "stats": ["stats", "relations"],
        "query": ["query", job["query"]],
        "train": ["train", *training],
        "predict": ["predict", *predict],
        "predict-again": ["predict", *predict],
        "export": ["export", "vectors", str(folder / "vectors.npz")],
        "report": ["report", str(folder / "report.html")],
        "sample": ["sample", "--top", "100"],
        "run": ["run", *job["files"], *files, *training],
    }.get(command, [command])
    store = str(folder / "run") if command == "run" else job["store"]
    return ["--help"] if command == "help" else [*words, "--store", store]


def through_cli(commands: list[str], job: dict) -> Iterator[dict]:
    for command in commands:
        line = [sys.executable, "-m", "kgfuzzy", *arguments(command, job)]
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            child = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=errors, cwd=Path(job["store"]).parent)
            _, status, usage = os.wait4(child.pid, 0)
            seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
            yield failure(errors, child.returncode) if status else {"seconds": seconds, "peak": usage.ru_maxrss}


def through_api(commands: list[str], job: dict) -> Iterator[dict]:
    """One process makes all the calls, so a peak is the highest so far. After a failure, another takes over."""
    done = 0
    while done < len(commands):
        line = [*API, json.dumps(job | {"commands": commands[done:]})]
        with tempfile.TemporaryFile() as errors:
            with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=errors) as child:
                for result in child.stdout:
                    done += 1
                    yield json.loads(result)
            if done < len(commands):
                done += 1
                yield failure(errors, child.returncode)


def measure(name: str, way: str, options: argparse.Namespace) -> dict[str, dict]:
    folder, (files, split) = WORK / "commands" / f"{name}-{way}", sources(name)
    training = {} if options.epochs is None else {"epochs": options.epochs}
    job = {"store": str(folder / "store"), "files": files, "split": split, "query": QUERY, "training": training}
    path, terms = folder / "results.json", [options.threads, options.epochs]
    saved = recall(path, terms) or {}
    if not saved or {"load", "prepare", "all"} & set(options.again):  # these do nothing on a store that has had them
        shutil.rmtree(folder, ignore_errors=True)
        saved = {}
    folder.mkdir(parents=True, exist_ok=True)
    wanted = set(options.commands) - ({"help"} if way == "api" else set())
    left = WORK / "commands" / f"{name}-cli" / "run"  # by `run`: on a large graph, it saves training again
    if left.exists() and wanted.isdisjoint(("load", "prepare", "train", "run")):
        job["store"] = str(left)
    else:
        for command in reversed(COMMANDS):
            wanted |= {COMMANDS[command]} if command in wanted else set()
    due = [c for c in COMMANDS if c in wanted and (c in options.again or "seconds" not in saved.get(c, {}))]
    if "run" in due:
        shutil.rmtree(folder / "run", ignore_errors=True)
    for at, result in enumerate((through_api if way == "api" else through_cli)(due, job)):
        saved = keep(path, terms, saved | {due[at]: result})
        note(f"{name}, {way}, {due[at]}: {cell(result)} {result.get('error', '')}")
    return saved


def cell(result: dict | None) -> str:
    if result is None or "error" in result:
        return "failed" if result else ""
    return f"{result['seconds']:.{3 if result['seconds'] < 1 else 1}f} s, {result['peak'] / MEGABYTE:,.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = "example, the real graphs, a size to generate such as 1m, or wide: 1,000 predicates and 1m entities"
    parser.add_argument("--graphs", nargs="+", type=graph_name, default=["example", *REAL], help=sizes)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS, help="and those that they need")
    parser.add_argument("--cli", action="store_true", help="only the command line")
    parser.add_argument("--api", action="store_true", help="only the API")
    parser.add_argument("--epochs", type=int, help="default: the recipe's")
    parser.add_argument("--threads", type=int, help="default: every core")
    again = "ignore their saved results; load, prepare and all start from an empty store"
    parser.add_argument("--again", nargs="+", choices=[*COMMANDS, "all"], default=(), help=again)
    options = parser.parse_args()
    options.threads = confine(options.threads)
    for way in [way for way in ("cli", "api") if getattr(options, way)] or ("cli", "api"):
        results = [measure(name, way, options) for name in options.graphs]
        shown = [command for command in COMMANDS if any(command in saved for saved in results)]
        rows = [[command, *(cell(saved.get(command)) for saved in results)] for command in shown]
        table(f"{way.upper()}: time and peak memory, threads: {options.threads}", ["Command", *options.graphs], rows)


if __name__ == "__main__":
    main()
