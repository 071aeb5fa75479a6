"""Random ontologies, and a naive reasoner that is the oracle for them. Names are bare, and `a` is rdf:type."""

from itertools import combinations, product

CLASSES, PROPERTIES, ENTITIES, NUMBERS = "ABCDE", "pqr", "uvwxyz", ("1", "1.0", "2", "7")
RESTRICTION = ":{0} rdfs:subClassOf [ owl:onProperty :{1} ; %s ] ."
# Each form of axiom: what it takes (c a class, p a property, e an entity), and its Turtle. `n` has the numbers.
FORMS = {
    "subclass": ("cc", ":{} rdfs:subClassOf :{} ."),
    "disjoint": ("cc", ":{} owl:disjointWith :{} ."),
    "empty": ("c", ":{} rdfs:subClassOf owl:Nothing ."),
    "domain": ("pc", ":{} rdfs:domain :{} ."),
    "range": ("pc", ":{} rdfs:range :{} ."),
    "union": ("pcc", ":{} rdfs:range [ owl:unionOf ( :{} :{} ) ] ."),
    "subproperty": ("pp", ":{} rdfs:subPropertyOf :{} ."),
    "inverse": ("pp", ":{} owl:inverseOf :{} ."),
    "excludes": ("pp", ":{} owl:propertyDisjointWith :{} ."),
    "chain": ("ppp", ":{} owl:propertyChainAxiom ( :{} :{} ) ."),
    **{
        name: ("p", f":{{}} a owl:{name}Property .")
        for name in ("Transitive", "Symmetric", "Irreflexive", "Asymmetric", "Functional", "InverseFunctional")
    },
    "only": ("cpc", RESTRICTION % "owl:allValuesFrom :{2}"),
    "value": ("cpe", RESTRICTION % "owl:hasValue :{2}"),
    "at-most": ("cp", RESTRICTION % "owl:maxCardinality 1"),
    "qualified": ("cpc", RESTRICTION % "owl:maxQualifiedCardinality 1 ; owl:onClass :{2}"),
    "some": ("pcc", "[ owl:onProperty :{} ; owl:someValuesFrom :{} ] rdfs:subClassOf :{} ."),
    "both": ("ccc", "[ owl:intersectionOf ( :{} :{} ) ] rdfs:subClassOf :{} ."),
    "key": ("cp", ":{} owl:hasKey ( :{} :n ) ."),
    "denied": ("epe", "[] owl:sourceIndividual :{} ; owl:assertionProperty :{} ; owl:targetIndividual :{} ."),
    "one-number": ("", ":n a owl:FunctionalProperty ."),
    "small": (
        "c",
        ":{} rdfs:subClassOf [ owl:onProperty :n ; owl:allValuesFrom"
        " [ owl:onDatatype xsd:decimal ; owl:withRestrictions ( [ xsd:maxInclusive 5 ] ) ] ] .",
    ),
}
COMMON = ("disjoint", "disjoint", "domain", "range", "Transitive", "Irreflexive", "chain")
SKOS = ("broader", "narrower", "related", "exactMatch", "broadMatch", "relatedMatch", "inScheme")
LABELS = ('"a"@en', '"b"@en', '"a"@fr')


def random_axioms(random):
    found = []
    for form in random.choices([*FORMS, *COMMON], k=random.randint(4, 8)):
        pools = zip("cpe", (CLASSES, PROPERTIES, ENTITIES))
        left = {kind: random.sample(pool, len(pool)) for kind, pool in pools}
        found.append((form, *(left[kind].pop() for kind in FORMS[form][0])))
    return found


def owl_triples():
    ends = [(PROPERTIES, ENTITIES), ("a", CLASSES), ("n", NUMBERS)]
    return [triple for predicates, objects in ends for triple in product(ENTITIES, predicates, objects)]


def skos_triples():
    ends = [(SKOS, ENTITIES), (("prefLabel", "altLabel", "hiddenLabel"), LABELS)]
    return [triple for predicates, objects in ends for triple in product(ENTITIES, predicates, objects)]


def turtle(axioms, triples):
    def term(name):
        return name if name == "a" or not name.isalpha() else f"skos:{name}" if len(name) > 1 else f":{name}"

    lines = [FORMS[form][1].format(*names) for form, *names in axioms]
    return "\n".join([*lines, *(" ".join(map(term, triple)) + " ." for triple in sorted(triples))]) + "\n"


def pairs(known, predicate):
    return {(s, o) for s, p, o in known if p == predicate}


def members(known, c):
    return {s for s, o in pairs(known, "a") if o == c}


