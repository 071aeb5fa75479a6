"""What the search knows of each entity: its name, its classes and its fields."""

import re
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kgfuzzy import terms
from kgfuzzy.arrays import Array, distinct, grouped, incidence, positions_by_value
from kgfuzzy.duplicates.likeness import Words, name_words, words
from kgfuzzy.graph import values
from kgfuzzy.graph.view import View
from kgfuzzy.names import label_rank, labels_from, local
from kgfuzzy.terms import BLANK, MEMBER, Triple

EXACT_MATCH = terms.iri("skos:exactMatch")
NAME_PARTS = ("fullname", "givenname", "firstname", "forename", "middlename", "familyname", "lastname", "surname")
OTHER_NAMES = ("altlabel", "hiddenlabel", "alternatename")
MAPPINGS = ("exactmatch", "closematch", "seealso", "sameas")  # links that do not set their ends apart
CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
CODE = re.compile(r"[^\W\d_]\d+[^\W\d_]|^[^\W\d_]*[\W_]*\d[^\W_]*$|^[\da-f-]{8,}$")  # as in 3fa9c2, Q42 or id7
DIGITS, NUMBER, HOST = re.compile(r"\d+"), re.compile(r"-?\d{1,15}(\.\d+)?"), re.compile(r"<\w+:(?://)?([^/:]*)")
LONGEST = 300  # characters of a text that are compared
COUNTED = 10  # IRIs that differ only in their digits, from which on the digits are a mere counter


class Hop(NamedTuple):
    predicate: int
    is_inward: bool = False


@dataclass(frozen=True)
class Field:
    """The values that entities have by one predicate, or by one on a nameless node of their own, such as an address."""

    path: tuple[Hop, ...]
    holders: Array  # (n,) sorted
    terms: Array  # (n,)
    values: Array  # (n,) the first term of equal meaning
    is_key: bool  # declared: no two entities share a value
    is_functional: bool  # declared: no entity has two
    is_plain: bool  # its values are texts, whole numbers or IRIs of which nothing is said

    @cached_property
    def is_single(self) -> bool:
        """Whether nearly every entity has one value."""
        return not self.path[0].is_inward and len(self.holders) <= 1.1 * len(distinct(self.holders))

    @cached_property
    def identifies(self) -> bool:
        """Two holders are allowed for, since a graph may hold everything twice."""
        holders = np.bincount(grouped(self.values)[1])
        is_unique = len(holders) >= 10 and holders[holders <= 2].sum() >= 0.8 * len(self.values)
        return self.is_key or bool(self.is_plain and not self.path[0].is_inward and is_unique)


