import pytest

from kgfuzzy import xsd
from kgfuzzy.terms import iri


def literal(text):
    """`5:int` stands for "5"^^xsd:int."""
    lexical, _, name = text.rpartition(":")
    return f'"{lexical}"^^{iri(f"xsd:{name}")}'


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("integer", ["-007", "+5", "9" * 5000], ["1.0", "", " 5", "\u0665"]),
        ("byte", ["-128", "127"], ["128"]),
        ("long", ["9223372036854775807"], ["9223372036854775808"]),
        ("decimal", ["1.", ".5"], ["1e3", "."]),
        ("float", ["-INF", "NaN", "1e400", "0"], ["inf", "1e"]),
        ("boolean", ["1", "false"], ["True"]),
        ("date", ["2016-02-29", "2000-02-29Z", "-0044-03-15", "0000-02-29"], ["2015-02-29", "1900-02-29", "44-03-15"]),
        ("dateTime", ["2020-01-01T24:00:00", "2020-01-01T00:00:00.5+14:00"], ["2020-01-01T24:00:01", "2020-01-01"]),
        ("dateTimeStamp", ["2020-01-01T00:00:00Z"], ["2020-01-01T00:00:00"]),
        ("time", ["24:00:00+01:00"], ["25:00:00"]),
        ("gYear", ["-0100", "12000"], ["99", "02020"]),
        ("gMonthDay", ["--02-29"], ["--02-30", "--00-01"]),
        ("duration", ["P1Y2DT3.5S", "-PT36H"], ["P", "P1DT", "1D"]),
        ("dayTimeDuration", ["P1D"], ["P1M"]),
        ("token", ["a b", ""], [" a", "a  b"]),
        ("hexBinary", ["0aFF"], ["0aF"]),
        ("base64Binary", ["YQ=="], ["YQ"]),
        ("undefined", ["anything"], []),
    ],
)
def test_what_is_well_formed(name, good, bad):
    assert [text for text in good + bad if xsd.value(literal(f"{text}:{name}"))] == good


@pytest.mark.parametrize(
    ("datatype", "inside", "outside"),
    [
        ("xsd:int", "5.0:decimal", "5.5:decimal"),
        ("xsd:decimal", "5:unsignedByte", "5:double"),
        ("xsd:string", "x1:ID", "x:anyURI"),
        ("xsd:NCName", "x1:string", "1x:string"),
        ("xsd:duration", "P1Y:yearMonthDuration", "P:duration"),
        ("xsd:dayTimeDuration", "P1D:duration", "P1M:duration"),
        ("xsd:dateTimeStamp", "2020-01-01T00:00:00Z:dateTime", "2020-01-01T00:00:00:dateTime"),
    ],
)
def test_a_datatype_holds_values_and_not_spellings(datatype, inside, outside):
    assert xsd.holds(iri(datatype), literal(inside)) and not xsd.holds(iri(datatype), literal(outside))


@pytest.mark.parametrize(
    ("first", "second", "order"),
    [
        ("1:integer", "1.0:decimal", 0),
        ("0.1:decimal", "1e-1:double", 0),
        ("9:int", "10:float", -1),
        ("NaN:double", "1:integer", None),
        ("-0100:gYear", "-0099:gYear", -1),
        ("2020-01-01T00:30:00+01:00:dateTime", "2019-12-31T23:30:00Z:dateTimeStamp", 0),
        ("2020-01-01T00:00:00-00:30:dateTime", "2020-01-01T00:00:00Z:dateTime", 1),
        ("2020-01-01T00:00:00Z:dateTime", "2020-01-01T10:00:00:dateTime", None),
        ("2020-01-01T00:00:00Z:dateTime", "2020-01-02T10:00:00:dateTime", -1),
        ("P1M:duration", "P30D:duration", None),
        ("P1M:duration", "PT36H:duration", 1),
        ("1:integer", "1:string", None),
    ],
)
def test_order(first, second, order):
    assert xsd.compare(literal(first), literal(second)) == order
