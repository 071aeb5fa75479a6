"""A user's own SPARQL: only reading, and reaching other servers only when asked to."""

import os
import re
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.names import Names
from kgfuzzy.results import Table
from kgfuzzy.store import isolated, queries
from kgfuzzy.store.base import Answer, Graphs

READS = {"SELECT", "ASK", "CONSTRUCT", "DESCRIBE"}
WRITES = {"INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH"}
STARTS = READS | WRITES | {"PREFIX", "BASE"}
DEPTH = 100  # of brackets of any kind
PROBABILITY = terms.iri("kg:probability")
PROBABILITY_CALL = re.compile(r":probability>?\s*\(")
ESCAPED_LETTER = re.compile(r"\\(?:u|U0000)00([46][1-9A-Fa-f]|[57][0-9Aa])")


def text_of(query: str, parameters: Mapping[str, str], graphs: Graphs, names: Names, service: bool) -> str:
    """The SPARQL that a user means by its text, the path of a file or the name of a shipped query."""
    chosen = _meant(query)
    given = {
        name: value if chosen.takes_graphs(name) else names.parse(value) or value for name, value in parameters.items()
    }
    text = chosen.bind(graphs.graph, given) if chosen.defaults else chosen.substitute(given)
    _refuse_depth(text)
    if WRITES.intersection(queries.keywords(text)):
        raise UsageError("Queries only read. To change the data, edit its file and load it again.")
    if not service:
        refuse_service(text, names.prefixes)
    return text


def asks_model(text: str, on_endpoint: bool) -> bool:
    """Whether the query calls kg:probability."""
    if (found := bool(PROBABILITY_CALL.search(text))) and on_endpoint:
        raise UsageError("kg:probability runs only on the embedded store. Use 'suggest --save' and query that graph.")
    return found


def result(answer: Answer, names: Names) -> Table | bool:
    if answer.truth is not None:
        return answer.truth
    columns = answer.columns if answer.triples is None else ("subject", "predicate", "object")
    return Table((dict(zip(columns, row)) for row in answer.triples or answer.rows), columns, names, columns)


def _meant(query: str) -> queries.Query:
    if query in queries.names():
        return queries.shipped(query)
    if os.path.isfile(query):
        return queries.Query(query, Path(query).read_text(encoding="utf-8-sig"))
    if "{" in query or (re.search(r"[\s<]", query) and STARTS.intersection(queries.keywords(query)[:1])):
        return queries.Query("the query", query)
    raise KgfuzzyError(
        f"'{query}' is neither SPARQL, a file nor a shipped query. List those with: kgfuzzy query --list"
    )


def _refuse_depth(text: str) -> None:
    brackets = re.findall(r"<<|>>|[][(){}]", queries.TOKEN.sub(" ", text))
    if max(accumulate(1 if bracket in "<<[({" else -1 for bracket in brackets), default=0) > DEPTH:
        raise UsageError(f"The query nests brackets more than {DEPTH} deep, which is the limit. Flatten it.")


def refuse_service(text: str, prefixes: Mapping[str, str]) -> None:
    """The parser decides: with the word misspelt throughout, a query still parses only if it was never a keyword."""

    def misspelt(part: str) -> str:
        return re.sub("(?i)(serv)(ice)", r"\1x\2", part)

    text = ESCAPED_LETTER.sub(lambda match: chr(int(match[1], 16)), text)
    if misspelt(text) == text:
        return
    try:
        isolated.answer(None, misspelt(text), None, {misspelt(name): iri for name, iri in prefixes.items()}, {}, 60)
    except isolated.Malformed as error:
        remedy = "SERVICE would send parts of your data to another server. Add --allow-service to permit it."
        if "SERVICE" not in queries.keywords(text):
            remedy = f"The query is malformed ({str(error).split(': ')[1]}), or it uses SERVICE. {remedy}"
        raise UsageError(remedy) from None
    except isolated.Failed:
        pass  # it parsed, and lacks only data or functions
