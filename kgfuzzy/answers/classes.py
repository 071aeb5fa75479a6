"""Missing and wrong classes, from an individual's other classes and its links.

A clue is something an individual has: a stated class, a link by a predicate, or such a link to a sort or to a common
neighbour. How often each clue goes with each class is counted over the typed individuals, leaving out the one in
question, and a logistic model turns the strongest clues for and against into a probability.
"""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from scipy.special import expit, logit

from kgfuzzy.answers.missing import Row, result
from kgfuzzy.arrays import Array, find, grouped, lookup, ranks_within, spans
from kgfuzzy.evidence.base import Context, side, stacked
from kgfuzzy.evidence.fitting import Choices, newton
from kgfuzzy.statistics.graph import incidence
from kgfuzzy.terms import TYPE, Triple

CLUES = 48  # of one individual, the commonest
CANDIDATES = 12  # classes that one clue names
MISSING = 0.1  # the share of typed individuals that are assumed to lack a class
HELD_OUT = 2000  # individuals for calibration, and as many for the metrics
FIRM = 0.9  # the probability of another class from which a stated one is in doubt
ERROR_RATE = 0.02  # of stated classes, before their evidence is seen
FEWEST = 5  # members of a class, below which none is in doubt
BATCH = 2000
PRIORS = (0.5, 0.0, 0.5, 0.0, 0.0, 0.0, 0.0)


