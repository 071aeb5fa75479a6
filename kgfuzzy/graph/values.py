"""What literals mean: numbers, dates as years, and words."""

import math
import re
from collections.abc import Sequence

import numpy as np

from kgfuzzy import terms
from kgfuzzy.arrays import Array

NUMBERS = terms.iris("xsd:integer xsd:decimal xsd:double xsd:float")  # the store spells every integer type as the first
DATES = terms.iris("xsd:date xsd:dateTime xsd:dateTimeStamp xsd:gYear xsd:gYearMonth")
TEXTS = terms.iris("xsd:string rdf:langString")
DATE = re.compile(r"(-?\d{4,9})(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01])(?:T[\d:.]+)?)?)?(?:Z|[+-]\d\d:\d\d)?")


def number(term: str) -> float:
    """A number's value or a date's year with its fraction. NaN for other terms and ill-typed or infinite values."""
    datatype = terms.datatype(term) if terms.is_literal(term) else None
    if datatype in DATES and (date := DATE.fullmatch(terms.lexical(term))):
        return int(date[1]) + (int(date[2] or 1) - 1) / 12 + (int(date[3] or 1) - 1) / 372
    try:
        value = float(terms.lexical(term)) if datatype in NUMBERS else math.nan
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def numbers(spelled: Sequence[str]) -> Array:
    return np.array([number(term) for term in spelled], float)


def words(term: str) -> list[str]:
    is_text = terms.is_literal(term) and terms.datatype(term) in TEXTS
    return re.findall(r"\w+", terms.lexical(term).lower()) if is_text else []


def quantiles(groups: Array, values: Array) -> Array:
    """Each value's mid-rank within its group, between 0 and 1. Unlike the value, it is not moved by an outlier."""
    order = np.unique(values, return_inverse=True)[1]
    keys = groups * (len(values) + 1) + order
    ranked, first = np.sort(keys), groups * (len(values) + 1)
    start, stop = np.searchsorted(ranked, first), np.searchsorted(ranked, first + len(values) + 1)
    return ((np.searchsorted(ranked, keys) + np.searchsorted(ranked, keys, "right")) / 2 - start) / (stop - start)
