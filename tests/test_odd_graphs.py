import random

import numpy as np
import pytest
from graphs import loaded

from kgfuzzy.embedding.models import MODELS
from kgfuzzy.embedding.strategies import STRATEGIES

AXIOMS = [
    ":{p} rdfs:domain :{C} .",
    ":{p} rdfs:range :{C} .",
    ":{p} rdfs:range xsd:integer .",
    ":{C} rdfs:subClassOf :{D} .",
    ":{C} owl:disjointWith :{D} .",
    ":{p} owl:inverseOf :{q} .",
    ":{p} rdfs:subPropertyOf :{q} .",
    ":{p} a owl:SymmetricProperty .",
    ":{p} a owl:AsymmetricProperty .",
    ":{p} a owl:FunctionalProperty .",
    ":{C} rdfs:subClassOf [ owl:onProperty :{p} ; owl:allValuesFrom :{D} ] .",
    ":{C} rdfs:subClassOf [ owl:onProperty :{p} ; owl:someValuesFrom [ owl:unionOf (:{C} :{D}) ] ] .",
    ":{C} rdfs:subClassOf [ owl:onProperty :{p} ; owl:maxCardinality 2 ] .",
    ":n0 owl:sameAs :n1 .",
    ":n0 :{p} ( :n1 :n2 ) .",
    ':n0 rdfs:label "zero" ; :{p} [ :{q} :n1 ] .',
]


def random_graph(chance):
    """Small, sparse or dense, often inconsistent, with values of every kind mixed in."""
    size, typed, valued = chance.choice([1, 3, 12, 40]), chance.choice([0, 0.5, 1]), chance.choice([0, 0.3, 1])

    def node():
        return f":n{chance.randrange(size)}"

    def value():
        return chance.choice([str(chance.randrange(5)), f'"word {chance.randrange(50)}"', '"2020"^^xsd:gYear', "1e300"])

    def names():
        return dict(zip("pqCD", [*chance.sample("pqr", 2), *chance.sample("ABC", 2)]))

    lines = [axiom.format(**names()) for axiom in chance.sample(AXIOMS, chance.randrange(6))]
    lines += [f":n{i} a :{chance.choice('ABC')} ." for i in range(size) if chance.random() < typed]
    for _ in range(chance.choice([1, 5, 60, 400])):
        lines.append(f"{node()} :{chance.choice('ppqr')} {value() if chance.random() < valued else node()} .")
    return "\n".join(lines)


@pytest.mark.parametrize("seed", [*range(8), 27, 37])
def test_any_small_graph_gets_answers(tmp_path, seed):
    chance = random.Random(seed)
    data = loaded(tmp_path, random_graph(chance))
    options = {"model": chance.choice(list(MODELS)), "sampler": chance.choice(list(STRATEGIES))}
    model = data.train(
        epochs=3, recipe=chance.choice(["default"] * 3 + ["paper"]), literals=chance.random() < 0.3, **options
    )
    graph = model.trained.graph
    rows = [
        *model.suggest(),
        *model.suggest(predicate="rdf:type"),
        *model.check(),
        *model.predict(subject=model.entities[-1]),
    ]
    assert all(0 <= row["probability"] <= 1 and row["reasons"] for row in rows)
    assert all(np.isfinite(model.score_objects(model.entities, p)).all() for p in graph.predicates)
    assert all(row["count"] > 0 for row in model.check(summary=True))
    assert not len(graph.held_out("test")) or 0 < model.evaluate()["micro"]["mrr"] <= 1
    assert model.report().stat().st_size > 0
