"""Ad hoc queries on an endpoint. A server's triples cannot be counted, so they are built here from checked rows."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pyoxigraph as ox

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.store.outline import Outline, first_group, variables
from kgfuzzy.store.queries import TOKEN
from kgfuzzy.store.results import Table
from kgfuzzy.terms import Triple

Select = Callable[[str], Table]
STAND_IN = "<urn:kgfuzzy:label:"  # VALUES cannot hold blank nodes
DEPTH = 32  # of blank nodes that DESCRIBE follows


def _template(query: Outline) -> str:
    return first_group(query.head + query.body)  # CONSTRUCT WHERE takes its pattern


def solutions(query: Outline) -> str:
    """The SELECT whose rows fill the template of a CONSTRUCT."""
    return str(replace(query, form="SELECT", head=" ".join(variables(_template(query))) or "(1 AS ?kgfuzzy_one)"))


def construct(query: Outline, select: Select) -> list[Triple]:
    template, table = _template(query), select(solutions(query))

    def value(term: str | None) -> str:
        return "UNDEF" if term is None else f"{STAND_IN}{term[2:]}>" if term.startswith("_:") else term

    def term(node: Any) -> str:
        text = terms.text(node)
        return f"_:{text[len(STAND_IN) : -1]}" if text.startswith(STAND_IN) else text

    columns = " ".join(f"?{column}" for column in table.columns)
    rows = "\n".join(f"({' '.join(map(value, row))})" for row in table.rows)
    try:
        built: Any = ox.Store().query(f"{query.prologue}CONSTRUCT {template} WHERE {{ VALUES ({columns}) {{{rows}}} }}")
        return list(dict.fromkeys((term(s), term(p), term(o)) for s, p, o in built))
    except SyntaxError:
        raise KgfuzzyError(
            "The triples cannot be built: the template is malformed, or the answer holds an invalid IRI. "
            "Declare every prefix, or use SELECT."
        ) from None


def describe(query: Outline, select: Select) -> list[Triple]:
    """The triples whose subject is a described resource, or a blank node that one leads to."""
    head = TOKEN.sub(lambda match: " " if match[0][0] == "#" else match[0], query.head)
    targets = variables(query.body) if head.strip() == "*" else re.findall(r"<[^>]*>|[^\s<]+", head)
    body = query.body if "{" in query.body else f"WHERE {{}} {query.body}"

    def chain(target: str, depth: int) -> str:
        nodes = [f"?kgfuzzy_{step}" for step in range(depth)] + ["?kgfuzzy_s"]
        steps = "".join(f"{a} {b}_link {b} FILTER(isBlank({b})) " for a, b in pairwise(nodes))
        source = f"VALUES {nodes[0]} {{ {target} }}"
        if target[0] in "?$":
            source = replace(query, head=target, body=body).nested
            source = f"{{ SELECT ({target} AS {nodes[0]}) WHERE {{ {source} FILTER(BOUND({target})) }} }}"
        return f"{{ {source} {steps}?kgfuzzy_s ?kgfuzzy_p ?kgfuzzy_o }}"

    known = -1
    for limit in range(1, DEPTH + 1):
        # All depths go in one query, since blank node labels may not hold from one answer to the next.
        pattern = " UNION ".join(chain(target, depth) for target in targets for depth in range(limit))
        rows = select(str(query.around("DISTINCT ?kgfuzzy_s ?kgfuzzy_p ?kgfuzzy_o", pattern))).rows if pattern else []
        if len(rows) == known or not any(row[2].startswith("_:") for row in rows):
            return [(s, p, o) for s, p, o in rows]
        known = len(rows)
    raise KgfuzzyError(f"The description nests blank nodes more than {DEPTH} deep. Use CONSTRUCT or SELECT.")
