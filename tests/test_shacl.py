"""SHACL against the W3C's suite and pySHACL, on shapes that cannot be run, and on triples that are not there yet."""

import re
import tarfile
from collections import Counter
from random import Random

import pyshacl
import pytest
import rdflib
from graphs import HEADER, e, write

from kgfuzzy import reading, terms
from kgfuzzy.present.rdf import with_blank_nodes
from kgfuzzy.shacl import report
from kgfuzzy.shacl.validation import Validator

SH = rdflib.Namespace("http://www.w3.org/ns/shacl#")
PREFIX = f"@prefix sh: <{SH}> .\n"


def triples_of(*paths, base=None):
    return {quad[:3] for path in paths for quad in reading.read(path, base=base).quads}


def validator_of(folder, turtle, **options):
    return Validator(triples_of(write(folder / "graph.ttl", PREFIX + turtle)), **options)


def parsed(text, syntax="turtle", **options):
    rdflib.NORMALIZE_LITERALS = False
    try:
        return rdflib.Graph().parse(data=text, format=syntax, **options)
    finally:
        rdflib.NORMALIZE_LITERALS = True


def report_of(validator):
    return parsed(terms.quad_lines(with_blank_nodes((*triple, "")) for triple in report.triples(validator)))


def results(graph, root=None, keys=("focusNode", "resultPath", "value", "sourceConstraintComponent", "resultSeverity")):
    """A blank path counts by its structure, and any other blank node only as being one."""

    def shown(node, deep):
        if not isinstance(node, rdflib.BNode):
            return node and node.n3().replace(f"^^<{rdflib.XSD.string}>", "").lower()
        return tuple(sorted((p, str(shown(o, deep))) for p, o in graph.predicate_objects(node))) if deep else "[]"

    found = graph.objects(root, SH.result)
    return Counter(tuple(shown(graph.value(node, SH[key]), key == "resultPath") for key in keys) for node in found)


def test_the_w3c_core_suite(shared, tmp_path):
    with tarfile.open(shared / "w3c-tests/shacl-core.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    test, manifest = (
        rdflib.Namespace(f"http://www.w3.org/{end}#")
        for end in ("ns/shacl-test", "2001/sw/DataAccess/tests/test-manifest")
    )
    passed = {}
    for path in sorted(tmp_path.rglob("*.ttl")):
        graph = parsed(path.read_text(), publicID=path.as_uri())
        for case in graph.subjects(rdflib.RDF.type, test.Validate):
            action = graph.value(case, manifest.action)
            files = {
                path.with_name(graph.value(action, test[key]).split("/")[-1]) for key in ("dataGraph", "shapesGraph")
            }
            validator = Validator(triples_of(*files, base=path.as_uri()))
            found, expected = report_of(validator), graph.value(case, manifest.result)
            conforms = next(found.objects(None, SH.conforms)) == graph.value(expected, SH.conforms)
            passed[path.name, path.parent.name] = (
                conforms and results(found) == results(graph, expected) and not validator.skipped
            )
    assert [name for name, is_right in passed.items() if not is_right] == [] and len(passed) == 98


NODES = [f":n{i}" for i in range(6)]
VALUES = [*NODES, "1", "2", "2.5", '"a"', '"ab"@en', '"b"@en', '"b"@de', '"x"^^xsd:integer', "[]"]


def random_graph(random):
    facts = [f"{random.choice(NODES)} :p{random.randrange(3)} {random.choice(VALUES)} ." for _ in range(22)]
    facts += [f"{random.choice(NODES)} a :C{random.randrange(3)} ." for _ in range(7)]
    return "\n".join([":C0 rdfs:subClassOf :C1 .", *facts])


