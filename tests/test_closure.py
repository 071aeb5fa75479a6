import random
import time

import owlrl
import pytest
import rdflib
from graphs import HEADER, e, given, loaded, part

from kgfuzzy import KgfuzzyError, terms
from kgfuzzy.preparing import transitive
from kgfuzzy.preparing.closure import RULES
from kgfuzzy.sources.parts import STATED
from kgfuzzy.store import queries
from kgfuzzy.store.embedded import EmbeddedGraphs
from kgfuzzy.terms import BLANK, BUILT_IN, SAME_AS, TYPE

EVERY_RULE = """
:Cat rdfs:subClassOf :Pet . :Pet rdfs:subClassOf :Animal . :Feline owl:equivalentClass :Cat .
:owns rdfs:domain :Owner ; rdfs:range :Pet ; owl:inverseOf :ownedBy ; rdfs:subPropertyOf :knows .
:knows owl:equivalentProperty :met . :near a owl:SymmetricProperty . :in a owl:TransitiveProperty .
:basedIn owl:propertyChainAxiom (:ownedBy :livesIn :in) .
:Vegan rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :eats ; owl:allValuesFrom :Plant ] .
:Plant rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :part ; owl:allValuesFrom :Plant ] .
:CatOwner owl:equivalentClass [ a owl:Restriction ; owl:onProperty :owns ; owl:someValuesFrom :Cat ] .
[ a owl:Restriction ; owl:onProperty :eats ; owl:someValuesFrom owl:Thing ] rdfs:subClassOf :Eater .
:Red owl:equivalentClass [ a owl:Restriction ; owl:onProperty :colour ; owl:hasValue :red ] .
:RedCat owl:equivalentClass [ owl:intersectionOf (:Cat :Red) ] .
:Fan owl:equivalentClass [ owl:intersectionOf (:Vegan [ owl:onProperty :owns ; owl:someValuesFrom :RedCat ]) ] .
:Being owl:unionOf (:Animal :Plant) . :Primary owl:oneOf (:red :blue) .
:mother a owl:FunctionalProperty . :chip a owl:InverseFunctionalProperty .
:Town rdfs:subClassOf [ owl:onProperty :seat ; owl:maxCardinality "1"^^xsd:nonNegativeInteger ] ,
    [ owl:onProperty :has ; owl:maxQualifiedCardinality "1"^^xsd:nonNegativeInteger ; owl:onClass :Hall ] .
:Car owl:hasKey (:plate :state) .

:a a :Vegan ; :owns :tom ; :livesIn :town ; :eats :kale . :kale :part :leaf . :leaf :part :tip .
:tom a :Cat ; :colour :red ; :mother :m1 , :m2 ; :near :kale . :m1 a :Cat . :rose a :Red .
:town a :Town ; :in :county ; :seat :s1 , :s2 ; :has :h1 , :h2 , :park . :h1 a :Hall . :h2 a :Hall . :s1 :near :h1 .
:county :in :land . :land :in :world . :d1 :chip :c7 ; a :Pet . :d2 :chip :c7 .
:car1 a :Car ; :plate "X" ; :state :land ; :colour :blue . :car2 a :Car ; :plate "X" ; :state :land .
:car3 a :Car ; :plate "Y" ; :state :land . :world owl:sameAs :earth . :earth owl:sameAs :terra .
"""


def about_individuals(triples):
    """Named-class types, and facts between individuals."""

    def ours(term):
        return term.startswith("<") and not term.startswith((BLANK, *BUILT_IN))

    return {
        (s, p, o) for s, p, o in triples if ours(s) and ours(o) and (ours(p) or p == TYPE or (p == SAME_AS and s != o))
    }


class WithoutInferredEquality(owlrl.OWLRL_Semantics):
    """OWL 2 RL, where only the rules of equality itself (eq-*) may conclude owl:sameAs."""

    follows_stated_links = False

    def _equality(self, triple, cycle):
        self.follows_stated_links = True
        super()._equality(triple, cycle)
        self.follows_stated_links = False

    def store_triple(self, triple):
        if self.follows_stated_links or triple[1] != rdflib.OWL.sameAs:
            super().store_triple(triple)


