"""Shapes, their checks and their results, as data."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from kgfuzzy.shacl.data import Data, Ends
from kgfuzzy.shacl.paths import Path
from kgfuzzy.terms import Triple


@dataclass(eq=False)
class Shape:
    node: str
    severity: str
    messages: Sequence[str]  # literals
    path: Path | None = None
    path_node: str | None = None
    checks: list["Check"] = field(default_factory=list)
    properties: list["Shape"] = field(default_factory=list)
    is_partial: bool = False  # something in it is not run, so a node may conform that should not
    reads: set[str] = field(default_factory=set)  # the predicates that can change its results; ANY for all


class Fault(NamedTuple):
    """What a check finds at one focus node."""

    focus: str
    value: str | None = None
    triples: Sequence[Triple] = ()  # at fault; by default those by which the path arrives at the value
    may_stay: int = 0  # how many of them can stay without a fault
    path_node: str | None = None  # where it is not the shape's
    message: str | None = None


class Result(NamedTuple):
    shape: Shape
    check: "Check"
    fault: Fault
    root: str  # the focus node of the shape that was asked about, which may hold this one under sh:property

    @property
    def path_node(self) -> str | None:
        return self.fault.path_node or self.shape.path_node


class Run(Protocol):
    """What a check may ask while it runs."""

    data: Data

    def failing(self, shape: Shape, nodes: Collection[str]) -> set[str]: ...

    def select(self, query: str, foci: Collection[str]) -> list[dict[str, str]]: ...


ANY = "*"


class Check(ABC):
    """One constraint of a shape: a component with its parameters."""

    is_lack = False  # its fault is a value that is not there
    shapes: Sequence[Shape] = ()  # that it tries on the values
    reads_of_values: Collection[str] = ()  # predicates of the values that it looks at
    reads_of_focus: Collection[str] = ()

    def __init__(self, component: str, *parameters: str) -> None:
        self.component, self.parameters = component, parameters

    @abstractmethod
    def faults(self, run: Run, foci: Collection[str], values: Ends) -> Iterator[Fault]:
        """`values` has the value nodes of each focus node that has any."""
