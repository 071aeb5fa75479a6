"""Our figures beside the published ones."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from kgfuzzy.dataset import Dataset
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.paper import published
from kgfuzzy.paper.cells import SETTINGS, Cell, results
from kgfuzzy.results import Table
from kgfuzzy.settings import choose, require

GRAPHS = ("aifb", "mutag")
TABLES = ("statistics", "paper", "slides", "seeds")
SEEDS = range(3)
# What the study over seeds compares. Settings 2 and 4 are without and with the literal gates.
STUDY = [
    (recipe, model, sampler, setting)
    for recipe, model in (("paper", "transe"), ("default", "rotate"))
    for sampler, setting in (
        ("bernoulli", 2),
        ("standard-fuzzy", 2),
        ("hybrid-fuzzy", 2),
        ("fuzzy", 2),
        ("bernoulli", 4),
    )
]
Row = dict[str, Any]


def reproduce(
    store: str | Path,
    table: str = "paper",
    graphs: Collection[str] = (),
    models: Collection[str] = (),
    samplers: Collection[str] = (),
    settings: Collection[int] = (),
    epochs: int | None = None,
    jobs: int | None = None,
    device: str | None = None,
) -> Table:
    """One of `TABLES`, for the chosen part of it. Each graph is the dataset of its name."""
    choose("table", table, TABLES)
    require(jobs is None or jobs >= 1, "jobs", jobs, "1 or more")
    for graph in graphs:
        choose("graph", graph, GRAPHS)
    datasets = {graph: Dataset(store, graph) for graph in graphs or GRAPHS}
    for graph, data in datasets.items():
        if not data.fingerprint():
            raise KgfuzzyError(f"The store '{data.root}' has no dataset '{graph}'. Get it with: kgfuzzy fetch {graph}")
    if table == "statistics":
        return Table(row for graph, data in datasets.items() for row in _statistics(graph, data))
    every = {
        "paper": [Cell(*key, setting) for key in published.PAPER for setting in SETTINGS],
        "slides": [
            Cell(graph, "transe", sampler, setting) for graph, sampler in published.SLIDES for setting in (1, 2)
        ],
        "seeds": [
            Cell(g, model, sampler, setting, seed, recipe)
            for g in GRAPHS
            for recipe, model, sampler, setting in STUDY
            for seed in SEEDS
        ],
    }[table]
    wanted: tuple[Collection[Any], ...] = datasets, models, samplers, settings
    cells = [
        cell._replace(epochs=epochs)
        for cell in every
        if all(not some or value in some for value, some in zip(cell, wanted))
    ]
    if not cells:
        offered = ", ".join(dict.fromkeys(cell.sampler for cell in every))
        raise UsageError(f"The table '{table}' has no such cell. Its samplers are: {offered}.")
    return Table({"paper": _paper, "slides": _slides, "seeds": _seeds}[table](results(cells, datasets, jobs, device)))


def _beside(micro: Mapping[str, float], theirs: Iterable[Any]) -> Row:
    ours = {"mr": round(micro["mr"]), "mrr": micro["mrr"], "hits@10": micro["hits@10"]}
    return {
        key: value
        for (name, own), other in zip(ours.items(), theirs)
        for key, value in ((name, own), (f"published_{name}", other))
    }


def _paper(found: Mapping[Cell, Any]) -> Iterator[Row]:
    for cell, result in found.items():
        figures = _beside(result["paper"]["micro"], published.PAPER[cell[:3]][cell.setting - 1])
        others = {"macro_mrr": result["paper"]["macro"]["mrr"], "filtered_mrr": result["filtered"]["micro"]["mrr"]}
        yield dict(zip(Cell._fields, cell[:4])) | figures | others


def _slides(found: Mapping[Cell, Any]) -> Iterator[Row]:
    for cell, result in found.items():
        *theirs, false = published.SLIDES[cell.graph, cell.sampler][cell.setting - 1]
        drawn = {"false_negatives": result["false_negatives"], "published_false_negatives": false}
        head = {"graph": cell.graph, "sampler": cell.sampler, "negatives": SETTINGS[cell.setting][1]}
        yield head | _beside(result["filtered"]["micro"], theirs) | drawn


def _seeds(found: Mapping[Cell, Any]) -> Iterator[Row]:
    for cell in (cell for cell in found if cell.seed == 0):
        runs = [found[cell._replace(seed=seed)] for seed in SEEDS]
        mrrs = [run["filtered"]["micro"]["mrr"] for run in runs]
        yield {
            **{key: getattr(cell, key) for key in ("graph", "recipe", "model", "sampler")},
            "literals": SETTINGS[cell.setting][0],
            "mrr": mean(mrrs),
            "deviation": stdev(mrrs),
            "mrr_with_schema_filter": mean(run["schema"]["micro"]["mrr"] for run in runs),
            "sem@10": mean(run["filtered"]["semantic"]["sem@10"] for run in runs),
        }


def _statistics(name: str, data: Dataset) -> Iterator[Row]:
    import numpy as np

    from kgfuzzy.graph import values
    from kgfuzzy.graph.view import View
    from kgfuzzy.terms import datatype

    def spread(numbers: Any) -> tuple[int, ...]:
        return (round(np.mean(numbers)), int(np.min(numbers)), int(np.max(numbers))) if len(numbers) else ()

    graph = data.graph()
    view, axioms = View(graph, complete=True), [axiom.form for axiom in graph.constraints]
    objects, subjects = view.counts.sizes[:, 1].reshape(-1, 2).T
    literals = [(p, datatype(graph.terms[o])) for _, p, o in view.facts[graph.literal[view.facts[:, 2]]]]
    data_relations = sorted({p for p, of_value in literals if of_value in values.NUMBERS | values.TEXTS})
    ours = [
        axioms.count("domain") + axioms.count("range"),
        axioms.count("only"),
        sum(of_value in values.NUMBERS for _, of_value in literals),
        sum(of_value in values.TEXTS for _, of_value in literals),
        len(view.facts),
        *map(
            spread,
            (
                view.classes.sum(axis=1)[view.class_set],
                subjects,
                objects,
                subjects[data_relations],
                objects[data_relations],
            ),
        ),
    ]
    for (statistic, theirs), own in zip(published.STATISTICS.items(), ours):
        yield {"graph": name, "statistic": statistic, "ours": own, "published": theirs[GRAPHS.index(name)]}
