"""Makes Oxigraph evaluate a query with repeated paths in the order in which it is written.

Left alone, it often joins with all pairs that `rdfs:subClassOf*` links, anew for each row. Each step of each triple
pattern is therefore put under LATERAL, which gives the same solutions one row at a time.
"""

import re
from itertools import count, pairwise

from kgfuzzy.store.queries import TOKEN

# In the outline of a query, V stands for a variable, N for a name, U for UNION and W for any other token.
STEP = r"(?:\^?N[*+?]?|V)"
PATTERN = re.compile(rf"(?<=[{{}}.)])([VN])({STEP}(?:/{STEP})*)([VN])(?=[.}}W])")
PLAIN_UNION = re.compile(
    r"(?<=[{}.)])\{[^{}W]*\}(?:U\{[^{}W]*\})+(?!U)"
)  # no filter in it could see more under LATERAL


def with_paths_walked(query: str) -> str:
    found = [match for match in re.finditer(rf"{TOKEN.pattern}|\S", query, TOKEN.flags) if match[0][0] != "#"]
    tokens, edits = [match[0] for match in found], []
    outline, numbers = "".join(map(_letter, tokens)), count()
    if not re.search(r"N[*+]", outline) or any(token.upper() == "VALUES" for token in tokens):  # its rows look alike
        return query
    body = outline.find("{")
    for match in PATTERN.finditer(outline):
        first, last = match.start(1), match.start(3)
        spans = (step.span() for step in re.compile(STEP).finditer(outline, *match.span(2)))
        steps = ["".join(tokens[start:stop]) for start, stop in spans]
        nodes = [tokens[first], *(f"?kgfuzzy_{next(numbers)}" for _ in steps[1:]), tokens[last]]
        walked = [f"LATERAL {{ {s} {step} {o} }}" for step, (s, o) in zip(steps, pairwise(nodes))]
        known = {"this", *(token[1:] for token in tokens[body:first])}
        is_forward = match[1] == "N" or tokens[first][1:] in known
        edits.append((found[first].start(), found[last].end(), " ".join(walked if is_forward else reversed(walked))))
    for match in PLAIN_UNION.finditer(outline):
        start, stop = found[match.start()].start(), found[match.end() - 1].end()
        edits += [(start, start, "LATERAL { "), (stop, stop, " }")]
    for start, stop, text in sorted(edits, reverse=True):
        query = query[:start] + text + query[stop:]
    return query


def _letter(token: str) -> str:
    if len(token) > 1 and token[0] in "?$":
        return "V"
    if token == "a" or (token[0] == "<" and token[-1] == ">") or (":" in token and token[0] not in "\"'"):
        return "N"
    if token.upper() == "UNION":
        return "U"
    return "W" if len(token) > 1 or token.isalnum() else token
