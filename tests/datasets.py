"""Whole RDF datasets: generated ones, exported ones, and whether two are the same but for blank node labels."""

import csv

import pyoxigraph as ox
import rdflib
from graphs import HEADER

from kgfuzzy.reading.document import BASE

ODD_LITERALS = [
    '"5"^^xsd:int', '"05"^^xsd:long', "5", "007", "0.10", "0.1", "1.0E2", '"1"^^xsd:boolean', "true",
    '"300"^^xsd:byte', '"-4"^^xsd:positiveInteger', '"many"^^xsd:integer', '"PT36H"^^xsd:duration',
    '"2020-01-01T24:00:00"^^xsd:dateTime', '"2015-02-29"^^xsd:date', "123456789012345678901234567890",
    '"colour"@en-gb', '""', '" "', r'"one\r\ntwo"', r'"a \"b\" \\u0041 \\"', '"} ; DROP ALL #"', '"é"^^:own',
]  # fmt: skip


def generated(random):
    """TriG with odd literals, named graphs, and blank nodes that are nested, shared, in cycles and in lists."""
    entities = [f":n{i}" for i in range(5)] + [f"_:b{i}" for i in range(3)]

    def value(depth):
        match random.randrange(9 if depth < 2 else 6):
            case 0 | 1 | 2:
                return random.choice(ODD_LITERALS)
            case 6 | 7:
                return f"[ {' ; '.join(fact(depth + 1) for _ in range(random.randint(1, 3)))} ]"
            case 8:
                return f"( {' '.join(value(depth + 1) for _ in range(random.randint(1, 3)))} )"
        return random.choice(entities)

    def fact(depth):
        return f":p{random.randrange(4)} {value(depth)}"

    graphs = random.sample(["", ":g1", ":g2"], random.randint(1, 3))
    blocks = (f"{random.choice(graphs)} {{ {random.choice(entities)} {fact(0)} }}\n" for _ in range(20))
    return HEADER + ":p0 a owl:SymmetricProperty .\n" + "".join(blocks)


def canonical(content, syntax=ox.RdfFormat.N_QUADS, base=BASE):
    """The quads as sorted lines, with labels that follow from the structure alone."""
    dataset = ox.Dataset(ox.parse(content, syntax, base_iri=base))
    dataset.canonicalize(ox.CanonicalizationAlgorithm.RDFC_1_0)
    return sorted(map(str, dataset))


def exported(data, what, extension="nq"):
    path = data.root.parent / f".exported.{extension}"
    data.export(what, path)
    return path.read_bytes().decode()


def verdicts(data):
    return list(csv.DictReader(exported(data, "verdicts", "csv").splitlines(keepends=True)))


def patched(text, patch):
    """What rdflib makes of TriG and a SPARQL Update, as N-Quads. It is told to leave literals as they are."""
    rdflib.NORMALIZE_LITERALS = False
    try:
        dataset = rdflib.Dataset()
        dataset.parse(
            data=ox.serialize(ox.parse(text, ox.RdfFormat.TRIG), format=ox.RdfFormat.N_QUADS), format="nquads"
        )
        dataset.update(patch)
        return dataset.serialize(format="nquads").replace(" <urn:x-rdflib:default> .", " .")
    finally:
        rdflib.NORMALIZE_LITERALS = True
