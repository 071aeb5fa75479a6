"""What the sources state about identity, which the arrays lack."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from kgfuzzy.reach import reachable
from kgfuzzy.sources.record import Record
from kgfuzzy.store.base import Graphs
from kgfuzzy.store.manifest import Manifest
from kgfuzzy.terms import SAME_AS, Triple, by_value, iri, iris, is_literal

DIFFERENT, ALL_DIFFERENT, FIRST, REST = map(iri, ("owl:differentFrom", "owl:AllDifferent", "rdf:first", "rdf:rest"))
MEMBERS = iris("owl:distinctMembers owl:members")
Stated = tuple[set[Triple], list[list[str]], dict[str, list[Triple]]]


def stated(graphs: Graphs, manifest: Manifest, aliases: Mapping[str, str]) -> Stated:
    """The owl:sameAs links; the lists of names that differ; and where merged names each have facts, those facts."""
    record = Record(graphs, manifest)
    links = {link for link in record.with_predicates([SAME_AS]) if not is_literal(link[2])}
    described = (
        {s for s, _, _ in graphs.triples("aside:alias") if s in aliases} if aliases and manifest.sources else set()
    )
    about = record.about(described | {aliases[name] for name in described})
    parts = {
        name: sorted(set(by_value(found.triple for found in about[name] if found.triple[1] != SAME_AS).values()))
        for name in sorted(about)
    }
    said = record.with_predicates([DIFFERENT, *MEMBERS, FIRST, REST] if record.mentions(ALL_DIFFERENT) else [DIFFERENT])
    return links, list(distinct_lists(said)), {name: facts for name, facts in parts.items() if facts}


def distinct_lists(triples: Collection[Triple]) -> Iterator[list[str]]:
    """By owl:differentFrom and owl:AllDifferent."""
    cells: dict[str, dict[str, list[str]]] = {FIRST: defaultdict(list), REST: defaultdict(list)}
    for s, p, o in triples:
        if p in cells:
            cells[p][s].append(o)
    for s, p, o in sorted(triple for triple in triples if triple[1] == DIFFERENT or triple[1] in MEMBERS):
        if p == DIFFERENT:
            yield [s, o]
        else:
            yield sorted(member for cell in reachable(o, cells[REST].__getitem__) for member in cells[FIRST][cell])
