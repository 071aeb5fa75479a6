import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from graphs import e, loaded

import kgfuzzy
from kgfuzzy import example
from kgfuzzy.evidence import walks
from kgfuzzy.evidence.base import Context
from kgfuzzy.evidence.blend import EVIDENCE
from kgfuzzy.evidence.counts import Cardinality
from kgfuzzy.statistics.graph import Scope, questions


@pytest.fixture(scope="module")
def tangle(tmp_path_factory):
    chance = random.Random(0)
    facts = "".join(f":n{chance.randrange(12)} :{chance.choice('pq')} :n{chance.randrange(12)} ." for _ in range(70))
    data = loaded(tmp_path_factory.mktemp("tangle"), facts + "".join(f":n{i} a :C{i % 2} ." for i in range(12)))
    return Context(Scope(data.graph(), complete=True))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    data = kgfuzzy.open(tmp_path_factory.mktemp("zoo") / "store")
    data.load(example=True)
    return data.train(device="cpu")


def slow_walks(context, rows, start, alike=None):
    """Counts the walks that meet neither their start nor their end on the way."""
    links = {tuple(link) for link in questions(context.scope.facts).tolist() if link[1] != link[2]}
    found = Counter()
    for nodes in product(range(context.scope.entities), repeat=len(rows)):
        walk = (start, *nodes)
        follows = all((row, a, b) in links for row, a, b in zip(rows, walk, nodes))
        if (
            follows
            and len(set(walk)) == len(walk)
            and (alike is None or context.sort[walk[alike]] == context.sort[walk[alike + 2]])
        ):
            found[walk[-1]] += 1
    return found


@pytest.mark.parametrize(
    ("steps", "rows", "alike"),
    [
        *((rows, rows, None) for rows in [(1,), (0, 0), (0, 1), (0, 1, 0), (2, 0, 3), (0, 2, 3)]),
        ((4, 5, 0), (0, 1, 0), 0),
        ((0, 6, 7), (0, 1, 0), 1),
        ((8, 9), (2, 3), 0),
    ],
)
def test_a_fact_is_never_a_step_of_its_own_path(tangle, steps, rows, alike):
    walker = tangle.walker
    (reach,) = walker.follow([steps], np.arange(12))
    for start in range(12):
        own = reach.question == start
        expected = slow_walks(tangle, rows, start, alike)
        assert dict(zip(reach.node[own].tolist(), reach.walks[own].tolist())) == expected
        assert {end for end in range(12) if end != start and walker.witness(steps, start, end)} == expected.keys()


def test_a_hub_does_not_blow_up_a_path(tmp_path, monkeypatch):
    monkeypatch.setattr(walks, "BUDGET", 100)
    graph = loaded(tmp_path, "".join(f":n{i} :p :hub , :m{i // 2} ." for i in range(300))).graph()
    (reach,) = Context(Scope(graph, complete=True)).walker.follow([(0, 1)], np.array([graph.ids[e("n0")]]))
    assert [graph.terms[node] for node in reach.node] == [e("n1")]


def test_cardinality_finds_the_free_slot(tmp_path):
    graph = loaded(
        tmp_path, "".join(f":n{i} a :C {'; :p :a , :b' * (i > 1)} {'; :p :a' * (i == 1)} ." for i in range(40))
    ).graph()
    rates = Cardinality(Context(Scope(graph, complete=True))).features(
        1, np.array([graph.ids[e("n1")], graph.ids[e("n2")]]), 0
    )
    assert np.exp(rates[0, 0]) > 10 > 0.1 > np.exp(rates[1, 0])


def test_dense_scores_equal_the_sum_of_every_kinds_features(model):
    blend = model.trained.blend()
    assert blend.evidence.keys() == EVIDENCE.keys()
    everyone = np.arange(blend.scope.entities)
    for row in range(blend.scope.rows):
        asked = blend.ask(row, blend.scope.known.pairs(row)[0][::40])
        if len(asked.kept):
            summed = sum(asked.contributions(asked.features(np.tile(everyone, (len(asked.kept), 1)))).values())
            assert np.allclose(asked.scores(), summed, atol=0.02)
            assert np.allclose(asked.scores(everyone[::3]), summed[:, ::3], atol=0.02)


def test_the_blend_beats_the_embedding(model):
    bare = model.dataset.train(name="bare", evidence=False, device="cpu")
    assert model.evaluate()["micro"]["mrr"] > bare.evaluate()["micro"]["mrr"] + 0.03


def test_probabilities_add_up_to_about_the_number_of_missing_facts_found(model):
    rows = model.suggest(300)
    found = sum((row["subject"], row["predicate"], row["object"]) in example.generate().missing for row in rows)
    assert sum(row["probability"] for row in rows) == pytest.approx(found, rel=0.35)


@pytest.mark.parametrize(
    ("value", "phrase"),
    [
        (lambda i: f'"{i % 50 + 1900}"^^xsd:gYear', "goes with about"),
        (lambda i: f'"note{i} on topic{i % 50}"', "share the words"),
    ],
)
def test_literal_values_alone_predict_links(tmp_path, value, phrase):
    turtle = "".join(
        f":a{i} a :A ; :p :b{i} ; :said {value(i)} . :b{i} a :B ; :told {value(i + 500)} ." for i in range(500)
    )
    data = loaded(tmp_path, turtle + f":new a :A ; :said {value(1007)} .")
    data.prepare(only=[":p"])
    trained = data.train(epochs=0).trained
    kind = "numbers" if "about" in phrase else "words"
    assert trained.weights[kind][2 * trained.graph.predicate_ids[e("p")]].sum() > 0.5
    ends = (trained.graph.ids[e(name)] for name in ("new", "b7"))
    assert phrase in trained.blend().evidence[kind].reason(2 * trained.graph.predicate_ids[e("p")], *ends, 0)
