"""Writes a large N-Triples graph with an ontology, skewed degrees, hubs, literals and structure to learn.

Entity e lies in family e % families, one of the disjoint top classes. The entities with neighbouring numbers form a
community, and most facts stay inside one. Every fifth predicate follows a path of two others.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

SPACE = "http://example.org/generated/"
RDFS, OWL = "http://www.w3.org/2000/01/rdf-schema#", "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
FAMILIES = 6
BRANCHES = 5  # subclasses of a class
COMMUNITY = 24  # entities of each family
HUBS, NOISE = 0.12, 0.05  # shares of the facts that leave their community
FORWARD, BACKWARD, SINGLE = 2, 3, 5  # the inverse pair, and the predicate with at most one object
DATA = {"weight": "decimal", "size": "integer", "created": "date"}
BLOCK = 2**18  # lines formatted at a time


class World:
    def __init__(self, entities: int, predicates: int, classes: int, seed: int) -> None:
        self.entities, self.predicates, self.classes = entities, predicates, classes
        self.random = np.random.default_rng(seed)
        self.families = min(FAMILIES, classes)
        self.size = entities // self.families
        self.domain, self.range = self.random.integers(self.families, size=(2, predicates))
        self.paths = range(4, predicates, 5)  # p follows p - 4 and then p - 3
        for p in self.paths:
            self.domain[p - 3] = self.range[p - 4]
            self.domain[p], self.range[p] = self.domain[p - 4], self.range[p - 3]
        self.domain[BACKWARD], self.range[BACKWARD] = self.range[FORWARD], self.domain[FORWARD]

    def skewed(self, limit: int, count: int, power: float) -> np.ndarray:
        """Numbers below `limit`, the small ones more often."""
        return (limit * self.random.random(count) ** power).astype(np.int64)

    def schema(self) -> Iterator[str]:
        for c in range(self.classes):
            yield f"<{SPACE}C{c}> {TYPE} <{OWL}Class>"
            place, family = divmod(c, self.families)
            if place:
                yield f"<{SPACE}C{c}> <{RDFS}subClassOf> <{SPACE}C{(place - 1) // BRANCHES * self.families + family}>"
            else:
                yield from (f"<{SPACE}C{c}> <{OWL}disjointWith> <{SPACE}C{other}>" for other in range(c))
        for p in range(self.predicates):
            yield f"<{SPACE}p{p}> {TYPE} <{OWL}ObjectProperty>"
            yield f"<{SPACE}p{p}> <{RDFS}domain> <{SPACE}C{self.domain[p]}>"
            yield f"<{SPACE}p{p}> <{RDFS}range> <{SPACE}C{self.range[p]}>"
        yield f"<{SPACE}p{FORWARD}> <{OWL}inverseOf> <{SPACE}p{BACKWARD}>"
        for p, kind, value in (
            (0, "allValuesFrom", f"<{SPACE}C{self.range[0]}>"),
            (1, "someValuesFrom", f"<{SPACE}C{self.range[1]}>"),
            (SINGLE, "maxCardinality", f'"1"^^<{XSD}nonNegativeInteger>'),
        ):
            yield f"<{SPACE}C{self.domain[p]}> <{RDFS}subClassOf> _:on{p}"
            yield f"_:on{p} {TYPE} <{OWL}Restriction>"
            yield f"_:on{p} <{OWL}onProperty> <{SPACE}p{p}>"
            yield f"_:on{p} <{OWL}{kind}> {value}"
        for name, datatype in DATA.items():
            yield f"<{SPACE}{name}> {TYPE} <{OWL}DatatypeProperty>"
            yield f"<{SPACE}{name}> <{RDFS}range> <{XSD}{datatype}>"
        yield f"<{SPACE}weight> {TYPE} <{OWL}FunctionalProperty>"

    def community(self, entity: np.ndarray) -> np.ndarray:
        return entity // (self.families * COMMUNITY)

    def types(self) -> Iterator[str]:
        """One class for each entity. Most take their community's favourite."""
        entity = np.arange(self.entities)
        community, choices = self.community(entity), self.classes // self.families
        favourite = self.skewed(choices, community[-1] + 1, 2)[community]
        place = np.where(self.random.random(self.entities) < 0.7, favourite, self.skewed(choices, self.entities, 2))
        for e, c in rows(entity, place * self.families + entity % self.families):
            yield f"<{SPACE}e{e}> {TYPE} <{SPACE}C{c}>"

    def literals(self, count: int) -> Iterator[str]:
        """Labels, and values that lie near those of the same community."""
        for (e,) in rows(self.random.permutation(self.entities)[: count - count // 6 * len(DATA)]):
            yield f'<{SPACE}e{e}> <{RDFS}label> "Thing {e}"@en'
        for name, datatype in DATA.items():
            entity = self.random.permutation(self.entities)[: count // 6]
            centre = self.random.integers(2000, size=self.entities)[self.community(entity)]
            value = centre + self.random.integers(10, size=len(entity))
            value = {"decimal": value / 10, "integer": value // 10, "date": np.datetime64("2015-01-01") + value}
            for e, text in rows(entity, value[datatype]):
                yield f'<{SPACE}e{e}> <{SPACE}{name}> "{text}"^^<{XSD}{datatype}>'

    def pairs(self, p: int, count: int) -> np.ndarray:
        """(subject, object) inside a community, to one of the predicate's hubs, or at random."""
        subject = (self.skewed(self.size, count, 1.5) * 7919 + self.random.integers(self.size)) % self.size
        near = subject // COMMUNITY * COMMUNITY + (self.skewed(COMMUNITY, count, 3) + p) % COMMUNITY
        hub = (self.size ** self.random.random(count) ** 2).astype(np.int64) * COMMUNITY + p
        chance, anything = self.random.random(count), self.random.integers(self.size, size=count)
        target = np.select([chance < HUBS, chance < HUBS + NOISE], [hub, anything], near) % self.size
        return np.stack([subject * self.families + self.domain[p], target * self.families + self.range[p]], 1)

    def joined(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The ends of one random path from each pair of `first` that `second` continues."""
        second = second[np.argsort(second[:, 0], kind="stable")]
        start, stop = (np.searchsorted(second[:, 0], first[:, 1], side) for side in ("left", "right"))
        found = stop > start
        return np.stack([first[found, 0], second[self.random.integers(start[found], stop[found]), 1]], 1)

    def drawn(self, count: int) -> np.ndarray:
        """Distinct facts from about `count` draws, each as one number."""
        share = 1 / (np.arange(self.predicates) + 3)
        pairs: list[np.ndarray] = []
        for p, size in enumerate(np.ceil(count * share / share.sum()).astype(int)):
            if p in self.paths:
                found = self.joined(pairs[p - 4], pairs[p - 3])[:size]
            else:
                found = pairs[FORWARD][:size, ::-1] if p == BACKWARD else self.pairs(p, size)
            found = found[np.unique(found[:, 0], return_index=True)[1]] if p == SINGLE else found
            pairs.append(found[found[:, 0] != found[:, 1]])
        keys = [(two[:, 0] * self.predicates + p) * self.entities + two[:, 1] for p, two in enumerate(pairs)]
        ordered = np.sort(np.concatenate(keys))
        return ordered[np.diff(ordered, prepend=-1) > 0]

    def facts(self, count: int) -> Iterator[str]:
        for surplus in (1.3, 2, 4, 16):
            if len(keys := self.drawn(int(count * surplus))) >= count:
                break
        else:
            raise ValueError("So few entities cannot hold so many triples. Raise --entities.")
        keys = keys[self.random.permutation(len(keys)) < count]
        for s, p, o in rows(*np.unravel_index(keys, (self.entities, self.predicates, self.entities))):
            yield f"<{SPACE}e{s}> <{SPACE}p{p}> <{SPACE}e{o}>"


def rows(*columns: np.ndarray) -> Iterator[tuple]:
    for start in range(0, len(columns[0]), BLOCK):
        yield from zip(*(column[start : start + BLOCK].tolist() for column in columns))


def generate(
    path: str | Path, triples: int, predicates: int = 40, classes: int = 100, entities: int | None = None, seed: int = 0
) -> Path:
    """Write exactly `triples` distinct triples. `predicates` counts the object properties."""
    entities = triples // 8 if entities is None else entities
    if predicates <= SINGLE or classes < 1 or entities < 2 * FAMILIES:
        raise ValueError(f"The graph needs at least {SINGLE + 1} predicates, 1 class and {2 * FAMILIES} entities.")
    world = World(entities, predicates, classes, seed)
    schema = list(world.schema())
    room = triples - len(schema) - entities
    if room < predicates:
        raise ValueError(f"The schema and the types alone take {len(schema) + entities} triples. Raise --triples.")
    literals = min(entities, room // 7)
    path = Path(path)
    draft = path.with_name(f"{path.name}.part")
    try:
        with draft.open("w", encoding="ascii", newline="\n") as file:
            for lines in (schema, world.types(), world.literals(literals), world.facts(room - literals)):
                file.writelines(f"{line} .\n" for line in lines)
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", metavar="OUT.nt")
    parser.add_argument("--triples", type=int, required=True)
    parser.add_argument("--predicates", type=int, default=40)
    parser.add_argument("--classes", type=int, default=100)
    parser.add_argument("--entities", type=int, help="default: one for every 8 triples")
    parser.add_argument("--seed", type=int, default=0)
    try:
        generate(**vars(parser.parse_args()))
    except (ValueError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
