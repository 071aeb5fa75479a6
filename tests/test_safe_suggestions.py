"""Seeded random graphs against a naive reasoner: what may be suggested breaks nothing, and no more is barred."""

from random import Random

import numpy as np
import pytest
from entailment import breaks_owl, breaks_skos, has_skos_cycle, owl_triples, random_axioms, skos_triples, turtle
from graphs import declared_violations, e, loaded, review, triple_of

from kgfuzzy.graph.triples import number
from kgfuzzy.graph.view import View
from kgfuzzy.rules.checker import Checker
from kgfuzzy.terms import TYPE, iri

SEEDS = 24


def term(name):
    if name[0].isdigit():
        return f'"{name[0]}"^^{iri("xsd:decimal" if "." in name else "xsd:integer")}'
    return TYPE if name == "a" else name if name[0] == '"' else iri(f"skos:{name}") if len(name) > 1 else e(name)


def consistent(random, possible, is_broken, size):
    triples = set()
    for triple in random.sample(possible, size):
        if not is_broken(triples | {triple}):
            triples.add(triple)
    return triples


def judged(graph, candidates):
    """For each candidate that the graph has the terms for: whether it contradicts, and whether it is barred."""
    known = {triple: found for triple in candidates if (found := number(graph, list(map(term, triple))))}
    verdicts = np.zeros((len(known), 2), bool)
    for each in Checker(View(graph, complete=True)).violations(np.array(list(known.values())).reshape(-1, 3), True):
        verdicts[each.positions] |= [each.is_contradiction, True]
    return dict(zip(known, verdicts.tolist()))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_exactly_the_triples_that_would_break_an_owl_axiom_are_barred(tmp_path, seed):
    random = Random(seed)
    axioms = random_axioms(random)
    triples = consistent(random, owl_triples(), lambda known: breaks_owl(axioms, known), 20)
    graph = loaded(tmp_path / "clean", turtle(axioms, triples)).graph_to_check()
    assert not declared_violations(graph)
    verdicts = judged(graph, sorted(set(owl_triples()) - triples))
    assert not {t: barred for t, (_, barred) in verdicts.items() if barred != breaks_owl(axioms, triples | {t})}, axioms
    breaking = [triple for triple, (_, barred) in verdicts.items() if barred]
    for i, triple in enumerate(random.sample(breaking, min(2, len(breaking)))):
        assert declared_violations(loaded(tmp_path / str(i), turtle(axioms, triples | {triple})).graph_to_check()), (
            triple,
            axioms,
        )


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_exactly_the_triples_that_would_break_skos_contradict_it(tmp_path, seed):
    random = Random(seed)
    triples = consistent(random, skos_triples(), lambda known: breaks_skos(known) or has_skos_cycle(known), 18)
    graph = loaded(tmp_path / "clean", turtle([], triples)).graph_to_check()
    assert not declared_violations(graph)
    verdicts = judged(graph, sorted(set(skos_triples()) - triples))
    assert not {t: found for t, (found, _) in verdicts.items() if found != breaks_skos(triples | {t})}, triples
    assert not [t for t, (_, barred) in verdicts.items() if has_skos_cycle(triples | {t}) and not barred]
    breaking = random.choice([triple for triple, (contradicts, _) in verdicts.items() if contradicts])
    assert declared_violations(loaded(tmp_path / "broken", turtle([], triples | {breaking})).graph_to_check()), breaking


@pytest.mark.parametrize("seed", range(3))
def test_accepting_a_suggestion_adds_no_violation_to_a_dirty_graph(tmp_path, seed):
    random = Random(seed)
    axioms = random_axioms(random)
    triples = consistent(random, owl_triples(), lambda known: breaks_owl(axioms, known), 30)
    triples |= consistent(random, skos_triples(), breaks_skos, 18) | set(random.sample(owl_triples(), 2))
    data = loaded(tmp_path / "before", turtle(axioms, triples))
    before, rows = declared_violations(data.graph_to_check()), data.train(epochs=1).suggest(top=6)
    assert rows
    for i, row in enumerate(rows):
        data = loaded(tmp_path / str(i), turtle(axioms, triples))
        review(data, (*triple_of(row), "accept"))
        data.prepare()
        assert declared_violations(data.graph_to_check()) <= before, triple_of(row)
