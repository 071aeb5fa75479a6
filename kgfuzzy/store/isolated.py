"""Runs a user's query in a child process. Oxigraph cannot stop a query, and a long one can overflow its stack."""

import json
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.store.base import Answer, Functions, Row

WORKER = Path(__file__).with_name("worker.py")


class Malformed(KgfuzzyError):
    """The query does not parse."""


class Failed(KgfuzzyError):
    """The query parses, but the engine cannot evaluate it."""


def answer(
    database: Path | None,
    query: str,
    default: Sequence[str] | None,
    prefixes: Mapping[str, str],
    functions: Functions,
    timeout: float | None,
) -> Answer:
    """The answer from the database in that folder, or from an empty one. The caller holds its lock."""
    job = {"path": database and str(database), "query": query, "default": default, "prefixes": dict(prefixes)}
    start = time.monotonic()
    with Popen([sys.executable, "-P", WORKER], stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as child:
        timer = threading.Timer(timeout or threading.TIMEOUT_MAX / 2, child.kill)
        timer.start()
        try:
            if found := _conversation(child, job | {"functions": list(functions)}, functions):
                return found
        finally:
            timer.cancel()
            timer.join()
            child.kill()
            with suppress(BrokenPipeError):
                child.stdin.close()  # type: ignore[union-attr]
    if timeout and time.monotonic() - start >= timeout:
        raise KgfuzzyError(f"The query took over {timeout:g} s. Narrow it, add a LIMIT, or raise --timeout.")
    raise KgfuzzyError("The query ran out of memory or is too long for the engine. Narrow it, or split it in parts.")


def _conversation(child: Any, job: dict[str, Any], functions: Functions) -> Answer | None:
    """None if the child ends before it has answered."""

    def send(value: Any) -> None:
        with suppress(BrokenPipeError):
            child.stdin.write(json.dumps(value).encode() + b"\n")
            child.stdin.flush()

    rows: list[Row] = []
    send(job)
    while (line := child.stdout.readline()).endswith(b"\n"):
        match json.loads(line):
            case ["rows", batch]:
                rows += [tuple([term and sys.intern(term) for term in row]) for row in batch]
            case ["call", [name, *arguments]]:
                node = None
                with suppress(SyntaxError, TypeError, ValueError):  # in SPARQL, wrong arguments give no value
                    node = functions[name](*terms.nodes(arguments))
                send(None if node is None else terms.text(node))
            case ["truth", truth]:
                return Answer(truth=truth)
            case ["triples", _]:
                return Answer(triples=list(dict.fromkeys(rows)))
            case ["columns", columns]:
                return Answer(columns=columns, rows=rows)
            case [kind, cause]:
                raise (Malformed if kind == "malformed" else Failed)(f"The query cannot be run: {cause}")
    return None
