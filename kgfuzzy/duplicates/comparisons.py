"""How two entities compare on one field, and how often two random members of their class would compare so."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from kgfuzzy import terms
from kgfuzzy.arrays import Array, batches, distinct, find, grouped, incidence, lookup, mixed
from kgfuzzy.duplicates.likeness import are_numbered_apart
from kgfuzzy.duplicates.profiles import Field, Profiles
from kgfuzzy.graph import values

SHORT_LIST = 12  # members, up to which a list is taken to name each thing once
LIST = 1.5  # values for each subject, below which a second one is as likely a duplicate as another member
FEW_PEERS = 10  # with the field, below which a value is counted among all classes
RANDOM_PAIRS = 1000
NEAR_TEXT = 75  # percent
NEAR_NUMBER = 0.002  # of the field's interquartile range


class Agreement(IntEnum):
    SAME = 0  # at least half of the shorter list of values
    MATCHED = 1  # the same, counting nodes that match each other and values that go together
    PARTLY = 2
    NEAR = 3
    DIFFERENT = 4
    BESIDE = 5  # the two stand in one short list


class Comparison(NamedTuple):
    """Of the pairs in which both have a value."""

    pairs: Array  # sorted positions among all pairs
    agreement: Array
    chance: Array  # that of a random pair comparing so


def compared(profiles: Profiles, field: Field, first: Array, second: Array, meaning: Array) -> Comparison:
    """`meaning` is equal for values that match."""
    counts = np.bincount(field.holders, minlength=profiles.size)
    pairs = np.flatnonzero((counts[first] > 0) & (counts[second] > 0))
    if not len(pairs):
        return Comparison(pairs, pairs, np.zeros(0))
    drawn = _random_pairs(profiles, field)
    a, b = np.append(first[pairs], drawn[0]), np.append(second[pairs], drawn[1])
    fewest = np.minimum(counts[a], counts[b])
    same, same_chance, shortest_list = _shared(profiles, field.holders, field.values, a, b)
    matched, matched_chance = same, same_chance
    if (meaning[field.values] != field.values).any():
        matched, matched_chance, _ = _shared(profiles, field.holders, meaning[field.values], a, b)
    is_list = field.path[0].is_inward and not field.is_key and len(field.values) >= LIST * len(distinct(field.values))
    conditions = {
        Agreement.BESIDE: is_list & (same > 0) & (shortest_list <= SHORT_LIST),
        Agreement.SAME: (2 * same >= fewest) & (2 * same >= matched),
        Agreement.MATCHED: 2 * matched >= fewest,
        Agreement.PARTLY: matched > 0,
    }
    agreement = np.select(list(conditions.values()), list(conditions), Agreement.DIFFERENT)
    rest = np.flatnonzero((agreement == Agreement.DIFFERENT) & (fewest == 1))
    agreement[rest[_are_near(profiles, field, a[rest], b[rest])]] = Agreement.NEAR

    is_drawn, group = np.arange(len(a)) >= len(pairs), grouped(profiles.peer_group[a])[1]
    seen = np.zeros((group.max() + 1, len(Agreement)))
    np.add.at(seen, (group[is_drawn], agreement[is_drawn]), 1)
    seen[:, Agreement.DIFFERENT] += 1
    usual = (seen[group, agreement] + 0.5) / (seen.sum(axis=1)[group] + 0.5)
    by_rarity = np.minimum(np.where(agreement == Agreement.SAME, same_chance, matched_chance) * fewest, 1)
    chance = np.where(agreement <= Agreement.PARTLY, by_rarity, usual)
    chance = np.where(agreement == Agreement.PARTLY, np.maximum(chance, usual), chance)
    return Comparison(pairs, agreement[~is_drawn], chance[~is_drawn])


def common(matrix: Any, first: Array, second: Array) -> Any:
    """The elementwise product of two selections of a sparse matrix's lines."""
    return matrix[first].multiply(matrix[second]).tocsr()


