"""The bundled example: a made-up network of zoos, with some facts left out and a few made wrong."""

from dataclasses import dataclass
from itertools import product
from random import Random

from kgfuzzy.terms import PREFIXES, TYPE, Triple, iri, literal

EX = "http://example.org/"
MISSING_SHARE = 0.05
ZOOS = {"Northshire": "Alderbay Birchmoor", "Southshire": "Cedarfall Dunewick", "Westshire": "Elmhaven Fernlake"}
SPECIES = {  # class, habitat, usual weight in kg, foods
    "lion": ("Mammal", "savanna", 170, "beef chicken"),
    "zebra": ("Mammal", "savanna", 320, "hay carrots"),
    "ostrich": ("Bird", "savanna", 110, "seeds lettuce"),
    "gorilla": ("Mammal", "rainforest", 140, "bananas lettuce"),
    "parrot": ("Bird", "rainforest", 1.2, "seeds bananas"),
    "iguana": ("Reptile", "rainforest", 5, "lettuce figs"),
    "camel": ("Mammal", "desert", 480, "hay figs"),
    "meerkat": ("Mammal", "desert", 0.9, "crickets chicken"),
    "tortoise": ("Reptile", "desert", 45, "lettuce carrots"),
    "otter": ("Mammal", "wetland", 9, "herring shrimp"),
    "flamingo": ("Bird", "wetland", 3, "shrimp seeds"),
    "crocodile": ("Reptile", "wetland", 400, "chicken herring"),
}
MEAT = ("beef", "chicken", "crickets", "herring", "shrimp")
COLOURS = "Amber Ash Blue Copper Coral Dusty Golden Hazel Ivory Jade Misty Olive Rosy Rusty Sandy Silver Smoky Snowy"
THINGS = (
    "Acorn Bean Biscuit Button Clover Comet Cookie Fig Maple Mango Noodle Peanut Pebble "
    "Pepper Pickle Sprout Toffee Twig Waffle Whisker"
)

ONTOLOGY = """
ex:Animal a owl:Class ; rdfs:subClassOf
    [ a owl:Restriction ; owl:onProperty ex:species ; owl:someValuesFrom ex:Species ] ,
    [ a owl:Restriction ; owl:onProperty ex:parent ; owl:maxCardinality "2"^^xsd:nonNegativeInteger ] .
ex:Mammal a owl:Class ; rdfs:subClassOf ex:Animal ; owl:disjointWith ex:Bird , ex:Reptile .
ex:Bird a owl:Class ; owl:disjointWith ex:Reptile ; rdfs:subClassOf ex:Animal ,
    [ a owl:Restriction ; owl:onProperty ex:parent ; owl:allValuesFrom ex:Bird ] .
ex:Reptile a owl:Class ; rdfs:subClassOf ex:Animal ,
    [ a owl:Restriction ; owl:onProperty ex:parent ; owl:allValuesFrom ex:Reptile ] .
ex:Place a owl:Class .
ex:Enclosure a owl:Class ; rdfs:subClassOf ex:Place ; owl:disjointWith ex:Zoo , ex:Region .
ex:Zoo a owl:Class ; rdfs:subClassOf ex:Place ; owl:disjointWith ex:Region .
ex:Region a owl:Class ; rdfs:subClassOf ex:Place .
ex:Food a owl:Class .
ex:Meat a owl:Class ; rdfs:subClassOf ex:Food ; owl:disjointWith ex:Plant .
ex:Plant a owl:Class ; rdfs:subClassOf ex:Food .
ex:Species a owl:Class .
ex:Habitat a owl:Class .
[] a owl:AllDisjointClasses ; owl:members ( ex:Animal ex:Place ex:Food ex:Species ex:Habitat ) .

ex:species a owl:ObjectProperty ; rdfs:domain ex:Animal ; rdfs:range ex:Species .
ex:livesIn a owl:ObjectProperty ; rdfs:domain ex:Animal ; rdfs:range ex:Enclosure .
ex:keptAt a owl:ObjectProperty ; rdfs:domain ex:Animal ; rdfs:range ex:Zoo .
ex:eats a owl:ObjectProperty ; rdfs:domain ex:Animal ; rdfs:range ex:Food .
ex:parent a owl:ObjectProperty ; rdfs:domain ex:Animal ; rdfs:range ex:Animal .
ex:partOf a owl:ObjectProperty ; rdfs:domain ex:Enclosure ; rdfs:range ex:Zoo ; owl:inverseOf ex:hasEnclosure .
ex:hasEnclosure a owl:ObjectProperty ; rdfs:domain ex:Zoo ; rdfs:range ex:Enclosure .
ex:imitates a owl:ObjectProperty ; rdfs:domain ex:Enclosure ; rdfs:range ex:Habitat .
ex:nativeTo a owl:ObjectProperty ; rdfs:domain ex:Species ; rdfs:range ex:Habitat .
ex:diet a owl:ObjectProperty ; rdfs:domain ex:Species ; rdfs:range ex:Food .
ex:region a owl:ObjectProperty ; rdfs:domain ex:Zoo ; rdfs:range ex:Region .
ex:weightKg a owl:DatatypeProperty ; rdfs:domain ex:Animal ; rdfs:range xsd:decimal .
ex:born a owl:DatatypeProperty ; rdfs:domain ex:Animal ; rdfs:range xsd:date .
"""


@dataclass(frozen=True)
class Example:
    turtle: str
    missing: set[Triple]  # true, but neither stated nor entailed
    wrong: set[Triple]  # stated, but false


