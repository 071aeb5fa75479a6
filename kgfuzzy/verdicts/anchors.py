"""Recognises a blank node in a changed graph by its place and content, and never guesses.

A trait of a node is a path from it with the named term at its end: its own facts, those of the blank nodes in it and
around it, and the entities that hold it. An anchor is a node's traits, each with how near its siblings come to it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgfuzzy import terms
from kgfuzzy.names import local
from kgfuzzy.reading import blanks
from kgfuzzy.terms import BLANK, TYPE, Triple, iri

DEPTH = 4  # blank nodes along one path
WIDTH = 100  # blank nodes at one depth, and facts of a holder, beyond which they are left out
FAR = 1000  # edits that stand for "no sibling comes near"
OUTWEIGHED = 3  # kept traits that no sibling has, for each value that may have been replaced
UP, SOME_BLANK, REST = "^", "[]", iri("rdf:rest")
Trait = tuple[str, str]  # the steps, joined by spaces, and the term at the end


class Known(NamedTuple):
    """One trait of an anchor."""

    path: str
    value: str
    nearest_sibling: int  # in edits of the value; 0 if a sibling has the same
    decided: bool  # a verdict is on it, so the curator may well change it


class Anchor(NamedTuple):
    name: str
    alike: int  # how many nodes had just these traits
    has_siblings: bool
    traits: list[Known]

    @classmethod
    def from_json(cls, stored: list[object]) -> "Anchor":
        """Raises ValueError if it is not one."""
        match stored:
            case [str(name), int(alike), bool(has_siblings), list(traits)]:
                known = [
                    Known(str(path), str(value), int(edits), bool(decided)) for path, value, edits, decided in traits
                ]
                return cls(name, alike, has_siblings, known)
        raise ValueError("not an anchor")


class BlankNodes:
    """The blank nodes of one state of a dataset."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self.steps: dict[str, list[tuple[str, str]]] = defaultdict(list)
        following = {}
        for s, p, o in triples:
            if p == REST and s.startswith(BLANK):
                following[s] = o
                continue
            for node in blanks.named_in(o):
                self.steps[node].append((UP + p, s))
            if s.startswith(BLANK):
                self.steps[s].append((p, SOME_BLANK if terms.is_triple(o) and blanks.named_in(o) else o))
        self._join_lists(following)
        self.traits = cache(self._traits)
        self._values = cache(self._values_by_path)

    def anchor(self, node: str, decided: Collection[tuple[str, str]]) -> Anchor:
        """`decided` holds the last step and the value of the triples that have a verdict."""
        traits = self.traits(node)
        places = _places(traits)
        known = []
        for path, value in sorted(traits):
            holders = [self._values(place).get(path, {}) for place in places]
            if any(len(values.get(value, ())) > 1 for values in holders):
                edits = 0
            else:
                others = [other for values in holders for other, nodes in values.items() if nodes != [node]]
                nearest = process.extractOne(value, others, scorer=OSA.distance, score_cutoff=_typo_limit(value))
                edits = int(nearest[1]) if nearest else FAR
            known.append(Known(path, value, edits, (path.rpartition(" ")[2], value) in decided))
        has_siblings = any(len(self._at_place[place]) > 1 for place in places)
        return Anchor(node, len(self._with_traits[traits]), has_siblings, known)

    def find(self, anchor: Anchor) -> str | None:
        """The one node that the anchor describes."""
        traits = frozenset((known.path, known.value) for known in anchor.traits)
        alike = self._with_traits.get(traits, [])
        if anchor.alike > 1:  # only its name tells it from the others, so nothing about them may have changed
            return anchor.name if len(alike) == anchor.alike and anchor.name in alike else None
        nearby = {node for place in _places(traits) for node in self._at_place.get(place, ())}
        fitting = alike or [node for node in nearby if _is_edit_of(anchor, self.traits(node))]
        return fitting[0] if len(fitting) == 1 else None

    def _join_lists(self, following: dict[str, str]) -> None:
        """Every cell of a list lies where its head does, so that a new member moves none of the others."""
        for head in following.keys() - set(following.values()):
            holders = [(step, other) for step, other in self.steps[head] if step.startswith(UP)]
            cell, seen = following[head], {head}
            while cell.startswith(BLANK) and cell not in seen:
                seen.add(cell)
                self.steps[cell] += holders
                for step, holder in holders:
                    if holder.startswith(BLANK):
                        self.steps[holder].append((step[1:], cell))
                cell = following.get(cell, "")

    def _traits(self, node: str) -> frozenset[Trait]:
        found = set()
        level = [("", node)]
        for _ in range(DEPTH):
            deeper = []
            for path, here in level:
                steps = self.steps.get(here, [])
                for step, other in steps if not path or len(steps) <= WIDTH else ():
                    longer, is_blank = f"{path} {step}".lstrip(), other.startswith(BLANK)
                    goes_on = not path or step.startswith(UP) == path.startswith(UP)
                    if is_blank and goes_on:
                        deeper.append((longer, other))
                        found.add((longer, SOME_BLANK))
                    elif not is_blank:
                        found.add((longer, other))
            level = deeper if len(deeper) <= WIDTH else []
        return frozenset(found)

    @cached_property
    def _with_traits(self) -> dict[frozenset[Trait], list[str]]:
        found = defaultdict(list)
        for node in self.steps:
            found[self.traits(node)].append(node)
        return found

    @cached_property
    def _at_place(self) -> dict[Trait, list[str]]:
        found = defaultdict(list)
        for node in self.steps:
            for place in _places(self.traits(node)):
                found[place].append(node)
        return found

    def _values_by_path(self, place: Trait) -> dict[str, dict[str, list[str]]]:
        """The nodes in one place, by path and value."""
        found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for node in self._at_place[place]:
            for path, value in self.traits(node):
                found[path][value].append(node)
        return found


