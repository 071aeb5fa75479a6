"""Loading: files as people save them, sources, and the sorting into schema, types and facts."""

import shutil

import pytest
import rdflib
from graphs import HEADER, e, loaded, part, sources_of, write

import kgfuzzy
from kgfuzzy import KgfuzzyError, terms
from kgfuzzy.sources.parts import SPLIT, STATED
from kgfuzzy.terms import BLANK, TYPE, named

PARTS = ("schema", "types", "train")
EVERYTHING = "SELECT * { GRAPH ?g { ?s ?p ?o } }"


@pytest.fixture
def data(tmp_path):
    return kgfuzzy.open(tmp_path / "store")


@pytest.fixture(scope="module")
def inputs(shared):
    return shared / "inputs"


@pytest.fixture(scope="module")
def clean(inputs, tmp_path_factory):
    data = kgfuzzy.open(tmp_path_factory.mktemp("clean"))
    data.load(inputs / "clean.ttl")
    return parts(data)


def parts(data):
    return [part(data, name) for name in PARTS]


def contents(data):
    return sorted(map(str, data.query(EVERYTHING)))


def test_the_clean_file(clean):
    assert list(map(len, clean)) == [2, 2, 4]


@pytest.mark.parametrize(
    "name", ["bom.ttl", "windows.nt", "CAPITALS.TTL", "turtle-inside.owl", "latin1.rdf", "entities.owl", "graphs.nq"]
)
def test_other_ways_to_save_it(data, inputs, clean, name):
    (row,) = data.load(inputs / name)
    assert (row["triples"], row["added"], row["invalid"]) == (8, 8, 0)
    assert parts(data) == clean
    graphs = {row["g"].split(":")[3].rstrip(">") for row in data.query(EVERYTHING)}
    assert graphs == {*PARTS, "source", "manifest"}


def test_an_import_is_named_until_a_file_supplies_it(data, inputs, tmp_path, capsys):
    data.load(inputs / "imports.ttl")
    assert "<http://example.org/geography>" in capsys.readouterr().err
    data.load(write(tmp_path / "geography.ttl", "<http://example.org/geography> a owl:Ontology ."))
    assert not capsys.readouterr().err


def test_relative_iris_do_not_depend_on_the_folder(data, inputs, tmp_path):
    data.load(inputs / "relative.ttl")
    moved = kgfuzzy.open(tmp_path / "moved")
    moved.load(copy := shutil.copy(inputs / "relative.ttl", tmp_path))
    assert part(moved, "train") == part(data, "train") and len(part(data, "train")) == 2
    moved.load(copy, base="http://e.org/")
    assert (e("#liege"), e("#onRiver"), e("#meuse")) in part(moved, "train")


def test_an_annotation_is_kept_and_not_trained_on(data, inputs, clean):
    data.load(inputs / "triple-term.ttl")
    assert parts(data) == clean
    assert data.query("ASK { << ex:liege ex:onRiver ex:meuse >> ex:source ex:atlas }")
    assert not any("source" in p or "reifies" in p for p in data.graph().predicates)


def test_odd_literals_stay_as_they_are(data, inputs):
    data.load(inputs / "odd-literals.ttl")
    assert len(part(data, "train")) == 15
    names = {terms.lexical(row["n"]) for row in data.query("SELECT ?n { ?x ex:name ?n }")}
    assert names == {"", "Köln", "=1+1", '<b>bold</b> & "quoted" } ?x', "two\nlines"}
    assert data.query("ASK { ex:a ex:founded ?year FILTER(YEAR(?year) = -38) }")


@pytest.mark.parametrize("name", ["labels.tsv", "labels.csv"])
def test_tables_of_names(data, inputs, name):
    data.load(inputs / name)
    pairs = [("NA", "nan"), ("null", "New Town"), ("007", "7")]
    assert part(data, *STATED) == {(named(s), named("borders"), named(o)) for s, o in pairs}
    assert data.graph().entities == 6


@pytest.mark.parametrize("name", ["bad-iri.nt", "bad-iri.rdf"])
def test_an_invalid_iri_is_set_aside_counted_and_shown(data, inputs, clean, capsys, name):
    (row,) = data.load(inputs / name)
    assert row["invalid"] == 1 and parts(data) == clean
    assert "invalid IRI: <http" in capsys.readouterr().err
    assert len(data.query("SELECT ?line { GRAPH ?g { kg:dataset kg:invalid ?line } }")) == 1


