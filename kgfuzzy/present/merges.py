"""`--merge`: the corrected graph with its accepted duplicates under one IRI, and what the curator is told of it."""

from collections.abc import Sequence

from kgfuzzy.names import Names, clipped
from kgfuzzy.progress import warn
from kgfuzzy.terms import Quad
from kgfuzzy.verdicts import merging
from kgfuzzy.verdicts.effects import Effects


def merged(stated: set[Quad], effects: Effects, keep: Sequence[str], names: Names) -> set[Quad]:
    result = merging.merged((stated - effects.deletions) | effects.additions, effects, keep, names)
    if not result.kept:
        warn("No duplicate has been accepted, so nothing is merged. Review the rows of: suggest -p owl:sameAs")
    for subject, predicate, values in result.conflicts:
        listed = ", ".join(clipped(names.short(value), 80) for value in values)
        warn(f"Conflict after merging: {names.short(subject)} has {names.short(predicate)} {listed}. All are kept.")
    return result.quads
