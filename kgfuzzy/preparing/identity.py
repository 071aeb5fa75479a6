"""Which stated owl:sameAs links may merge their names: those whose entity breaks no constraint that its parts keep."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from kgfuzzy.graph import values
from kgfuzzy.graph.graph import IdentityConflict
from kgfuzzy.preparing.index import Index
from kgfuzzy.preparing.schema import Schema
from kgfuzzy.reach import reachable
from kgfuzzy.terms import LITERAL, SAME_AS, THING, TYPE, Triple, datatype, iri, is_literal, lexical

DIFFERENT = iri("owl:differentFrom")
Links = dict[tuple[str, bool], set[str]]  # by property and whether it leads to the entity: the other ends
Breach = tuple[str, ...]  # a kind of constraint, and the terms that tell which one it is


def conflicts(identity: Collection[Triple], triples: Iterable[Triple], schema: Schema) -> list[IdentityConflict]:
    """The groups of names that must stay apart. `triples` are the facts and the stated classes."""
    neighbours = defaultdict(set)
    for s, p, o in identity:
        if p == SAME_AS and not is_literal(o) and s != o:
            neighbours[s].add(o)
            neighbours[o].add(s)
    if not neighbours:
        return []
    names: dict[str, str] = {}
    groups: dict[str, set[str]] = {}
    for name in sorted(neighbours):
        if name not in names:
            groups[name] = reachable(name, neighbours.__getitem__)
            names |= dict.fromkeys(groups[name], name)
    checker = _Checker(identity, triples, schema, names.keys())
    found: list[IdentityConflict] = []
    while True:  # once one group stays apart, its names may be two values of another's functional property
        breaches = {name: checker.new_breaches(group, names) for name, group in groups.items()}
        if not (broken := [name for name in groups if breaches[name]]):
            return sorted(found)
        for name in broken:
            group = groups.pop(name)
            links = [
                [s, SAME_AS, o] for s in sorted(group) for o in sorted(neighbours[s]) if (s, SAME_AS, o) in identity
            ]
            constraint, *involved = min(breaches[name])
            found.append(IdentityConflict(links, constraint, involved))
            for member in group:
                del names[member]


class _Checker:
    def __init__(
        self, identity: Collection[Triple], triples: Iterable[Triple], schema: Schema, members: Collection[str]
    ) -> None:
        self.tables, self.schema = Index(schema.tables), schema
        implied = defaultdict(list)
        for p, q, flipped in schema.twins:
            implied[p].append((q, flipped))
        self.links: dict[str, Links] = defaultdict(lambda: defaultdict(set))
        self.stated_classes = defaultdict(set)
        for s, p, o in triples:
            if p == TYPE:
                self.stated_classes[s].add(o)
            elif s in members or o in members:
                for q, flipped in [(p, False), *implied[p]]:
                    self.links[s][q, flipped].add(o)
                    self.links[o][q, not flipped].add(s)
        stated = schema.stated
        self.different: dict[str, set[tuple[str, ...]]] = defaultdict(set)  # the lists of distinct names that have one
        lists = [tuple(items) for _, _, items in stated.lists("owl:distinctMembers owl:members")]
        for distinct in (*lists, *((s, o) for s, p, o in identity if p == DIFFERENT)):
            for name in filter(members.__contains__, distinct):
                self.different[name].add(distinct)
        self.denied = [
            (s, p, o)
            for assertion, s in stated.pairs("owl:sourceIndividual")
            for p in stated.of(assertion, "owl:assertionProperty")
            for o in stated.of(assertion, "owl:targetIndividual") | stated.of(assertion, "owl:targetValue")
        ]

    def new_breaches(self, group: set[str], names: Mapping[str, str]) -> set[Breach]:
        if found := set(self._breaches(group, names)):
            apart = {alias: name for alias, name in names.items() if alias not in group}
            found.difference_update(*(self._breaches({member}, apart) for member in group))
        return found

    def _breaches(self, group: set[str], names: Mapping[str, str]) -> Iterator[Breach]:
        """What the one entity with these names breaks."""
        tables, itself = self.tables, names.get(min(group), min(group))
        links: Links = defaultdict(set)
        for member in group:
            for key, others in self.links.get(member, {}).items():
                links[key].update(names.get(other, other) for other in others)
        for distinct in {distinct for member in group for distinct in self.different.get(member, ())}:
            if len(both := sorted(group.intersection(distinct))) > 1:
                yield "different", *both[:2]

        classes = {d for member in group for c in self.stated_classes.get(member, ()) for d in self.schema.implied(c)}
        classes = classes.union(*(tables.of(p, "kg:range" if inward else "kg:domain") for p, inward in links))
        yield from (("disjoint", *sorted((c, d))) for c in classes for d in tables.of(c, "kg:disjoint") & classes)

        for (p, inward), others in links.items():
            declared = set(map(lexical, tables.of(p, "kg:is")))
            if (single := "inverse-functional" if inward else "functional") in declared and _count(others) > 1:
                yield single, p
            if itself in others and declared & {"irreflexive", "asymmetric"}:
                yield "irreflexive", p
            if "asymmetric" in declared and others & links.get((p, not inward), set()):
                yield "asymmetric", p
            yield from (
                ("excluded", p, q) for q in tables.of(p, "kg:excludes") if others & links.get((q, inward), set())
            )
        for s, p, o in self.denied:
            for end, other, inward in ((s, o, False), (o, s, True)):
                if end in group and names.get(other, other) in links.get((p, inward), ()):
                    yield "denied", p

        for c in classes:
            for restriction in tables.of(c, "kg:restricted"):
                yield from (("at-most", p, c) for p in self._exceeded(restriction, links))

    def _exceeded(self, restriction: str, links: Links) -> Iterator[str]:
        tables = self.tables
        limits = [
            int(lexical(n)) for n in tables.of(restriction, "kg:atMost") if is_literal(n) and lexical(n).isdecimal()
        ]
        counted = {
            option for filler in tables.of(restriction, "kg:counts") for option in tables.of(filler, "kg:option")
        }
        for p in tables.of(restriction, "kg:on") if limits else ():
            if _count(o for o in links.get((p, False), ()) if self._has_any(o, counted)) > min(limits):
                yield p

    def _has_any(self, term: str, classes: set[str]) -> bool:
        if THING in classes:
            return True
        if is_literal(term):
            return bool({datatype(term), LITERAL} & classes)
        return any(self.schema.implied(c) & classes for c in self.stated_classes.get(term, ()))


def _count(objects: Iterable[str]) -> int:
    """How many values differ: 1 and 1.0 are one."""
    return len({values.number(o) if is_literal(o) and datatype(o) in values.NUMBERS else o for o in objects})
