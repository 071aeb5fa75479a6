"""One plain file, and its bytes as text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from kgfuzzy.errors import KgfuzzyError

CHUNK = 1 << 18
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Editors change a file's Unicode encoding and leave its XML declaration, so only another kind is believed.
DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf))([\w.-]+)""")
COMPRESSED = (".gz", ".bz2", ".xz")


@dataclass
class File:
    name: Path  # as the user knows it; that of an archive's member goes on from the archive's
    path: Path  # where its unpacked bytes lie
    given_encoding: str | None = None
    is_workbook: bool = False
    archive: dict[Path, "File"] = field(default_factory=dict)  # all members of the archive that it came from

    def __str__(self) -> str:
        return str(self.name)

    def start(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(CHUNK)

    @cached_property
    def encoding(self) -> str:
        from charset_normalizer import from_bytes

        content = self.path.read_bytes()
        # Any that decodes will do, and Unicode sorts last: judged by its looks, UTF-8 can pass for Windows-1252.
        matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=99, preemptive_behaviour=False)
        found = max((match.encoding for match in matches), default="cp1252").replace("_", "-")
        named = self.given_encoding or ((declared := DECLARED.match(content)) and declared[1].decode())
        # One --encoding serves a whole folder, and is kept when a file is saved again, so clear Unicode overrules it.
        return named if named and (found == "cp1252" or content.isascii()) else found

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[IO[str]]:
        try:
            is_utf8 = codecs.lookup(self.encoding).name == "utf-8"
            with self.path.open(encoding="utf-8-sig" if is_utf8 else self.encoding, newline=newline) as stream:
                yield stream
        except (UnicodeError, LookupError) as error:
            if isinstance(error, KeyError | IndexError):
                raise
            raise KgfuzzyError(f"{self} is not {self.encoding} text ({error}). Give its --encoding.") from None

    def notes(self) -> list[str]:
        """No detector can tell the single-byte encodings apart, so a reader must see a word as it was read."""
        if self.is_workbook or self.given_encoding or self.encoding != "cp1252":
            return []
        with self.text() as stream:
            line = next((line for line in stream if not line.isascii()), "")
        words = re.findall(r"[\w ]{0,20}[^\0-\x7f][\w ]{0,20}", line)[:1]
        return [
            f"{self} is read as Windows-1252, as in '{word.strip()}'. If that is wrong, give --encoding."
            for word in words
        ]


def extension(name: Path) -> str:
    """The extension in lower case, under that of a compression."""
    return (name.with_suffix("") if name.suffix.lower() in COMPRESSED else name).suffix.lower()
