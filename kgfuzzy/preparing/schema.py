"""Compiles the closed schema into the small tables that the rules and constraint queries join.

The tables are triples under `kg:` in the `axioms` graph. With them no query walks a list or a hierarchy.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import permutations

from kgfuzzy.preparing import axioms
from kgfuzzy.preparing.index import Index, is_named
from kgfuzzy.preparing.subsumption import closure
from kgfuzzy.reach import reachable
from kgfuzzy.terms import BLANK, LITERAL, SAME_AS, THING, Triple, iri, is_literal, literal

CHARACTERISTICS = {  # what each makes of a property that implies it, directly or reversed
    iri("owl:FunctionalProperty"): ("functional", "inverse-functional"),
    iri("owl:InverseFunctionalProperty"): ("inverse-functional", "functional"),
    iri("owl:IrreflexiveProperty"): ("irreflexive", "irreflexive"),
    iri("owl:AsymmetricProperty"): ("asymmetric", "asymmetric"),
}
MINIMA = "owl:minCardinality owl:cardinality owl:minQualifiedCardinality owl:qualifiedCardinality"
MAXIMA = "owl:maxCardinality owl:cardinality owl:maxQualifiedCardinality owl:qualifiedCardinality"


class Schema:
    def __init__(self, schema: set[Triple], stated_classes: set[str]) -> None:
        self.inferred = closure(schema)
        self.stated, self.closed = Index(schema), Index(schema | self.inferred)
        self.stated_classes = stated_classes
        self.tables = {
            (s, iri(f"kg:{table}"), o)
            for s, table, o in (*self._properties(), *self._classes(), *self._keys(), *self._constraints())
        }
        self.tables = axioms.completed(self.tables, self.stated, stated_classes)

    @cached_property
    def twins(self) -> set[tuple[str, str, bool]]:
        """(p, q, flipped): a fact of p implies the same pair under q, reversed if flipped."""
        steps = defaultdict(set)
        for p, q in self.closed.pairs("rdfs:subPropertyOf"):
            steps[p].add((q, False))
        symmetric = [(p, p) for p in self.stated.instances("owl:SymmetricProperty")]
        for p, q in [*self.stated.pairs("owl:inverseOf"), *symmetric]:
            steps[p].add((q, True))
            steps[q].add((p, True))
        found = set()
        for p in list(steps):
            seen = reachable((p, False), lambda at: [(r, at[1] != flip) for r, flip in steps[at[0]]])
            found |= {(p, q, flipped) for q, flipped in seen - {(p, False)} if is_named(q) or "#top" not in q}
        return {(p, q, flipped) for p, q, flipped in found if not is_literal(q) and q != SAME_AS}

    @property
    def inverses(self) -> list[tuple[str, str, bool]]:
        return [(p, q, True) for p, q in self.stated.pairs("owl:inverseOf")]

    def implied(self, name: str) -> set[str]:
        """The class and its superclasses, as far as their members are written down."""
        return {c for c in self.closed.of(name, "rdfs:subClassOf") | {name} if is_named(c) or c in self._read}

    @cached_property
    def _read(self) -> set[str]:
        """The anonymous classes whose members a rule reads, unless a named subclass always brings them in."""
        index = self.stated
        read = {item for _, _, items in index.lists("owl:intersectionOf") for item in items}
        read |= {o for _, o in index.pairs("owl:someValuesFrom owl:onClass")}
        reached = {o for _, o in index.pairs("rdfs:domain rdfs:range owl:allValuesFrom")} | self.stated_classes
        reached |= {
            c
            for pair in index.pairs("rdfs:subClassOf owl:equivalentClass")
            if not any(map(is_named, pair))
            for c in pair
        }
        read |= {c for c in reached if index.of(c, "owl:onProperty")}
        read |= {c for c, _ in index.pairs("owl:hasValue")}
        return {c for c in read if c.startswith(BLANK)}

    @cached_property
    def _holders(self) -> dict[str, set[str]]:
        """For each class expression, the most general written-down classes that lie under it."""
        below = defaultdict(set)
        for sub, sup in self.closed.pairs("rdfs:subClassOf"):
            if is_named(sub) or sub in self._read:
                below[sup].add(sub)

        def under_another(c: str, others: set[str]) -> bool:
            return any(
                c not in self.closed.of(d, "rdfs:subClassOf") for d in self.closed.of(c, "rdfs:subClassOf") & others
            )

        return {
            r: {r} if is_named(r) or r in self._read else {c for c in below[r] if not under_another(c, below[r])}
            for r, _ in self.stated.pairs("owl:onProperty")
        }

    def _properties(self) -> Iterator[Triple]:
        yield from ((p, "backward" if flipped else "forward", q) for p, q, flipped in self.twins)
        yield from ((q, "anonymous", iri("rdf:Property")) for _, q, _ in self.twins if q.startswith(BLANK))
        chains = [chain for chain in self.stated.lists("owl:propertyChainAxiom") if chain[0] != SAME_AS]
        transitive = {
            *self.stated.instances("owl:TransitiveProperty"),
            *(p for p, _, steps in chains if steps == [p, p]),
        }
        yield from ((p, "transitive", iri("owl:TransitiveProperty")) for p in transitive - {SAME_AS})
        chains = [(p, head, steps) for p, head, steps in chains if steps != [p, p]]
        for result, head, steps in chains:
            first = steps[0] if steps else result
            for n, second in enumerate(steps[1:], 2):  # a longer chain is a row of two-step ones
                link = f"{head[:-1]}-{n}>" if head.startswith(BLANK) else f"{BLANK}{head.encode().hex()}-{n}>"
                joined = result if n == len(steps) else link
                yield from ((link, "first", first), (link, "second", second), (link, "joined", joined))
                if joined.startswith(BLANK):
                    yield joined, "anonymous", iri("rdf:Property")
                first = joined

    def _classes(self) -> Iterator[Triple]:
        index = self.stated
        yield from ((c, "anonymous", iri("rdfs:Class")) for c in self._read)
        concluded = {c for pair in self.closed.pairs("rdfs:subClassOf") for c in pair if is_named(c)}
        for c in concluded | self.stated_classes:
            yield from ((c, "implies", d) for d in self.implied(c) if d != c)
        for side in ("domain", "range"):
            yield from ((p, side, d) for p, c in index.pairs(f"rdfs:{side}") for d in self.implied(c))
        for c, _, items in index.lists("owl:oneOf"):
            yield from ((item, "listedIn", d) for item in items for d in self.implied(c) if not is_literal(item))
        for c, head, items in index.lists("owl:intersectionOf"):
            operands = {item for item in items if item != THING}
            yield from ((head, "operand", item) for item in operands)
            yield from ((head, "intersection", d) for d in self.implied(c) - operands)
        for r, p in index.pairs("owl:onProperty"):
            holders = self._holders[r]
            yield r, "on", p
            for filler in index.of(r, "owl:allValuesFrom"):
                yield from ((r, "only", d) for d in self.implied(filler))
                yield from ((r, "onlyFor", c) for c in holders if self.implied(filler))
            for filler in index.of(r, "owl:someValuesFrom") if self.implied(r) else ():
                yield r, "some", filler
                yield from ((r, "someImplies", d) for d in self.implied(r))
            for value in index.of(r, "owl:hasValue") if p != SAME_AS else ():
                yield r, "value", value
                yield from ((r, "valueImplies", d) for d in self.implied(r))

    def _keys(self) -> Iterator[Triple]:
        index = self.stated
        for c, head, properties in index.lists("owl:hasKey"):
            yield head, "keyFor", c
            yield from ((head, "key", p) for p in properties)

    def _constraints(self) -> Iterator[Triple]:
        """`requires` splits an intersection, and `option` a union, into named classes and datatypes."""
        index = self.stated
        unions = {c: items for c, _, items in index.lists("owl:unionOf")}
        intersections = {c: items for c, _, items in index.lists("owl:intersectionOf")}
        bases = {c: [base] for c, base in index.pairs("owl:onDatatype")}
        datatypes = set(filter(is_named, [*index.instances("rdfs:Datatype"), *bases]))
        for c in datatypes - bases.keys():  # one without a definition may hold any literal
            bases[c] = sorted(index.of(c, "owl:equivalentClass")) or [LITERAL]

        def unfolded(c: str, lists: dict[str, list[str]]) -> set[str]:
            """A named datatype stays an option beside what it restricts, since a literal may carry either."""
            seen = reachable(c, lambda d: lists.get(d, ()) if d.startswith(BLANK) or d in datatypes else ())
            return {d for d in seen if not (d.startswith(BLANK) and d in lists)}

        fillers = "rdfs:domain rdfs:range owl:allValuesFrom owl:someValuesFrom owl:onClass owl:onDataRange"
        for _, c in index.pairs(fillers):
            for needed in unfolded(c, intersections):
                options = unfolded(needed, unions | bases)
                if not any(option.startswith(BLANK) for option in options):
                    yield c, "requires", needed
                    yield from ((needed, "option", option) for option in options)
        for c, d in index.pairs("rdfs:subClassOf owl:equivalentClass"):
            for c, d in [(c, d), (d, c)] if d in index.of(c, "owl:equivalentClass") else [(c, d)]:  # noqa: B020
                for r in unfolded(d, intersections) if not c.startswith(BLANK) else ():
                    yield from ((c, "restricted", r) for _ in index.of(r, "owl:onProperty"))
                    yield from ((c, "disjoint", other) for other in index.of(r, "owl:complementOf"))
        yield THING, "option", THING
        for p, q, flipped in self.twins | {(p, p, False) for p, _ in index.pairs("rdf:type")}:
            for kind in index.of(q, "rdf:type") & CHARACTERISTICS.keys():
                yield p, "is", literal(CHARACTERISTICS[kind][flipped])
        yield from ((r, "atMost", limit) for r, limit in index.pairs(MAXIMA))
        yield from ((r, "atLeast", limit) for r, limit in index.pairs(MINIMA))
        for r, _ in index.pairs(f"{MAXIMA} {MINIMA}"):
            yield r, "counts", min(index.of(r, "owl:onClass") | index.of(r, "owl:onDataRange"), default=THING)
        yield from ((c, "disjoint", d) for c, d in index.pairs("owl:disjointWith owl:complementOf"))
        yield from ((p, "excludes", q) for p, q in index.pairs("owl:propertyDisjointWith"))
        tables = {iri("owl:AllDisjointClasses"): "disjoint", iri("owl:AllDisjointProperties"): "excludes"}
        for node, _, items in index.lists("owl:members owl:disjointUnionOf"):
            kinds = [tables[kind] for kind in index.of(node, "rdf:type") if kind in tables]
            for table in ["disjoint"] if index.of(node, "owl:disjointUnionOf") else kinds:
                yield from ((a, table, b) for a, b in permutations(items, 2))
