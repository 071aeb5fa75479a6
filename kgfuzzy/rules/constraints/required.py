"""Values that a class demands: owl:someValuesFrom and minimum cardinalities."""

from collections.abc import Iterator

import numpy as np

from kgfuzzy.graph.triples import IS_A
from kgfuzzy.rules.constraints.base import Constraint, Links, Triples, Violations, condition
from kgfuzzy.rules.rule import Step


class RequiredValue(Constraint):
    """It is found on a triple that mentions the individual. Its partner is the class triple that makes the demand."""

    name, action = "some-values", "supply"

    def violations(self, triples: Triples) -> Iterator[Violations]:
        axioms = [axiom for axiom in self.graph.constraints if axiom.form in ("some", "at-least")]
        axioms = [a for a in axioms if a.predicate in self.ontology.implying and a.restricted in self.graph.class_ids]
        if not axioms:
            return
        members, size, mentions = self.view.by_all_classes, len(self.graph.terms), self._mentions(triples)
        for axiom in axioms:
            is_member = members.having(axiom.restricted)[self.view.class_set[mentions.subjects]]
            if not is_member.any():
                continue
            bound = mentions.at(is_member)
            holders, values = np.divmod(self.ontology.pairs(axiom.predicate), size)
            counts = self.graph.literal[values] | self.ontology.of_entities(members.meeting(*axiom.options), values)
            least = 1 if axiom.limit is None else axiom.limit
            lacks = np.bincount(holders[counts], minlength=size)[bound.subjects] < least
            demanding = np.broadcast_arrays(bound.subjects[lacks], IS_A, self.graph.class_ids[axiom.restricted or ""])
            head = Step("at-least", (str(least), *axiom.options))
            yield self.broken(
                bound, lacks, head, *condition(axiom), conflicts=bound.subjects, partners=np.stack(demanding, 1)
            )

    def _mentions(self, triples: Triples) -> Links:
        """Each entity once, as the subject, with the position of a triple that it stands in."""
        s, p, o = triples.array.T
        entities, first = np.unique(
            np.append(s, np.where((p == IS_A) | (o >= self.view.entities), s, o)), return_index=True
        )
        return Links(first % max(len(s), 1), entities, entities)
