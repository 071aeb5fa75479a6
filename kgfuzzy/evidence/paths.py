"""Evidence from path rules: paths that usually imply the predicate join the two entities."""

import numpy as np
from scipy import sparse

from kgfuzzy.arrays import Array, grouped
from kgfuzzy.evidence.base import ByPair, Evidence, Signal, stacked
from kgfuzzy.evidence.mining import RULES, confidence


class Paths(Evidence):
    """Features of all rules together, the best rule's confidence first, and then one for each rule."""

    name, priors, private = "paths", (2.0, 0.3, 0.0, 0.5, 0.0, 0.0) + (0.0,) * RULES, RULES

    def signal(self, row: int, kept: Array) -> Signal:
        rules, entities = self.context.rules.get(row), self.scope.entities
        if not rules:
            return ByPair(kept[:0], entities, np.zeros((0, len(self.priors)), np.float32))
        reached = self.context.walker.follow([rule[0] for rule in rules], kept)
        sizes = [len(reach.node) for reach in reached]
        keys, pair = grouped(np.concatenate([reach.question * entities + reach.node for reach in reached]))
        walks = np.concatenate([reach.walks for reach in reached], dtype=np.float32)
        share = np.concatenate(
            [r.walks / np.bincount(r.question, r.walks)[r.question] for r in reached], dtype=np.float32
        )
        sure = np.repeat(np.array([confidence(rule) for rule in rules], np.float32), sizes)
        best, strength = np.zeros(len(keys), np.float32), np.log2(1 + walks)
        np.maximum.at(best, pair, sure)
        added, mixed = (np.bincount(pair, sure * values, len(keys)).astype(np.float32) for values in (strength, share))
        together = stacked(best, np.log1p(best * 100), np.log1p(added), np.log1p(added * 30), np.log1p(mixed * 1000), 1)
        each = sparse.csc_array(
            (strength, pair, np.cumsum([0, *sizes, *[0] * (RULES - len(rules))])), (len(keys), RULES)
        )
        return ByPair(keys, entities, together, each)

    def reason(self, row: int, kept: int, answer: int, own: int) -> str | None:
        context, rows = self.context, self.scope.rows
        for steps, holds, cases in sorted(context.rules.get(row, ()), key=confidence, reverse=True):
            if nodes := context.walker.witness(steps, kept, answer):
                plain = [step if step < rows else (step - rows) // 2 ^ step % 2 for step in steps]
                if row % 2:  # tell it from the subject
                    nodes, plain = nodes[::-1], [step ^ 1 for step in plain[::-1]]
                arrows = [
                    f" <-{context.predicate(step)}- " if step % 2 else f" -{context.predicate(step)}-> "
                    for step in plain
                ]
                path = "".join(context.name(node) + arrow for node, arrow in zip(nodes, [*arrows, ""]))
                alike = " among entities of the same classes" * (max(steps) >= rows)
                if own and holds > 0.8 * cases:  # so sure a path is no reason for doubt
                    return None
                weak = "only a weak path joins the two: " * own
                return f"{weak}{path}; this rule{alike} holds in {holds:,} of {cases:,} cases"
        if own and (rules := context.rules.get(row)):
            return f"none of the {len(rules)} paths that suggest {context.predicate(row)} joins the two"
        return None


class Reflexive(Evidence):
    """Embeddings put an entity near itself, whether or not the predicate ever links one to itself."""

    name, priors = "reflexive", (-3.0,)

    def signal(self, row: int, kept: Array) -> Signal:
        return ByPair(
            np.arange(len(kept)) * self.scope.entities + kept, self.scope.entities, np.ones((len(kept), 1), np.float32)
        )

    def reason(self, row: int, kept: int, answer: int, own: int) -> str | None:
        return "it links an entity to itself" if kept == answer else None
