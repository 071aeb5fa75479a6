"""The quads that come and go together: the triples of a restriction, and an axiom with the notes on it."""

from collections.abc import Collection, Iterable, Mapping
from itertools import product
from typing import NamedTuple

from kgfuzzy.reading import blanks
from kgfuzzy.sources import ontologies
from kgfuzzy.sources.record import Record, Statement
from kgfuzzy.terms import BLANK, SUBCLASS, Quad, Triple, iri

ANNOTATED = SOURCE, _, TARGET = [iri(f"owl:annotated{end}") for end in ("Source", "Property", "Target")]


class Quads(NamedTuple):
    quads: set[Quad]
    whole_nodes: set[str]  # the blank nodes that no other quad has


def stating(record: Record, graphs: Mapping[Triple, str]) -> Quads:
    """What states each of these new triples in its graph. A link between classes takes a new restriction."""
    links, found = record.links_between_classes(graphs), Quads(set(), set())
    for triple, graph in graphs.items():
        node = f"{BLANK}{blanks.digest(['restriction', *triple])}>"
        found.quads.update((*t, graph) for t in (ontologies.restriction(triple, node) if triple in links else [triple]))
        found.whole_nodes.update([node] if triple in links else [])
    return found


def removing(record: Record, statements: Collection[Statement]) -> Quads:
    """What goes with these statements. An owl:Axiom that stayed behind would state its axiom again to an OWL parser."""
    quads = {(st.triple[0], SUBCLASS, st.restriction, st.graph) if st.restriction else st.quad for st in statements}
    nodes, loose = set[str](), {st.restriction for st in statements if st.restriction}
    gone = {quad[:3] for quad in quads} | {st.triple for st in statements}
    while notes := _notes_on(record, gone):
        nodes |= notes.keys()
        said = _quads_about(record, notes)
        quads |= said
        loose |= set().union(*notes.values())
        gone = {quad[:3] for quad in said if quad[1] not in ANNOTATED}
    triples = {quad[:3] for quad in quads}
    loose -= {o for s, p, o in record.referring(loose) if (s, p, o) not in triples}  # another class shares it
    return Quads(quads | _quads_about(record, loose), {node for node in nodes | loose if node.startswith(BLANK)})


def _notes_on(record: Record, triples: set[Triple]) -> dict[str, set[str]]:
    """Each node that annotates one of the triples, with the restrictions that it names. These may be copies."""
    if not triples or not record.mentions(SOURCE):
        return {}
    notes = record.about({s for s, p, _ in record.referring({s for s, _, _ in triples}) if p == SOURCE})
    targets = {st.triple[2] for said in notes.values() for st in said if st.triple[1] == TARGET}
    restrictions = record.restrictions(targets)
    found: dict[str, set[str]] = {}
    for note, said in notes.items():
        for s, p, o in product(*([st.triple[2] for st in said if st.triple[1] == end] for end in ANNOTATED)):
            if p == SUBCLASS and o in restrictions and (s, *restrictions[o]) in triples:
                found.setdefault(note, set()).add(o)
            elif (s, p, o) in triples:
                found.setdefault(note, set())
    return found


def _quads_about(record: Record, nodes: Iterable[str]) -> set[Quad]:
    return {statement.quad for said in record.about(list(nodes)).values() for statement in said}
