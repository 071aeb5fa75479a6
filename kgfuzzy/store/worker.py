"""Answers one query in a process of its own. It runs as a script and imports only Oxigraph, so that it starts at once.

The parent sends a line of JSON with the job, and one for each function call that is passed back to it.
"""

import json
import os
import sys
import threading
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any

import pyoxigraph as ox

RECEIVED: SimpleQueue[Any] = SimpleQueue()


def send(kind: str, value: Any) -> None:
    print(json.dumps([kind, value]), flush=True)


def text(node: Any) -> str | None:
    return None if node is None else f"<<( {node} )>>" if isinstance(node, ox.Triple) else str(node)


def call(name: str, *nodes: Any) -> Any:
    send("call", [name, *map(text, nodes)])
    term = RECEIVED.get()
    return term and next(ox.parse(f"<a:s> <a:p> {term} .", ox.RdfFormat.N_TRIPLES)).object


def answer(path: str | None, query: str, default: Any, prefixes: dict[str, str], functions: list[str]) -> None:
    result: Any = (ox.Store.read_only(path) if path else ox.Store()).query(
        query,
        prefixes=prefixes,
        default_graph=default and [ox.NamedNode(graph[1:-1]) for graph in default],
        custom_functions={ox.NamedNode(name[1:-1]): partial(call, name) for name in functions},
    )
    if isinstance(result, ox.QueryBoolean):
        return send("truth", bool(result))
    while rows := [list(map(text, row)) for row in islice(result, 1000)]:
        send("rows", rows)
    if isinstance(result, ox.QueryTriples):
        return send("triples", None)
    return send("columns", [variable.value for variable in result.variables])


def work() -> None:
    try:
        answer(**RECEIVED.get())
    except Exception as error:
        send("malformed" if isinstance(error, SyntaxError) else "failed", str(error))
    finally:
        os._exit(0)


if __name__ == "__main__":
    threading.stack_size(255 << 20)  # Oxigraph recurses along every chain of UNION, OPTIONAL or operators
    threading.Thread(target=work).start()
    for line in sys.stdin:
        RECEIVED.put(json.loads(line))
    os._exit(1)  # the parent has gone
