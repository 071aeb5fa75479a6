"""The top-level clauses of a SPARQL query, found without parsing it, so that it can be counted and paged."""

import re
from dataclasses import dataclass

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.store.queries import TOKEN

FORM = re.compile(r"\b(SELECT|ASK|CONSTRUCT|DESCRIBE)\b")
UPDATE = re.compile(r"\b(INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY)\b|;")


@dataclass(frozen=True)
class Outline:
    """A query is `prologue form head dataset body`. The body starts at WHERE and includes the modifiers."""

    prologue: str
    form: str
    head: str  # the projection, template or resources
    dataset: str
    body: str
    ordered: bool = False

    def __str__(self) -> str:
        return f"{self.prologue}{self.form} {self.head}\n{self.dataset}\n{self.body}"

    @property
    def nested(self) -> str:
        """A SELECT as a sub-select, which may have no prologue or dataset of its own."""
        return f"{{ SELECT {self.head}\n{self.body}\n}}"

    def around(self, head: str, pattern: str, modifiers: str = "") -> "Outline":
        """Another SELECT with this query's prologue and dataset."""
        return Outline(self.prologue, "SELECT", head, self.dataset, f"WHERE {{ {pattern} }} {modifiers}")


def outline(query: str) -> Outline:
    top = _top_level(query)
    form = FORM.search(top)
    if not form or UPDATE.search(top):
        raise KgfuzzyError("The query cannot be run: it must be one SELECT, ASK, CONSTRUCT or DESCRIBE.")
    start = form.end()
    if form[1] == "CONSTRUCT" and (template := re.compile(r"\s*\{\s*\}").match(top, start)):
        start = template.end()
    head = re.compile(r"\b(FROM|WHERE|ORDER|LIMIT|VALUES)\b|\{|\Z").search(top, start)
    assert head
    body = re.compile(r"(\s*FROM\s*(NAMED\s*)?(<~*>|~[~.\w]*))*").match(top, head.start())
    assert body
    clauses = query[form.end() : head.start()], query[head.start() : body.end()], query[body.end() :]
    return Outline(query[: form.start()], form[1], *clauses, ordered=bool(re.search(r"\bORDER\s+BY\b", top)))


def variables(text: str) -> list[str]:
    """The variables in a piece of a query, in order of appearance."""
    return list(dict.fromkeys(f"?{match[0][1:]}" for match in TOKEN.finditer(text) if match[0][0] in "?$"))


def first_group(text: str) -> str:
    """The first `{ ... }` of a piece of a query."""
    group = re.search(r"\{\s*\}", _top_level(text))
    return text[group.start() : group.end()] if group else "{}"


def _top_level(query: str) -> str:
    """Text of the same length: keywords in capitals, terms as `~`, comments and the insides of brackets blank."""

    def blanked(match: re.Match[str]) -> str:
        token = match[0]
        if match["word"]:
            return token.upper()
        return f"<{'~' * (len(token) - 2)}>" if token[0] == "<" else (" " if token[0] == "#" else "~") * len(token)

    depth, kept = 0, []
    for piece in re.split(r"([{}()])", TOKEN.sub(blanked, query)):
        depth -= piece in ("}", ")")
        kept.append(" " * len(piece) if depth > 0 else piece)
        depth += piece in ("{", "(")
    return "".join(kept)
