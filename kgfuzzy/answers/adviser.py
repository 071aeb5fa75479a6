"""Turns a user's question into the right search: for links, classes or predicates, or the judgement of one fact."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyoxigraph as ox
from torch.nn import functional

from kgfuzzy.answers.classes import ClassAdviser
from kgfuzzy.answers.missing import Missing, Row
from kgfuzzy.answers.wrong import Wrong
from kgfuzzy.arrays import Array
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.evidence.blend import Blend
from kgfuzzy.evidence.probability import Estimator
from kgfuzzy.terms import SAME_AS, TYPE, text


class Adviser:
    def __init__(self, blend: Blend, calibration: Array | None) -> None:
        self.blend, self.graph, self.estimator = blend, blend.scope.graph, Estimator(blend, calibration)
        self.missing = Missing(self.estimator)

    @cached_property
    def classes(self) -> ClassAdviser:
        return ClassAdviser(self.blend.context)

    @cached_property
    def wrong(self) -> Wrong:
        return Wrong(self.missing, lambda: self.classes)

    def predicate(self, text: str) -> str:
        return TYPE if text == "a" else self.graph.names.resolve(text, {*self.graph.predicates, TYPE}, "predicate")

    def checked_predicate(self, text: str) -> str:
        """`check` also has rows on identity, and on properties that only the ontology names."""
        known = {*self.graph.predicates, *(rule.predicate or TYPE for rule in self.graph.constraints), TYPE, SAME_AS}
        return TYPE if text == "a" else self.graph.names.resolve(text, known, "predicate")

    def predict(
        self, subject: str | None, predicate: str | None, object_: str | None, top: int, include_known: bool
    ) -> list[Row]:
        if subject is None and object_ is None:
            raise UsageError(
                "Give a subject or an object. For the best facts of a whole predicate, use: suggest -p PREDICATE"
            )
        chosen = predicate and self.predicate(predicate)
        s = None if subject is None else self.graph.entity(subject)
        if chosen == TYPE:
            return self._classes(s, object_, top, include_known)
        predicates = self._targets(chosen)
        o = None if object_ is None else self.graph.entity(object_)
        if s is not None and o is not None:
            found = self._links(s, predicates, o, bool(chosen), include_known)
        else:
            side, kept = next((side, end) for side, end in enumerate((s, o)) if end is not None)
            rows = [2 * p + side for p in predicates if chosen or self.estimator.fitting(2 * p + 1 - side)[kept]]
            found = [answer for row in rows for answer in self.missing.answers(row, kept, top, include_known)]
        return sorted(found, key=lambda row: -row["probability"])[:top]

    def suggest(self, top: int, predicate: str | None, least: float, per_predicate: int | None) -> list[Row]:
        chosen = predicate and self.predicate(predicate)
        if chosen == TYPE or not (chosen or self.graph.targets.any()):
            return self.classes.suggestions(self.classes.individuals, min(top, per_predicate or top), least)
        return self.missing.suggestions(self._targets(chosen), top, least, per_predicate)

    def similar(self, term: str, top: int) -> list[Row]:
        entity, vectors = self.graph.entity(term), self.blend.embedding.entities
        centred = functional.normalize(vectors - vectors.mean(0))
        values, nearest = (centred @ centred[entity]).topk(min(top + 1, len(vectors)))
        found = [
            {"entity": self.graph.terms[i], "similarity": value}
            for i, value in zip(nearest.tolist(), values.tolist())
            if i != entity
        ]
        return found[:top]

    def sparql_function(self, *nodes: Any) -> ox.Literal | None:
        """kg:probability(?s, ?p, ?o), which is unbound for what the model does not know."""
        s, p, o = map(text, nodes)
        graph = self.graph
        known = o in graph.class_ids if p == TYPE else o in graph.ids and p in graph.predicate_ids
        if known and s in graph.ids:
            with suppress(KgfuzzyError):
                return ox.Literal(self.predict(s, p, o, 1, include_known=True)[0]["probability"])
        return None

    def _classes(self, s: int | None, object_: str | None, top: int, include_known: bool) -> list[Row]:
        graph, classes = self.graph, self.classes
        c = None if object_ is None else graph.class_ids[graph.names.resolve(object_, graph.class_ids, "class")]
        if s is not None and graph.literal[s]:
            raise KgfuzzyError(f"{graph.terms[s]} is a literal, which has no classes. Give an individual.")
        if s is not None and c is not None:
            return [classes.judged(s, c)]
        entities = classes.individuals if s is None else np.array([s])
        line, held = classes.known[entities].nonzero()
        known = np.flatnonzero(include_known & ((held == c) | (c is None)))[:top]
        rows = [classes.judged(entities[line[i]], held[i]) for i in known]
        return (rows + classes.suggestions(entities, top, only=c))[:top]

    def _links(self, s: int, predicates: Sequence[int], o: int, named: bool, include_known: bool) -> list[Row]:
        """The pair judged under each predicate. A stated fact that is `named` in full is judged without itself."""
        facts = np.array([(s, p, o) for p in predicates], int).reshape(-1, 3)
        if named and self.blend.scope.known.holds(2 * predicates[0], s, o):
            return [self.wrong.judged(facts[0])]
        wanted = named | include_known | ~self.missing.true.known.holds(2 * facts[:, 1], s, o)
        return [self.missing.judged(fact) for fact in facts[wanted]]

    def _targets(self, chosen: str | None) -> Sequence[int]:
        if not chosen:
            return np.flatnonzero(self.graph.targets).tolist()
        if not self.graph.targets[self.graph.predicate_ids[chosen]]:
            name = self.graph.names.short(chosen)
            raise KgfuzzyError(
                f"{name} is evidence only, so it is not predicted. Run 'prepare --only {name}' and train again."
            )
        return [self.graph.predicate_ids[chosen]]
