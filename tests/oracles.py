"""Slow, literal transcriptions of the paper, and a small graph to run them on."""

from math import prod

from graphs import e

SCHEMA = """
:Cat rdfs:subClassOf :Pet . :Dog rdfs:subClassOf :Pet .
:owns rdfs:domain :Person ; rdfs:range :Pet . :age rdfs:range xsd:integer .
:Cat rdfs:subClassOf [ owl:onProperty :eats ; owl:allValuesFrom :Fish ] .
:Dog rdfs:subClassOf [ owl:onProperty :eats ; owl:allValuesFrom :Meat ] .
:tom a :Cat . :kit a :Cat . :mia a :Cat . :rex a :Dog . :max a :Dog . :cod a :Fish . :eel a :Fish . :ham a :Meat .
:p3 a :Person .
"""
TRAIN = """
:p1 :owns :tom , :rex , :kit . :p2 :owns :tom , :max . :tom :eats :cod . :kit :eats :cod . :rex :eats :ham .
:p1 :eats :ham , :eel . :tom :age 3 . :rex :age 4 . :kit :age 12 . :p1 :knows :p2 . :p2 :knows :p3 , :stone .
:tom :likes :cod . :rex :likes :cod .
"""
SPLIT = {"train": TRAIN, "valid": ":mia :eats :eel .", "test": ":p3 :owns :mia . :max :eats :ham ."}
NUMBERS = [f'"{n}"^^<http://www.w3.org/2001/XMLSchema#integer>' for n in (3, 4, 12)]
CLASSES = {
    **{e(name): {"Cat", "Pet"} for name in ("tom", "kit", "mia")},
    **{e(name): {"Dog", "Pet"} for name in ("rex", "max")},
    **{e(name): {"Person"} for name in ("p1", "p2", "p3")},
    e("cod"): {"Fish"},
    e("eel"): {"Fish"},
    e("ham"): {"Meat"},
    e("stone"): set(),
    **{number: {"integer", "Literal"} for number in NUMBERS},
}
GENERIC = {"Pet", "Literal"}
RDFS = {e("owns"): ({"Person"}, {"Pet"}), e("age"): (set(), {"integer"})}
RESTRICTIONS = {e("eats"): {"Cat": "Fish", "Dog": "Meat"}}


def raw_membership(train, p, entity, subject_side, literal_score=None):
    """Algorithm 5 with line 11 read the right way round, and equation 14."""
    pairs = [(s, o) if subject_side else (o, s) for s, q, o in train if q == p]
    subjects, objects = {s for s, _ in pairs}, {o for _, o in pairs}
    partners = {o: {s for s, other in pairs if other == o} for o in objects}
    n = sum(len(partners[o] | {entity}) for o in objects) / len(objects)
    most = max(map(len, partners.values()))
    share = {k: sum(len(found) == k for found in partners.values()) / len(objects) for k in range(1, most + 1)}
    r, car = (n - most) / most, 0
    if r < 0.8:
        car = share[1] if n == 1 else sum(share[k] for k in range(2, most + 1)) * (1 - max(r, 0))
    support = {c: sum(c in CLASSES[s] for s in subjects) / len(subjects) for c in CLASSES[entity]}
    specific = 1 - prod(1 - degree for c, degree in support.items() if c not in GENERIC)
    generic = 1 - prod(1 - degree for c, degree in support.items() if c in GENERIC)
    fit = 0.2 * generic + 0.8 * specific
    if literal_score and entity in NUMBERS:
        fit = 0.5 * fit + 0.5 * literal_score(p, entity, subject_side)
    return 0.2 * car + 0.8 * fit


def memberships(train, p, subject_side, literal_score=None):
    raw = {entity: raw_membership(train, p, entity, subject_side, literal_score) for entity in CLASSES}
    return {entity: value / max(raw.values()) for entity, value in raw.items()}


def valid(s, p, o, conditional):
    """Algorithm 1, with restrictions kept conditional or converted to a domain and a range."""
    domain, range_ = RDFS.get(p, (set(), set()))
    restrictions = RESTRICTIONS.get(p, {})
    if not (domain <= CLASSES[s] and range_ <= CLASSES[o]):
        return False
    if conditional:
        return all(filler in CLASSES[o] for c, filler in restrictions.items() if c in CLASSES[s])
    return not restrictions or bool(CLASSES[s] & restrictions.keys() and CLASSES[o] & set(restrictions.values()))


def rejection_loop(train, name, fact, count, random, clusters, lambda_cut=False):
    """Algorithm 2 under each acceptance test. After 100 rejections any entity will do."""
    s, p, o = fact
    entities, pairs = sorted(CLASSES), [(a, b) for a, q, b in train if q == p]
    tph, hpt = len(pairs) / len({a for a, _ in pairs}), len(pairs) / len({b for _, b in pairs})
    fits = {side: memberships(train, p, side) for side in (True, False)}
    if lambda_cut:
        fits = {
            side: {x: float(v >= sum(fit.values()) / len(fit) - 1e-9) for x, v in fit.items()}
            for side, fit in fits.items()
        }

    def accepts(candidate, triple, subject_side):
        fit = fits[subject_side][candidate]
        match name:
            case "uniform" | "bernoulli":
                return True
            case "nearest":
                return clusters[candidate] == clusters[s if subject_side else o]
            case "typed-lcwa":
                return any(candidate == pair[not subject_side] for pair in pairs)
            case "typed-cwa" | "typed-owa" | "conditional-cwa" | "conditional-owa":
                return valid(*triple, name.startswith("conditional")) == name.endswith("cwa")
            case "standard-fuzzy":
                return random.random() >= fit
            case "hybrid-fuzzy":
                return valid(*triple, False) and random.random() >= fit
            case "fuzzy":
                return random.random() < fit
        raise AssertionError(f"The sampler {name} has no transcription.")

    for _ in range(count):
        subject_side = random.random() < (0.5 if name == "uniform" else tph / (tph + hpt))
        rejections = 100 if name == "fuzzy" and random.random() < 0.3 else 0
        while True:
            candidate = random.choice(entities)
            triple = (candidate, p, o) if subject_side else (s, p, candidate)
            if triple not in train and (rejections >= 100 or accepts(candidate, triple, subject_side)):
                yield triple
                break
            rejections += 1
