"""Reads the shapes that have targets, and all that they refer to. What cannot be run is named, and the rest runs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

from kgfuzzy.shacl import paths
from kgfuzzy.shacl.components import COMPONENTS, NEED_A_PATH
from kgfuzzy.shacl.data import Data
from kgfuzzy.shacl.model import Check, Shape
from kgfuzzy.shacl.sparql import Select
from kgfuzzy.shacl.vocabulary import NAMESPACE, SHAPE_CLASSES, TARGETS, TRUE, NotRun, sh
from kgfuzzy.terms import BLANK, SUBCLASS, TYPE, Triple, iri, is_literal

DEPTH = 40  # shapes within shapes
BEYOND_CORE = {
    "rule": "SHACL rules are not run",
    "target": "custom targets are not run",
    "expression": "node expressions are not run",
    "js": "JavaScript constraints are not run",
}


class Skipped(NamedTuple):
    """One thing that is not run."""

    shape: str
    cause: str


@dataclass(frozen=True)
class Target:
    shape: Shape
    nodes: list[str]
    classes: list[str]
    subjects_of: list[str]
    objects_of: list[str]

    def foci(self, data: Data) -> set[str]:
        subjects = (data.ends(p) for p in self.subjects_of)
        objects = (data.ends(p, backward=True) for p in self.objects_of)
        return set(self.nodes).union(*map(data.instances, self.classes), *subjects, *objects)

    def has(self, data: Data, node: str) -> bool:
        return (
            any(not data.subclasses(c).isdisjoint(data.objects(node, TYPE)) for c in self.classes)
            or any(data.objects(node, p) for p in self.subjects_of)
            or any(data.subjects(p, node) for p in self.objects_of)
            or node in self.nodes
        )

    def newcomers(self, data: Data, triple: Triple) -> set[str]:
        """The nodes that this triple may make focus nodes."""
        s, p, o = triple
        if p in (TYPE, SUBCLASS) and any(o in data.subclasses(c) for c in self.classes):
            return {s} if p == TYPE else data.instances(s)
        return {node for node, predicates in ((s, self.subjects_of), (o, self.objects_of)) if p in predicates}


class Shapes:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.skipped: list[Skipped] = []
        self._read: dict[str, Shape] = {}
        self._open: list[str] = []
        self._custom = self._custom_parameters()
        self.targets = list(self._targets())
        for name, cause in BEYOND_CORE.items():
            users = (s for s, _, _ in data.by_predicate.get(sh(name), ()) if not self._is_deactivated(s))
            self.skipped += [Skipped(node, cause) for node in users]

    def shape(self, node: str) -> Shape:
        if node in self._open:
            raise NotRun("it refers to a shape that holds it, and recursion is not followed")
        if len(self._open) >= DEPTH:
            raise NotRun(f"shapes are nested over {DEPTH} deep")
        if is_literal(node):
            raise NotRun(f"{node} is a literal, where a shape is expected")
        if node not in self._read:
            self._open.append(node)
            self._read[node] = self._shape(node)
            self._open.pop()
        return self._read[node]

    def holder(self, node: str) -> str:
        """The named shape in which a blank one stands, if there is any."""
        seen = {node}
        while node.startswith(BLANK) and (holders := set(self._holders.get(node, ())) - seen):
            seen.add(node := min(holders, key=lambda holder: (holder.startswith(BLANK), holder)))
        return node

    def _targets(self) -> Iterator[Target]:
        data = self.data
        kinds = [data.ends(predicate) for predicate in TARGETS]
        classes = (
            data.instances(iri("rdfs:Class")) | data.instances(iri("owl:Class")) | data.instances(sh("ShapeClass"))
        )
        implicit = classes & set().union(*map(data.instances, SHAPE_CLASSES))
        for node in sorted(implicit.union(*kinds)):
            nodes, targeted, subjects_of, objects_of = (list(kind.get(node, ())) for kind in kinds)
            if (shape := self.shape(node)).checks or shape.properties:
                yield Target(shape, nodes, targeted + [node] * (node in implicit), subjects_of, objects_of)

    def _shape(self, node: str) -> Shape:
        def values(name: str) -> list[str]:
            return sorted(self.data.objects(node, sh(name)))

        shape = Shape(
            node, min(values("severity"), default=sh("Violation")), list(filter(is_literal, values("message")))
        )
        if self._is_deactivated(node):
            return shape
        with self._trying(shape):
            if len(values("path")) > 1:
                raise NotRun("it has several values of sh:path")
            for shape.path_node in values("path"):
                shape.path = paths.read(self.data, shape.path_node)
        if shape.is_partial:
            return shape
        for name, value, make in self._constraints(shape):
            with self._trying(shape, f"sh:{name}"):
                if name in NEED_A_PATH and not shape.path:
                    raise NotRun("it needs an sh:path")
                shape.checks += filter(None, [make(value)])
        for value in values("property"):
            with self._trying(shape, "sh:property"):
                if not self.data.objects(value, sh("path")) and not self._is_deactivated(value):
                    raise NotRun("its property shape has no sh:path")
                shape.properties.append(self.shape(value))
        for parameter, component in self._custom.items():
            with self._trying(shape, component):
                if self.data.objects(node, parameter):
                    raise NotRun("custom constraint components are not run")
        inner = [*shape.properties, *(each for check in shape.checks for each in check.shapes)]
        shape.is_partial |= any(each.is_partial for each in inner)
        shape.reads = {p for check in shape.checks for p in (*check.reads_of_values, *check.reads_of_focus)}
        shape.reads.update(
            *(each.reads for each in inner), (link.predicate for link in (shape.path.links() if shape.path else ()))
        )
        return shape

    def _constraints(self, shape: Shape) -> Iterator[tuple[str, str, Callable[[str], Check | None]]]:
        for name, make in COMPONENTS.items():
            yield from (
                (name, value, partial(make, self, shape)) for value in sorted(self.data.objects(shape.node, sh(name)))
            )
        for value in sorted(self.data.objects(shape.node, sh("sparql"))):
            if not self._is_deactivated(value):
                yield "sparql", value, partial(Select, self.data, shape)

    @contextmanager
    def _trying(self, shape: Shape, what: str = "") -> Iterator[None]:
        try:
            yield
        except NotRun as error:
            shape.is_partial = True
            self.skipped.append(Skipped(shape.node, f"{what}: {error}" if what else str(error)))

    def _is_deactivated(self, node: str) -> bool:
        return TRUE in self.data.objects(node, sh("deactivated"))

    def _custom_parameters(self) -> dict[str, str]:
        """The predicates by which a shape would use a constraint component that the graph defines."""
        data = self.data
        return {
            path: component
            for component in sorted(data.instances(sh("ConstraintComponent")))
            for parameter in data.objects(component, sh("parameter"))
            for path in data.objects(parameter, sh("path"))
            if not path.startswith(f"<{NAMESPACE}") and TRUE not in data.objects(parameter, sh("optional"))
        }

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for s, _, o in self.data:
            if o.startswith(BLANK):
                found[o].append(s)
        return found
