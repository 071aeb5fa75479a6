"""Records a sheet of verdicts, whole or not at all. It reads the store and writes only the ledger."""

from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.names import Names
from kgfuzzy.progress import warn
from kgfuzzy.sources.record import Record
from kgfuzzy.store.base import Graphs
from kgfuzzy.store.manifest import Manifest
from kgfuzzy.terms import BLANK, Triple
from kgfuzzy.verdicts import following, sheets
from kgfuzzy.verdicts import ledger as ledgers
from kgfuzzy.verdicts.anchors import BlankNodes
from kgfuzzy.verdicts.implications import implying
from kgfuzzy.verdicts.ledger import ACCEPT, REJECT, UNDO, Verdict
from kgfuzzy.verdicts.sheets import Row, at_line
from kgfuzzy.verdicts.spellings import Spellings

SHOWN = 5  # stated triples that a notice names


class Review:
    def __init__(self, graphs: Graphs, manifest: Manifest, path: Path) -> None:
        self.graphs, self.manifest, self.path = graphs, manifest, path
        self.names, self.record = Names(manifest.prefixes), Record(graphs, manifest)
        self.ledger = ledgers.read(graphs, manifest)
        self.is_known = cache(self.record.mentions)
        self.lines: dict[Triple, int] = {}  # of the verdicts that this sheet gives

    def run(self, encoding: str | None = None) -> Counter[str]:
        """Returns how many triples got each verdict."""
        rows = sheets.read(self.path, Spellings(self.names, self.record), encoding)
        rows = self._with_stated_predicates(self._on_present_nodes(rows))
        stating = self.record.statements({row.verdict.triple for row in rows})
        ends = {end for s, _, o in stating for end in (s, o)}
        nearby = [triple for triple in self.ledger if triple[0] in ends]  # no other can repeat or contradict a row
        values = terms.by_value([*nearby, *stating])
        kept_under: dict[Triple, list[Triple]] = {}
        for triple in nearby:
            kept_under.setdefault(values[triple], []).append(triple)
        words: dict[Triple, str] = {}
        for row in rows:
            triple, spellings = row.verdict.triple, {found.triple for found in stating[row.verdict.triple]}
            with at_line(self.path, row.line):
                if words.setdefault(triple, row.verdict.word) != row.verdict.word:
                    raise KgfuzzyError(f"line {self.lines[triple]} gives this fact another verdict. Keep one of them.")
                self.lines.setdefault(triple, row.line)
                self._enter(row, spellings, kept_under.get(values[triple], []))
        self._check_consequences(values)
        ledgers.write(self.graphs, self.ledger)
        if orphans := sum(self.ledger[triple].orphaned for triple in self.lines if triple in self.ledger):
            warn(f"Verdicts that do not fit the sources: {orphans:,}. They are kept as orphaned; see: export verdicts")
        return Counter(words.values())

    def _on_present_nodes(self, rows: list[Row]) -> list[Row]:
        """An exported sheet describes its blank nodes, whose IRIs may be others by now."""
        if not (known := {node: anchor for row in rows for node, anchor in row.anchors.items()}):
            return rows
        verdicts = following.moved((row.verdict for row in rows), known, BlankNodes(self.record.triples()))
        return [replace(row, verdict=verdict) for row, verdict in zip(rows, verdicts)]

    def _with_stated_predicates(self, rows: list[Row]) -> list[Row]:
        """A verdict on rdf:type is one on P31, where the sources say it so."""
        predicate_for = cache(self.record.predicate_for)
        triples = ((s, predicate_for(p, o), o) for s, p, o in (self.record.viewed(row.verdict.triple) for row in rows))
        return [
            row if triple == row.verdict.triple else replace(row, verdict=replace(row.verdict, triple=triple))
            for row, triple in zip(rows, triples)
        ]

    def _enter(self, row: Row, spellings: set[Triple], same_value: list[Triple]) -> None:
        """`spellings` are the stated ones of the row's value, and `same_value` those that had a verdict before."""
        verdict, earlier = row.verdict, self.ledger.get(row.verdict.triple)
        if not (row.is_exported or earlier or spellings):
            self._refuse_unknown_terms(verdict.triple)
        for triple in same_value:  # a verdict on the value is replaced, but one on another stated spelling stands
            is_other_spelling = triple in self.ledger and self.ledger[triple].was_stated and triple != verdict.triple
            stands = is_other_spelling and (verdict.word != UNDO or earlier or verdict.triple in spellings)
            if triple == verdict.triple or not (stands or triple in self.lines):
                self.ledger.pop(triple, None)
        if verdict.word == UNDO:
            return
        if not row.is_exported:
            if earlier and earlier.word == verdict.word:  # the same sheet again says nothing new
                self.ledger[verdict.triple] = earlier
                return
            was_stated = verdict.triple in spellings or bool(earlier and earlier.was_stated and verdict.word == REJECT)
            verdict = replace(verdict, was_stated=was_stated, anchors=earlier.anchors if earlier else {})
        self.ledger[verdict.triple] = replace(
            verdict, orphaned=not following.fits(verdict, bool(spellings), self.is_known)
        )

    def _refuse_unknown_terms(self, triple: Triple) -> None:
        for term in following.unknown_terms(triple, self.is_known):
            if term.startswith(BLANK):
                raise KgfuzzyError(f"the graph has no blank node {term}, or its content has changed. List it again.")
            from rapidfuzz import distance, process

            known = {self.names.short(t) for t in set(chain.from_iterable(self.record.triples())) if t[0] == "<"}
            scorer = distance.OSA.normalized_similarity
            near = process.extract(self.names.short(term), sorted(known), scorer=scorer, limit=3, score_cutoff=0.5)
            remedy = f"Did you mean: {', '.join(match[0] for match in near)}?" if near else "Check it, and --dataset."
            raise KgfuzzyError(f"the graph has no {self.names.short(term)}. {remedy}")

    def _check_consequences(self, values: dict[Triple, Triple]) -> None:
        """Refuse an accepted fact that implies a rejected one, and say what else the new rejections touch."""
        nearby = (self.ledger[triple] for triple in values if triple in self.ledger)
        live = [verdict for verdict in nearby if not verdict.orphaned and not verdict.is_on_lacking_value]
        rejected = {verdict.triple: verdict for verdict in live if verdict.word == REJECT}
        accepted = {values[verdict.triple]: verdict for verdict in live if verdict.word == ACCEPT}
        covered = implying(self.record, rejected)
        for triple, rejection in rejected.items():
            others = {(s, p, values[triple][2] if o == triple[2] else o) for s, p, o in covered[triple]}
            others |= set() if rejection.was_stated else {values[triple]}
            for acceptance in (accepted[other] for other in sorted(others & accepted.keys())):
                self._refuse_pair(acceptance, rejection)
        new = [triple for triple in rejected if triple in self.lines]
        along = {other for triple in new for other in covered[triple]} - rejected.keys()
        self._notice("These stated facts imply a rejected one, so they go with it", along)
        overlaps = (self.manifest.prepared or {}).get("duplicates", [])
        both_ways = [*overlaps, *((q, p, flipped) for p, q, flipped in overlaps)]
        twins = {(o, q, s) if flipped else (s, q, o) for s, p, o in new for r, q, flipped in both_ways if r == p}
        stay = twins - along - rejected.keys()
        self._notice("These stated facts repeat a rejected one, and stay unless you reject them too", stay)

    def _refuse_pair(self, acceptance: Verdict, rejection: Verdict) -> None:
        lines = [self.lines.get(verdict.triple) for verdict in (acceptance, rejection)]
        if any(lines):
            first, second = (f"line {line}" if line else "an earlier verdict" for line in lines)
            raise KgfuzzyError(
                f"{self.path}: {first} accepts {self.names.sentence(acceptance.triple)}, which implies what {second} "
                f"rejects: {self.names.sentence(rejection.triple)}. Change or undo one of them. Nothing was recorded."
            )

    def _notice(self, text: str, triples: set[Triple]) -> None:
        if stated := sorted(triple for triple, found in self.record.statements(triples).items() if found):
            rest = [f"and {len(stated) - SHOWN:,} more"] * (len(stated) > SHOWN)
            warn(f"{text}: {'; '.join([*map(self.names.sentence, stated[:SHOWN]), *rest])}.")
