"""Validates 200,000 generated triples against ordinary property shapes, side by side with pySHACL.

Both start from parsed triples in memory, and are timed in CPU seconds, as the least of three runs.
"""

import time
from random import Random

import pyoxigraph as ox
import pyshacl
import rdflib

from kgfuzzy import terms, xsd
from kgfuzzy.reading import received
from kgfuzzy.shacl.validation import Validator

DATASETS, PUBLISHERS, FAULT_SHARE = 33_000, 2_000, 0.002
SHAPES = """
@prefix : <http://e.org/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Shape a sh:NodeShape ; sh:targetClass :Dataset ; sh:property
    [ sh:path :title ; sh:minCount 1 ; sh:datatype xsd:string ] ,
    [ sh:path :publisher ; sh:maxCount 1 ; sh:class :Publisher ] ,
    [ sh:path :code ; sh:pattern "^D[0-9]+$" ] ,
    [ sh:path :issued ; sh:datatype xsd:date ; sh:lessThanOrEquals :modified ] .
"""


def turtle():
    random = Random(0)

    def rarely():
        return random.random() < FAULT_SHARE

    def day(years):
        return f'"{random.choice(years)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"^^xsd:date'

    lines = [SHAPES, *(f":publisher{i} a :Publisher ." for i in range(PUBLISHERS))]
    for i in range(DATASETS):
        facts = [
            f":publisher :{'nobody' if rarely() else f'publisher{random.randrange(PUBLISHERS)}'}",
            f':code "{"x" if rarely() else "D"}{i}"',
            f":issued {day([2030] if rarely() else range(2000, 2012))}",
            f":modified {day(range(2012, 2025))}",
            *[f':title "Dataset {i}"'] * (not rarely()),
        ]
        lines.append(f":dataset{i} a :Dataset ; {' ; '.join(facts)} .")
    return "\n".join(lines)


def timed(validate):
    seconds = []
    for _ in range(3):
        xsd.value.cache_clear()
        start = time.process_time()
        count = validate()
        seconds.append(time.process_time() - start)
    return min(seconds), count


def main():
    text = turtle()
    quads = {(str(s), str(p), terms.text(o), "") for s, p, o, _ in ox.parse(text, ox.RdfFormat.TURTLE)}
    triples = [quad[:3] for quad in received(quads, "generated").quads]
    ours, found = timed(lambda: len(Validator(triples).results))
    graph, shapes = rdflib.Graph().parse(data=text), rdflib.Graph().parse(data=SHAPES)
    result = rdflib.URIRef("http://www.w3.org/ns/shacl#result")
    theirs, expected = timed(lambda: len(list(pyshacl.validate(graph, shacl_graph=shapes)[1].objects(None, result))))
    assert found == expected
    print(f"{len(triples):,} triples, {found} results")
    print(f"kgfuzzy {ours:.2f} s, pySHACL {theirs:.2f} s: {theirs / ours:.0f} times as fast")


if __name__ == "__main__":
    main()