def _shared(profiles: Profiles, holders: Array, held: Array, a: Array, b: Array) -> tuple[Array, Array, Array]:
    """For each pair: the values in common; and of the rarest, the share of peers that have it, and all who do."""
    size = profiles.size
    holders, held = np.divmod(distinct(holders * size + held), size)
    group, is_whole = profiles.peer_group[holders], holders < profiles.graph.entities
    peers = np.bincount(profiles.peer_group[distinct(holders[is_whole])], minlength=group.max() + 1)
    place = grouped(group * size + held)[1]
    having = np.bincount(place, is_whole)[place]
    matrix, everyone = incidence(np.stack([holders, held], 1), (size, size)), np.bincount(held, minlength=size)
    among, having = np.where(
        peers[group] < FEW_PEERS, [np.full(len(held), peers.sum()), everyone[held]], [peers[group], having]
    )
    rarity = np.maximum(among - 1, 1) / np.maximum(having - 1.5, 0.5)  # the pair's own two do not count
    keys, found = holders * size + held, np.zeros((3, len(a)))
    for at in batches(np.arange(len(a)), 50_000):
        both = common(matrix, a[at], b[at])
        found[0, at] = np.diff(both.indptr)
        pair, value = np.repeat(at, np.diff(both.indptr)), both.indices
        lesser = np.minimum(*(lookup(keys, rarity, end[pair] * size + value) for end in (a, b)))
        np.maximum.at(found[1], pair, lesser)
        np.maximum.at(found[2], pair, 1 / everyone[value])
    return found[0], 1 / np.maximum(found[1], 1), 1 / np.maximum(found[2], 1e-9)


def _random_pairs(profiles: Profiles, field: Field) -> tuple[Array, Array]:
    """Of peers that have the field."""
    holders = distinct(field.holders)
    holders = holders[np.argsort(mixed(holders.astype(np.uint64)))[:RANDOM_PAIRS]]
    holders = holders[np.argsort(profiles.peer_group[holders], kind="stable")]
    are_peers = np.diff(profiles.peer_group[holders]) == 0
    return holders[:-1][are_peers], holders[1:][are_peers]


def _are_near(profiles: Profiles, field: Field, a: Array, b: Array) -> Array:
    """Whether their first values are texts with much the same words, close numbers, or a date and its year."""
    ends = np.stack([field.terms[np.searchsorted(field.holders, end)] for end in (a, b)])
    found, at = np.zeros(len(a), bool), np.flatnonzero(profiles.is_literal[ends].all(axis=0))
    if not len(at):
        return found
    used = distinct(ends[:, at])
    x, y = find(used, ends[:, at])[0]
    spelled = [profiles.terms[term] for term in used.tolist()]
    numbers = values.numbers(spelled)
    if (is_number := np.isfinite(numbers)).any():
        low, high = np.percentile(numbers[is_number], [25, 75])
        found[at] = np.abs(numbers[x] - numbers[y]) <= NEAR_NUMBER * (high - low)
    texts = np.array([profiles.text(term) for term in used.tolist()], object)
    is_date = np.array([terms.datatype(term) in values.DATES for term in spelled])
    for i in np.flatnonzero(is_date[x] & is_date[y] & (np.abs(numbers[x] - numbers[y]) < 1)).tolist():
        one, other = set(texts[x[i]].split()), set(texts[y[i]].split())
        found[at[i]] |= one <= other or other <= one  # less precise, or with day and month swapped
    at, x, y = (column[~is_number[x] & ~is_number[y]] for column in (at, x, y))
    scores = process.cpdist(texts[x], texts[y], scorer=fuzz.token_set_ratio, score_cutoff=NEAR_TEXT)
    for i in np.flatnonzero(scores).tolist():
        found[at[i]] = not are_numbered_apart(texts[x[i]].split(), texts[y[i]].split())
    return found
