"""A direction of a predicate: from a subject to its objects, or from an object to its subjects.

A question is a direction and a given entity. Its answers are the entities at the other end. Directions are numbered,
so that they index tables. `Direction` is one of them, and the functions do the same for arrays and tensors of them.
"""

from typing import Any

import numpy as np

from kgfuzzy.arrays import Array


def direction_of(predicate: Any, asks_for_subject: Any = False) -> Any:
    return 2 * predicate + asks_for_subject


def predicate_of(direction: Any) -> Any:
    return direction // 2


def asks_subject(direction: Any) -> Any:
    return direction % 2 == 1


def reverse_of(direction: Any) -> Any:
    return direction ^ 1


class Direction(int):
    @classmethod
    def to_objects(cls, predicate: int) -> "Direction":
        return cls(direction_of(predicate))

    @classmethod
    def to_subjects(cls, predicate: int) -> "Direction":
        return cls(direction_of(predicate, True))

    @property
    def predicate(self) -> int:
        return predicate_of(self)

    @property
    def asks_subject(self) -> bool:
        return asks_subject(self)

    @property
    def reverse(self) -> "Direction":
        return Direction(reverse_of(self))

    @property
    def answer_side(self) -> str:
        return "subject" if self.asks_subject else "object"

    def ends(self, facts: Array) -> tuple[Array, Array]:
        """The given entity and the answer of each of (n, 3) facts."""
        subjects, objects = facts[:, 0], facts[:, 2]
        return (objects, subjects) if self.asks_subject else (subjects, objects)

    def facts(self, given: Any, answer: Any) -> Array:
        """(..., 3) the facts that these questions and answers make."""
        subjects, objects = (answer, given) if self.asks_subject else (given, answer)
        return np.stack(np.broadcast_arrays(subjects, self.predicate, objects), -1, dtype=np.int64)


def questions(facts: Array) -> Array:
    """(2n, 3) direction, given entity, answer: each fact asked for its object, and then each for its subject."""
    s, p, o = facts.T
    return np.concatenate([np.stack([direction_of(p), s, o], 1), np.stack([direction_of(p, True), o, s], 1)])