def joined(first, second):
    return {(s, o) for s, middle in first for start, o in second if middle == start}


def flipped(links):
    return {(o, s) for s, o in links}


def closed(links):
    while more := joined(links, links) - links:
        links = links | more
    return links


def conclusions(known, axiom):
    match axiom:
        case "subclass", c, d:
            return {(x, "a", d) for x in members(known, c)}
        case "domain" | "range" as side, p, c:
            return {(pair[side == "range"], "a", c) for pair in pairs(known, p)}
        case "subproperty", p, q:
            return {(s, q, o) for s, o in pairs(known, p)}
        case "inverse", p, q:
            return {(o, b, s) for a, b in ((p, q), (q, p)) for s, o in pairs(known, a)}
        case "Symmetric", p:
            return conclusions(known, ("inverse", p, p))
        case "Transitive", p:
            return conclusions(known, ("chain", p, p, p))
        case "chain", result, p, q:
            return {(s, result, o) for s, o in joined(pairs(known, p), pairs(known, q))}
        case "only", c, p, d:
            return {(o, "a", d) for s, o in pairs(known, p) if (s, "a", c) in known}
        case "value", c, p, value:
            return {(x, p, value) for x in members(known, c)}
        case "some", p, c, d:
            return {(s, "a", d) for s, o in pairs(known, p) if (o, "a", c) in known}
        case "both", b, c, d:
            return {(x, "a", d) for x in members(known, b) & members(known, c)}
    return set()


def is_broken(known, axiom, axioms):
    """Different names are different individuals."""

    def has_two(links):
        return len(links) > len({s for s, _ in links})

    def is_excluded(x, c):
        above = {c} | {d for sub, d in closed({tuple(a[1:]) for a in axioms if a[0] == "subclass"}) if sub == c}
        apart = {tuple(a[1:]) for a in axioms if a[0] == "disjoint"}
        return any(d in above and (x, "a", other) in known for d, other in apart | flipped(apart))

    match axiom:
        case "disjoint", c, d:
            return members(known, c) & members(known, d)
        case "empty", c:
            return members(known, c)
        case "union", p, c, d:
            return any(is_excluded(o, c) and is_excluded(o, d) for _, o in pairs(known, p))
        case "excludes", p, q:
            return pairs(known, p) & pairs(known, q)
        case "Irreflexive", p:
            return any(s == o for s, o in pairs(known, p))
        case "Asymmetric", p:
            return pairs(known, p) & flipped(pairs(known, p))
        case "Functional", p:
            return has_two(pairs(known, p))
        case "InverseFunctional", p:
            return has_two(flipped(pairs(known, p)))
        case "at-most" | "qualified", c, p, *counted:
            bound = ((s, o) for s, o in pairs(known, p) if (s, "a", c) in known)
            return has_two({(s, o) for s, o in bound if all((o, "a", d) in known for d in counted)})
        case "key", c, p:
            shared = [joined(pairs(known, q), flipped(pairs(known, q))) for q in (p, "n")]
            return set(combinations(sorted(members(known, c)), 2)).intersection(*shared)
        case "denied", s, p, o:
            return (s, p, o) in known
        case ("one-number",):
            return has_two(pairs(known, "n"))
        case "small", c:
            return any(value > 5 and (s, "a", c) in known for s, value in pairs(known, "n"))
    return False


def breaks_owl(axioms, triples):
    known = {(s, p, float(o) if p == "n" else o) for s, p, o in triples}
    while more := set().union(*(conclusions(known, axiom) for axiom in axioms)) - known:
        known |= more
    return any(is_broken(known, axiom, axioms) for axiom in axioms)


def skos_above(known):
    return closed(pairs(known, "broader") | flipped(pairs(known, "narrower")) | pairs(known, "broadMatch"))


def breaks_skos(known):
    related, exact = pairs(known, "related") | pairs(known, "relatedMatch"), pairs(known, "exactMatch")
    labels = [pairs(known, f"{kind}Label") for kind in ("pref", "alt", "hidden")]
    concepts = {end for p in SKOS if p != "inScheme" for pair in pairs(known, p) for end in pair}
    return bool(
        (related | flipped(related)) & skos_above(known)
        or closed(exact | flipped(exact)) & (pairs(known, "broadMatch") | pairs(known, "relatedMatch"))
        or any(first & second for first, second in combinations(labels, 2))
        or len(labels[0]) > len({(s, label[-2:]) for s, label in labels[0]})
        or concepts & {scheme for _, scheme in pairs(known, "inScheme")}
    )


def has_skos_cycle(known):
    return any(s == o for s, o in skos_above(known))
