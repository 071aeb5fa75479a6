"""The pairs that are worth comparing. A pair is one number: the lower node * nodes + the higher."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from kgfuzzy.arrays import Array, distinct, grouped, incidence, matches, spans
from kgfuzzy.duplicates.likeness import Words
from kgfuzzy.duplicates.profiles import Profiles

NAMESAKES = 30  # holders of one name, up to which each is compared with each
RARE = 5  # holders of a value, up to which sharing it makes a candidate
NEAREST, LEAST_COSINE = 5, 0.45
PRODUCTS = 400_000_000  # multiplications that the search for similar names may take


def paired(first: Array, second: Array, size: int) -> Array:
    return np.minimum(first, second) * size + np.maximum(first, second)


def sharing(nodes: Array, keys: Array, most: int, size: int) -> Array:
    """The pairs of nodes with the same key, where no more than so many have it."""
    order = np.argsort(keys, kind="stable")
    nodes, keys = nodes[order], keys[order]
    start, stop = np.searchsorted(keys, keys), np.searchsorted(keys, keys, "right")
    after = np.arange(len(keys)) + 1
    first, second = spans(after, (stop - after) * (stop - start <= most))
    return distinct(paired(nodes[first], nodes[second], size)[nodes[first] != nodes[second]])


def by_name(profiles: Profiles) -> Array:
    """Equal and similar names. Those who share a common name must also share a value."""
    size, name = profiles.size, profiles.name
    nodes = np.flatnonzero(profiles.is_searched & (name >= 0))
    nodes = nodes[np.argsort(name[nodes], kind="stable")]
    holders = np.bincount(name[nodes], minlength=len(profiles.names))
    found = [sharing(nodes, name[nodes], NAMESAKES, size)]
    is_common = np.append(holders > NAMESAKES, False)[name] & profiles.is_searched
    for field in profiles.fields if is_common.any() else ():
        at = is_common[field.holders]
        found.append(sharing(field.holders[at], name[field.holders[at]] * size + field.values[at], RARE, size))
    similar = _similar(profiles.names)
    similar = similar[holders[similar].prod(axis=1) <= NAMESAKES]
    line, first = matches(name[nodes], similar[:, 0])
    again, second = matches(name[nodes], similar[line, 1])
    return distinct(np.concatenate([*found, paired(nodes[first[again]], nodes[second], size)]))


def by_other_name(profiles: Profiles) -> Array:
    nodes, names = profiles.all_names.nonzero()
    at = profiles.is_searched[nodes]
    return sharing(nodes[at].astype(np.int64), names[at], RARE, profiles.size)


def by_value(profiles: Profiles, meaning: Array) -> Array:
    """Named entities with a rare value or neighbour in common. `meaning` is equal for nodes that match."""
    found = [np.zeros(0, np.int64)]
    for field in profiles.fields:
        at = profiles.is_searched[field.holders] & (profiles.name[field.holders] >= 0)
        found.append(sharing(field.holders[at], meaning[field.values[at]], RARE, profiles.size))
    return distinct(np.concatenate(found))


def by_identifier(profiles: Profiles) -> Iterator[tuple[int, Array]]:
    """For each field that identifies, the pairs that share a value. One that many share is a placeholder."""
    for number, field in enumerate(profiles.fields):
        if field.identifies:
            at = profiles.is_searched[field.holders]
            yield number, sharing(field.holders[at], field.values[at], RARE, profiles.size)


def _similar(names: list[Words]) -> Array:
    """(n, 2) each name with its nearest, by the cosine of their words and trigrams, weighted by rarity."""
    if len(names) < 2:
        return np.zeros((0, 2), np.int64)
    from sparse_dot_topn import sp_matmul_topn

    vectors = _vectors(names)
    uses = np.bincount(vectors.indices, minlength=vectors.shape[1])
    order = np.argsort(uses, kind="stable")
    affordable = np.searchsorted(np.cumsum(uses[order].astype(float) ** 2), PRODUCTS, "right")
    if affordable < len(uses):
        vectors = vectors[:, np.flatnonzero(uses < uses[order[affordable]])]
    vectors = vectors.astype(np.float32)
    lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    vectors = sparse.csr_matrix(sparse.diags_array(1 / np.maximum(lengths, 1e-9)) @ vectors)
    nearest = sp_matmul_topn(vectors, vectors.T.tocsr(), top_n=NEAREST + 1, threshold=LEAST_COSINE)
    found = np.stack(nearest.nonzero(), 1).astype(np.int64)
    return found[found[:, 0] != found[:, 1]]


def _vectors(names: list[Words]) -> Any:
    """Sparse (names, words and trigrams)."""
    numbers: dict[str, int] = {}
    used = np.array([numbers.setdefault(word, len(numbers)) for name in names for word in name])
    line = np.repeat(np.arange(len(names)), [len(name) for name in names])
    letters = np.frombuffer(f" {' '.join(numbers)} ".encode("utf-32-le"), np.uint32).astype(np.int64)
    is_inside = letters[1:-1] != ord(" ")
    trigrams = grouped((letters[:-2] << 42 | letters[1:-1] << 21 | letters[2:])[is_inside])[1]
    of_word = np.stack([np.cumsum(~is_inside)[is_inside], trigrams], 1)
    by_word = incidence(np.stack([line, used], 1), (len(names), len(numbers)))
    by_trigram = by_word @ incidence(of_word, (len(numbers), int(trigrams.max()) + 1))
    found = sparse.hstack([by_word, by_trigram], format="csr")
    found.data = np.log1p(len(names) / np.bincount(found.indices))[found.indices]
    return found
