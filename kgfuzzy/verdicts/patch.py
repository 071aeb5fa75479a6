"""The verdicts as a SPARQL Update, for the user's own copy of the graph."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from kgfuzzy import terms
from kgfuzzy.reach import reachable
from kgfuzzy.sources.outputs import MARK
from kgfuzzy.store.queries import one_term
from kgfuzzy.terms import BLANK, Quad
from kgfuzzy.verdicts.patterns import Patterns, can_write, in_graph, is_plain_text


class Change(NamedTuple):
    verb: str  # DELETE or INSERT
    quad: Quad

    def __str__(self) -> str:
        return f"{self.verb} {terms.quad_lines([self.quad])[:-1]}"


class Patch(NamedTuple):
    text: str
    left_out: list[Change]  # what SPARQL cannot express


def patch(
    deletions: Collection[Quad],
    additions: Collection[Quad],
    stated: Callable[[], Iterable[Quad]],
    whole_nodes: Collection[str] = (),
) -> Patch:
    """Changes to the same blank nodes are one operation. Each finds its nodes as the earlier ones leave them.

    `whole_nodes` are added or deleted with all their quads.
    """
    changes = [Change("DELETE", quad) for quad in sorted(deletions)] + [Change("INSERT", q) for q in sorted(additions)]
    left_out = [change for change in changes if not can_write(change.quad)]
    by_nodes = defaultdict(list)
    for change in changes:
        if can_write(change.quad):
            by_nodes[tuple(sorted({end for end in change.quad[::2] if end.startswith(BLANK)}))].append(change)
    ground, operations = by_nodes.pop((), []), []
    new_nodes = [key for key, own in by_nodes.items() if key[0] in whole_nodes and own[0].verb == "INSERT"]
    creations = [_creation(key[0], by_nodes.pop(key)) for key in new_nodes]
    patterns = Patterns(stated() if by_nodes else ())
    for group in _sharing_nodes(by_nodes):
        nodes = sorted({node for key in group for node in key})
        variables = {node: f"?node{number}" for number, node in enumerate(nodes, 1)}
        found = {
            node: patterns.matching(node, variables[node], whole_nodes if node in whole_nodes else ()) for node in nodes
        }
        possible = [key for key in group if all(found[node] for node in key)]
        left_out += [change for key in group if key not in possible for change in by_nodes[key]]
        if made := [change for key in possible for change in by_nodes[key]]:
            used = sorted({node for key in possible for node in key})
            where = _block("WHERE", (line for node in used for line in ("{", *_indented(found[node] or ()), "}")))
            operations.append("\n".join([*_templates(made, "", variables), where]))
            for verb, quad in sorted(made):
                (patterns.remove if verb == "DELETE" else patterns.add)(quad)
    operations += _templates([change for change in ground if change.verb == "DELETE"], " DATA", {})
    # The same as INSERT DATA, which rdflib's Dataset cannot apply to its default graph.
    operations += [f"{block}\nWHERE {{}}" for block in _templates([c for c in ground if c.verb == "INSERT"], "", {})]
    operations += creations
    comments = [f"# {MARK}: the accepted and rejected changes."]
    # A server may expand an escape before it looks for the comment's end.
    comments += [f"# Left out: {str(change).replace(chr(92), chr(92) + ' ')}" for change in left_out]
    return Patch("\n".join([*comments, " ;\n".join(operations)]) + "\n", left_out)


def _creation(node: str, changes: Collection[Change]) -> str:
    """Adds a blank node unless one like it is there, so that a patch may be applied twice."""
    (template,) = _templates(changes, "", {node: f"_:b{node[len(BLANK) : -1]}"})
    (present,) = _templates(changes, "", {node: "?node"})
    return f"{template}\nWHERE {{ FILTER NOT EXISTS{present.removeprefix('INSERT')} }}"


def _sharing_nodes(keys: Collection[tuple[str, ...]]) -> list[list[tuple[str, ...]]]:
    """The keys in groups, so that no node stands in two: an earlier change could hide it from a later one."""
    with_node = defaultdict(list)
    for key in keys:
        for node in key:
            with_node[node].append(key)
    groups: list[list[tuple[str, ...]]] = []
    seen: set[tuple[str, ...]] = set()
    for key in keys:
        if key not in seen:
            groups.append(sorted(reachable(key, lambda at: [other for node in at for other in with_node[node]])))
            seen.update(groups[-1])
    return groups


def _templates(changes: Collection[Change], suffix: str, variables: Mapping[str, str]) -> list[str]:
    lines = defaultdict(list)
    for verb, (s, p, o, graph) in sorted(changes):
        spellings = [variables.get(o) or one_term(o)]
        spellings += [f"{spellings[0]}^^{terms.iri('xsd:string')}"] if verb == "DELETE" and is_plain_text(o) else []
        lines[verb].append(in_graph(f"{variables.get(s, s)} {p} {' , '.join(spellings)}", graph))
    return [_block(verb + suffix, own) for verb, own in lines.items()]


def _block(head: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{head} {{", *_indented(lines), "}"])


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
