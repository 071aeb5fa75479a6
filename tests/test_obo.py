"""An OBO file loads as the OWL that it stands for."""

import gzip
import socket

import pytest
from datasets import exported
from graphs import part, review

import kgfuzzy
from kgfuzzy import KgfuzzyError
from kgfuzzy.terms import SUBCLASS, iri

HEAD = "format-version: 1.2\nontology: ana\ndefault-namespace: anatomy\n"
FRAMES = """
[Term]
id: ANA:1
name: café & <fin>
def: "A fin." [PMID:1]
xref: ZFA:9
is_a: ANA:2 ! appendage
relationship: part_of ANA:3 {source="PMID:2"}
relationship: starts ANA:4

[Typedef]
id: part_of
name: part of
xref: BFO:0000050
is_transitive: true
"""


def obo(name):
    return f"<http://purl.obolibrary.org/obo/{name}>"


PART_OF = obo("ANA_1"), obo("BFO_0000050"), obo("ANA_3")
LINKS = {PART_OF, (obo("ANA_1"), SUBCLASS, obo("ANA_2")), (obo("ANA_1"), obo("ana#starts"), obo("ANA_4"))}


def load(folder, content, name="a.obo", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    data = kgfuzzy.open(folder / "store")
    return data, data.load(folder / name, **options)


def links(data):
    return {triple for triple in part(data, "train") if triple[2][0] == "<"}


SAVED = {
    "a.obo": HEAD + FRAMES,
    "a.obo.gz": gzip.compress((HEAD + FRAMES).encode()),
    "by-content.txt": HEAD + FRAMES,
    "windows.obo": (HEAD + FRAMES).rstrip().replace("\n", "\r\n").encode("utf-8-sig"),
    "no-header.obo": FRAMES,
    "macros.obo": HEAD + "treat-xrefs-as-is_a: ZFA\n" + FRAMES,
}


@pytest.mark.parametrize("name", SAVED)
def test_relationships_are_links_under_the_iris_of_the_owl_release(tmp_path, name):
    data, _ = load(tmp_path, SAVED[name], name)
    assert links(data) == LINKS
    assert (obo("ANA_1"), iri("rdfs:label"), '"café & <fin>"') in part(data, "train")
    assert not {'"ANA:1"', '"ZFA:9"'} & {o for _, _, o in part(data, "train")}
    assert (obo("BFO_0000050"), iri("rdf:type"), iri("owl:TransitiveProperty")) in part(data, "schema")
    assert data.graph().names.sentence(PART_OF) == "café & <fin> part of obo:ANA_3"


def test_a_rejected_relationship_takes_its_qualifiers_along(tmp_path):
    data, _ = load(tmp_path, HEAD + FRAMES)
    review(data, (*PART_OF, "reject"))
    assert len(exported(data, "deletions").splitlines()) == 4 + 5
    assert "PMID:2" not in exported(data, "corrected")


def test_an_import_is_named_and_not_fetched(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/other.obo"
        load(tmp_path, f"{HEAD}import: {url}\n{FRAMES}\n[Instance]\nid: ANA:5\n")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    said = " ".join(capsys.readouterr().err.split())
    assert url in said and "[Instance] frames are not read" in said


def test_a_bad_line_is_named_or_skipped(tmp_path):
    text = HEAD + FRAMES.replace("xref: ZFA:9", "creation_date: 10/2/2009\nfoo: bar") + "\n[Term]\nid: a b\nname: c\n"
    with pytest.raises(KgfuzzyError, match=r"a.obo, line 9: .*--skip-bad-lines"):
        load(tmp_path, text)
    data, (row,) = load(tmp_path, text, skip_bad_lines=True)
    assert (links(data), row["skipped_lines"]) == (LINKS, 5)


def test_what_has_no_translation_is_refused(tmp_path):
    with pytest.raises(KgfuzzyError, match=r"cannot be put into OWL .*cardinality"):
        load(tmp_path, HEAD + FRAMES.replace('source="PMID:2"', 'cardinality="many"'))