class ClassAdviser:
    def __init__(self, context: Context) -> None:
        self.context, scope = context, context.scope
        self.graph, self.ontology = scope.graph, context.classes
        self.individuals = np.flatnonzero(~self.graph.literal[: scope.entities])
        self.stated, self.known = scope.stated[scope.kind], scope.classes[scope.kind]
        self.typed = self.individuals[np.diff(self.stated.indptr)[self.individuals] > 0]
        self.size = len(self.graph.classes)

        asked, neighbour = np.divmod(scope.known.keys, scope.entities)
        row, holder = np.divmod(asked, scope.entities)
        self.width = 2 * scope.entities + 1  # a link's clue: row * width + (0 | 1 + sort | 1 + entities + neighbour)
        details = 0 * row, 1 + context.sort[neighbour], 1 + scope.entities + neighbour
        self.codes, clue = grouped(np.concatenate([row * self.width + detail for detail in details]))
        links = (incidence(np.stack([np.tile(holder, 3), clue], 1), (scope.entities, len(self.codes))) > 0).tocoo()
        sizes = np.bincount(links.col)[links.col]
        pairs = np.stack([links.row, links.col], 1)[(sizes > 2) & (ranks_within(links.row, sizes) < CLUES)]
        self.links = incidence(pairs, links.shape)

        clues = self._clues(self.typed, self.stated[self.typed])
        self.cases, self.members = clues.sum(axis=0), self.known[self.typed].sum(axis=0)
        both = (clues.T @ self.known[self.typed]).tocsr().sorted_indices().tocoo()
        self.keys, self.holds = both.row.astype(np.int64) * self.size + both.col, both.data
        best = ranks_within(both.row, both.data / self.members[both.col] ** 0.25) < CANDIDATES
        self.named = incidence(np.stack([both.row, both.col], 1)[best], both.shape)

    def suggestions(self, entities: Array, top: int, least: float = 0, only: int | None = None) -> list[Row]:
        """The most specific likely classes, and then the less likely. None is entailed, disjoint or rejected."""
        found: list[tuple[float, int, int]] = []
        for batch in _batches(entities):
            line, c, chance = self._estimates(batch, self.stated[batch])
            barred = self.known[batch] + self._disjoint(batch) + self._rejected[batch]
            wanted = (_at(barred, line, c) == 0) & (chance >= max(least, 1e-3))
            if only is None:
                likely = incidence(np.stack([line, c], 1)[wanted & (chance >= 0.5)], barred.shape)
                specific = _at(self.context.scope.leaves(likely), line, c) > 0
                wanted &= specific | (_at(likely @ self.ontology.above, line, c) == 0)
            else:
                wanted &= c == only
            found += zip(-chance[wanted], batch[line[wanted]], c[wanted])
        return [self._result(entity, c, -chance, supporting=True) for chance, entity, c in sorted(found)[:top]]

    def judged(self, entity: int, c: int) -> Row:
        """One class of one individual, known or not."""
        triple, entities = self._triple(entity, c), np.array([entity])
        if self.known[entity, c]:
            return result(triple, 1, ["the graph states or entails it"])
        if self._rejected[entity, c]:
            return result(triple, 0, ["a review rejected it"])
        if self._disjoint(entities)[0, c]:
            return result(triple, 0, ["it contradicts the ontology: the class is disjoint with a known one"])
        chance = self._estimates(entities, self.stated[entities], (np.zeros(1, int), np.array([c])))[2][0]
        return self._result(entity, c, chance, supporting=chance >= 0.5)

    def doubtful(self, top: int) -> list[Row]:
        """Stated classes that the individual's links speak against, while they point firmly to a class it lacks."""
        rows = []
        for chance, entity, c, rival in self._doubts[:top]:
            row = self._result(entity, c, chance, supporting=False)
            row["reasons"].append(f"likely correction: {self.graph.names.sentence(self._triple(entity, rival))}")
            rows.append(row)
        return rows

    def ranks(self) -> Array:
        """The hold-out: with all of an individual's classes hidden, the rank of each most specific one."""
        held = self._held_out[1]
        line, c, chance = self._estimates(held, 0 * self.stated[held])
        scores = sparse.csr_array((chance, (line, c)), shape=(len(held), self.size)).toarray()
        own = self.context.scope.leaves(self.stated[held]).tocoo()
        true, rivals = scores[own.row, own.col, None], np.where(self.known[held].toarray() > 0, -1, scores)[own.row]
        return 1 + (rivals > true).sum(1) + (rivals == true).sum(1) / 2

    @cached_property
    def _doubts(self) -> list[tuple[float, int, int, int]]:
        """Probability, individual, its stated class, and the class that its links point to. Worst first."""
        found: list[tuple[float, int, int, int]] = []
        leaves = self.context.scope.leaves
        for batch in _batches(self.typed):
            stated = self.stated[batch]
            line, c, chance = self._estimates(batch, 0 * stated)
            firm = (chance > FIRM) & (_at(stated, line, c) == 0)
            rivals = leaves(incidence(np.stack([line, c], 1)[firm], stated.shape))
            own = leaves(stated).tocoo()
            support = self._estimates(batch, 0 * stated, (own.row, own.col))[2]
            odd = (np.diff(rivals.indptr)[own.row] > 0) & (support < ERROR_RATE) & (self.members[own.col] >= FEWEST)
            line, c = own.row[odd], own.col[odd].astype(np.int64)
            rival = rivals.indices[rivals.indptr[line]]
            given = (self.members[c] / len(self.typed) + 1 / self.size) / 2  # how often an error gives this very class
            chances = expit(logit(support[odd] + 1e-6) + logit(1 - ERROR_RATE) - np.log(given))
            both = lookup(self.keys, self.holds, (len(self.codes) + c) * self.size + rival)
            wrong = (chances < 0.5) & (both <= self.cases[len(self.codes) + c] / 2)  # or the two classes go together
            found += zip(chances[wrong], batch[line[wrong]], c[wrong], rival[wrong])
        return sorted(found)

    @cached_property
    def _rejected(self) -> Any:
        """Sparse (entities, classes): the rejected classes, and those below them."""
        ids, classes = self.graph.ids, self.graph.class_ids
        pairs = [(ids[s], classes[c]) for s, p, c in self.graph.rejected if p == TYPE and s in ids and c in classes]
        return incidence(np.array(pairs, int).reshape(-1, 2), self.known.shape) @ self.ontology.above.T

    def _disjoint(self, entities: Array) -> Any:
        """Sparse (n, classes): the classes that each individual cannot have."""
        return self.known[entities] @ self.ontology.apart @ self.ontology.above.T

    def _clues(self, entities: Array, shown: Any) -> Any:
        clues = sparse.hstack([self.links[entities], shown], format="csr")
        clues.eliminate_zeros()
        return clues

    def _shares(self, entities: Array, clues: Any, line: Array, c: Array) -> tuple[Array, Array, Array, Array]:
        """For each clue of each (line, class): the pair's position, the clue, and the others' holds and cases."""
        pair, at = spans(clues.indptr[line], np.diff(clues.indptr)[line])
        clue, counted = clues.indices[at].astype(np.int64), find(self.typed, entities)[1][line]
        own = counted & (_at(self.known[entities], line, c) > 0)
        holds = lookup(self.keys, self.holds, clue * self.size + c[pair])
        return pair, clue, holds - own[pair], self.cases[clue] - counted[pair]

    def _features(
        self, entities: Array, shown: Any, pairs: tuple[Array, Array] | None = None
    ) -> tuple[Array, Array, Array]:
        clues = self._clues(entities, shown)
        line, c = pairs or (clues @ self.named).nonzero()
        pair, _, holds, cases = self._shares(entities, clues, line, c)
        base = (self.members[c] + 0.5) / (len(self.typed) + 1)
        odds, prior = logit((holds + base[pair]) / (cases + 1)), logit(base)
        highest, lowest, count = prior - 2, prior + 2, np.bincount(pair, minlength=len(c))
        np.maximum.at(highest, pair, odds)
        np.minimum.at(lowest, pair, odds)
        lift = np.bincount(pair, odds - prior[pair], len(c)) / np.maximum(count, 1)
        return line, c, stacked(highest, prior, lowest, lift, lift * np.log1p(count), count == 0, 1)

    def _estimates(
        self, entities: Array, shown: Any, pairs: tuple[Array, Array] | None = None
    ) -> tuple[Array, Array, Array]:
        """Line, class and probability, for individuals that show these stated classes."""
        line, c, features = self._features(entities, shown, pairs)
        untyped, typed = (expit((features @ weights).astype(float)) for weights in self._weights)
        return line, c, np.where(shown.sum(axis=1)[line] > 0, typed, untyped)

    @cached_property
    def _held_out(self) -> list[Array]:
        order = np.random.default_rng(0).permutation(self.typed)
        return [order[0::2][:HELD_OUT], order[1::2][:HELD_OUT]]

    @cached_property
    def _weights(self) -> list[Array]:
        """For individuals without a stated class, and for those with some: of these, a few have lost one."""
        held, random = self._held_out[0], np.random.default_rng(0)
        stated, leaves = self.stated[held], self.context.scope.leaves(self.stated[held]).tocoo()
        unlucky = random.random(len(held)) < MISSING
        lost = unlucky[leaves.row] & (ranks_within(leaves.row, random.random(leaves.nnz)) == 0)
        fewer = stated - incidence(np.stack([leaves.row, leaves.col], 1)[lost], stated.shape)
        weights = []
        for shown, typed in ((0 * stated, False), (fewer, True)):
            line, c, features = self._features(held, shown)
            open_ = (_at(shown, line, c) == 0) & ((shown.sum(axis=1) > 0)[line] == typed)
            open_ &= _at(stated, line, c) == _at(self.known[held], line, c)  # an entailed class is never asked about
            signed = torch.from_numpy((features * (2 * _at(stated, line, c) - 1)[:, None])[open_])
            problem = Choices(torch.stack([signed, 0 * signed], 1), torch.zeros(len(signed), 2))
            weights.append(newton([problem], torch.tensor(PRIORS), torch.full((len(PRIORS),), 4.0)).numpy())
        return weights

    def _result(self, entity: int, c: int, chance: float, supporting: bool) -> Row:
        """With the two clues that speak most for the class, or against it."""
        entities, name = np.array([entity]), self.graph.names.short(self.graph.classes[c])
        clues = self._clues(entities, self.stated[entities] * (not self.stated[entity, c]))
        _, clue, holds, cases = self._shares(entities, clues, np.zeros(1, int), np.array([c]))
        strongest = np.argsort(-(holds if supporting else cases - holds) / (cases + 1), kind="stable")[:2]
        reasons = [
            f"it is {self._described(clue[i])}; {holds[i]:,.0f} of {cases[i]:,.0f} such individuals are {name}"
            for i in strongest
        ]
        return result(self._triple(entity, c), chance, reasons or ["it has no links or classes to judge by"])

    def _described(self, clue: int) -> str:
        context = self.context
        if clue >= len(self.codes):
            return self.graph.names.short(self.graph.classes[clue - len(self.codes)])
        row, detail = divmod(int(self.codes[clue]), self.width)
        link = f"the {side(row ^ 1)} of {context.predicate(row)}"
        if detail > context.scope.entities:
            return f"{link} with {context.name(detail - 1 - context.scope.entities)}"
        return f"{link} with some {context.sort_name(self._first_of_sort[detail - 1])}" if detail else link

    @cached_property
    def _first_of_sort(self) -> dict[int, int]:
        sorts, first = np.unique(self.context.sort, return_index=True)
        return dict(zip(sorts.tolist(), first.tolist()))

    def _triple(self, entity: int, c: int) -> Triple:
        return self.graph.terms[entity], TYPE, self.graph.classes[c]


def _batches(entities: Array) -> list[Array]:
    return [entities[start : start + BATCH] for start in range(0, len(entities), BATCH)]


def _at(matrix: Any, line: Array, column: Array) -> Array:
    return matrix[line, column] if len(line) else np.zeros(0, np.float32)
