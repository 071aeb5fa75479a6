import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import oracles
import pytest
from graphs import loaded, part

import kgfuzzy
from kgfuzzy import KgfuzzyError
from kgfuzzy.paper import download, published
from kgfuzzy.paper.tables import reproduce
from kgfuzzy.terms import lines


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback with a small graph in place of AIFB, and checksums to match."""
    source, folder = loaded(tmp_path / "source", oracles.SCHEMA, **oracles.SPLIT), tmp_path / "served"
    (folder / "AIFB" / "fold-0").mkdir(parents=True)
    for path, name in zip(download.FILES["aifb"], ("train", "valid", "test", "types", "schema")):
        (folder / path).write_text(lines(sorted(part(source, name))))
        monkeypatch.setitem(download.FILES["aifb"], path, download.blob_id((folder / path).read_bytes()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_blob_id_is_gits():
    assert download.blob_id(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_fetch_loads_the_split_and_shows_the_licence(tmp_path, mirror, capsys):
    data = kgfuzzy.open(tmp_path / "store", "aifb")
    download.fetch(data, "aifb", mirror[1])
    assert [len(part(data, name)) for name in ("train", "valid", "test")] == [18, 1, 2]
    assert "non-commercial" in capsys.readouterr().err


@pytest.mark.parametrize(("damage", "message"), [("write_text", "checksum differs"), ("unlink", "404")])
def test_a_bad_download_writes_nothing(tmp_path, mirror, damage, message):
    getattr(mirror[0] / "AIFB" / "ontology.ttl", damage)("changed")
    with pytest.raises(KgfuzzyError, match=message):
        download.fetch(kgfuzzy.open(tmp_path / "store", "aifb"), "aifb", mirror[1])
    assert not (tmp_path / "store").exists()


def test_reproduce_runs_cells_once_and_prints_them_beside_the_published(tmp_path, mirror):
    store = tmp_path / "store"
    with pytest.raises(KgfuzzyError, match="kgfuzzy fetch aifb"):
        reproduce(store)
    download.fetch(kgfuzzy.open(store, "aifb"), "aifb", mirror[1])
    chosen = {"graphs": ["aifb"], "models": ["transe"], "samplers": ["bernoulli"], "epochs": 2, "device": "cpu"}
    rows = reproduce(store, settings=[1, 2], jobs=2, **chosen)
    assert [(row["setting"], row["published_mrr"]) for row in rows] == [(1, 0.139), (2, 0.151)]
    assert all(0 < row["mrr"] <= row["filtered_mrr"] * 7 / 8 + 1e-9 for row in rows)
    written = {path: path.stat().st_mtime_ns for path in store.rglob("aifb_*.json")}
    assert [row["mrr"] for row in reproduce(store, "slides", **chosen)] == [row["filtered_mrr"] for row in rows]
    assert written == {path: path.stat().st_mtime_ns for path in store.rglob("aifb_*.json")}
    assert {row["statistic"]: row["ours"] for row in reproduce(store, "statistics", ["aifb"])}["triples"] == 21


def test_the_quoted_figures_match_their_source(shared):
    _, *rows = (line.split("\t") for line in (shared / "papers" / "published-results.tsv").read_text().splitlines())
    quoted = {(*key, str(n)): cell for key, cells in published.PAPER.items() for n, cell in enumerate(cells, 1)}
    assert quoted == {(r[0], r[2], r[1], r[3]): (round(float(r[4])), float(r[5]), float(r[8])) for r in rows}
