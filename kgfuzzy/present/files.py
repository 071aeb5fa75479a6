"""Output files, which are written whole or not at all."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4

from kgfuzzy.errors import KgfuzzyError, UsageError

STDOUT = Path("-")


def extension(path: Path, what: str, allowed: Collection[str]) -> str:
    """The file's extension, without its dot, which must be one of those allowed."""
    if (found := path.suffix.lower()[1:]) not in allowed:
        choices = ", ".join(f".{name}" for name in allowed)
        raise UsageError(f"'{path}' cannot hold {what}. End its name with one of: {choices}.")
    if path.is_dir():
        raise KgfuzzyError(f"{path} is a folder. Give the name of a file.")
    return found


@contextmanager
def whole(path: Path) -> Iterator[BinaryIO]:
    """A stream to a draft, which takes the file's place if the block ends well. `-` stands for stdout."""
    if path == STDOUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    target = path.resolve()  # so that a link stays a link
    draft = target.with_name(f".kgfuzzy-{uuid4().hex}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as stream:
                if target.is_file():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise KgfuzzyError(
            f"Cannot write {path} ({error.strerror or error}). Check the path, its permissions and the free space."
        ) from None
