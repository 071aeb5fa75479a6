"""Class triples, on the scale of links: clues give the odds of being stated, and `shares` the probability."""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np
from scipy.special import expit

from kgfuzzy.arrays import Array, batches, entries, positions_by_value
from kgfuzzy.graph.triples import IS_A
from kgfuzzy.graph.view import View
from kgfuzzy.judge import regression
from kgfuzzy.judge.clues import ANYONE, FEATURES, Clues, Weighed
from kgfuzzy.judge.features import priors
from kgfuzzy.judge.regression import Labels
from kgfuzzy.judge.shares import ANY_MISSING, MissingShare, Pin
from kgfuzzy.rules.paths import UNSEEN
from kgfuzzy.rules.rule import Reason

EXAMPLES = 2000  # individuals to learn from, and at most as many for the metrics
BATCH = 2000  # individuals
PAIRS = 50_000
STIFFNESS = 4.0
MISLED = 0.1  # the chance that an individual has a wrong link
# The prior chance that all cases of a rule are true: what has this clue has some class, or has this one too.
SOME_CLASS, FURTHER_CLASS = 0.95, 0.6


class Classes:
    def __init__(self, view: View, missing_share: float | None = None, hidden: Array | None = None) -> None:
        self.view, self.clues, self.override = view, Clues(view, hidden), missing_share
        self._missing = cache(self._missing_share)

    def candidates(self, individuals: Array) -> Iterator[Array]:
        """Batches of class triples that the clues of these individuals name, and that are not known."""
        for batch in batches(individuals, BATCH):
            individual, c = self.clues.candidates(batch)
            is_new = entries(self.view.classes, self.view.class_set[individual], c) == 0
            yield np.stack(np.broadcast_arrays(individual, IS_A, c), 1)[is_new]

    def probabilities(self, triples: Array) -> Array:
        """For unstated triples."""
        return np.concatenate([np.zeros(0), *map(self._probabilities, batches(triples, PAIRS))])

    def likelihood_ratios(self, triples: Array) -> Array:
        """For stated triples: how much likelier an error is to give this class than the clues are."""
        found = [np.zeros(0)]
        for part in batches(triples, PAIRS):
            weighed, clues = self.clues.weighed(part[:, 0], part[:, 2]), self.clues
            by_error, base = self._by_error[part[:, 2]], clues.members[part[:, 2]] / max(len(clues.typed), 1)
            least = 0.5 / (weighed.worst.cases + 0.5)  # no count of so many cases can show a lower share
            # The clue against it may come from a wrong link, and then the best clue stands.
            if_misled = MISLED * np.maximum(weighed.best.holds / (weighed.best.cases + 1) - base, 0)
            ratio = by_error / np.maximum(self.share(weighed) + if_misled, least)
            # Without a clue, or without other members to compare with, nothing speaks against it.
            found.append(np.where(weighed.worst.clue == ANYONE, 1, np.minimum(ratio, clues.members[part[:, 2]] ** 2)))
        return np.concatenate(found)

    def reasons(self, triples: Array, in_favour: Array) -> list[list[Reason]]:
        """The clue that speaks most for each class, or against it."""
        weighed, terms = self.clues.weighed(triples[:, 0], triples[:, 2]), self.view.graph.terms
        clues = np.where(in_favour, weighed.best.clue, weighed.worst.clue).tolist()
        return [
            [Reason("class", self.clues.rule(clue, c), terms[s])] for clue, (s, _, c) in zip(clues, triples.tolist())
        ]

    def alternatives(self, triples: Array) -> Array:
        """For each stated triple, the most specific class that the links make likely instead; or else itself."""
        found = triples.copy()
        for triple in found:
            individual, c = self.clues.candidates(triple[:1], by_links_alone=True)
            share = self.share(self.clues.weighed(individual, c, by_links_alone=True))
            if len(likely := c[(share > 0.5) & ~self.clues.has(individual, c)]):
                triple[2] = likely[self.clues.members[likely].argmin()]
        return found

    def _probabilities(self, triples: Array) -> Array:
        individual, weighed = triples[:, 0], self.clues.weighed(triples[:, 0], triples[:, 2])
        share, (clue, holds, cases) = self.share(weighed), weighed.best
        # Without another class, the question is whether it lacks one, as few of those with its best clue do; and
        # then whether it is this one. Beside another class, the share is f itself.
        is_first, is_typed = ~weighed.has_other_class, self.view.is_typed[individual]
        peers = self.clues.peers_with(clue, individual)
        stated = np.where(is_first, cases - is_typed * (peers - 1), holds)
        unstated = np.where(is_first, peers, cases - holds + 1)
        odds = np.where(is_first, stated / np.maximum(unstated, 1), share / np.maximum(1 - share, 1e-9))
        rules, rule = np.unique(np.stack([stated, unstated, is_typed], 1).astype(int), axis=0, return_inverse=True)
        chance = np.zeros(len(triples))
        for i, at in positions_by_value(rule):
            chance[at] = self._missing(*rules[i].tolist()).probability(odds[at])
        return chance * np.where(is_first, share, 1) * (holds + 0.01) / (holds + UNSEEN)

    def _missing_share(self, stated: int, unstated: int, is_typed: int) -> MissingShare:
        if self.override is not None:
            return MissingShare.known(self.override)
        return MissingShare(ANY_MISSING).given(
            Pin(stated, stated + unstated, FURTHER_CLASS if is_typed else SOME_CLASS)
        )

    def share(self, weighed: Weighed) -> Array:
        """The share of typed individuals with such clues that have the class."""
        as_first, as_further = (weighed.features @ weights for weights in self._weights)
        return expit(np.where(weighed.has_other_class, as_further, as_first).astype(float))

    @cached_property
    def _by_error(self) -> Array:
        """(classes,) how often an error gives each: half go by how usual it is, and half take any class."""
        uses = np.bincount(self.view.class_triples[:, 2], minlength=self.clues.size)
        return (uses / max(uses.sum(), 1) + 1 / self.clues.size) / 2

    @cached_property
    def _weights(self) -> list[Array]:
        """For a class that is judged by links alone, and for one beside other classes."""
        clues, found = self.clues, []
        sample = np.random.default_rng(0).permutation(clues.typed)[:EXAMPLES]
        for by_links_alone in (True, False):
            individual, c = clues.candidates(sample, by_links_alone)
            weighed, has = clues.weighed(individual, c, by_links_alone), clues.has(individual, c)
            is_entailed = ~has & (entries(self.view.classes, self.view.class_set[individual], c) > 0)
            # A class that only the individual itself names would be no candidate without it.
            wanted = ~is_entailed & (weighed.best.holds > 0) & (by_links_alone | weighed.has_other_class)
            found.append(regression.fit([Labels(weighed.features[wanted], has[wanted])], priors(FEATURES), STIFFNESS))
        return found


def class_ranks(view: View) -> Array:
    """The rank of each most specific class of some individuals, whose classes are hidden from every count."""
    typed = view.individuals[view.is_typed[view.individuals]]
    hidden = np.random.default_rng(0).permutation(typed)[: min(EXAMPLES, len(typed) // 3)]
    if not len(hidden):
        return np.zeros(0)
    classes, line_of = Classes(view, hidden=hidden), np.zeros(view.entities, int)
    line_of[hidden] = np.arange(len(hidden))
    individual, c = classes.clues.candidates(hidden, by_links_alone=True)
    scores = np.zeros((len(hidden), len(view.graph.classes)))
    scores[line_of[individual], c] = classes.share(classes.clues.weighed(individual, c, by_links_alone=True))
    line, c = view.specific_classes[view.class_set[hidden]].nonzero()
    true = scores[line, c, None]
    rivals = np.where(view.classes[view.class_set[hidden]].toarray() > 0, -1, scores)[line]
    return 1 + (rivals > true).sum(1) + (rivals == true).sum(1) / 2
