"""A dataset: the API for everything up to training."""

import builtins
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.learning.recipes import resolved
from kgfuzzy.learning.strategies import STRATEGIES
from kgfuzzy.loading import intake, sources, suggestions, verdicts
from kgfuzzy.loading.sources import SPLIT, STATED, Sources
from kgfuzzy.names import Names
from kgfuzzy.progress import warn
from kgfuzzy.results import Table
from kgfuzzy.settings import Preparation, choose, require
from kgfuzzy.statistics import tables
from kgfuzzy.store import adhoc, files, inventory, queries
from kgfuzzy.store.base import Graphs, Manifest, Store
from kgfuzzy.store.embedded import EmbeddedStore
from kgfuzzy.store.shelf import Shelf

if TYPE_CHECKING:
    from kgfuzzy.model import Model
    from kgfuzzy.sampling import NegativeSampler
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
        require(timeout is None or 0 < timeout < 1e9, "timeout", timeout, "a number of seconds above 0")
        self.shelf, self._writes = Shelf(self.folder), 0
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
        example: bool = False,
        base: str | None = None,
        skip_bad_lines: bool = False,
    ) -> Table:
        """Add files, folders, a given split, or graphs of an endpoint. All or nothing. Returns a row per source."""
        found = intake.listed(paths, {"train": train, "valid": valid, "test": test})
        url = from_url or (self.endpoint if graphs else None)
        if graphs and not url:
            raise UsageError("--graph names a graph on a server. Add --from URL or --endpoint URL.")
        if not (found or url or example):
            raise UsageError("There is nothing to load. Give files, --from URL or --example.")
        with self._writing() as store:
            stated = Sources(store)
            rows = [intake.from_example(stated)] if example else []
            rows += intake.from_files(stated, found, self.root, base, skip_bad_lines)
            rows += [intake.from_endpoint(stated, url, graphs, self.timeout, own=not from_url)] if url else []
            if not example:
                intake.leave_example(stated)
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
            listed = {name: texts for name, texts in (("only", only), ("ignore", ignore)) if texts is not None}
            changes |= {name: sources.predicates(store, manifest, texts) for name, texts in listed.items()}
        options = replace(last, **{name: value for name, value in changes.items() if value is not None})
        outcome = manifest.prepared
        if outcome is None or options != last:
            from kgfuzzy.preparing import prepare

            with self._writing() as store:
                outcome = prepare(Sources(store), options)
        return Table(
            {"part": part, "triples": size} for part, size in outcome["sizes"].items() if size or part in SPLIT
        )

    def graph(self) -> "Graph":
        """The prepared dataset as arrays."""
        from kgfuzzy.statistics.extract import cached

        with self._prepared() as (store, manifest):
            return cached(store, manifest, self.folder / "arrays")

    def stats(self, topic: str = "relations", graphs: Sequence[str] = ()) -> Table:
        """One of `tables.TOPICS`. With `graphs`, the topics that need no closure read those graphs of the endpoint."""
        choose("topic", topic, tables.TOPICS)
        if topic in tables.IN_PLACE:
            with self.reading(required=not (graphs and self.endpoint)) as (store, manifest):
                return tables.in_place(topic, store, manifest, _iris(graphs))
        if graphs:
            raise UsageError(f"'{topic}' needs the closure. Run 'load --graph IRI' first, then ask without --graph.")
        if topic == "membership":
            from kgfuzzy.learning.membership import summary

            return Table(summary(graph := self.graph()), names=graph.names)
        with self._prepared() as (store, manifest):
            return Table(tables.PREPARED[topic](store), names=Names(manifest.prefixes))

    def query(
        self,
        query: str,
        parameters: Mapping[str, str] | None = None,
        graphs: Sequence[str] = (),
        allow_service: bool = False,
        model: str | None = None,
    ) -> Table | bool:
        """Run read-only SPARQL, given as text, a file or a shipped query's name. ASK gives a bool.

        On the embedded store, `kg:probability(?s, ?p, ?o)` asks the newest model, or the one named.
        """
        with self.reading(required=not (graphs and self.endpoint)) as (store, manifest):
            names = Names(manifest.prefixes)
            text = adhoc.text_of(query, parameters or {}, store, names, allow_service)
        if not (graphs or manifest.prepared):
            warn("Nothing is inferred or split yet, so the query sees stated triples only. Run: kgfuzzy prepare")
        asks_model = adhoc.asks_model(text, bool(self.endpoint))
        functions = {adhoc.PROBABILITY: self.model(model).adviser.sparql_function} if asks_model else {}
        with self.store.reading() as store:
            default = _iris(graphs) or [store.graph(part) for part in VISIBLE]
            run = partial(store.answer, text, default, names.prefixes, functions)
            return adhoc.result(adhoc.within(None if self.endpoint else self.timeout, run), names)

    def train(
        self, name: str | None = None, device: str | None = None, resume: bool = False, **options: Any
    ) -> "Model":
        """Train and save a model. The options are `recipe` and the fields of `Settings`.

        A model replaces one of the same name, which by default tells its recipe, model and sampler.
        """
        settings = resolved(**options)
        name = files.valid_name(
            name or "-".join([settings.recipe] * (settings.recipe != "default") + [settings.model, settings.sampler])
        )
        from kgfuzzy import training
        from kgfuzzy.learning import devices
        from kgfuzzy.model import Model

        chosen = devices.chosen(device)
        graph = devices.from_first(self.graph)
        if devices.processes()[0]:
            return Model(self, name, training.train(graph, settings, chosen))
        with self.shelf.training(name) as checkpoint:
            trained = training.train(graph, settings, chosen, checkpoint, resume)
            if settings.evidence:
                training.calibrated(trained)
            trained.summary["created"] = datetime.now(UTC).isoformat()
            with self.shelf.writing(name) as folder:
                trained.save(folder)
        return Model(self, name, trained)

    def model(self, name: str | None = None) -> "Model":
        """A saved model, by default the newest."""
        with self.shelf.opened(name) as folder:
            from kgfuzzy.model import Model
            from kgfuzzy.trained import Trained

            return Model(self, folder.name, Trained.load(folder))

    def sampler(self, sampler: str = "fuzzy", device: str | None = None, **options: Any) -> "NegativeSampler":
        """A negative sampler over the training facts, for your own training loop. It takes the options of `train`."""
        from kgfuzzy.sampling import NegativeSampler

        return NegativeSampler(self.graph(), resolved(sampler=sampler, **options), device)

    def sample(self, top: int = 20, predicate: str | None = None, **options: Any) -> Table:
        """Negatives with their membership. It takes the options of `sampler`."""
        require(1 <= top <= 1_000_000, "top", top, "1 to 1,000,000")
        sampler = self.sampler(**options)
        if STRATEGIES[options.get("sampler", "fuzzy")].clustered:
            sampler.cluster(self.model().adviser.blend.embedding.entities)
        return sampler.examples(top, predicate)

    def review(self, path: File) -> Table:
        """Record the verdicts of a CSV file: accept, reject, or undo to take one back. All or nothing."""
        with self.reading() as (_, manifest):
            given = verdicts.read(Path(path), Names(manifest.prefixes))
        with self._writing() as store:
            verdicts.record(Sources(store), given)
        counts = Counter(given.values()).items()
        return Table(({"verdict": verdict, "facts": count} for verdict, count in counts), ("verdict", "facts"))

    def export(self, what: str, path: File = "-", format: str | None = None, model: str | None = None) -> None:
        """Write graphs, splits or vectors: one of `publishing.export.EXPORTS`. The path `-` is stdout."""
        from kgfuzzy.publishing.export import export

        export(self, what, path, format, model)

    def list(self) -> Table:
        """The store's other datasets, and this one's sources and models."""
        others, models = inventory.others(self.folder), self.shelf.heads()
        with self.reading(required=not others and not models) as (store, manifest):
            return Table(dict(zip(inventory.COLUMNS, row)) for row in inventory.rows(store, manifest, models, others))

    def remove(self, source: str | None = None, model: str | None = None, everything: bool = False) -> None:
        """Take out one source, one model, or the whole dataset with its models and verdicts."""
        if [source is not None, model is not None, everything].count(True) != 1:
            raise UsageError("Say what to remove: one of --source FILE, --name MODEL or --all.")
        if model is not None:
            with self.shelf.opened(model) as folder:
                files.discard(folder)
            return
        with self.reading(required=not (everything and self.shelf.heads())):
            pass  # refuses a mistyped store before anything is written there
        if source is not None:
            with self._writing() as store:
                stated = Sources(store)
                stated.withdraw(sources.find(stated.manifest, source, self.root))
                stated.settle()
            return
        self.store.destroy()
        self._writes += 1
        self.shelf.clear()
        with files.locked(self.folder):
            for name in ("arrays", "downloads", "reproduction"):
                files.discard(self.folder / name)
            (self.folder / "report.html").unlink(missing_ok=True)

    def save_suggestions(self, rows: Table, model: str) -> None:
        with self._writing() as store:
            store.replace("suggestions", suggestions.described(rows, model))

    def sources_of(
        self, triples: Sequence[terms.Triple], aliases: Mapping[str, str]
    ) -> builtins.list[builtins.list[str]]:
        """For each triple, the sources that state it, under any name of its subject and object."""
        with self.reading(required=False) as (store, manifest):
            return sources.stating(store, manifest, triples, aliases)

    def fingerprint(self) -> str | bool:
        """What identifies the prepared data: True if it is not prepared, and False if there is none."""
        with self.reading(required=False) as (_, manifest):
            return manifest.prepared["fingerprint"] if manifest.prepared else bool(manifest.sources)

    def revision(self) -> tuple[int, int]:
        """Changes with every write, at next to no cost."""
        return self._writes, self.folder.stat().st_mtime_ns if self.folder.exists() else 0

    @contextmanager
    def _writing(self) -> Iterator[Graphs]:
        with self.store.writing() as store:
            yield store
        self._writes += 1

    @contextmanager
    def reading(self, required: bool = True) -> Iterator[tuple[Graphs, Manifest]]:
        """The open graphs and their manifest."""
        with self.store.reading() as store:
            manifest = store.manifest()
            if required and not manifest.sources:
                raise inventory.no_data(self.folder, bool(self.endpoint))
            yield store, manifest

    @contextmanager
    def _prepared(self) -> Iterator[tuple[Graphs, Manifest]]:
        while True:  # another command may load between the two steps
            self.prepare()
            with self.reading() as (store, manifest):
                if manifest.prepared:
                    yield store, manifest
                    return


def _iris(graphs: Sequence[str]) -> list[str]:
    return [queries.one_term(f"<{graph.strip('<>')}>") for graph in graphs]
