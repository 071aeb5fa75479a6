"""A dataset: the API for everything up to training."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kgfuzzy import inventory
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.learning.recipes import resolved
from kgfuzzy.learning.strategies import STRATEGIES
from kgfuzzy.names import Names
from kgfuzzy.progress import warn
from kgfuzzy.results import Table
from kgfuzzy.settings import Preparation, choose, require
from kgfuzzy.sources import intake, places, selection
from kgfuzzy.sources.changes import Sources
from kgfuzzy.sources.parts import ACCEPTED, FACTS, SPLIT, STATED
from kgfuzzy.sources.record import Record
from kgfuzzy.statistics import tables
from kgfuzzy.store import adhoc, files, locks, queries
from kgfuzzy.store.base import Graphs, Store
from kgfuzzy.store.embedded import EmbeddedStore
from kgfuzzy.store.manifest import FORMAT, Manifest
from kgfuzzy.store.shelf import Shelf
from kgfuzzy.verdicts import following, suggestions
from kgfuzzy.verdicts import ledger as ledgers
from kgfuzzy.verdicts import rows as stated_rows
from kgfuzzy.verdicts.effects import Effects
from kgfuzzy.verdicts.review import Review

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
        self.shelf = Shelf(self.folder)
        self.store: Store = EmbeddedStore(self.folder, timeout)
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
        skip_bad_lines: bool | None = None,
        columns: str | Sequence[str | int] | None = None,
        encoding: str | None = None,
    ) -> Table:
        """Add files, folders, a given split, or graphs of an endpoint. All or nothing. Returns a row per source.

        Each source keeps the `base`, `skip_bad_lines`, `columns` and `encoding` of its last load, unless given.
        """
        chosen = selection.selected(paths, {"train": train, "valid": valid, "test": test}, encoding)
        options = {"base": base, "skip_bad_lines": skip_bad_lines, "columns": columns, "encoding": encoding}
        url = from_url or (self.endpoint if graphs else None)
        if graphs and not url:
            raise UsageError("--graph names a graph on a server. Add --from URL or --endpoint URL.")
        if not (chosen.files or url or example):
            raise UsageError("There is nothing to load. Give files, --from URL or --example.")
        with self._changing_sources() as sources:
            rows = [intake.from_example(sources)] if example else []
            rows += intake.from_files(sources, chosen, self.root, options)
            rows += [intake.from_endpoint(sources, url, graphs, self.timeout, own=not from_url)] if url else []
            if not example:
                intake.leave_example(sources)
        return Table(rows)

    def prepare(
        self,
        curation: str | None = None,
        seed: int | None = None,
        only: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
    ) -> Table:
        """Take in the verdicts, curate, split and compute the closure, unless that is done.

        An option left out keeps its last value.
        """
        from kgfuzzy.statistics import extract

        with self.reading() as (store, manifest):
            last = Preparation(**manifest.preparation)
            changes: dict[str, Any] = {"curation": curation, "seed": seed}
            listed = {name: texts for name, texts in (("only", only), ("ignore", ignore)) if texts is not None}
            changes |= {name: _predicates(store, manifest, texts) for name, texts in listed.items()}
            outcome = manifest.prepared if _has_taken_in_verdicts(store, manifest) else None
        options = replace(last, **{name: value for name, value in changes.items() if value is not None})
        if outcome is None or options != last:
            from kgfuzzy.preparing import prepare

            with self._writing() as store:
                outcome = prepare(Sources(store), options)
        elif extract.is_cached(manifest, self.folder / "arrays"):
            return _sizes(outcome)
        with locks.writing(self.folder / "lock"), self.reading() as (store, manifest):
            if manifest.prepared:  # unless another command has loaded meanwhile
                extract.keep(extract.cached(store, manifest, self.folder / "arrays"), self.folder / "arrays")
        return _sizes(outcome)

    def graph(self) -> "Graph":
        """The prepared dataset as arrays."""
        from kgfuzzy.statistics.extract import cached

        with self.prepared() as (store, manifest):
            return cached(store, manifest, self.folder / "arrays")

    def with_verdicts(self, graph: "Graph") -> "Graph":
        """The prepared graph under the verdicts that have been given since."""
        from kgfuzzy.verdicts.overlay import overlaid

        with self.reading(required=False) as (store, manifest):
            if not manifest.exists or _has_taken_in_verdicts(store, manifest):
                return graph
            return overlaid(graph, Effects(ledgers.read(store, manifest), Record(store, manifest)))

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
        with self.prepared() as (store, manifest):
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
            elif not (graphs or manifest.format < FORMAT or _has_taken_in_verdicts(store, manifest)):
                warn("The query does not see the newest verdicts yet. Run: kgfuzzy prepare")
        asks_model = adhoc.asks_model(text, bool(self.endpoint))
        functions = {adhoc.PROBABILITY: self.model(model).adviser.sparql_function} if asks_model else {}
        with self.store.reading() as store:
            default = _iris(graphs) or [store.graph(part) for part in VISIBLE]
            return adhoc.result(store.answer(text, default, names.prefixes, functions), names)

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
        graph = devices.from_first(self._graph_to_learn)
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
        with self.shelf.opened(name := self.shelf.chosen(name)) as folder:
            from kgfuzzy.model import Model
            from kgfuzzy.trained import Trained

            return Model(self, name, Trained.load(folder))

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

    def review(self, path: File, encoding: str | None = None) -> Table:
        """Record the verdicts of a table: accept, reject, or undo to take one back. All or nothing."""
        with self._reviewing() as (store, manifest):
            counts = Review(store, manifest, Path(path)).run(encoding)
        return Table(({"verdict": verdict, "facts": count} for verdict, count in counts.items()), ("verdict", "facts"))

    def export(self, what: str, path: File = "-", format: str | None = None, model: str | None = None) -> None:
        """Write a graph, a patch, the verdicts, splits or vectors: one of `export.EXPORTS`. The path `-` is stdout."""
        from kgfuzzy.publishing.export import export

        export(self, what, path, format, model)

    def list(self) -> Table:
        """The store's other datasets, and this one's sources and models."""
        others, models = inventory.others(self.folder), self.shelf.heads()
        with self.reading(required=False) as (store, manifest):
            if not (manifest.exists or others or models):
                raise inventory.no_data(self.folder, bool(self.endpoint))
            rows = inventory.rows(store, manifest, self.root, models, others)
            return Table(dict(zip(inventory.COLUMNS, row)) for row in rows)

    def remove(
        self, source: str | None = None, model: str | None = None, everything: bool = False, yes: bool = False
    ) -> None:
        """Take out one source, one model, or the whole dataset with its models and verdicts.

        The source `accepted` stands for all acceptances, and needs `yes`.
        """
        if [source is not None, model is not None, everything].count(True) != 1:
            raise UsageError("Say what to remove: one of --source FILE, --name MODEL or --all.")
        if model is not None:
            return self.shelf.remove(self.shelf.chosen(model))
        with self.reading(required=False) as (_, manifest):  # refuses a mistyped store before anything is written there
            if not (manifest.exists or (everything and self.shelf.heads())):
                raise inventory.no_data(self.folder, bool(self.endpoint))
        if source == ACCEPTED and ACCEPTED not in manifest.sources:
            return self._take_back_acceptances(yes)
        if source is not None:
            with self._changing_sources() as sources:
                return sources.withdraw(places.find(sources.manifest, source, self.root))
        self.store.destroy()
        self.shelf.clear()
        self._discard("arrays", "downloads", "reproduction")
        return None

    def save_suggestions(self, rows: Table, model: str) -> None:
        with self._writing() as store:
            store.replace("suggestions", suggestions.described(rows, model))

    def as_stated(
        self, rows: Sequence[dict[str, Any]], aliases: Mapping[str, str], with_sources: bool = False
    ) -> Sequence[dict[str, Any]]:
        """A model's rows with their triples as the sources have them. `with_sources` adds the key `source`."""
        if not (with_sources or stated_rows.may_differ(rows, aliases)):
            return rows
        with self.reading(required=False) as (store, manifest):
            found = stated_rows.as_stated(rows, Record(store, manifest), ledgers.read(store, manifest), aliases)
        return [row | {"source": ", ".join(sources)} if with_sources else row for row, sources in found]

    def fingerprint(self) -> str | bool:
        """What identifies the prepared data: True if it is not prepared, and False if the store never had any."""
        with self.reading(required=False) as (_, manifest):
            return manifest.prepared["fingerprint"] if manifest.prepared else manifest.exists

    def revision(self) -> int:
        """Changes with every write, at next to no cost."""
        lock = self.folder / "lock"
        return lock.stat().st_mtime_ns if lock.exists() else 0

    def _graph_to_learn(self) -> "Graph":
        self.prepare()
        return self.graph()

    def _take_back_acceptances(self, confirmed: bool) -> None:
        with self._reviewing() as (store, manifest):
            ledger = ledgers.read(store, manifest)
            rest = {triple: verdict for triple, verdict in ledger.items() if verdict.word != ledgers.ACCEPT}
            if not confirmed and rest != ledger:
                raise KgfuzzyError(
                    f"That would take back every accept ({len(ledger) - len(rest):,}), and cannot be undone. "
                    "Keep a copy with 'export verdicts FILE.csv', and add --yes."
                )
            ledgers.write(store, rest)

    def _discard(self, *folders: str) -> None:
        """Delete the stored report, and these folders of the dataset."""
        with locks.writing(self.folder / "lock"):
            for name in folders:
                files.discard(self.folder / name)
            (self.folder / "report.html").unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[Graphs]:
        with self.store.writing() as store:
            if (manifest := store.manifest()).format < FORMAT:
                ledgers.upgrade(store, manifest)
            yield store

    @contextmanager
    def _changing_sources(self) -> Iterator[Sources]:
        with self._writing() as store:
            yield (sources := Sources(store))
            has_lost_terms = following.settle(sources)
        if has_lost_terms:
            self._discard("arrays")

    @contextmanager
    def _reviewing(self) -> Iterator[tuple[Graphs, Manifest]]:
        with self.reading() as (_, manifest):
            step = self._writing if manifest.format < FORMAT else self.store.reviewing
        with step() as store:
            yield store, store.manifest()

    @contextmanager
    def reading(self, required: bool = True) -> Iterator[tuple[Graphs, Manifest]]:
        """The open graphs and their manifest."""
        with self.store.reading() as store:
            manifest = store.manifest()
            if required and not manifest.sources:
                raise inventory.no_data(self.folder, bool(self.endpoint))
            yield store, manifest

    @contextmanager
    def prepared(self) -> Iterator[tuple[Graphs, Manifest]]:
        """As `reading`, after preparing the dataset if it never was since its sources changed."""
        while True:  # another command may load between the two steps
            with self.reading() as (store, manifest):
                if manifest.prepared:
                    yield store, manifest
                    return
            self.prepare()


def _has_taken_in_verdicts(store: Graphs, manifest: Manifest) -> bool:
    return (manifest.prepared or {}).get("verdicts") == ledgers.digest(ledgers.read(store, manifest))


def _sizes(outcome: Mapping[str, Any]) -> Table:
    return Table({"part": part, "triples": size} for part, size in outcome["sizes"].items() if size or part in SPLIT)


def _predicates(store: Graphs, manifest: Manifest, texts: Iterable[str]) -> tuple[str, ...]:
    """The predicates that a user means by these texts. An empty text means none."""
    known = {row[0] for row in store.rows("relations", graphs=[*FACTS, "identity", "aside:conflict"])}
    texts = [texts] if isinstance(texts, str) else texts
    return tuple(Names(manifest.prefixes).resolve(text, known, "predicate") for text in texts if text)


def _iris(graphs: Sequence[str]) -> list[str]:
    return [queries.one_term(f"<{graph.strip('<>')}>") for graph in graphs]
