"""The client against loopback servers that misbehave as real ones do."""

import gzip
import hashlib
import json
import random
import re
import socket
import threading
import time
from base64 import b64encode
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs
from urllib.request import parse_http_list, parse_keqv_list

import pyoxigraph as ox
import pytest

from kgfuzzy import terms
from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.store import transport
from kgfuzzy.store.client import Client
from kgfuzzy.store.endpoint import EndpointStore, copy

ALL = "SELECT ?s ?o WHERE { ?s ?p ?o }"
ROWS = {(f"<urn:s:{i}>", f'"{i}"') for i in range(25)}
DATA = "".join(f"{s} <urn:p> {o} .\n" for s, o in ROWS)
XSD = terms.PREFIXES["xsd"]
SECRET = "s3cr3t-value"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.form = parse_qs(self.body) if "form" in self.headers["Content-Type"] else {}
        self.query = self.form["query"][0] if self.form else self.body
        self.server.seen.append(self)
        self.server.behave(self)

    def results(self, query=None):
        return json.loads(self.server.data.query(query or self.query).serialize(format=ox.QueryResultsFormat.JSON))

    def reply(self, body=None, status=200, **headers):
        body = self.results() if body is None else body
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(monkeypatch):
    for name in ("USER", "PASSWORD", "TOKEN", "AUTH"):
        monkeypatch.delenv(f"KGFUZZY_{name}", raising=False)
        monkeypatch.delenv(f"KGFUZZY_FROM_{name}", raising=False)
    monkeypatch.setattr(transport, "FIRST_PAUSE", 0)
    started = []

    def start(behave=Handler.reply, data=DATA):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.behave, server.seen, server.data = behave, [], ox.Store()
        server.data.load(data, ox.RdfFormat.TURTLE)
        server.url = f"http://127.0.0.1:{server.server_port}/sparql"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        started.append(server)
        return server

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


def capped(change=lambda request, rows: None):
    def behave(request):
        document = request.results()
        if "results" in document:
            del document["results"]["bindings"][10:]
            change(request, document["results"]["bindings"])
        request.reply(document)

    return behave


def test_a_silent_row_cap_is_paged_past(serve):
    server = serve(capped())
    rows = Client(server.url).select(ALL).rows
    assert (set(rows), len(rows)) == (ROWS, 25)
    assert server.seen[0].headers["User-Agent"].startswith("kgfuzzy/")
    assert Client(server.url).select("SELECT ?p { ?s ?p ?o }").rows == [("<urn:p>",)] * 25
    assert len(Client(server.url).select(ALL + " LIMIT 12").rows) == 12


@pytest.mark.parametrize("sorts", [True, False])
def test_pages_in_an_unsteady_order_are_sorted_or_refused(serve, sorts):
    shuffler = random.Random(0)

    def shuffle(request, rows):
        if "COUNT" not in request.query and not (sorts and "ORDER BY" in request.query):
            rows[:] = shuffler.sample(request.results(ALL)["results"]["bindings"], len(rows))

    client = Client(serve(capped(shuffle)).url)
    if sorts:
        assert set(client.select(ALL).rows) == ROWS
    else:
        with pytest.raises(KgfuzzyError, match="counts 25 rows"):
            client.select(ALL)


def test_no_rows_against_a_count_is_refused(serve):
    server = serve(capped(lambda request, rows: "COUNT" in request.query or rows.clear()))
    with pytest.raises(KgfuzzyError, match="counts 25 rows"):
        Client(server.url).select(ALL)


def test_blank_nodes_renamed_on_each_page_are_refused(serve):
    def rename(request, rows):
        for i, row in enumerate(row for row in rows if "s" in row):
            row["s"]["value"] = f"b{i}"

    data = "".join(f"[] <urn:p> {i} ." for i in range(25))
    assert len({s for s, *_ in copy(serve(capped(), data).url, [])}) == 25
    with pytest.raises(KgfuzzyError, match="blank nodes anew"):
        Client(serve(capped(rename), data).url).select(ALL)


def cut(request, **headers):
    body = json.dumps(request.results()).encode()
    request.reply(body[:-20], **({"Content_Length": len(body)} | headers))


def trickle(request):
    request.reply(b"", Content_Length=None)
    for _ in range(20):
        time.sleep(0.05)
        try:
            request.wfile.write(b" ")
        except OSError:
            return


