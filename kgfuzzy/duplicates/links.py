"""Stated identity links, and how far what is said of their ends speaks against them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from kgfuzzy.arrays import Array
from kgfuzzy.duplicates.comparisons import Agreement
from kgfuzzy.duplicates.contrast import AGAINST
from kgfuzzy.duplicates.likeness import Likeness
from kgfuzzy.duplicates.mixture import PRIOR_PAIRS
from kgfuzzy.duplicates.profiles import EXACT_MATCH, Hop, Profiles
from kgfuzzy.duplicates.search import Search
from kgfuzzy.names import LOCAL
from kgfuzzy.terms import Triple

MOST_LINKS = 20  # of one name; one with more is a placeholder
# The share of wrong ones. A source seldom holds a thing twice, so two of its names with one outside match are suspect.
WRONG_ACROSS, WRONG_WITHIN = 0.02, 0.4
# Where two links together are wrong, the chance that a given one is. It is over a half, since both may be.
ONE_OF_TWO = (1 - (1 - WRONG_WITHIN) ** 0.5) / WRONG_WITHIN
BY_LIKENESS = np.array([3, 1.5, 1, 0.7, 0.3, 0.15, 0.01])  # how much likelier among right links than among wrong ones
SECOND_ROUTE = 3  # how much likelier it is among right pairs that they meet in a second outside name
SUPPORT_WITHIN = 2.5  # the most log odds from agreement, since there a wrong link mostly joins siblings


class Joined(NamedTuple):
    """Two described names that one link joins, or two links through a third name."""

    first: int
    second: int
    links: tuple[Triple, ...]


def joined(links: Iterable[Triple], node_of: Callable[[str], int | None]) -> Iterator[Joined]:
    """`node_of` gives None for a name of which nothing is said."""
    around = defaultdict(list)
    for link in sorted(links):
        first, second = node_of(link[0]), node_of(link[2])
        if first is not None and second is not None:
            yield Joined(first, second, (link,))
        elif (node := second if first is None else first) is not None:
            around[link[0] if first is None else link[2]].append((node, link))
    for spokes in around.values():
        for (first, one), (second, other) in combinations(spokes, 2) if len(spokes) <= MOST_LINKS else ():
            yield Joined(first, second, (one, other))


def exact_matches(profiles: Profiles) -> list[Triple]:
    graph = profiles.graph
    facts = profiles.view.facts[profiles.view.facts[:, 1] == graph.predicate_ids.get(EXACT_MATCH, -1)]
    return [graph.triple(fact) for fact in facts[~graph.literal[facts[:, 2]]].tolist()]


def doubts(search: Search, at: Array, is_indirect: Array, routes: Array) -> Array:
    """For pairs that links join, by their position in the search: the chance that they are two things.

    `routes` counts the ways in which links join each pair.

    Two sources may disagree on a field as a rule, as on skos:inScheme, so that is learned from the links themselves.
    """
    profiles = search.profiles
    spaces = [
        [LOCAL.sub("", profiles.terms[node]) for node in end[at].tolist()] for end in (search.first, search.second)
    ]
    is_within = is_indirect & np.array([one == other for one, other in zip(*spaces)], bool)
    place = np.full(len(search.keys), -1)
    place[at] = np.arange(len(at))
    best: dict[Hop, Array] = defaultdict(lambda: np.zeros(len(at)))  # by first step, as in the search
    worst: dict[Hop, Array] = defaultdict(lambda: np.zeros(len(at)))
    for field, comparison, weights in zip(profiles.fields, search.comparisons, search.fit.weights):
        own = np.flatnonzero(place[comparison.pairs] >= 0)
        pair, differs = place[comparison.pairs[own]], comparison.agreement[own] == Agreement.DIFFERENT
        counted, start = ~is_within[pair], 0.01 if field.is_functional else 0.1 if field.is_single else 0.5
        others = (np.sum(differs & counted) - differs) * counted, (np.sum(counted) - 1) * counted
        worth = PRIOR_PAIRS / np.where(counted, 4, 1)
        share = (others[0] + worth * start) / (others[1] + worth)
        np.minimum.at(worst[field.path[0]], pair, differs * np.log(share / comparison.chance[own]))
        if profiles.graph.predicates[field.path[0].predicate] != EXACT_MATCH:
            np.maximum.at(best[field.path[0]], pair, weights[own])
    support, against = (sum(each.values(), np.zeros(len(at))) for each in (best, worst))
    against += sum(np.log(AGAINST[name]) * search.objections[name][at] for name in ("disjoint", "different"))
    # Between like names, a fact may only say of a thing that it is its own country or page.
    against += (
        np.log(AGAINST["linked"]) * (search.objections["linked"] & (search.pairs.likeness > Likeness.VARIANT))[at]
    )
    for_it = (
        np.log(BY_LIKENESS[search.pairs.likeness[at]])
        + np.minimum(support, np.where(is_within, SUPPORT_WITHIN, np.inf))
        + against
    )
    for_it += np.log(SECOND_ROUTE) * (is_indirect & (routes > 1))
    return expit(logit(np.where(is_within, WRONG_WITHIN, WRONG_ACROSS)) - for_it)
