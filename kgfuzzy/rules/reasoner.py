"""Follows triples to their consequences, one at a time, and tells which constraint those break and why.

The store's closure cannot do that for a triple that is only supposed, and it keeps no reasons.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from kgfuzzy.graph.classes import ANYTHING
from kgfuzzy.graph.expressions import Expression
from kgfuzzy.graph.graph import Axiom
from kgfuzzy.rules.bearing import OF_ENDS, Bearing
from kgfuzzy.rules.constraints.base import Ontology
from kgfuzzy.terms import TYPE, Triple, is_literal

MOST = 2000  # consequences of one supposed triple that are followed
Why = int | tuple[Triple, ...]  # a position among the stated facts, or the facts that imply it


class Breach(NamedTuple):
    axiom: Axiom
    facts: tuple[Triple, ...]


class Reasoner:
    """Triples are terms here, as `Ontology.same` spells them. Classes start out as those of the closure."""

    def __init__(self, ontology: Ontology, bearing: Bearing, excludes: Callable[[Sequence[str], str], bool]) -> None:
        """`excludes` tells whether a term is a wrong kind of value for some classes or datatypes."""
        self.ontology, self.graph, self.bearing, self.excludes = ontology, ontology.graph, bearing, excludes
        self.index, self.above, self.of_class_set = cache(self._index), cache(self._above), cache(self._of_class_set)
        self.gained: dict[str, set[str]] = defaultdict(set)
        self.agenda: deque[Triple] = deque()
        self.added: list[Triple] = []
        self.unions = {
            axiom.predicate or "" for axioms in bearing.of_property.values() for axiom in axioms if self.is_union(axiom)
        }

    def saturate(self) -> list[Breach]:
        """Derive the links of chains and owl:hasValue from the stated facts. Returns what those links break."""
        view = self.ontology.view
        for axiom in self.bearing.values:
            is_member = view.by_all_classes.having(axiom.restricted)[view.class_set[view.individuals]]
            for member in view.individuals[is_member].tolist():
                self._give_value(self.graph.terms[member], axiom)
        for first in dict.fromkeys(steps[0] for _, steps in self.bearing.chains):
            for s, o in [(s, o) for s, objects in self.index(first, False).items() for o in objects]:
                self._extend_chains(s, first, o)
        found = list(self._follow())
        self.added.clear()
        return found

    def suppose(self, triple: Triple) -> tuple[Breach | None, list[Triple]]:
        """The first thing that the triple leads to break, and its consequences so far. Nothing of it stays."""
        s, p, o = triple
        self._add_class(s, o) if p == TYPE else self._add_link(s, p, self.ontology.same(o), ())
        breach = next(self._follow(MOST), None)
        added, self.added = self.added, []
        self.agenda.clear()
        for s, p, o in added:
            if p == TYPE:
                self.gained[s].remove(o)
            else:
                del self.index(p, False)[s][o], self.index(p, True)[o][s]
        return breach, added

    def grounds(self, facts: Sequence[Triple]) -> list[int | Triple]:
        """What the facts rest on in the end: positions among the stated facts, and class memberships."""
        found: dict[int | Triple, None] = {}
        left, seen = list(facts), set(facts)
        while left:
            s, p, o = fact = left.pop()
            why = fact if p == TYPE else self.ends(p, s)[o]
            if isinstance(why, int) or p == TYPE:
                found[why if isinstance(why, int) else fact] = None
            else:
                left += [premise for premise in why if isinstance(premise, tuple) and premise not in seen]
                seen.update(left)
        return list(found)

    def ends(self, p: str, node: str, inward: bool = False) -> dict[str, Why]:
        return self.index(p, inward).get(node, {})

    def has(self, node: str, c: str | None) -> bool:
        if c is None or c in ANYTHING or c in self.gained.get(node, ()):
            return True
        view, number = self.ontology.view, self.graph.ids.get(node, self.graph.entities)
        return number < view.entities and c in self.of_class_set(view.class_set[number])

    def is_union(self, axiom: Axiom) -> bool:
        """A demand on an end that gives it no class, and that only a class disjoint with all options breaks."""
        return axiom.form in OF_ENDS and len(axiom.options) > 1 and bool(self.bearing.disjoint)

    def _follow(self, most: float = np.inf) -> Iterator[Breach]:
        while self.agenda and len(self.added) <= most:
            s, p, o = self.agenda.popleft()
            if p == TYPE:
                yield from self._follow_class(s, o)
                continue
            for axiom in self.bearing.of_property.get(p, ()):
                yield from self._apply(axiom, s, p, o)
            self._extend_chains(s, p, o)
            self._classify(s, p)

    def _follow_class(self, x: str, c: str) -> Iterator[Breach]:
        for other in sorted(d for d in self.bearing.disjoint.get(c, ()) if self.has(x, d)):
            yield Breach(Axiom("disjoint", None, c, [other], None), ((x, TYPE, c), (x, TYPE, other)))
        axioms = list(self.bearing.of_class.get(c, ()))
        if c in self.bearing.disjoint:
            axioms += [axiom for p in self.unions for axiom in self.bearing.of_property[p] if self.is_union(axiom)]
        for axiom in axioms:
            p = axiom.predicate or axiom.options[0]
            if axiom.form == "has-value":
                self._give_value(x, axiom)
            else:
                for s, o in [(x, o) for o in self.ends(p, x)] + [(s, x) for s in self.ends(p, x, True)]:
                    yield from self._apply(axiom, s, p, o)
        self._classify(x, c)

    def _apply(self, axiom: Axiom, s: str, p: str, o: str) -> Iterator[Breach]:
        """Draw what the axiom concludes from one link, and yield what it forbids."""
        form, options, link = axiom.form, axiom.options, (s, p, o)
        if form != "denied" and not self.has(s, axiom.restricted):
            return
        others: Sequence[Triple] | None = None
        match form:
            case "domain" | "range" | "only" | "values":
                others = () if self._is_misplaced(axiom, s if form == "domain" else o) else None
            case "irreflexive" if s == o:
                others = ()
            case "asymmetric" if s in self.ends(p, o):
                others = [(o, p, s)]
            case "excludes" if o in self.ends(options[0], s):
                others = [(s, options[0], o)]
            case "denied" if (s, o) == tuple(map(self.ontology.same, (axiom.restricted or "", options[0]))):
                others = ()
            case "inverse-functional" if len(holders := self.ends(p, o, True)) > 1:
                others = [(next(holder for holder in holders if holder != s), p, o)]
            case "functional" | "at-most" if self._counts(axiom, o):
                limit = 1 if axiom.limit is None else axiom.limit
                values = [(s, p, value) for value in self.ends(p, s) if value != o and self._counts(axiom, value)]
                others = values[:limit] if len(values) >= limit else None
            case "key":
                others = self._namesake(axiom, s)
        if others is not None:
            yield Breach(axiom, (link, *others))

    def _is_misplaced(self, axiom: Axiom, end: str) -> bool:
        """Gives the end its class, if the axiom names just one."""
        options = axiom.options
        if axiom.form != "domain" and (is_literal(end) or axiom.form != "values") and self.excludes(options, end):
            return True
        if is_literal(end) or axiom.form == "values" or not self.bearing.has_class_rules:
            return False
        if len(options) == 1:
            self._add_class(end, options[0])
            return False
        rivals = ([d for c in self.above(option) for d in self.bearing.disjoint.get(c, ())] for option in options)
        return all(any(self.has(end, d) for d in found) for found in rivals)

    def _counts(self, axiom: Axiom, value: str) -> bool:
        if is_literal(value) and axiom.options:
            return bool(self.ontology.holds(axiom.options, value))
        return not axiom.options or any(self.has(value, c) for c in axiom.options)

    def _namesake(self, key: Axiom, x: str) -> list[Triple] | None:
        """The facts by which another member has the same key."""
        sharing = [{y: value for value in self.ends(p, x) for y in self.ends(p, value, True)} for p in key.options]
        for y in sharing[0]:
            if y != x and self.has(y, key.restricted) and all(y in each for each in sharing):
                return [(end, p, each[y]) for p, each in zip(key.options, sharing) for end in (x, y)]
        return None

    def _meets(self, node: str, expression: Expression) -> bool:
        match expression:
            case ["one-of", *members]:
                return node in map(self.ontology.same, members)
            case _ if is_literal(node):
                return bool(self.ontology.data_ranges.holds(expression, node))
            case str():
                return self.has(node, expression)
            case ["all" | "any" as operator, *operands]:
                return (all if operator == "all" else any)(map(partial(self._meets, node), operands))
            case ["some", p, filler]:
                return any(self._meets(value, filler) for value in self.ends(p, node))
        return False

    def _classify(self, node: str, term: str) -> None:
        """The node has got this class or property, so it, or what leads to it, may now fit a definition."""
        for defined, expression, path in self.bearing.definitions.get(term, ()):
            for member in self._walk(node, path[::-1], inward=True):
                if not self.has(member, defined) and self._meets(member, expression):
                    self._add_class(member, defined)

    def _extend_chains(self, s: str, p: str, o: str) -> None:
        for result, steps, place in self.bearing.steps.get(p, ()):
            starts = self._walk(s, steps[:place][::-1], inward=True)
            goals = self._walk(o, steps[place + 1 :], inward=False) if starts else {}
            for start, before in starts.items():
                for goal in sorted(goals.keys() - self.ends(result, start).keys()):
                    self._add_link(start, result, goal, (*before, (s, p, o), *goals[goal]))

    def _walk(self, node: str, path: Sequence[str], inward: bool) -> dict[str, tuple[Triple, ...]]:
        """Where the path leads, with the links of one way there."""
        found: dict[str, tuple[Triple, ...]] = {node: ()}
        for p in path:
            found = {
                end: (*links, (end, p, at) if inward else (at, p, end))
                for at, links in found.items()
                for end in self.ends(p, at, inward)
            }
        return found

    def _give_value(self, member: str, axiom: Axiom) -> None:
        why = ((member, TYPE, axiom.restricted or ""),)
        self._add_link(member, axiom.predicate or "", self.ontology.same(axiom.options[0]), why)

    def _add_link(self, subject: str, predicate: str, object_: str, why: Why) -> None:
        for p, is_reversed in ((predicate, False), *self.bearing.implied.get(predicate, ())):
            s, o = (object_, subject) if is_reversed else (subject, object_)
            if not is_literal(s) and o not in self.ends(p, s):
                self.index(p, False)[s][o] = self.index(p, True)[o][s] = why
                self._note((s, p, o))

    def _add_class(self, node: str, c: str) -> None:
        for d in self.above(c) if not self.has(node, c) else ():
            if not self.has(node, d):
                self.gained[node].add(d)
                self._note((node, TYPE, d))

    def _note(self, fact: Triple) -> None:
        self.added.append(fact)
        self.agenda.append(fact)

    def _index(self, p: str, inward: bool) -> dict[str, dict[str, Why]]:
        ontology, found = self.ontology, defaultdict[str, dict[str, Why]](dict)
        if p in self.bearing.read:
            links = ontology.facts.along(ontology.implying.get(p, ()))
            for position, *ends in zip(*(column.tolist() for column in links)):
                s, o = (ontology.same(self.graph.terms[end]) for end in ends)
                found[o if inward else s].setdefault(s if inward else o, position)
        return found

    def _above(self, c: str) -> list[str]:
        graph, above = self.graph, self.ontology.view.taxonomy.above
        return [graph.classes[d] for d in above[[graph.class_ids[c]]].indices] if c in graph.class_ids else [c]

    def _of_class_set(self, class_set: int) -> frozenset[str]:
        classes = self.ontology.view.classes
        held = classes.indices[classes.indptr[class_set] : classes.indptr[class_set + 1]]
        return frozenset(self.graph.classes[c] for c in held)
