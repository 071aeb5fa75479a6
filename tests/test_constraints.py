from dataclasses import replace
from itertools import product
from random import Random

import pytest
import torch
from graphs import e, loaded, restriction

from kgfuzzy.embedding.lookup import Lookup
from kgfuzzy.embedding.validity import BITS, Validity
from kgfuzzy.graph.directions import direction_of
from kgfuzzy.graph.graph import Axiom
from kgfuzzy.graph.triples import numbered
from kgfuzzy.graph.view import View
from kgfuzzy.rules.checker import Checker
from kgfuzzy.terms import iri

CLASSES = "ABCDEF"
PARENT = {"B": "A", "C": "B", "E": "D"}


def numbers(graph, *triple):
    return numbered(graph, [[term if term[0] == '"' else e(term) for term in triple]])


def checker(graph, barring_only=True):
    """A function from names or terms to the kinds of constraint that the triple breaks."""
    violations = Checker(View(graph, complete=True)).violations
    return lambda *triple: {each.rule.name for each in violations(numbers(graph, *triple), barring_only)}


def expression(options):
    return f":{options[0]}" if len(options) == 1 else f"[ owl:unionOf ( {' '.join(f':{c}' for c in options)} ) ]"


def algorithm_1(subject, object_, domains, ranges, restrictions):
    """The kinds broken by ends with these classes. Each domain, range and filler is a union, and all must hold."""
    valid = {
        "domain": all(any(c in subject for c in union) for union in domains),
        "range": all(any(c in object_ for c in union) for union in ranges),
        "restriction": all(any(f in object_ for f in filler) for c, filler in restrictions if c in subject),
    }
    if restrictions:
        valid["converted-domain"] = any(c in subject for c, _ in restrictions)
        valid["converted-range"] = any(f in object_ for _, filler in restrictions for f in filler)
    return {kind for kind, holds in valid.items() if not holds}


@pytest.mark.parametrize("seed", range(4))
def test_class_constraints_agree_with_algorithm_1(tmp_path, seed):
    random = Random(seed)

    def unions():
        return [random.sample(CLASSES, random.randint(1, 2)) for _ in range(random.randint(0, 2))]

    lines = [f":{c} rdfs:subClassOf :{d} ." for c, d in PARENT.items()]
    lines += [f":{c} a owl:Class ." for c in CLASSES]
    classes = {}
    for n in range(12):
        stated = random.sample(CLASSES, random.randint(1, 2))
        lines += [f":x{n} a :{c} ." for c in stated]
        classes[f"x{n}"] = {*stated, *map(PARENT.get, stated), *(PARENT.get(PARENT.get(c)) for c in stated)}
    axioms = {p: (unions(), unions(), [(random.choice(CLASSES), union) for union in unions()]) for p in "pqrs"}
    for p, (domains, ranges, restrictions) in axioms.items():
        lines.append(f":from{p} :{p} :to{p} .")
        lines += [f":{p} rdfs:domain {expression(union)} ." for union in domains]
        lines += [f":{p} rdfs:range {expression(union)} ." for union in ranges]
        lines += [restriction(c, p, f"owl:allValuesFrom {expression(union)}") for c, union in restrictions]
    graph = loaded(tmp_path, "\n".join(lines)).graph()
    validity = Validity(Lookup(View(graph, complete=True), torch.device("cpu")))
    for s, p, o in product(classes, axioms, classes):
        subject, predicate, object_ = torch.from_numpy(numbers(graph, s, p, o)).T
        broken = {name for name in BITS if validity.broken(direction_of(predicate), subject, object_, [name])}
        assert broken == algorithm_1(classes[s], classes[o], *axioms[p]), (s, p, o)


def test_datatypes_are_judged_by_value(tmp_path):
    ranges = ["decimal", "integer", "nonNegativeInteger", "byte", "string", "date"]
    spelled = {"5": "integer", "-5": "integer", "300": "integer", "5.5": "decimal", "2020-01-01": "date"}
    values = {text: f'"{text}"^^{iri(f"xsd:{kind}")}' for text, kind in spelled.items()} | {"five": '"five"', "y": "y"}
    lines = [f":{name} rdfs:range xsd:{name} . :x :{name} :y ." for name in ranges]
    lines += [f":{s} :any {value} ." for s in "xz" for value in values.values() if value != "y"]
    broken = checker(loaded(tmp_path, "\n".join(lines)).graph())
    allowed = {p: {text for text, o in values.items() if not broken("x", p, o)} for p in ranges}
    assert allowed == {
        "decimal": {"5", "-5", "300", "5.5"},
        "integer": {"5", "-5", "300"},
        "nonNegativeInteger": {"5", "300"},
        "byte": {"5", "-5"},
        "string": {"five"},
        "date": {"2020-01-01"},
    }


