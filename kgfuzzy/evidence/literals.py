"""Evidence from what literals say: shared words, and numbers and dates that lie close."""

from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse

from kgfuzzy.arrays import Array, ranks_within
from kgfuzzy.evidence.base import ByGroup, ByPair, Context, Evidence, Signal, stacked
from kgfuzzy.statistics import values
from kgfuzzy.statistics.graph import incidence

COMMON = 300  # entities that may share a word that counts
WORDS = 40  # of one entity, the rarest
BINS = 32  # of equal share, into which a predicate's numbers fall
ATTRIBUTES = 24  # the largest numeric predicates


class Words(Evidence):
    """The cosine between the words of two entities: those of their literals, or a literal's own."""

    name, priors, for_stated = "words", (1.0, 0.0, 0.0), False

    @cached_property
    def bags(self) -> tuple[list[str], Any, Any]:
        graph, ids = self.scope.graph, dict[str, int]()
        pairs = [
            (t, ids.setdefault(word, len(ids)))
            for t in np.flatnonzero(graph.literal)
            for word in values.words(graph.terms[t])
        ]
        said = np.concatenate([self.scope.facts, graph.descriptions])[:, ::2]
        said = np.concatenate([said, np.arange(self.scope.entities).repeat(2).reshape(-1, 2)])
        bags = (
            incidence(said, (self.scope.entities, len(graph.terms)))
            @ incidence(np.array(pairs, int).reshape(-1, 2), (len(graph.terms), len(ids)))
        ).tocoo()
        holders = np.bincount(bags.col)[bags.col]
        entity, word, holders = (
            column[(holders > 1) & (holders <= COMMON)] for column in (bags.row, bags.col, holders)
        )
        entity, word, holders = (column[ranks_within(entity, -holders) < WORDS] for column in (entity, word, holders))
        weight = np.log(1 + self.scope.entities / holders)
        weight /= np.sqrt(np.bincount(entity, weight**2))[entity]
        bags = sparse.csr_array((weight.astype(np.float32), (entity, word)), shape=bags.shape)
        return list(ids), bags, bags.T.tocsr()

    def signal(self, row: int, kept: Array) -> Signal:
        _, bags, holders = self.bags
        shared = (bags[kept] @ holders).sorted_indices().tocoo()
        cosine = shared.data * (shared.col != kept[shared.row])
        keys = shared.row.astype(np.int64) * self.scope.entities + shared.col
        return ByPair(keys, self.scope.entities, stacked(cosine, np.log1p(30 * cosine), cosine > 0))

    def reason(self, row: int, kept: int, answer: int, own: int) -> str | None:
        words, bags, _ = self.bags
        shared = (bags[[kept]] * bags[[answer]]).tocoo()
        rarest = [f'"{words[word]}"' for word in shared.col[np.argsort(-shared.data)[:4]]]
        return f"their texts share the words {', '.join(rarest)}" if rarest else None


class Numbers(Evidence):
    """How usual a pair of values is, for the numeric attributes of a predicate's ends that go together best."""

    name, priors, for_stated = "numbers", (0.3,), False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.pairing = cache(self._pairing)

    @cached_property
    def attributes(self) -> tuple[list[int], Array]:
        """Numeric predicates, with -1 for a literal's own value, and (attributes, entities) values or NaN."""
        graph, entities = self.scope.graph, self.scope.entities
        numbers = values.numbers(graph.terms)
        facts = np.concatenate([self.scope.facts, graph.descriptions])
        s, p, o = facts[np.isfinite(numbers[facts[:, 2]])].T
        predicates = [int(q) for q in np.argsort(-np.bincount(p), kind="stable")[: min(ATTRIBUTES, len(np.unique(p)))]]
        table = np.full((len(predicates) + 1, entities), np.nan)
        for line, q in zip(table, predicates):
            np.fmax.at(line, s[p == q], numbers[o[p == q]])
        table[-1] = numbers[:entities]
        return [*predicates, -1], table

    def _pairing(self, p: int) -> tuple[list[int], list[Array], Array] | None:
        """For subject and object: the attribute, and each entity's bin. Then the log lift of each pair of bins."""
        names, table = self.attributes
        ends = [end[:: len(end) // 5000 + 1] for end in self.scope.known.pairs(2 * p)]
        usable = [[a for a, q in enumerate(names) if q != p and np.isfinite(table[a, end]).sum() >= 30] for end in ends]
        best, chosen = 0.25, None
        for a in usable[0]:
            for b in usable[1]:
                both = np.isfinite(table[a, ends[0]]) & np.isfinite(table[b, ends[1]])
                x, y = (values.quantiles(0 * end[both], table[i, end[both]]) - 0.5 for i, end in zip((a, b), ends))
                if both.sum() >= 30 and (strength := float(abs(x @ y) / np.sqrt((x @ x) * (y @ y) + 1e-9))) > best:
                    best, chosen = strength, (a, b)
        if chosen is None:
            return None
        bins = []
        for a, end in zip(chosen, ends):
            edges = np.nanquantile(table[a, end], np.arange(1, BINS) / BINS, method="lower")
            bins.append(np.where(np.isnan(table[a]), BINS, np.searchsorted(edges, table[a])).astype(np.int8))
        joint = np.zeros((BINS + 1, BINS + 1))
        np.add.at(joint, (bins[0][ends[0]], bins[1][ends[1]]), 1)
        near = np.exp(-abs(np.arange(BINS)[:, None] - np.arange(BINS)) / 1.5)
        joint = near @ joint[:BINS, :BINS] @ near
        lift = np.log((joint + 1) / (joint.sum(1, keepdims=True) * joint.sum(0) / joint.sum() + 1))
        return [names[a] for a in chosen], bins, np.pad(lift, (0, 1))

    def signal(self, row: int, kept: Array) -> Signal:
        if not (pairing := self.pairing(row // 2)):
            return ByPair(kept[:0], self.scope.entities, np.zeros((0, 1), np.float32))
        _, bins, lift = pairing
        lift = lift.T if row % 2 else lift
        return ByGroup(
            lambda asked, answer, _: stacked(lift[asked, answer]),
            bins[row % 2][kept],
            bins[1 - row % 2].astype(np.int64),
        )

    def reason(self, row: int, kept: int, answer: int, own: int) -> str | None:
        if not (pairing := self.pairing(row // 2)):
            return None
        names, table = self.attributes
        told = [
            f"{self.context.predicate(2 * q) if q >= 0 else 'the value'} {table[names.index(q), entity]:g}"
            for q, entity in zip(pairing[0], (answer, kept) if row % 2 else (kept, answer))
        ]
        return f"in {self.context.predicate(row)} facts, a subject with about {told[0]} goes with about {told[1]}"
