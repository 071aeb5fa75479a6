"""Turns the paths that a user names into the files to read."""

import difflib
from collections.abc import Iterable
from pathlib import Path

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.reading import syntax

GRAPHS = (*syntax.EXTENSIONS, ".owl", ".rdf", ".rdfs")
MAYBE_GRAPHS = (".json", ".txt", ".xml")  # licences and catalogues have these too


def expand(paths: Iterable[str | Path]) -> list[Path]:
    """The files as given and the graph files under the folders, each once."""
    files: dict[Path, Path] = {}
    for given in paths:
        if str(given).startswith(("http:/", "https:/")):
            raise KgfuzzyError(f"{given} is a URL. Download the file first, or use --from for a SPARQL endpoint.")
        try:
            for file in _files(Path(given).expanduser()):
                files.setdefault(file.resolve(), file)
        except (OSError, RuntimeError) as error:
            raise KgfuzzyError(f"Cannot read {given}: {error}. Check the path and its permissions.") from None
    return list(files.values())


def _files(path: Path) -> list[Path]:
    if not path.exists():
        siblings = {file.name.lower(): str(file) for file in path.parent.glob("*")}
        near = [siblings[name] for name in difflib.get_close_matches(path.name.lower(), siblings)]
        remedy = f"Did you mean {' or '.join(near)}?" if near else "Check the path."
        raise KgfuzzyError(f"{path} does not exist. {remedy}")
    if not path.is_dir():
        return [path]
    visible = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    if found := sorted(file for file in visible if file.is_file() and _is_graph(file)):
        return found
    raise KgfuzzyError(f"{path} holds no graph file ({', '.join(GRAPHS)}). Name the files themselves.")


def _is_graph(file: Path) -> bool:
    if syntax.extension(file) in MAYBE_GRAPHS:
        return file.stat().st_size > 0 and syntax.detect(file) is not None
    return syntax.extension(file) in GRAPHS
