"""Curation: which facts the model sees and in what form."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from kgfuzzy import terms
from kgfuzzy.preparing.closure import JOIN_LIMIT
from kgfuzzy.reach import reachable
from kgfuzzy.statistics.relations import Relation, Twin
from kgfuzzy.terms import BLANK, MEMBER, SAME_AS, Triple, iri

Parts = dict[str, set[Triple]]
FIRST, REST = iri("rdf:first"), iri("rdf:rest")
POSITION = re.compile(re.escape(iri("rdf:_")[:-1]) + r"\d+>")


def set_aside(parts: Parts, reason: str, triples: set[Triple], source: str = "train") -> None:
    parts[source] -= triples
    parts[f"aside:{reason}"] |= triples


def flatten_lists(parts: Parts) -> None:
    """Replace each RDF list or container by direct links from its owner to its members."""
    facts = parts["train"]
    structural = {p for p in {p for _, p, _ in facts} if p in (FIRST, REST) or POSITION.fullmatch(p)}
    if not structural:
        return
    structure = {triple for triple in facts if triple[1] in structural}
    members: dict[str, list[str]] = defaultdict(list)
    rest: dict[str, list[str]] = defaultdict(list)
    for cell, p, o in structure:
        (rest if p == REST else members)[cell].append(o)
    owners = {triple for triple in facts - structure if triple[2] in members}
    linked = {cell for cells in rest.values() for cell in cells} | {head for _, _, head in owners}
    heads = [(s, f"{MEMBER}{quote(p[1:-1], safe=':/#')}>", head) for s, p, head in owners]
    heads += [(head, iri("rdfs:member"), head) for head in members.keys() - linked]
    set_aside(parts, "list", structure | owners)
    for owner, link, head in heads:
        cells = reachable(head, rest.__getitem__)
        facts.update((owner, link, member) for cell in cells for member in members[cell])


def merge_aliases(parts: Parts) -> dict[str, str]:
    """Restate facts under one name for each group that stated owl:sameAs links join. Returns alias -> that name."""
    links = {triple for triple in parts["identity"] if triple[1] == SAME_AS and not terms.is_literal(triple[2])}
    if not links:
        return {}
    neighbours = defaultdict(set)
    for s, _, o in links:
        neighbours[s].add(o)
        neighbours[o].add(s)
    uses = Counter(term for s, _, o in parts["train"] | parts["types"] for term in (s, o) if term in neighbours)
    names: dict[str, str] = {}
    work = 0
    for name in sorted(neighbours, key=lambda term: (term.startswith(BLANK), -uses[term], term)):
        if name not in names:
            seen = reachable(name, neighbours.__getitem__)
            names |= dict.fromkeys(seen, name)
            work += len(seen) ** 3
    if work > JOIN_LIMIT:  # as in DBpedia: links to other graphs' names, about which nothing else is said
        outward = {link for link in links if any(not uses[end] and len(neighbours[end]) == 1 for end in link[::2])}
        set_aside(parts, "link", outward, "identity")
    aliases = {alias: name for alias, name in names.items() if alias != name}
    moved = {triple for triple in parts["train"] if triple[0] in aliases or triple[2] in aliases}
    set_aside(parts, "alias", moved)
    restated = {(aliases.get(s, s), p, aliases.get(o, o)) for s, p, o in moved}
    parts["train"] |= restated
    parts["aside:rejected"] -= restated  # rejected under one name, but still stated under another
    return aliases


def dropped(relations: Sequence[Relation], pairs: Iterable[Twin]) -> set[str]:
    """The paper's curation: the smaller relation of each inverse or duplicate pair goes (section 5.2)."""
    sizes = {relation.predicate: (relation.facts, relation.predicate) for relation in relations}
    return {min(p, q, key=sizes.__getitem__) for p, q, _ in pairs if p != q and p in sizes and q in sizes}
