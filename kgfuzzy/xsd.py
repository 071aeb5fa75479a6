"""What a literal is worth: whether it is well formed, its value, and the datatypes that hold that value (XSD 1.1)."""

import math
import re
import struct
from base64 import b64decode
from collections.abc import Callable, Hashable
from datetime import date
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, NamedTuple

from kgfuzzy import terms
from kgfuzzy.terms import iri, iris


class Value(NamedTuple):
    """Two literals are the same value if these are equal, as 1 and 1.0 are."""

    space: str  # a primitive datatype's local name, or the IRI of a datatype that is not known here
    key: Hashable
    has_zone: bool = False


BITS = {"byte": 8, "short": 16, "int": 32, "long": 64}
INTEGERS = {
    iri("xsd:integer"): (-math.inf, math.inf),
    iri("xsd:nonNegativeInteger"): (0, math.inf),
    iri("xsd:positiveInteger"): (1, math.inf),
    iri("xsd:nonPositiveInteger"): (-math.inf, 0),
    iri("xsd:negativeInteger"): (-math.inf, -1),
    **{iri(f"xsd:{name}"): (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in BITS.items()},
    **{iri(f"xsd:unsigned{name.title()}"): (0, 2**bits - 1) for name, bits in BITS.items()},
}
NUMERIC = {"decimal", "float", "double"}
MOMENTS = {"date", "dateTime"}
UNORDERED = {"langString", "hexBinary", "base64Binary"}
ANY_LITERAL = iris("rdfs:Literal xsd:anySimpleType xsd:anyAtomicType")
ZONE_SPREAD = 14 * 3600  # seconds by which a time without a zone may lie from the same time in UTC

_NAME = r"[^\W\d][\w.\-\u00b7\u0300-\u036f]*"
STRINGS = {
    iri(f"xsd:{name}"): re.compile(pattern, re.DOTALL)
    for name, pattern in {
        "string": ".*",
        "normalizedString": r"[^\r\n\t]*",
        "token": r"(?:[^ \r\n\t]++(?: [^ \r\n\t]++)*+)?",
        "language": r"[a-zA-Z]{1,8}(?:-[a-zA-Z0-9]{1,8})*",
        "NMTOKEN": r"[\w.:\-\u00b7\u0300-\u036f]+",
        "Name": r"(?::|[^\W\d])[\w.:\-\u00b7\u0300-\u036f]*",
        **dict.fromkeys(("NCName", "ID", "IDREF", "ENTITY"), _NAME),
    }.items()
}
_DECIMAL = r"[+-]?(?:\d++(?:\.\d*+)?|\.\d++)"
_YEAR, _MONTH, _DAY = r"(?P<year>-?(?:[1-9]\d{4,17}|\d{4}))", r"(?P<month>\d\d)", r"(?P<day>\d\d)"
_TIME = r"(?P<hour>[01]\d|2[0-3]|24(?=:00:00(?![.\d]*[1-9]))):(?P<minute>[0-5]\d):(?P<second>[0-5]\d(?:\.\d+)?)"
_ZONE = r"(?P<zone>Z|[+-](?:(?:0\d|1[0-3]):[0-5]\d|14:00))"
_MONTHS, _DAYS = r"(?:(?P<Y>\d+)Y)?(?:(?P<M>\d+)M)?", r"(?:(?P<D>\d+)D)?"
_CLOCK = r"(?:T(?=.)(?:(?P<h>\d+)H)?(?:(?P<m>\d+)M)?(?:(?P<s>\d+(?:\.\d+)?)S)?)?"
Reader = Callable[[re.Match[str]], Value | None]


def _moment(space: str, match: re.Match[str]) -> Value | None:
    """Seconds from a fixed day. The calendar repeats every 400 years, which brings any year within `date`."""
    part = match.groupdict().get
    cycles, year = divmod(int(part("year") or 1972), 400)
    try:
        days = cycles * 146_097 + date(year + 400, int(part("month") or 1), int(part("day") or 1)).toordinal()
    except ValueError:
        return None
    seconds: Any = days * 86_400
    if hour := part("hour"):
        seconds += (
            int(hour) % (24 if space == "time" else 25) * 3600 + int(match["minute"]) * 60 + Decimal(match["second"])
        )
    if (zone := match["zone"]) and zone != "Z":
        seconds -= int(zone[:3]) * 3600 + int(zone[0] + zone[4:]) * 60
    return Value(space, seconds, bool(zone))


def _duration(match: re.Match[str]) -> Value:
    amounts = match.groupdict()
    years, months, days, hours, minutes, seconds = (Decimal(amounts.get(unit) or 0) for unit in "YMDhms")
    sign = -1 if match[0].startswith("-") else 1
    return Value(
        "duration", (sign * (12 * years + months), sign * (((days * 24 + hours) * 60 + minutes) * 60 + seconds))
    )


def _floating(space: str, match: re.Match[str]) -> Value:
    number = float(match[0])
    if space == "float":
        number = struct.unpack("f", struct.pack("f", number))[0] if abs(number) < 3.4028235e38 else number * math.inf
    return Value(space, "NaN" if math.isnan(number) else number)


def _integer(datatype: str, match: re.Match[str]) -> Value | None:
    low, high = INTEGERS[datatype]
    return Value("decimal", number) if low <= (number := Decimal(match[0])) <= high else None


def _base64(match: re.Match[str]) -> Value | None:
    try:
        return Value("base64Binary", b64decode(match[0].replace(" ", ""), validate=True))
    except ValueError:
        return None


_FORMS: dict[str, tuple[str, Reader]] = {
    "boolean": ("true|false|1|0", lambda match: Value("boolean", match[0] in ("true", "1"))),
    "decimal": (_DECIMAL, lambda match: Value("decimal", Decimal(match[0]))),
    **{name: (rf"{_DECIMAL}(?:[eE][+-]?\d+)?|[+-]?INF|NaN", partial(_floating, name)) for name in ("float", "double")},
    "dateTimeStamp": (f"{_YEAR}-{_MONTH}-{_DAY}T{_TIME}{_ZONE}", partial(_moment, "dateTime")),
    **{
        name: (f"{form}{_ZONE}?", partial(_moment, name))
        for name, form in {
            "dateTime": f"{_YEAR}-{_MONTH}-{_DAY}T{_TIME}",
            "date": f"{_YEAR}-{_MONTH}-{_DAY}",
            "time": _TIME,
            "gYearMonth": f"{_YEAR}-{_MONTH}",
            "gYear": _YEAR,
            "gMonthDay": f"--{_MONTH}-{_DAY}",
            "gMonth": f"--{_MONTH}",
            "gDay": f"---{_DAY}",
        }.items()
    },
    "duration": (f"-?P(?=.){_MONTHS}{_DAYS}{_CLOCK}", _duration),
    "yearMonthDuration": (f"-?P(?=.){_MONTHS}", _duration),
    "dayTimeDuration": (f"-?P(?=.){_DAYS}{_CLOCK}", _duration),
    "hexBinary": ("(?:[0-9a-fA-F]{2})*+", lambda match: Value("hexBinary", bytes.fromhex(match[0]))),
    "base64Binary": ("[A-Za-z0-9+/= ]*", _base64),
    "anyURI": ("(?s:.*)", lambda match: Value("anyURI", match[0])),
}
LEXICAL_SPACES: dict[str, tuple[re.Pattern[str], Reader]] = {
    **{iri(f"xsd:{name}"): (re.compile(form, re.ASCII), reader) for name, (form, reader) in _FORMS.items()},
    **{name: (re.compile(r"[+-]?\d+", re.ASCII), partial(_integer, name)) for name in INTEGERS},
    **{name: (form, lambda match: Value("string", match[0])) for name, form in STRINGS.items()},
}
# The datatypes that hold only some values of a space, or the values of several.
_SUBSETS: dict[str, Callable[[Value], bool]] = {
    iri("xsd:dateTimeStamp"): lambda found: found.space == "dateTime" and found.has_zone,
    iri("xsd:yearMonthDuration"): lambda found: found.space == "duration" and not _parts(found)[1],
    iri("xsd:dayTimeDuration"): lambda found: found.space == "duration" and not _parts(found)[0],
    iri("rdf:langString"): lambda found: found.space == "langString",
    iri("rdf:PlainLiteral"): lambda found: found.space in ("string", "langString"),
    **dict.fromkeys(iris("owl:real owl:rational"), lambda found: found.space == "decimal"),
}


@lru_cache(1 << 18)
def value(literal: str) -> Value | None:
    """None for an ill-formed literal or an IRI. A literal of an unknown datatype is only ever the same as itself."""
    if not terms.is_literal(literal):
        return None
    datatype = terms.datatype(literal)
    if datatype not in LEXICAL_SPACES:
        return Value(datatype if literal[-1] == ">" else "langString", literal)
    form, reader = LEXICAL_SPACES[datatype]
    match = form.fullmatch(terms.lexical(literal))
    return reader(match) if match else None


def is_well_formed(literal: str, datatype: str) -> bool:
    """For a literal of this datatype."""
    return datatype == terms.STRING or value(literal) is not None


def is_known(datatype: str) -> bool:
    """Whether `holds` can tell this datatype's values."""
    return datatype in LEXICAL_SPACES or datatype in _SUBSETS or datatype in ANY_LITERAL


def holds(datatype: str, literal: str) -> bool:
    """Whether the literal's value is one of the datatype's, as 5.0 is an xsd:int and "a"^^xsd:token a string."""
    if datatype in ANY_LITERAL:
        return True
    found: Any = value(literal)
    if found is None:
        return False
    if datatype in INTEGERS:
        low, high = INTEGERS[datatype]
        return found.space == "decimal" and found.key == found.key.to_integral_value() and low <= found.key <= high
    if datatype in STRINGS:
        return found.space == "string" and bool(STRINGS[datatype].fullmatch(found.key))
    if datatype in _SUBSETS:
        return _SUBSETS[datatype](found)
    return datatype in (found.space, iri(f"xsd:{found.space}"))


def compare(first: str, second: str) -> int | None:
    """-1, 0 or 1 as the first term is less than, equal to or more than the second. None if they have no order."""
    a: Any = value(first)
    b: Any = value(second)
    if a and b and a.space == b.space and a.space in MOMENTS and a.has_zone == b.has_zone:  # by far the commonest
        return (a.key > b.key) - (a.key < b.key)
    if a is None or b is None or (a.space != b.space and not NUMERIC.issuperset((a.space, b.space))):
        return None
    x, y = a.key, b.key
    if a.space in NUMERIC:
        if "NaN" in (x, y):
            return None
        x, y = (x, y) if a.space == b.space else (float(x), float(y))
    elif a.space == "duration":  # a month has 28 to 31 days
        signs = {_sign((x[0] - y[0]) * days * 86_400 + x[1] - y[1], 0) for days in (28, 31)}
        return signs.pop() if len(signs) == 1 else None
    elif a.space in UNORDERED or a.space.startswith("<") or (a.has_zone != b.has_zone and abs(x - y) <= ZONE_SPREAD):
        return None
    return _sign(x, y)


def _sign(x: Any, y: Any) -> int:
    return (x > y) - (x < y)


def _parts(duration: Value) -> Any:
    """Months and seconds."""
    return duration.key
