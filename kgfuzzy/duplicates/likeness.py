"""How alike two names are."""

import html
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

import regex
from rapidfuzz.distance import OSA, LCSseq

ASCII_WORD, WORD = re.compile(r"[a-z]+[+#]*|\d+"), regex.compile(r"[\p{L}\p{M}]+[+#]*|\p{N}+")
ACCENT = re.compile("[\u0300-\u036f\u2019']")
NUMERAL = re.compile(r"\d+|(?=.)x{0,3}(ix|iv|v?i{0,3})|jr|sr|junior|senior|first|second|third|fourth|fifth")
FILLERS = frozenset(("the", "of", "and", "for"))
UMLAUT = re.compile("(?<=[aou])e")

Words = tuple[str, ...]


class Likeness(IntEnum):
    EQUAL = 0  # up to case, accents, punctuation and word order
    VARIANT = 1  # up to typos, initials and abbreviations
    ABSENT = 2  # one of the two has no name
    CONTAINED = 3
    SIMILAR = 4
    DIFFERENT = 5
    NUMBERED = 6  # siblings, such as Henry IV and Henry V


def words(text: str) -> Words:
    text = html.unescape(text).casefold()
    if text.isascii():
        return tuple(ASCII_WORD.findall(text.replace("'", "")))
    return tuple(WORD.findall(ACCENT.sub("", unicodedata.normalize("NFKD", text))))


def name_words(text: str) -> Words:
    found = words(text)
    return tuple(word for word in found if word not in FILLERS) or found


def are_numbered_apart(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether each has a number that the other lacks."""
    return all(any(map(NUMERAL.fullmatch, set(own) - set(other))) for own, other in ((first, second), (second, first)))


class Spelling:
    """Compares names. A word that several names use is no typo of another such word."""

    def __init__(self, names: Sequence[Words]) -> None:
        self.uses = Counter(word for name in names for word in name)
        self.size = len(names)

    def overlap(self, first: Words, second: Words) -> float:
        """The share of their words that both have, weighted by rarity."""
        weights = {word: math.log(1 + self.size / self.uses[word]) for word in (*first, *second)}
        return sum(weights[word] for word in weights if word in first and word in second) / sum(weights.values())

    def likeness(self, first: Words, second: Words) -> Likeness:
        few, many = list(first), []
        for word in second:
            if word in few:
                few.remove(word)
            else:
                many.append(word)
        shared = len(first) - len(few)
        few, many = sorted((few, many), key=lambda rest: (len(rest), rest))
        if not many:  # 1.2 is not 2.1
            is_in_order = [*filter(str.isdigit, first)] == [*filter(str.isdigit, second)]
            return Likeness.EQUAL if is_in_order else Likeness.NUMBERED
        if are_numbered_apart(few, many):
            return Likeness.NUMBERED
        if "".join(few) == "".join(many):
            return Likeness.EQUAL
        if len(few) == 1 and len(many) > 2 - bool(shared) and few[0] == "".join(word[0] for word in many):
            return Likeness.VARIANT if shared else Likeness.CONTAINED
        shortest = shared + len(few)
        for word in few[:]:
            if partner := next((other for other in many if self._is_variant(word, other, shared > 0)), None):
                few.remove(word)
                many.remove(partner)
        if not few:
            are_initials = all(len(word) == 1 and word not in (first[-1], second[-1]) for word in many)
            if not many or (are_initials and shortest > 1 and "".join(first).isalpha()):
                return Likeness.VARIANT
            return Likeness.NUMBERED if all(map(NUMERAL.fullmatch, many)) and len(many[0]) < 4 else Likeness.CONTAINED
        if shared and all(len(word) == 1 for word in (*few, *many)):
            return Likeness.NUMBERED
        if 6 * len(few) <= shortest:
            return Likeness.CONTAINED
        return Likeness.SIMILAR if 2 * len(few) <= shortest else Likeness.DIFFERENT

    def _is_variant(self, first: str, second: str, may_abbreviate: bool) -> bool:
        short, long = (first, second) if len(first) <= len(second) else (second, first)
        if short.isdigit() or short[0] != long[0]:
            return False
        if may_abbreviate and len(short) + 2 <= len(long):
            is_contracted = len(short) < 5 and short[-1] == long[-1] and LCSseq.similarity(short, long) == len(short)
            if is_contracted or (len(short) < 6 and long.startswith(short)):
                return True
        if len(short) < (4 if may_abbreviate else 5) or OSA.distance(short, long, score_cutoff=1) > 1:
            return False
        return min(self.uses[short], self.uses[long]) <= 1 or short in (long[:-1], UMLAUT.sub("", long))
