"""Words what a SHACL shape asks for, and what of the shapes is not run."""

import re
from collections import defaultdict

from kgfuzzy.names import Names, clipped
from kgfuzzy.progress import warn
from kgfuzzy.rules.rule import Rule
from kgfuzzy.shacl.validation import Validator
from kgfuzzy.terms import BLANK

NAMED = 5  # terms in one sentence
DEMANDS = {
    "Class": "be a {}",
    "Datatype": "be a well-formed {}",
    "NodeKind": "be of the kind {}",
    "MinExclusive": "be more than {}",
    "MinInclusive": "be at least {}",
    "MaxExclusive": "be less than {}",
    "MaxInclusive": "be at most {}",
    "MinLength": "have at least {} characters",
    "MaxLength": "have at most {} characters",
    "Pattern": "match {}",
    "LanguageIn": "be in one of the languages {}",
    "In": "be one of {}",
    "Equals": "also be a value of {}, and the reverse",
    "Disjoint": "not also be a value of {}",
    "LessThan": "be less than the value of {}",
    "LessThanOrEquals": "be at most the value of {}",
    "Not": "not fit {}",
    "And": "fit all of {}",
    "Or": "fit one or more of {}",
    "Xone": "fit exactly one of {}",
    "Node": "fit {}",
    "Closed": "have only the properties that the shape lists",
    "SPARQL": "pass its query",
}
COUNTS = {
    "MinCount": "a value is missing: {shape} asks for at least {0} of {path}",
    "MaxCount": "{shape} allows at most {0} of {path}",
    "QualifiedMinCount": "a value is missing: {shape} asks for at least {0} of {path} that fit {1}",
    "QualifiedMaxCount": "{shape} allows at most {0} of {path} that fit {1}",
    "HasValue": "a value is missing: {shape} asks for {0} as a value of {path}",
    "UniqueLang": "{shape} allows one value of {path} for each language",
}


def demand(rule: Rule, names: Names) -> str:
    def shown(term: str) -> str:
        return "an unnamed shape" if term.startswith(BLANK) else clipped(names.short(term), 80)

    (holder,), *paths = (step.terms for step in rule.body)
    shape = shown(holder) if holder.startswith(BLANK) else f"the shape {shown(holder)}"
    path = re.sub(r"<[^>]*>", lambda found: names.short(found[0]), paths[0][0]) if paths else "the node itself"
    parameters = [shown(term) for term in rule.head.terms]
    if rule.head.name in COUNTS:
        return COUNTS[rule.head.name].format(*parameters, shape=shape, path=path)
    if len(parameters) > 1 and all(term.startswith(BLANK) for term in rule.head.terms):
        parameters = [f"its {len(parameters)} shapes"]
    listed = ", ".join(parameters[:NAMED]) + f" and {len(parameters) - NAMED:,} more" * (len(parameters) > NAMED)
    return f"by {shape}, {f'a value of {path}' if paths else 'it'} must {DEMANDS[rule.head.name].format(listed)}"


def warn_of_skipped(validator: Validator, names: Names) -> None:
    by_cause = defaultdict(list)
    for shape, cause in validator.skipped:
        by_cause[cause].append(names.short(validator.shapes.holder(shape)))
    for cause, shapes in by_cause.items():
        named = sorted(set(shapes))
        listed = ", ".join(named[:NAMED]) + f" and {len(named) - NAMED:,} more" * (len(named) > NAMED)
        rest = " 'check --format ttl' names them all." * (len(named) > NAMED)
        warn(f"Not run ({len(shapes):,}), in {listed}: {cause}.{rest}")
