"""A prepared dataset as arrays: all that the model needs from the store.

A row is one direction of a predicate: row 2p asks for the objects of predicate p, and row 2p + 1 for its subjects.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse

from kgfuzzy.arrays import Array, distinct, find, spans
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.names import Names
from kgfuzzy.terms import LITERAL


class Constraint(NamedTuple):
    kind: str
    predicate: str | None
    restricted: str | None
    options: list[str]
    limit: int | None


class IdentityConflict(NamedTuple):
    """Stated owl:sameAs links whose names stay apart."""

    links: list[list[str]]
    constraint: str  # the kind of constraint that the merged entity would break
    involved: list[str]  # the properties, classes or names that tell which one


@dataclass
class Counts:
    """The statistics of one scope: train alone, or every fact."""

    kind: Array  # (entities,) each entity's kind: the entities with the same classes
    classes: Array  # (n, 2) kind, class
    stated: Array  # (n, 2) kind, class that follows from stated types alone
    sizes: Array  # (rows, 2) facts, distinct answers
    support: Array  # (n, 3) row, class, answers of that class
    cardinality: Array  # (n, 4) row, kind, degree, answers of that kind with that many facts
    pairs: Array  # (n, 4) predicate, subject kind, object kind, facts


@dataclass
class Graph:
    terms: list[str]  # the entities, then the literals that only describe them
    entities: int
    predicates: list[str]
    classes: list[str]
    train: Array  # (n, 3) subject, predicate, object
    valid: Array
    test: Array
    descriptions: Array  # facts that are not embedded, such as labels
    inferred: Array
    accepted: list[list[str]]
    rejected: list[list[str]]
    deletions: list[list[str]]  # the rejected triples that a source still states
    targets: Array  # (predicates,) bool
    twins: Array  # (n, 4) predicate, predicate that repeats it, reversed, declared by the ontology
    hierarchy: Array  # (n, 2) class, superclass
    constraints: list[Constraint]
    labels: dict[str, str]
    aliases: dict[str, str]
    prefixes: dict[str, str]
    given: bool  # whether the user supplied the split
    fingerprint: str
    trained: Counts
    complete: Counts
    identity_conflicts: list[IdentityConflict] = field(default_factory=list)
    decided_gaps: list[list[str]] = field(
        default_factory=list
    )  # entity and predicate of a lacking value with a verdict

    @cached_property
    def ids(self) -> dict[str, int]:
        ids = {term: i for i, term in enumerate(self.terms)}
        return ids | {alias: ids[name] for alias, name in self.aliases.items() if name in ids}

    @cached_property
    def predicate_ids(self) -> dict[str, int]:
        return {term: i for i, term in enumerate(self.predicates)}

    @cached_property
    def class_ids(self) -> dict[str, int]:
        return {term: i for i, term in enumerate(self.classes)}

    @cached_property
    def names(self) -> Names:
        return Names(self.prefixes, self.labels)

    @cached_property
    def literal(self) -> Array:
        return np.array([term[0] == '"' for term in self.terms], bool)

    def numbers(self, triples: Iterable[Sequence[str]]) -> Array:
        """The triples that lie within the entities and predicates, as an array."""
        ids, predicates, n = self.ids, self.predicate_ids, self.entities
        inside = [(s, p, o) for s, p, o in triples if p in predicates and max(ids.get(s, n), ids.get(o, n)) < n]
        return np.array([(ids[s], predicates[p], ids[o]) for s, p, o in inside], np.int64).reshape(-1, 3)

    def entity(self, text: str) -> int:
        """The entity that a user means."""
        found = self.ids[self.names.resolve(text, self.ids, "entity")]
        if found >= self.entities:
            raise KgfuzzyError(
                f"{text} only describes an entity, as a label does, so it is not predicted. Give the entity."
            )
        return found

    def held_out(self, part: str) -> Array:
        """The facts of valid or test that are to be predicted. The others are there only as their twins."""
        facts = getattr(self, part)
        return facts[self.targets[facts[:, 1]]]

    def triple(self, fact: Any) -> tuple[str, str, str]:
        return self.terms[fact[0]], self.predicates[fact[1]], self.terms[fact[2]]

    def save(self, folder: Path) -> None:
        values = {part.name: getattr(self, part.name) for part in fields(self)}
        for scope in ("trained", "complete"):
            values |= {f"{scope}.{name}": array for name, array in vars(values.pop(scope)).items()}
        arrays = {
            name: np.ascontiguousarray(values.pop(name))
            for name in list(values)
            if isinstance(values[name], np.ndarray)
        }
        (folder / "graph.safetensors").write_bytes(save(arrays))
        (folder / "graph.json").write_text(json.dumps(values))

    @classmethod
    def load(cls, folder: Path) -> "Graph":
        values = json.loads((folder / "graph.json").read_text()) | load_file(folder / "graph.safetensors")
        for scope in ("trained", "complete"):
            values[scope] = Counts(**{part.name: values.pop(f"{scope}.{part.name}") for part in fields(Counts)})
        values["constraints"] = [Constraint(*rule) for rule in values["constraints"]]
        values["identity_conflicts"] = [IdentityConflict(*found) for found in values.get("identity_conflicts", ())]
        return cls(**values)


class Scope:
    """What one instance of a model may know: train alone, or every fact."""

    def __init__(self, graph: Graph, complete: bool, also: Array | None = None) -> None:
        self.graph, self.entities, self.rows = graph, graph.entities, 2 * len(graph.predicates)
        self.facts = np.concatenate([graph.train, graph.valid, graph.test]) if complete else graph.train
        self.facts = self.facts if also is None else np.concatenate([self.facts, also])
        self.counts = graph.complete if complete else graph.trained
        self.kind = self.counts.kind
        self.kinds = int(self.kind.max(initial=0)) + 1

    @cached_property
    def known(self) -> "Known":
        return Known(self.facts, self.entities)

    @cached_property
    def classes(self) -> Any:
        """Sparse (kinds, classes)."""
        return incidence(self.counts.classes, (self.kinds, len(self.graph.classes)))

    @cached_property
    def stated(self) -> Any:
        """Sparse (kinds, classes), without the classes that only facts imply."""
        return incidence(self.counts.stated, (self.kinds, len(self.graph.classes)))

    def leaves(self, classes: Any) -> Any:
        """Sparse (n, classes) sets of classes, each without those that lie above another of the set."""
        size = len(self.graph.classes)
        above = incidence(self.graph.hierarchy, (size, size))
        literal = self.graph.class_ids.get(LITERAL, -1)
        covered = classes @ (above - above.multiply(above.T))  # equivalent classes do not cover each other
        found = (classes > covered).multiply(np.arange(size) != literal).tocsr().astype(np.float32)
        found.eliminate_zeros()
        return found


class Known:
    """Facts in both directions, sorted so that a question's answers lie together."""

    def __init__(self, facts: Array, entities: int) -> None:
        self.entities = entities
        self.keys = distinct(self.key(*questions(facts).T))

    def key(self, row: Any, kept: Any, answer: Any = 0) -> Any:
        return (row * self.entities + kept) * self.entities + answer

    @cached_property
    def degrees(self) -> tuple[Array, Array]:
        """row * entities + kept for each question that has answers, and how many it has."""
        return np.unique(self.keys // max(self.entities, 1), return_counts=True)

    def holds(self, row: Any, kept: Any, answer: Any) -> Array:
        return find(self.keys, self.key(row, kept, answer))[1]

    def answers(self, row: Any, kept: Array) -> tuple[Array, Array]:
        """(position in `kept`, answer) for every known answer."""
        first = self.key(row, kept)
        start = np.searchsorted(self.keys, first)
        owner, at = spans(start, np.searchsorted(self.keys, first + self.entities) - start)
        return owner, self.keys[at] % self.entities

    def pairs(self, row: int) -> tuple[Array, Array]:
        """(kept, answer) for every fact of the row."""
        start, stop = np.searchsorted(self.keys, [self.key(row, 0), self.key(row + 1, 0)])
        return np.divmod(self.keys[start:stop] - self.key(row, 0), self.entities)


def questions(facts: Array) -> Array:
    """(2n, 3) row, kept entity, answer: each fact asked for its object, and then each for its subject."""
    s, p, o = facts.T
    return np.concatenate([np.stack([2 * p, s, o], 1), np.stack([2 * p + 1, o, s], 1)])


def as_facts(row: Any, kept: Any, answer: Any) -> Array:
    row, kept, answer = np.broadcast_arrays(row, kept, answer)
    return np.stack([np.where(row % 2, answer, kept), row // 2, np.where(row % 2, kept, answer)], -1)


def incidence(pairs: Array, shape: tuple[int, int]) -> Any:
    return sparse.csr_array((np.ones(len(pairs), np.float32), (pairs[:, 0], pairs[:, 1])), shape=shape)
