"""A table's prefixed names become IRIs as soon as an RDF file of the dataset declares their prefix."""

from dataclasses import replace
from itertools import chain
from typing import Any

from kgfuzzy import terms
from kgfuzzy.reading import Document
from kgfuzzy.reading.tables.values import PREFIXED, expanded, prefixed_names
from kgfuzzy.sources import parts, record
from kgfuzzy.sources.changes import Sources
from kgfuzzy.store.manifest import Source


def state(
    sources: Sources, name: str, document: Document, source: Source, renamed_from: str | None = None
) -> dict[str, Any]:
    """As `Sources.state`, with the names expanded that can be."""
    prefixes = _declared(sources) | document.prefixes
    found = {term: match[1] for term in document.prefixed_names if (match := PREFIXED.search(term))}
    if iris := {term: expanded(term, prefixes) for term, prefix in found.items() if prefix in prefixes}:
        quads = {(iris.get(s, s), iris.get(p, p), iris.get(o, o), graph) for s, p, o, graph in document.quads}
        document = replace(document, quads=quads)
    still_open = sorted(set(found.values()) - prefixes.keys())
    source = replace(source, prefixes=document.prefixes, open_prefixes=still_open)
    return sources.state(name, document, source, renamed_from)


def expand_earlier_tables(sources: Sources) -> None:
    """State again each table that was loaded before the file that declares one of its prefixes."""
    declared = _declared(sources)
    for name, source in list(sources.manifest.sources.items()):
        if declared.keys() & source.open_prefixes:
            spellings = set(sources.graphs.triples(parts.spellings_of(name)))
            quads = {
                quad for _, quad in record.restored(record.Stored(sources.triples(name), spellings, source.usual_graph))
            }
            names = prefixed_names(set(chain.from_iterable(quads)))
            invalid = sorted(terms.lexical(line) for _, _, line in sources.graphs.triples(parts.invalid_of(name)))
            state(sources, name, Document(quads, source.prefixes, invalid, prefixed_names=names), source)


def _declared(sources: Sources) -> dict[str, str]:
    """Where files disagree, the one whose name comes first decides."""
    last_first = sorted(sources.manifest.sources.items(), reverse=True)
    return {prefix: iri for _, source in last_first for prefix, iri in source.prefixes.items()}
