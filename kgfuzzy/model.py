"""A trained model: the API for scores, metrics and answers."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyoxigraph as ox

from kgfuzzy import gate, terms
from kgfuzzy.arrays import Array
from kgfuzzy.embedding import devices
from kgfuzzy.embedding.ranking import blocks
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.findings.adviser import Adviser
from kgfuzzy.graph.directions import direction_of
from kgfuzzy.judge.classes import class_ranks
from kgfuzzy.judge.weighing import FOLDS
from kgfuzzy.present import export, report, rows, shapes, vectors
from kgfuzzy.present.report import Measured
from kgfuzzy.present.rows import ANSWER, CAUSE, DOUBT, TRIPLE, Row
from kgfuzzy.progress import warn
from kgfuzzy.results import Metrics, Table
from kgfuzzy.rules.record import RecordRules
from kgfuzzy.settings import PROTOCOLS, choose, gate_options, require
from kgfuzzy.training import evaluation, saving
from kgfuzzy.training.carrying import carried_over
from kgfuzzy.training.trained import Trained
from kgfuzzy.workspace import Workspace

MOST = 1_000_000  # rows in one answer


class Model:
    """Scores and metrics come from what was learnt on train alone. Answers use all that the dataset holds now."""

    def __init__(self, dataset: Workspace, name: str, trained: Trained) -> None:
        self.dataset, self.name, self.trained = dataset, name, trained
        self.settings, self.summary = trained.settings, trained.summary
        self._adviser: Adviser | None = None
        self._revision: int | None = None

    @classmethod
    def saved(cls, dataset: Workspace, name: str | None) -> "Model":
        with dataset.shelf.opened(name := dataset.shelf.chosen(name)) as folder:
            return cls(dataset, name, saving.read(folder, name))

    @cached_property
    def entities(self) -> list[str]:
        """N-Triples terms, in the order of the columns of `score_objects` and `score_subjects`."""
        return self.trained.graph.terms[: self.trained.graph.entities]

    def score_objects(self, subjects: Sequence[str], predicate: str) -> Array:
        """(subjects, entities) scores, higher for likelier objects. Nothing is filtered."""
        return self._scores(subjects, predicate, asks_for_subject=False)

    def score_subjects(self, objects: Sequence[str], predicate: str) -> Array:
        """(objects, entities) scores, higher for likelier subjects. Nothing is filtered."""
        return self._scores(objects, predicate, asks_for_subject=True)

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
        if self._has_data_changed():
            warn(f"The data has changed since '{self.name}' was trained. These metrics are for the data as it was.")
        metrics = Metrics(model=self.name)
        if len(facts):
            if schema_filter is None:
                schema_filter = protocol == "paper" and self.settings.sampler in ("standard-fuzzy", "hybrid-fuzzy")
            folds: Sequence[int | None] = range(FOLDS) if split == "valid" else [None]
            blends = [self.trained.blend(devices.chosen(device), without_fold=fold) for fold in folds]
            metrics |= evaluation.evaluate(blends, facts, protocol, schema_filter, alpha, beta)
            metrics["false_negatives"] = self.summary.get("false_negatives")
        if self.settings.evidence and len(ranks := class_ranks(self.trained.blend().view)):
            metrics["types"] = evaluation.averages(ranks) | {"facts": len(ranks)}
        if (not len(facts) and len(graph.train)) or len(metrics) == 1:
            raise KgfuzzyError(
                f"There are no {split} facts to evaluate on: the graph is too small to split, or the given split has "
                "none. predict, suggest and check still work. Load more facts to get metrics."
            )
        return metrics

    def judge(self, triples: Iterable[Sequence[str]]) -> Array:
        """The probability that each (subject, predicate, object) is true, stated or not. All answers show it."""
        return self.adviser.probabilities(triples)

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
        findings = self.adviser.predict(subject, predicate, object, top, include_known)
        return self._as_stated(rows.of_findings(findings, self.adviser.graph.names), ANSWER)

    def predict_file(self, path: str | Path, top: int = 10, include_known: bool = False) -> Table:
        """`predict` for each row of a CSV or TSV file: subject, predicate, object, with `?` or nothing for unknown."""
        from kgfuzzy.reading import tables

        found, order = [], [0, 1, 2]
        for line, cells in tables.cells(Path(path)):
            if set(TRIPLE) <= set(header := [cell.lower() for cell in cells]):
                order = [header.index(column) for column in TRIPLE]
                continue
            s, p, o = (cells[i] if i < len(cells) and cells[i] not in ("", "?") else None for i in order)
            try:
                found += [{"line": line} | row for row in self.predict(s, p, o, top, include_known)]
            except KgfuzzyError as error:
                raise KgfuzzyError(f"{path}, line {line}: {error}") from None
        return Table(found, ("line", *ANSWER), self.adviser.graph.names)

    def similar(self, term: str, top: int = 10) -> Table:
        """The entities whose vectors lie nearest, by cosine."""
        require(1 <= top <= MOST, "top", top, f"1 to {MOST:,}")
        columns = "entity", "similarity"
        return Table(
            (dict(zip(columns, pair)) for pair in self.adviser.similar(term, top)), columns, self.adviser.graph.names
        )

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
        findings = self.adviser.suggest(top, predicate, min_probability, per_predicate)
        table = self._as_stated(rows.of_findings(findings, self.adviser.graph.names), ANSWER)
        if save:
            self.dataset.save_suggestions(table, self.name)
        return table

    def check(
        self,
        top: int = 20,
        predicate: str | None = None,
        summary: bool = False,
        fail_on: str | None = None,
        baseline: str | Path | None = None,
    ) -> Table:
        """The stated facts least likely to be true, worst first; or with `summary` their causes, largest first.

        With `fail_on` it is the gate of `Dataset.check`, with this model's probabilities and doubts.
        """
        if gate_options(fail_on, baseline, predicate, summary):
            return gate.run(self.dataset, fail_on or "", baseline, partial(self._with_doubts, fail_on == "finding"))
        require(1 <= top <= MOST, "top", top, f"1 to {MOST:,}")
        adviser = self.adviser
        chosen = adviser.checked_predicate(predicate) if predicate else None
        if record := adviser.judge.checker.record:
            shapes.warn_of_skipped(record.validator, adviser.graph.names)
        if summary:
            return self._as_stated(rows.of_causes(adviser.wrong.summary(chosen)[:top], adviser.graph.names), CAUSE)
        return self._as_stated(rows.of_findings(adviser.wrong.findings(top, chosen), adviser.graph.names), DOUBT)

    def report(self, path: str | Path | None = None, top: int = report.TOP, compare: Sequence[str] = ()) -> Path:
        """Write the HTML report, by default into the dataset's folder. `compare` names other models to compare."""
        path = report.destination(self.dataset, path)
        names = dict.fromkeys([compare] if isinstance(compare, str) else compare)
        models = [self, *(Model.saved(self.dataset, name) for name in names if name != self.name)]
        suggestions, doubts = self.suggest(top), self.check(top)
        report.write(
            path, self.dataset, self.adviser.graph, [model.measured() for model in models], suggestions, doubts
        )
        return path

    def measured(self, metrics: Metrics | None = None) -> Measured:
        """What a report shows of this model. A graph that is too small has no metrics."""
        with suppress(KgfuzzyError):
            metrics = metrics or self.evaluate()
        return Measured(self.name, self.settings, self.summary, self.trained.graph.fingerprint, metrics)

    def export(
        self,
        what: str,
        path: str | Path = "-",
        format: str | None = None,
        merge: bool = False,
        keep: Sequence[str] = (),
    ) -> None:
        """Write this model's `vectors`, as .npz or word2vec text, or anything that the dataset exports."""
        if what == "vectors" and format is None and not (merge or keep):
            vectors.write(self.trained, Path(path), self._terms_left())
        else:
            export.export(self.dataset, what, path, format, merge, keep)

    @property
    def adviser(self) -> Adviser:
        """What gives the answers. It follows the dataset, so new entities and verdicts count without retraining."""
        revision = self.dataset.revision()
        if self._adviser is None or self._revision != revision:
            trained = self.trained
            if self._has_data_changed():
                warn(
                    f"The data has changed since '{self.name}' was trained. "
                    "Answers use the new data; train again to learn from it."
                )
                trained = carried_over(trained, self.dataset.graph())
            graph = self.dataset.with_verdicts(trained.graph)
            self._adviser = Adviser(trained.judge(graph, RecordRules(self.dataset.corrected, self.dataset.timeout)))
            self._revision = revision
        return self._adviser

    def sparql_function(self) -> Any:
        """kg:probability(?s, ?p, ?o), which is unbound for what the model does not know."""
        adviser = self.adviser

        def probability(*nodes: Any) -> ox.Literal | None:
            triple = [terms.text(node) for node in nodes]
            with suppress(KgfuzzyError):
                if len(triple) == 3 and adviser.knows(*triple):
                    return ox.Literal(float(adviser.probabilities([triple])[0]))
            return None

        return probability

    def _with_doubts(self, with_unlikely: bool, found: list[Row]) -> list[Row]:
        """The gate's rows with their probabilities, and perhaps the facts that only the evidence speaks against."""
        adviser = self.adviser
        values = terms.by_value((row["subject"], row["predicate"], row["object"] or "") for row in found)
        judged = [value for value in values.values() if adviser.knows(*value) or value in adviser.wrong.gaps]
        probabilities = dict(zip(judged, adviser.probabilities(judged).tolist()))
        for row in found:
            row["probability"] = probabilities.get(values[row["subject"], row["predicate"], row["object"] or ""])
        doubted = rows.of_findings(adviser.wrong.doubted() if with_unlikely else (), adviser.graph.names)
        alone = self._as_stated(doubted, DOUBT)
        return found + [row | {"severity": "finding", "triples": [[row[end] for end in TRIPLE]]} for row in alone]

    def _has_data_changed(self) -> bool:
        return self.dataset.fingerprint() not in (self.trained.graph.fingerprint, False)

    def _terms_left(self) -> set[str] | None:
        """What the dataset still has, if it has changed since training."""
        if not self._has_data_changed():
            return None
        graph = self.dataset.graph()
        return {*graph.ids, *graph.predicates}

    def _scores(self, given: Sequence[str], predicate: str, asks_for_subject: bool) -> Array:
        graph, blend = self.trained.graph, self.trained.blend()
        p = graph.predicate_ids[graph.names.resolve(predicate, graph.predicate_ids, "predicate")]
        asked = np.array([graph.entity(term) for term in ([given] if isinstance(given, str) else given)], int)
        scores = np.empty((len(asked), graph.entities), np.float32)
        for direction, at in blocks(np.full(len(asked), direction_of(p, asks_for_subject)), graph.entities):
            scores[at] = blend.scores(direction, asked[at]).numpy()
        return scores

    def _as_stated(self, found: Sequence[Row], columns: Sequence[str]) -> Table:
        graph = self.adviser.graph
        found = self.dataset.as_stated(found, graph.aliases, with_sources="source" in columns)
        return Table(({column: row[column] for column in columns} for row in found), columns, graph.names)
