"""The names that tools give the columns of a table."""

import re
from collections.abc import Sequence
from functools import cache

# The names of each role, the surest first. Those of Neo4j and Neptune (`:TYPE`, `_type`, `~from`) start with a colon.
NAMES = {
    "subject": ":startid :start :from subject subjekt sujet sujeto soggetto subj sub s head h node1 entity1 e1 "
    "source src from start entity item",
    "predicate": ":type predicate prädikat prédicat predicado predicato pred p relation relationship rel r metaedge "
    "edge property attribute interaction link :label type kind label",
    "object": ":endid :end :to object objekt objet objeto oggetto obj o tail t node2 entity2 e2 "
    "target tgt dst dest destination to end value",
    "id": ":id id nodeid entityid iri uri curie identifier",
    "class": ":label :labels category categories class classes type types rdftype nodetype entitytype labels kind",
    "name": "name label rdfslabel preflabel nodename nodelabel entityname title",
    "truth": "truth truthvalue istrue true iscorrect correct isvalid valid ispositive positive holds exists "
    "groundtruth polarity gold label class y target",
    "negation": "negated isnegated negation negative isnegative not isfalse false predicatemodifier qualifier",
}
FILLERS = ("", "id", "iri", "uri", "curie", "node", "nodeid", "entity", "entityid", "name", "label", "index", "idx")
# Everyday words, which alone do not make a row a header.
WEAK = {"from", "to", "start", "end", "entity", "item", "value", "type", "kind", "label", ":label", "link"}
TYPED = re.compile(
    r"(?i)(.+):(string|char|int|long|short|byte|float|double|bool(?:ean)?|(?:local)?(?:date|time)+|duration|point)(\[\])?"
)
NEO4J = re.compile(r"(?i).*?(?<!rdf)(?<!rdfs):(start_id|end_id|id|type|label|ignore)(?:\((.*)\))?(?:\{.*\})?")


def key(cell: str) -> str:
    """A name without case, spaces or punctuation."""
    if neo4j := NEO4J.fullmatch(cell[:200]):
        cell = f"_{neo4j[1]}"
    elif typed := TYPED.fullmatch(cell[:200]):
        cell = typed[1]
    return ":" * cell.startswith(("_", "~")) + re.sub(r"[\W_]", "", cell.lower())


def columns(role: str, header: Sequence[str]) -> list[int]:
    """The columns whose name is one of the role's, the surest first."""
    ranks = _ranks(role)
    return [
        column for _, column in sorted((ranks[key(c)], column) for column, c in enumerate(header) if key(c) in ranks)
    ]


def sure(role: str, header: Sequence[str]) -> list[int]:
    return [column for column in columns(role, header) if key(header[column]) not in WEAK]


def holds_ids(cell: str) -> bool:
    return bool(re.search(r"^:|id$|index$|idx$", key(cell)))


@cache
def _ranks(role: str) -> dict[str, int]:
    """An edge's names may have a filler, as in `head_id`, `node source` and `relation_type`."""
    fillers = {"subject": FILLERS, "predicate": (*FILLERS, "type"), "object": FILLERS}.get(role, ("",))
    spellings = []
    for name in NAMES[role].split():
        alone = name in ("type", "kind", "label", "entity", "item") or name[0] == ":"
        spellings += [name + filler for filler in fillers if not (filler and alone)]
        spellings += [f"node{name}"] * (len(name) > 1 and len(fillers) > 1 and not alone)
    return {spelling: rank for rank, spelling in reversed(list(enumerate(spellings)))}
