"""The verdicts as they are kept: one line of JSON for each."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property, lru_cache
from typing import Any

from kgfuzzy.reading import blanks
from kgfuzzy.sources.parts import ACCEPTED_PART
from kgfuzzy.sources.record import Record
from kgfuzzy.store.base import Graphs
from kgfuzzy.store.manifest import FORMAT, Manifest
from kgfuzzy.terms import Triple

ACCEPT, REJECT, UNDO = "accept", "reject", "undo"
NO_VALUE = ""  # the object of a verdict on a row which says that a value is lacking


@dataclass(frozen=True)
class Verdict:
    triple: Triple  # as the curator spelled it
    word: str
    was_stated: bool = False  # then an acceptance only confirms, and a rejection is of this very spelling
    orphaned: bool = False  # it no longer fits the sources, and has no effect until it does again
    anchors: dict[str, Any] = field(default_factory=dict)  # what is known of each blank node that it has lost

    @cached_property
    def line(self) -> str:
        return json.dumps({part.name: getattr(self, part.name) for part in fields(self)})

    @property
    def is_on_lacking_value(self) -> bool:
        return self.triple[2] == NO_VALUE

    @property
    def blank_nodes(self) -> list[str]:
        return [node for term in self.triple for node in blanks.named_in(term)]


Ledger = dict[Triple, Verdict]


def read(graphs: Graphs, manifest: Manifest) -> Ledger:
    if manifest.format == 1:
        return _of_format_1(graphs, manifest)
    return by_triple(map(_parsed, graphs.verdicts()))


def write(graphs: Graphs, ledger: Ledger) -> None:
    graphs.keep_verdicts(verdict.line for verdict in ledger.values())


def upgrade(graphs: Graphs, manifest: Manifest) -> None:
    """Bring a dataset of format 1 to the present format, within a writing step."""
    write(graphs, read(graphs, manifest))
    manifest.format = FORMAT
    graphs.record(manifest)


def by_triple(verdicts: Iterable[Verdict]) -> Ledger:
    return {verdict.triple: verdict for verdict in verdicts}


def digest(ledger: Ledger) -> str:
    """Tells whether a prepared dataset has taken these verdicts in."""
    live = sorted((v.triple, v.word, v.was_stated) for v in ledger.values() if not v.orphaned)
    return hashlib.sha256(json.dumps(live).encode()).hexdigest()[:16]


@lru_cache(1 << 17)  # a process that records one verdict after another reads the same lines each time
def _parsed(line: str) -> Verdict:
    entry = json.loads(line)
    return Verdict(**entry | {"triple": tuple(entry["triple"])})


def _of_format_1(graphs: Graphs, manifest: Manifest) -> Ledger:
    """Format 1 kept only values, so its rejections hold for every spelling."""
    accepted = list(graphs.triples(ACCEPTED_PART))
    stating = Record(graphs, manifest).statements(accepted)
    verdicts = [Verdict(triple, ACCEPT, was_stated=bool(stating[triple])) for triple in accepted]
    return by_triple([*verdicts, *(Verdict(triple, REJECT) for triple in graphs.triples("rejected"))])