def random_shapes(random):
    def path(depth=0):
        match random.randrange(9 if depth < 2 else 1):
            case 5:
                return f"[ sh:inversePath :p{random.randrange(3)} ]"
            case 6:
                return f"( {path(depth + 1)} {path(depth + 1)} )"
            case 7:
                return f"[ sh:alternativePath ( {path(depth + 1)} {path(depth + 1)} ) ]"
            case 8:
                return f"[ sh:{random.choice(['zeroOrMore', 'oneOrMore', 'zeroOrOne'])}Path {path(depth + 1)} ]"
        return f":p{random.randrange(3)}"

    def constraint(depth, has_path):
        count, other = random.randrange(3), f":p{random.randrange(3)}"
        options = [
            f"sh:class :C{random.randrange(3)}",
            f"sh:datatype xsd:{random.choice(['integer', 'string'])}",
            f"sh:nodeKind sh:{random.choice(['IRI', 'Literal', 'BlankNodeOrIRI'])}",
            f"sh:{random.choice(['min', 'max'])}{random.choice(['In', 'Ex'])}clusive 2",
            f"sh:{random.choice(['minLength', 'maxLength'])} {count + 1}",
            'sh:pattern "^A|n[12]$" ; sh:flags "i"',
            'sh:languageIn ( "en" )',
            f"sh:in ( {' '.join(random.sample(VALUES[:-2], 5))} )",
            f"sh:hasValue {random.choice(VALUES[:-2])}",
            f"sh:{random.choice(['equals', 'disjoint'])} {other}",
        ]
        if has_path:
            options += [f"sh:minCount {count}", f"sh:maxCount {count}", "sh:uniqueLang true"] * 2
        else:
            options.append("sh:closed true ; sh:ignoredProperties ( rdf:type :p0 )")
        if depth < 2 and random.random() < 0.4:
            inner = [shape(depth + 1) for _ in range(2)]
            options = [f"sh:{name} ( {' '.join(inner)} )" for name in ("and", "or", "xone")]
            options += [
                f"sh:not {inner[0]}",
                f"sh:node {shape(depth + 1, False)}",
                f"sh:property {shape(depth + 1, True)}",
            ]
            qualified = f"sh:qualifiedValueShape {inner[0]} ; sh:qualified{random.choice(['Min', 'Max'])}Count 1"
            options += [qualified] * has_path
        return random.choice(options)

    def shape(depth, has_path=None):
        has_path = random.random() < 0.5 if has_path is None else has_path
        return f"[ {f'sh:path {path()} ; ' * has_path}{constraint(depth, has_path)} ]"

    targets = [
        "sh:targetClass :C1",
        "sh:targetClass :C2",
        "sh:targetSubjectsOf :p1",
        "sh:targetObjectsOf :p2",
        "sh:targetNode :n0",
    ]
    return "\n".join(
        f":S{i} a sh:NodeShape ; {random.choice(targets)} ; sh:property {shape(0, True)} ; {constraint(1, False)} ."
        for i in range(3)
    )


@pytest.mark.parametrize("seed", range(60))
def test_random_graphs_and_shapes_agree_with_pyshacl(tmp_path, seed):
    random = Random(seed)
    text = f"{random_graph(random)}\n{random_shapes(random)}"
    validator = validator_of(tmp_path, text)
    _, expected, _ = pyshacl.validate(parsed(HEADER + PREFIX + text))
    assert results(report_of(validator)).keys() == results(expected).keys() and not validator.skipped


@pytest.mark.parametrize("seed", range(40))
def test_a_candidate_breaks_what_it_would_break_once_added(tmp_path, seed):
    random = Random(seed)
    validator = validator_of(tmp_path, f"{random_graph(random)}\n{random_shapes(random)}")

    def faults(results):
        return {
            (r.shape.node, r.check.component, r.root, *r.fault[:2], r.path_node, *r.fault.triples)
            for r in results
            if not r.check.is_lack
        }

    triples, before = set(validator.data), faults(result for _, result in validator.results)
    for _ in range(12):
        s, o = (e(f"n{random.randrange(7)}") for _ in range(2))
        classes = [e(f"C{i}") for i in random.sample(range(3), 2)]
        options = [(s, e(f"p{random.randrange(3)}"), value) for value in (o, o, '"c"@en')]
        triple = random.choice(
            [*options, (s, terms.TYPE, classes[0]), (classes[0], terms.iri("rdfs:subClassOf"), classes[1])]
        )
        after = faults(result for _, result in Validator(triples | {triple}).results)
        assert faults(result for _, result in validator.broken_by(triple)) == after - before


def query(where, more=""):
    select = f'sh:select """PREFIX : <http://e.org/> SELECT $this ?value {{ {where} }}"""'
    return f':S sh:targetClass :C ; {more} sh:sparql [ sh:message "{{$this}}: {{?value}}" ; {select} ] .'


