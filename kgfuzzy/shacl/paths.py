"""Property paths. An inverse is pushed down to the predicates, so that every path can be walked from either end."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from kgfuzzy.shacl.data import FIRST, Data, Ends
from kgfuzzy.shacl.vocabulary import NotRun, sh
from kgfuzzy.terms import BLANK, Triple, is_literal

MOST_PARTS = 200  # of one path
REPEATS = {sh("zeroOrMorePath"): "*", sh("oneOrMorePath"): "+", sh("zeroOrOnePath"): "?"}


class Path(ABC):
    @abstractmethod
    def __str__(self) -> str:
        """As SPARQL writes it."""

    @abstractmethod
    def inverse(self) -> "Path": ...

    @abstractmethod
    def links(self) -> list["Link"]:
        """Its steps, in order."""

    @abstractmethod
    def reach(self, data: Data, starts: Iterable[str]) -> set[str]: ...

    @abstractmethod
    def using(self, data: Data, triple: Triple) -> set[str]:
        """The nodes from which the path can lead through this triple."""

    @abstractmethod
    def last_triples(self, data: Data, starts: Collection[str], end: str) -> list[Triple]:
        """The triples by which the path from these nodes arrives at that one."""

    def values(self, data: Data, starts: Iterable[str]) -> Ends:
        """Where it leads from each node. A node from which it leads nowhere may be left out, and others may be in."""
        return {start: self.reach(data, [start]) for start in starts}


@dataclass(frozen=True)
class Link(Path):
    predicate: str
    backward: bool = False

    def __str__(self) -> str:
        return "^" * self.backward + self.predicate

    def inverse(self) -> Path:
        return Link(self.predicate, not self.backward)

    def links(self) -> list["Link"]:
        return [self]

    def values(self, data: Data, starts: Iterable[str]) -> Ends:
        return data.ends(self.predicate, self.backward)

    def reach(self, data: Data, starts: Iterable[str]) -> set[str]:
        ends = data.ends(self.predicate, self.backward)
        return {end for start in starts for end in ends.get(start, ())}

    def using(self, data: Data, triple: Triple) -> set[str]:
        return {triple[2 * self.backward]} if triple[1] == self.predicate else set()

    def last_triples(self, data: Data, starts: Collection[str], end: str) -> list[Triple]:
        ends = data.ends(self.predicate, self.backward)
        linked = [start for start in starts if end in ends.get(start, ())]
        return [(end, self.predicate, start) if self.backward else (start, self.predicate, end) for start in linked]


@dataclass(frozen=True)
class Sequence(Path):
    first: Path
    rest: Path

    def __str__(self) -> str:
        return f"({self.first}/{self.rest})"

    def inverse(self) -> Path:
        return Sequence(self.rest.inverse(), self.first.inverse())

    def links(self) -> list[Link]:
        return self.first.links() + self.rest.links()

    def reach(self, data: Data, starts: Iterable[str]) -> set[str]:
        return self.rest.reach(data, self.first.reach(data, starts))

    def using(self, data: Data, triple: Triple) -> set[str]:
        return self.first.using(data, triple) | self.first.inverse().reach(data, self.rest.using(data, triple))

    def last_triples(self, data: Data, starts: Collection[str], end: str) -> list[Triple]:
        last = self.rest.last_triples(data, self.first.reach(data, starts), end)
        return last or self.first.last_triples(data, starts, end)


@dataclass(frozen=True)
class Alternatives(Path):
    options: tuple[Path, ...]

    def __str__(self) -> str:
        return f"({'|'.join(map(str, self.options))})"

    def inverse(self) -> Path:
        return Alternatives(tuple(option.inverse() for option in self.options))

    def links(self) -> list[Link]:
        return [link for option in self.options for link in option.links()]

    def reach(self, data: Data, starts: Iterable[str]) -> set[str]:
        starts = list(starts)
        return set().union(*(option.reach(data, starts) for option in self.options))

    def using(self, data: Data, triple: Triple) -> set[str]:
        return set().union(*(option.using(data, triple) for option in self.options))

    def last_triples(self, data: Data, starts: Collection[str], end: str) -> list[Triple]:
        return [triple for option in self.options for triple in option.last_triples(data, starts, end)]


@dataclass(frozen=True)
class Repeated(Path):
    inner: Path
    times: str  # *, + or ?

    def __str__(self) -> str:
        return f"({self.inner}){self.times}"

    def inverse(self) -> Path:
        return Repeated(self.inner.inverse(), self.times)

    def links(self) -> list[Link]:
        return self.inner.links()

    def reach(self, data: Data, starts: Iterable[str]) -> set[str]:
        starts = set(starts)
        found = frontier = self.inner.reach(data, starts)
        while self.times != "?" and (frontier := self.inner.reach(data, frontier) - found):
            found |= frontier
        return found if self.times == "+" else found | starts

    def using(self, data: Data, triple: Triple) -> set[str]:
        direct = self.inner.using(data, triple)
        return direct if self.times == "?" else Repeated(self.inner.inverse(), "*").reach(data, direct)

    def last_triples(self, data: Data, starts: Collection[str], end: str) -> list[Triple]:
        return self.inner.last_triples(data, starts if self.times == "?" else {*starts, *self.reach(data, starts)}, end)


def read(data: Data, node: str) -> Path:
    parts = iter(range(MOST_PARTS))

    def part(node: str) -> Path:
        if next(parts, None) is None:
            raise NotRun(f"its path refers to itself, or has over {MOST_PARTS} parts")
        if not node.startswith(BLANK) and not is_literal(node):
            return Link(node)
        if data.objects(node, FIRST):
            *before, path = map(part, data.items(node))
            for earlier in reversed(before):
                path = Sequence(earlier, path)
            return path
        for inner in data.objects(node, sh("inversePath")):
            return part(inner).inverse()
        for options in data.objects(node, sh("alternativePath")):
            if listed := data.items(options):
                return Alternatives(tuple(map(part, listed)))
        for predicate, times in REPEATS.items():
            for inner in data.objects(node, predicate):
                return Repeated(part(inner), times)
        raise NotRun("its sh:path is neither a predicate nor a path")

    return part(node)
