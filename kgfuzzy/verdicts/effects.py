"""What the verdicts change in what the sources state now."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property

from kgfuzzy import terms
from kgfuzzy.sources.record import Record
from kgfuzzy.terms import Quad, Triple
from kgfuzzy.verdicts.implications import implying
from kgfuzzy.verdicts.ledger import ACCEPT, REJECT, Ledger, Verdict


class Effects:
    """Triples are spelled as the curator or the source has them, unless a name says that they are by value."""

    def __init__(self, ledger: Ledger, record: Record) -> None:
        self.record = record
        live = [verdict for verdict in ledger.values() if not verdict.orphaned]
        self.decided_gaps = sorted(verdict.triple[:2] for verdict in live if verdict.is_on_lacking_value)
        on_facts = [verdict for verdict in live if not verdict.is_on_lacking_value]
        self.accepted = {verdict.triple: verdict for verdict in on_facts if verdict.word == ACCEPT}
        self.rejected = {verdict.triple: verdict for verdict in on_facts if verdict.word == REJECT}
        self._implying = implying(record, self.rejected)
        self._covered = set().union(*self._implying.values())
        self._stating = record.statements({*self.accepted, *self.rejected, *self._covered})

    @cached_property
    def deletions(self) -> set[Quad]:
        """The stated quads that a rejection covers."""
        return {quad for verdict in self.rejected.values() for quad in self._deleted_by(verdict)}

    @cached_property
    def added(self) -> set[Triple]:
        """The accepted triples that the corrected graph would otherwise lack."""
        new = {triple for triple, verdict in self.accepted.items() if not verdict.was_stated} - self._covered
        return {triple for triple in new if all(found.quad in self.deletions for found in self._stating[triple])}

    @cached_property
    def additions(self) -> set[Quad]:
        """Each added triple, in the graph that states most of its subject's facts."""
        graphs = {}
        for subject, statements in self.record.about({s for s, _, _ in self.added}).items():
            sizes = Counter(quad[3] for quad in {found.quad for found in statements})
            graphs[subject] = min(sizes, key=lambda graph: (-sizes[graph], graph), default=None)
        usual = self.record.usual_graph()
        return {(s, p, o, usual if (graph := graphs[s]) is None else graph) for s, p, o in self.added}

    @cached_property
    def added_by_value(self) -> set[Triple]:
        return set(terms.by_value(self.added).values())

    @cached_property
    def deleted_by_value(self) -> set[Triple]:
        """The values of which no spelling is left."""
        touched = set(terms.by_value(quad[:3] for quad in self.deletions).values())
        return touched - self.standing(touched)

    @cached_property
    def accepted_by_value(self) -> set[Triple]:
        return set(terms.by_value(self.accepted.keys() - self._covered).values())

    @cached_property
    def rejected_by_value(self) -> set[Triple]:
        """With the stated triples that the rejections cover."""
        values = set(terms.by_value(self.rejected).values())
        return (values - self.standing(values)) | self.deleted_by_value

    def standing(self, values: Collection[Triple], aliases: Mapping[str, str] = {}) -> set[Triple]:
        """Those of the values that the corrected graph has, in any spelling and under any of these aliases."""

        def merged(triple: Triple) -> Triple:
            return aliases.get(triple[0], triple[0]), triple[1], aliases.get(triple[2], triple[2])

        added = set(map(merged, self.added_by_value))
        return {
            value
            for value, statements in self.record.statements(values, aliases).items()
            if merged(value) in added or any(found.quad not in self.deletions for found in statements)
        }

    def status(self, verdict: Verdict) -> str:
        if verdict.orphaned:
            return "orphaned"
        if verdict.is_on_lacking_value:
            return "no value needed" if verdict.word == ACCEPT else "value needed"
        if verdict.word == REJECT:
            return "to delete" if self._deleted_by(verdict) else "not stated"
        return "to add" if verdict.triple in self.added else "stated" if self._stating[verdict.triple] else "overruled"

    def _deleted_by(self, verdict: Verdict) -> list[Quad]:
        """A rejected spelling of a value leaves its other spellings alone, and no accepted triple is deleted."""
        covered = [found for t in (verdict.triple, *self._implying[verdict.triple]) for found in self._stating[t]]
        _, predicate, spelled = verdict.triple
        if verdict.was_stated and terms.is_literal(spelled):
            covered = [found for found in covered if found.triple[1] != predicate or found.triple[2] == spelled]
        return [found.quad for found in covered if found.triple not in self.accepted]
