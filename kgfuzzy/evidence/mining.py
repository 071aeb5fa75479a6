"""Finds the paths that usually imply a predicate, and counts how often they do."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from kgfuzzy.arrays import Array, distinct, find, matches, spans
from kgfuzzy.evidence.base import Context, Rule
from kgfuzzy.evidence.walks import Walker
from kgfuzzy.statistics.graph import questions

RULES = 32  # kept for each row
TRIED = 64  # paths whose support is counted, for each predicate
FACTS = 200  # whose ends are searched for paths
NEIGHBOURS = 24  # of each end, at most
STARTS = 400  # entities from which a rule's support is counted
WIDEST = 4000  # candidates that a rule may name for an average question

Path = tuple[int, ...]


def mine(context: Context, predicates: Iterable[int], seed: int) -> dict[int, list[Rule]]:
    walker, search, rules = context.walker, _Search(context), {}
    for p in predicates:
        random = np.random.default_rng([seed, p])
        paths = search.paths(2 * p, random)
        paths += [variant for path in paths[: TRIED // 2] for variant in _within_sort(path, walker.rows)]
        for row, tried in ((2 * p, paths), (2 * p + 1, [tuple(step ^ 1 for step in path[::-1]) for path in paths])):
            narrow = [path for path, _, cases in support(walker, row, tried, 16) if cases <= 16 * WIDEST]
            found = [rule for rule in support(walker, row, narrow) if rule[1] >= 2 and confidence(rule) > 0.001]
            rules[row] = sorted(found, key=lambda rule: (-rule[1] * confidence(rule), rule[0]))[:RULES]
    return rules


def recount(context: Context, rules: dict[int, list[Rule]]) -> dict[int, list[Rule]]:
    return {row: support(context.walker, row, [rule[0] for rule in found]) for row, found in rules.items()}


def confidence(rule: Rule) -> float:
    return rule[1] / (rule[2] + 3)


def support(walker: Walker, row: int, paths: list[Path], starts: int = STARTS) -> list[Rule]:
    """Counted from entities that have an answer: one without any tells nothing about which answer is right."""
    known = walker.known
    kept = np.random.default_rng(row).permutation(distinct(known.pairs(row)[0]))[:starts]
    question, answer = known.answers(row, kept)
    true = question * walker.entities + answer
    return [
        (path, int(find(true, reach.question * walker.entities + reach.node)[1].sum()), len(reach.node))
        for path, reach in zip(paths, walker.follow(paths, kept))
    ]


def _within_sort(path: Path, rows: int) -> Iterable[Path]:
    """The path with a step to a neighbour and back narrowed to entities of one sort."""
    for i, (step, after) in enumerate(pairwise(path)):
        if after == step ^ 1:
            yield (*path[:i], rows + 2 * step, rows + 2 * step + 1, *path[i + 2 :])


class _Search:
    """Meets in the middle: a step from each end of a fact, and a look-up between the two."""

    def __init__(self, context: Context) -> None:
        self.scope = context.scope
        row, source, target = questions(self.scope.facts[self.scope.facts[:, 0] != self.scope.facts[:, 2]]).T
        order = np.lexsort((row, source * self.scope.entities + target))
        self.keys, self.step = (source * self.scope.entities + target)[order], row[order]
        self.starts = np.searchsorted(self.keys, np.arange(self.scope.entities + 1) * self.scope.entities)

    def paths(self, row: int, random: np.random.Generator) -> list[Path]:
        """The paths that join the ends of the most facts."""
        s, o = self.scope.known.pairs(row)
        chosen = random.permutation(len(s))[:FACTS]
        s, o = s[chosen], o[chosen]
        (fact, first, near), (other, last, far) = self._around(s, o, random), self._around(o, s, random)
        base = self.scope.rows + 1
        digits = base ** np.arange(2, -1, -1)

        def coded(fact: Array, *steps: Array) -> Array:
            """Each walk as one number: its steps, as digits from 1, and then its fact."""
            return sum((step + 1) * digit for step, digit in zip(steps, digits)) * FACTS + fact

        at, step = self._between(s, o)
        walks = [coded(at, step)[step != row]]
        at, step = self._between(near, o[fact])
        walks.append(coded(fact[at], first[at], step))
        at, step = self._between(s[other], far)
        walks.append(coded(other[at], step, last[at] ^ 1))
        left, right = matches(other, fact)
        at, step = self._between(near[left], far[right])
        walks.append(coded(fact[left[at]], first[left[at]], step, last[right[at]] ^ 1))
        codes, counts = np.unique(distinct(np.concatenate(walks)) // FACTS, return_counts=True)
        paths = codes[:, None] // digits % base - 1
        worth = np.array([20, 4, 1])[(paths[:, 1:] >= 0).sum(1)]  # short paths are rarer than long ones and say more
        best = paths[np.argsort(-counts * worth, kind="stable")[:TRIED]]
        return [tuple(step for step in path if step >= 0) for path in best.tolist()]

    def _around(self, node: Array, avoided: Array, random: np.random.Generator) -> tuple[Array, Array, Array]:
        """(position in `node`, step, neighbour) for all of a node's links, or for a sample if it has many."""
        sizes = self.starts[node + 1] - self.starts[node]
        owner, at = spans(self.starts[node], np.minimum(sizes, NEIGHBOURS))
        at = np.where(sizes[owner] > NEIGHBOURS, self.starts[node][owner] + random.integers(sizes[owner]), at)
        neighbour = self.keys[at] % self.scope.entities
        wanted = neighbour != avoided[owner]
        return owner[wanted], self.step[at[wanted]], neighbour[wanted]

    def _between(self, source: Array, target: Array) -> tuple[Array, Array]:
        """(position, step) for each link from a source to its target."""
        owner, at = matches(self.keys, source * self.scope.entities + target)
        return owner, self.step[at]
