"""Where a source's file lies, and whether it is still what was loaded."""

import hashlib
import os
from pathlib import Path

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.store.manifest import Manifest, Source, Stamp


def absolute(path: str | Path) -> Path:
    """Links are not followed, so a link that comes to point elsewhere is still the same source."""
    given = Path(path).expanduser()
    return given.resolve() if ".." in given.parts else given.absolute()


def name_of(path: Path, store: Path) -> str:
    """A file's name as a source: relative to the store's parent if it lies there, so both can move together."""
    path, project = absolute(path), store.resolve().parent
    inside = next((folder for folder in reversed(path.parents) if folder.resolve() == project), None)
    return (path.relative_to(inside) if inside else path).as_posix()


def path_of(name: str, store: Path) -> Path:
    return store.resolve().parent / name


def stamp(path: Path) -> Stamp:
    status = path.stat()
    with path.open("rb") as file:
        return Stamp(str(absolute(path)), status.st_mtime_ns, hashlib.file_digest(file, "sha256").hexdigest())


def is_gone(name: str, source: Source, store: Path) -> bool:
    return source.is_file and not os.path.isfile(path_of(name, store))


def condition(name: str, source: Source, store: Path) -> str | None:
    """What `list` says about a source's file, if it is not as it was loaded."""
    if is_gone(name, source, store):
        return "the file is gone"
    path = path_of(name, store)
    if source.stamp and path.stat().st_mtime_ns != source.stamp.modified and stamp(path).digest != source.stamp.digest:
        return "the file has changed"
    return None


def find(manifest: Manifest, given: str, store: Path) -> str:
    """The source that a user means by its name, its path, or a file name that means no other file."""
    for name in (given, name_of(Path(given), store), name_of(Path(given).resolve(), store)):
        if name in manifest.sources:
            return name
    matches = [name for name in manifest.sources if Path(name).name == given]
    if len(matches) == 1 and not os.path.lexists(given):
        return matches[0]
    cause = f"The file {given} is not a source" if os.path.isfile(given) else f"No single source is named '{given}'"
    raise KgfuzzyError(f"{cause}. The sources are: {', '.join(manifest.sources)}.")
