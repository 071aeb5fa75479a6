from collections import Counter

import pyoxigraph as ox
import pytest

from kgfuzzy import example, terms
from kgfuzzy.reading import read


@pytest.mark.parametrize("seed", range(4))
def test_the_example_holds_its_wrong_facts_and_lacks_its_missing_ones(tmp_path, seed):
    made = example.generate(seed)
    path = tmp_path / "zoo.ttl"
    path.write_text(made.turtle, encoding="utf-8")
    triples = read(path).triples
    assert 3000 <= len(triples) <= 5000
    assert len(made.wrong) == 8
    assert made.wrong <= triples
    assert 80 <= len(made.missing) <= 130
    assert made.missing.isdisjoint(triples)
    assert any(p == terms.TYPE for _, p, _ in made.missing)
    assert set(Counter(o for _, p, o in triples if p == terms.iri("rdfs:label")).values()) == {1}


def test_the_seed_decides():
    assert example.turtle() == example.generate(0).turtle != example.turtle(1)


def test_each_line_of_data_is_one_triple():
    head, _, data = example.turtle().rpartition("\n\n")
    counts = [len(list(ox.parse(text, ox.RdfFormat.TURTLE))) for text in (head, f"{head}\n{data}")]
    assert counts[1] - counts[0] == len(data.splitlines()) > 3000
