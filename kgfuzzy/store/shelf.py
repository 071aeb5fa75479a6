"""A dataset's saved models, each a folder that is written whole."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kgfuzzy.errors import KgfuzzyError
from kgfuzzy.store import files


class Shelf:
    def __init__(self, dataset_folder: Path) -> None:
        self.folder = dataset_folder / "models"

    def heads(self) -> dict[str, dict[str, Any]]:
        """Each model's settings and summary, the newest last."""
        if not self.folder.is_dir():
            return {}
        with files.locked(self.folder, ".lock"):
            for old in self.folder.glob(".*.old"):
                files.recovered(self.folder / old.stem[1:])
            found = {path.parent.name: json.loads(path.read_text()) for path in self.folder.glob("[!.]*/model.json")}
        return dict(sorted(found.items(), key=lambda item: item[1].get("summary", {}).get("created", "")))

    @contextmanager
    def opened(self, name: str | None) -> Iterator[Path]:
        """The folder of a model, or of the newest."""
        names = list(self.heads())
        if not names:
            dataset = self.folder.parent
            raise KgfuzzyError(
                f"The dataset '{dataset.name}' in the store '{dataset.parent}' has no model. "
                "Check --store and --dataset, or make one with: kgfuzzy train"
            )
        if name is not None and name not in names:
            raise KgfuzzyError(f"There is no model '{name}'. The models are: {', '.join(names)}.")
        with files.locked(self.folder, ".lock"):
            yield self.folder / (name or names[-1])

    def clear(self) -> None:
        if self.folder.is_dir():
            with files.locked(self.folder, ".lock"):
                files.discard(self.folder)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        with files.locked(self.folder, ".lock"), files.replacing(self.folder / name) as draft:
            yield draft

    @contextmanager
    def training(self, name: str) -> Iterator[Path]:
        """Reserves a name for one run, and yields the path of its checkpoint, which goes if the run ends well."""
        with files.locked(self.folder, f".{name}.lock"):
            yield (checkpoint := self.folder / f".{name}.checkpoint")
            checkpoint.unlink(missing_ok=True)
