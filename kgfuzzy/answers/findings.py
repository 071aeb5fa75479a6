"""Findings that need no model: broken constraints, clashing classes, and odd values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from kgfuzzy import terms
from kgfuzzy.arrays import Array
from kgfuzzy.evidence.base import Context
from kgfuzzy.learning.constraints import CONTRADICTIONS, MEANINGS, Constraints
from kgfuzzy.learning.lookup import Lookup
from kgfuzzy.statistics import values
from kgfuzzy.statistics.graph import as_facts
from kgfuzzy.terms import TYPE, Triple

FEWEST = 10  # facts of a predicate, below which none of them is odd
MINORITY = 0.05
FENCE = 4  # an outlier lies this many times the spread of the middle 80% beyond it
UNIQUE = 0.95


@dataclass
class Cause:
    """Findings of one kind on one predicate or class."""

    kind: str
    predicate: str
    text: str
    among: int  # how many facts or individuals could have had it
    ceiling: float  # the highest probability that such a fact keeps
    count: int
    finding: Callable[[int], tuple[Triple, list[str]]]  # the nth triple, with what is particular to it
    positions: Array | None = None  # in the scope's facts, if it is about those


def causes(context: Context) -> Iterator[Cause]:
    if len(context.scope.facts):
        yield from _violations(context)
    yield from _clashes(context)
    yield from _unmet(context)
    yield from _odd_values(context)


def _violations(context: Context) -> Iterator[Cause]:
    """Judged by stated classes: the closure would give every entity whatever class its facts demand."""
    scope, graph, facts = context.scope, context.scope.graph, context.scope.facts
    constraints = Constraints(Lookup(scope, torch.device("cpu")), stated_only=True)
    kinds = (*CONTRADICTIONS, "domain", "range", "restriction")
    reported = np.zeros(len(facts), bool)
    masks = constraints.violations(*torch.from_numpy(facts).T, kinds, stated=True)
    for kind in kinds:
        broken = np.flatnonzero(masks[kind].numpy() & ~reported)
        reported[broken] = True
        for p in np.unique(facts[broken, 1]).tolist():
            positions = broken[facts[broken, 1] == p]
            declared = {
                "datatype": ("range", "only"),
                "disjoint": ("domain", "range", "only"),
                "restriction": ("only",),
                "value": ("range",),
            }
            options = {
                c for rule in constraints.rules[p] if rule.kind in declared.get(kind, (kind,)) for c in rule.options
            }
            text = MEANINGS[kind] + (f" ({', '.join(sorted(map(graph.names.short, options))[:4])})" if options else "")

            def finding(n: int, positions: Array = positions) -> tuple[Triple, list[str]]:
                ends = facts[positions[n], ::2].tolist()
                return graph.triple(facts[positions[n]]), [
                    " and ".join(f"{context.name(e)} is {context.sort_name(e)}" for e in ends)
                ]

            ceiling = {"cardinality": 0.5, "asymmetric": 0.5, "excluded": 0.5}.get(
                kind, 0.05 if kind in CONTRADICTIONS else 0.3
            )
            yield Cause(
                kind,
                graph.predicates[p],
                text,
                scope.counts.sizes[2 * p, 0],
                ceiling,
                len(positions),
                finding,
                positions,
            )


def _clashes(context: Context) -> Iterator[Cause]:
    scope, graph, classes = context.scope, context.scope.graph, context.classes
    clashing = scope.classes.multiply(scope.classes @ classes.apart).tocsr()
    pairs: dict[tuple[int, int], list[int]] = {}
    for kind in np.flatnonzero(np.diff(clashing.indptr)).tolist():
        c = clashing[[kind]].indices.min()
        pairs.setdefault((c, np.intersect1d(classes.apart[[c]].indices, clashing[[kind]].indices)[0]), []).append(kind)

    def behind(entity: int, c: int) -> list[Triple]:
        """The stated triples that give the entity the class."""
        below = {graph.classes[d] for d in classes.above[:, [c]].nonzero()[0]}
        leaves = scope.leaves(scope.stated[[scope.kind[entity]]]).indices
        found = [(graph.terms[entity], TYPE, graph.classes[d]) for d in leaves if graph.classes[d] in below]
        for rule in graph.constraints:
            if (
                rule.kind in ("domain", "range", "only")
                and rule.predicate in graph.predicate_ids
                and below >= set(rule.options)
            ):
                row = 2 * graph.predicate_ids[rule.predicate] + (rule.kind != "domain")
                others = scope.known.answers(row, np.array([entity]))[1]
                others = others[classes.having([rule.restricted])[scope.kind[others]]] if rule.restricted else others
                found += map(graph.triple, as_facts(row, entity, others[:50]))
        return list(dict.fromkeys(found))

    def finding(entities: Array, pair: tuple[int, int], n: int) -> tuple[Triple, list[str]]:
        entity = int(entities[n])
        sides = sorted(
            ((behind(entity, c), c) for c in pair),
            key=lambda side: (not side[0], any(t[1] == TYPE for t in side[0]), len(side[0])),
        )
        reasons = [
            f"{context.name(entity)} is {graph.names.short(graph.classes[c])} because of: "
            + ("; ".join(graph.names.sentence(triple) for triple in triples[:3]) or "other axioms of the ontology")
            for triples, c in sides
        ]
        return (sides[0][0] or [(graph.terms[entity], TYPE, graph.classes[sides[0][1]])])[0], reasons

    for pair, kinds in pairs.items():
        entities = np.flatnonzero(np.isin(scope.kind, kinds))
        text = "an individual is both {} and {}, which are disjoint".format(
            *(graph.names.short(graph.classes[c]) for c in pair)
        )
        among = min(classes.having([graph.classes[c]])[scope.kind].sum() for c in pair)
        yield Cause("clash", TYPE, text, among, 0.1, len(entities), partial(finding, entities, pair))


def _unmet(context: Context) -> Iterator[Cause]:
    """owl:someValuesFrom. In an open world the value may just be missing, so this is weak."""
    scope, graph, names = context.scope, context.scope.graph, context.scope.graph.names
    true = np.concatenate([scope.facts, graph.inferred, graph.descriptions])
    for rule in graph.constraints:
        if rule.kind == "some" and rule.predicate in graph.predicate_ids and rule.restricted:
            members = np.flatnonzero(context.classes.having([rule.restricted])[scope.kind])
            s, _, o = true[true[:, 1] == graph.predicate_ids[rule.predicate]].T
            fitting = np.append(context.classes.meeting(rule.options)[scope.kind], True)[np.minimum(o, scope.entities)]
            if len(lacking := np.setdiff1d(members, s[fitting])):
                filler = " or ".join(map(names.short, rule.options))
                text = f"every {names.short(rule.restricted)} has some {names.short(rule.predicate)} {filler}, but none is known"
                triples = [(graph.terms[entity], TYPE, rule.restricted) for entity in lacking]
                yield Cause(
                    "some-values",
                    TYPE,
                    text,
                    len(members),
                    0.9,
                    len(lacking),
                    partial(lambda found, n: (found[n], []), triples),
                )


def _odd_values(context: Context) -> Iterator[Cause]:
    graph = context.scope.graph
    facts = np.concatenate([context.scope.facts, graph.descriptions])
    numbers, links = values.numbers(graph.terms), np.bincount(facts[:, ::2].ravel(), minlength=len(graph.terms))
    alike = {terms.iri("xsd:integer"): terms.iri("xsd:decimal"), terms.iri("rdf:langString"): terms.iri("xsd:string")}
    spelled = (terms.datatype(term) if terms.is_literal(term) else "" for term in graph.terms)
    datatypes, datatype = np.unique([alike.get(name, name) for name in spelled], return_inverse=True)
    order = np.argsort(facts[:, 1], kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(facts[order, 1])) + 1):
        if len(own) < FEWEST:
            continue
        s, p, o = facts[own].T

        def cause(
            kind: str,
            text: str,
            ceiling: float,
            odd: Array,
            detail: Callable[[int], list[str]] = lambda _: [],
            own: Array = own,
        ) -> Iterator[Cause]:
            if len(at := own[odd]):
                positions = at if at.max() < len(context.scope.facts) else None
                yield Cause(
                    kind,
                    graph.triple(facts[at[0]])[1],
                    text,
                    len(own),
                    ceiling,
                    len(at),
                    lambda n: (graph.triple(facts[at[n]]), detail(at[n])),
                    positions,
                )

        counts, few = np.bincount(datatype[o]), max(1, MINORITY * len(own))
        usual, literal = graph.names.short(datatypes[counts.argmax()] or "<IRIs>"), graph.literal[o]
        if literal.sum() <= few:
            yield from cause(
                "literal-among-iris", "the object is a literal, where nearly all others are IRIs", 0.1, literal
            )
        elif (~literal).sum() <= few:
            yield from cause(
                "iri-among-literals", "the object is an IRI, where nearly all others are literals", 0.1, ~literal
            )
        if (
            literal.sum() >= FEWEST
            and 0 < literal.sum() - counts.max() <= few
            and literal[datatype[o] == counts.argmax()].all()
        ):
            yield from cause(
                "datatype",
                f"the value has a rare datatype, where nearly all others are {usual}",
                0.3,
                literal & (datatype[o] != counts.argmax()),
            )
        if np.isfinite(numbers[o]).sum() >= FEWEST:
            low, high = np.nanquantile(numbers[o], [0.1, 0.9], method="nearest")
            yield from cause(
                "outlier", f"the value lies far outside the usual {low:g} to {high:g}", 0.1, _outliers(numbers[o])
            )
        shared = np.bincount(o)[o]
        if (shared > 1).sum() / 2 <= max(1, (1 - UNIQUE) * len(own)):
            twice = (shared > 1) & (shared <= 3) & (literal | (links[o] == shared))
            twice[np.unique(o, return_index=True)[1]] = False
            twice[twice] = [len(graph.terms[value]) > 2 for value in o[twice]]

            def holders(at: int, s: Array = s, o: Array = o) -> list[str]:
                return [
                    f"{' and '.join(graph.names.short(graph.terms[e]) for e in s[o == facts[at, 2]])} may be the same"
                ]

            yield from cause("duplicate", "two entities share a value that is otherwise unique", 0.5, twice, holders)


def _outliers(numbers: Array) -> Array:
    """Far out on the plain scale and on a logarithmic one, so that the tail of a skewed quantity is left alone."""
    odd = np.isfinite(numbers)
    for scaled, fence in (
        (numbers / 100, FENCE),
        (np.arcsinh(numbers / (np.nanmedian(np.abs(numbers)) or 1)), FENCE / 2),
    ):
        low, high = np.nanquantile(scaled, [0.1, 0.9], method="nearest")
        spread = fence * (high - low) or np.inf
        odd &= (scaled < low - spread) | (scaled > high + spread)
    return odd
