"""Conflicts over identity: owl:sameAs links that cannot hold, and entities that share a key."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from kgfuzzy.answers.causes import Cause
from kgfuzzy.answers.missing import Row, result
from kgfuzzy.evidence.base import Context
from kgfuzzy.statistics.graph import Graph, IdentityConflict

BREACHES = {
    "different": "{} and {} are stated to be different",
    "disjoint": "it would be both {} and {}, which are disjoint",
    "functional": "it would have several values of {}, which is functional",
    "inverse-functional": "it would be the value of {} for several entities, and that is inverse functional",
    "irreflexive": "{} would link it to itself",
    "asymmetric": "{} would hold both ways",
    "excluded": "the disjoint properties {} and {} would link the same pair",
    "denied": "it would have a fact of {} that a negative property assertion denies",
    "at-most": "it would have more values of {} than {} allows",
}
NAMED = 4  # names of a group that a reason lists
CEILING = 0.1


def described(graph: Graph, conflict: IdentityConflict) -> str:
    names = sorted({end for s, _, o in conflict.links for end in (s, o)})
    listed = ", ".join(map(graph.names.show, names[:NAMED])) + f" and {len(names) - NAMED:,} more" * (
        len(names) > NAMED
    )
    breach = BREACHES[conflict.constraint].format(*map(graph.names.short, conflict.involved))
    return f"owl:sameAs links make one entity of {listed}, but {breach}; they are kept apart"


def doubtful_links(graph: Graph) -> Iterator[Row]:
    for conflict in graph.identity_conflicts:
        reasons = [described(graph, conflict)]
        yield from (result((s, p, o), CEILING, reasons) | {"kind": "identity"} for s, p, o in conflict.links)


def shared_keys(context: Context) -> Iterator[Cause]:
    """Members of a class that agree on all properties of its key. Each is named by its fact of the first property."""
    graph, scope = context.scope.graph, context.scope
    for rule in graph.constraints:
        if rule.kind != "key" or not graph.predicate_ids.keys() >= set(rule.options):
            continue
        members = context.classes.having([rule.restricted])[scope.kind]
        facts = np.concatenate([scope.facts, graph.descriptions])
        facts, columns = facts[members[facts[:, 0]]], [graph.predicate_ids[p] for p in rule.options]
        values: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for s, p, o in facts[np.isin(facts[:, 1], columns)].tolist():
            values[s][p].append(o)
        holders = defaultdict(list)
        for s, own in values.items():
            for key in product(*(own[p] for p in columns)):
                holders[key].append(s)
        if pairs := sorted({(s, key[0]) for key, found in holders.items() if len(found) > 1 for s in found}):
            properties = ", ".join(map(graph.names.short, rule.options))
            text = f"another {graph.names.short(rule.restricted or '')} has the same key ({properties})"
            yield Cause("key", rule.options[0], text, len(values), 0.5, np.array(pairs))
