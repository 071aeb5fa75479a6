"""Contradictions that lie in what triples imply: by chains, owl:hasValue, or the classes that they bring."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property

import numpy as np

from kgfuzzy.arrays import Array
from kgfuzzy.graph.graph import Axiom
from kgfuzzy.graph.triples import IS_A, NONE, spelled
from kgfuzzy.rules.bearing import OF_LINKS, Bearing
from kgfuzzy.rules.constraints.base import Constraint, Links, Ontology, Triples, Violations
from kgfuzzy.rules.constraints.literals import WrongDatatype
from kgfuzzy.rules.reasoner import Breach, Reasoner
from kgfuzzy.rules.rule import Reason, Step
from kgfuzzy.terms import TYPE, Triple, iri

MAXIMA = ("functional", "inverse-functional", "at-most")
SOMEONE, SOMETHING = iri("kg:someone"), iri("kg:something")  # of which nothing is known
SHOWN = 3


class Entailed(Constraint):
    name, is_contradiction = "entailed", True

    def __init__(self, ontology: Ontology) -> None:
        super().__init__(ontology)
        self.tried = cache(self._tried)

    def violations(self, triples: Triples) -> Iterator[Violations]:
        is_stated = self.ontology.stated.contains(triples.array)
        for head, (conflicts, reasons) in self._among_stated.items() if is_stated.any() else ():
            yield self.broken_together(
                triples, conflicts, head, cases=len(self.ontology.stated.keys), grounds=_looked_up(reasons)
            )
        new, by_head = np.flatnonzero(~is_stated), defaultdict(list)
        for position in new[self._may_lead_far(Triples(triples.array[new]))].tolist() if len(new) else ():
            if breach := self._reasoner.suppose(spelled(self.graph, triples.array[position]))[0]:
                by_head[_head(breach.axiom)].append(position)
        for head, positions in by_head.items():
            links = Links(np.array(positions), *triples.array[positions, ::2].T)
            may_stay = 1 if head.name in MAXIMA else None
            yield self.broken(links, np.ones(len(positions), bool), head, may_stay=may_stay)

    @cached_property
    def _among_stated(self) -> dict[Step, tuple[list[Array], dict[tuple[int, ...], Reason]]]:
        """By rule: its conflicts, and for each of their triples what is implied."""
        found: dict[Step, tuple[list[Array], dict[tuple[int, ...], Reason]]] = defaultdict(lambda: ([], {}))
        reasoner, seen = self._new_reasoner(classes=False), set()
        for breach in reasoner.saturate():
            members = self._stated_behind(reasoner, breach)
            if members and (key := frozenset(members)) not in seen:
                seen.add(key)
                conflicts, reasons = found[_head(breach.axiom)]
                conflicts.append(np.array(members))
                implied = [(s, p, o) for s, p, o in breach.facts if not isinstance(reasoner.ends(p, s)[o], int)]
                reasons |= dict.fromkeys(members, Reason("implies", facts=tuple(implied[:SHOWN])))
        return found

    def _stated_behind(self, reasoner: Reasoner, breach: Breach) -> list[tuple[int, ...]]:
        """Links first. A class that is only implied is stood for by a fact of its member."""
        view, facts, links, classes = self.view, self.ontology.facts.array, [], []
        for ground in reasoner.grounds(breach.facts):
            if isinstance(ground, int):
                links.append(facts[ground])
            elif (x := self.graph.ids[ground[0]]) < view.entities:
                own = view.specific_classes[[view.class_set[x]]].indices
                below = [c for c in own if ground[2] in reasoner.above(self.graph.classes[c])] or own
                classes += [np.array([x, IS_A, c]) for c in below[:1]] or list(facts[(facts[:, ::2] == x).any(1)][:1])
        return list(dict.fromkeys(map(tuple, np.vstack([NONE, *links, *classes]).tolist())))

    def _new_reasoner(self, classes: bool) -> Reasoner:
        return Reasoner(self.ontology, Bearing(self.graph, classes), WrongDatatype(self.ontology).excludes)

    @cached_property
    def _reasoner(self) -> Reasoner:
        reasoner = self._new_reasoner(classes=True)
        reasoner.saturate()
        return reasoner

    def _may_lead_far(self, triples: Triples) -> Array:
        """The triples that may imply more than the other constraints look at. Only these are reasoned about."""
        found, having, of_entities = (
            np.zeros(len(triples.array), bool),
            self.view.by_all_classes.having,
            self.ontology.of_entities,
        )
        if not any(self.ontology.by_form[form] for form in (*OF_LINKS, "disjoint", "only", "values", "has-value")):
            return found
        for p, (positions, subjects, objects) in triples.by_predicate.items():
            if p == IS_A:
                classes = [c for c in np.unique(objects).tolist() if self._is_far(TYPE, self.graph.classes[c])]
                found[positions] = np.isin(objects, classes)
                continue
            predicate = self.graph.predicates[p]
            is_broken, implied = self.tried(predicate, SOMETHING)
            found[positions] = is_broken or ((subjects == objects) & any(q == TYPE for _, q, _ in implied))
            for s, q, o in implied:
                ends, others = (subjects, objects) if s == SOMEONE else (objects, subjects)
                if (o if q == TYPE else q) in self._far_terms:
                    found[positions] |= (
                        ~of_entities(having(o), ends) if q == TYPE and s in (SOMEONE, SOMETHING) else True
                    )
                for axiom in self._reasoner.bearing.of_property.get(q, ()):
                    if axiom.form == "only":
                        is_bound = of_entities(having(axiom.restricted), ends) & ~self.graph.literal[others]
                        found[positions] |= is_bound & ~of_entities(having(*axiom.options), others)
        return found

    def _is_far(self, predicate: str, object_: str) -> bool:
        is_broken, implied = self.tried(predicate, object_)
        return is_broken or any((o if p == TYPE else p) in self._far_terms for _, p, o in implied)

    def _tried(self, predicate: str, object_: str) -> tuple[bool, list[Triple]]:
        """Whether such a triple breaks something whoever its subject is, and what it always implies."""
        breach, implied = self._reasoner.suppose((SOMEONE, predicate, object_))
        return breach is not None, implied

    @cached_property
    def _far_terms(self) -> set[str]:
        """The classes and properties that have consequences besides their superclasses, domains and ranges."""
        reasoner, bearing = self._reasoner, self._reasoner.bearing
        keys = {p for axiom in self.ontology.by_form["key"] for p in axiom.options}
        options = {
            c
            for p in reasoner.unions
            for axiom in bearing.of_property[p]
            if reasoner.is_union(axiom)
            for c in axiom.options
        }
        rivals = {d for option in options for c in reasoner.above(option) for d in bearing.disjoint.get(c, ())}
        return {*bearing.of_class, *bearing.definitions, *bearing.steps, *bearing.derived, *keys, *rivals}


def _head(axiom: Axiom) -> Step:
    named = (axiom.predicate, axiom.restricted, *axiom.options)
    return Step(axiom.form, tuple(term for term in named if term))


def _looked_up(reasons: dict[tuple[int, ...], Reason]) -> Callable[[Array], list[Reason]]:
    return lambda triple: [reasons[tuple(triple.tolist())]]
