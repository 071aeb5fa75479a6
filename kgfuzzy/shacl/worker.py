"""Holds the data and answers the queries of sh:sparql, in a process of its own. It runs as a script.

The parent sends a line of JSON with the data, and then one for each query. Each gets one line back.
"""

import json
import os
import sys
import threading
from queue import SimpleQueue
from typing import Any

import pyoxigraph as ox

JOBS: SimpleQueue[Any] = SimpleQueue()
FOCUS = ox.NamedNode("urn:kgfuzzy:term:focus")


def quads(text: str) -> list[ox.Quad]:
    return list(ox.parse(text, ox.RdfFormat.N_TRIPLES, lenient=True))


class Worker:
    def __init__(self, data: str, spellings: dict[str, str]) -> None:
        self.store = ox.Store()
        self.store.bulk_extend(quads(data))
        nodes = quads("".join(f"<a:s> <a:p> {term} .\n" for term in spellings.values()))
        self.spelled: dict[str, Any] = {value: quad.object for value, quad in zip(spellings, nodes)}

    def datatype(self, node: Any) -> Any:
        """The store respells literals, so the stated one is looked up."""
        return getattr(self.spelled.get(str(node), node), "datatype", None)

    def text(self, node: Any) -> Any:
        is_named = isinstance(node, ox.Literal | ox.NamedNode)
        return ox.Literal(self.spelled.get(str(node), node).value) if is_named else None

    def answer(self, query: str, foci: str, added: str) -> list[dict[str, str]] | str:
        """The solutions, or why there are none."""
        temporary = [ox.Quad(FOCUS, FOCUS, quad.object, FOCUS) for quad in quads(foci)]
        temporary += [quad for quad in quads(added) if quad not in self.store]
        self.store.extend(temporary)
        functions = {
            ox.NamedNode("urn:kgfuzzy:term:datatype"): self.datatype,
            ox.NamedNode("urn:kgfuzzy:term:str"): self.text,
        }
        try:
            solutions: Any = self.store.query(query, custom_functions=functions)
            names = [variable.value for variable in solutions.variables]
            return [{name: str(node) for name, node in zip(names, row) if node is not None} for row in solutions]
        except (SyntaxError, RuntimeError, ValueError, OSError) as error:
            return str(error)
        finally:
            for quad in temporary:
                self.store.remove(quad)


def work() -> None:
    try:
        worker = Worker(**JOBS.get())
        print("[]", flush=True)
        while True:
            print(json.dumps(worker.answer(**JOBS.get())), flush=True)
    finally:
        os._exit(1)


if __name__ == "__main__":
    threading.stack_size(255 << 20)  # Oxigraph recurses along every chain of UNION, OPTIONAL or operators
    threading.Thread(target=work).start()
    for line in sys.stdin:
        JOBS.put(json.loads(line))
    os._exit(0)  # the parent has gone
