"""Reasoning where classes are the content. `A p B` says that each A has some B, which is less than a fact would."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from operator import matmul
from typing import Any

import numpy as np
from scipy import sparse

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.preparing.index import Index
from kgfuzzy.reach import reachable
from kgfuzzy.sources import ontologies
from kgfuzzy.sources.ontologies import ENDS, is_name
from kgfuzzy.terms import SUBCLASS, TYPE, Triple, iri, iris

# These hold between individuals only. That each nucleus is part of a cell does not give each cell a nucleus.
BETWEEN_INDIVIDUALS = ENDS | iris("owl:inverseOf owl:propertyDisjointWith")
OF_INDIVIDUALS = iris(
    "owl:SymmetricProperty owl:AsymmetricProperty owl:IrreflexiveProperty owl:FunctionalProperty"
    " owl:InverseFunctionalProperty"
)


class ClassLinks:
    """The links of these predicates, under the axioms of the schema."""

    def __init__(self, linking: Collection[str], schema: set[Triple], facts: Iterable[Triple]) -> None:
        self.schema, self.index = schema, Index(schema)
        linking = set(linking)
        self.links = {triple for triple in facts if triple[1] in linking and is_name(triple[2])}
        self.predicates = {p for _, p, _ in self.links}
        index = self.index
        self.chains = [(q, [p]) for p, q in index.pairs("rdfs:subPropertyOf owl:equivalentProperty")]
        self.chains += [(p, [q]) for p, q in index.pairs("owl:equivalentProperty")]
        self.chains += [(p, [p, p]) for p in index.instances("owl:TransitiveProperty")]
        self.chains += [(p, steps) for p, _, steps in index.lists("owl:propertyChainAxiom") if steps]

    def schema_of_individuals(self, classes: Iterable[str]) -> set[Triple]:
        """The schema with the subclass links above these classes, less the axioms that would misread a link."""
        implied = defaultdict(list)
        for result, steps in self.chains:
            for step in steps:
                implied[step].append(result)
        reached = set().union(*(reachable(p, implied.__getitem__) for p in self.predicates))
        kept = {
            (s, p, o)
            for s, p, o in self.schema
            if not (p in BETWEEN_INDIVIDUALS and (s in reached or o in reached))
            and not (p == TYPE and o in OF_INDIVIDUALS and s in reached)
        }
        above: dict[str, list[str]] = defaultdict(list)
        for s, p, o in (*self.links, *self._defined()):
            above[s] += [o] if p == SUBCLASS else []
        above[""] = [*classes, *(o for _, p, o in kept if p in ENDS)]
        used = reachable("", above.__getitem__)
        return kept | {link for link in self.links if link[1] == SUBCLASS and link[0] in used}

    def entailed(self, facts: set[Triple], room: int) -> set[Triple]:
        """What the links among the facts imply: through subclasses at either end, sub-properties and chains."""
        given = [*(self.links & facts), *self._defined()]
        names = sorted({end for link in given for end in link[::2]})
        ids, pairs = {name: i for i, name in enumerate(names)}, defaultdict(list)
        for s, p, o in given:
            pairs[p].append((ids[s], ids[o]))
        shape = (len(names),) * 2
        held = {p: sparse.csr_array((np.ones(len(ends), bool), np.array(ends).T), shape) for p, ends in pairs.items()}

        def grow(p: str, more: Any) -> bool:
            before = held[p].nnz if p in held else 0
            held[p] = held[p] + more if p in held else more
            if sum(matrix.nnz for matrix in held.values()) > room:
                raise KgfuzzyError(
                    f"The links between classes imply over {room:,} others, the last by {p}. "
                    "Correct the links or the axioms, or use --ignore PREDICATE."
                )
            return held[p].nnz > before

        while SUBCLASS in held and grow(SUBCLASS, held[SUBCLASS] @ held[SUBCLASS]):
            pass
        for p in held.keys() - {SUBCLASS} if SUBCLASS in held else ():
            grow(p, held[SUBCLASS] @ held[p])
            grow(p, held[p] @ held[SUBCLASS])
        chains, is_growing = self._chains_to_predicates(), True
        while is_growing:
            usable = ((p, steps) for p, steps in chains if held.keys() >= set(steps))
            is_growing = sum(grow(p, reduce(matmul, (held[step] for step in steps))) for p, steps in usable) > 0
        found = {p: np.transpose(held[p].nonzero()).tolist() for p in self.predicates & held.keys()}
        triples = {(names[s], p, names[o]) for p, ends in found.items() for s, o in ends}
        return {(s, p, o) for s, p, o in triples - facts if s != o or p != SUBCLASS}

    def _chains_to_predicates(self) -> list[tuple[str, list[str]]]:
        """Those that can lead to a predicate of the links."""
        needs: dict[str, list[str]] = defaultdict(list)
        for result, steps in self.chains:
            needs[result] += steps
        needed = set().union(*(reachable(p, needs.__getitem__) for p in self.predicates))
        return [chain for chain in self.chains if chain[0] in needed]

    def _defined(self) -> Iterator[Triple]:
        """The links that equivalences and intersections state: `A = B and (p some C)` has two."""
        index, restrictions = self.index, ontologies.restrictions(self.schema)
        operands = {c: items for c, _, items in index.lists("owl:intersectionOf")}
        pairs = index.pairs("owl:equivalentClass rdfs:subClassOf") + [(c, c) for c in operands]
        for c, expression in pairs + [(d, c) for c, d in index.pairs("owl:equivalentClass")]:
            for part in reachable(expression, lambda d: operands.get(d, ())) - {c} if is_name(c) else ():
                if is_name(part) or part in restrictions:
                    yield (c, SUBCLASS, part) if is_name(part) else (c, *restrictions[part])

    def annotations(self, literal_predicates: Iterable[str]) -> set[str]:
        """The predicates that only annotate, such as who made a class. They inform, and are not predicted."""
        return {*literal_predicates, *self.index.instances("owl:AnnotationProperty"), iri("owl:deprecated")}
