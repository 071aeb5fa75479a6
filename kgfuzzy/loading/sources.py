"""Sources: who stated each triple. Stating a source again replaces what it said before."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count, product
from pathlib import Path
from typing import Any

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.loading.sorting import sort
from kgfuzzy.names import Names, more_prefixes
from kgfuzzy.progress import warn
from kgfuzzy.reading import Document
from kgfuzzy.store.base import Graphs, Manifest
from kgfuzzy.terms import Triple

ACCEPTED = "accepted"  # the source of the facts that a review accepted
SPLIT_SCOPE = "split"  # of the blank nodes that the files of a given split share
SPLIT = ("train", "valid", "test")
ASIDE = tuple(f"aside:{reason}" for reason in ("annotation", "alias", "link", "list", "ignored", "dropped", "rejected"))
STATED = ("schema", "types", "identity", *SPLIT, *ASIDE)
FACTS = (*SPLIT, "aside:ignored", "aside:dropped")
DERIVED = ("axioms", "inferred", "inferred:train", "kinds", "kinds:train")


class Sources:
    """Changes to a dataset's sources within one writing step. `settle` brings the other parts in line."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs, self.manifest = graphs, graphs.manifest()
        self.held: dict[str, set[Triple]] = {}
        self.changed = False

    def triples(self, name: str) -> set[Triple]:
        if name not in self.held:
            known = name in self.manifest.sources
            self.held[name] = set(self.graphs.triples(part(name))) if known else set()
        return self.held[name]

    def scope(self, name: str, in_split: bool) -> str:
        """What tells a source's blank nodes from all others. It leaves out the folder, so a moved file keeps them."""
        if in_split:
            return SPLIT_SCOPE
        if name in self.manifest.sources:
            return self.manifest.sources[name]["scope"]
        taken = {source["scope"] for source in self.manifest.sources.values()}
        return next(scope for n in count() if (scope := f"{Path(name).name}#{n}") not in taken)

    def state(self, name: str, document: Document, scope: str, role: str | None = None) -> dict[str, Any]:
        """Make the source say exactly this. Returns a row that tells what changed."""
        before, after = self.triples(name), document.triples
        added, removed = after - before, before - after
        self.graphs.remove(part(name), removed)
        self.graphs.add(part(name), added)
        invalid = [(terms.iri("kg:dataset"), terms.iri("kg:invalid"), terms.literal(line)) for line in document.invalid]
        self.graphs.replace(f"{part(name)}:invalid", invalid)
        for line in document.invalid[:5]:
            warn(f"{name}: set aside for an invalid IRI: {line}")
        self.changed |= bool(added or removed) or role != self.manifest.sources.get(name, {}).get("role")
        self.manifest.sources[name] = {"triples": len(after), "role": role, "scope": scope}
        self.manifest.prefixes = more_prefixes(self.manifest.prefixes | document.prefixes, ())
        self.held[name] = after
        counts = {"triples": len(after), "added": len(added), "removed": len(removed)}
        return {"source": name, **counts, "invalid": len(invalid), "skipped_lines": document.skipped_lines}

    def withdraw(self, name: str) -> None:
        self.graphs.clear(part(name))
        self.graphs.clear(f"{part(name)}:invalid")
        del self.manifest.sources[name]
        self.changed = True

    def having(self, role: str) -> list[str]:
        return [name for name, source in self.manifest.sources.items() if source["role"] == role]

    def parts(self) -> dict[str, set[Triple]]:
        """Every stated triple in the part where it lies before curation. A given split is kept."""
        stated = self._union(self.manifest.sources)
        parts = sort(stated)
        rejected = stated & set(self.graphs.triples("rejected"))
        parts = {name: triples - rejected if rejected else triples for name, triples in parts.items()}
        facts = parts.pop("facts")
        train, valid, test = (self._union(self.having(role)) for role in SPLIT)
        parts["valid"], parts["test"] = (valid & facts) - train, (test & facts) - train - valid
        facts -= parts["valid"] | parts["test"]
        return parts | {"train": facts, "aside:rejected": rejected}

    def settle(self) -> None:
        """Sort the stated triples into their parts if any changed, and forget what was derived from the old ones."""
        if self.changed:
            parts = self.parts()
            for name in STATED:
                self.graphs.replace(name, parts.get(name, ()))
            forget(self.graphs, self.manifest)
            vocabulary = {p for _, p, _ in parts["train"]} | {c for _, _, c in parts["types"]}
            individuals = {s for name in ("types", "train") for s, _, _ in parts[name]}
            self.manifest.prefixes = more_prefixes(more_prefixes(self.manifest.prefixes, vocabulary), individuals, 100)
            _warn_of_imports(parts["schema"])
            given = self._union(self.having("valid")), self._union(self.having("test"))
            if repeated := len((given[0] | given[1]) & parts["train"]) + len(given[1] & parts["valid"]):
                warn(f"{repeated:,} held-out facts also stand in an earlier part of the split, and count only there.")
        self.graphs.record(self.manifest)

    def _union(self, names: Iterable[str]) -> set[Triple]:
        sets = [self.triples(name) for name in names]
        return sets[0] if len(sets) == 1 else set().union(*sets)


