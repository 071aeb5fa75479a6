"""The closure of the individuals: the rules in `queries/rules/`, run until none yields anything new.

No rule concludes that two things are the same from anything but stated owl:sameAs links: one wrong value would make
false facts certain.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.preparing import equality, transitive
from kgfuzzy.preparing.index import Index
from kgfuzzy.preparing.schema import Schema
from kgfuzzy.store.base import Graphs
from kgfuzzy.terms import Triple, iri

JOIN_LIMIT = 20_000_000  # rows of one chain's join, plus GROWTH_LIMIT for each fact that it starts from
SIZE_LIMIT = 2_000_000  # inferred triples, plus GROWTH_LIMIT for each stated one
GROWTH_LIMIT = 30


@dataclass(frozen=True)
class Rule:
    name: str
    tables: str  # it can fire only if the axioms fill one of these
    reads: str  # it runs again when another rule, or itself if it is recursive, has written one of these
    writes: str
    recursive: bool = False


RULES = (
    Rule("same-as", "", "facts types", "facts types"),
    Rule("properties", "forward backward", "facts", "facts"),
    Rule("transitive", "transitive", "facts", "facts"),
    Rule("chains", "joined", "facts", "facts", recursive=True),
    Rule("subclass", "implies listedIn", "", "types"),
    Rule("domain-range", "domain range", "facts", "types"),
    Rule("all-values", "onlyFor", "facts types", "types", recursive=True),
    Rule("some-values", "some value", "facts types", "types", recursive=True),
    Rule("intersection", "intersection", "types", "types", recursive=True),
    Rule("has-value", "value", "types", "facts"),
)


def saturate(graphs: Graphs, schema: Schema, stated: Sequence[str], closure: str, size: int) -> None:
    """Add to the part `closure` all that follows from it and from the `stated` parts, which hold `size` triples."""
    scope = ["axioms", *stated, closure]
    filled = {table for _, table, _ in schema.tables}
    stale, room = set(RULES), SIZE_LIMIT + GROWTH_LIMIT * size
    while stale:
        for rule in RULES:
            if rule not in stale:
                continue
            stale.remove(rule)
            on_equality = rule.name == "same-as" and "identity" in stated
            if not on_equality and not any(iri(f"kg:{table}") in filled for table in rule.tables.split()):
                continue
            if rule.name == "chains":
                _check_chains(graphs, schema, scope)
            if rule.name == "same-as":
                graphs.add(closure, found := equality.implied(graphs, [*stated, closure], room))
                added = len(found)
            elif rule.name == "transitive":
                added = _add_transitive(graphs, scope, closure, room)
            else:
                added = graphs.derive(closure, graphs.bind(f"rules/{rule.name}", graphs=scope))
            if (room := room - added) < 0:
                raise KgfuzzyError(
                    f"The closure passed its limit of {SIZE_LIMIT + GROWTH_LIMIT * size:,} triples in the rule "
                    f"'{rule.name}'. Correct the axioms or owl:sameAs links that feed it, or use --ignore PREDICATE."
                )
            if added:
                readers = {other for other in RULES if set(other.reads.split()) & set(rule.writes.split())}
                stale |= readers if rule.recursive else readers - {rule}


def _add_transitive(graphs: Graphs, scope: Sequence[str], closure: str, room: int) -> int:
    pairs = defaultdict(list)
    for s, p, o in graphs.rows("transitive-steps", graphs=scope):
        pairs[p].append((s, o))
    found: list[Triple] = []
    for p, some in sorted(pairs.items()):
        found += transitive.implied(p, some, room - len(found))
    graphs.add(closure, found)
    return len(found)


def _check_chains(graphs: Graphs, schema: Schema, scope: Sequence[str]) -> None:
    """Refuse at once a chain whose join would explode. Sparse products tell that far sooner than the rule would."""
    ids: dict[str, int] = defaultdict(lambda: len(ids))
    pairs = defaultdict(list)
    for s, p, o in graphs.rows("chain-steps", graphs=scope):
        pairs[p].append((ids[s], ids[o]))
    steps = {
        p: sparse.csr_array((np.ones(len(found), bool), np.array(found).T), shape=(len(ids), len(ids)))
        for p, found in pairs.items()
    }
    tables = Index(schema.tables)
    for link, joined in tables.pairs("kg:joined"):
        (first,), (second,) = tables.of(link, "kg:first"), tables.of(link, "kg:second")
        if first not in steps or second not in steps:
            continue
        left, right = steps[first], steps[second]
        limit = JOIN_LIMIT + GROWTH_LIMIT * (left.nnz + right.nnz)
        while True:
            through = left.sum(axis=0).astype(np.int64) * right.sum(axis=1)
            if through.sum() > limit:
                raise KgfuzzyError(
                    f"The closure would explode: the chain for {joined} is too long, around "
                    f"{list(ids)[through.argmax()]} (the limit is {limit:,} joined pairs). "
                    "Correct those links or the axiom behind them, or use --ignore PREDICATE."
                )
            if not first == second == joined or (grown := left + left @ left).nnz == left.nnz:
                break
            left = right = grown
