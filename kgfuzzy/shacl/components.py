"""The constraint components of SHACL Core. Each entry of `COMPONENTS` makes a check from one value of its parameter."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, Protocol

from kgfuzzy import terms, xsd
from kgfuzzy.patterns import Pattern, PatternError
from kgfuzzy.shacl.data import Data, Ends
from kgfuzzy.shacl.model import ANY, Check, Fault, Run, Shape
from kgfuzzy.shacl.vocabulary import TRUE, NotRun, sh
from kgfuzzy.terms import BLANK, SUBCLASS, TYPE, is_literal

NODE_KINDS = {
    sh(name): name.split("Or")
    for name in ("IRI", "BlankNode", "Literal", "BlankNodeOrIRI", "BlankNodeOrLiteral", "IRIOrLiteral")
}
Failing = Callable[[Run, set[str]], Collection[str]]  # of these values, those that fail


class Reader(Protocol):
    data: Data

    def shape(self, node: str) -> Shape: ...


class OfEachValue(Check):
    """Judges each distinct value once, however many focus nodes have it."""

    def __init__(self, component: str, parameters: Sequence[str], failing: Failing) -> None:
        super().__init__(component, *parameters)
        self.failing = failing

    def faults(self, run: Run, foci: Collection[str], values: Ends) -> Iterator[Fault]:
        pairs = _to_scan(foci, values)
        if failing := set(self.failing(run, set(chain.from_iterable(pairs.values())))):
            for focus in [focus for focus, own in pairs.items() if not failing.isdisjoint(own) and focus in foci]:
                yield from (Fault(focus, value) for value in pairs[focus] if value in failing)


def _to_scan(foci: Collection[str], values: Ends) -> Ends:
    """The values of the focus nodes, and perhaps of others: going through all is quicker than looking most up."""
    return values if len(values) <= 2 * len(foci) else {focus: values[focus] for focus in foci if focus in values}


def distinct_values(foci: Collection[str], values: Ends) -> set[str]:
    return set(chain.from_iterable(filter(None, map(values.get, foci))))


def _each(component: str, parameters: Sequence[str], is_allowed: Callable[[str], Any]) -> Check:
    return OfEachValue(component, parameters, lambda _, values: [value for value in values if not is_allowed(value)])


def _class(reader: Reader, shape: Shape, c: str) -> Check:
    def failing(run: Run, values: set[str]) -> list[str]:
        allowed, classes = run.data.subclasses(c), run.data.ends(TYPE)
        return [value for value in values if allowed.isdisjoint(classes.get(value, ()))]

    check = OfEachValue("Class", [_resource(c)], failing)
    check.reads_of_values = TYPE, SUBCLASS
    return check


def _datatype(reader: Reader, shape: Shape, datatype: str) -> Check:
    def is_allowed(value: str) -> bool:
        return is_literal(value) and terms.datatype(value) == datatype and xsd.is_well_formed(value, datatype)

    return _each("Datatype", [_resource(datatype)], is_allowed)


def _node_kind(reader: Reader, shape: Shape, kind: str) -> Check:
    if kind not in NODE_KINDS:
        raise NotRun("sh:nodeKind names no kind of node")
    allowed = NODE_KINDS[kind]
    return _each("NodeKind", [kind], lambda value: _kind_of(value) in allowed)


def _kind_of(term: str) -> str:
    return "Literal" if is_literal(term) else "BlankNode" if term.startswith(BLANK) else "IRI"


def _range(component: str, allowed: Collection[int], reader: Reader, shape: Shape, bound: str) -> Check:
    if not is_literal(bound):
        raise NotRun("a bound must be a literal")
    return _each(component, [bound], lambda value: xsd.compare(value, bound) in allowed)


def _length(component: str, sign: int, reader: Reader, shape: Shape, limit: str) -> Check:
    bound = sign * _integer(limit)
    return _each(component, [limit], lambda value: not value.startswith(BLANK) and sign * len(_text(value)) >= bound)


def _pattern(reader: Reader, shape: Shape, expression: str) -> Check:
    if not is_literal(expression):
        raise NotRun("sh:pattern must be a string")
    flags = "".join(map(_text, reader.data.objects(shape.node, sh("flags"))))
    try:
        pattern = Pattern(terms.lexical(expression), flags)
    except PatternError as error:
        raise NotRun(str(error)) from None

    def failing(_: Run, values: set[str]) -> list[str]:
        try:
            return [value for value in values if value.startswith(BLANK) or not pattern.is_found_in(_text(value))]
        except PatternError as error:
            raise NotRun(str(error)) from None

    return OfEachValue("Pattern", [expression], failing)


def _language_in(reader: Reader, shape: Shape, head: str) -> Check:
    listed = reader.data.items(head)
    ranges = tuple("" if _text(item) == "*" else f"{_text(item).lower()}-" for item in listed)
    return _each("LanguageIn", listed, lambda value: (tag := _language(value)) and f"{tag}-".startswith(ranges))


def _in(reader: Reader, shape: Shape, head: str) -> Check:
    listed = reader.data.items(head)
    return OfEachValue("In", listed, lambda _, values: values.difference(listed))


def _by_shapes(component: str, passes: Callable[[int, int], bool], reader: Reader, shape: Shape, node: str) -> Check:
    """`passes` is told to how many shapes a value conforms, and how many there are."""
    shapes = [reader.shape(item) for item in ([node] if component in ("Node", "Not") else reader.data.items(node))]

    def failing(run: Run, values: set[str]) -> list[str]:
        failures = [run.failing(each, values) for each in shapes]
        return [v for v in values if not passes(sum(v not in failed for failed in failures), len(shapes))]

    if component in ("Not", "Xone"):
        _require_whole(shapes)
    check = OfEachValue(component, [each.node for each in shapes], failing)
    check.shapes = shapes
    return check


def _require_whole(shapes: Sequence[Shape]) -> None:
    """Where conforming counts against a value, a shape that lets too much pass would raise false alarms."""
    if any(shape.is_partial for shape in shapes):
        raise NotRun("it counts on a shape that is not run in full")


class Count(Check):
    """sh:minCount and sh:maxCount, and with a shape their qualified forms."""

    def __init__(self, component: str, reader: Reader, shape: Shape, limit: str) -> None:
        super().__init__(component, limit)
        self.limit, self.is_lack, self.path = _integer(limit), "Min" in component, shape.path
        if component.startswith("Qualified"):
            self.shapes = [reader.shape(node) for node in _qualifying(reader.data, shape.node)]
            self.parameters = limit, self.shapes[0].node
            _require_whole(self.shapes[1:] if self.is_lack else self.shapes[:1])

    def faults(self, run: Run, foci: Collection[str], values: Ends) -> Iterator[Fault]:
        if self.shapes:
            everyone = distinct_values(foci, values)
            counted = everyone - run.failing(self.shapes[0], everyone)
            for sibling in self.shapes[1:]:
                counted &= run.failing(sibling, counted)
            values = {focus: counted.intersection(values.get(focus, ())) for focus in foci}
        limit, pairs = self.limit, _to_scan(foci, values)
        if self.is_lack:
            enough = [focus for focus, own in pairs.items() if len(own) >= limit]
            yield from map(Fault, set(foci).difference(enough) if limit > 0 else ())
            return
        for focus in [focus for focus, own in pairs.items() if len(own) > limit and focus in foci]:
            yield Fault(focus, triples=_arriving(run.data, self.path, focus, values[focus]), may_stay=limit)


def _qualifying(data: Data, node: str) -> list[str]:
    """The qualified value shape, and then those of the siblings if a value may meet only one of them."""
    own = sorted(data.objects(node, sh("qualifiedValueShape")))[:1]
    if TRUE not in data.objects(node, sh("qualifiedValueShapesDisjoint")):
        return own
    siblings = (each for parent in data.subjects(sh("property"), node) for each in data.objects(parent, sh("property")))
    return own + sorted(
        {other for each in siblings for other in data.objects(each, sh("qualifiedValueShape"))} - {*own}
    )


def _qualified(component: str, reader: Reader, shape: Shape, limit: str) -> Check | None:
    return Count(component, reader, shape, limit) if _qualifying(reader.data, shape.node) else None


def _arriving(data: Data, path: Any, focus: str, values: Collection[str]) -> list[terms.Triple]:
    """One triple for each of the values."""
    return [min(found) for value in sorted(values) if path and (found := path.last_triples(data, [focus], value))]


class HasValue(Check):
    is_lack = True

    def faults(self, run: Run, foci: Collection[str], values: Ends) -> Iterator[Fault]:
        return (Fault(focus) for focus in foci if self.parameters[0] not in values.get(focus, ()))


class UniqueLang(Check):
    def __init__(self, shape: Shape) -> None:
        super().__init__("UniqueLang")
        self.path = shape.path

    def faults(self, run: Run, foci: Collection[str], values: Ends) -> Iterator[Fault]:
        for focus in [focus for focus, own in _to_scan(foci, values).items() if len(own) > 1 and focus in foci]:
            by_language = defaultdict(list)
            for value in values[focus]:
                by_language[_language(value)].append(value)
            for tag, same in by_language.items():
                if tag and len(same) > 1:
                    yield Fault(focus, triples=_arriving(run.data, self.path, focus, same), may_stay=1)


class Pair(Check):
    """Compares the values with those of another property of the focus node."""

    def __init__(self, component: str, reader: Reader, shape: Shape, other: str) -> None:
        super().__init__(component, _resource(other))
        self.other, self.path, self.reads_of_focus = other, shape.path, [other]

    def faults(self, run: Run, foci: Collection[str], values: Ends) -> Iterator[Fault]:
        of_other = run.data.ends(self.other)
        for focus in foci:
            ours, theirs = values.get(focus, ()), of_other.get(focus, ())
            if self.component == "Equals":
                yield from (Fault(focus, value) for value in set(ours).difference(theirs))
                yield from (Fault(focus, o, [(focus, self.other, o)]) for o in set(theirs).difference(ours))
                continue
            for value, other in self._clashing(ours, theirs):
                both = [*_arriving(run.data, self.path, focus, [value]), (focus, self.other, other)]
                yield Fault(focus, value, list(dict.fromkeys(both)), may_stay=len(set(both)) - 1)

    def _clashing(self, ours: Collection[str], theirs: Collection[str]) -> list[tuple[str, str]]:
        if self.component == "Disjoint":
            return [(value, value) for value in set(ours).intersection(theirs)]
        allowed = (-1,) if self.component == "LessThan" else (-1, 0)
        return [(value, other) for value in ours for other in theirs if xsd.compare(value, other) not in allowed]


class Closed(Check):
    reads_of_values = (ANY,)

    def __init__(self, data: Data, shape: Shape) -> None:
        super().__init__("Closed")
        paths = (path for each in data.objects(shape.node, sh("property")) for path in data.objects(each, sh("path")))
        ignored = (p for head in data.objects(shape.node, sh("ignoredProperties")) for p in data.items(head))
        self.allowed = {*paths, *ignored}

    def faults(self, run: Run, foci: Collection[str], values: Ends) -> Iterator[Fault]:
        for focus in foci:
            for value in values.get(focus, ()):
                extra = [triple for triple in run.data.about(value) if triple[1] not in self.allowed]
                yield from (Fault(focus, triple[2], [triple], path_node=triple[1]) for triple in extra)


def _integer(term: str) -> int:
    if not (is_literal(term) and xsd.holds(terms.iri("xsd:long"), term)):
        raise NotRun(f"{term} is no whole number")
    found: Any = xsd.value(term)
    return int(found.key)


def _resource(term: str) -> str:
    if is_literal(term):
        raise NotRun(f"{term} is a literal, where an IRI is expected")
    return term


def _text(term: str) -> str:
    return terms.lexical(term) if is_literal(term) else term[1:-1]


def _language(term: str) -> str:
    suffix = term[term.rindex('"') + 1 :] if is_literal(term) else ""
    return suffix[1:].partition("--")[0] if suffix.startswith("@") else ""


COMPONENTS: dict[str, Callable[[Reader, Shape, str], Check | None]] = {
    "class": _class,
    "datatype": _datatype,
    "nodeKind": _node_kind,
    "minCount": partial(Count, "MinCount"),
    "maxCount": partial(Count, "MaxCount"),
    "minExclusive": partial(_range, "MinExclusive", (1,)),
    "minInclusive": partial(_range, "MinInclusive", (0, 1)),
    "maxExclusive": partial(_range, "MaxExclusive", (-1,)),
    "maxInclusive": partial(_range, "MaxInclusive", (-1, 0)),
    "minLength": partial(_length, "MinLength", 1),
    "maxLength": partial(_length, "MaxLength", -1),
    "pattern": _pattern,
    "languageIn": _language_in,
    "uniqueLang": lambda reader, shape, flag: UniqueLang(shape) if flag == TRUE else None,
    "equals": partial(Pair, "Equals"),
    "disjoint": partial(Pair, "Disjoint"),
    "lessThan": partial(Pair, "LessThan"),
    "lessThanOrEquals": partial(Pair, "LessThanOrEquals"),
    "not": partial(_by_shapes, "Not", lambda met, _: not met),
    "and": partial(_by_shapes, "And", lambda met, of: met == of),
    "or": partial(_by_shapes, "Or", lambda met, _: met > 0),
    "xone": partial(_by_shapes, "Xone", lambda met, _: met == 1),
    "node": partial(_by_shapes, "Node", lambda met, _: met == 1),
    "qualifiedMinCount": partial(_qualified, "QualifiedMinCount"),
    "qualifiedMaxCount": partial(_qualified, "QualifiedMaxCount"),
    "closed": lambda reader, shape, flag: Closed(reader.data, shape) if flag == TRUE else None,
    "hasValue": lambda reader, shape, value: HasValue("HasValue", value),
    "in": _in,
}
NEED_A_PATH = {"minCount", "maxCount", "uniqueLang", "lessThan", "lessThanOrEquals"}
