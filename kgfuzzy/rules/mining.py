"""Finds the paths that usually imply a predicate."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from kgfuzzy.arrays import Array, distinct, matches, spans
from kgfuzzy.graph.directions import Direction, questions, reverse_of
from kgfuzzy.graph.view import View
from kgfuzzy.rules.paths import PathRules, Tally
from kgfuzzy.rules.walks import Hop, Leg, Path, reverse_path

RULES = 32  # chosen for each direction
TRIED = 64  # paths that are counted, for each predicate
FACTS = 200  # whose ends are searched for paths
NEIGHBOURS = 24  # of each end, at most
PROBES = 16  # entities from which a path is followed first, to see how far it spreads
WIDEST = 4000  # candidates that a rule may name for an average question
WORTH_BY_LENGTH = np.array([0, 20, 4, 1])  # short paths are rarer than long ones and say more


def mine(view: View, predicates: Sequence[int], seed: int, each: Callable[..., Iterable[None]] = map) -> PathRules:
    """`each` works like `map`, and may take the predicates in any order."""
    rules, search = PathRules(view, {}), _Search(view)

    def mine_predicate(p: int) -> None:
        direction = Direction.to_objects(p)
        paths = search.paths(direction, np.random.default_rng([seed, p]))
        paths += [variant for path in paths[: TRIED // 2] for variant in _among_peers(path)]
        _choose(rules, direction, paths)
        _choose(rules, direction.reverse, [reverse_path(path) for path in paths])

    list(each(mine_predicate, predicates))
    rules.paths = dict(sorted(rules.paths.items()))
    return rules


def _choose(rules: PathRules, direction: Direction, paths: list[Path]) -> None:
    sample = rules.sample(direction)
    spread = rules.counted(direction, paths, sample[:PROBES]).cases
    paths = [path for path, cases in zip(paths, spread) if cases <= PROBES * WIDEST]
    tally = rules.counted(direction, paths, sample)
    usable = np.flatnonzero((tally.holds >= 2) & (tally.confidence > 0.001)).tolist()
    worth = tally.holds * tally.confidence
    best = sorted(usable, key=lambda i: (-worth[i], [hop.leg for hop in paths[i]], paths[i]))[:RULES]
    rules.paths[direction] = [paths[i] for i in best]
    rules.tallies[direction] = Tally(tally.holds[best], tally.cases[best])


def _among_peers(path: Path) -> Iterator[Path]:
    """The path with a hop to a neighbour and back narrowed to peers."""
    for i, (out, back) in enumerate(pairwise(path)):
        if back == out.reverse:
            yield (*path[:i], Hop(out.direction, Leg.OUT), Hop(back.direction, Leg.BACK), *path[i + 2 :])


class _Search:
    """Meets in the middle: a hop from each end of a fact, and a look-up between the two."""

    def __init__(self, view: View) -> None:
        self.view, facts = view, view.facts
        direction, source, target = questions(facts[facts[:, 0] != facts[:, 2]]).T
        pairs = source * view.entities + target
        order = np.lexsort((direction, pairs))
        self.pairs, self.direction = pairs[order], direction[order]
        self.starts = np.searchsorted(self.pairs, np.arange(view.entities + 1) * view.entities)

    def paths(self, direction: Direction, random: np.random.Generator) -> list[Path]:
        """The paths that join the ends of the most facts."""
        s, o = self.view.index.pairs(direction)
        chosen = random.permutation(len(s))[:FACTS]
        s, o = s[chosen], o[chosen]
        fact_of_first, first, near = self._around(s, o, random)
        fact_of_last, from_object, far = self._around(o, s, random)
        last = reverse_of(from_object)
        base = len(self.view.directions) + 1
        digits = base ** np.arange(2, -1, -1)

        def coded(fact: Array, *hops: Array) -> Array:
            """Each walk as one number: its hops, as digits from 1, and then its fact."""
            return sum((hop + 1) * digit for hop, digit in zip(hops, digits)) * FACTS + fact

        at, hop = self._between(s, o)
        walks = [coded(at, hop)[hop != direction]]
        at, hop = self._between(near, o[fact_of_first])
        walks.append(coded(fact_of_first[at], first[at], hop))
        at, hop = self._between(s[fact_of_last], far)
        walks.append(coded(fact_of_last[at], hop, last[at]))
        left, right = matches(fact_of_last, fact_of_first)
        at, hop = self._between(near[left], far[right])
        walks.append(coded(fact_of_first[left[at]], first[left[at]], hop, last[right[at]]))
        codes, facts = np.unique(distinct(np.concatenate(walks)) // FACTS, return_counts=True)
        paths = codes[:, None] // digits % base - 1
        worth = facts * WORTH_BY_LENGTH[(paths >= 0).sum(1)]
        best = paths[np.argsort(-worth, kind="stable")[:TRIED]]
        return [tuple(Hop(Direction(hop)) for hop in path if hop >= 0) for path in best.tolist()]

    def _around(self, node: Array, avoided: Array, random: np.random.Generator) -> tuple[Array, Array, Array]:
        """(position in `node`, direction, neighbour) for all of a node's links, or for a sample if it has many."""
        sizes = self.starts[node + 1] - self.starts[node]
        owner, at = spans(self.starts[node], np.minimum(sizes, NEIGHBOURS))
        at = np.where(sizes[owner] > NEIGHBOURS, self.starts[node][owner] + random.integers(sizes[owner]), at)
        neighbour = self.pairs[at] % self.view.entities
        wanted = neighbour != avoided[owner]
        return owner[wanted], self.direction[at[wanted]], neighbour[wanted]

    def _between(self, source: Array, target: Array) -> tuple[Array, Array]:
        """(position, direction) for each link from a source to its target."""
        owner, at = matches(self.pairs, source * self.view.entities + target)
        return owner, self.direction[at]
