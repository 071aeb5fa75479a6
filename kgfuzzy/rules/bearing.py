"""The axioms by which a triple can lead to a contradiction, indexed for the reasoner."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from kgfuzzy.graph.datatypes import is_datatype
from kgfuzzy.graph.expressions import Expression, unpacked
from kgfuzzy.graph.graph import Axiom, Graph
from kgfuzzy.reach import reachable
from kgfuzzy.rules.constraints.base import IMPLICATIONS

OF_LINKS = ("functional", "inverse-functional", "at-most", "irreflexive", "asymmetric", "excludes", "denied", "key")
OF_ENDS = ("domain", "range", "only", "values")
Need = tuple[str, str]  # `members` of a class, `pairs` of a property, or just its `ends`


class Definition(NamedTuple):
    defined: str
    expression: Expression
    path: tuple[str, ...]  # the properties that lead from a member to where the expression mentions a term


class Bearing:
    """Without `classes`, only the axioms that derive links which a constraint on links may forbid."""

    def __init__(self, graph: Graph, classes: bool) -> None:
        self.graph, self.has_class_rules = graph, classes
        self.implied: dict[str, list[tuple[str, bool]]] = defaultdict(list)
        self.disjoint: dict[str, set[str]] = defaultdict(set)
        self.chains: list[tuple[str, tuple[str, ...]]] = []
        self.of_property: dict[str, list[Axiom]] = defaultdict(list)
        self.of_class: dict[str, list[Axiom]] = defaultdict(list)  # that bind its members, or count them
        self.definitions: dict[str, list[Definition]] = defaultdict(list)  # by each term that they mention
        for axiom in graph.constraints:
            self._index(axiom)
        needed = self._needed()
        self.chains = [(p, steps) for p, steps in self.chains if self._is_needed(p, steps, needed)]
        self.definitions = {
            term: kept
            for term, found in self.definitions.items()
            if (kept := [each for each in found if ("members", each.defined) in needed])
        }
        self.values = [axiom for axiom in graph.constraints if axiom.form == "has-value"]
        self.derived = self.with_implied({p for p, _ in self.chains} | {axiom.predicate or "" for axiom in self.values})
        self.steps: dict[str, list[tuple[str, tuple[str, ...], int]]] = defaultdict(list)  # result, chain, place
        for p, steps in self.chains:
            for place, step in enumerate(steps):
                self.steps[step].append((p, steps, place))
        binding = (p for p, axioms in self.of_property.items() for axiom in axioms if not _gives_class(axiom))
        self.read = {*binding, *self.steps, *self.derived, *self.definitions}  # properties whose facts matter

    def with_implied(self, properties: set[str]) -> set[str]:
        return properties | {q for p in properties for q, _ in self.implied.get(p, ())}

    def _index(self, axiom: Axiom) -> None:
        form, p, c, options = axiom.form, axiom.predicate or "", axiom.restricted or "", axiom.options
        if form in IMPLICATIONS:
            self.implied[p].append((options[0], IMPLICATIONS[form]))
        elif form in ("transitive", "chain"):
            self.chains.append((p, tuple(unpacked(options[0])[1:]) if options else (p, p)))
        elif form == "disjoint":
            self.disjoint[c].add(options[0])
            self.disjoint[options[0]].add(c)
        elif form == "defined" and self.has_class_rules:
            for term, path in _mentions(expression := unpacked(options[0]), ()):
                self.definitions[term].append(Definition(c, expression, path))
        elif form in (*OF_LINKS, *OF_ENDS, "has-value"):
            for each in options if form == "key" else [p]:
                self.of_property[each].append(axiom)
            if form == "excludes":
                self.of_property[options[0]].append(axiom._replace(predicate=options[0], options=[p]))
            for each in dict.fromkeys([c, *options] if form == "at-most" else [c]) if c and form != "denied" else ():
                self.of_class[each].append(axiom)

    def _needed(self) -> set[Need]:
        """What the constraints read, and all that can bring that about."""
        graph, sources = self.graph, defaultdict[Need, list[Need]](list)
        goals = sources["", ""]
        for p, steps in self.chains:
            sources["pairs", p] += [("pairs", step) for step in steps]
            sources["ends", p] += [("pairs", step) for step in steps if steps != (p, p)]
        for p, implied in self.implied.items():
            for what in ("pairs", "ends"):
                for q, _ in implied:
                    sources[what, q].append((what, p))
        transitive = {p for p, steps in self.chains if steps == (p, p)}
        fed = {p for p, steps in self.chains if steps != (p, p)}
        fed |= {axiom.predicate or "" for axiom in graph.constraints if axiom.form == "has-value"}
        fed = self.with_implied(fed)
        for p, axioms in self.of_property.items():
            for axiom in axioms:
                # The cycles of a transitive property are found without its closure.
                is_acyclic = axiom.form in ("irreflexive", "asymmetric") and p in transitive and p not in fed
                goals += [("pairs", p)] if axiom.form in OF_LINKS and not is_acyclic else []
                goals += [("pairs" if axiom.restricted else "ends", p)] if axiom.form == "values" else []
                if self.has_class_rules and axiom.form in OF_ENDS:
                    goals += [("pairs", p)] if axiom.restricted and any(map(is_datatype, axiom.options)) else []
                    for c in axiom.options:
                        sources["members", c].append(("pairs" if axiom.restricted else "ends", p))
        if self.has_class_rules:
            goals += [("members", c) for c in (*self.disjoint, *self.of_class)]
            for c, d in graph.hierarchy.tolist():
                sources["members", graph.classes[d]].append(("members", graph.classes[c]))
            for term, definitions in self.definitions.items():
                for definition in definitions:
                    sources["members", definition.defined] += [("members", term), ("pairs", term)]
        return reachable(("", ""), sources.__getitem__)

    def _is_needed(self, p: str, steps: tuple[str, ...], needed: set[Need]) -> bool:
        return ("pairs", p) in needed or (("ends", p) in needed and steps != (p, p))


def _gives_class(axiom: Axiom) -> bool:
    """A plain domain or range, which the closure has applied to all stated facts."""
    return axiom.form in ("domain", "range") and len(axiom.options) == 1


def _mentions(expression: Expression, path: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    match expression:
        case str():
            yield expression, path
        case ["all" | "any", *operands]:
            for operand in operands:
                yield from _mentions(operand, path)
        case ["some", p, filler]:
            yield p, path
            yield from _mentions(filler, (*path, p))
