import pytest
from graphs import declared_violations, e, kinds_found, loaded, triple_of

from kgfuzzy.terms import iri

BROADER = iri("skos:broader")
TREE = ':c0 a skos:Concept ; skos:prefLabel "c0"@en .' + "".join(
    f':c{n} a skos:Concept ; skos:prefLabel "c{n}"@en ; skos:broader :c{(n - 1) // 2} .' for n in range(1, 15)
)
SCHEMA = """skos:narrower owl:inverseOf skos:broader . skos:broader rdfs:subPropertyOf skos:broaderTransitive .
    skos:broaderTransitive a owl:TransitiveProperty . skos:related a owl:SymmetricProperty ."""
MATCHES = ":c1 skos:exactMatch :u . :v skos:exactMatch :u ."
VIOLATIONS = {  # the fault, its kind, and the near miss
    "S14": (':c1 skos:prefLabel "one"@en .', "preferred-label", ':c1 skos:prefLabel "one"@en-GB, "un"@fr, "1" .'),
    "S13": (':c1 skos:altLabel "c1"@en .', "label-clash", ':c1 skos:altLabel "c1"@fr, "c2"@en .'),
    "S13, hidden": (
        ':c1 skos:altLabel "a" ; skos:hiddenLabel "a" .',
        "label-clash",
        ':c1 skos:altLabel "a" ; skos:hiddenLabel "A" .',
    ),
    "S27": (":c7 skos:related :c1 .", "related-broader", ":c7 skos:related :c2 ."),
    "S27, from above": (
        ":c1 skos:related :u . :c3 skos:narrower :u . :u a skos:Concept .",
        "related-broader",
        ":c1 skos:related :u . :c2 skos:narrower :u . :u a skos:Concept .",
    ),
    "S27, by a sub-property": (
        ":c7 :near :c0 . :near rdfs:subPropertyOf skos:related .",
        "related-broader",
        ":c7 :near :c0 .",
    ),
    "S46": (MATCHES + ":v skos:narrowMatch :c1 .", "mapping-clash", MATCHES + ":v skos:narrowMatch :c2 ."),
    "S46, related": (MATCHES + ":c1 skos:relatedMatch :u .", "mapping-clash", MATCHES + ":c1 skos:closeMatch :u ."),
    "S9": (":c1 a skos:ConceptScheme .", "skos-class", ":s a skos:ConceptScheme ; skos:hasTopConcept :c0 ."),
    "S9, by a link": (":s a skos:ConceptScheme . :c0 skos:broader :s .", "skos-class", ":c0 skos:topConceptOf :s ."),
    "S37": (":c1 skos:member :c2 .", "skos-class", ":k a skos:Collection ; skos:member :c2 ; skos:inScheme :s ."),
}
FINDINGS = {
    "cycle": (":c0 skos:broader :c7 .", "cycle", ":u skos:broader :c7 ."),
    "cycle by narrower": (":c7 skos:narrower :c0 .", "cycle", ":c3 skos:narrower :c7 ."),
    "loop": (":c7 skos:broader :c7 .", "cycle", ":c7 skos:related :c7 ."),
    "shortcut": (":c7 skos:broader :c0 .", "shortcut", ":c7 skos:broader :c2 ; skos:broaderTransitive :c0 ."),
    "dangling": (":c7 skos:broader :c99 .", "dangling", ":c7 skos:broader <http://other.org/c> ; skos:broadMatch :u ."),
}


@pytest.mark.parametrize("name", VIOLATIONS | FINDINGS)
def test_a_fault_and_its_near_miss(tmp_path, name):
    fault, kind, near = (VIOLATIONS | FINDINGS)[name]
    data = loaded(tmp_path / "fault", TREE + fault)
    assert kinds_found(data) == {kind}
    assert bool(declared_violations(data.graph_to_check())) == (name in VIOLATIONS)
    assert kinds_found(loaded(tmp_path / "near", TREE + near)) == set()


def test_the_schema_changes_nothing(tmp_path):
    faults = ":c7 skos:related :c1 . :c2 skos:broader :c14 . :c9 skos:broader :c0 ."
    assert kinds_found(loaded(tmp_path, TREE + SCHEMA + faults)) == {"related-broader", "cycle", "shortcut"}


def test_a_cycle_that_is_stated_both_ways_is_one_row(tmp_path):
    twins = "".join(f":c{(n - 1) // 2} skos:narrower :c{n} ." for n in range(1, 15))
    model = loaded(tmp_path, TREE + twins + ":c1 skos:broader :c7 . :c7 skos:narrower :c1 .").train(
        evidence=False, epochs=0
    )
    assert [triple_of(row) for row in model.check() if row["kind"] == "cycle"] == [(e("c1"), BROADER, e("c7"))]


def test_no_cycle_or_shortcut_is_suggested(tmp_path):
    model = loaded(tmp_path, TREE).train(epochs=1)
    cycle, shortcut, allowed = model.judge(
        [(e(s), BROADER, e(o)) for s, o in (("c0", "c7"), ("c7", "c0"), ("c7", "c2"))]
    )
    assert cycle == shortcut == 0 < allowed
    assert model.predict(e("c0"), BROADER, e("c7"))[0]["reasons"][0].startswith(
        "it would be a finding: it is part of a cycle"
    )
