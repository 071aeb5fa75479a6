"""Locks between commands. A lock ends with its process, even a killed one."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO

from kgfuzzy.progress import warn

_held: dict[tuple[int, Path], IO[bytes]] = {}  # by thread and file, so that a step can call another


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Keep all others out. The file's time then tells them that something may have changed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _holding(path, shared=False):
        try:
            yield
        finally:
            with suppress(FileNotFoundError):  # the step has deleted the folder
                os.utime(path)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Keep writers out, without writing anything. Where there is no lock file, no writer has been."""
    with _holding(path, shared=True) if path.exists() else nullcontext():
        yield


@contextmanager
def _holding(path: Path, shared: bool) -> Iterator[None]:
    key = threading.get_ident(), path.resolve()
    if key in _held:
        if not shared:
            _acquire(_held[key], path, shared)
        yield
        return
    with path.open("rb" if shared else "ab") as file:
        _acquire(file, path, shared)
        _held[key] = file
        try:
            yield
        finally:
            del _held[key]


def _acquire(file: IO[bytes], path: Path, shared: bool) -> None:
    import portalocker

    mode = portalocker.LockFlags.SHARED if shared else portalocker.LockFlags.EXCLUSIVE
    try:
        portalocker.lock(file, mode | portalocker.LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        notice = threading.Timer(0.5, warn, [f"Waiting for another kgfuzzy command to finish with {path.parent} ..."])
        notice.start()
        try:
            portalocker.lock(file, mode)
        finally:
            notice.cancel()
