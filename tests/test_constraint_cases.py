"""The outside graphs with known faults."""

import pytest

import kgfuzzy
from kgfuzzy.names import local

CASES = {  # findings as kind and subject, or as kind and predicate
    "skos": "cycle c1, cycle c60, preferred-label c30, related-broader c40, label-clash c50, dangling c70",
    "dates": "order deadFirst",
    "ill-typed": "value age",
    "datatypes": "value facet, value enum, value badByte, datatype langOnString, datatype decOnDouble, value stamp,"
    " property-kind objProp, property-kind dataProp",
    "functional": "cardinality fLang, cardinality fIri, cardinality ifpLit, identity x1, identity y1, clash z,"
    " key isbn",
    "domains": "domain two, disjoint uni, domain named, enumeration col",
    "transitive": "forbidden-cycle anc, forbidden-cycle parent, entailed legs",
    "shacl": "typo publsher",
}


def model_of(shared, tmp_path, name):
    data = kgfuzzy.open(tmp_path)
    data.load(shared / "cases" / f"{name}.ttl")
    return data.train(epochs=2)


@pytest.mark.parametrize("name", CASES)
def test_the_known_faults_are_found_and_valid_facts_are_not(shared, tmp_path, name):
    rows = [row for row in model_of(shared, tmp_path, name).check(top=50) if row["kind"] not in ("unlikely", "class")]
    found = {f"{row['kind']} {local(row[end])}" for row in rows for end in ("subject", "predicate")}
    assert found >= set(CASES[name].split(", "))
    assert not [row for row in rows if local(row["predicate"]).startswith(("ok", "pta", "part"))]


def test_each_use_of_the_deprecated_disease_is_corrected(shared, tmp_path):
    model = model_of(shared, tmp_path, "deprecated")
    rows = [row for row in model.check(top=50) if row["kind"] == "deprecated"]
    assert len(rows) == 13 and all(row["reasons"][-1].endswith("disease 1") for row in rows)
    assert "dis0" not in {local(row[end]) for row in model.suggest(top=100) for end in ("subject", "object")}
