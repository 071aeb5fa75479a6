"""Evidence from rules with a constant: whatever has this class, neighbour or word usually has that answer."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from kgfuzzy.arrays import Array, grouped, matches, ranks_within
from kgfuzzy.evidence.base import ByPair, Context, Evidence, Signal, stacked
from kgfuzzy.statistics.graph import incidence

TRAITS = 32  # of one entity, the commonest
ANSWERS = 50  # of one trait, the likeliest
HOLDERS = 3  # entities that must share a trait
WIDEST = 2000  # entities that one rule may name


class Constants(Evidence):
    """Traits of the kept entity point to the candidate, and the candidate's traits to the kept entity."""

    name, priors = "constants", (0.0,) * 6

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.rules, self.by_answer = lru_cache(8)(self._rules), lru_cache(8)(self._by_answer)

    @cached_property
    def traits(self) -> tuple[Array, Any, Any]:
        """Codes of row * entities + neighbour, or of a sort beyond the last row; who has each, and its transpose."""
        scope, entities = self.scope, self.scope.entities
        asked, neighbour = np.divmod(scope.known.keys, entities)
        row, holder = np.divmod(asked, entities)
        holder = np.append(holder, np.arange(entities))
        codes, trait = grouped(np.append(row * entities + neighbour, scope.rows * entities + self.context.sort))
        sizes = np.bincount(trait)[trait]
        holder, trait, sizes = (column[sizes >= HOLDERS] for column in (holder, trait, sizes))
        pairs = np.stack([holder, trait], 1)[ranks_within(holder, sizes) < TRAITS]
        has = incidence(pairs, (entities, len(codes)))
        return codes, has, has.T.tocsr()

    def _rules(self, row: int) -> tuple[Array, Array, Array, Array]:
        """Trait, answer, entities that have both, entities with the trait and any answer. Sorted by trait."""
        codes, has, _ = self.traits
        kept, answer = self.scope.known.pairs(row)
        few = self.context.degree(row ^ 1, kept) <= ANSWERS
        askers, asker = np.unique(kept[few], return_inverse=True)
        traits = has[askers]
        both = (
            traits.T.tocsr() @ incidence(np.stack([asker, answer[few]], 1), (len(askers), self.scope.entities))
        ).tocoo()
        wanted = (both.data >= 2) & (codes[both.row] // self.scope.entities != row)
        trait, answer, holds = both.row[wanted], both.col[wanted], both.data[wanted]
        best = ranks_within(trait, holds + 1 / (2 + self.context.degree(row, answer))) < ANSWERS
        return trait[best], answer[best], holds[best], traits.sum(axis=0)[trait[best]].astype(np.float32)

    def _by_answer(self, row: int) -> tuple[Array, ...]:
        """The surest few rules for each answer, sorted by answer."""
        trait, answer, holds, cases = rules = self.rules(row)
        rule = np.flatnonzero(np.diff(self.traits[2].indptr)[trait] <= WIDEST)
        rule = rule[ranks_within(answer[rule], holds[rule] / (cases[rule] + 3)) < ANSWERS // 5]
        rule = rule[np.argsort(answer[rule], kind="stable")]
        return tuple(column[rule] for column in rules)

    def signal(self, row: int, kept: Array) -> Signal:
        _, has, holders = self.traits
        entities = self.scope.entities
        trait, answer, holds, cases = self.rules(row)
        held = has[kept].tocoo()
        owner, rule = matches(trait, held.col)
        forward = held.row[owner].astype(np.int64) * entities + answer[rule], holds[rule], cases[rule]

        trait, answer, holds, cases = self.by_answer(row ^ 1)
        question, at = matches(answer, kept)
        named = holders[trait[at]].tocoo()
        rule = at[named.row]
        backward = question[named.row] * entities + named.col, holds[rule], cases[rule]

        keys, pair = grouped(np.concatenate([forward[0], backward[0]]))

        def features(own: int) -> Array:
            columns = []
            for place, (_, holds, cases) in zip(np.split(pair, [len(forward[0])]), (forward, backward)):
                sure, best = (holds - own) * (holds - own >= 2) / (cases - own + 3), np.zeros(len(keys), np.float32)
                np.maximum.at(best, place, sure)
                columns += [
                    best,
                    np.log1p(best * 50),
                    np.log1p(np.bincount(place, sure, len(keys)).astype(np.float32) * 10),
                ]
            return stacked(*columns)

        return ByPair(keys, entities, features(0), when_own=lambda: features(1))

    def reason(self, row: int, kept: int, answer: int, own: int) -> str | None:
        context, (codes, has, _), found = self.context, self.traits, []
        for asked, holder, wanted in ((row, kept, answer), (row ^ 1, answer, kept)):
            trait, named, holds, cases = self.rules(asked)
            for i in np.flatnonzero((named == wanted) & np.isin(trait, has[[holder]].indices)):
                found.append((holds[i] / (cases[i] + 3), asked, holder, wanted, codes[trait[i]], holds[i], cases[i]))
        if not found:
            return None
        _, asked, holder, wanted, code, holds, cases = max(found)
        via, neighbour = divmod(int(code), self.scope.entities)

        def having(row: int, other: int) -> str:
            return (
                f"is {context.predicate(row)} of {context.name(other)}"
                if row % 2
                else f"has {context.predicate(row)} {context.name(other)}"
            )

        outcome = f"{having(asked, wanted)} in {holds - own:,.0f} of {cases - own:,.0f} cases"
        if via == self.scope.rows and not self.scope.classes[[self.scope.kind[holder]]].nnz:
            return f"an entity {outcome}"
        condition = f"is {context.sort_name(holder)}" if via == self.scope.rows else having(via, neighbour)
        return f"{context.name(holder)} {condition}; such an entity {outcome}"
