"""Learned constraints: what nearly all of a predicate's values have in common."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from kgfuzzy import terms, xsd
from kgfuzzy.arrays import Array, lookup
from kgfuzzy.graph import datatypes, values
from kgfuzzy.graph.directions import Direction
from kgfuzzy.rules.constraints.base import Constraint, Links, Triples, Violations
from kgfuzzy.rules.constraints.vocabulary import Deprecated
from kgfuzzy.rules.rule import Reason, Step
from kgfuzzy.terms import MEMBER, iri

FEWEST = 10  # facts of a predicate, below which none of them is odd
MINORITY = 0.05
FENCE = 4  # an outlier lies this many times the spread of the middle 80% beyond it
MANY_POWERS = 7  # of ten: a scale that fills so many has no usual size
MOST_HOLDERS = 3  # of a value that identifies; one with more is a placeholder
COUNTED_AS = {
    **dict.fromkeys(values.NUMBERS, iri("xsd:decimal")),
    **dict.fromkeys((iri("rdf:langString"), *xsd.STRINGS), iri("xsd:string")),
    **dict.fromkeys(terms.iris("xsd:dayTimeDuration xsd:yearMonthDuration"), iri("xsd:duration")),
}


class Oddity(Constraint):
    origin = "learned"

    def violations(self, triples: Triples) -> Iterator[Violations]:
        for p, links in triples.by_predicate.items():
            stated = self.ontology.stated_by_predicate.get(p)
            # No source states the links to a list's members, so they are nothing to correct.
            if stated and len(usual := stated.objects) >= FEWEST and not self.graph.predicates[p].startswith(MEMBER):
                yield from self.odd(links, usual, Step.along(self.graph, Direction.to_objects(p)))

    @abstractmethod
    def odd(self, links: Links, usual: Array, body: Step) -> Iterator[Violations]:
        """The violations among one predicate's links, given the objects of all its stated facts."""


def _is_minority(mask: Array) -> bool:
    return bool(mask.sum() <= max(1, MINORITY * len(mask)))


class LiteralAmongIris(Oddity):
    name = "literal-among-iris"

    def odd(self, links: Links, usual: Array, body: Step) -> Iterator[Violations]:
        if _is_minority(self.graph.literal[usual]):
            yield self.broken(links, self.graph.literal[links.objects], Step("is-iri"), body)


class IriAmongLiterals(Oddity):
    name = "iri-among-literals"

    def odd(self, links: Links, usual: Array, body: Step) -> Iterator[Violations]:
        if _is_minority(~self.graph.literal[usual]):
            yield self.broken(links, ~self.graph.literal[links.objects], Step("is-literal"), body)


class RareDatatype(Oddity):
    """All numbers count as one datatype, and tagged strings as strings. An undefined one may hold anything."""

    name = "rare-datatype"

    def odd(self, links: Links, usual: Array, body: Step) -> Iterator[Violations]:
        names, datatype = self._datatypes
        is_defined = np.array([datatypes.is_defined(name) for name in names], bool)
        if len(literals := usual[self.graph.literal[usual]]) < FEWEST:
            return
        commonest = np.bincount(datatype[literals]).argmax()
        if is_defined[commonest] and _is_minority(datatype[literals] != commonest):
            mask = is_defined[datatype[links.objects]] & (datatype[links.objects] != commonest)
            yield self.broken(links, mask, Step("in", (str(names[commonest]),)), body)

    @cached_property
    def _datatypes(self) -> tuple[Array, Array]:
        names, datatype = self.view.datatypes
        merged, position = np.unique([COUNTED_AS.get(name, name) for name in names], return_inverse=True)
        return merged, position[datatype]


class Outlier(Oddity):
    """Far out on the plain scale and on a logarithmic one, so that the tail of a skewed quantity is left alone."""

    name = "outlier"

    def odd(self, links: Links, usual: Array, body: Step) -> Iterator[Violations]:
        numbers = self.view.numbers
        if len(usual := usual[np.isfinite(numbers[usual])]) < FEWEST:
            return
        deciles = usual[np.argsort(numbers[usual])[np.round(np.array([0.1, 0.9]) * (len(usual) - 1)).astype(int)]]
        if _powers_of_ten(numbers[usual]) >= MANY_POWERS:
            return
        plain = numbers[np.append(deciles, links.objects)]
        logarithmic = np.arcsinh(plain / (np.median(np.abs(numbers[usual])) or 1))
        mask = np.ones(len(links.objects), bool)
        for scaled, fence in ((plain / 100, FENCE), (logarithmic, FENCE / 2)):  # divided, so as not to overflow
            low, high = scaled[:2]
            margin = fence * (high - low) or np.inf
            mask &= (scaled[2:] < low - margin) | (scaled[2:] > high + margin)
        reason = Reason("usual-values", words=tuple(terms.lexical(self.graph.terms[value]) for value in deciles))
        yield self.broken(links, mask, Step("usual-size"), body, grounds=lambda triple: [reason])


def _powers_of_ten(numbers: Array) -> int:
    """How many powers of ten hold at least a hundredth of the numbers, and at least two."""
    counts = np.unique(np.floor(np.log10(np.abs(numbers[numbers != 0]))), return_counts=True)[1]
    return int((counts >= max(2, len(numbers) / 100)).sum())


class SharedValue(Oddity):
    """Entities that share a value of a nearly unique predicate may be one. Those that share it are one conflict."""

    name, action = "duplicate", "merge"

    def odd(self, links: Links, usual: Array, body: Step) -> Iterator[Violations]:
        distinct_values, counts = np.unique(usual, return_counts=True)
        if len(usual) - len(distinct_values) > MINORITY * len(usual):
            return
        direction = Direction.to_subjects(self.graph.predicate_ids[body.terms[0]])
        holders = lookup(distinct_values, counts, links.objects)
        holders += ~self.ontology.stated.contains(direction.facts(links.objects, links.subjects))
        mask = (holders > 1) & (holders <= MOST_HOLDERS)
        may_be_shared = partial(self._may_identify_one, direction)
        mask[mask] = list(map(may_be_shared, links.subjects[mask], links.objects[mask]))
        yield self.broken(links, mask, Step("only-subject"), body, conflicts=links.objects)

    def _may_identify_one(self, direction: Direction, subject: int, value: int) -> bool:
        """Dates and measurements coincide by chance, and an IRI that is described itself is an ordinary neighbour."""
        view, term = self.view, self.graph.terms[value]
        holders = self.ontology.true.answers(direction, np.array([value]))[1]
        if not terms.is_literal(term):
            identifies = self._link_counts[value] <= len(holders) and not view.is_typed[value]
        else:
            is_measure = np.isfinite(view.numbers[value]) and terms.datatype(term) != iri("xsd:integer")
            identifies = not is_measure and bool(terms.lexical(term).strip())
        if self._is_deprecated[holders].any():  # its successor has taken its values over
            return False
        if not identifies or not view.taxonomy.disjoint.nnz:
            return bool(identifies)
        excluded = view.stated_classes[[view.class_set[subject]]] @ view.taxonomy.disjoint
        return not view.stated_classes[view.class_set[holders]].multiply(excluded).sum()

    @cached_property
    def _is_deprecated(self) -> Array:
        return Deprecated(self.ontology).entities

    @cached_property
    def _link_counts(self) -> Array:
        return np.bincount(self.ontology.facts.array[:, ::2].ravel(), minlength=len(self.graph.terms))
