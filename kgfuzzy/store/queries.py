"""The SPARQL files in `queries/`, and the one place where parameters are written into them.

A file opens with comments: its purpose, then `# $name: meaning (default: value)` for each parameter.
A parameter is a term, a list of terms for VALUES, or a list of graphs: `FROM $name` is repeated for each of them.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kgfuzzy import terms
from kgfuzzy.errors import UsageError

Parameter = str | Sequence[str]  # a term; terms; or graphs, each a part's name or an IRI term

PACKAGE = Path(__file__).parents[1]
FOLDER = PACKAGE / "queries" if (PACKAGE / "queries").is_dir() else PACKAGE.parent / "queries"  # a wheel, a checkout
DECLARATION = re.compile(r"^# \$(\w+): .*?(?:\(default: (.*)\))?$", re.MULTILINE)
PLACEHOLDER = re.compile(r"(FROM NAMED |FROM |GRAPH )?\$(\w+)")
TOKEN = re.compile(
    r"""\#[^\r\n]* | <[^<>"{}|^`\s]*> | [?$@]\w+ | [\w-]*:(?:\.*(?:[\w:%-]|\\.))* | (?P<word>[A-Za-z]+)
    | (?P<quote>"{3}|'{3}|"|')(?:\\.|[^\\])*?(?P=quote)""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Query:
    name: str
    text: str

    @property
    def description(self) -> str:
        return "\n".join(line[2:] for line in self.text.splitlines() if line.startswith("#"))

    @property
    def defaults(self) -> dict[str, str]:
        """Each declared parameter, with its default or an empty string."""
        return dict(DECLARATION.findall(self.text))

    def takes_graphs(self, parameter: str) -> bool:
        return any(keyword and name == parameter for keyword, name in PLACEHOLDER.findall(self.text))

    def bind(self, graph: Callable[[str], str], given: Mapping[str, Parameter]) -> str:
        """The query with its parameters filled in. `graph` gives the IRI of a part."""
        defaults = self.defaults
        if unknown := given.keys() - defaults.keys():
            raise UsageError(f"'{self.name}' has no parameter '{min(unknown)}'. It takes: {', '.join(defaults)}.")

        def fill(match: re.Match[str]) -> str:
            keyword, name = match.groups()
            if name not in defaults:
                return match[0]  # an ordinary variable
            if name not in given and not defaults[name]:
                raise UsageError(f"'{self.name}' needs a value for '{name}'. Add --param {name}=VALUE.")
            value = given.get(name, defaults[name])
            if not keyword:
                return " ".join(map(one_term, [value] if isinstance(value, str) else value))
            parts = value.split() if isinstance(value, str) else value
            return " ".join(keyword + one_term(part if part[0] == "<" else graph(part)) for part in parts)

        body = "\n".join(line for line in self.text.splitlines() if not line.startswith("#"))
        used = [prefix for prefix in terms.PREFIXES if f"{prefix}:" in body]
        return "".join(f"PREFIX {p}: <{terms.PREFIXES[p]}>\n" for p in used) + PLACEHOLDER.sub(fill, body)

    def substitute(self, given: Mapping[str, str]) -> str:
        """For a query that declares no parameters: each `$name` that is given, outside strings and comments."""
        if unused := {f"${name}" for name in given} - {match[0] for match in TOKEN.finditer(self.text)}:
            raise UsageError(f"There is no {min(unused)} in {self.name}. Add it, or leave out that --param.")
        values = {f"${name}": one_term(value) for name, value in given.items()}
        return TOKEN.sub(lambda match: values.get(match[0], match[0]), self.text)


def one_term(value: str) -> str:
    """The value as exactly one SPARQL term, whatever characters it holds."""
    try:
        (node,) = terms.nodes([value] * (not value.lstrip().startswith("_:")))  # a blank node would match anything
    except (SyntaxError, ValueError):
        raise UsageError(f'{value!r} is not one RDF term. Write an <IRI> or a "literal".') from None
    # Some servers expand \u escapes before parsing, so an escaped backslash must not be followed by a bare u.
    # The long form is used because rdflib reads eight digits after a short one too.
    return re.sub(r"\\\\([uU])?", lambda m: "\\\\" + (f"\\U{ord(m[1]):08X}" if m[1] else ""), terms.text(node))


def names() -> list[str]:
    return sorted(path.relative_to(FOLDER).with_suffix("").as_posix() for path in FOLDER.rglob("*.rq"))


@cache
def shipped(name: str) -> Query:
    return Query(name, (FOLDER / f"{name}.rq").read_text(encoding="utf-8"))


def keywords(query: str) -> list[str]:
    """The bare words of a query in capitals, leaving out comments, strings, IRIs, variables and prefixed names."""
    return [match["word"].upper() for match in TOKEN.finditer(query) if match["word"]]


def names_dataset(query: str) -> bool:
    return "FROM" in keywords(query)
