"""The regular expressions of shapes and datatypes, run under a time limit."""

import re
import time

SECONDS = 1.0  # for one match
SLOW, SLOW_IN_ALL = 0.001, 5.0  # seconds: the matches that take over the first may take the second together


class PatternError(Exception):
    """The expression is malformed or takes too long."""


class Pattern:
    """With XPath's flags: s, m, i, x and q."""

    def __init__(self, expression: str, flags: str = "") -> None:
        import regex

        if unknown := set(flags) - set("smixq"):
            raise PatternError(f"'{min(unknown)}' is no flag of a regular expression")
        self.expression, self.time_left = expression, SLOW_IN_ALL
        if "q" in flags:
            expression = regex.escape(expression)
        elif "m" not in flags:  # Python's $ also matches before a last line end
            expression = re.sub(r"(?<!\\)\$\Z", r"\\Z", expression)
        if any(int(count) > 10_000 for count in re.findall(r"(?<!\\)\{(\d{5,20})", expression)):
            raise PatternError(f"the regular expression {self.expression!r} repeats something over 10,000 times")
        try:
            self.compiled = regex.compile(expression, sum(getattr(regex, flag.upper()) for flag in set(flags) - {"q"}))
        except (regex.error, RecursionError, OverflowError) as error:
            raise PatternError(f"the regular expression {self.expression!r} is malformed ({error})") from None

    def is_found_in(self, text: str, whole: bool = False) -> bool:
        start = time.perf_counter()
        try:
            found = (self.compiled.fullmatch if whole else self.compiled.search)(text, timeout=SECONDS)
        except TimeoutError:
            self.time_left, found = 0, None
        if (seconds := time.perf_counter() - start) > SLOW:
            self.time_left -= seconds
        if self.time_left <= 0:
            raise PatternError(f"the regular expression {self.expression!r} takes too long")
        return found is not None
