"""Ways to get a graph into a real store."""

import kgfuzzy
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
