"""What the benchmarks share: the real graphs, the cores, saved results and Markdown tables."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
WORK = HERE / "work"
REAL = ("aifb", "mutag", "arco", "wn18rr")


def data_folder(name: str) -> Path:
    folder = Path(os.environ.get("KGFUZZY_SHARED", HERE.parents[1] / "shared")) / "data" / name
    if not folder.is_dir():
        sys.exit(f"There is no {folder}. Set KGFUZZY_SHARED to the folder that holds data/{name}.")
    return folder


def given(name: str) -> tuple[list[str], dict[str, str]]:
    """A real graph's ontology and types, and the files of its split."""
    files = {path.name.split(".")[0]: str(path.resolve()) for path in data_folder(name).iterdir()}
    return [files[n] for n in ("ontology", "types") if n in files], {n: files[n] for n in ("train", "valid", "test")}


def confine(threads: int | None) -> int:
    """Keep this process and its children on so many cores, or on all. Returns how many."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
        threads = len(os.sched_getaffinity(0))
    threads = threads or os.cpu_count() or 1
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads)))
    return threads


def recall(path: Path, terms: Any) -> Any:
    """The saved result, or None unless it was measured on the same terms."""
    saved = json.loads(path.read_text()) if path.exists() else {}
    return saved.get("result") if saved.get("terms") == json.loads(json.dumps(terms)) else None


def keep(path: Path, terms: Any, result: Any) -> Any:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".part").write_text(json.dumps({"terms": terms, "result": result}, indent=1))
    path.with_suffix(".part").replace(path)
    return result


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = ("| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows))
    print(f"### {title}", "", *lines, "", sep="\n", flush=True)
