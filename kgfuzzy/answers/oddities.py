"""Values that differ from their predicate's other values, and values that two entities should not share."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from kgfuzzy import terms
from kgfuzzy.answers.causes import Cause
from kgfuzzy.arrays import Array
from kgfuzzy.evidence.base import Context
from kgfuzzy.learning.constraints import ANYTHING, INTEGERS, MEANINGS, is_datatype, outside_integers, widened
from kgfuzzy.statistics import values
from kgfuzzy.terms import LITERAL, MEMBER, SAME_AS, Triple, iri

FEWEST = 10  # facts of a predicate, below which none of them is odd
MINORITY = 0.05
FENCE = 4  # an outlier lies this many times the spread of the middle 80% beyond it
SAME_SORT = dict.fromkeys(values.NUMBERS, iri("xsd:decimal")) | {iri("rdf:langString"): iri("xsd:string")}
Odd = tuple[str, str, float, Array]  # kind, text, ceiling, and which of a predicate's facts have it


class Oddities:
    def __init__(self, context: Context) -> None:
        self.context, self.graph = context, context.scope.graph
        self.facts = np.concatenate([context.scope.facts, self.graph.descriptions])
        self.numbers = values.numbers(self.graph.terms)
        self.links = np.bincount(self.facts[:, ::2].ravel(), minlength=len(self.graph.terms))
        ids = {"": 0}  # an IRI has no datatype
        spelled = (terms.datatype(term) if terms.is_literal(term) else "" for term in self.graph.terms)
        self.datatype = np.array([ids.setdefault(name, len(ids)) for name in spelled], int)
        self.datatypes = np.array(list(ids))
        links = [(s, p, o) for s, p, o in (*self.graph.accepted, *self.graph.rejected) if p == SAME_AS]
        self.decided = {*links, *(link[::-1] for link in links)}

    def causes(self) -> Iterator[Cause]:
        facts = self.facts[np.argsort(self.facts[:, 1], kind="stable")]
        described = set(self.graph.descriptions[:, 1].tolist())
        for own in np.split(facts, np.flatnonzero(np.diff(facts[:, 1])) + 1) if len(facts) else ():
            predicate, (s, _, o) = self.graph.predicates[own[0, 1]], own.T
            if predicate.startswith(MEMBER):  # no source states these links
                continue
            found = [*self._undeclared(predicate, s, o)] if own[0, 1] in described else []
            found += [*self._minorities(o), *self._outliers(o)] if len(own) >= FEWEST else []
            for kind, text, ceiling, odd in found:
                if odd.any():
                    yield Cause(kind, predicate, text, len(own), ceiling, own[odd, ::2])
            if (repeated := self._repeated(s, o)).any():
                text = "two entities share a value that is otherwise unique"
                sharing = own[np.isin(o, o[repeated])]
                details, shown = partial(self._holders, sharing), partial(self._same, sharing)
                pairs = [pair for pair in own[repeated, ::2].tolist() if shown(*pair) not in self.decided]
                yield Cause(
                    "duplicate", predicate, text, len(own), 0.5, np.array(pairs, int).reshape(-1, 2), details, shown
                )

    def _undeclared(self, predicate: str, s: Array, o: Array) -> Iterator[Odd]:
        """Contradictions by values that only describe. They are no entities, so `Constraints` never sees them."""
        for rule in (rule for rule in self.graph.constraints if rule.predicate == predicate):
            if rule.kind == "functional" or (rule.kind == "at-most" and ANYTHING.issuperset(rule.options)):
                applies = rule.kind == "functional" or self.context.classes.having([rule.restricted])[self._kind(s)]
                limit = 1 if rule.limit is None else rule.limit
                yield "cardinality", MEANINGS["cardinality"], 0.5, applies & (np.bincount(s)[s] > limit)
            elif rule.kind == "inverse-functional":
                yield "cardinality", MEANINGS["cardinality"], 0.5, np.bincount(o)[o] > 1
            elif rule.kind == "range" and any(map(is_datatype, rule.options)) and LITERAL not in rule.options:
                declared = f" ({', '.join(map(self.graph.names.short, rule.options))})"
                allowed = np.isin(self.datatypes, list(widened(rule.options)))
                allowed[0] = not all(map(is_datatype, rule.options))  # an IRI may have one of the other options
                yield "datatype", MEANINGS["datatype"] + declared, 0.05, ~allowed[self.datatype[o]]
                if len(rule.options) == 1 and rule.options[0] in INTEGERS:
                    outside = outside_integers(rule.options[0], self.numbers[o])
                    yield "value", MEANINGS["value"] + declared, 0.05, outside

    def _minorities(self, o: Array) -> Iterator[Odd]:
        literal, few = self.graph.literal[o], max(1, MINORITY * len(o))
        if literal.sum() <= few:
            yield "literal-among-iris", "the object is a literal, where nearly all others are IRIs", 0.1, literal
        elif (~literal).sum() <= few:
            yield "iri-among-literals", "the object is an IRI, where nearly all others are literals", 0.1, ~literal
        if literal.sum() >= FEWEST:
            names, sort = np.unique([SAME_SORT.get(name, name) for name in self.datatypes], return_inverse=True)
            usual = np.bincount(sort[self.datatype[o[literal]]]).argmax()
            if (rare := literal & (sort[self.datatype[o]] != usual)).sum() <= max(1, MINORITY * literal.sum()):
                text = f"the value has a rare datatype, where nearly all are {self.graph.names.short(names[usual])}"
                yield "rare-datatype", text, 0.3, rare

    def _outliers(self, o: Array) -> Iterator[Odd]:
        """Far out on the plain scale and on a logarithmic one, so that the tail of a skewed quantity is left alone."""
        numbers = self.numbers[o]
        odd = np.isfinite(numbers)
        if odd.sum() < FEWEST:
            return
        middle = np.argsort(numbers)[np.round(np.array([0.1, 0.9]) * (odd.sum() - 1)).astype(int)]
        logarithmic = np.arcsinh(numbers / (np.nanmedian(np.abs(numbers)) or 1))
        for scaled, fence in ((numbers / 100, FENCE), (logarithmic, FENCE / 2)):  # divided, so as not to overflow
            low, high = scaled[middle]
            spread = fence * (high - low) or np.inf
            odd &= (scaled < low - spread) | (scaled > high + spread)
        low, high = (terms.lexical(self.graph.terms[value]) for value in o[middle])
        yield "outlier", f"the value lies far outside the usual {low} to {high}", 0.1, odd

    def _repeated(self, s: Array, o: Array) -> Array:
        """The facts that repeat an identifying value of a nearly unique predicate."""
        _, first, place, counts = np.unique(o, return_index=True, return_inverse=True, return_counts=True)
        again = np.flatnonzero(first[place] != np.arange(len(o)))
        found = np.zeros(len(o), bool)
        if 0 < len(again) <= MINORITY * len(o):
            again = again[counts[place[again]] <= 3]  # more would be a placeholder
            stated, kind = self.context.scope.stated, self._kind
            ours, theirs = stated[kind(s[again])], stated[kind(s[first[place[again]]])]
            possible = (ours @ self.context.classes.apart).multiply(theirs).sum(axis=1) == 0
            found[again[possible]] = [self._identifies(o[at], counts[place[at]]) for at in again[possible]]
        return found

    def _identifies(self, value: int, holders: int) -> bool:
        """Dates and measurements coincide by chance, and an IRI that is described itself is an ordinary neighbour."""
        term = self.graph.terms[value]
        if not terms.is_literal(term):
            return bool(self.links[value] == holders and not self.context.scope.stated[[self._kind(value)]].nnz)
        is_measure = np.isfinite(self.numbers[value]) and terms.datatype(term) != iri("xsd:integer")
        return not is_measure and bool(terms.lexical(term).strip())

    def _holders(self, facts: Array, s: int, o: int) -> list[str]:
        holders = (self.graph.names.short(self.graph.terms[entity]) for entity in facts[facts[:, 2] == o, 0])
        shared = f"{self.context.predicate(2 * facts[0, 1])} {self.context.name(o)}"
        return [f"{' and '.join(holders)} may be the same: each has {shared}"]

    def _same(self, facts: Array, s: int, o: int) -> Triple:
        """Agreeing with this row must not delete the shared value, so it is about the two entities."""
        other = facts[(facts[:, 2] == o) & (facts[:, 0] != s), 0].min()
        return self.graph.terms[s], SAME_AS, self.graph.terms[other]

    def _kind(self, entities: Array | int) -> Array:
        return self.context.scope.kind[entities]
