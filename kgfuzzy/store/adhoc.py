"""A user's own SPARQL: only reading, and reaching other servers only when asked to."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path

from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.names import Names
from kgfuzzy.store import queries
from kgfuzzy.store.base import Answer, Graphs

READS = {"SELECT", "ASK", "CONSTRUCT", "DESCRIBE"}
WRITES = {"INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH"}


def text_of(query: str, parameters: Mapping[str, str], graphs: Graphs, names: Names, service: bool) -> str:
    """The SPARQL that a user means by its text, the path of a file or the name of a shipped query."""
    if query in queries.names():
        chosen = queries.shipped(query)
    elif (
        "{" in query
        or READS & set(queries.keywords(query)[:1])
        or WRITES & set(queries.keywords(query)[:1])
        and " " in query
    ):
        chosen = queries.Query("the query", query)
    elif Path(query).is_file():
        chosen = queries.Query(query, Path(query).read_text(encoding="utf-8-sig"))
    else:
        raise KgfuzzyError(
            f"'{query}' is neither SPARQL, a file nor a shipped query. List those with: kgfuzzy query --list"
        )
    given = {
        name: value if chosen.takes_graphs(name) else names.parse(value) or value for name, value in parameters.items()
    }
    text = chosen.bind(graphs.graph, given) if chosen.defaults else chosen.substitute(given)
    words = set(queries.keywords(text))
    if words & WRITES:
        raise UsageError("Queries only read. To change the data, edit its file and load it again.")
    if any("SERVICE" in word for word in words) and not service:
        raise UsageError("SERVICE would send parts of your data to another server. Add --allow-service to permit it.")
    return text


def within(seconds: float | None, run: Callable[[], Answer]) -> Answer:
    """Oxigraph cannot stop a query, so one with a time-out runs on a thread that is left behind if it overruns."""
    if seconds is None:
        return run()
    future: Future[Answer] = Future()

    def work() -> None:
        try:
            future.set_result(run())
        except Exception as error:
            future.set_exception(error.with_traceback(None))

    threading.Thread(target=work, daemon=True).start()
    try:
        return future.result(seconds)
    except TimeoutError:
        raise KgfuzzyError(f"The query took over {seconds:g} s. Narrow it, add a LIMIT, or raise --timeout.") from None
