"""The one constraint function: which kinds of strict constraint each triple breaks (Algorithm 1, and more of OWL)."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array
from kgfuzzy.learning.lookup import LAST, Lookup, search
from kgfuzzy.statistics import values
from kgfuzzy.statistics.graph import Constraint, Graph, Scope, incidence
from kgfuzzy.terms import BUILT_IN, LITERAL, iri, iris

BY_CLASS = ("domain", "range", "converted-domain", "converted-range", "restriction", "disjoint", "datatype")
BY_FACT = ("value", "cardinality", "irreflexive", "asymmetric", "excluded", "denied")
CONTRADICTIONS = ("disjoint", "datatype", *BY_FACT)  # false in an open world too, where no more types can mend them
MEANINGS = {
    "domain": "the subject lies outside the declared domain",
    "range": "the object lies outside the declared range",
    "restriction": "the object lies outside what the subject's class allows",
    "disjoint": "one end has a class that is disjoint with the declared one",
    "datatype": "the object is not of the declared datatype or class",
    "value": "the value lies outside the declared datatype",
    "cardinality": "it exceeds a functional property or a maximum cardinality",
    "irreflexive": "an irreflexive property links an entity to itself",
    "asymmetric": "an asymmetric property holds in both directions",
    "excluded": "a disjoint property links the same pair",
    "denied": "a negative property assertion denies it",
}
INHERITED = ("only", "at-most", "functional", "inverse-functional", "asymmetric", "excludes", "denied")
IMPLICATIONS = ("implies", "implies-reversed")  # the kinds of rule that name a super-property or an inverse

ANYTHING = iris("owl:Thing rdfs:Resource")
INTEGERS = {
    iri(f"xsd:{name}"): bounds
    for name, bounds in {
        "integer": (-np.inf, np.inf),
        "nonNegativeInteger": (0, np.inf),
        "positiveInteger": (1, np.inf),
        "nonPositiveInteger": (-np.inf, 0),
        "negativeInteger": (-np.inf, -1),
        **{
            name: (-(2.0 ** (8 * size - 1)), 2.0 ** (8 * size - 1) - 1)
            for name, size in [("byte", 1), ("short", 2), ("int", 4), ("long", 8)]
        },
        **{
            f"unsigned{name}": (0, 2.0 ** (8 * size) - 1)
            for name, size in [("Byte", 1), ("Short", 2), ("Int", 4), ("Long", 8)]
        },
    }.items()
}
# Datatypes that share values. The store spells them alike, so they are told apart by value.
ALIKE = (
    iris("xsd:decimal owl:real owl:rational") | INTEGERS.keys(),
    iris("xsd:dateTime xsd:dateTimeStamp"),
    iris("xsd:string xsd:token xsd:normalizedString xsd:language xsd:Name xsd:NCName xsd:NMTOKEN rdf:PlainLiteral"),
    iris("rdf:langString rdf:PlainLiteral"),
)
DATATYPES = frozenset({LITERAL, *iris("rdf:langString rdf:PlainLiteral rdf:XMLLiteral rdf:HTML owl:real owl:rational")})


class Classes:
    """Which kinds of entity belong to, or cannot belong to, a class."""

    def __init__(self, scope: Scope, stated_only: bool = False) -> None:
        graph = self.graph = scope.graph
        self.members = (scope.stated if stated_only else scope.classes).tocsc()
        self.stated = scope.stated.tocsc()
        self.leaves = scope.leaves(scope.stated) if stated_only else None
        self.literal = self.having([LITERAL])
        ids, size = graph.class_ids, len(graph.classes)
        self.above = incidence(
            np.concatenate([graph.hierarchy, np.arange(size).repeat(2).reshape(-1, 2)]), (size, size)
        )
        pairs = [(rule.restricted or "", rule.options[0]) for rule in graph.constraints if rule.kind == "disjoint"]
        apart = np.array([(ids[c], ids[d]) for c, d in pairs if c in ids and d in ids], int).reshape(-1, 2)
        self.apart = incidence(np.concatenate([apart, apart[:, ::-1]]), (size, size))

    def having(self, options: Iterable[str | None]) -> Array:
        """(kinds,) whether the kind has any of these classes."""
        wanted = widened(options)
        if wanted & ANYTHING:
            return np.ones(self.members.shape[0], bool)
        return self.members[:, self._ids(wanted)].sum(axis=1) > 0

    def meeting(self, options: Collection[str]) -> Array:
        """As `having`, but a built-in class such as rdfs:Class is not tracked, so any individual may have it.

        By stated classes alone, so may one that has none, or only more general ones.
        """
        untracked = any(c.startswith(BUILT_IN) and not is_datatype(c) for c in options)
        met = self.having(options) | (untracked & ~self.literal)
        if self.leaves is None or all(map(is_datatype, options)):
            return met
        wider = self.above[self._ids(options)].sum(axis=0) > 0
        return met | (~self.literal & (self.leaves @ ~wider == 0))

    def clashing(self, options: Collection[str]) -> Array:
        """(kinds,) whether the kind is disjoint with every one of these classes.

        A kind that is stated to have one of them is not: whatever made it inconsistent is at fault instead.
        """
        if not self.apart.nnz or len(ids := self._ids(options)) < len(options):
            return np.zeros(self.members.shape[0], bool)
        clash = self.stated[:, ids].sum(axis=1) == 0
        for c in ids:
            clash &= self.members[:, (self.above[[c]] @ self.apart).indices].sum(axis=1) > 0
        return clash

    def _ids(self, classes: Iterable[str]) -> list[int]:
        return [self.graph.class_ids[c] for c in classes if c in self.graph.class_ids]


class Constraints:
    """With `stated_only`, an entity has just the classes that follow from its stated types."""

    def __init__(self, lookup: Lookup, stated_only: bool = False) -> None:
        graph = self.graph = lookup.scope.graph
        self.lookup, self.classes, self.rows = lookup, Classes(lookup.scope, stated_only), implying_rows(graph)
        self.rules: dict[int, list[Constraint]] = defaultdict(list)
        self.inherited: dict[int, list[tuple[Constraint, bool]]] = defaultdict(list)  # and whether it is reversed
        mirrored = [
            rule._replace(predicate=rule.options[0], options=[rule.predicate or ""])
            for rule in graph.constraints
            if rule.kind == "excludes"
        ]
        for rule in (*graph.constraints, *mirrored):
            for p, flipped in (divmod(row, 2) for row in self.rows.get(rule.predicate or "", ())):
                if graph.predicates[p] == rule.predicate and not flipped:
                    self.rules[p].append(rule)
                elif rule.kind in INHERITED:
                    self.inherited[p].append((rule, bool(flipped)))
        views, tables = zip(*map(self._table, range(len(graph.predicates))))
        sizes = np.array([len(table) for table in tables])
        self.views = lookup.tensor(np.stack(views))  # (predicates, kinds): kinds that a predicate cannot tell apart
        self.sizes, self.starts = lookup.tensor(sizes), lookup.tensor(np.cumsum(sizes**2) - sizes**2)
        self.flags = lookup.tensor(np.concatenate([table.ravel() for table in tables]))
        self._links = cache(self._sorted_links)

    def violations(self, s: Tensor, p: Tensor, o: Tensor, kinds: Collection[str]) -> dict[str, Tensor]:
        """A mask for each kind, in the shape that subjects, predicates and objects broadcast to.

        A known fact does not count against itself.
        """
        subject, object_ = (self.views[p, self.lookup.kind[entity]] for entity in (s, o))
        flags = self.flags[self.starts[p] + subject * self.sizes[p] + object_]
        masks = {kind: flags & (1 << bit) > 0 for bit, kind in enumerate(BY_CLASS) if kind in kinds}
        if wanted := [kind for kind in BY_FACT if kind in kinds]:
            s, p, o = torch.broadcast_tensors(s, p, o)
            masks |= {kind: torch.zeros_like(s, dtype=torch.bool) for kind in wanted}
            for predicate in p.unique().tolist():
                here = p == predicate
                ends = s[here], o[here]
                for rule, flipped in [(own, False) for own in self.rules[predicate]] + self.inherited[predicate]:
                    for kind, broken in self._by_fact(rule, ends[flipped], ends[not flipped]):
                        if kind in wanted:
                            masks[kind][here] |= broken
        return masks

    def broken(self, row: Tensor, kept: Tensor, answer: Tensor, kinds: Collection[str]) -> Tensor:
        """Whether answering so breaks any of these kinds of constraint."""
        reverse = row % 2 == 1
        s, o = torch.where(reverse, answer, kept), torch.where(reverse, kept, answer)
        return torch.stack(list(self.violations(s, row // 2, o, kinds).values())).any(0)

    def _table(self, p: int) -> tuple[Array, Array]:
        """Each kind's view, and the (views, views) bit flags of what such a subject and object break."""
        classes = self.classes
        everyone = np.ones_like(classes.literal)
        cases = [("datatype", classes.literal, everyone)]
        cases += [case for rule in self.rules[p] for case in self._by_class(rule)]
        cases += [
            (kind, objects, subjects) if flipped else (kind, subjects, objects)
            for rule, flipped in self.inherited[p]
            for kind, subjects, objects in self._by_class(rule)
            if kind in CONTRADICTIONS
        ]
        if conditional := [rule for rule in self.rules[p] if rule.kind == "only"]:
            cases += [
                ("converted-domain", ~classes.having(rule.restricted for rule in conditional), everyone),
                ("converted-range", everyone, ~classes.meeting([c for rule in conditional for c in rule.options])),
            ]
        traits = np.packbits(np.stack([side for _, *sides in cases for side in sides], 1), axis=1)
        _, first, views = np.unique(traits.view(f"V{traits.shape[1]}")[:, 0], return_index=True, return_inverse=True)
        table = np.zeros((len(first), len(first)), np.uint8)
        for kind, subjects, objects in cases:
            table[np.ix_(subjects[first], objects[first])] |= 1 << BY_CLASS.index(kind)
        return views, table

    def _by_class(self, rule: Constraint) -> list[tuple[str, Array, Array]]:
        """Each kind of violation, with the (kinds,) subjects and objects that together make it."""
        if rule.kind not in ("domain", "range", "only"):
            return []
        classes = self.classes
        everyone = np.ones_like(classes.literal)
        outside, clash = ~classes.meeting(rule.options), classes.clashing(rule.options)
        if rule.kind == "domain":
            return [("domain", outside, everyone), ("disjoint", clash, everyone)]
        subjects = classes.having([rule.restricted]) if rule.restricted else everyone
        return [
            ("restriction" if rule.restricted else "range", subjects, outside),
            ("disjoint", subjects, clash),
            ("datatype", subjects, outside & (classes.literal | all(map(is_datatype, rule.options)))),
        ]

    def _by_fact(self, rule: Constraint, s: Tensor, o: Tensor) -> Iterator[tuple[str, Tensor]]:
        lookup, predicate = self.lookup, rule.predicate or ""
        if rule.kind == "range" and len(rule.options) == 1 and rule.options[0] in INTEGERS:
            yield "value", outside_integers(rule.options[0], self._numbers[o])
        elif rule.kind == "functional":
            yield "cardinality", self._others(self._links(predicate, False), s, o) > 0
        elif rule.kind == "inverse-functional":
            yield "cardinality", self._others(self._links(predicate, True), o, s) > 0
        elif rule.kind == "at-most":
            counted = lookup.tensor(self.classes.meeting(rule.options))
            restricted = lookup.tensor(self.classes.having([rule.restricted]))
            full = self._others(self._links(predicate, False, tuple(rule.options)), s, o) >= (rule.limit or 0)
            yield "cardinality", restricted[lookup.kind[s]] & counted[lookup.kind[o]] & full
        elif rule.kind == "irreflexive":
            yield "irreflexive", s == o
        elif rule.kind == "asymmetric":
            yield "asymmetric", (s == o) | search(self._links(predicate, True), s * lookup.entities + o)[1]
        elif rule.kind == "excludes":
            yield "excluded", search(self._links(rule.options[0], False), s * lookup.entities + o)[1]
        elif rule.kind == "denied":
            subject, object_ = (self.graph.ids.get(term or "", -1) for term in (rule.restricted, rule.options[0]))
            yield "denied", (s == subject) & (o == object_)

    def _sorted_links(self, predicate: str, flipped: bool, options: tuple[str, ...] = ()) -> Tensor:
        """kept * entities + answer for each pair that the predicate links, if the answer meets the options."""
        scope, keys = self.lookup.scope, [np.array([LAST])]
        counted = self.classes.meeting(options) if options else np.ones(scope.kinds, bool)
        for row in self.rows.get(predicate, ()):
            kept, answer = scope.known.pairs(row ^ flipped)
            keys.append((kept * scope.entities + answer)[counted[scope.kind[answer]]])
        return self.lookup.tensor(np.unique(np.concatenate(keys)))

    def _others(self, links: Tensor, kept: Tensor, answer: Tensor) -> Tensor:
        """How many answers each kept entity has besides this one."""
        first = kept * self.lookup.entities
        total = search(links, first + self.lookup.entities)[0] - search(links, first)[0]
        return total - search(links, first + answer)[1].long()

    @cached_property
    def _numbers(self) -> Tensor:
        return self.lookup.tensor(values.numbers(self.graph.terms[: self.graph.entities]))


def implying_rows(graph: Graph) -> dict[str, set[int]]:
    """For each property, with or without stated facts, the rows whose pairs are pairs of that property."""
    rows = defaultdict(set, {predicate: {2 * p} for predicate, p in graph.predicate_ids.items()})
    for p, q, flipped, declared in graph.twins.tolist():
        if declared:
            rows[graph.predicates[q]].add(2 * p + flipped)
    for rule in graph.constraints:
        if rule.kind in IMPLICATIONS and rule.predicate in graph.predicate_ids:
            rows[rule.options[0]].add(2 * graph.predicate_ids[rule.predicate] + IMPLICATIONS.index(rule.kind))
    return dict(rows)


def widened(options: Iterable[str | None]) -> set[str]:
    """The classes, and the datatypes that share values with any of them."""
    named = {c for c in options if c}
    return named.union(*(family for family in ALIKE if family & named))


def outside_integers(datatype: str, numbers: Any) -> Any:
    """Which numbers, in an array or a tensor, are no values of this integer datatype."""
    low, high = INTEGERS[datatype]
    return (numbers < low) | (numbers > high) | (numbers % 1 > 0)


def is_datatype(term: str) -> bool:
    return term in DATATYPES or term.startswith(iri("xsd:")[:-1])
