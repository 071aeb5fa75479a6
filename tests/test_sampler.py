import math
import random
from collections import Counter

import numpy as np
import oracles
import pytest
import torch
from graphs import e, loaded

from kgfuzzy import KgfuzzyError
from kgfuzzy.embedding import sampler as batched
from kgfuzzy.embedding.lookup import Lookup
from kgfuzzy.embedding.strategies import STRATEGIES
from kgfuzzy.graph.directions import questions
from kgfuzzy.graph.triples import numbered
from kgfuzzy.graph.view import View


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return loaded(tmp_path_factory.mktemp("pets"), oracles.SCHEMA, **oracles.SPLIT)


@pytest.fixture(scope="module")
def train(data):
    graph = data.graph()
    return {graph.triple(fact) for fact in graph.train}


def all_memberships(sampler, p):
    everyone = torch.arange(len(sampler.entities))
    return sampler.membership(
        torch.stack([everyone, 0 * everyone + sampler.predicates.index(p), everyone], 1)
    ).T.tolist()


def test_membership_matches_algorithm_5(data, train, device):
    sampler = data.sampler(device=device)
    for p in sampler.predicates:
        for ours, subject_side in zip(all_memberships(sampler, p), (True, False)):
            assert dict(zip(sampler.entities, ours)) == pytest.approx(
                oracles.memberships(train, p, subject_side), abs=1e-5
            )


@pytest.mark.parametrize("equation", ["linear", "exponential"])
def test_literal_membership_matches_equations_12_to_14(data, train, equation):
    sampler = data.sampler(recipe="paper", literal_score=equation, device="cpu")
    vectors = dict(zip(sampler.entities, sampler._sampler.literals.vectors.astype(float)))
    assert np.sort([vectors[n][0] for n in oracles.NUMBERS])[[0, 2]].tolist() == [0, 1]
    centre = np.mean([vectors[n] for n in oracles.NUMBERS], 0)
    distance = {
        n: 1 - centre @ vectors[n] / np.linalg.norm(centre) / np.linalg.norm(vectors[n]) for n in oracles.NUMBERS
    }

    def score(p, entity, subject_side):
        ratio = distance[entity] / max(distance.values())
        return (p == e("age") and not subject_side) * (
            max(0, (1.5 - ratio) / 1.5) if equation == "linear" else math.exp(-ratio)
        )

    for p in sampler.predicates:
        for ours, subject_side in zip(all_memberships(sampler, p), (True, False)):
            assert dict(zip(sampler.entities, ours)) == pytest.approx(
                oracles.memberships(train, p, subject_side, score), abs=1e-4
            )


@pytest.mark.parametrize(
    ("name", "cut"), [*((name, False) for name in STRATEGIES), ("standard-fuzzy", True), ("fuzzy", True)]
)
def test_frequencies_match_the_rejection_loop(data, train, name, cut, device, monkeypatch):
    monkeypatch.setattr(batched, "CLUSTER_SIZE", 5)
    sampler, graph = data.sampler(name, device, recipe="paper", literal_score="off", lambda_cut=cut), data.graph()
    sampler.cluster(torch.rand(graph.entities, 2, generator=torch.Generator().manual_seed(0)))
    clusters = dict(zip(sampler.entities, sampler._sampler.clusters.tolist()))
    facts = [
        ("p2", "owns", "tom"),
        ("tom", "eats", "cod"),
        ("p1", "eats", "ham"),
        ("p1", "knows", "p2"),
        ("rex", "likes", "cod"),
    ]
    for fact in (tuple(map(e, fact)) for fact in facts):
        drawn, counts = sampler(torch.tensor(numbered(graph, [fact])), 20_000)[0].unique(dim=0, return_counts=True)
        ours = Counter({graph.triple(triple): count / 20_000 for triple, count in zip(drawn.tolist(), counts.tolist())})
        theirs = Counter(oracles.rejection_loop(train, name, fact, 4000, random.Random(0), clusters, cut))
        assert not ours.keys() & train
        assert max(abs(ours[triple] - theirs[triple] / 4000) for triple in ours | theirs) < 0.03


@pytest.mark.parametrize("name", STRATEGIES)
def test_draws_follow_the_stated_chances(data, name, device):
    sampler = data.sampler(name, device, uniform_share=0.2)._sampler
    buckets, everyone = (torch.arange(n, device=device) for n in (sampler.anything, sampler.entities))
    chances = sampler.chance(buckets[:, None], everyone).expand(len(buckets), -1)
    seen = torch.stack([line.bincount(minlength=len(everyone)) for line in sampler.draw(buckets, 20_000)]) / 20_000
    assert torch.allclose(chances.sum(1), torch.ones(1, device=device), atol=1e-5)
    assert (seen - chances).abs().max() < 0.015


@pytest.mark.parametrize("name", STRATEGIES)
def test_no_sampler_hangs_when_nothing_qualifies(tmp_path, name):
    data = loaded(
        tmp_path, train=":a :p :a , :b . :a :q :a , :b . :b :q :a , :b .", valid=":b :r :a .", test=":a :r :b ."
    )
    sampler = data.sampler(name, "cpu")
    assert sampler(sampler.train[:1], 50).flatten(0, 1).unique(dim=0).tolist() == [[1, 0, 0]]
    with pytest.raises(KgfuzzyError, match="Every corruption"):
        sampler(sampler.train[2:3])


@pytest.mark.parametrize("table", [0, 2**27])
def test_shared_negatives_mask_every_known_fact_and_few_others(data, device, monkeypatch, table):
    monkeypatch.setattr("kgfuzzy.embedding.lookup.TABLE", table)
    view = View(data.graph(), complete=False)
    lookup = Lookup(view, torch.device(device))
    direction, given, _ = lookup.tensor(questions(view.facts)).T[..., None]
    everyone = torch.arange(view.entities, device=device).expand(len(direction), -1)
    masked, known = lookup.may_hold(direction, given, everyone)[:, 0], lookup.holds(direction, given, everyone)
    assert masked[known].all()
    assert masked[~known].float().mean() < 0.1
    each = lookup.holds(direction[:9, None], everyone[0, :, None], everyone[0])
    assert lookup.degree(direction[:9], everyone[:9]).equal(each.sum(1))


def test_sample_prints_negatives_with_membership(data, train):
    rows = data.sample(30, ":owns", sampler="typed-cwa")
    assert len(rows) == 30
    for row in rows:
        assert (row["subject"], row["predicate"], row["object"]) not in train
        assert row["membership"] == pytest.approx(
            oracles.memberships(train, e("owns"), row["side"] == "subject")[row[row["side"]]],
            abs=1e-5,
        )
