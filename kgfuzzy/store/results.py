"""SPARQL JSON results, with their dialects, as the terms that the embedded store gives."""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any

from kgfuzzy import terms
from kgfuzzy.store.base import Row

STRING, DECIMAL, DOUBLE = map(terms.iri, ("xsd:string", "xsd:decimal", "xsd:double"))
FLOATING = re.compile(r"-?[\d.]+[eE][+-]?\d+|-?INF|NaN")
NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
LANGUAGE = re.compile(r"[a-z]+(-[a-z0-9]+)*(--ltr|--rtl)?")


@dataclass
class Table:
    """Rows as the server spells them, so that those it holds apart are still distinct."""

    columns: list[str]
    rows: list[Row]
    truth: bool | None = None


def parse(body: bytes) -> Table:
    """Raises ValueError unless the body is one whole result document."""
    try:
        document = json.loads(body, object_hook=_term, strict=False)
        if "boolean" in document:
            return Table([], [], document["boolean"] in (True, "true"))
        columns, bindings = document["head"]["vars"], document["results"]["bindings"]
        if columns == ["__ASK_RETVAL"]:  # older Virtuoso
            return Table([], [], any(terms.lexical(row[columns[0]].text) == "1" for row in bindings))
        return Table(columns, [tuple([row[c].text if c in row else None for c in columns]) for row in bindings])
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("not SPARQL results") from error


@dataclass(slots=True)
class Term:
    """Tells a parsed term from a JSON string: a row whose variables are `type` and `value` looks like a term."""

    text: str


def _term(item: dict[str, Any]) -> Any:
    kind, value = item.get("type"), item.get("value")
    if not isinstance(kind, str):
        return item
    if kind == "uri":
        text = _iri(item["value"])
    elif kind == "bnode":
        text = "_:" + re.sub(r"[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}_", item["value"])
    elif kind == "triple" and value:
        text = f"<<( {value['subject'].text} {value['predicate'].text} {value['object'].text} )>>"
    elif kind in ("literal", "typed-literal"):
        text = terms.literal(str(item["value"])) + _suffix(item)
    else:
        return item
    return Term(sys.intern(text))


def _iri(value: str) -> str:
    """Servers hold invalid IRIs. The escapes keep such a one a single term."""
    return "<" + NOT_IN_IRI.sub(lambda match: f"\\u{ord(match[0]):04X}", value) + ">"


def _suffix(item: dict[str, Any]) -> str:
    if language := item.get("xml:lang"):
        tag = language.lower().replace("_", "-") + (f"--{item['its:dir']}" if "its:dir" in item else "")
        if not LANGUAGE.fullmatch(tag):
            raise ValueError("not a language tag")
        return f"@{tag}"
    datatype = _iri(item["datatype"]) if item.get("datatype") else STRING
    if datatype == DECIMAL and FLOATING.fullmatch(str(item["value"])):
        datatype = DOUBLE  # QLever calls its doubles decimals, even those that no decimal can spell
    return "" if datatype == STRING else f"^^{datatype}"


def respelled(rows: list[Row]) -> list[Row]:
    """The rows with each literal as the embedded store spells it."""
    distinct = {term for row in rows for term in row if term}
    changed = terms.normalised(term for term in distinct if terms.PREFIXES["xsd"] in term and _parses(term))
    return [tuple([changed.get(term, term) for term in row]) for row in rows] if changed else rows


def _parses(term: str) -> bool:
    if re.fullmatch(r'"[^"\\]*"\^\^<http://www\.w3\.org/2001/XMLSchema#\w+>', term, re.ASCII):
        return True
    try:
        return "_:" not in term and bool(terms.nodes([term]))
    except SyntaxError:
        return False
