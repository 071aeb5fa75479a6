"""The standard validation report, as triples."""

from collections.abc import Iterator

from kgfuzzy import terms
from kgfuzzy.reach import reachable
from kgfuzzy.shacl.data import FIRST, REST
from kgfuzzy.shacl.model import Result
from kgfuzzy.shacl.validation import Validator
from kgfuzzy.shacl.vocabulary import sh
from kgfuzzy.terms import BLANK, TYPE, Triple


def triples(validator: Validator) -> list[Triple]:
    """What was not run is named in comments on the report. A path is copied, so that the report stands alone."""
    results = sorted((result for _, result in validator.results), key=_order)
    found = [("_:report", TYPE, sh("ValidationReport")), ("_:report", sh("conforms"), terms.literal(not results))]
    for skipped in validator.skipped:
        comment = f"Not run, in {validator.shapes.holder(skipped.shape)}: {skipped.cause}"
        found.append(("_:report", terms.iri("rdfs:comment"), terms.literal(comment)))
    for number, result in enumerate(results, 1):
        node = f"_:result{number}"
        found += [("_:report", sh("result"), node), *((node, p, o) for p, o in _described(result))]

    def defining(node: str) -> list[Triple]:
        """A list is a sequence path, whatever else is said of it."""
        about = validator.data.about(node)
        return [triple for triple in about if triple[1] in (FIRST, REST)] or about

    def inside(node: str) -> list[str]:
        return [o for _, _, o in defining(node) if o.startswith(BLANK)]

    for path in sorted({result.path_node or "" for result in results}):
        for node in sorted(reachable(path, inside)) if path.startswith(BLANK) else ():
            found += defining(node)
    return list(dict.fromkeys(found))


def _described(result: Result) -> Iterator[tuple[str, str]]:
    shape, check, fault, _ = result
    is_query = check.component == "SPARQL"
    described = {
        "focusNode": fault.focus,
        "resultPath": result.path_node,
        "value": fault.value or (fault.focus if is_query and not shape.path else None),
        "resultSeverity": shape.severity,
        "sourceShape": shape.node,
        "sourceConstraint": check.parameters[0] if is_query else None,
        "sourceConstraintComponent": sh(f"{check.component}ConstraintComponent"),
    }
    yield TYPE, sh("ValidationResult")
    yield from ((sh(name), term) for name, term in described.items() if term)
    yield from ((sh("resultMessage"), text) for text in ([fault.message] if fault.message else shape.messages))


def _order(result: Result) -> list[tuple[str, str]]:
    return list(_described(result))
