"""Unpacks compressed files and archives, within limits, to a scratch folder in which files are only numbered."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from kgfuzzy.errors import KgfuzzyError, UsageError
from kgfuzzy.reading.files import CHUNK, File

FREE, RATIO = 64 << 20, 100  # a file may unpack to so many bytes, or to so many times its size
MEMBERS, LAYERS = 10_000, 4
ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz")
OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open}
OPENERS |= {b"BZh%d" % level: bz2.open for level in range(1, 9)}
CORRUPT = (
    EOFError,
    OSError,
    ValueError,
    OverflowError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
    tarfile.TarError,
)


@contextmanager
def unpacked(path: Path, encoding: str | None = None) -> Iterator[list[File]]:
    """The file itself, or an archive's members. Signatures decide, since browsers unpack a file and keep its name."""
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise UsageError(f"--encoding {encoding} is unknown. Give one such as utf-8, cp1250 or shift_jis.") from None
    if path.exists() and not path.is_file():
        raise KgfuzzyError(f"{path} is not a regular file. Save the graph to a file and name that.")
    with TemporaryDirectory(prefix="kgfuzzy-") as scratch:
        try:
            files = list(_Unpacker(path, Path(scratch)).files(File(path, path), LAYERS))
        except (RuntimeError, NotImplementedError):
            raise KgfuzzyError(
                f"{path} is encrypted, or packed in a rare way. Unpack it and name the folder."
            ) from None
        except CORRUPT as error:
            if isinstance(error, OSError) and error.errno:
                raise KgfuzzyError(
                    f"Cannot read {path}: {error.strerror}. Check the path and its permissions."
                ) from None
            raise KgfuzzyError(f"{path} is cut short or corrupt ({error}). Download or compress it again.") from None
        archive = {file.name: file for file in files if file.name != path}
        for file in files:
            file.given_encoding, file.archive = encoding, archive
        yield files


def start(path: Path) -> bytes:
    """The first bytes under one layer of compression, or none if they cannot be read."""
    try:
        with (_opener(File(path, path).start()) or open)(path, "rb") as stream:
            return stream.read(CHUNK)
    except CORRUPT:
        return b""


def _opener(start: bytes) -> Callable[..., Any] | None:
    return next((opener for magic, opener in OPENERS.items() if start.startswith(magic)), None)


class _Unpacker:
    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self.scratch, self.count = path, scratch, 0
        self.room = self.limit = max(FREE, RATIO * path.stat().st_size)

    def files(self, file: File, layers: int) -> Iterator[File]:
        start = file.start()
        if opener := _opener(start):
            with opener(file.path, "rb") as stream:
                members = [self._saved(file.name, stream)]
        elif start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            with zipfile.ZipFile(file.path) as archive:
                infos = [info for info in archive.infolist() if not info.is_dir()]
                self._require(sum(info.file_size for info in infos) <= self.room and len(infos) <= MEMBERS)
                members = [self._saved(Path(f"{file}/{info.filename}"), archive.open(info)) for info in infos]
                file.is_workbook = "xl/workbook.xml" in archive.namelist() or b"opendocument.spreadsheet" in start[:200]
        elif start[257:263] in (b"ustar\0", b"ustar "):
            self.room += file.path.stat().st_size * (file.path != self.path)  # its bytes were counted once already
            with tarfile.open(file.path, "r:", errors="replace") as tar:
                kept = (
                    (info.name, tar.extractfile(info) if info.isfile() else None) for info in tar if not info.isdir()
                )
                members = [self._saved(Path(f"{file}/{name}"), stream) for name, stream in kept]
        else:
            file.is_workbook = start.startswith(b"\xd0\xcf\x11\xe0")
            yield file
            return
        if file.is_workbook:
            yield file
            return
        self._require(layers > 0)
        for member in members:
            yield from self.files(member, layers - 1)

    def _saved(self, name: Path, stream: IO[bytes] | None) -> File:
        """A link has no stream, and is saved empty."""
        self.count += 1
        self._require(self.count <= MEMBERS)
        with (path := self.scratch / str(self.count)).open("wb") as target:
            while stream and (chunk := stream.read(CHUNK)):
                self.room -= target.write(chunk)
                self._require(self.room >= 0)
        return File(name, path)

    def _require(self, within: bool) -> None:
        if not within:
            raise KgfuzzyError(
                f"{self.path} unpacks past the limit of {self.limit >> 20:,} MiB, {MEMBERS:,} files or {LAYERS} "
                "layers. If you trust it, unpack it yourself and name what it holds."
            )