def part(name: str) -> str:
    """The part that holds a source's triples."""
    return f"source:{name if name == ACCEPTED else hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}"


def name_of(path: Path, store: Path) -> str:
    """A file's name as a source: relative to the store's parent if it lies there, so both can move together."""
    path, project = path.resolve(), store.resolve().parent
    return (path.relative_to(project) if path.is_relative_to(project) else path).as_posix()


def find(manifest: Manifest, given: str, store: Path) -> str:
    """The source that a user means by its name, its path or its file name."""
    for name in (given, name_of(Path(given), store)):
        if name in manifest.sources:
            return name
    matches = [name for name in manifest.sources if Path(name).name == given]
    if len(matches) != 1:
        raise KgfuzzyError(f"No single source is named '{given}'. The sources are: {', '.join(manifest.sources)}.")
    return matches[0]


def stating(
    graphs: Graphs, manifest: Manifest, triples: Iterable[Triple], aliases: Mapping[str, str]
) -> list[list[str]]:
    names = {graphs.graph(part(name)): name for name in manifest.sources}
    spellings = defaultdict(list)
    for alias, name in aliases.items():
        spellings[name].append(alias)

    def holders(s: str, p: str, o: str) -> set[str]:
        ends = product([s, *spellings[s]], [o, *spellings[o]]) if names else ()
        return {
            names[graph]
            for s, o in ends
            for (graph,) in graphs.rows("stated-in", graphs=list(names), subject=s, predicate=p, object=o)
        }

    return [sorted(holders(*triple)) for triple in triples]


def predicates(graphs: Graphs, manifest: Manifest, texts: Iterable[str]) -> tuple[str, ...]:
    """The predicates that a user means by these texts. An empty text means none."""
    known = {row[0] for row in graphs.rows("relations", graphs=[*FACTS, "identity"])}
    texts = [texts] if isinstance(texts, str) else texts
    return tuple(Names(manifest.prefixes).resolve(text, known, "predicate") for text in texts if text)


def forget(graphs: Graphs, manifest: Manifest) -> None:
    for name in DERIVED:
        graphs.clear(name)
    manifest.prepared = None


def _warn_of_imports(schema: set[Triple]) -> None:
    imports, version, ontology = map(terms.iri, ("owl:imports", "owl:versionIRI", "owl:Ontology"))
    supplied = {(o if p == version else s)[:-1].rstrip("/#") for s, p, o in schema if p == version or o == ontology}
    if missing := sorted({o for _, p, o in schema if p == imports and o[:-1].rstrip("/#") not in supplied}):
        warn(f"No loaded file supplies the import {', '.join(missing)}. Nothing is fetched: load it to use its axioms.")
