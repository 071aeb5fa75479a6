"""Makes a model's rows speak of triples as the sources have them. The model knows values and merged names only."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from kgfuzzy import terms, wikidata
from kgfuzzy.sources.parts import ACCEPTED
from kgfuzzy.sources.record import Record
from kgfuzzy.terms import Triple
from kgfuzzy.verdicts.ledger import ACCEPT, Ledger

Row = dict[str, Any]


def may_differ(rows: Iterable[Row], aliases: Mapping[str, str]) -> bool:
    """Whether the sources could spell any of these rows otherwise."""
    rows, merged = list(rows), set(aliases.values())
    if any(row["predicate"] in wikidata.SPELLINGS and str(row["object"]).startswith(wikidata.ENTITY) for row in rows):
        return True
    ends = (end for row in rows for end in (row["subject"], row["object"]))
    return any(
        not end or end in merged or terms.is_triple(end) or (terms.is_literal(end) and end[-1] == ">") for end in ends
    )


def as_stated(
    rows: Iterable[Row], record: Record, ledger: Ledger, aliases: Mapping[str, str]
) -> list[tuple[Row, list[str]]]:
    """Each row with the sources that state it, or else those that describe its subject.

    Where several triples state one fact, an undecided one is shown.
    A fact that is not stated gets the spelling that its value has elsewhere, so that adding it keeps the datatype.
    """
    listed = [(row, (row["subject"], row["predicate"], row["object"] or "")) for row in rows]
    stating = record.statements({triple for _, triple in listed}, aliases)
    accepted = [triple for triple, verdict in ledger.items() if verdict.word == ACCEPT and not verdict.orphaned]
    added = {_merged(record.viewed(value), aliases): triple for triple, value in terms.by_value(accepted).items()}
    spelling, predicate_for = cache(record.spelling), cache(record.predicate_for)
    found = []
    for row, triple in listed:
        s, p, o = triple
        if statements := stating[triple]:
            s, p, o = min({stated.triple for stated in statements}, key=lambda t: (t in ledger, t != triple, t))
            sources = sorted({stated.source for stated in statements if stated.triple == (s, p, o)})
        elif triple in added:
            (s, p, o), sources = added[triple], [ACCEPTED]
        else:
            p, o = predicate_for(p, o), spelling(p, o) if terms.is_literal(o) and o[-1] == ">" else o
            sources = sorted({stated.source for stated in record.about([s])[s]})
        found.append((row | {"subject": s, "predicate": p, "object": o or None}, sources))
    return found


def _merged(triple: Triple, aliases: Mapping[str, str]) -> Triple:
    s, p, o = triple
    return aliases.get(s, s), p, aliases.get(o, o)
