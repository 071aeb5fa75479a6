"""The triples that shapes are read from and run on, indexed as they are asked for."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from operator import itemgetter

from kgfuzzy.reach import reachable
from kgfuzzy.shacl.vocabulary import NotRun
from kgfuzzy.terms import SUBCLASS, TYPE, Triple, iri

FIRST, REST, NIL = map(iri, ("rdf:first", "rdf:rest", "rdf:nil"))
Ends = Mapping[str, Collection[str]]


class Data:
    def __init__(self, triples: Iterable[Triple]) -> None:
        """The triples must be distinct."""
        self.by_predicate: dict[str, list[Triple]] = defaultdict(list)
        for triple in triples:
            self.by_predicate[triple[1]].append(triple)
        self.added: Triple | None = None
        self._ends: dict[tuple[str, bool], dict[str, Sequence[str]]] = {}
        self._subclasses: dict[str, set[str]] = {}

    def __iter__(self) -> Iterator[Triple]:
        return chain.from_iterable(self.by_predicate.values())

    def __contains__(self, triple: Triple) -> bool:
        return triple[2] in self.objects(triple[0], triple[1])

    def ends(self, predicate: str, backward: bool = False) -> Ends:
        """Each subject's objects, or each object's subjects."""
        if (predicate, backward) not in self._ends:
            triples = self.by_predicate.get(predicate, ())
            near, far = (list(map(itemgetter(end), triples)) for end in ((2, 0) if backward else (0, 2)))
            found: dict[str, Sequence[str]] = dict(zip(near, zip(far)))
            if len(found) < len(near):  # some have several
                several = defaultdict(list)
                for start, end in zip(near, far):
                    several[start].append(end)
                found = dict(several)
            self._ends[predicate, backward] = found
        return self._ends[predicate, backward]

    def objects(self, subject: str, predicate: str) -> Collection[str]:
        return self.ends(predicate).get(subject, ())

    def subjects(self, predicate: str, object_: str) -> Collection[str]:
        return self.ends(predicate, backward=True).get(object_, ())

    def about(self, subject: str) -> list[Triple]:
        added = [self.added] if self.added and self.added[0] == subject else []
        return self._by_subject.get(subject, []) + added

    def subclasses(self, c: str) -> set[str]:
        """The class and those below it."""
        if c not in self._subclasses:
            self._subclasses[c] = reachable(c, lambda above: self.subjects(SUBCLASS, above))
        return self._subclasses[c]

    def instances(self, c: str) -> set[str]:
        return set().union(*(self.subjects(TYPE, below) for below in self.subclasses(c)))

    def items(self, head: str) -> list[str]:
        """The members of an RDF list."""
        members: dict[str, str] = {}
        while head != NIL:
            first, rest = self.objects(head, FIRST), self.objects(head, REST)
            if head in members or len(first) != 1 or len(rest) != 1:
                raise NotRun("a list is expected, and this is none or is broken")
            members[head], head = min(first), min(rest)
        return list(members.values())

    @contextmanager
    def adding(self, triple: Triple) -> Iterator[None]:
        """The data with one more triple, which it must lack."""
        s, p, o = triple
        self._by_subject  # noqa: B018 - built now, so that it never holds the added triple
        self.by_predicate[p].append(triple)
        for backward, near, far in ((False, s, o), (True, o, s)):
            if (ends := self._ends.get((p, backward))) is not None:
                ends[near] = [*ends.get(near, ()), far]
        self.added, subclasses = triple, self._subclasses
        self._subclasses = {} if p == SUBCLASS else subclasses
        try:
            yield
        finally:
            self.added, self._subclasses = None, subclasses
            self.by_predicate[p].pop()
            for backward, near in ((False, s), (True, o)):
                if ends := self._ends.get((p, backward)):
                    ends[near] = ends[near][:-1]
                    if not ends[near]:
                        del ends[near]

    @cached_property
    def _by_subject(self) -> dict[str, list[Triple]]:
        found = defaultdict(list)
        for triple in self:
            found[triple[0]].append(triple)
        return found