AT_MOST_ONE = restriction("A", "p", "owl:maxCardinality 1")
QUALIFIED = restriction("A", "p", "owl:maxQualifiedCardinality 1 ; owl:onClass :B")
DENIAL = "[] a owl:NegativePropertyAssertion ; owl:sourceIndividual :a ; owl:assertionProperty :p ; "


@pytest.mark.parametrize(
    ("axioms", "kind", "forbidden", "allowed"),
    [
        (":p a owl:FunctionalProperty .", "cardinality", "a p c", "c p b"),
        (":p a owl:InverseFunctionalProperty .", "cardinality", "c p b", "a p c"),
        (":p owl:inverseOf :r . :r a owl:FunctionalProperty .", "cardinality", "c p b", "a p c"),
        (":q rdfs:subPropertyOf :p . :p a owl:FunctionalProperty .", "cardinality", "c p a", "a q b"),
        (AT_MOST_ONE, "cardinality", "a p c", "c p a"),
        (AT_MOST_ONE + ":q rdfs:subPropertyOf :p .", "cardinality", "a q c", "a q b"),
        (AT_MOST_ONE + ":q owl:inverseOf :p .", "cardinality", "c q a", "a q c"),
        (QUALIFIED, "cardinality", "a p d", "a p c"),
        (":p a owl:IrreflexiveProperty .", "irreflexive", "a p a", "b p a"),
        (":p a owl:AsymmetricProperty .", "asymmetric", "b p a", "b p c"),
        (":p owl:propertyDisjointWith :q .", "excluded", "a q b", "b q a"),
        (":p owl:propertyDisjointWith :q .", "excluded", "c p d", "d p c"),
        (DENIAL + "owl:targetIndividual :c .", "denied", "a p c", "c p a"),
        (DENIAL + "owl:targetIndividual :c . :q owl:inverseOf :p .", "denied", "c q a", "a q c"),
        (":p rdfs:range :B . :B owl:disjointWith :A .", "disjoint", "c p a", "a p c"),
    ],
)
def test_contradictions(tmp_path, axioms, kind, forbidden, allowed):
    broken = checker(loaded(tmp_path, ":a a :A ; :p :b . :c :q :d . :b a :B . :d a :B ." + axioms).graph())
    assert broken(*forbidden.split()) - {"clash"} == {kind}
    assert not broken(*allowed.split())
    assert not broken("a", "p", "b"), "a stated fact counts against itself"


def test_a_property_without_facts_is_filled_by_those_that_imply_it(tmp_path):
    graph = loaded(tmp_path, ":a a :A ; :q :b . :c :r :d ." + AT_MOST_ONE).graph()
    links = [["implies", e("q"), None, [e("p")], None], ["implies-reversed", e("r"), None, [e("p")], None]]
    broken = checker(replace(graph, constraints=graph.constraints + [Axiom(*link) for link in links]))
    assert broken("a", "q", "c") == broken("c", "r", "a") == {"cardinality"}
    assert broken("b", "r", "a") == broken("a", "r", "c") == set()


def test_stated_classes_expose_what_the_closure_hides(tmp_path):
    graph = loaded(
        tmp_path,
        ":p rdfs:range :B . :B rdfs:subClassOf :A . :x :p :other, :general, :bare . :other a :C . :general a :A .",
    ).graph()
    broken = checker(graph, barring_only=False)
    assert [broken("x", "p", o) for o in ("other", "general", "bare")] == [{"range"}, set(), set()]


def test_one_wrong_fact_does_not_bar_an_entity_from_its_own_role(tmp_path):
    turtle = """:eats rdfs:range :Food . :livesIn rdfs:range :Place . :Food owl:disjointWith :Place .
        :fig a :Food . :a :livesIn :fig . :b :eats :hay ."""
    broken = checker(loaded(tmp_path, turtle).graph())
    assert not broken("b", "eats", "fig")
    assert broken("b", "livesIn", "fig") == {"disjoint", "clash"}
