"""A trained model as data: saved, loaded, and carried over to a graph that has changed since."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save

from kgfuzzy.arrays import Array
from kgfuzzy.evidence.base import Context, Rule
from kgfuzzy.evidence.blend import EMBEDDING, Blend, Weights, priors
from kgfuzzy.evidence.mining import RULES
from kgfuzzy.evidence.probability import PRIORS
from kgfuzzy.learning.embedding import Embedding, Geometry, group_means
from kgfuzzy.learning.recipes import Settings
from kgfuzzy.statistics.graph import Graph, Scope, questions
from kgfuzzy.store.manifest import FORMAT, check_format


@dataclass
class Instance:
    """The vectors and the rules' support after learning from one scope."""

    entities: Array
    relations: Array
    rules: dict[int, list[Rule]]


@dataclass
class Trained:
    graph: Graph
    settings: Settings
    evaluated: Instance  # has seen train alone
    complete: Instance  # has then absorbed valid and test
    weights: Weights
    calibration: Array | None = None  # None until someone needs probabilities
    summary: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def contexts(self) -> tuple[Context, Context]:
        """Of the evaluated instance and of the complete one. Each keeps what it has worked out."""
        evaluated = Context(Scope(self.graph, complete=False), self.evaluated.rules)
        return evaluated, Context(Scope(self.graph, complete=True), self.complete.rules)

    def blend(self, complete: bool = False, device: torch.device | None = None) -> Blend:
        instance = self.complete if complete else self.evaluated
        vectors = (torch.as_tensor(table, device=device) for table in (instance.entities, instance.relations))
        return Blend(self.contexts[complete], Embedding(Geometry(self.settings), *vectors), self.weights)

    def save(self, folder: Path) -> None:
        instances = {"evaluated": self.evaluated, "complete": self.complete}
        tensors = {f"weights.{name}": weights for name, weights in self.weights.items()}
        tensors |= {} if self.calibration is None else {"calibration": self.calibration}
        for name in list(instances)[: 1 + (self.complete.entities is not self.evaluated.entities)]:
            tensors |= {f"{name}.entities": instances[name].entities, f"{name}.relations": instances[name].relations}
        (folder / "model.safetensors").write_bytes(save({name: np.ascontiguousarray(t) for name, t in tensors.items()}))
        (folder / "rules.json").write_text(json.dumps({name: instance.rules for name, instance in instances.items()}))
        self.graph.save(folder)
        head = {"format": FORMAT, "fingerprint": self.graph.fingerprint, "settings": asdict(self.settings)}
        (folder / "model.json").write_text(json.dumps(head | {"summary": self.summary}, indent=1))

    @classmethod
    def load(cls, folder: Path) -> "Trained":
        head = json.loads((folder / "model.json").read_text())
        check_format(head["format"], f"The model '{folder.name}'")
        tensors, rules = load_file(folder / "model.safetensors"), json.loads((folder / "rules.json").read_text())

        def instance(name: str) -> Instance:
            saved = name if f"{name}.entities" in tensors else "evaluated"
            paths = {int(row): [(tuple(steps), k, n) for steps, k, n in found] for row, found in rules[name].items()}
            return Instance(tensors[f"{saved}.entities"], tensors[f"{saved}.relations"], paths)

        evaluated, complete = instance("evaluated"), instance("complete")
        weights = {
            name.removeprefix("weights."): table
            for name, table in sorted(tensors.items())
            if name.startswith("weights.")
        }
        settings = Settings(**head["settings"])
        return cls(
            Graph.load(folder), settings, evaluated, complete, weights, tensors.get("calibration"), head["summary"]
        )

    def carried_over(self, graph: Graph) -> "Trained":
        """The complete instance, renumbered for another graph. A new entity lies where its links point."""
        old, rows = self.graph, 2 * len(graph.predicates)
        entity = np.array([old.ids.get(term, old.entities) for term in graph.terms[: graph.entities]], int)
        before = np.array([2 * old.predicate_ids.get(p, -1) + side for p in graph.predicates for side in (0, 1)], int)
        known, familiar = entity < old.entities, before >= 0

        def renumbered(table: Array, default: Any) -> Array:
            result = np.array(np.broadcast_to(default, (rows, table.shape[1])), np.float32)
            result[familiar] = table[before[familiar]]
            return result

        relations, facts = renumbered(self.complete.relations, 0), questions(Scope(graph, complete=True).facts)
        row, kept, new = torch.from_numpy(facts[familiar[facts[:, 0]] & known[facts[:, 1]] & ~known[facts[:, 2]]]).T
        kind, stayed = torch.from_numpy(graph.complete.kind), torch.from_numpy(known)
        learnt = torch.from_numpy(self.complete.entities[entity[known]])
        vectors = group_means(learnt, kind[stayed], graph.entities)[0][kind]
        vectors[stayed] = learnt
        pointed = Geometry(self.settings).formula.move(vectors[kept], torch.from_numpy(relations)[row])
        means, linked = group_means(pointed, new, graph.entities)
        vectors = torch.where(linked, means, vectors)

        defaults = priors(1, [name for name in self.weights if name != EMBEDDING]) | {EMBEDDING: 0}
        weights = {name: renumbered(table, defaults[name]) for name, table in self.weights.items()}
        steps = {int(was): now for now, was in enumerate(before) if was >= 0}
        steps |= {
            2 * len(old.predicates) + 2 * was + way: rows + 2 * now + way
            for was, now in steps.items()
            for way in (0, 1)
        }
        rules = {}
        for was, found in self.complete.rules.items():
            usable = [i for i, rule in enumerate(found) if all(step in steps for step in rule[0])]
            if was in steps:
                rules[steps[was]] = [(tuple(steps[step] for step in found[i][0]), *found[i][1:]) for i in usable]
                each = weights["paths"][steps[was], -RULES:]
                each[: len(usable)] = each[usable]
        calibration = None if self.calibration is None else renumbered(self.calibration, PRIORS)
        instance = Instance(vectors.numpy(), relations, rules)
        return replace(
            self, graph=graph, evaluated=instance, complete=instance, weights=weights, calibration=calibration
        )