def by_owlrl(graph):
    owlrl.DeductiveClosure(WithoutInferredEquality).expand(graph)
    return about_individuals(tuple(term.n3() for term in triple) for triple in graph)


def test_closure_equals_owlrl_and_fires_every_rule(tmp_path, monkeypatch):
    fired, derive = set(), EmbeddedGraphs.derive

    def watched(self, name, rule):
        if count := derive(self, name, rule):
            fired.add(rule.split("WHERE", 1)[1])
        return count

    monkeypatch.setattr(EmbeddedGraphs, "derive", watched)
    data = loaded(tmp_path, EVERY_RULE)
    data.prepare()
    assert about_individuals(part(data, *STATED, "inferred")) == by_owlrl(
        rdflib.Graph().parse(data=HEADER + EVERY_RULE)
    )
    assert (
        len(fired) == len(RULES) - 2 == sum(name.startswith("rules/") for name in queries.names())
    )  # all but "transitive" and "same-as"
    assert not any(BLANK in term for triple in part(data, "inferred") for term in triple)
    assert not part(data, "inferred") & part(data, *STATED)


@pytest.mark.parametrize(("name", "count"), [("aifb", 4551), ("mutag", 55411)])
def test_types_of_real_graphs_match_owlrl(shared, tmp_path, name, count):
    data = given(shared, name, tmp_path)
    data.prepare()
    assert sum(p == TYPE for _, p, _ in about_individuals(part(data, "types", "inferred:train"))) == count


def test_a_test_fact_gives_train_no_type(tmp_path):
    data = loaded(tmp_path, ":p rdfs:range :C .", train=":a :q :b .", valid=":b :q :a .", test=":a :p :b .")
    data.prepare()
    assert (e("b"), TYPE, e("C")) in part(data, "inferred") - part(data, "inferred:train")


@pytest.mark.parametrize(
    ("axiom", "predicate", "message"),
    [(":p a owl:TransitiveProperty .", ":p", "too long"), ("", "owl:sameAs", "joins too many")],
)
def test_an_exploding_closure_is_refused_quickly(tmp_path, axiom, predicate, message):
    data = loaded(tmp_path, axiom + "".join(f":n{i} {predicate} :n{i + 1} ; :q :x .\n" for i in range(5000)))
    start = time.process_time()
    with pytest.raises(KgfuzzyError, match=message):
        data.prepare()
    assert time.process_time() - start < 30
    data.prepare(ignore=[predicate])
    assert len(part(data, "aside:ignored")) == 5000


def test_a_long_but_real_hierarchy_closes(tmp_path):
    data = loaded(tmp_path, ":p a owl:TransitiveProperty ." + "".join(f":n{i} :p :n{i + 1} ." for i in range(40)))
    data.prepare()
    assert len(part(data, "train", "valid", "test", "inferred")) == 41 * 40 // 2


def test_a_long_transitive_list_is_closed(tmp_path):
    steps = "".join(f":n{i} :before :n{i + 1} .\n" for i in range(520))
    data = loaded(tmp_path, ":before a owl:TransitiveProperty ." + steps)
    data.prepare()
    assert [terms.integer(row["n"]) for row in data.query("SELECT (COUNT(*) AS ?n) { ?a :before ?b }")] == [
        520 * 521 // 2
    ]


@pytest.mark.parametrize("seed", range(20))
def test_transitive_pairs_are_those_of_repeated_joins(seed):
    chance = random.Random(seed)
    pairs = closed = {(str(chance.randrange(12)), str(chance.randrange(12))) for _ in range(14)}
    for _ in range(4):
        closed = closed | {(a, d) for a, b in closed for c, d in closed if b == c}
    assert sorted(transitive.implied("p", list(pairs), 144)) == sorted((s, "p", o) for s, o in closed - pairs)
