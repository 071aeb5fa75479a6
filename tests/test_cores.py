import pytest
import torch

import kgfuzzy
from kgfuzzy.judge import shortlists
from kgfuzzy.judge.cores import on_all_cores


@pytest.fixture
def use_cores():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def test_results_keep_their_order_and_torch_its_cores(use_cores):
    use_cores(2)
    assert on_all_cores(lambda n: (n, torch.get_num_threads()), range(9)) == [(n, 1) for n in range(9)]
    with pytest.raises(ZeroDivisionError):
        on_all_cores(lambda n: 1 / n, range(9))
    assert torch.get_num_threads() == 2


def test_lists_do_not_depend_on_the_number_of_cores(tmp_path, use_cores, monkeypatch):
    monkeypatch.setattr(shortlists, "BATCH", 64)
    data = kgfuzzy.open(tmp_path)
    data.load(example=True)
    data.train(epochs=2)
    lists = []
    for cores in (1, 3):
        use_cores(cores)
        model = kgfuzzy.open(tmp_path).model()
        rows = [*model.suggest(top=30), *model.check(top=30)]
        lists.append({(row["subject"], row["predicate"], row["object"]): row["probability"] for row in rows})
    assert len(lists[0]) > 30
    assert lists[1] == pytest.approx(lists[0], abs=1e-4)
