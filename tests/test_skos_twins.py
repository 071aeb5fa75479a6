"""SKOS's inverse and symmetric properties are twins, whether or not its schema is loaded."""

import pytest
from datasets import exported
from graphs import e, loaded, part, review

from kgfuzzy.terms import iri

PAIRS = [
    ("broader", "narrower"), ("broaderTransitive", "narrowerTransitive"), ("broadMatch", "narrowMatch"),
    ("hasTopConcept", "topConceptOf"), ("related", "related"), ("relatedMatch", "relatedMatch"),
    ("closeMatch", "closeMatch"), ("exactMatch", "exactMatch"),
]  # fmt: skip


@pytest.mark.parametrize(("p", "q"), PAIRS)
def test_twins_are_held_out_entailed_and_rejected_together(tmp_path, p, q):
    """Too few are stated both ways for the data to tell."""
    links = [f":c{i} a :C ; skos:{p} :d{i % 7} ." + f":d{i % 7} skos:{q} :c{i} ." * (i % 2) for i in range(200)]
    data = loaded(tmp_path, "".join(links))
    data.prepare()
    train, held_out = part(data, "train"), part(data, "valid", "test")
    assert held_out and not {(o, s) for s, _, o in held_out} & {(s, o) for s, _, o in train}
    assert (e("d0"), iri(f"skos:{q}"), e("c0")) in part(data, "inferred")
    review(data, (":c1", f"skos:{p}", ":d1", "reject"))
    assert len(exported(data, "deletions").splitlines()) == 2
