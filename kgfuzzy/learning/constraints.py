"""The one constraint function: which kinds of strict constraint each triple breaks (Algorithm 1, and more of OWL)."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from kgfuzzy.arrays import Array
from kgfuzzy.learning.lookup import Lookup
from kgfuzzy.statistics import values
from kgfuzzy.statistics.graph import Constraint, Scope, incidence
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
        self.leaves = scope.leaves(scope.stated) if stated_only else None
        self.literal = self.having([LITERAL])
        ids, size = graph.class_ids, len(graph.classes)
        self.above = incidence(
            np.concatenate([graph.hierarchy, np.arange(size).repeat(2).reshape(-1, 2)]), (size, size)
        )
        pairs = [(rule.restricted, rule.options[0]) for rule in graph.constraints if rule.kind == "disjoint"]
        apart = np.array([(ids[c], ids[d]) for c, d in pairs if c in ids and d in ids], int).reshape(-1, 2)
        self.apart = incidence(np.concatenate([apart, apart[:, ::-1]]), (size, size))

    def having(self, options: Iterable[str | None]) -> Array:
        """(kinds,) whether the kind has any of these classes."""
        wanted = {alike for c in options for alike in (c, *(d for family in ALIKE if c in family for d in family))}
        if wanted & ANYTHING:
            return np.ones(self.members.shape[0], bool)
        return self.members[:, [self.graph.class_ids[c] for c in wanted if c in self.graph.class_ids]].sum(axis=1) > 0

    def meeting(self, options: Collection[str]) -> Array:
        """As `having`, but a built-in class such as rdfs:Class is not tracked, so any individual may have it.

        By stated classes alone, so may one that has none, or only more general ones.
        """
        untracked = any(c.startswith(BUILT_IN) and not _is_datatype(c) for c in options)
        met = self.having(options) | (untracked & ~self.literal)
        if self.leaves is None or all(map(_is_datatype, options)):
            return met
        wider = self.above[[self.graph.class_ids[c] for c in options if c in self.graph.class_ids]].sum(axis=0) > 0
        return met | (~self.literal & (self.leaves @ ~wider == 0))

    def clashing(self, options: Collection[str]) -> Array:
        """(kinds,) whether the kind is disjoint with every one of these classes."""
        clash = np.ones(self.members.shape[0], bool)
        for c in options:
            if not self.apart.nnz or c not in self.graph.class_ids:
                return ~np.ones_like(clash)
            clash &= self.members[:, (self.above[[self.graph.class_ids[c]]] @ self.apart).indices].sum(axis=1) > 0
        return clash


class Constraints:
    """With `stated_only`, an entity has just the classes that follow from its stated types."""

    def __init__(self, lookup: Lookup, stated_only: bool = False) -> None:
        self.lookup, self.graph = lookup, lookup.scope.graph
        self.classes = Classes(lookup.scope, stated_only)
        self.rules: dict[int, list[Constraint]] = defaultdict(list)
        for rule in self.graph.constraints:
            if rule.predicate in self.graph.predicate_ids:
                self.rules[self.graph.predicate_ids[rule.predicate]].append(rule)
            if rule.kind == "excludes" and rule.options[0] in self.graph.predicate_ids:
                self.rules[self.graph.predicate_ids[rule.options[0]]].append(rule._replace(options=[rule.predicate]))
        views, tables = zip(*(self._table(self.rules[p]) for p in range(len(self.graph.predicates))))
        sizes = np.array([len(table) for table in tables])
        self.views = lookup.tensor(np.stack(views))  # (predicates, kinds): kinds that a predicate cannot tell apart
        self.sizes, self.starts = lookup.tensor(sizes), lookup.tensor(np.cumsum(sizes**2) - sizes**2)
        self.flags = lookup.tensor(np.concatenate([table.ravel() for table in tables]))

    def violations(
        self, s: Tensor, p: Tensor, o: Tensor, kinds: Collection[str], stated: bool = False
    ) -> dict[str, Tensor]:
        """A mask for each kind, in the shape that subjects, predicates and objects broadcast to.

        `stated` says that the triples are among the known facts, so that they do not count against themselves.
        """
        subject, object_ = (self.views[p, self.lookup.kind[entity]] for entity in (s, o))
        flags = self.flags[self.starts[p] + subject * self.sizes[p] + object_]
        masks = {kind: flags & (1 << bit) > 0 for bit, kind in enumerate(BY_CLASS) if kind in kinds}
        if wanted := [kind for kind in BY_FACT if kind in kinds]:
            s, p, o = torch.broadcast_tensors(s, p, o)
            masks |= {kind: torch.zeros_like(s, dtype=torch.bool) for kind in wanted}
            for predicate in p.unique().tolist():
                here = p == predicate
                for rule in self.rules[predicate]:
                    for kind, broken in self._by_fact(rule, s[here], predicate, o[here], int(stated)):
                        if kind in wanted:
                            masks[kind][here] |= broken
        return masks

    def broken(self, row: Tensor, kept: Tensor, answer: Tensor, kinds: Collection[str]) -> Tensor:
        """Whether answering so breaks any of these kinds of constraint."""
        reverse = row % 2 == 1
        s, o = torch.where(reverse, answer, kept), torch.where(reverse, kept, answer)
        return torch.stack(list(self.violations(s, row // 2, o, kinds).values())).any(0)

    def _table(self, rules: list[Constraint]) -> tuple[Array, Array]:
        """Each kind's view, and the (views, views) bit flags of the constraints that such a subject and object break."""
        classes = self.classes
        everyone = np.ones_like(classes.literal)
        cases: list[tuple[str, Array, Array]] = [("datatype", classes.literal, everyone)]
        conditional = [rule for rule in rules if rule.kind == "only"]
        for rule in (rule for rule in rules if rule.kind in ("domain", "range", "only")):
            outside, clash = ~classes.meeting(rule.options), classes.clashing(rule.options)
            if rule.kind == "domain":
                cases += [("domain", outside, everyone), ("disjoint", clash, everyone)]
                continue
            subjects = classes.having([rule.restricted]) if rule.restricted else everyone
            mistyped = outside & (classes.literal | all(map(_is_datatype, rule.options)))
            cases += [("restriction" if rule.restricted else "range", subjects, outside)]
            cases += [("disjoint", subjects, clash), ("datatype", subjects, mistyped)]
        if conditional:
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

    def _by_fact(self, rule: Constraint, s: Tensor, p: int, o: Tensor, own: int) -> Iterable[tuple[str, Tensor]]:
        lookup, row = self.lookup, torch.full_like(s, 2 * p)
        if rule.kind == "range" and len(rule.options) == 1 and rule.options[0] in INTEGERS:
            (low, high), value = INTEGERS[rule.options[0]], self._numbers[o]
            yield "value", (value < low) | (value > high) | (value % 1 > 0)
        elif rule.kind == "functional":
            yield "cardinality", lookup.degree(row + 1, s) > own
        elif rule.kind == "inverse-functional":
            yield "cardinality", lookup.degree(row, o) > own
        elif rule.kind == "at-most":
            counted, restricted = self.classes.meeting(rule.options), self.classes.having([rule.restricted])
            kept, answer = lookup.scope.known.pairs(2 * p)
            held = lookup.tensor(np.bincount(kept[counted[lookup.scope.kind[answer]]], minlength=lookup.entities))
            applies = lookup.tensor(restricted)[lookup.kind[s]] & lookup.tensor(counted)[lookup.kind[o]]
            yield "cardinality", applies & (held[s] - own >= (rule.limit or 0))
        elif rule.kind == "irreflexive":
            yield "irreflexive", s == o
        elif rule.kind == "asymmetric":
            yield "asymmetric", (s == o) | lookup.holds(row, o, s)
        elif rule.kind == "denied":
            for subject, _, object_ in self.graph.numbers(
                [(rule.restricted or "", rule.predicate or "", rule.options[0])]
            ):
                yield "denied", (s == subject) & (o == object_)
        elif rule.kind == "excludes" and rule.options[0] in self.graph.predicate_ids:
            yield "excluded", lookup.holds(torch.full_like(s, 2 * self.graph.predicate_ids[rule.options[0]]), s, o)

    @cached_property
    def _numbers(self) -> Tensor:
        return self.lookup.tensor(values.numbers(self.graph.terms[: self.graph.entities]))


def _is_datatype(term: str) -> bool:
    return term in DATATYPES or term.startswith(iri("xsd:")[:-1])
