import subprocess
import sys

import numpy as np
import pytest
import rdflib
from graphs import e, loaded, part, review
from rdflib.compare import isomorphic

import kgfuzzy
from kgfuzzy import KgfuzzyError, UsageError, example, terms
from kgfuzzy.present.export import EXPORTS, NOT_RDF, export
from kgfuzzy.present.files import whole

AWKWARD = [r'"two words"', r'"a\tb\nc\rd"', r'"say \"hi\""@en', r'"back\\"', '""', '"NA"', '"é\u2028\u00a0"', "7"]
BLANKS = """
:C a owl:Class ; rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :p ; owl:someValuesFrom :D ] .
:a a :C ; :p [ :q "<urn:kgfuzzy:blank:00>" ] , :b ; :list ( :a :b ) ; :says "a\\r\\nb & <c>" .
:b owl:sameAs :b2 . :b2 :p :c .
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    facts = "".join(f":s{i} :says {value} ; :knows :s{(i + 1) % 8} .\n" for i, value in enumerate(AWKWARD))
    held = {"valid": f":s0 :says {AWKWARD[2]} .", "test": f":s0 :says {AWKWARD[1]} ; :knows :s2 ."}
    return loaded(tmp_path_factory.mktemp("awkward"), train=facts, **held).train(epochs=1, dimension=8, evidence=False)


def test_npz_holds_each_term_with_its_vector(model, tmp_path):
    model.export("vectors", tmp_path / "v.NPZ")
    with np.load(tmp_path / "v.NPZ", allow_pickle=False) as arrays:
        assert arrays["terms"].tolist() == model.entities
        assert np.array_equal(arrays["vectors"], model.trained.complete.entities)
        assert arrays["predicates"].tolist() == model.trained.graph.predicates
        assert np.array_equal(arrays["predicate_vectors"][1, 0], model.trained.complete.relations[2])


def test_npz_refuses_terms_that_padding_would_blow_up(model, tmp_path, monkeypatch):
    monkeypatch.setattr("kgfuzzy.present.vectors.TERMS_SIZE", 1000)
    with pytest.raises(KgfuzzyError, match=r"Export to \.txt"):
        model.export("vectors", tmp_path / "v.npz")
    assert not list(tmp_path.iterdir())


def test_gensim_loads_word2vec_text(model, tmp_path):
    from gensim.models import KeyedVectors

    model.dataset.export("vectors", tmp_path / "v.txt")
    words = KeyedVectors.load_word2vec_format(tmp_path / "v.txt")
    assert [str(node) for node in terms.nodes(words.index_to_key)] == model.entities
    assert r'"two\u0020words"' in words
    assert np.array_equal(words.vectors, model.trained.complete.entities)


def test_pykeen_and_kgfuzzy_load_the_splits(model, tmp_path, monkeypatch):
    monkeypatch.setenv("PYSTOW_HOME", str(tmp_path / "pystow"))
    from pykeen.triples import TriplesFactory

    model.export("splits", tmp_path / "splits")
    paths = {name: tmp_path / "splits" / f"{name}.tsv" for name in ("train", "valid", "test")}
    again = kgfuzzy.open(tmp_path / "store")
    again.load(**paths)
    for name, path in paths.items():
        assert set(map(tuple, TriplesFactory.from_path(path).triples.tolist())) == part(model.dataset, name)
        assert part(again, name) == part(model.dataset, name)


@pytest.mark.parametrize("extension", ["nt", "ttl", "rdf"])
def test_stated_is_the_graph_that_was_loaded(tmp_path, extension):
    data = loaded(tmp_path, BLANKS)
    data.prepare()
    export(data, "stated", out := tmp_path / f"out.{extension}")
    assert isomorphic(rdflib.Graph().parse(out), rdflib.Graph().parse(tmp_path / "graph.ttl"))


def test_every_graph_exports_without_a_model_or_torch(tmp_path):
    loaded(tmp_path, BLANKS)
    graphs = [what for what in EXPORTS if what not in NOT_RDF]
    script = f"""
import sys, kgfuzzy
from kgfuzzy.present.export import export
for i, what in enumerate({graphs}):
    export(kgfuzzy.open("store"), what, f"{{i}}.ttl")
export(kgfuzzy.open("store"), "splits", "splits")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    sizes = {what: len(rdflib.Graph().parse(tmp_path / f"{i}.ttl")) for i, what in enumerate(graphs)}
    assert (sizes["types"], sizes["identity"], sizes["aside:list"], sizes["accepted"]) == (1, 1, 5, 0)


def test_verdicts(tmp_path, capsys):
    data = loaded(tmp_path, ":a :p :b , [] . :c :q :d .")
    (blank,) = {o for _, _, o in part(data, "train")} - {e("b"), e("d")}
    accepted, unstated, stated = ((e("a"), e("p"), o) for o in (e("c"), e("d"), blank))
    review(data, (*accepted, "accept"), (*unstated, "reject"), (*stated, "reject"))
    expected = {
        "accepted": [accepted],
        "rejected": [unstated, stated],
        "deletions": [stated],
        "corrected": [(e("a"), e("p"), e("b")), accepted, (e("c"), e("q"), e("d"))],
    }
    for what, triples in expected.items():
        export(data, what)
        out, err = capsys.readouterr()
        assert out == terms.lines(triples)
        assert ("blank node" in err) == (stated in triples)


def test_the_example_needs_no_store(tmp_path):
    command = [sys.executable, "-m", "kgfuzzy", "export", "example"]
    assert subprocess.check_output(command, cwd=tmp_path, encoding="utf-8") == example.turtle()
    subprocess.run([*command, "zoo.nt"], cwd=tmp_path, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["zoo.nt"]
    assert len(rdflib.Graph().parse(tmp_path / "zoo.nt")) == len(rdflib.Graph().parse(data=example.turtle()))


@pytest.mark.parametrize(
    ("what", "name", "remedy"),
    [("trian", "x.nt", "train"), ("train", "x.csv", ".ttl"), ("vectors", "x.ttl", ".npz"), ("splits", "-", "folder")],
)
def test_wrong_usage_names_the_remedy(model, tmp_path, monkeypatch, what, name, remedy):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=remedy):
        model.export(what, name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("turtle", [r':a :p "\u0001" .', ":a <http://e.org/1> :b ."])
def test_what_xml_cannot_hold_is_refused(tmp_path, turtle):
    with pytest.raises(KgfuzzyError, match=r"\.ttl"):
        export(loaded(tmp_path, turtle), "stated", tmp_path / "out.rdf")
    assert not (tmp_path / "out.rdf").exists()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.nt").write_text("old")
    with pytest.raises(KgfuzzyError, match="No space"), whole(path) as stream:
        stream.write(b"half")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
