"""Evidence from counts by class: membership, conditional membership and exact cardinality."""

from abc import abstractmethod
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from kgfuzzy.arrays import Array, grouped, lookup, totals
from kgfuzzy.evidence.base import ByCandidate, ByGroup, Context, Evidence, Signal, side, stacked
from kgfuzzy.learning.membership import class_fit


class OfCandidate(Evidence):
    """Evidence that depends on the row and the candidate alone."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.everyone = lru_cache(2)(lambda row: self.features(row, np.arange(self.scope.entities), 0))

    @abstractmethod
    def features(self, row: int, entity: Array, own: Any) -> Array: ...

    def signal(self, row: int, kept: Array) -> Signal:
        return ByCandidate(lambda entity, own: self.features(row, entity, own), lambda: self.everyone(row))

    def histogram(self, row: int) -> tuple[Array, Array, Array]:
        """Sort, degree, and how many of the row's answers have both."""
        table = self.scope.counts.cardinality
        _, kind, degree, count = table[slice(*np.searchsorted(table[:, 0], [row, row + 1]))].T
        return self.context.sort_of_kind[kind], degree, count


class ClassFit(OfCandidate):
    name, priors = "membership", (0.0, 0.0, 0.5, 0.0)

    @cached_property
    def fit(self) -> Array:
        """By stated classes where there are any: the inferred ones follow from the very facts that are judged."""
        stated = self.scope.stated
        return class_fit(self.scope, stated + self.scope.classes.multiply(stated.sum(axis=1)[:, None] == 0))

    def features(self, row: int, entity: Array, own: Any) -> Array:
        sort, degree, count = self.histogram(row)
        sizes, fit = self.context.sort_sizes, self.fit[row, self.scope.kind[entity]]
        facts = np.maximum(np.bincount(sort, degree * count, len(sizes))[self.context.sort[entity]] - own, 0)
        usual = (degree @ count + 1) / self.scope.entities
        lift = (facts + 0.1 * usual) / (sizes[self.context.sort[entity]] + 0.1) / usual
        fit = fit * ((facts > 0) | (own == 0))  # or the fact would vouch for its own class
        return stacked(fit, np.log(fit + 0.01), np.log(lift + 0.001), facts == 0)

    def reason(self, row: int, kept: int, answer: int, own: int) -> str | None:
        sort, degree, count = self.histogram(row)
        if not self.scope.classes[[self.scope.kind[answer]]].nnz:
            return None
        fitting = (degree * count)[sort == self.context.sort[answer]].sum() - own
        return (
            f"{self.context.name(answer)} is {self.context.sort_name(answer)}, like the {side(row)} in {fitting:,} of "
            f"{degree @ count - own:,} {'other ' * own}{self.context.predicate(row)} facts"
        )


class Cardinality(OfCandidate):
    """An entity with k facts lacks one about as often as (k + 1) N(k + 1) / N(k), N counting its like (Robbins)."""

    name, priors = "cardinality", (0.5, 0.0, 0.0, 0.0, 0.0, 0.0)

    def features(self, row: int, entity: Array, own: Any) -> Array:
        degree = np.maximum(self.context.degree(row, entity) - own, 0)
        sorts = len(self.context.sort_sizes)
        cases, case = grouped((degree * sorts + self.context.sort[entity]) * 2 + own)  # far fewer than the entities
        (degree, sort), own = np.divmod(cases // 2, sorts), cases % 2
        same, more = self._alike(row, sort, degree, own, by_sort=True)
        all_same, all_more = self._alike(row, 0 * sort, degree, own, by_sort=False)
        pooled = ((degree + 1) * all_more + 2 * degree + 0.01) / (all_same + 2)
        rate = ((degree + 1) * more + 2 * pooled) / (same + 2) + 1e-4
        table = stacked(np.log(rate), np.log1p(rate), np.log(pooled + 1e-4), np.log1p(degree), degree == 0, degree == 1)
        return table.take(case, 0)

    def _alike(self, row: int, sort: Array, degree: Array, own: Any, by_sort: bool) -> tuple[Array, Array]:
        """How many entities of the sort have this degree, and how many one more."""
        sorts, degrees, count = self.histogram(row)
        sorts, sizes = (sorts, self.context.sort_sizes) if by_sort else (0 * sorts, np.array([self.scope.entities]))
        unseen = sizes - np.bincount(sorts, count, len(sizes))
        keys, counts = totals(np.append(sorts << 32 | degrees, np.arange(len(sizes)) << 32), np.append(count, unseen))
        same, more = (lookup(keys, counts, sort << 32 | degree + step) for step in (0, 1))
        return np.maximum(same + own, 0), np.maximum(more - own, 0)

    def reason(self, row: int, kept: int, answer: int, own: int) -> str | None:
        context = self.context
        held = int(context.degree(row, np.array([answer]))[0]) - own
        sort, degree, count = self.histogram(row)
        more = count[(sort == context.sort[answer]) & (degree > held)].sum() - own
        alike = context.sort_sizes[context.sort[answer]] - 1
        facts = f"{f'{held:,}' if held else 'no'} {'other ' * own}{context.predicate(row)} fact{'s' * (held != 1)}"
        return (
            f"{context.name(answer)} is the {side(row)} of {facts}; "
            f"{more:,} of {alike:,} other {context.sort_name(answer)} entities have more"
        )


class Conditional(Evidence):
    """The fuzzy form of owl:allValuesFrom: how usual the candidate's classes are beside the kept entity's."""

    name, priors = "conditional", (0.5, 0.0)

    def pairs(self, row: int) -> tuple[Array, Array, Array]:
        """Sort of the kept entity, sort of the answer, facts."""
        table = self.scope.counts.pairs
        _, subject, object_, count = table[slice(*np.searchsorted(table[:, 0], [row // 2, row // 2 + 1]))].T
        kept, answer = (object_, subject) if row % 2 else (subject, object_)
        return self.context.sort_of_kind[kept], self.context.sort_of_kind[answer], count

    def signal(self, row: int, kept: Array) -> Signal:
        left, right, count = self.pairs(row)
        keys, counts = totals(left << 32 | right, count)
        of_kept, of_answer = (np.bincount(sort, count, len(self.context.sort_sizes)) for sort in (left, right))

        def features(asked: Array, answer: Array, own: Any) -> Array:
            both = np.maximum(lookup(keys, counts, asked << 32 | answer) - own, 0)
            expected = (
                np.maximum(of_kept[asked] - own, 0) * np.maximum(of_answer[answer] - own, 0) / max(count.sum(), 1)
            )
            return stacked(np.log((both + 0.3) / (expected + 0.3)), (both == 0) * np.log1p(expected))

        return ByGroup(features, self.context.sort[kept], self.context.sort)

    def reason(self, row: int, kept: int, answer: int, own: int) -> str | None:
        context = self.context
        left, right, count = self.pairs(row)
        given = left == context.sort[kept]
        return (
            f"where the {side(row ^ 1)} of {context.predicate(row)} is {context.sort_name(kept)}, the {side(row)} is "
            f"{context.sort_name(answer)} in {count[given & (right == context.sort[answer])].sum() - own:,} of "
            f"{count[given].sum() - own:,} facts"
        )