def test_broken_lines_are_skipped_on_request(data, inputs, clean):
    (row,) = data.load(inputs / "broken-line.nt", skip_bad_lines=True)
    assert row["skipped_lines"] == 1 and parts(data) == clean


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("broken-line.nt", "line 4.*--skip-bad-lines"),
        ("truncated.rdf", "cut short"),
        ("owl-xml.owl", "OWL/XML.*RDF/XML or Turtle"),
    ],
)
def test_a_refusal_leaves_the_store_as_it_was(inputs, tmp_path, name, message):
    data = loaded(tmp_path, ":a :p :b .")
    data.prepare()
    before = contents(data)
    with pytest.raises(KgfuzzyError, match=message):
        data.load(write(tmp_path / "graph.ttl", ":a :p :c ."), inputs / "clean.ttl", inputs / name)
    assert contents(data) == before


def test_a_refused_first_load_leaves_no_dataset(data, tmp_path):
    with pytest.raises(KgfuzzyError):
        data.load(write(tmp_path / "good.ttl", ":a :p :b ."), write(tmp_path / "bad.ttl", ":a :p ."))
    assert {path.name for path in data.folder.iterdir()} <= {"lock"}
    with pytest.raises(KgfuzzyError, match="no data"):
        data.list()
    assert data.load(tmp_path / "good.ttl")[0]["added"] == 1


def test_reloading_replaces_what_the_source_stated(tmp_path):
    data = loaded(tmp_path, ":a :p :b , :c ; :q [ :r 1 ] .")
    data.prepare()
    before = contents(data)
    (row,) = data.load(tmp_path / "graph.ttl")
    assert (row["added"], row["removed"]) == (0, 0) and contents(data) == before
    (row,) = data.load(write(tmp_path / "graph.ttl", ":a :p :b , :d , :f ; :q [ :r 1 ] ."))
    assert (row["added"], row["removed"], data.list()[0]["notes"]) == (2, 1, "not prepared")
    assert {o for _, p, o in part(data, *STATED) if p == e("p")} == {e("b"), e("d"), e("f")}


def test_blank_nodes_of_unrelated_files_are_distinct(data, tmp_path):
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        data.load(write(tmp_path / folder / "same.ttl", "_:b :p :x . [] :q :x ."))
    assert len({s for s, _, _ in part(data, "train") if s.startswith(BLANK)}) == 4


def test_blank_nodes_of_a_given_split_are_shared(tmp_path):
    data = loaded(tmp_path, "_:b a :C .", train="_:b :p :x .", valid="_:b :p :y .", test="_:b :p :z .")
    assert len({s for s, _, _ in part(data, *STATED)}) == 1
    data.load(write(tmp_path / "test.ttl", "_:b :p :w ."))
    assert len({s for s, _, _ in part(data, *STATED)}) == 1
    assert {o for _, _, o in part(data, "test")} == {e("w")}


def test_an_ontology_beside_a_given_split_keeps_its_blank_nodes(tmp_path):
    data = loaded(tmp_path, ":C rdfs:subClassOf _:b . _:b owl:onProperty :p .", train="_:b :p :x .", test=":y :p :x .")
    assert list(map(len, parts(data))) == [2, 0, 1]
    assert data.load(tmp_path / "graph.ttl")[0]["added"] == 0


def test_sources_are_listed_and_removed(data, tmp_path):
    data.load(write(tmp_path / "a.ttl", ":a :p :b , :c ."), write(tmp_path / "b.ttl", ":a :p :c , :d ."))
    kgfuzzy.open(data.root, "other").load(tmp_path / "a.ttl")
    assert [(row["kind"], row["name"], row["triples"]) for row in data.list()] == [
        ("dataset", "default", None),
        ("source", "a.ttl", 2),
        ("source", "b.ttl", 2),
        ("other dataset", "other", None),
    ]
    assert [sources_of(data, (e("a"), e("p"), e(o))) for o in "bc"] == ["a.ttl", "a.ttl, b.ttl"]
    for unknown in ("c.ttl", ""):
        with pytest.raises(KgfuzzyError, match=r"a\.ttl, b\.ttl"):
            data.remove(source=unknown)
    data.remove(source="a.ttl")
    assert {o for _, _, o in part(data, *STATED)} == {e("c"), e("d")}
    data.remove(everything=True)
    assert [row["name"] for row in data.list()] == ["other"]


