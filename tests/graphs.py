"""Ways to get a graph into a real store."""

import csv

import kgfuzzy
from kgfuzzy.graph.triples import spelled
from kgfuzzy.graph.view import View
from kgfuzzy.rules.breaches import all_breaches
from kgfuzzy.rules.checker import Checker
from kgfuzzy.terms import PREFIXES

HEADER = "@prefix : <http://e.org/> .\n" + "".join(f"@prefix {p}: <{space}> .\n" for p, space in PREFIXES.items())


def e(name):
    return f"<http://e.org/{name}>"


def write(path, turtle):
    path.write_text(HEADER + turtle, encoding="utf-8")
    return path


def loaded(folder, turtle="", **split):
    """A dataset with this Turtle, and with `train`, `valid` and `test` as a given split."""
    folder.mkdir(exist_ok=True)
    data = kgfuzzy.open(folder / "store")
    files = {part: write(folder / f"{part}.ttl", text) for part, text in split.items()}
    data.load(*([write(folder / "graph.ttl", turtle)] if turtle else []), **files)
    return data


def given(shared, name, store):
    """One of the outside graphs with its given split."""
    files = {path.name.split(".")[0]: path for path in (shared / "data" / name).iterdir()}
    data = kgfuzzy.open(store, name)
    data.load(
        *(files[n] for n in ("ontology", "types") if n in files), **{n: files[n] for n in ("train", "valid", "test")}
    )
    return data


def part(data, *names):
    with data.reading() as (store, _):
        return {triple for name in names for triple in store.triples(name)}


def review(data, *rows):
    """Record rows of subject, predicate, object and verdict."""
    path = data.root.parent / ".verdicts.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("subject", "predicate", "object", "verdict"), *rows])
    return data.review(path)


def restriction(c, p, rest):
    return f":{c} rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :{p} ; {rest} ] ."


def kinds_found(data):
    """The kinds of the constraints that stated triples break."""
    checker = Checker(View(data.graph_to_check(), complete=True))
    return {breach.rule.name for breach in all_breaches(checker, violations_only=False)}


def declared_violations(graph):
    """The kind and the triple of each stated triple that takes part in a contradiction."""
    checker = Checker(View(graph, complete=True))
    return {
        (each.rule.name, spelled(graph, triple))
        for each in checker.violations(checker.stated)
        if each.is_contradiction
        for triple in checker.stated[each.positions]
    }


def triple_of(row):
    return row["subject"], row["predicate"], row["object"]


def sources_of(data, triple):
    (row,) = data.as_stated([dict(zip(("subject", "predicate", "object"), triple))], {}, with_sources=True)
    return row["source"]