def turtle(seed: int = 0) -> str:
    """The example as Turtle."""
    return generate(seed).turtle


def generate(seed: int = 0) -> Example:
    """The example, with the answers that kgfuzzy should find in it."""
    random = Random(seed)
    true = _world(random)
    swaps = _mistakes(true, random)
    spoilt = {fact[0] for fact in swaps}
    # The inverse pair is left whole, since either half entails the other.
    droppable = set(map(_ex, ("species", "livesIn", "keptAt", "eats", "parent")))
    facts = [fact for fact in true if fact[1] in droppable and fact[0] not in spoilt]
    # A domain makes these Animals, but nothing entails that they are Mammals.
    classes = [fact for fact in true if fact[1:] == (TYPE, _ex("Mammal")) and fact[0] not in spoilt]
    missing = {*random.sample(facts, round(MISSING_SHARE * len(facts))), *random.sample(classes, 5)}
    prefixes = {"ex": EX} | {name: PREFIXES[name] for name in ("owl", "rdfs", "xsd")}
    data = "".join(" ".join(map(_short, swaps.get(fact, fact))) + " .\n" for fact in true if fact not in missing)
    head = "".join(f"@prefix {name}: <{namespace}> .\n" for name, namespace in prefixes.items())
    return Example(f"{head}{ONTOLOGY}\n{data}", missing, set(swaps.values()))


def _world(random: Random) -> list[Triple]:
    """Everything that is true. Each zoo keeps one family of most species, in the enclosure for its habitat."""
    facts: list[Triple] = []

    def add(name: str, kind: str, **values: list[str]) -> str:
        subject = _ex(name)
        facts.extend([(subject, TYPE, _ex(kind)), (subject, iri("rdfs:label"), literal(name))])
        facts.extend((subject, _ex(predicate), value) for predicate, objects in values.items() for value in objects)
        return subject

    habitats = {row[1]: None for row in SPECIES.values()}
    for habitat in habitats:
        add(habitat, "Habitat")
    for food in sorted({food for row in SPECIES.values() for food in row[3].split()}):
        add(food, "Meat" if food in MEAT else "Plant")
    for species, (kind, habitat, _, foods) in SPECIES.items():
        subject = add(species, "Species", nativeTo=[_ex(habitat)], diet=[*map(_ex, foods.split())])
        about = f"A {kind.lower()} of the {habitat} that is fed {foods.replace(' ', ' and ')}."
        facts.append((subject, iri("rdfs:comment"), literal(about)))
    names = [" ".join(pair) for pair in product(COLOURS.split(), THINGS.split())]
    random.shuffle(names)
    for region, towns in ZOOS.items():
        add(region, "Region")
        for town in towns.split():
            homes = {habitat: f"{town} {habitat} house" for habitat in habitats}
            zoo = add(f"{town} Zoo", "Zoo", region=[_ex(region)], hasEnclosure=[*map(_ex, homes.values())])
            for habitat, home in homes.items():
                add(home, "Enclosure", partOf=[zoo], imitates=[_ex(habitat)])
            for species in random.sample(list(SPECIES), 10):
                kind, habitat, weight, foods = SPECIES[species]
                family: list[str] = []
                for member in range(random.randint(5, 6)):
                    year = random.randint(2008, 2014) if member < 2 else random.randint(2018, 2023)
                    born = f'"{year}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"^^{iri("xsd:date")}'
                    animal = add(
                        names.pop(),
                        kind,
                        species=[_ex(species)],
                        livesIn=[_ex(homes[habitat])],
                        keptAt=[zoo],
                        eats=[*map(_ex, foods.split())],
                        parent=family[:2] if member >= 2 else [],
                        weightKg=[_decimal(weight * random.uniform(0.8, 1.2))],
                        born=[born],
                    )
                    family.append(animal)
    return facts


def _mistakes(true: list[Triple], random: Random) -> dict[Triple, Triple]:
    """Eight true facts about different animals, each with the false one that takes its place."""
    swaps: dict[Triple, Triple] = {}

    def swap(species: str, predicate: str, *objects: str) -> None:
        animals = {s for s, p, o in true if (p, o) == (_ex("species"), _ex(species))} - {s for s, _, _ in swaps}
        s, p, o = random.choice([fact for fact in true if fact[0] in animals and fact[1] == _ex(predicate)])
        swaps[s, p, o] = (s, p, next(other for other in objects if other != o))

    swap("gorilla", "livesIn", _ex("bananas"))  # an object of the wrong class
    swap("otter", "eats", _ex("Westshire"))
    swap("camel", "keptAt", _ex("desert"))
    swap("zebra", "eats", _ex("beef"))  # the right class, but the wrong member of it
    swap("flamingo", "keptAt", _ex("Alderbay Zoo"), _ex("Fernlake Zoo"))
    swap("lion", "livesIn", _ex("Dunewick wetland house"))
    swap("tortoise", "species", _ex("parrot"))
    swap("meerkat", "weightKg", _decimal(91_000))  # an outlier
    return swaps


def _ex(name: str) -> str:
    return f"<{EX}{name.replace(' ', '_')}>"


def _decimal(value: float) -> str:
    return f'"{round(value, 2):g}"^^{iri("xsd:decimal")}'


def _short(term: str) -> str:
    for name, namespace in {"ex": EX, **PREFIXES}.items():
        if f"<{namespace}" in term:
            return "a" if term == TYPE else term.replace(f"<{namespace}", f"{name}:")[:-1]
    return term
