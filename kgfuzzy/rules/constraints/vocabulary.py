"""Terms that should not be used: deprecated ones, and likely typos. Both bring their correction."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kgfuzzy import terms
from kgfuzzy.arrays import Array
from kgfuzzy.graph.directions import Direction
from kgfuzzy.graph.glossary import REPLACED_BY, REPLACES, is_deprecating
from kgfuzzy.graph.triples import IS_A, spelled
from kgfuzzy.names import local
from kgfuzzy.reach import reachable
from kgfuzzy.rules.constraints.base import Constraint, Links, Triples, Violations
from kgfuzzy.rules.rule import Reason, Step
from kgfuzzy.terms import Triple, iris

# Links that speak about a deprecated term, and do not use it.
MENTIONING = {REPLACES, *REPLACED_BY, "<http://www.geneontology.org/formats/oboInOwl#consider>"} | iris(
    "rdfs:seeAlso skos:exactMatch skos:closeMatch skos:historyNote skos:changeNote"
)
MENTIONING |= {f"<http://xmlns.com/foaf/0.1/{name}>" for name in ("topic", "primaryTopic")}
OBO_ID = re.compile(r"([A-Za-z]+)[:_](\w+)")
RARER = 5  # a typo has at most this fraction of the uses of a term that only its uses make known
FEW = 3  # uses, up to which a term is rare beside a defined one
SHORTEST = 4  # letters of a word that differs, below which it is a code, as in `axisX` and `axisY`
WORDS = re.compile(r"\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
STANDARDS = ("RDF", "RDFS", "OWL", "SKOS", "DC", "DCTERMS", "DCAT", "FOAF", "ORG", "PROV", "SOSA", "TIME", "VOID")
STANDARD_HOSTS = re.compile(r"<https?://(www\.w3\.org|purl\.org|xmlns\.com|rdfs\.org)/")


class OfTerm(Constraint):
    bars_suggestion = True

    @property
    @abstractmethod
    def better(self) -> Mapping[str, str | None]:
        """Each term that should not be used, with the one that belongs in its place."""

    def using(self, links: Links, head: Step, **details: Any) -> Violations:
        everything, cases = np.ones(len(links.positions), bool), len(self.ontology.stated.keys)
        return self.broken(links, everything, head, cases=cases, correction=self._corrected, **details)

    def predicates_and_classes(self, triples: Triples) -> Iterator[Violations]:
        """A rule for each of them."""
        graph = self.graph
        for term, better in self.better.items():
            head = Step("not-term", (term, better) if better else (term,))
            if links := triples.by_predicate.get(graph.predicate_ids.get(term, len(graph.predicates))):
                yield self.using(links, head)
            if term in graph.class_ids and (typed := triples.by_predicate.get(IS_A)):
                yield self.using(typed.at(typed.objects == graph.class_ids[term]), head)

    def _corrected(self, triple: Array) -> Triple | None:
        s, p, o = spelled(self.graph, triple)
        predicate, object_ = self.better.get(p, p), self.better.get(o, o)
        return (s, predicate, object_) if predicate and object_ and object_ != s else None


class Deprecated(OfTerm):
    """What is said of a deprecated entity is no finding, but no more is suggested."""

    name, exception_odds = "deprecated", 1e-9

    def violations(self, triples: Triples) -> Iterator[Violations]:
        if self.better:
            yield from self.predicates_and_classes(triples)
            s, p, o = triples.array.T
            mentioning = [self.graph.predicate_ids[term] for term in MENTIONING & self.graph.predicate_ids.keys()]
            is_of, is_to = self.entities[s], (p != IS_A) & self.entities[o * (p != IS_A)]
            is_use = is_to & ~is_of & ~np.isin(p, mentioning)
            is_use[is_use] = ~self._is_stated_by_object(triples.array[is_use])
            mask = np.where(self.ontology.stated.contains(triples.array), is_use, is_of | is_to)
            yield self.using(Links(np.arange(len(s)), s, o).at(mask), Step("not-term"), grounds=self._replacement)

    def _is_stated_by_object(self, links: Array) -> Array:
        """Whether each only repeats what is said of its object, as skos:narrower repeats skos:broader."""
        found = np.zeros(len(links), bool)
        for p, q, is_reversed, is_declared in self.graph.twins.tolist():
            if is_reversed and is_declared and len(at := np.flatnonzero(links[:, 1] == p)):
                found[at] |= self.ontology.stated.contains(Direction.to_objects(q).facts(links[at, 2], links[at, 0]))
        return found

    def _replacement(self, triple: Array) -> list[Reason]:
        better = self.better.get(term := self.graph.terms[triple[2]])
        return [Reason("replaced", entity=term, words=(better,))] if better else []

    @cached_property
    def entities(self) -> Array:
        """(terms,) which are deprecated."""
        return np.array([term in self.better for term in self.graph.terms], bool)

    @cached_property
    def better(self) -> dict[str, str | None]:
        """A replacement is followed to the one current term."""
        graph = self.graph
        telling = [i for i, p in enumerate(graph.predicates) if is_deprecating(p) or p in (REPLACES, *REPLACED_BY)]
        facts = self.ontology.facts.array
        deprecated = self.ontology.declared("owl:DeprecatedClass") | self.ontology.declared("owl:DeprecatedProperty")
        successors = defaultdict(set)
        for s, p, o in (*graph.declarations, *map(graph.triple, facts[np.isin(facts[:, 1], telling)].tolist())):
            s, o = graph.aliases.get(s, s), graph.aliases.get(o, o)
            if is_deprecating(p) and terms.is_literal(o) and terms.lexical(o).lower() in ("true", "1"):
                deprecated.add(s)
            elif p in REPLACED_BY and s != o:
                deprecated.add(s)
                successors[s].update(_named(o))
            elif p == REPLACES:
                successors[o].add(s)
        found = {}
        for term in sorted(deprecated):
            current = reachable(term, lambda old: successors[old] if old in deprecated else ()) - deprecated
            found[term] = current.pop() if len(current) == 1 else None
        return found


def _named(term: str) -> list[str]:
    """The IRI that a replacement stands for. OBO files also give it as a text, such as "GO:0005575"."""
    if not terms.is_literal(term):
        return [term]
    found = OBO_ID.fullmatch(terms.lexical(term))
    return [f"<http://purl.obolibrary.org/obo/{found[1]}_{found[2]}>"] if found else []


class Typo(OfTerm):
    """A predicate or class that is rare, is not defined, and is an edit or a letter case away from a known one."""

    name, origin, exception_odds = "typo", "learned", 0.1

    def violations(self, triples: Triples) -> Iterator[Violations]:
        yield from self.predicates_and_classes(triples)

    @cached_property
    def better(self) -> dict[str, str | None]:
        graph, ontology = self.graph, self.ontology
        predicates = {graph.predicates[p]: len(links.positions) for p, links in ontology.stated_by_predicate.items()}
        members = np.bincount(self.view.class_triples[:, 2], minlength=len(graph.classes)).tolist()
        classes = {c: uses for c, uses in zip(graph.classes, members) if uses}
        defined = set(graph.defined)
        found: dict[str, str | None] = {}
        for uses, others, is_class in ((predicates, classes, False), (classes, predicates, True)):
            suspects = [term for term in uses if term not in defined and not term.startswith(terms.MEMBER)]
            standard = _standard_terms() if any(map(STANDARD_HOSTS.match, suspects)) else frozenset()
            # An unused term is taken for a class by its capital letter.
            unused = {term for term in (defined | standard) - others.keys() if local(term)[:1].isupper() == is_class}
            known = defined | standard
            found |= _typos([term for term in suspects if term not in standard], uses, unused, known)
        return found


def _typos(suspects: list[str], uses: Mapping[str, int], unused: set[str], defined: Collection[str]) -> dict[str, str]:
    """For each suspect that is a typo, the most used term that it may stand for."""
    candidates = sorted(unused | {term for term in uses if term in defined or uses[term] >= RARER})
    folded, found = [term.casefold() for term in candidates], {}
    for term in suspects:
        near = process.extract(term.casefold(), folded, scorer=OSA.distance, score_cutoff=1, limit=None)
        meant = [
            other
            for other in (candidates[i] for *_, i in near)
            if other != term and _is_slip(term, other)
            if uses[term] * RARER <= uses.get(other, 0) or (other in defined and uses[term] <= FEW)
        ]
        if meant:
            found[term] = max(meant, key=lambda other: uses.get(other, 0))
    return found


def _is_slip(term: str, other: str) -> bool:
    """Names that differ in a number or a short code, as P31 and P32 do, are meant to differ."""
    if term.casefold() == other.casefold():
        return True
    words, other_words = (set(WORDS.findall(each)) for each in (term, other))
    differing = words ^ other_words
    return not any(word.isdecimal() for word in differing) and max(map(len, differing), default=SHORTEST) >= SHORTEST


@cache
def _standard_terms() -> frozenset[str]:
    from rdflib import namespace

    return frozenset(f"<{term}>" for name in STANDARDS for term in dir(getattr(namespace, name)))
