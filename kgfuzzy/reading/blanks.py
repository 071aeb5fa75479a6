"""Gives blank nodes IRIs that are the same on every read."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from graphlib import TopologicalSorter
from hashlib import blake2b
from pathlib import Path
from sys import intern

from kgfuzzy.reading import streams
from kgfuzzy.terms import BLANK, Triple

_RANDOM = "[a-f][0-9a-f]{19,31}"  # the labels that pyoxigraph makes up
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|<(?!<)[^>]*>|<<|_:\S+')


def skolemised(triples: set[Triple], scope: str) -> set[Triple]:
    """The triples with each blank node replaced by an IRI made from the scope and its label."""
    blank = [triple for triple in triples if has_blank(triple)]
    return triples.difference(blank).union(_replaced(blank, _by_label(_labels(blank), scope)))


def from_file(triples: list[Triple], scope: str, path: Path) -> list[Triple]:
    """Like `skolemised`, but the nodes that have no label in the file are named from their content."""
    labels = _labels(triples)
    anonymous = _unwritten({label for label in labels if re.fullmatch(f"_:{_RANDOM}", label)}, path)
    names = _by_label(labels - anonymous, scope)
    return _replaced(triples, names | _by_content(triples, anonymous, _digest([scope, path.name])))


def has_blank(triple: Triple) -> bool:
    s, _, o = triple
    return s[0] == "_" or o[0] == "_" or (o[1] == "<" and bool(_inside(o)))


def _inside(term: str) -> list[str]:
    if term.startswith("<<"):
        return [token for token in _TOKEN.findall(term) if token[0] == "_"]
    return [term] if term[0] == "_" else []


def _labels(triples: Iterable[Triple]) -> set[str]:
    return {label for s, _, o in triples for label in _inside(s) + _inside(o)}


def _unwritten(labels: set[str], path: Path) -> set[str]:
    """The labels that the file does not spell out. One that Oxigraph wrote has labels that look made up."""
    with streams.binary(path) as stream:
        window = b""
        while labels and (chunk := stream.read(streams.CHUNK)):
            window = window[-40:] + chunk
            labels -= {f"_:{label.decode()}" for label in re.findall(f"[:\"']({_RANDOM})".encode(), window)}
    return labels


def _digest(parts: Iterable[object]) -> str:
    return blake2b(ascii(list(parts)).encode(), digest_size=16).hexdigest()


def _by_label(labels: Iterable[str], scope: str) -> dict[str, str]:
    return {label: f"{BLANK}{_digest([scope, label])}>" for label in labels}


def _by_content(triples: list[Triple], anonymous: Collection[str], salt: str) -> dict[str, str]:
    """Names each node by all that it holds and by what holds it. Nodes that agree in both are numbered.

    Without labels there can be no cycle, so one pass up the nesting and one pass down are enough.
    """
    around: dict[str, list[Triple]] = {}
    holders: dict[str, list[str]] = {}
    for triple in triples:
        held = [node for node in _inside(triple[2]) if node in anonymous]
        holder = [triple[0]] if triple[0] in anonymous else []
        for node in holder + held:
            around.setdefault(node, []).append(triple)
            holders.setdefault(node, []).extend(holder if node in held else [])
    order = list(TopologicalSorter(holders).static_order())
    names = dict.fromkeys(order, "_:")
    for node in reversed(order):
        names[node] = _digest(sorted(_replaced(around[node], names)))
    seen: Counter[str] = Counter()
    for node in order:
        key = _digest(sorted(_replaced(around[node], names)))
        seen[key] += 1
        names[node] = f"{BLANK}{_digest([salt, key, seen[key]])}>"
    return names


def _replaced(triples: Iterable[Triple], names: dict[str, str]) -> list[Triple]:
    def term(old: str) -> str:
        if old.startswith("<<"):
            return intern(_TOKEN.sub(lambda token: names.get(token[0], token[0]), old))
        return intern(names.get(old, old))

    return [(term(s), p, term(o)) for s, p, o in triples]
