"""One contract for the embedded store, an Oxigraph server, a Virtuoso and a Jena Fuseki."""

import itertools
import re

import pyoxigraph as ox
import pytest
from hypothesis import HealthCheck, example, given, seed, settings
from hypothesis import strategies as st
from servers import ROW_CAP

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.store.client import Client
from kgfuzzy.store.embedded import EmbeddedStore
from kgfuzzy.store.endpoint import EndpointStore, copy
from kgfuzzy.store.manifest import FORMAT, Manifest, Source
from kgfuzzy.store.queries import Query

pytest_plugins = ["servers"]

A, B, C, P, Q = (f"<http://example.org/{name}>" for name in "abcpq")
FACTS = {(A, P, B), (B, P, C), (A, Q, '"x"')}
NUMBERS = itertools.count()


def typed(text, name):
    return f'"{text}"^^{terms.iri(f"xsd:{name}")}'


def opened(server, folder):
    name = f"contract{next(NUMBERS)}"
    return EndpointStore(name, folder / name, *server) if server else EmbeddedStore(folder / name)


@pytest.fixture(params=["embedded", "oxigraph", "virtuoso", "fuseki"])
def store(request, tmp_path):
    return opened(request.param != "embedded" and request.getfixturevalue(request.param), tmp_path)


@pytest.fixture(params=["oxigraph", "virtuoso", "fuseki"])
def server(request):
    return request.getfixturevalue(request.param)


def write(store, **parts):
    with store.writing() as graphs:
        for part, triples in parts.items():
            graphs.replace(part, triples)


def read(store, part="train"):
    with store.reading() as graphs:
        return set(graphs.triples(part))


def answer(store, query, parts=("train",)):
    with store.reading() as graphs:
        return graphs.answer(query, [graphs.graph(part) for part in parts], {"ex": "http://example.org/"}, {})


def graphs_of(store):
    prefix = f"urn:kgfuzzy:{store.dataset}:"
    subjects = f"VALUES ?s {{ {A} {B} {C} {terms.iri('kg:dataset')} }}"
    query = f'SELECT DISTINCT ?g {{ {subjects} GRAPH ?g {{ ?s ?p ?o }} FILTER(STRSTARTS(STR(?g), "{prefix}")) }}'
    return {name[len(prefix) + 1 : -1] for (name,) in store.client.select(query).rows}


def test_reading_an_absent_dataset_creates_nothing(store, tmp_path):
    with store.reading() as graphs:
        assert graphs.manifest() == Manifest()
        assert list(graphs.triples("train")) == []
    assert list(tmp_path.iterdir()) == []


def test_a_step_reads_its_own_writes(store):
    write(store, train=FACTS, valid=FACTS, test=FACTS)
    with store.writing() as graphs:
        graphs.add("train", [(C, P, A), (A, P, B)])
        graphs.remove("train", [(B, P, C), (C, Q, C)])
        graphs.clear("valid")
        graphs.add("source:ab12", FACTS)
        assert set(graphs.triples("train")) == {(A, P, B), (C, P, A), (A, Q, '"x"')}
        assert set(graphs.triples("valid")) == set()
    assert read(store) == {(A, P, B), (C, P, A), (A, Q, '"x"')}
    assert (read(store, "valid"), read(store, "test"), read(store, "source:ab12")) == (set(), FACTS, FACTS)


def test_a_failed_step_changes_nothing(store):
    write(store, train=FACTS)
    with pytest.raises(ZeroDivisionError), store.writing() as graphs:
        graphs.clear("train")
        graphs.add("test", FACTS)
        raise ZeroDivisionError
    assert (read(store), read(store, "test")) == (FACTS, set())


def test_derive_counts_what_it_adds(store):
    write(store, train=FACTS, valid={(C, P, A)}, inferred={(A, A, A)})
    with store.writing() as graphs:
        graphs.clear("inferred")
        rule = (
            "PREFIX ex: <http://example.org/> CONSTRUCT { ?a ex:q ?c . ?c ex:p ?c } "
            f"FROM {graphs.graph('train')} FROM {graphs.graph('valid')} WHERE {{ ?a ex:p ?b . ?b ex:p ?c }}"
        )
        assert graphs.derive("inferred", rule) == 6
    assert read(store, "inferred") == {(A, Q, C), (B, Q, A), (C, Q, B), (A, P, A), (B, P, B), (C, P, C)}


