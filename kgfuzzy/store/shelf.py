"""A dataset's saved models, each a folder that is written whole."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.store import files, locks


class Shelf:
    def __init__(self, dataset_folder: Path) -> None:
        self.folder = dataset_folder / "models"
        self.lock = self.folder / ".lock"

    def heads(self) -> dict[str, dict[str, Any]]:
        """Each model's settings and summary, the newest last."""
        with locks.reading(self.lock):
            names = {path.name for path in self.folder.glob("[!.]*")} | {p.stem[1:] for p in self.folder.glob(".*.old")}
            paths = {name: files.current(self.folder / name) / "model.json" for name in sorted(names)}
            found = {name: json.loads(path.read_text()) for name, path in paths.items() if path.is_file()}
        return dict(sorted(found.items(), key=lambda item: item[1].get("summary", {}).get("created", "")))

    def chosen(self, name: str | None) -> str:
        """The name, if there is such a model, or else that of the newest."""
        names = list(self.heads())
        if not names:
            dataset = self.folder.parent
            raise KgfuzzyError(
                f"The dataset '{dataset.name}' in the store '{dataset.parent}' has no model. "
                "Check --store and --dataset, or make one with: kgfuzzy train"
            )
        if name is not None and name not in names:
            raise KgfuzzyError(f"There is no model '{name}'. The models are: {', '.join(names)}.")
        return name or names[-1]

    @contextmanager
    def opened(self, name: str) -> Iterator[Path]:
        with locks.reading(self.lock):
            yield files.current(self.folder / name)

    def remove(self, name: str) -> None:
        with locks.writing(self.lock):
            files.discard(self.folder / name)

    def clear(self) -> None:
        if self.folder.is_dir():
            with locks.writing(self.lock):
                files.discard(self.folder)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        with locks.writing(self.lock), files.replacing(self.folder / name) as draft:
            yield draft

    @contextmanager
    def training(self, name: str) -> Iterator[Path]:
        """Reserves a name for one run, and yields the path of its checkpoint, which goes if the run ends well."""
        with locks.writing(self.folder / f".{name}.lock"):
            yield (checkpoint := self.folder / f".{name}.checkpoint")
            checkpoint.unlink(missing_ok=True)
