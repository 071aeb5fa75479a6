"""How a step on an endpoint commits whole or not at all, although SPARQL has no transaction over several requests.

A step writes only to draft graphs, and names each in the dataset's `journal` graph before it does. One triple in the
journal commits the step. From then on its drafts are the data, until each is copied to its part's own name. Whatever
a killed step leaves undone, the next one finishes or drops.
"""

import secrets
import socket
import time
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.progress import warn
from kgfuzzy.store.client import Client
from kgfuzzy.store.queries import one_term, shipped
from kgfuzzy.store.transport import Rejected
from kgfuzzy.terms import Triple

DATASET, PART, OPEN, COMMITTED = map(terms.iri, ("kg:dataset", "kg:part", "kg:open", "kg:committed"))
DRAFT, COPIED = terms.iri("kg:draft"), terms.iri("kg:copied")
PATIENCE = 60  # seconds without progress after which another folder's switch counts as interrupted


@dataclass
class Entries:
    parts: set[str] = field(default_factory=set)
    open: set[str] = field(default_factory=set)  # steps
    committed: set[str] = field(default_factory=set)
    drafts: set[tuple[str, str]] = field(default_factory=set)  # (step, part)
    copied: set[tuple[str, str]] = field(default_factory=set)  # the drafts that only wait to be dropped

    @property
    def pending(self) -> dict[str, str]:
        """The parts whose data is still in a draft, each with its step."""
        return {part: step for step, part in self.drafts - self.copied if step in self.committed}


class Journal:
    def __init__(self, dataset: str, client: Client) -> None:
        self.dataset, self.client = dataset, client
        self.name = self.graph("journal")
        self.step = ""
        self.drafted: set[tuple[str, str]] = set()

    def graph(self, part: str, step: str = "") -> str:
        """Every graph that is written gets its name here."""
        return one_term(f"<urn:kgfuzzy:{self.dataset}:{step and f'draft:{step}:'}{part}>")

    def size(self, graph: str) -> int:
        return self.client.count(self._triples(graph))

    def read(self) -> Entries:
        entries = Entries()
        sets = {PART: entries.parts, OPEN: entries.open, COMMITTED: entries.committed}
        for _, kind, value in self.client.select(self._triples(self.name)).rows:
            if kind in (DRAFT, COPIED):
                step, _, part = terms.lexical(value).partition(" ")
                (entries.drafts if kind == DRAFT else entries.copied).add((step, part))
            elif kind in sets:
                sets[kind].add(terms.lexical(value))
        return entries

    def begin(self, folder: Path) -> None:
        """Open a step, which stops any other from committing. Needs the folder's lock."""
        owner = sha256(f"{socket.gethostname()} {folder.resolve()}".encode(errors="replace")).hexdigest()[:8]
        self.step = f"{owner}-{secrets.token_hex(4)}"
        self.client.update(f"DELETE WHERE {{ GRAPH {self.name} {{ {DATASET} {OPEN} ?step }} }}")
        self._write("INSERT", (OPEN, self.step))
        entries, since = self.read(), time.monotonic()
        if self.step not in entries.open:
            raise KgfuzzyError(
                f"{self.client.name} does not show what was just written to it. Check that --update-endpoint "
                "belongs to this endpoint, and that no other command is writing the dataset."
            )
        if foreign := [step for step in entries.pending.values() if not step.startswith(owner)]:
            warn(f"Waiting for a kgfuzzy command elsewhere to finish with {self.client.name} ...")
        while foreign and entries.pending and time.monotonic() - since < PATIENCE:
            time.sleep(0.5)
            if (now := self.read()) != entries:
                entries, since = now, time.monotonic()
        self._settle(entries)

    def draft(self, part: str, keep: bool) -> None:
        """Start this step's draft of a part, as a copy of it or empty."""
        self.drafted.add((self.step, part))
        self._write("INSERT", (PART, part), (DRAFT, f"{self.step} {part}"))
        if keep:
            self._copy(self.graph(part), self.graph(part, self.step))

    def commit(self) -> None:
        entries, step = self.read(), terms.literal(self.step)
        if entries.open == {self.step} and self.drafted <= entries.drafts:
            self.client.update(
                f"INSERT {{ GRAPH {self.name} {{ {DATASET} {COMMITTED} ?step }} }} "
                f"WHERE {{ GRAPH {self.name} {{ {DATASET} {OPEN} ?step FILTER(?step = {step}) }} }}"
            )
        entries = self.read()
        if self.step not in entries.committed:
            raise KgfuzzyError(
                f"Another kgfuzzy command began to write the dataset '{self.dataset}' on {self.client.name}, so "
                "this one changed nothing. Run it again when the other has finished."
            )
        self._settle(entries, only=self.step)
        self._write("DELETE", (OPEN, self.step), *((COMMITTED, old) for old in entries.committed - {self.step}))

    def abandon(self) -> None:
        entries = self.read()
        if self.step not in entries.committed:
            entries.drafts |= self.drafted  # a step that took over has struck them from the journal
            self._settle(entries, only=self.step)
            self._write("DELETE", (OPEN, self.step))

    def drop(self, graph: str) -> None:
        self.client.update(f"DROP SILENT GRAPH {graph}")

    def _settle(self, entries: Entries, only: str = "") -> None:
        """Put committed drafts in place, and drop the others. Each stage can be repeated."""
        for step, part in sorted(entries.drafts):
            if only and step != only:
                continue
            entry, draft = f"{step} {part}", self.graph(part, step)
            if step in entries.committed and (step, part) not in entries.copied:
                if not self._copy(draft, self.graph(part)):
                    self._write("DELETE", (PART, part))
                self._write("INSERT", (COPIED, entry))
            self.drop(draft)
            self._write("DELETE", (DRAFT, entry))
        if done := [(COPIED, f"{step} {part}") for step, part in entries.drafts | entries.copied if only in ("", step)]:
            self._write("DELETE", *done)

    def _copy(self, source: str, target: str) -> int:
        size = self.size(source)
        try:
            self.client.update(f"COPY {source} TO {target}" if size else f"DROP SILENT GRAPH {target}")
        except Rejected:  # COPY is optional in SPARQL 1.1
            self.drop(target)
            self.client.update(f"INSERT {{ GRAPH {target} {{ ?s ?p ?o }} }} WHERE {{ GRAPH {source} {{ ?s ?p ?o }} }}")
        if (found := self.size(target)) != size:
            raise KgfuzzyError(
                f"{self.client.name} holds {found:,} triples in {target} after {size:,} were copied there. "
                "Check the server's limits and free space, then run the command again."
            )
        return size

    def _write(self, verb: str, *entries: tuple[str, str]) -> None:
        triples: list[Triple] = [(DATASET, kind, terms.literal(value)) for kind, value in entries]
        self.client.update(f"{verb} DATA {{ GRAPH {self.name} {{ {terms.lines(triples)} }} }}")

    def _triples(self, graph: str) -> str:
        return shipped("triples").bind(self.graph, {"graph": [graph]})
