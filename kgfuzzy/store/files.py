"""A dataset's folder: its lock, and folders in it that are replaced whole or not at all."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kgfuzzy.errors import UsageError
from kgfuzzy.progress import warn


def valid_name(name: str) -> str:
    """The name of a dataset or model, which becomes part of paths and IRIs."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", name, re.ASCII):
        raise UsageError(f"'{name}' cannot be a name. Start with a letter or digit, and use only those and . _ -")
    return name


@contextmanager
def locked(folder: Path, name: str = "lock") -> Iterator[None]:
    """Hold a lock in the folder, saying so if that means waiting. It ends with the process, even a killed one."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / name, is_singleton=True)
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        warn(f"Waiting for another kgfuzzy command to finish with {folder} ...")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.{role}")


def recovered(folder: Path) -> Path:
    """The folder, put back first if a process died halfway through replacing it. Needs the lock."""
    if not folder.exists() and _beside(folder, "old").exists():
        _beside(folder, "old").rename(folder)
    return folder


def discard(folder: Path) -> None:
    """Delete a folder, and first any earlier version that could come back in its place. Needs the lock."""
    for doomed in (_beside(folder, "new"), _beside(recovered(folder), "old"), folder):
        _delete(doomed)


def _delete(folder: Path) -> None:
    """No half of the folder is ever left under its name."""
    trash = _beside(folder, "trash")
    shutil.rmtree(trash, ignore_errors=True)
    if folder.exists():
        shutil.rmtree(folder.rename(trash))


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield an empty draft that takes the folder's place if the block ends well. Needs the lock."""
    drafts, old = _beside(recovered(folder), "new"), _beside(folder, "old")
    _delete(drafts)
    _delete(old)
    # A failed step's traceback can keep its database open, and Oxigraph then refuses to open that path again.
    draft = drafts / secrets.token_hex(4)
    draft.mkdir(parents=True)
    try:
        yield draft
        if folder.exists():
            folder.rename(old)
        draft.rename(folder)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    _delete(old)
