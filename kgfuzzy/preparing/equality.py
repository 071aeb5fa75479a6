"""What follows from stated owl:sameAs links (eq-sym, eq-trans, eq-rep-s, eq-rep-o).

As joins, these rules would find each triple once for every name of its subject and object, and again in every round.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations, product

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reach import reachable
from kgfuzzy.store.base import Graphs
from kgfuzzy.terms import SAME_AS, Triple, is_literal, is_triple

BATCH = 1000  # names in one query


def implied(graphs: Graphs, scope: Sequence[str], room: int) -> set[Triple]:
    """The triples that follow from those of these parts and are not among them. Refuses more than `room`."""
    groups = _groups(graphs.rows("record/with-predicates", graphs=scope, predicates=[SAME_AS]))
    names, known = sorted(groups), set[Triple]()
    for start in range(0, len(names), BATCH):
        known.update(graphs.rows("mentions", graphs=scope, terms=names[start : start + BATCH]))
    merged = {(groups.get(s, (s,)), p, groups.get(o, (o,))) for s, p, o in known}
    if sum(len(subjects) * len(objects) for subjects, _, objects in merged) - len(known) > room:
        largest = max(groups.values(), key=len)
        raise KgfuzzyError(
            f"The closure would explode: owl:sameAs joins too many individuals, around {largest[0]} (the limit "
            f"leaves room for {room:,} triples). Correct those links, or use --ignore owl:sameAs."
        )
    found: set[Triple] = set()
    for subjects, p, objects in merged:
        are_same = p == SAME_AS and subjects is objects
        found.update((s, p, o) for s, o in (permutations(subjects, 2) if are_same else product(subjects, objects)))
    return found - known


class Group(tuple[str, ...]):
    """The names of one individual. It is hashed by identity, since it may be long."""

    __hash__ = object.__hash__


def _groups(links: Iterable[Triple]) -> dict[str, Group]:
    neighbours = defaultdict(set)
    for s, _, o in links:
        if not is_literal(o) and not is_triple(o):
            neighbours[s].add(o)
            neighbours[o].add(s)
    groups: dict[str, Group] = {}
    for name in neighbours:
        if name not in groups:
            group = Group(sorted(reachable(name, neighbours.__getitem__)))
            groups |= dict.fromkeys(group, group)
    return groups
