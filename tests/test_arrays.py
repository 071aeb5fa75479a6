import numpy as np
import pytest

from kgfuzzy.arrays import find


@pytest.mark.parametrize("span", [10, 10**4, 10**15])
@pytest.mark.parametrize("size", [1, 50, 5000])
def test_find_agrees_with_a_set_whichever_way_it_searches(span, size):
    random = np.random.default_rng(0)
    keys = np.unique(random.integers(span, size=size))
    wanted = np.stack([random.choice(keys, size), random.integers(-span, 2 * span, size=size)])
    at, found = find(keys, wanted)
    assert (found == np.isin(wanted, keys)).all() and (keys[at][found] == wanted[found]).all()