@pytest.mark.parametrize(
    ("behave", "message"),
    [
        (lambda r: r.reply(X_SQL_State="S1TAT"), "its own time limit"),
        (lambda r: r.reply(status=206), "its own time limit"),
        (lambda r: r.reply(b"<html>Sign in</html>", Content_Type="text/html"), "HTML page"),
        (lambda r: r.reply({"error": "quota"}), "whole SPARQL results"),
        (lambda r: r.reply(b""), "whole SPARQL results"),
        (lambda r: cut(r, Content_Length=None), "whole SPARQL results"),
        (cut, "dropped the connection"),
        (lambda r: r.reply(b"9\r\n{", Content_Length=None, Transfer_Encoding="chunked"), "dropped the connection"),
        (lambda r: None, "dropped the connection"),
        (lambda r: time.sleep(0.6), "within 0.3 s"),
        (trickle, "within 0.3 s"),
        (lambda r: r.reply(b"bad \x1b[2J syntax", 400), r"HTTP 400: bad \[2J syntax"),
        (lambda r: r.reply(b"", 503), "is busy"),
        (lambda r: r.reply(b"", 429, Retry_After=86400), "is busy"),
        (lambda r: r.reply(b"", 401), "KGFUZZY_USER"),
        (lambda r: r.reply(b"", 302, Location="/sparql"), "redirects"),
        (lambda r: r.reply(b"", 302, Location="file:///absent"), "redirects"),
    ],
)
def test_a_bad_answer_fails_clearly(serve, behave, message):
    with pytest.raises(KgfuzzyError, match=message):
        Client(serve(behave).url, timeout=0.3 if "within" in message else None).select(ALL)


def test_retries_wait_as_long_as_the_server_asks(serve, monkeypatch):
    pauses = []
    monkeypatch.setattr(transport.time, "sleep", pauses.append)
    faults = [
        lambda r: r.reply(b"", 429, Retry_After=7),
        lambda r: r.reply(b"", 503, Retry_After=formatdate(time.time() + 60, usegmt=True)),
        cut,
    ]
    server = serve(lambda r: (faults.pop(0) if faults else Handler.reply)(r))
    assert set(Client(server.url).select(ALL).rows) == ROWS
    assert pauses == [7, pytest.approx(60, abs=5), 0]


def test_dialects_give_the_terms_of_the_embedded_store(serve):
    def typed(value, name):
        return {"type": "typed-literal", "datatype": XSD + name, "value": value}

    expected = [
        (typed("1", "boolean"), f'"true"^^<{XSD}boolean>'),
        (typed("05", "int"), f'"5"^^<{XSD}integer>'),
        (typed("0.10", "decimal"), f'"0.1"^^<{XSD}decimal>'),
        (typed('a"\n', "string"), '"a\\"\\n"'),
        ({"type": "literal", "value": "a", "xml:lang": "en-GB"}, '"a"@en-gb'),
        ({"type": "bnode", "value": "nodeID://b1"}, "_:nodeID_3a__2f__2f_b1"),
        ({"type": "uri", "value": "urn:a> <urn:b"}, "<urn:a\\u003E\\u0020\\u003Curn:b>"),
    ]

    def behave(request):
        rows = [typed(str(len(expected)), "integer")] if "COUNT" in request.query else [term for term, _ in expected]
        name, rows = ("__ASK_RETVAL", [typed("1", "integer")]) if "ASK" in request.query else ("o", rows)
        request.reply({"head": {"vars": [name]}, "results": {"bindings": [{name: term} for term in rows]}})

    client = Client(serve(behave).url)
    assert client.select(ALL).rows == [(term,) for _, term in expected]
    assert client.ask("ASK {}") is True


def test_doubles_cut_to_six_digits_are_read_in_full(serve, capsys):
    def shorten(request, rows):
        for term in (term for row in rows for term in row.values() if term.get("datatype") == XSD + "double"):
            term["value"] = f"{float(term['value']):g}"

    server = serve(capped(shorten), "<urn:s> <urn:p> 1.23456789012e0 .")
    assert Client(server.url).select(ALL).rows == [("<urn:s>", f'"1.23456789012"^^<{XSD}double>')]
    assert "rounds" in capsys.readouterr().err


@pytest.mark.parametrize("text", ["DROP ALL", "INSERT { ?s ?p 1 } WHERE { SELECT * { ?s ?p ?o } }", "ASK {}; DROP ALL"])
def test_an_update_is_never_sent_as_a_query(serve, text):
    server = serve()
    with pytest.raises(KgfuzzyError, match="must be one SELECT"):
        Client(server.url).select(text)
    assert not server.seen


