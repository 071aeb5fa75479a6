"""Takes files, an endpoint's graphs or the example in as sources."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kgfuzzy import example, reading
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.loading.sorting import sort
from kgfuzzy.loading.sources import ACCEPTED, SPLIT_SCOPE, Sources, name_of
from kgfuzzy.progress import bar, warn
from kgfuzzy.terms import BLANK, BUILT_IN

EXAMPLE = "example"
Row = dict[str, Any]


def listed(paths: Sequence[str | Path], split: Mapping[str, str | Path | None]) -> dict[Path, str | None]:
    """Each file once, with its role in a given split."""
    given = {role: path for role, path in split.items() if path}
    roles = {Path(path).resolve(): role for role, path in given.items()}
    if len(roles) < len(given):
        raise UsageError("--train, --valid and --test need different files.")
    found = {path.resolve(): path for path in reading.expand([*paths, *given.values()])}
    if not roles.keys() <= found.keys():
        raise UsageError("--train, --valid and --test each take one file, not a folder.")
    return {path: roles.get(resolved) for resolved, path in found.items()}


def from_files(
    stated: Sources, files: Mapping[Path, str | None], store: Path, base: str | None, skip_bad_lines: bool
) -> Iterator[Row]:
    with bar("Loading", len(files)) as advance:
        for path, given in files.items():
            name = name_of(path, store)
            role = given or stated.manifest.sources.get(name, {}).get("role")
            read = partial(reading.read, path, base=base, skip_bad_lines=skip_bad_lines)
            document = read(scope=(scope := stated.scope(name, in_split=any(files.values()))))
            if scope == SPLIT_SCOPE and not role and _has_anonymous_schema(document):
                document = read(scope=(scope := stated.scope(name, in_split=False)))
            for earlier in set(stated.having(role) if role else ()) - {name}:
                stated.withdraw(earlier)
            yield stated.state(name, document, scope, role)
            advance(detail=path.name)


def _has_anonymous_schema(document: reading.Document) -> bool:
    """Ontology editors number blank nodes from 1 in every file, so an ontology must not share those of a split."""
    return any(s.startswith(BLANK) for s, _, _ in sort(document.triples)["schema"])


def from_endpoint(stated: Sources, url: str, graphs: Sequence[str], timeout: float | None, own: bool) -> Row:
    from kgfuzzy.store.endpoint import copy
    from kgfuzzy.store.transport import shown

    graphs = sorted(graph.strip("<>") for graph in graphs)
    triples = copy(url, graphs, timeout, own=own)
    name = " ".join([shown(url), *graphs])
    return stated.state(name, reading.received(triples, name), name)


def from_example(stated: Sources) -> Row:
    if EXAMPLE not in stated.manifest.sources and stated.manifest.sources:
        raise KgfuzzyError("This dataset holds other data, which the example would mix with. Add --dataset example.")
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "example.ttl").write_text(example.turtle(), encoding="utf-8")
        return stated.state(EXAMPLE, reading.read(path, scope=EXAMPLE), EXAMPLE)


def leave_example(stated: Sources) -> None:
    """Someone who tried the example and then loads an unrelated graph does not want the two mixed."""
    others = stated.manifest.sources.keys() - {EXAMPLE, ACCEPTED}
    if EXAMPLE in stated.manifest.sources and others:
        own = {term for triple in stated.triples(EXAMPLE) for term in triple[:2] if not term.startswith(BUILT_IN)}
        if all(own.isdisjoint(triple) for name in others for triple in stated.triples(name)):
            stated.withdraw(EXAMPLE)
            warn("The example has left this dataset, to make way for your data.")
