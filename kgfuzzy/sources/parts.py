"""The names of a dataset's graphs."""

import hashlib
import os

SPLIT = ("train", "valid", "test")
ASIDE = tuple(
    f"aside:{reason}"
    for reason in ("annotation", "view", "alias", "link", "conflict", "list", "ignored", "dropped", "rejected")
)
STATED = ("schema", "types", "identity", *SPLIT, *ASIDE)
FACTS = (*SPLIT, "aside:ignored", "aside:dropped")
DERIVED = ("axioms", "inferred", "inferred:train", "kinds", "kinds:train")
ACCEPTED = "accepted"  # the name under which the facts that a review added are shown as a source
ACCEPTED_PART = f"source:{ACCEPTED}"


def of_source(name: str) -> str:
    """The part that holds a source's triples, with their literals in the store's spelling."""
    return f"source:{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}"


def spellings_of(name: str) -> str:
    """The part that holds what the store would lose of a source: spellings and graph names."""
    return f"{of_source(name)}:spelling"


def invalid_of(name: str) -> str:
    return f"{of_source(name)}:invalid"
