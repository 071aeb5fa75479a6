"""A Wikidata dump has classes and labels like any graph, and its rows and exports keep its own terms."""

import pyoxigraph as ox
import pytest
from datasets import canonical, exported, patched, verdicts
from graphs import HEADER, loaded, part, review, triple_of

from kgfuzzy import KgfuzzyError
from kgfuzzy.sources.parts import SPLIT
from kgfuzzy.terms import SUBCLASS, TYPE

SPACES = {"wd": "entity/", "wdt": "prop/direct/", "p": "prop/", "ps": "prop/statement/", "s": "entity/statement/"}
PREFIXES = "".join(f"@prefix {name}: <http://www.wikidata.org/{space}> .\n" for name, space in SPACES.items())
PREFIXES += "@prefix wikibase: <http://wikiba.se/ontology#> .\n"


def terms(text):
    return tuple(f"<http://www.wikidata.org/{SPACES['wdt' if t[0] == 'P' else 'wd']}{t}>" for t in text.split())


def typed(text):
    s, o = terms(text)
    return s, TYPE, o


def dump(people=60):
    """Q100 lacks its class, and Q101 its country."""
    labels = {31: "instance of", 19: "place of birth", 27: "country of citizenship", 17: "country"}
    lines = [
        f'wd:P{n} a wikibase:Property ; rdfs:label "{label}"@en ; wikibase:directClaim wdt:P{n} .'
        for n, label in labels.items()
    ]
    lines += ['wd:Q5 rdfs:label "human"@en ; wdt:P279 wd:Q6 . wd:Q7 wdt:P279 wd:Q5 .']
    lines += [f"wd:Q{20 + i} wdt:P31 wd:Q515 ; wdt:P17 wd:Q{30 + i % 3} ." for i in range(6)]
    for i in range(people):
        lines += [f"wd:Q{100 + i} a wikibase:Item ; wdt:P19 wd:Q{20 + i % 6} ; p:P19 s:{i} ."]
        lines += [f"s:{i} a wikibase:Statement ; ps:P19 wd:Q{20 + i % 6} ; wikibase:rank wikibase:NormalRank ."]
        lines += [f"wd:Q{100 + i} wdt:P31 wd:Q5 ."] * (i != 0) + [f"wd:Q{100 + i} wdt:P27 wd:Q{30 + i % 3} ."] * (
            i != 1
        )
    return PREFIXES + "\n".join(lines)


def same(nquads, turtle):
    return canonical(nquads) == canonical(HEADER + PREFIXES + turtle, ox.RdfFormat.TURTLE)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return loaded(tmp_path_factory.mktemp("dump"), dump()).train(epochs=5)


def test_p31_and_p279_give_classes_and_only_direct_claims_are_facts(tmp_path):
    data = loaded(tmp_path, dump())
    data.prepare()
    assert typed("Q101 Q5") in part(data, "types")
    assert typed("Q101 Q6") in part(data, "inferred")
    assert {p for _, p, _ in part(data, *SPLIT)} == set(terms("P17 P19 P27"))
    assert same(exported(data, "stated"), dump())
    assert TYPE not in exported(data, "types")
    assert data.query("ASK { wd:Q101 wdt:P31 wd:Q5 ; p:P19/ps:P19 wd:Q21 }")


def test_a_class_keeps_its_claims(tmp_path):
    data = loaded(tmp_path, dump() + "wd:Q7 wdt:P31 wd:Q8 ; wdt:P17 wd:Q30 .")
    assert {terms("Q7 P17 Q30"), typed("Q7 Q8")} <= part(data, "train", "types")


def test_a_taxonomy_alone_is_content(tmp_path):
    data = loaded(tmp_path, PREFIXES + "".join(f"wd:Q{i} wdt:P279 wd:Q{i // 3} ." for i in range(1, 30)))
    s, _, o = terms("Q9 P279 Q3")
    assert (s, SUBCLASS, o) in part(data, "train")
    review(data, (s, SUBCLASS, o, "reject"), (s, SUBCLASS, terms("Q4")[0], "accept"))
    assert same(exported(data, "deletions"), "wd:Q9 wdt:P279 wd:Q3 .")
    assert same(exported(data, "accepted"), "wd:Q9 wdt:P279 wd:Q4 .")


@pytest.mark.parametrize("predicate", ["wdt:P31", "rdf:type"])
def test_verdicts_on_classes_change_p31(tmp_path, predicate):
    stated = dump() + "wd:Q101 wdt:P31 wd:Q7 ."
    data = loaded(tmp_path, stated)
    review(data, ("wd:Q100", predicate, "wd:Q5", "accept"), ("wd:Q101", predicate, "wd:Q5", "reject"))
    assert [triple_of(row) for row in verdicts(data)] == [terms("Q100 P31 Q5"), terms("Q101 P31 Q5")]
    assert same(exported(data, "accepted"), "wd:Q100 wdt:P31 wd:Q5 .")
    assert same(exported(data, "deletions"), "wd:Q101 wdt:P31 wd:Q5 , wd:Q7 .")
    assert canonical(patched(HEADER + stated, exported(data, "patch", "ru"))) == canonical(exported(data, "corrected"))
    with pytest.raises(KgfuzzyError, match="implies what an earlier verdict rejects"):
        review(data, ("wd:Q101", predicate, "wd:Q7", "accept"))
    data.prepare()
    types = part(data, "types", "inferred")
    assert typed("Q100 Q6") in types and typed("Q101 Q5") not in types


def test_predicates_go_by_their_labels(model):
    rows = model.suggest(top=1, predicate="country of citizenship")
    assert triple_of(rows[0]) == terms("Q101 P27 Q31")
    assert "country of citizenship" in rows._repr_html_() and "wdt:" not in " ".join(rows[0]["reasons"])


@pytest.mark.parametrize("predicate", ["rdf:type", "wdt:P31", "instance of"])
def test_rows_about_classes_say_p31(model, predicate):
    assert triple_of(model.suggest(top=1, predicate=predicate)[0]) == terms("Q100 P31 Q5")
    assert model.judge([("wd:Q100", predicate, "wd:Q5")])[0] > 0.5