def test_reading_sends_no_update(serve, tmp_path):
    with EndpointStore("default", tmp_path / "default", serve().url).reading() as graphs:
        assert graphs.manifest().sources == {}
        assert len(graphs.answer("CONSTRUCT WHERE { ?s ?p ?o }", [], {}, {}).triples) == 25


@pytest.mark.parametrize(
    ("variables", "header"),
    [
        ({"USER": "ann", "PASSWORD": SECRET}, "Basic " + b64encode(f"ann:{SECRET}".encode()).decode()),
        ({"TOKEN": SECRET + "\n"}, f"Bearer {SECRET}"),
    ],
)
def test_credentials_go_to_their_own_server_only(serve, monkeypatch, variables, header):
    for name, value in variables.items():
        monkeypatch.setenv(f"KGFUZZY_{name}", value)
    other = serve()
    server = serve(lambda r: r.reply(b"", 302, Location="/moved" if r.path == "/sparql" else other.url))
    assert set(Client(server.url).select(ALL).rows) == ROWS
    assert len(copy(other.url, [])) == 25
    assert {(r.path, r.headers["Authorization"]) for r in server.seen} == {("/sparql", header), ("/moved", header)}
    assert {r.headers["Authorization"] for r in other.seen} == {None}

    other.seen.clear()
    with pytest.raises(KgfuzzyError, match="redirects"):
        Client(server.url).update("CLEAR GRAPH <urn:kgfuzzy:default:train>")
    assert not other.seen
    copy(other.url, [], own=True)
    assert {r.headers["Authorization"] for r in other.seen} == {header}

    echo = serve(lambda r: r.reply(f"{r.headers['Authorization']} {SECRET}".encode(), 500))
    with pytest.raises(KgfuzzyError) as failure:
        Client(echo.url + "?key=hidden").select(ALL)
    assert not re.search(f"{SECRET}|{re.escape(header)}|hidden", str(failure.value))


def test_digest(serve, monkeypatch):
    def md5(*fields):
        return hashlib.md5(":".join(fields).encode()).hexdigest()

    def behave(request):
        scheme, _, text = request.headers.get("Authorization", "").partition(" ")
        assert scheme in ("", "Digest")
        given = parse_keqv_list(parse_http_list(text))
        user, path = md5("ann", "realm", SECRET), md5("POST", request.path)
        if given and given["response"] == md5(user, "once", given["nc"], given["cnonce"], "auth", path):
            return request.reply()
        return request.reply(b"", 401, WWW_Authenticate='Digest realm="realm", nonce="once", qop="auth"')

    server = serve(behave)
    for name, value in {"USER": "ann", "PASSWORD": SECRET, "AUTH": "digest"}.items():
        monkeypatch.setenv(f"KGFUZZY_FROM_{name}", value)
    assert len(copy(server.url, [])) == 25
    with pytest.raises(KgfuzzyError, match="KGFUZZY_FROM_USER"):
        copy(serve(lambda r: r.reply(b"", 307, Location=server.url)).url, [])
    monkeypatch.setenv("KGFUZZY_FROM_PASSWORD", "wrong")
    with pytest.raises(KgfuzzyError, match="refused access"):
        copy(server.url, [])


@pytest.mark.parametrize("url", [f"http://ann:{SECRET}@127.0.0.1/", f"ann:{SECRET}@127.0.0.1", "file:///x", "http://["])
def test_bad_urls_are_refused_without_being_repeated(url):
    with pytest.raises(UsageError) as failure:
        Client(url)
    assert SECRET not in str(failure.value)


def test_a_malformed_token_is_not_repeated(monkeypatch):
    monkeypatch.setenv("KGFUZZY_TOKEN", f"{SECRET}\nmore")
    with pytest.raises(UsageError) as failure:
        Client("http://127.0.0.1/")
    assert SECRET not in str(failure.value)


@pytest.mark.parametrize("knows_infer", [True, False])
def test_inferred_triples_are_left_out_where_a_server_can(serve, knows_infer):
    def behave(request):
        if "infer" in request.form and not knows_infer:
            return request.reply(b"Unexpected parameter: infer", 400)
        stated = request.form.get("infer") == ["false"] or not knows_infer
        return request.reply(request.results(request.query if stated else request.query.replace("?o", "?inferred")))

    client = Client(serve(behave).url)
    client.leave_out_inferred()
    assert set(client.select(ALL).rows) == ROWS


