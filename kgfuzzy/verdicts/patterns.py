"""SPARQL patterns that match exactly one blank node of the user's own graph."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from kgfuzzy import terms
from kgfuzzy.store.queries import one_term
from kgfuzzy.terms import BLANK, Quad

DEPTH = 8  # steps in one path
PATHS = 2000  # that are tried for one node
SAFEGUARDS = 2  # facts of the node that a pattern names even where fewer would do, in case the graph has moved on
ANY_BLANK = ""


class Step(NamedTuple):
    predicate: str
    backward: bool
    graph: str


class Path(NamedTuple):
    """Steps through blank nodes, to a term or to any blank node."""

    steps: tuple[Step, ...]
    end: str


class Patterns:
    """Follows the graph through the changes that a patch has made so far."""

    def __init__(self, quads: Iterable[Quad]) -> None:
        quads = [quad for quad in quads if quad[0].startswith(BLANK) or quad[2].startswith(BLANK)]
        self.values = terms.normalised({quad[2] for quad in quads})  # a store may take equal values for one term
        self.steps: dict[str, set[tuple[Step, str]]] = defaultdict(set)  # from each blank node
        self.reaching: dict[tuple[Step, str], set[str]] = defaultdict(set)  # the blank nodes with a step to a term
        for quad in quads:
            self.add(quad)

    def add(self, quad: Quad) -> None:
        for node, step, other in _ends(quad):
            self.steps[node].add((step, other))
            self.reaching[step, self._value(other)].add(node)
            if other.startswith(BLANK):
                self.reaching[step, ANY_BLANK].add(node)

    def remove(self, quad: Quad) -> None:
        for node, step, other in _ends(quad):
            self.steps[node].discard((step, other))
            left = {self._value(end) for same, end in self.steps[node] if same == step}
            if self._value(other) not in left:
                self.reaching[step, self._value(other)].discard(node)
            if not any(end.startswith(BLANK) for end in left):
                self.reaching[step, ANY_BLANK].discard(node)

    def matching(self, node: str, variable: str, along: Collection[str] = ()) -> list[str] | None:
        """The lines of a pattern that binds the variable to this node alone, or None if there is no such pattern.

        It may also match those of the nodes `along` that are just like this one.
        """
        paths = sorted(self._paths(node), key=lambda path: (not _is_place(path), len(path.steps), path))
        if not paths:
            return None
        required, rivals = paths[:1], self._starts(paths[0]) - {node}
        for path in sorted(paths[1:], key=lambda path: (path.end == ANY_BLANK, len(path.steps))):
            is_safeguard = len(required) <= SAFEGUARDS and len(path.steps) == 1 and path.end != ANY_BLANK
            if is_safeguard or (rivals and not rivals <= self._starts(path)):
                required.append(path)
                rivals &= self._starts(path)
        forbidden = []
        while rivals:  # each has all that this node has, so only what it has besides can tell them apart
            extra = next((path for path in self._paths(min(rivals)) if node not in self._starts(path)), None)
            if extra is None and min(rivals) not in along:
                return None
            forbidden += [extra] if extra else []
            rivals -= self._starts(extra) if extra else {min(rivals)}
        numbers = count(1)
        lines = [line for path in required for line in _written(path, variable, numbers)]
        lines += [f"FILTER NOT EXISTS {{ {' '.join(_written(path, variable, numbers))} }}" for path in forbidden]
        return [*lines, f"FILTER(isBlank({variable}))"]

    def _paths(self, node: str) -> list[Path]:
        """The shortest first."""
        found: dict[Path, None] = {}
        level: list[tuple[tuple[Step, ...], str]] = [((), node)]
        seen = {node}
        for _ in range(DEPTH):
            deeper = []
            for steps, here in level:
                for step, other in sorted(self.steps[here]):
                    is_blank = other.startswith(BLANK)
                    if is_blank and other not in seen:
                        seen.add(other)
                        deeper.append(((*steps, step), other))
                    found[Path((*steps, step), ANY_BLANK if is_blank else other)] = None
                    if len(found) >= PATHS:
                        return list(found)
            level = deeper
        return list(found)

    def _starts(self, path: Path) -> set[str]:
        nodes = self.reaching[path.steps[-1], self._value(path.end)]
        for step in reversed(path.steps[:-1]):
            nodes = {start for node in nodes for start in self.reaching[step, node]}
        return nodes

    def _value(self, term: str) -> str:
        return self.values.get(term, term)


def in_graph(triple: str, graph: str) -> str:
    return f"GRAPH {graph} {{ {triple} }}" if graph else f"{triple} ."


def is_plain_text(term: str) -> bool:
    """Older stores hold "a" and "a"^^xsd:string apart, and the record cannot tell which of them a source wrote."""
    return terms.is_literal(term) and term.endswith('"')


def can_write(quad: Quad) -> bool:
    """SPARQL has no way to name a blank graph, and none in wide use to bind a blank node inside a triple term."""
    return not quad[3].startswith(BLANK) and not (terms.is_triple(quad[2]) and BLANK in quad[2])


def _ends(quad: Quad) -> Iterator[tuple[str, Step, str]]:
    s, p, o, graph = quad
    for node, step, other in ((s, Step(p, False, graph), o), (o, Step(p, True, graph), s)):
        if node.startswith(BLANK) and can_write(quad):
            yield node, step, other


def _is_place(path: Path) -> bool:
    return path.end != ANY_BLANK and all(step.backward for step in path.steps)


def _written(path: Path, variable: str, numbers: Iterator[int]) -> list[str]:
    lines, here = [], variable
    for position, step in enumerate(path.steps, 1):
        end = path.end if position == len(path.steps) else ANY_BLANK
        there, condition = f"{variable}_{next(numbers)}", ""
        if end == ANY_BLANK:
            condition = f" FILTER(isBlank({there}))"
        elif is_plain_text(end):
            condition = f" FILTER({there} = {one_term(end)})"
        else:
            there = one_term(end)
        s, o = (there, here) if step.backward else (here, there)
        lines.append(in_graph(f"{s} {step.predicate} {o}", step.graph) + condition)
        here = there
    return lines
