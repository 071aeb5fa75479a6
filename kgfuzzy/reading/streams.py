"""Opens plain and compressed files, and turns the ways in which that fails into messages."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from kgfuzzy.errors import KgfuzzyError

CHUNK = 1 << 18
ARCHIVES = (".gz", ".bz2", ".xz")
OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


@contextmanager
def binary(path: Path) -> Iterator[IO[bytes]]:
    """The unpacked bytes. The signature decides, because browsers unpack downloads and keep the name."""
    if path.exists() and not path.is_file():
        raise KgfuzzyError(f"{path} is not a regular file. Save the graph to a file and name that.")
    try:
        with path.open("rb") as raw:
            opener = next((opener for magic, opener in OPENERS.items() if raw.peek().startswith(magic)), None)
            yield opener(raw) if opener else raw
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.end + 10]
        raise KgfuzzyError(f"{path} is not UTF-8 text (near {near!r}). Save it as UTF-8.") from None
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        if isinstance(error, OSError) and error.errno:
            raise KgfuzzyError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None
        raise KgfuzzyError(f"{path} is cut short or corrupt ({error}). Download or compress it again.") from None


@contextmanager
def text(path: Path) -> Iterator[IO[str]]:
    with binary(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as decoded:
        yield decoded