def _is_place(path: str, value: str) -> bool:
    return value != SOME_BLANK and all(step.startswith(UP) for step in path.split())


def _places(traits: Iterable[Trait]) -> list[Trait]:
    """The named entities that hold a node. All nodes without any share one place."""
    return [trait for trait in traits if _is_place(*trait)] or [("", "")]


def _typo_limit(value: str) -> int:
    """The most edits that mend a value rather than replace it."""
    length = len(local(value))
    return min(length // 3, max(2, length // 10))


def _is_edit_of(anchor: Anchor, traits: frozenset[Trait]) -> bool:
    """Whether a node in the same place is the anchor's node after a small edit, and not a sibling or a newcomer."""
    new_values = defaultdict(list)
    for path, value in traits.difference((known.path, known.value) for known in anchor.traits):
        new_values[path].append(value)
    kept, dropped, replaced, telling = (list[Known]() for _ in range(4))
    for known in anchor.traits:
        options = [known.value] if (known.path, known.value) in traits else new_values[known.path]
        edits = min((OSA.distance(known.value, value) for value in options), default=FAR)
        is_kept = edits <= _typo_limit(known.value)
        telling += [known] if is_kept and edits < known.nearest_sibling else []
        if not known.decided and known.value != SOME_BLANK and not _is_place(known.path, known.value):
            (kept if is_kept else replaced if options else dropped).append(known)

    def facts(listed: list[Known]) -> int:
        """A class says too little about which node this is."""
        return sum(not known.path.endswith(TYPE) for known in listed)

    identifying = facts([known for known in kept if known in telling])
    is_held = any(_is_place(known.path, known.value) for known in anchor.traits)
    told_apart = (bool(telling) or not anchor.has_siblings) if is_held else identifying > 0
    return told_apart and facts(kept) >= facts(dropped) and OUTWEIGHED * facts(replaced) <= identifying