def test_verdicts_survive_reloading_and_can_be_undone(tmp_path):
    data, path = loaded(tmp_path, ":a :p :b , :c . :d a :C ."), tmp_path / "verdicts.csv"
    path.write_text("subject,predicate,object,verdict\n:a,:p,:b,reject\n:a,:p,:d,accept\n:a,:p,:f,\n")
    data.review(path)
    data.load(write(tmp_path / "graph.ttl", ":a :p :b , :c , :g . :d a :C ."))
    assert {o for _, _, o in part(data, "train")} == {e("c"), e("d"), e("g")}
    assert part(data, "aside:rejected") == {(e("a"), e("p"), e("b"))}
    path.write_text("subject,predicate,object,verdict\n:a,:p,:b,undo\n:a,:p,:d,undo\n")
    data.review(path)
    data.prepare()
    assert {o for _, _, o in part(data, *SPLIT)} == {e("b"), e("c"), e("g")}


SORTED = {
    "annotations": (
        ':C a owl:Class ; rdfs:label "C" ; :editor :ann . :o a owl:Ontology ; :by :ann . :p rdfs:range :C .',
        ":x a :C , owl:NamedIndividual .",
        ':x :p :y ; rdfs:label "x" ; owl:deprecated true .',
    ),
    "undeclared terms": (
        ':C rdfs:subClassOf :D . :D rdfs:label "D" . :p rdfs:label "p" . :E rdfs:comment "E" .',
        ":x a :E .",
        ":x :p :y .",
    ),
    "class expressions": (
        ":C owl:equivalentClass [ owl:oneOf (:x :y) ] , [ owl:onProperty :p ; owl:hasValue :y ] .",
        "",
        ":x :p :y . :y :p :x .",
    ),
    "punning": (
        ':Eagle a owl:Class ; rdfs:subClassOf :Bird ; rdfs:label "eagle" . :Hare a owl:Class .',
        ":harry a :Eagle . :Eagle a :Species .",
        ":Eagle :eats :Hare . :Hare :livesIn :fields . :ann :studies :Hare .",
    ),
    "skos": (
        "",
        ":cat a skos:Concept . :s a skos:ConceptScheme .",
        ':cat skos:broader :pet ; skos:prefLabel "cat" ; skos:inScheme :s .',
    ),
    "one name for a relation and an entity": ("", "", ":n0 :n0 :n1 . :n1 :n1 :n2 ."),
}


@pytest.mark.parametrize("syntax", ["turtle", "nt"])
@pytest.mark.parametrize("case", SORTED)
def test_sorting(data, tmp_path, case, syntax):
    def parsed(text):
        return rdflib.Graph().parse(data=HEADER + text)

    parsed(" ".join(SORTED[case])).serialize(tmp_path / "graph.txt", syntax, encoding="utf-8")
    data.load(tmp_path / "graph.txt")
    for found, text in zip(parts(data), SORTED[case]):
        assert sorted(p for _, p, _ in found) == sorted(p.n3() for _, p, _ in parsed(text))


def test_a_namespace_without_a_prefix_gets_one_that_hides_no_iri(data, tmp_path):
    (tmp_path / "g.nt").write_text(terms.lines([(e("a"), e("p"), e("b")), (e("a"), TYPE, "<http://e.org/zoo#Cat>")]))
    data.load(tmp_path / "g.nt")
    assert data.query("ASK { $who a zoo:Cat }", {"who": "http://e.org/a"})


def test_the_stated_triples_come_back_by_export(tmp_path):
    data = loaded(tmp_path, ":p rdfs:range :C . :a a :C ; :p :b .")
    data.export("stated", tmp_path / "out.nt")
    assert set((tmp_path / "out.nt").read_text().splitlines()) == set(terms.lines(part(data, *STATED)).splitlines())
