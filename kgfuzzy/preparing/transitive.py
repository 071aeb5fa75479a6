"""The closure of transitive properties. As a join, a list of n steps would cost n³ rows for its n² pairs."""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import TopologicalSorter

import numpy as np
from scipy import sparse

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.terms import Triple


def implied(predicate: str, pairs: list[tuple[str, str]], room: int) -> Iterator[Triple]:
    """The triples that follow from these pairs and are not among them. Refuses more than `room` before any."""
    nodes = sorted({node for pair in pairs for node in pair})
    ids = {node: i for i, node in enumerate(nodes)}
    links = np.array([(ids[s], ids[o]) for s, o in pairs])
    matrix = sparse.csr_array((np.ones(len(links), bool), links.T), shape=(len(nodes), len(nodes)))
    cycle_of = sparse.csgraph.connected_components(matrix, connection="strong")[1]
    members, following = defaultdict(list), defaultdict(set)
    for node, cycle in zip(nodes, cycle_of.tolist()):
        members[cycle].append(node)
    for a, b in cycle_of[links].tolist():
        following[a].add(b)
    order = TopologicalSorter({a: after - {a} for a, after in following.items()}).static_order()
    place = {cycle: i for i, cycle in enumerate(order)}
    reached: dict[int, set[str]] = {}
    total = -len(pairs)
    for cycle in place:
        found = reached[cycle] = set()
        for other in sorted(following[cycle], key=place.__getitem__, reverse=True):
            if members[other][0] not in found:  # or else a nearer one has brought all that it reaches
                found.update(members[other], reached[other] if other != cycle else ())
        if (total := total + len(found) * len(members[cycle])) > room:
            raise KgfuzzyError(
                f"The closure would explode: the chain for {predicate} is too long, around {members[cycle][0]} (the "
                f"limit leaves room for {room:,} triples). Correct those links or the axiom, or use --ignore PREDICATE."
            )
    known = set(pairs)
    everything = ((s, o) for cycle, found in reached.items() for s in members[cycle] for o in found)
    return ((s, predicate, o) for s, o in everything if (s, o) not in known)