class Profiles:
    """Nodes are the graph's terms, and then its `parts`: names that owl:sameAs has merged, each with its own facts."""

    def __init__(self, view: View, parts: Mapping[str, Sequence[Triple]]) -> None:
        self.view, self.graph = view, (graph := view.graph)
        own = [triple for stated in parts.values() for triple in stated if triple[1] in graph.predicate_ids]
        # A value that is merged with its subject keeps its own name, or wrong links would vouch for themselves.
        inside = {o for s, _, o in own if o in graph.aliases and graph.ids.get(o) == graph.ids[s]}
        parts = dict.fromkeys(sorted(inside), ()) | dict(parts)
        self.terms = [*graph.terms, *parts]
        self.part_ids = {name: len(graph.terms) + i for i, name in enumerate(parts)}
        self.size = len(self.terms)
        self.whole = np.array([*range(len(graph.terms)), *(graph.ids[name] for name in parts)], np.int64)
        self.is_literal = graph.literal[self.whole]
        self.class_set = view.class_set[self.whole * (self.whole < graph.entities)]
        self.peer_group = view.peer_group_of_class_set[self.class_set]
        ids = ChainMap({name: self.part_ids[name] for name in inside}, graph.ids)
        of_parts = [(self.part_ids[s], graph.predicate_ids[p], ids[o]) for s, p, o in own if o in ids]
        self.facts = np.concatenate([view.facts, graph.descriptions, np.array(of_parts, np.int64).reshape(-1, 3)])
        self.roles = [local(p).lower().replace("_", "") + "/" * p.startswith(MEMBER) for p in graph.predicates]
        self.is_described = np.bincount(self.facts[:, 0], minlength=self.size) > 0
        self.is_described[: graph.entities] |= view.is_typed & ~self.is_literal[: graph.entities]
        self.labels = self._labels(labels_from(own))
        numbers: dict[Words, int] = {(): -1}
        self.name = np.full(self.size, -1)  # each node's place in `names`
        for node, label in self.labels.items():
            self.name[node] = numbers.setdefault(name_words(label[:LONGEST]), len(numbers) - 1)
        self.names = list(numbers)[1:]
        self.is_searched = ~self.is_literal & (np.arange(self.size) < graph.entities)

    def _labels(self, of_parts: Mapping[str, str]) -> dict[int, str]:
        """A label, or the parts of a person's name, or the words of the IRI."""
        graph = self.graph
        labelled = distinct(self._facts_of([label_rank(p) is not None for p in graph.predicates])[:, 0]).tolist()
        found = {}
        for node in labelled:
            if label := (graph.labels if node < graph.entities else of_parts).get(self.terms[node]):
                found[node] = label
        pieces = defaultdict(list)
        for s, p, o in self._facts_of([role in NAME_PARTS for role in self.roles]).tolist():
            pieces[s].append((NAME_PARTS.index(self.roles[p]), terms.lexical(self.terms[o])))
        found = {node: " ".join(text for _, text in sorted(own)) for node, own in pieces.items()} | found
        # Where a class has few labels for many members, they tell a category, and the IRIs may tell more.
        group = self.peer_group.tolist()
        members, labels = Counter(group[n] for n in found), Counter(g for g, _ in {(group[n], found[n]) for n in found})
        vague = {g for g in members if 3 * labels[g] < members[g]}
        described = np.flatnonzero(self.is_described).tolist()
        spelled = self._spelled([n for n in described if n not in found or group[n] in vague], found)
        renamed = Counter(group[node] for node in spelled if node in found)
        return found | {
            n: text for n, text in spelled.items() if n not in found or 2 * renamed[group[n]] > members[group[n]]
        }

    def _spelled(self, nodes: Sequence[int], labelled: Iterable[int]) -> dict[int, str]:
        """The local names that are words, and no codes or counters."""
        wholes = {self.terms[node] for node in labelled}  # a fragment of their IRI names an aspect, such as `#birth`
        texts = {
            node: text
            for node in nodes
            if not self.terms[node].startswith(BLANK) and not CODE.search(text := local(self.terms[node]))
            if self.terms[node].partition("#")[0] + ">" not in wholes
        }
        stems = {node: DIGITS.sub("", text) for node, text in texts.items()}
        counts = Counter(stems.values())
        return {node: CAMEL_CASE.sub(" ", texts[node]) for node, stem in stems.items() if counts[stem] < COUNTED}

    def _facts_of(self, is_wanted: Sequence[bool]) -> Array:
        """Those of these predicates that have a literal."""
        return self.facts[np.array(is_wanted, bool)[self.facts[:, 1]] & self.is_literal[self.facts[:, 2]]]

    def node(self, name: str) -> int | None:
        """The node with the facts that are stated under this very name, if there are any."""
        node = self.part_ids.get(name, None if name in self.graph.aliases else self.graph.ids.get(name))
        return node if node is not None and self.is_described[node] else None

    @cached_property
    def is_naming(self) -> list[bool]:
        named = zip(self.graph.predicates, self.roles)
        return [label_rank(p) is not None or role in OTHER_NAMES for p, role in named]

    @cached_property
    def all_names(self) -> Any:
        """Sparse (nodes, terms): the labels in every language, and the alternative ones."""
        facts = self._facts_of(self.is_naming)
        return incidence(np.stack([facts[:, 0], self.meaning(facts[:, 2])], 1), (self.size, self.size)).sign()

    @cached_property
    def links(self) -> Array:
        """The sorted pairs, as in `candidates.py`, that a fact joins."""
        is_telling = np.array([role not in MAPPINGS for role in self.roles], bool)
        s, _, o = self.facts[is_telling[self.facts[:, 1]] & ~self.is_literal[self.facts[:, 2]]].T
        return distinct(np.minimum(s, o) * self.size + np.maximum(s, o))

    @cached_property
    def clashing(self) -> Any:
        """Sparse (class sets, class sets): which have disjoint classes."""
        classes = self.view.classes
        return (classes @ self.view.taxonomy.disjoint @ classes.T).tocsr()

    def iri_words(self, node: int) -> Words:
        return name_words(CAMEL_CASE.sub(" ", local(self.terms[node])))

    def text(self, term: int) -> str:
        return " ".join(words(terms.lexical(self.terms[term])[:LONGEST]))

    def meaning(self, used: Array) -> Array:
        """For each term the first of them that says the same, up to datatype, language, case and punctuation."""
        found, first = np.arange(self.size), dict[str | float, int]()
        for term in distinct(used[self.is_literal[used]]).tolist():
            text = terms.lexical(self.terms[term])
            found[term] = first.setdefault(float(text) if NUMBER.fullmatch(text) else _folded(text), term)
        return found[used]

    @cached_property
    def fields(self) -> list[Field]:
        """Predicates with the same local name are one field, since two sources seldom share a vocabulary."""
        is_name = np.array([naming or role in NAME_PARTS for naming, role in zip(self.is_naming, self.roles)], bool)
        facts = self.facts[~(is_name[self.facts[:, 1]] & self.is_literal[self.facts[:, 2]])]
        facts = self._without_twins(facts)
        first: dict[str, int] = {}
        facts[:, 1] = np.array([first.setdefault(role, p) for p, role in enumerate(self.roles)], int)[facts[:, 1]]
        s, _, o = facts.T
        has_facts = np.bincount(self.facts[:, 0], minlength=self.size) > 0
        is_owned = (np.bincount(o[s < self.graph.entities], minlength=self.size) == 1) & has_facts & (self.name < 0)
        owner, by = np.zeros((2, self.size), np.int64)
        owning = facts[is_owned[o] & (s < self.graph.entities)]
        owner[owning[:, 2]], by[owning[:, 2]] = owning[:, 0], owning[:, 1]
        found: list[Field] = []
        for p, at in positions_by_value(facts[:, 1]):
            subjects, objects = s[at], o[at]
            is_link = ~self.is_literal[objects] & (subjects < self.graph.entities)
            found += self._fields((Hop(p),), subjects[~is_owned[objects]], objects[~is_owned[objects]])
            found += self._fields((Hop(p, True),), objects[is_link], subjects[is_link])
            is_lifted = is_owned[subjects] & ~is_owned[objects] & (owner[subjects] != objects)
            nodes, objects = subjects[is_lifted], objects[is_lifted]
            for q, own in positions_by_value(by[nodes]):
                found += self._fields((Hop(q), Hop(p)), owner[nodes[own]], objects[own])
        return found

    def _without_twins(self, facts: Array) -> Array:
        """Of two predicates that repeat each other, the one with the longer lists is restated as the other."""
        sizes = self.graph.complete.sizes.reshape(-1, 2, 2)
        lengths = sizes[:, 0, 0] / np.maximum(sizes[:, 1, 1], 1)
        twins = {(p, q, bool(flipped), bool(declared)) for p, q, flipped, declared in self.graph.twins.tolist()}
        for p, q, is_reversed, is_declared in sorted(twins):
            if p != q and (not is_declared or (q, p, is_reversed, True) in twins):
                kept, dropped = sorted((p, q), key=lambda each: (lengths[each], each))
                at = np.flatnonzero(facts[:, 1] == dropped)
                facts[at] = facts[at, :: -1 if is_reversed else 1]
                facts[at, 1] = kept
        return facts[~self.is_literal[facts[:, 0]]]

    def _fields(self, path: tuple[Hop, ...], holders: Array, used: Array) -> Iterator[Field]:
        """One field; or where the values are outside identifiers, one for each host that issues them."""
        if len(holders) < 2:
            return
        predicate, is_inward = self.graph.predicates[path[-1].predicate], path[-1].is_inward
        declared = self._declared.get(predicate, set()) if len(path) == 1 else set()
        is_key = ("functional" if is_inward else "inverse-functional") in declared
        is_key |= not is_inward and ("key" in declared or predicate == EXACT_MATCH)
        is_functional = ("inverse-functional" if is_inward else "functional") in declared
        is_outside = ~self.is_described[used] & ~self.is_literal[used]
        host = np.zeros(len(used), np.int64)
        if is_outside.mean() > 0.5 and len(holders) > 1.1 * len(distinct(holders)):
            hosts: dict[str, int] = {}
            found = (HOST.match(self.terms[term]) for term in used.tolist())
            host = np.array([hosts.setdefault(match[1] if match else "", len(hosts)) for match in found])
        for _, at in positions_by_value(host):
            meanings = self.meaning(used[at])
            single = np.unique(holders[at] * self.size + meanings, return_index=True)[1]
            sample = [self.terms[term] for term in used[at[:: max(len(at) // 20, 1)]].tolist()]
            is_plain = bool(is_outside[at].all()) or 2 * sum(map(_may_identify, sample)) > len(sample)
            if len(single) > 1:
                kept = at[single]
                yield Field(path, holders[kept], used[kept], meanings[single], is_key, is_functional, is_plain)

    @cached_property
    def _declared(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for axiom in self.graph.constraints:
            if axiom.form != "key" or len(axiom.options) == 1:
                found[axiom.options[0] if axiom.form == "key" else axiom.predicate or ""].add(axiom.form)
        return found


def _folded(text: str) -> str:
    found = words(text)
    return "-" * text.startswith("-") + "".join(found) if found else text


def _may_identify(term: str) -> bool:
    """Dates and measurements coincide by chance."""
    return terms.is_literal(term) and terms.datatype(term) in (*values.TEXTS, *terms.iris("xsd:integer xsd:anyURI"))
