"""`--merge` moves accepted duplicates under one IRI, and loses nothing."""

import random
from itertools import pairwise

import pyoxigraph as ox
import pytest
from datasets import canonical, exported, generated, patched
from graphs import e, loaded, review

import kgfuzzy
from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.terms import SAME_AS

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
TWO = ':a :born 1900 ; :tag "x" . :b :born 1901 ; :tag "y", "z" . :u :knows :b ; :born 1950 ; :tag "x", "y" .'


def merged(data, what="corrected", extension="nq", **options):
    data.export(what, path := data.root.parent / f".merged.{extension}", merge=True, **options)
    return path.read_bytes().decode()


@pytest.mark.parametrize("seed", range(12))
def test_a_merge_loses_no_triple_and_can_be_undone(tmp_path, seed):
    draw = random.Random(seed)
    (tmp_path / "graph.trig").write_text(text := generated(draw), encoding="utf-8")
    data = kgfuzzy.open(tmp_path / "store")
    data.load(tmp_path / "graph.trig")
    original = exported(data, "corrected")
    assert merged(data) == original

    group = draw.sample([name for n in range(5) if (name := e(f"n{n}")) in original], 2 + seed % 2)
    links = [(one, SAME_AS, other) for one, other in pairwise(group)]
    review(data, *((*link, "accept") for link in links))
    lines = merged(data).splitlines(keepends=True)
    (kept,) = {line.split()[0] for line in lines if SAME_AS in line}
    assert {line.split()[2] for line in lines if SAME_AS in line} == set(group) - {kept}
    expected = original
    for name in group:
        expected = expected.replace(name, kept)
    assert canonical("".join(line for line in lines if SAME_AS not in line)) == canonical(expected)
    if "Left out" not in (patch := merged(data, "patch", "ru")):
        assert canonical(patched(text, patch)) == canonical("".join(lines), ox.RdfFormat.N_QUADS)

    review(data, *((*link, "undo") for link in links))
    assert merged(data) == original


def test_the_best_linked_name_stays_unless_another_is_chosen(tmp_path, capsys):
    data = loaded(tmp_path, TWO)
    review(data, (e("b"), SAME_AS, e("a"), "accept"))
    assert f"{e('a')} {e('born')}" in exported(data, "corrected")
    assert f"{e('b')} {SAME_AS} {e('a')} ." in merged(data)
    assert capsys.readouterr().err == "Conflict after merging: :b has :born 1900, 1901. All are kept.\n"
    assert f"{e('u')} {e('knows')} {e('a')} ." in merged(data, keep=[":a"])
    with pytest.raises(KgfuzzyError, match="fits no accepted duplicate"):
        merged(data, keep=[":u"])
    with pytest.raises(KgfuzzyError, match="goes with"):
        merged(data, "stated")


def test_a_stated_link_merges_nothing_even_if_confirmed(tmp_path):
    data = loaded(tmp_path, TWO + ":a owl:sameAs :b .")
    review(data, (e("a"), SAME_AS, e("b"), "accept"))
    assert merged(data) == exported(data, "corrected")


@pytest.mark.parametrize("is_stated", [True, False])
def test_a_group_that_holds_two_different_things_is_refused(tmp_path, is_stated):
    data = loaded(tmp_path, TWO + ":a owl:differentFrom :u ." * is_stated)
    rejection = [] if is_stated else [(e("a"), SAME_AS, e("u"), "reject")]
    review(data, (e("a"), SAME_AS, e("b"), "accept"), (e("b"), SAME_AS, e("u"), "accept"), *rejection)
    with pytest.raises(KgfuzzyError, match="one entity of :a and :u"):
        merged(data)
