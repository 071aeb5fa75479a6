"""Turns the terms that a user gives into the right search."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from torch.nn import functional

from kgfuzzy import terms, wikidata
from kgfuzzy.arrays import Array
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.findings import duplicates, missing, questions
from kgfuzzy.findings.finding import Finding, explained, rule_behind
from kgfuzzy.findings.wrong import Wrong
from kgfuzzy.graph.directions import Direction, direction_of
from kgfuzzy.graph.triples import number
from kgfuzzy.judge.judge import Judge
from kgfuzzy.judge.shares import WRONG
from kgfuzzy.rules.rule import Reason
from kgfuzzy.terms import SAME_AS, TYPE


class Adviser:
    def __init__(self, judge: Judge) -> None:
        self.judge, self.graph, self.wrong = judge, judge.graph, Wrong(judge)

    def probabilities(self, triples: Iterable[Sequence[str]]) -> Array:
        """Of triples of terms. A literal may be new to the graph, and an empty object asks as a `supply` row does."""
        triples = [self._resolved(triple) for triple in triples]
        numbers = [number(self.graph, triple) for triple in triples]
        is_numbered = np.array([each is not None for each in numbers], bool)
        found = np.zeros(len(triples))
        found[is_numbered] = self.judge.probabilities(np.array([*filter(None, numbers)], np.int64).reshape(-1, 3))
        for i in np.flatnonzero(~is_numbered):
            s, p, o = triples[i]
            if (s, p, o) in self.wrong.of_record:
                found[i] = self.wrong.of_record[s, p, o]
            elif p == SAME_AS:
                found[i] = self.judge.identity.judged(s, o).probability
            elif not o:
                found[i] = self.wrong.gaps.get((s, p, o), 1 - WRONG)
            elif [s, p, o] not in self.graph.rejected:
                found[i] = self.judge.values.probability(self.graph.ids[s], self.graph.predicate_ids[p], None)
        return found

    def knows(self, s: str, p: str, o: str) -> bool:
        """Whether `probabilities` takes these terms as they are."""
        if number(self.graph, (s, p, o)) is None and (s, p, o) in self.wrong.of_record:
            return True
        p = self._meanings.get(p, p)
        if p == SAME_AS:
            return s in self._names and o in self._names
        is_value = p in self.graph.predicate_ids and terms.is_literal(o)
        is_subject = self.graph.ids.get(s, self.graph.entities) < self.graph.entities
        return number(self.graph, (s, p, o)) is not None or (is_subject and is_value)

    def predict(
        self, subject: str | None, predicate: str | None, object_: str | None, top: int, with_known: bool
    ) -> list[Finding]:
        judge, graph = self.judge, self.graph
        if subject is None and object_ is None:
            raise UsageError(
                "Give a subject or an object. For the best facts of a whole predicate, use: suggest -p PREDICATE"
            )
        if subject is not None and predicate and object_:
            return self._whole(subject, predicate, object_)
        chosen = self.predicate(predicate, SAME_AS) if predicate else None
        s = None if subject is None else graph.entity(subject)
        if chosen == SAME_AS:
            given = self._individual(graph.entity(object_ or "") if s is None else s)
            return duplicates.of_entity(judge.identity, given, s is not None, top, with_known)
        if chosen == TYPE:
            c = None if object_ is None else graph.class_ids[graph.names.resolve(object_, graph.class_ids, "class")]
            return questions.classes(judge, None if s is None else self._individual(s), c, top, with_known)
        predicates = self._targets(chosen)
        o = None if object_ is None else graph.entity(object_)
        if s is not None and o is not None:
            return questions.predicates_between(judge, s, predicates, o, top, with_known)
        given = next(end for end in (s, o) if end is not None)
        directions = [Direction(direction_of(p, asks_for_subject=s is None)) for p in predicates]
        directions = [
            each for each in directions if chosen or judge.unstated_links.shortlists.may_answer(each.reverse)[given]
        ]
        return questions.answers(judge, directions, given, top, with_known)

    def suggest(self, top: int, predicate: str | None, least: float, per_predicate: int | None) -> list[Finding]:
        judge, chosen = self.judge, self.predicate(predicate, SAME_AS) if predicate else None
        most = min(top, per_predicate or top)
        if chosen == SAME_AS:
            return duplicates.suggested(judge.identity, most, least)
        if chosen == TYPE or not (chosen or self.graph.targets.any()):
            found = explained(judge, *missing.missing_classes(judge, judge.view.individuals, most, least))
        else:
            found = missing.missing_links(judge, self._targets(chosen), top, least, per_predicate)
        return found if chosen else duplicates.with_sure_pairs(found, judge.identity, top, least, per_predicate)

    def similar(self, term: str, top: int) -> list[tuple[str, float]]:
        entity, vectors = self.graph.entity(term), self.judge.blend.embedding.entities
        centred = functional.normalize(vectors - vectors.mean(0))
        cosines, nearest = (centred @ centred[entity]).topk(min(top + 1, len(vectors)))
        return [(self.graph.terms[i], cosine) for i, cosine in zip(nearest.tolist(), cosines.tolist()) if i != entity][
            :top
        ]

    def predicate(self, text: str, *further: str) -> str:
        known = {*self.graph.predicates, TYPE, *self._meanings, *further}
        found = TYPE if text == "a" else self.graph.names.resolve(text, known, "predicate")
        return self._meanings.get(found, found)

    def checked_predicate(self, text: str) -> str:
        """`check` also has rows on identity, and on properties that only the ontology names."""
        record = self.judge.checker.record
        of_record = {triple[1] for breach in (record.breaches if record else ()) for triple in breach.triples}
        return self.predicate(text, SAME_AS, *of_record, *(axiom.predicate or TYPE for axiom in self.graph.constraints))

    def _whole(self, subject: str, predicate: str, object_: str) -> list[Finding]:
        s, p, o = triple = self._resolved((subject, predicate, object_))
        if numbers := number(self.graph, triple):
            return questions.whole_triple(self.judge, numbers)
        if p == SAME_AS:
            return [duplicates.finding(self.judge.identity.judged(s, o))]
        probability, reasons = float(self.probabilities([triple])[0]), (Reason("new-value"),)
        return [Finding(triple, "add", probability, rule_behind(triple, reasons), reasons)]

    def _resolved(self, triple: Sequence[str]) -> terms.Triple:
        graph, names = self.graph, self.graph.names
        if (
            isinstance(triple, str)
            or len(triple) != 3
            or not all(isinstance(term, str) for term in (*triple[:2], triple[2] or ""))
        ):
            raise UsageError(f"{triple!r} is no triple. Give a list of (subject, predicate, object), each as text.")
        s, p, o = triple
        if (o and number(graph, triple) is not None) or (s, p, o or "") in self.wrong.of_record:
            return s, p, o or ""
        if not o:
            return graph.terms[graph.entity(s)], self.checked_predicate(p), ""
        p = self.predicate(p, SAME_AS)
        if p == SAME_AS:
            return names.resolve(s, self._names, "entity"), p, names.resolve(o, self._names, "entity")
        if p == TYPE:
            return graph.terms[self._individual(graph.entity(s))], p, names.resolve(o, graph.class_ids, "class")
        value = names.parse(o) if o.startswith('"') else None
        return graph.terms[graph.entity(s)], p, value or names.resolve(o, graph.ids, "entity")

    @cached_property
    def _meanings(self) -> dict[str, str]:
        """Wikidata's predicates that the model knows as rdf:type and rdfs:subClassOf."""
        graph = self.graph
        if not any(term.startswith(wikidata.ENTITY) for term in (*graph.classes, *graph.terms)):
            return {}
        known = {TYPE, *graph.predicates}
        return {own: meaning for own, meaning in wikidata.MEANINGS.items() if meaning in known and own not in known}

    @cached_property
    def _names(self) -> set[str]:
        """All that owl:sameAs may link."""
        unmerged = (name for conflict in self.graph.identity_conflicts for link in conflict.links for name in link[::2])
        return {*self.graph.ids, *self.graph.aliases, *unmerged}

    def _individual(self, entity: int) -> int:
        if self.graph.literal[entity]:
            raise KgfuzzyError(
                f"{self.graph.terms[entity]} is a literal, which has no classes and no duplicates. Give an individual."
            )
        return entity

    def _targets(self, chosen: str | None) -> Sequence[int]:
        if not chosen:
            return np.flatnonzero(self.graph.targets).tolist()
        if not self.graph.targets[self.graph.predicate_ids[chosen]]:
            name = self.graph.names.short(chosen)
            raise KgfuzzyError(
                f"{name} is evidence only, so it is not predicted. Run 'prepare --only {name}' and train again."
            )
        return [self.graph.predicate_ids[chosen]]