@pytest.mark.parametrize(
    ("shape", "found"),
    [
        (query("$this :p ?value FILTER(isBlank(?value))"), ["a"]),
        (query("$this :p ?value FILTER(DATATYPE(?value) = xsd:int && STR(?value) = '05')"), ["b"]),
        (query("FILTER NOT EXISTS { $this :p [] }"), ["c"]),
        (query("{ FILTER($this = :c) } UNION { $this :p 5 }"), ["b", "c"]),
        (query("$this $PATH ?value", "sh:path [ sh:inversePath :p ] ;"), ["c"]),
        (query("$this a :Above"), []),
        (query("?x a/rdfs:subClassOf* :Above . { $this :p+ ?x } UNION { ?x ^:p/:p $this . $this :q 1 }"), ["c"]),
        (query("$this a/rdfs:subClassOf+ ?value FILTER NOT EXISTS { $this :p/:p* ?y }"), ["c"]),
        (query("$this :q ?value"), ["c"]),
    ],
)
def test_a_query_sees_the_record(tmp_path, shape, found):
    facts = ':a a :C ; :p [] . :b a :C ; :p "05"^^xsd:int ; owl:sameAs :c . :c a :C ; :q 1 . :d :p :c .'
    validator = validator_of(tmp_path, f"{shape} {facts} :C rdfs:subClassOf :Above .")
    faults = sorted(result.fault for _, result in validator.results)
    assert [fault.focus for fault in faults] == list(map(e, found)) and not validator.skipped
    assert all(fault.message.startswith(f'"{fault.focus}: ') for fault in faults)
    assert all(triple in validator.data for fault in faults for triple in fault.triples)


def test_a_candidate_is_put_to_the_queries_too(tmp_path):
    validator = validator_of(tmp_path, query("$this :p ?value . ?value :p $this") + ":a a :C ; :p :b .")
    assert validator.broken_by((e("b"), e("p"), e("a"))) and not validator.broken_by((e("b"), e("p"), e("b")))
    assert not validator.results


SLOW = (
    " ".join(f"?s{i} ?p{i} ?o{i} ." for i in range(9))
    + " FILTER(STRLEN(CONCAT("
    + ", ".join(f"STR(?o{i})" for i in range(9))
    + ")) = 0)"
)
TARGET = ":S sh:targetClass :C ;"


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        (f"{TARGET} sh:property [ sh:minCount 1 ] .", "has no sh:path"),
        (f"{TARGET} sh:property [ sh:path :p ; sh:minCount 'one' ] .", "no whole number"),
        (f"{TARGET} sh:property [ sh:path 'p' ; sh:minCount 1 ] .", "neither a predicate nor a path"),
        (f"{TARGET} sh:property [ sh:path _:p ; sh:minCount 1 ] . _:p sh:inversePath _:p .", "refers to itself"),
        (f"{TARGET} sh:in :x .", "list is expected"),
        (f"{TARGET} sh:property [ sh:path :p ; sh:node :S ] .", "recursion"),
        (f"{TARGET} sh:not [ sh:pattern '(' ] .", "is malformed"),
        (f"{TARGET} sh:property [ sh:path :p ; sh:pattern '^(a|aa)+$' ] .", "takes too long"),
        (f"{TARGET} sh:property [ sh:path :p ; sh:not [ sh:pattern '^(a|aa)+$' ] ] .", "takes too long"),
        (f"{TARGET} sh:rule [ a sh:TripleRule ] .", "rules are not run"),
        (f"{TARGET} :odd 1 . :Odd a sh:ConstraintComponent ; sh:parameter [ sh:path :odd ] .", "custom constraint"),
        (query("$this ?? "), "query fails"),
        (query("SERVICE <urn:elsewhere> { $this ?p ?o }"), "SERVICE"),
        (query(SLOW), "took over 1 s"),
    ],
)
def test_what_cannot_be_run_is_named_and_the_rest_runs(tmp_path, shape, cause):
    other = query("$this :p ?value").replace(":S ", ":T ") + ":U sh:targetClass :C ; sh:class :D ."
    validator = validator_of(tmp_path, f"{shape} {other} :a a :C ; :p '{'a' * 60}!' .", timeout=1)
    assert sorted(result.shape.node for _, result in validator.results) == [e("T"), e("U")]
    assert {validator.shapes.holder(skipped.shape) for skipped in validator.skipped} == {e("S")}
    assert re.search(f"Not run, in {e('S')}.*{cause}", report_of(validator).serialize(format="nt"))
