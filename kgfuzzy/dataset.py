"""A dataset: the API for everything up to training."""

import builtins
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgfuzzy import reading, terms
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.loading import sources, verdicts
from kgfuzzy.loading.sources import SPLIT, STATED, Sources
from kgfuzzy.names import Names
from kgfuzzy.progress import bar, note
from kgfuzzy.results import Table
from kgfuzzy.settings import Preparation, choose
from kgfuzzy.statistics import tables
from kgfuzzy.store import adhoc, files
from kgfuzzy.store.base import Answer, Graphs, Manifest, Store
from kgfuzzy.store.embedded import EmbeddedStore

if TYPE_CHECKING:
    from kgfuzzy.statistics.graph import Graph

File = str | Path
VISIBLE = (*STATED, "inferred")  # disjoint, so that a query sees each triple once


class Dataset:
    def __init__(
        self,
        store: File = "store",
        dataset: str = "default",
        endpoint: str | None = None,
        update_endpoint: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self.root, self.name, self.endpoint, self.timeout = Path(store), files.valid_name(dataset), endpoint, timeout
        self.folder = self.root / dataset
        if self.root.exists() and not self.root.is_dir():
            raise KgfuzzyError(f"The store {store} is a file. Give --store a folder.")
        if update_endpoint and not endpoint:
            raise UsageError("--update-endpoint needs --endpoint as well.")
        self.store: Store = EmbeddedStore(self.folder)
        if endpoint:
            from kgfuzzy.store.endpoint import EndpointStore

            self.store = EndpointStore(dataset, self.folder, endpoint, update_endpoint, timeout)

    def load(
        self,
        *paths: File,
        train: File | None = None,
        valid: File | None = None,
        test: File | None = None,
        from_url: str | None = None,
        graphs: Sequence[str] = (),
        base: str | None = None,
        skip_bad_lines: bool = False,
    ) -> Table:
        """Add files, folders, a given split, or graphs of an endpoint. All or nothing. Returns a row per source."""
        roles = {Path(path).resolve(): role for role, path in zip(SPLIT, (train, valid, test)) if path}
        given = [path for path in (train, valid, test) if path]
        if len(roles) < len(given):
            raise UsageError("--train, --valid and --test need different files.")
        found = {path.resolve(): path for path in reading.expand([*paths, *given])}
        if not roles.keys() <= found.keys():
            raise UsageError("--train, --valid and --test each take one file, not a folder.")
        url = from_url or (self.endpoint if graphs else None)
        if graphs and not url:
            raise UsageError("--graph names a graph on a server. Add --from URL or --endpoint URL.")
        if not found and not url:
            raise UsageError("There is nothing to load. Give files, --from URL or --example.")
        rows = []
        with self.store.writing() as store, bar("Loading", len(found) + 1) as advance:
            stated = Sources(store)
            for resolved, path in found.items():
                advance(detail=path.name)
                name = sources.name_of(path, self.root)
                role = roles.get(resolved) or stated.manifest.sources.get(name, {}).get("role")
                scope = stated.scope(name, in_split=bool(roles))
                document = reading.read(path, scope=scope, base=base, skip_bad_lines=skip_bad_lines)
                for earlier in set(stated.having(role) if role else ()) - {name}:
                    stated.withdraw(earlier)
                rows.append(stated.state(name, document, scope, role))
            if url:
                from kgfuzzy.store.endpoint import copy

                name = " ".join([re.sub(r"//[^/]*@|[?#].*", lambda m: "//" * (m[0][0] == "/"), url), *sorted(graphs)])
                copied = reading.skolemised(copy(url, graphs, self.timeout, own=not from_url), name)
                rows.append(stated.state(name, reading.Document(copied, {}, [], 0), name))
            advance(detail="sorting")
            stated.settle()
        return Table(rows)

    def prepare(
        self,
        curation: str | None = None,
        seed: int | None = None,
        only: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
    ) -> Table:
        """Curate, split and compute the closure, unless that is done. An option left out keeps its last value."""
        with self.reading() as (store, manifest):
            last = Preparation(**manifest.preparation)
            changes: dict[str, Any] = {"curation": curation, "seed": seed}
            for option, texts in (("only", only), ("ignore", ignore)):
                if texts is not None:
                    scope = [*SPLIT, "identity", "aside:ignored", "aside:dropped"]
                    known = {row[0] for row in store.rows("relations", graphs=scope)}
                    changes[option] = [
                        Names(manifest.prefixes).resolve(text, known, "predicate") for text in texts if text
                    ]
        options = replace(last, **{name: value for name, value in changes.items() if value is not None})
        outcome = manifest.prepared
        if outcome is None or options != last:
            from kgfuzzy.preparing import prepare

            with self.store.writing() as store:
                outcome = prepare(Sources(store), options)
        return Table(
            {"part": part, "triples": size} for part, size in outcome["sizes"].items() if size or part in SPLIT
        )

    def graph(self) -> "Graph":
        """The prepared dataset as arrays. They are read from the store once, and kept beside it."""
        from kgfuzzy.statistics.extract import extract
        from kgfuzzy.statistics.graph import Graph

        cache = self.folder / "arrays"
        with self._prepared() as (store, manifest), files.locked(self.folder):
            if (cache / manifest.prepared["fingerprint"]).exists():
                return replace(Graph.load(cache), prefixes=manifest.prefixes)
            graph = extract(store, manifest)
            with files.replacing(cache) as draft:
                graph.save(draft)
                (draft / graph.fingerprint).touch()
        return graph

    def stats(self, topic: str = "relations", graphs: Sequence[str] = ()) -> Table:
        """One of `tables.TOPICS`. With `graphs`, the topics that need no closure read those graphs of the endpoint."""
        choose("topic", topic, tables.TOPICS)
        if topic in tables.IN_PLACE:
            with self.reading(required=not graphs) as (store, manifest):
                scope = self._in_place(graphs) or [*SPLIT, "aside:ignored", "aside:dropped"]
                return Table(
                    tables.IN_PLACE[topic](store, Manifest() if graphs else manifest, scope),
                    names=Names(manifest.prefixes),
                )
        if graphs:
            raise UsageError(f"'{topic}' needs the closure. Run 'load --graph IRI' first, then ask without --graph.")
        if topic == "membership":
            from kgfuzzy.learning.membership import summary

            graph = self.graph()
            return Table(summary(graph), names=graph.names)
        with self._prepared() as (store, manifest):
            return Table(tables.PREPARED[topic](store), names=Names(manifest.prefixes))

    def query(
        self,
        query: str,
        parameters: Mapping[str, str] | None = None,
        graphs: Sequence[str] = (),
        allow_service: bool = False,
    ) -> Table | bool:
        """Run read-only SPARQL, given as text, a file or a shipped query's name. ASK gives a bool."""
        with self.reading(required=not graphs) as (store, manifest):
            names = Names(manifest.prefixes)
            text = adhoc.text_of(query, parameters or {}, store, names, allow_service)
            default = self._in_place(graphs) or [store.graph(part) for part in VISIBLE]
        functions = {}

        def run() -> Answer:
            with self.store.reading() as store:
                return store.answer(text, default, names.prefixes, functions)

        answer = adhoc.within(None if self.endpoint else self.timeout, run)
        if answer.truth is not None:
            return answer.truth
        columns = answer.columns if answer.triples is None else ("subject", "predicate", "object")
        return Table((dict(zip(columns, row)) for row in answer.triples or answer.rows), columns, names, columns)

    @contextmanager
    def reading(self, required: bool = True) -> Iterator[tuple[Graphs, Any]]:
        """The open graphs and their manifest."""
        with self.store.reading() as store:
            manifest = store.manifest()
            if required and not manifest.sources:
                others = sorted(path.parent.name for path in self.root.glob("*/db") if path.parent != self.folder)
                where = "on the endpoint" if self.endpoint else f"in the store '{self.root}'"
                raise KgfuzzyError(
                    f"There is no data in the dataset '{self.name}' {where}. Check --store and --dataset"
                    f"{f' (it has: {chr(32).join(others)})' if others else ''}, or start with: kgfuzzy load FILE"
                )
            yield store, manifest

    @contextmanager
    def _prepared(self) -> Iterator[tuple[Graphs, Any]]:
        while True:  # another command may load between the two steps
            self.prepare()
            with self.reading() as (store, manifest):
                if manifest.prepared:
                    yield store, manifest
                    return

    def _in_place(self, graphs: Sequence[str]) -> builtins.list[str]:
        return [f"<{graph.strip('<>')}>" for graph in graphs]