@pytest.mark.parametrize(
    ("status", "body", "requests", "message"),
    [
        (429, {"exception": "Operation timed out. Last operation: Sort", "status": "ERROR"}, 1, "its own time limit"),
        (503, b"Query timed out", 1, "its own time limit"),
        (500, {"code": "ConcurrentModificationException", "detailedMessage": "Conflict"}, 4, "is busy"),
        (500, {"code": "MemoryLimitExceededException"}, 4, "is busy"),
        (500, b"Virtuoso 37000 Error\n\nSPARQL query:\nSELECT ?retry ?timeout {}", 1, "HTTP 500: Virtuoso 37000"),
        (403, b"Please set a user-agent and respect our robot policy", 1, "KGFUZZY_CONTACT"),
    ],
)
def test_only_faults_that_pass_are_tried_again(serve, status, body, requests, message):
    server = serve(lambda r: r.reply(body, status))
    with pytest.raises(KgfuzzyError, match=message):
        Client(server.url).select(ALL)
    assert len(server.seen) == requests


def test_the_user_agent_names_a_contact(serve, monkeypatch):
    monkeypatch.setenv("KGFUZZY_CONTACT", "ann@example.org\r\n")
    Client((server := serve()).url).ask("ASK {}")
    assert re.fullmatch(r"kgfuzzy/\S+ \(ann@example\.org\) SPARQLWrapper", server.seen[0].headers["User-Agent"])


def test_updates_and_long_queries_are_not_sent_as_forms(serve):
    server = serve(lambda r: r.reply({"boolean": True}))
    client = Client(server.url + "?key=1")
    client.update("CLEAR GRAPH <urn:a>"), client.ask("ASK {}"), client.ask(f"ASK {{ ?s ?p '{'é' * 40_000}' }}")
    kinds = [(r.path, r.headers["Content-Type"].removeprefix("application/")) for r in server.seen]
    assert kinds == [("/sparql?key=1", kind) for kind in ("sparql-update", "x-www-form-urlencoded", "sparql-query")]


def test_a_compressed_answer_is_read(serve):
    server = serve(lambda r: r.reply(gzip.compress(json.dumps(r.results()).encode()), Content_Encoding="gzip"))
    assert set(Client(server.url).select(ALL).rows) == ROWS


def test_a_server_that_is_down_is_named_without_its_key():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(KgfuzzyError, match=r"/sparql cannot be reached: .*refused\. Check the URL") as failure:
            Client(f"http://127.0.0.1:{unused.getsockname()[1]}/sparql?key={SECRET}").ask("ASK {}")
    assert SECRET not in str(failure.value)


def updating(refused):
    """A server that also runs updates, and takes anything that matches the pattern for a syntax error."""

    def behave(request):
        if re.search(refused, request.query):
            return request.reply(b"Syntax error", 400)
        if request.headers["Content-Type"] != "application/sparql-update":
            return request.reply()
        request.server.data.update(request.query)
        return request.reply(b"", 204)

    return behave


def test_a_server_without_copy_keeps_a_dataset(serve, tmp_path):
    store = EndpointStore("default", tmp_path / "default", serve(updating(r"^COPY"), "").url)
    facts = [(s, "<urn:p>", o) for s, o in sorted(ROWS)]
    for some in (facts[:5], facts[5:]):
        with store.writing() as graphs:
            graphs.add("train", some)
    with store.reading() as graphs:
        assert sorted(graphs.triples("train")) == facts


def test_a_server_that_calls_doubles_decimals_keeps_a_dataset_and_its_copy_says_so(serve, tmp_path, capsys):
    def behave(request):
        if request.headers["Content-Type"] == "application/sparql-update":
            return updating(r'<urn:p> (<<|"a"@ar)')(request)
        if "<<" in request.query or "--rtl" in request.query:
            return request.reply(b"Syntax error", 400)
        return request.reply(json.dumps(request.results()).replace(f'"{XSD}double"', f'"{XSD}decimal"').encode())

    store = EndpointStore("default", tmp_path / "default", serve(behave, "").url)
    objects = (f'"1.5"^^<{XSD}double>', f'"2.5"^^<{XSD}decimal>', '"a"@ar--rtl', "<<( <a:s> <a:p> <a:o> )>>")
    facts = {("<urn:s>", "<urn:p>", o) for o in objects}
    with store.writing() as graphs:
        graphs.add("train", facts)
    with store.reading() as graphs:
        assert set(graphs.triples("train")) == facts
    copied = copy(serve(behave, f'<a:s> <a:p> 1.5e0, "INF"^^<{XSD}double> .').url, [])
    assert {quad[2] for quad in copied} == {f'"1.5"^^<{XSD}decimal>', f'"INF"^^<{XSD}double>'}
    assert "doubles as decimals" in capsys.readouterr().err
