"""The likeliest missing links and classes of the whole graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from kgfuzzy.arrays import Array, entries, grouped, incidence
from kgfuzzy.findings.finding import Finding, explained
from kgfuzzy.graph.triples import NONE, TripleSet
from kgfuzzy.judge.judge import Judge
from kgfuzzy.judge.status import Status
from kgfuzzy.progress import bar

QUESTIONS = 100_000  # that are asked in all, the likeliest of each predicate first
LIKELY = 0.5
SPARE = 10  # times as many classes are kept as are asked for, since shapes may bar some
LEAST_LINK, LEAST_CLASS = 1e-6, 1e-3  # probabilities below which nothing is listed


class Scored(NamedTuple):
    triples: Array = NONE
    probabilities: Array = np.zeros(0)

    def at(self, positions: Any) -> "Scored":
        return Scored(self.triples[positions], self.probabilities[positions])

    def best(self, most: int) -> "Scored":
        return self.at(np.lexsort((*self.triples.T[::-1], -self.probabilities))[:most])


def joined(parts: Iterable[Scored]) -> Scored:
    return Scored(*map(np.concatenate, zip(Scored(), *parts)))


def missing_links(
    judge: Judge, predicates: Sequence[int], top: int, least: float, per_predicate: int | None
) -> list[Finding]:
    """Each is listed without its twins."""
    view, parts = judge.view, []
    sizes = np.bincount(view.facts[:, 1], minlength=len(judge.graph.predicates))[list(predicates)]
    fewest = min(2000, 2 * QUESTIONS // max(len(predicates), 1))
    with bar("Searching", len(predicates)) as advance:
        for p, size in zip(predicates, sizes):
            questions = max(fewest, QUESTIONS * size // max(sizes.sum(), 1))
            parts.append(_best_links(judge, p, questions, 2 * top, max(least, LEAST_LINK)))
            advance()
    found = joined(parts).best(2 * top * len(parts))
    while True:
        single = _without_twins(judge, found)
        listed = single.at(spread(zip(single.probabilities, single.triples[:, 1]), top, per_predicate))
        if not (is_barred := judge.breaks_shape(listed.triples)).any():
            return explained(judge, *listed)
        found = found.at(~TripleSet(judge.graph, listed.triples[is_barred]).contains(found.triples))


def missing_classes(judge: Judge, individuals: Array, top: int, least: float = 0, only: int | None = None) -> Scored:
    """The most specific likely classes, and then the less likely."""
    found = Scored()
    for triples in judge.classes.candidates(individuals):
        triples = triples if only is None else triples[triples[:, 2] == only]
        new = Scored(triples, judge.before_shapes(triples))
        new = new.at((new.probabilities >= max(least, LEAST_CLASS)) & (judge.status(triples) == Status.OPEN))
        found = joined([found, _most_specific(judge, new)]).best(SPARE * top)
    fitting = (i for i in range(len(found.triples)) if not judge.breaks_shape(found.triples[[i]])[0])
    return found.at(list(islice(fitting, top)))


def spread(found: Iterable[tuple[float, Any]], top: int, per_predicate: int | None = None) -> list[int]:
    """The positions to keep of sorted (probability, predicate) pairs.

    By default, a predicate that has half of the list gives way to the likely facts of others.
    """
    counts: Counter[Any] = Counter()
    first, spare = [], []
    for position, (probability, predicate) in enumerate(found):
        counts[predicate] += 1
        within = counts[predicate] <= (per_predicate or (top + 1) // 2)
        if within and probability >= LIKELY:
            first.append(position)
        elif within or not per_predicate:
            spare.append(position)
    return sorted((first + spare)[:top])


def _best_links(judge: Judge, predicate: int, questions: int, most: int, least: float) -> Scored:
    links, direction, found = judge.unstated_links, judge.view.narrow_direction(predicate), Scored()
    askable = links.shortlists.askable(direction)[:questions]
    for candidates in links.shortlists.of_questions(direction, askable):
        probabilities = links.of_candidates(candidates)
        floor = max(least, found.probabilities[-1]) if len(found.triples) == most else least
        question, column = np.nonzero(probabilities >= floor)
        triples = direction.facts(candidates.given[question], candidates.answers[question, column])
        new = Scored(triples, probabilities[question, column]).at(judge.status(triples) == Status.OPEN)
        found = joined([found, _best_allowed(judge, new, most)]).best(most)
    return found


def _best_allowed(judge: Judge, new: Scored, most: int) -> Scored:
    """Some constraints take long, so they are asked about the likeliest first, and only until enough have passed."""
    left, found, size = new.best(len(new.triples)), Scored(), 2 * most
    while len(left.triples) and len(found.triples) < most:
        asked, left, size = left.at(slice(size)), left.at(slice(size, None)), 4 * size
        found = joined([found, asked.at(~judge.contradicts(asked.triples))])
    return found


def _without_twins(judge: Judge, found: Scored) -> Scored:
    twins = defaultdict(set)
    for p, q, is_reversed, _ in judge.graph.twins.tolist():
        twins[p].add((q, is_reversed))
        twins[q].add((p, is_reversed))
    listed, wanted = set[tuple[int, int, int]](), []
    for position, (s, p, o) in enumerate(found.triples.tolist()):
        if (s, p, o) not in listed:
            listed.update((o, q, s) if is_reversed else (s, q, o) for q, is_reversed in twins[p])
            wanted.append(position)
    return found.at(wanted)


def _most_specific(judge: Judge, found: Scored) -> Scored:
    """Without the classes that lie above a likely one of the same individual."""
    individuals, line = grouped(found.triples[:, 0])
    pairs = np.stack([line, found.triples[:, 2]], 1)
    likely = incidence(pairs[found.probabilities >= LIKELY], (len(individuals), len(judge.graph.classes)))
    return found.at(entries(likely @ judge.view.taxonomy.strictly_above, *pairs.T) == 0)
