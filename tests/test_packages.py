"""Archives, folders of other tools, and encodings."""

import gzip
import json
import resource
import subprocess
import sys
import zipfile

import pytest
from workbooks import ods, tarred, xlsx, zipped

import kgfuzzy
from kgfuzzy import KgfuzzyError, UsageError, terms
from kgfuzzy.reading import packages, read

FIRST, SECOND = "<a:s> <a:p> <a:o> .\n", "<a:s> <a:p> <a:q> .\n"
BOTH = {tuple(line.split()[:3]) for line in (FIRST, SECOND)}
MEMBERS = {"a.ttl": FIRST, "../../b.nt.gz": gzip.compress(SECOND.encode()), "README.md": "Hi", "__MACOSX/._a.ttl": "\0"}
OPENKE = {"entity2id.txt": "2\nbarn owl\t0\n17\t1\n", "relation2id.txt": "1\neats\t0\n", "train2id.txt": "1\n0 1 0\n"}
OPENKE["1-1.txt"] = "1\n1 0 0\n"


@pytest.fixture
def load(tmp_path):
    def load(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return read(tmp_path / name, **options)

    return load


@pytest.mark.parametrize("pack", [zipped, tarred, lambda members: tarred(members, "w"), lambda m: tarred(m, "w:xz")])
def test_an_archive_is_read_as_a_folder_is(load, tmp_path, pack):
    document = load("a.zip", pack(MEMBERS))
    assert document.triples == BOTH and "passed over README.md," in document.notes[0]
    assert load("a.zip", zipped({"inner.tgz": pack(MEMBERS)})).triples == BOTH
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"] and not (tmp_path.parents[1] / "b.nt.gz").exists()


def test_members_keep_their_blank_nodes_apart(load):
    triples = load("a.zip", zipped({"a.ttl": "_:b <a:p> 1 .", "b.ttl": "_:b <a:p> 2 ."})).triples
    assert len({s for s, _, _ in triples}) == 2


def test_a_link_in_an_archive_is_not_followed(load):
    assert "passed over link.ttl" in load("a.tar", tarred({"a.ttl": FIRST, "link.ttl": None})).notes[0]


def nested(depth):
    return gzip.compress(nested(depth - 1)) if depth else FIRST.encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.ttl": FIRST, "b.ttl": "<a:s> <a:p> ."}), "a.zip/b.ttl, line 1"),
        (zipped({"a.png": "x", "b.md": "x"}), "holds no graph file"),
        (zipped({}), "holds no graph file"),
        (zipped(MEMBERS)[:-30], "cut short"),
        (tarred({"a.ttl": FIRST * 100}, "w")[:1000], "cut short"),
        (nested(6), "past the limit"),
        (zipped({f"{i}.ttl": "" for i in range(packages.MEMBERS + 1)}), "past the limit"),
        (
            xlsx({"a": [["a", "b", "c"]]}, '<row r="90000"><c r="ALL90000"><v>1</v></c></row>'),
            "limit of 20,000,000 cells",
        ),
        (ods([["a"] * 900], repeats=100_000), "limit of 20,000,000 cells"),
        (zipped({"train2id.txt": OPENKE["train2id.txt"]}), "entity2id.txt that names them is missing"),
        (zipped(OPENKE | {"train2id.txt": "2\n0 1 0\n"}), "cut short"),
        (zipped(OPENKE | {"train2id.txt": "1\n0 5 0\n"}), "line 2: the ids"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_package_is_refused(load, content, message):
    with pytest.raises(KgfuzzyError, match=message):
        load("a.zip", content)


@pytest.mark.parametrize("kind", ["gz", "zip"])
def test_a_bomb_is_refused_within_little_memory(tmp_path, kind):
    block, path = FIRST.encode() * 500_000, tmp_path / f"bomb.{kind}"
    if kind == "gz":
        path.write_bytes(gzip.compress(block) * 400)  # 4 GB
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for i in range(10):
                archive.writestr(f"{i}.nt", block)
    done = subprocess.run(
        [sys.executable, "-m", "kgfuzzy", "load", path, "--store", tmp_path / "store"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "unpacks past the limit" in done.stderr


def test_an_openke_folder_or_archive_gives_its_triples_under_their_names(load, tmp_path, capsys):
    expected = {tuple(map(terms.named, ("barn owl", "eats", "17")))}
    assert load("a.zip", zipped(OPENKE)).triples == expected
    (tmp_path / "openke").mkdir()
    for name, text in OPENKE.items():
        (tmp_path / "openke" / name).write_text(text)
    assert read(tmp_path / "openke/train2id.txt").triples == expected
    assert [row["triples"] for row in kgfuzzy.open(tmp_path / "store").load(tmp_path / "openke")] == [1]


def test_a_folder_names_what_it_passes_over(tmp_path, capsys):
    files = {
        "a.zip": zipped(MEMBERS),
        "b.omn": b"Ontology:",
        "c.zip": zipped({"c.png": "x"}),
        "d.xlsx": xlsx({"a": [[1, 2]]}),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert len(kgfuzzy.open(tmp_path / ".store").load(tmp_path)) == 1
    assert "passed over b.omn, c.zip, d.xlsx," in capsys.readouterr().err


XML = f'<?xml version="1.0" encoding="%s"?><r:RDF xmlns:r="{terms.PREFIXES["rdf"]}">'
XML += '<r:Description r:about="a:s" r:value="TEXT"/></r:RDF>'
FILES = {"a.ttl": '<a:s> <a:p> "TEXT" .', "a.csv": "a,rdfs:label,TEXT", "a.rdf": XML % "UTF-8", "b.rdf": XML % "UTF-16"}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("text", ["René Voß", "\N{MULTIPLICATION SIGN}", "€"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(load, name, text, encoding):
    document = load(name, FILES[name].replace("TEXT", text).encode(encoding))
    assert [o for _, _, o in document.triples] == [f'"{text}"']
    assert any("Windows-1252" in note and text in note for note in document.notes) == (encoding == "cp1252")


def test_an_accent_may_come_late(load):
    assert len(load("a.nt", (FIRST * 600_000 + '<a:s> <a:p> "é" .').encode("cp1252")).triples) == 2


def test_other_encodings_are_named(load):
    for content, given in [(XML % "ISO-8859-2", None), (XML % "UTF-8", "iso-8859-2")]:
        assert '"Łódź"' in min(load("a.rdf", content.replace("TEXT", "Łódź").encode("l2"), encoding=given).triples)
    assert load("a.nt", FIRST.encode("utf-16-le"), encoding="utf-16-le").triples < BOTH
    with pytest.raises(KgfuzzyError, match="not ascii text"):
        load("a.csv", "é,b,c".encode("cp1252"), encoding="ascii")
    assert load("a.csv", "é,b,c".encode(), encoding="cp1250").triples == load("a.csv", "é,b,c".encode()).triples
    with pytest.raises(UsageError, match="--encoding rot13 is unknown"):
        load("a.csv", b"a,b,c", encoding="rot13")


@pytest.mark.parametrize("context", ["https://schema.org", "http://schema.org/", ["https://schema.org/", {"x": "a:x"}]])
def test_schema_orgs_context_is_known(load, context):
    node = {"@context": context, "id": "a:s", "type": "Zoo", "url": "http://e.org/", "height": 3}
    assert {(p, o) for _, p, o in load("a.jsonld", json.dumps(node).encode()).triples} == {
        (terms.TYPE, "<http://schema.org/Zoo>"),
        ("<http://schema.org/url>", "<http://e.org/>"),
        ("<http://schema.org/height>", terms.literal(3)),
    }
