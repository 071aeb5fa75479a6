"""A trained model: the API for scores, metrics and answers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from kgfuzzy.answers import evaluation
from kgfuzzy.answers.adviser import Adviser
from kgfuzzy.answers.classes import ClassAdviser
from kgfuzzy.arrays import Array
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.evidence.blend import Blend
from kgfuzzy.learning import devices
from kgfuzzy.learning.ranking import blocks
from kgfuzzy.progress import warn
from kgfuzzy.publishing import export, report, vectors
from kgfuzzy.results import Metrics, Table
from kgfuzzy.settings import PROTOCOLS, choose, require
from kgfuzzy.statistics.graph import Graph
from kgfuzzy.trained import Trained
from kgfuzzy.training import calibrated

if TYPE_CHECKING:
    from kgfuzzy.dataset import Dataset

ANSWER = ("subject", "predicate", "object", "probability", "reasons")
MOST = 1_000_000  # rows in one answer


class Model:
    """Scores and metrics come from what was learnt on train alone. Answers use all that the dataset holds now."""

    def __init__(self, dataset: "Dataset", name: str, trained: Trained) -> None:
        self.dataset, self.name, self.trained = dataset, name, trained
        self.settings, self.summary = trained.settings, trained.summary
        self._adviser: Adviser | None = None
        self._revision: Any = None

    @cached_property
    def entities(self) -> list[str]:
        """N-Triples terms, in the order of the columns of `score_objects` and `score_subjects`."""
        return self.trained.graph.terms[: self.trained.graph.entities]

    def score_objects(self, subjects: Sequence[str], predicate: str) -> Array:
        """(subjects, entities) scores, higher for likelier objects. Nothing is filtered."""
        return self._scores(subjects, predicate, 0)

    def score_subjects(self, objects: Sequence[str], predicate: str) -> Array:
        """(objects, entities) scores, higher for likelier subjects. Nothing is filtered."""
        return self._scores(objects, predicate, 1)

    def evaluate(
        self,
        protocol: str = "filtered",
        schema_filter: bool | None = None,
        alpha: float = 0,
        beta: float = 0,
        split: str = "test",
        device: str | None = None,
    ) -> Metrics:
        """Ranks of the held-out facts. `alpha` and `beta` add the stratified average of equations 20 to 25."""
        choose("protocol", protocol, PROTOCOLS)
        choose("split", split, ("test", "valid"))
        for option, value in (("alpha", alpha), ("beta", beta)):
            require(abs(value) <= 100, option, value, "between -100 and 100")
        graph, facts = self.trained.graph, self.trained.graph.held_out(split)
        if self.dataset.fingerprint() not in (graph.fingerprint, False):
            warn(f"The data has changed since '{self.name}' was trained. These metrics are for the data as it was.")
        metrics = Metrics(model=self.name)
        if len(facts):
            if schema_filter is None:
                schema_filter = protocol == "paper" and self.settings.sampler in ("standard-fuzzy", "hybrid-fuzzy")
            blend = self.trained.blend(device=devices.chosen(device))
            metrics |= evaluation.evaluate(blend, facts, protocol, schema_filter, alpha, beta)
            metrics["false_negatives"] = self.summary.get("false_negatives")
        if self.settings.evidence and len(ranks := ClassAdviser(self.trained.contexts[0]).ranks()):
            metrics["types"] = evaluation.averages(ranks) | {"facts": len(ranks)}
        if (not len(facts) and len(graph.train)) or len(metrics) == 1:
            raise KgfuzzyError(
                f"There are no {split} facts to evaluate on: the graph is too small to split, or the given split has "
                "none. predict, suggest and check still work. Load more facts to get metrics."
            )
        return metrics

    def predict(
        self,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        top: int = 10,
        include_known: bool = False,
    ) -> Table:
        """Rank the terms left out, or with all three judge the fact."""
        require(1 <= top <= MOST, "top", top, f"1 to {MOST:,}")
        return self._facts(self.adviser.predict(subject, predicate, object, top, include_known), ANSWER)

    def predict_file(self, path: str | Path, top: int = 10, include_known: bool = False) -> Table:
        """`predict` for each row of a CSV or TSV file: subject, predicate, object, with `?` or nothing for unknown."""
        from kgfuzzy.reading import tables

        rows, order = [], [0, 1, 2]
        for line, cells in tables.cells(Path(path)):
            if set(ANSWER[:3]) <= set(header := [cell.lower() for cell in cells]):
                order = [header.index(column) for column in ANSWER[:3]]
                continue
            asked = [cells[i] if i < len(cells) and cells[i] not in ("", "?") else None for i in order]
            try:
                rows += [{"line": line} | row for row in self.predict(asked[0], asked[1], asked[2], top, include_known)]
            except KgfuzzyError as error:
                raise KgfuzzyError(f"{path}, line {line}: {error}") from None
        return self._table(rows, ("line", *ANSWER))

    def similar(self, term: str, top: int = 10) -> Table:
        """The entities whose vectors lie nearest, by cosine."""
        require(1 <= top <= MOST, "top", top, f"1 to {MOST:,}")
        return self._table(self.adviser.similar(term, top), ("entity", "similarity"))

    def suggest(
        self,
        top: int = 20,
        predicate: str | None = None,
        min_probability: float = 0,
        per_predicate: int | None = None,
        save: bool = False,
    ) -> Table:
        """The most probable missing facts. `save` describes them in the `suggestions` graph, without asserting them."""
        require(1 <= top <= MOST, "top", top, f"1 to {MOST:,}")
        require(0 <= min_probability <= 1, "min_probability", min_probability, "0 to 1")
        require(per_predicate is None or per_predicate >= 1, "per_predicate", per_predicate, "1 or more")
        rows = self._facts(self.adviser.suggest(top, predicate, min_probability, per_predicate), ANSWER)
        if save:
            self.dataset.save_suggestions(rows, self.name)
        return rows

    def check(self, top: int = 20, predicate: str | None = None, summary: bool = False) -> Table:
        """The stated facts least likely to be true, worst first; or with `summary` their causes, largest first."""
        require(1 <= top <= MOST, "top", top, f"1 to {MOST:,}")
        adviser = self.adviser
        chosen = predicate and adviser.checked_predicate(predicate)
        if summary:
            return self._facts(
                adviser.wrong.summary(chosen)[:top], ("count", "kind", "predicate", "cause", "subject", "object")
            )
        rows = self.dataset.as_stated(adviser.wrong.findings(top, chosen), adviser.graph.aliases, with_sources=True)
        return self._table(rows, (*ANSWER, "kind", "source"))

    def report(self, path: str | Path | None = None, top: int = report.TOP, compare: Sequence[str] = ()) -> Path:
        """Write the HTML report, by default into the dataset's folder. `compare` names other models to compare."""
        path = report.destination(self.dataset, path)
        names = dict.fromkeys([compare] if isinstance(compare, str) else compare)
        models = [self, *(self.dataset.model(name) for name in names if name != self.name)]
        suggestions, doubts = self.suggest(top), self.check(top)
        report.write(path, {model: report.measured(model) for model in models}, suggestions, doubts)
        return path

    def export(self, what: str, path: str | Path = "-", format: str | None = None) -> None:
        """Write this model's `vectors`, as .npz or word2vec text, or anything that the dataset exports."""
        if what == "vectors" and format is None:
            vectors.write(self.trained, Path(path), self._terms_left())
        else:
            export.export(self.dataset, what, path, format)

    @property
    def adviser(self) -> Adviser:
        """What gives the answers. It follows the dataset, so new entities and verdicts count without retraining."""
        if self._adviser is None or self._revision != self.dataset.revision():
            revision, trained = self.dataset.revision(), calibrated(self.trained)
            if self.dataset.fingerprint() not in (trained.graph.fingerprint, False):
                warn(
                    f"The data has changed since '{self.name}' was trained. "
                    "Answers use the new data; train again to learn from it."
                )
                trained = trained.carried_over(self.dataset.graph())
            if (graph := self.dataset.with_verdicts(trained.graph)) is not trained.graph:
                trained = replace(trained, graph=graph)
            if self._adviser is None or self._adviser.graph is not trained.graph:
                self._adviser = Adviser(trained.blend(complete=True), trained.calibration)
            self._revision = revision
        return self._adviser

    @cached_property
    def _evaluated(self) -> Blend:
        return self.trained.blend()

    def _terms_left(self) -> set[str] | None:
        """What the dataset still has, if it has changed since training."""
        if self.dataset.fingerprint() in (self.trained.graph.fingerprint, False):
            return None
        graph = self.dataset.graph()
        return {*graph.ids, *graph.predicates}

    def _scores(self, kept: Sequence[str], predicate: str, side: int) -> Array:
        graph: Graph = self.trained.graph
        row = 2 * graph.predicate_ids[graph.names.resolve(predicate, graph.predicate_ids, "predicate")] + side
        asked = np.array([graph.entity(term) for term in ([kept] if isinstance(kept, str) else kept)], int)
        scores = np.empty((len(asked), graph.entities), np.float32)
        for _, at in blocks(0 * asked, graph.entities):
            scores[at] = self._evaluated.scores(row, asked[at]).numpy()
        return scores

    def _facts(self, rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> Table:
        return self._table(self.dataset.as_stated(rows, self.adviser.graph.aliases), columns)

    def _table(self, rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> Table:
        return Table(rows, columns, self.adviser.graph.names)
