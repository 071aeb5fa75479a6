"""Moves each group of accepted duplicates under one IRI."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.names import Names
from kgfuzzy.reach import reachable
from kgfuzzy.terms import BLANK, SAME_AS, TYPE, Quad, iri
from kgfuzzy.verdicts.effects import Effects
from kgfuzzy.verdicts.identities import distinct_lists

FUNCTIONAL = iri("owl:FunctionalProperty")
SINGLE = 0.9  # of a predicate's subjects that have one value, from which a second one is a conflict


class Conflict(NamedTuple):
    """Values that different names of one group had, where one value is usual."""

    subject: str
    predicate: str
    values: list[str]


class Merged(NamedTuple):
    quads: set[Quad]
    kept: dict[str, str]  # for each name of a group, the one that stays
    conflicts: list[Conflict]


def merged(corrected: Collection[Quad], effects: Effects, keep: Sequence[str], names: Names) -> Merged:
    """`keep` has IRIs or their beginnings, in order of preference. Confirming a stated link merges nothing."""
    groups = _groups(effects)
    group_of = {name: number for number, group in enumerate(groups) for name in group}
    _refuse_contradictions(group_of, corrected, effects, names)
    starts = [(names.spelled(text) or text)[:-1] for text in keep]
    for text, start in zip(keep, starts):
        if not any(name.startswith(start) for name in group_of):
            raise KgfuzzyError(f"--keep {text} fits no accepted duplicate. Give one of their IRIs, or its beginning.")
    uses = Counter(end for s, p, o, _ in corrected if p != SAME_AS for end in (s, o) if end in group_of)

    def preference(name: str) -> tuple[bool, bool, int, int, str]:
        chosen = next((i for i, start in enumerate(starts) if name.startswith(start)), len(starts))
        return name.startswith(BLANK), name[:-1] not in starts, chosen, -uses[name], name

    kept = {name: best for group in groups for best in [min(group, key=preference)] for name in group}
    quads: set[Quad] = set()
    for s, p, o, graph in corrected:
        if p == SAME_AS and s != o and s in kept and kept[s] == kept.get(o):
            others = (name for name in (s, o) if name != kept[s] and not name.startswith(BLANK))
            quads.update((kept[s], p, name, graph) for name in others)
        else:
            quads.add((kept.get(s, s), p, kept.get(o, o), graph))
    return Merged(quads, kept, list(_conflicts(corrected, kept)))


def _groups(effects: Effects) -> list[set[str]]:
    neighbours = defaultdict(set)
    for (s, p, o), verdict in effects.accepted.items():
        is_pair = p == SAME_AS and s != o and not (terms.is_literal(o) or terms.is_triple(o))
        if is_pair and not verdict.was_stated and effects.status(verdict) != "overruled":
            neighbours[s].add(o)
            neighbours[o].add(s)
    groups, seen = [], set[str]()
    for name in sorted(neighbours):
        if name not in seen:
            groups.append(reachable(name, neighbours.__getitem__))
            seen |= groups[-1]
    return groups


def _refuse_contradictions(
    group_of: Mapping[str, int], corrected: Collection[Quad], effects: Effects, names: Names
) -> None:
    rejected = [[s, o] for s, p, o in sorted(effects.rejected) if p == SAME_AS]
    stated = distinct_lists([quad[:3] for quad in corrected]) if group_of else ()
    for ground, lists in (("a verdict rejects that", rejected), ("the graph states that they differ", stated)):
        for members in lists:
            first: dict[int, str] = {}
            for name in filter(group_of.__contains__, members):
                if first.setdefault(group_of[name], name) != name:
                    raise KgfuzzyError(
                        f"The accepted duplicates make one entity of {names.short(first[group_of[name]])} and "
                        f"{names.short(name)}, but {ground}. Undo one of these verdicts. Nothing was written."
                    )


def _conflicts(corrected: Collection[Quad], kept: Mapping[str, str]) -> Iterator[Conflict]:
    """Texts conflict only within one language, and values are compared by value."""
    predicates = {p for s, p, _, _ in corrected if s in kept} - {SAME_AS, TYPE}
    triples = {quad[:3] for quad in corrected if quad[1] in predicates}
    held: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for s, p, o in terms.by_value(triples).values():
        language = o[o.rindex('"') + 1 :] if terms.is_literal(o) and not o.endswith(">") else ""
        held[s, p, language].add(kept.get(o, o))
    subjects, single = Counter(p for _, p, _ in held), Counter(p for (_, p, _), own in held.items() if len(own) == 1)
    functional = {s for s, p, o, _ in corrected if p == TYPE and o == FUNCTIONAL}
    together = defaultdict(list)
    for (s, p, language), values in held.items():
        if s in kept and (p in functional or single[p] >= SINGLE * subjects[p]):
            together[kept[s], p, language].append(values)
    for (s, p, _), parts in sorted(together.items(), key=lambda item: item[0]):
        if len(values := set().union(*parts)) > max(map(len, parts)):
            yield Conflict(s, p, sorted(values))
