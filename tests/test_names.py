from graphs import e, loaded

from kgfuzzy.terms import literal


def test_a_blank_node_is_named_after_its_holder(tmp_path):
    ports = (
        ':mixer rdfs:label "Mixer" ; :port [ rdfs:label "Gain" ], [ :index 2 ] . :delay :port [ rdfs:label "Gain" ] .'
    )
    graph = loaded(tmp_path, ports).graph()
    facts = [*graph.train, *graph.valid, *graph.test]
    shown = {graph.names.show(graph.terms[o]) for _, p, o in facts if graph.predicates[p] == e("port")}
    assert shown == {"Gain of Mixer", "port of Mixer", "Gain of delay"}
    assert graph.names.show(graph.terms[graph.entity("Gain of delay")]) == "Gain of delay"


def test_namesakes_are_told_apart_and_long_texts_are_cut(tmp_path):
    names = loaded(tmp_path, ':a rdfs:label "Rome" ; :p :rome . :rome rdfs:label "Rome" .').graph().names
    assert [names.show(e(name)) for name in ("a", "rome")] == ["Rome (a)", ":rome"]
    assert len(names.show(literal("word " * 100))) == 120


def test_a_namespace_of_many_subjects_gets_a_prefix(tmp_path):
    facts = "".join(f"<http://e.org/people/{n}> :p <http://e.org/own{n}/x> .\n" for n in range(100))
    names = loaded(tmp_path, facts + "<http://e.org/few/x> :p :o .").graph().names
    assert [names.show(e(name)) for name in ("people/7", "few/x")] == ["people:7", ":few/x"]


def test_long_texts_only_describe(tmp_path):
    facts = "".join(f':x{n} :code "{"x" * 101}{n % 3}" ; :colour "c{n % 3}" .\n' for n in range(30))
    roles = {row["predicate"]: row["role"] for row in loaded(tmp_path, facts).stats()}
    assert roles == {e("code"): "evidence", e("colour"): "target"}