def test_manifest_is_kept_and_a_newer_format_refused(store):
    manifest = Manifest(exists=True, sources={'C:\\users\\"é😀"\n': Source(options={"note": "x" * 50_000})})
    with store.writing() as graphs:
        graphs.record(manifest)
    with store.writing() as graphs:
        assert graphs.manifest() == manifest
        graphs.record(Manifest(format=FORMAT + 1))
    with pytest.raises(KgfuzzyError, match="format version"), store.reading() as graphs:
        graphs.manifest()


ODD = [
    *(typed(text, "double") for text in ("0.30000000000000004", "1e300", "1.5e-300", "NaN", "INF", "-INF", "2")),
    *(typed(text, "integer") for text in ("1", "-7", "123456789012345678901234567890", "abc")),
    *(typed(text, "boolean") for text in ("true", "false", "yes")),
    *(typed(text, "decimal") for text in ("0.10", "0.123456789012345678")),
    *(typed(text, "date") for text in ("1204-04-12", "2020-2-30", "2021-02-30", "-0038-01-01", "2020-01-01+02:00")),
    *(typed(f"2020-01-01T10:00:00{end}", "dateTime") for end in ("", "Z", ".5-03:30", ".123456789Z")),
    typed("1.2345678", "float"),
    typed("-0038", "gYear"),
    typed("1999", "gYear"),
    typed("--05-01", "gMonthDay"),
    typed("P1Y2M", "duration"),
    typed("PT1H", "dayTimeDuration"),
    typed("http://example.org/a", "anyURI"),
    '"POINT(1 2)"^^<http://www.opengis.net/ont/geosparql#wktLiteral>',
    '"12"^^<http://example.org/metre>',
    '"<urn:kgfuzzy:verbatim:a>"',
    '""',
    '"Köln"@de-de',
    '"a"@ar--rtl',
    terms.literal('two\nlines "quoted" } \\u0041 \0 😀'),
    terms.literal("long " * 5_000),
    f"<<( {A} {P} {typed(1, 'integer')} )>>",
]


def test_values_come_back_exactly(store):
    spelling = terms.normalised(ODD)
    triples = {(f"<http://example.org/{i}>", P, spelling.get(term, term)) for i, term in enumerate(ODD)}
    write(store, train=triples)
    assert read(store) == triples
    assert set(answer(store, "CONSTRUCT WHERE { ?s ?p ?o }").triples) == triples
    assert answer(store, f"ASK {{ ?s ?p {typed('P1Y2M', 'duration')} }}").truth
    write(store, train=set())
    assert read(store) == set()


def test_values_that_a_server_merges_are_kept_or_refused(store):
    values = [(A, P, typed(1, name)) for name in ("integer", "double", "decimal")]
    write(store, train=values[:1])
    try:
        write(store, train=values)
    except KgfuzzyError as error:
        assert "merged" in str(error)
        values = values[:1]
    assert read(store) == set(values)


def test_more_rows_than_the_cap(store):
    triples = {(f"<http://example.org/{i}>", P, typed(i % 7, "integer")) for i in range(ROW_CAP + 500)}
    with store.writing() as graphs:
        graphs.add("train", triples)
        rule = f"CONSTRUCT {{ ?s {Q} ?o }} FROM {graphs.graph('train')} WHERE {{ ?s ?p ?o }}"
        assert graphs.derive("inferred", rule) == len(triples)
        fresh = rule.replace("?s ?p ?o", f"{{ SELECT DISTINCT ?s ?o {{ ?s ?p ?o }} }} MINUS {{ ?s {Q} ?o }}")
        assert graphs.derive("fresh", fresh) == len(triples)
    assert set(answer(store, "CONSTRUCT { ?s ex:p ?o } { ?s ex:q ?o }", ["inferred"]).triples) == triples
    assert sorted(answer(store, "SELECT ?o { ?s ?p ?o }").rows) == sorted((o,) for _, _, o in triples)
    ordered = answer(store, "SELECT ?s ?o { ?s ?p ?o } ORDER BY DESC(?o) ?s").rows
    assert set(ordered) == {(s, o) for s, _, o in triples}
    assert [o for _, o in ordered] == sorted((o for _, _, o in triples), reverse=True)


@pytest.mark.parametrize(
    ("query", "field", "expected"),
    [
        ("ASK { ex:a ex:p ex:b }", "truth", True),
        ("ask where { ex:c ex:p ex:a }", "truth", False),
        ("SELECT ?p { ?s ?p ?o } ORDER BY DESC(?p) # from } here", "rows", [(Q,), (P,), (P,)]),
        ("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }", "rows", [(typed(3, "integer"),)]),
        ("SELECT ?s ?v { ?s ex:p ?o OPTIONAL { ?s ex:q ?v } } ORDER BY ?s", "rows", [(A, '"x"'), (B, None)]),
        ("SELECT ?s { ?s ex:p ?o } ORDER BY ?s LIMIT 1 OFFSET 1", "rows", [(B,)]),
        ("SELECT ?type ?value { ?type ex:q ?value }", "rows", [(A, '"x"')]),
        ("PREFIX ex: <urn:other:> SELECT ?s { ?s ex:p ?o }", "rows", []),
        ("SELECT ?o { GRAPH ?g { ex:c ex:p ?o } }", "rows", [(A,)]),
        ("SELECT ?s FROM <urn:kgfuzzy:NAME:valid> { ?s ?p ?o }", "rows", [(C,)]),
        ("CONSTRUCT { ?o ex:of ?s } WHERE { ?s ?p ?o FILTER(?s = ex:b) }", "triples", [(C, A[:-2] + "of>", B)]),
        ("CONSTRUCT { ex:c ex:p ex:c } WHERE { ?s ex:p ?o }", "triples", [(C, P, C)]),
        ("DESCRIBE ex:b", "triples", [(B, P, C)]),
        ("DESCRIBE ?s WHERE { ?s ex:p ex:c }", "triples", [(B, P, C)]),
    ],
)
def test_ad_hoc_queries(store, query, field, expected):
    write(store, train=FACTS, valid={(C, P, A)})
    assert getattr(answer(store, query.replace("NAME", store.folder.name)), field) == expected


def test_a_malformed_query_fails_clearly(store):
    with pytest.raises(KgfuzzyError):
        answer(store, "SELECT ?s { ?s }")


def test_destroy_leaves_other_datasets(server, tmp_path):
    doomed, kept = opened(server, tmp_path), opened(server, tmp_path)
    write(doomed, train=FACTS)
    write(kept, train=FACTS)
    doomed.destroy()
    assert (graphs_of(doomed), read(kept)) == (set(), FACTS)


def is_iri(text):
    try:
        return bool(ox.NamedNode(text))
    except ValueError:
        return False


PIECES = [
    '"',
    "'",
    '"""',
    "\\",
    "\\u0022",
    "\\U00000022",
    "u0022",
    "}",
    "{",
    ">",
    "<",
    "#",
    "\n",
    "\r",
    " . ",
    "$value",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "FROM ", "^^", "; DROP ALL", "%22"]) | st.text(max_size=4)).map("".join)
IRIS = st.lists(st.sampled_from([*"'#$;,()?@*/é😀a", "%3E", "$value", "../"])).map(
    lambda x: "http://e.org/" + "".join(x)
)
IRIS = IRIS.filter(is_iri).map(ox.NamedNode)
TERMS = IRIS | st.builds(ox.Literal, TEXTS) | st.builds(ox.Literal, TEXTS, language=st.just("en"))
TERMS |= st.builds(ox.Literal, TEXTS, datatype=IRIS)
LOOKUP = Query("lookup", "# $graph: g\n# $value: v\nSELECT ?s ?o FROM $graph WHERE { ?s ?p $value . ?s ?p ?o }")


def test_any_parameter_stays_one_term(store):
    with store.writing() as graphs:
        graphs.add("train", [(B, P, C)])

        @seed(0)
        @settings(max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck))
        @given(TERMS.map(str))
        @example(terms.literal("\\u0022 } ; DROP ALL # \\\\u0022"))
        def check(term):
            try:
                graphs.add("train", [(A, P, term)])
            except KgfuzzyError as error:  # Jena resolves every IRI
                assert "shorten the dots" in str(error) and "/../" in term
                return
            try:
                assert list(graphs.select(LOOKUP.bind(graphs.graph, {"graph": "train", "value": term}))) == [(A, term)]
            finally:
                graphs.remove("train", [(A, P, term)])

        check()
        assert list(graphs.triples("train")) == [(B, P, C)]


@pytest.mark.parametrize("value", [f"{A} {B}", f"{A} . {A} {P} {B}", '"open', "<a b>", "?x", f"{A} . #"])
def test_a_parameter_that_is_not_one_term_is_refused(value):
    try:
        text = LOOKUP.bind(str, {"graph": [A], "value": value})
    except UsageError:
        return
    assert text == LOOKUP.bind(str, {"graph": [A], "value": A})


class Killed(BaseException):
    """Passes every clean-up that a killed process would not run either."""


def test_a_step_killed_after_any_request_is_whole_or_absent(server, tmp_path):
    store = opened(server, tmp_path)
    old, new = {"train": FACTS, "test": {(A, P, A)}}, {"train": {(A, P, B), (C, P, A)}, "test": set()}
    update, outcomes = store.client.update, []

    def dying(text):
        assert all(
            name.startswith(f"{store.dataset}:") for name in re.findall(r"(?:GRAPH|TO) <urn:kgfuzzy:(\S+)", text)
        )
        done = update(text)
        if next(sent) == moment:
            raise Killed
        return done

    while True:
        moment = len(outcomes)
        write(store, **old)
        assert graphs_of(store) == {"journal", "train", "test"}
        store.client.update, sent = dying, itertools.count()
        try:
            write(store, **new)
            break
        except Killed:
            found = {part: read(store, part) for part in old}
            store.client.update = update
            write(store)
            assert found == {part: read(store, part) for part in old}
            outcomes.append([old, new].index(found))
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1} and moment > 10


def test_an_update_swallowed_by_a_login_page_fails_the_step(server, tmp_path):
    store = opened(server, tmp_path)
    send = store.client.transport.send
    store.client.transport.send = lambda text, **how: (
        b"<html>" if how.get("update") and P in text else send(text, **how)
    )
    with pytest.raises(KgfuzzyError, match="HTML page"):
        write(store, train=FACTS)


def test_of_two_writers_with_their_own_folders_the_first_is_refused(server, tmp_path):
    first = opened(server, tmp_path)
    second = EndpointStore(first.dataset, tmp_path / "elsewhere", *server)
    with pytest.raises(KgfuzzyError, match="Another kgfuzzy command"), first.writing() as graphs:
        graphs.add("train", [(A, A, A)])
        write(second, train=FACTS)
        graphs.add("train", [(B, B, B)])
    assert (read(first), graphs_of(first)) == (FACTS, {"journal", "train"})
    with pytest.raises(KgfuzzyError, match="changed while it was read"), first.reading():
        write(second, train=set())


def test_copy_keeps_blank_nodes_joined_across_pages(server, tmp_path):
    client, size = Client(*server), ROW_CAP // 2 + 100
    for start in range(0, size, 100):
        data = "".join(f"<urn:s:{i}> {P} _:b{i} . _:b{i} {Q} <urn:s:{i}> . " for i in range(start, start + 100))
        client.update(f"INSERT {{ GRAPH <urn:blanks> {{ {data} }} }} WHERE {{ BIND(1 AS ?one) }}")
    triples = copy(server.url, ["urn:blanks"])
    described = opened(server, tmp_path)
    with described.reading() as graphs:
        for query in ("DESCRIBE <urn:s:1>", f"DESCRIBE ?s {{ ?b {Q} ?s FILTER(STR(?s) = 'urn:s:1') }}"):
            assert len(graphs.answer(query, ["<urn:blanks>"], {}, {}).triples) == 2
    client.update("DROP SILENT GRAPH <urn:blanks>")
    forth = {(s, o) for s, p, o, _ in triples if p == P}
    assert len({blank for _, blank in forth}) == size and forth == {(o, s) for s, p, o, _ in triples if p == Q}
    assert len(terms.nodes(blank for _, blank in forth)) == size
    with pytest.raises(KgfuzzyError, match="no triples in the graph <urn:blanks>"):
        copy(server.url, ["urn:blanks"])


def test_copy_of_the_default_graph_leaves_out_system_graphs_and_ours(server, tmp_path):
    write(opened(server, tmp_path), train=FACTS | {(C, C, C)})
    client, data = Client(*server), terms.lines(FACTS)
    data = data if server.update_url else f"GRAPH <urn:mine> {{ {data} }}"  # Virtuoso has no default graph of its own
    client.update(f"INSERT DATA {{ {data} }}")
    try:
        assert {quad[:3] for quad in copy(server.url, [])} == FACTS
    finally:
        client.update(f"DELETE DATA {{ {data} }}")
