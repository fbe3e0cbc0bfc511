"""`Edition`, as notebooks and the commands use it. See docs/reference/python-api.md."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import polars as pl

from benchtui.edition.card import CARD, card
from benchtui.edition.contents import EditionContents
from benchtui.edition.destination import Destination, reserved, restore
from benchtui.edition.folder import edition_files, read_edition
from benchtui.edition.harness_files import Paths, id_files
from benchtui.edition.protocols import under_editions_metric
from benchtui.edition.score_output import score_frame
from benchtui.edition.scoring import score_models
from benchtui.edition.shipped_data import dataset_header, id_lists
from benchtui.edition.shipped_tasks import task_files
from benchtui.errors import InputError
from benchtui.files import user_path
from benchtui.opening import read_dataset
from benchtui.present.render import markdown
from benchtui.text import counted

#: The codes of notices that the frame's `warnings` column is enough for.
_HARMLESS = ("simulated", "few-units")


class Edition:
    """A benchmark frozen with its weights and keys. `Audit.freeze` makes one."""

    def __init__(self, contents: EditionContents) -> None:
        self.contents = contents

    @classmethod
    def load(cls, dir: str | Path) -> Self:
        """Read an edition's folder. A damaged or newer one is refused."""
        restore(folder := user_path(dir))
        return cls(read_edition(folder))

    @property
    def fingerprint(self) -> str:
        return self.contents.manifest.fingerprint

    def items(self) -> pl.DataFrame:
        """Give the items, with their weights, corrected keys and content hashes."""
        return self.contents.items.clone()

    def warnings(self) -> list[str]:
        """List what a reader of its scores must be told."""
        return [notice.text for notice in self.contents.manifest.warnings]

    def save(self, dir: str | Path, overwrite: bool = False) -> None:
        """Write the folder, whole or not at all. `overwrite` replaces an edition, and never anything else."""
        with reserved(user_path(dir), overwrite) as destination:
            self.write_to(destination)
        if destination.remark:
            warnings.warn(destination.remark, stacklevel=2)

    def write_to(self, destination: Destination) -> None:
        edition, paths = self.contents, Paths.of(destination.folder, self.contents.sources)
        texts = id_lists(edition.items) | id_files(edition) | task_files(edition)
        texts[CARD] = dataset_header(edition) + markdown.render(card(edition, paths))
        extras = {path: text.encode(errors="replace") for path, text in texts.items()}
        destination.write(edition_files(edition, {**extras, **edition.data}))

    def score(
        self,
        *sources: object,
        by_id: bool = False,
        select: Mapping[str, object] | None = None,
        map: Mapping[str, str] | None = None,
        **reading: Any,
    ) -> pl.DataFrame:
        """Score the models in tables, logs or frames, which are read as `load` reads them.

        Missing or changed items are also reported as Python warnings.
        """
        if not sources:
            raise InputError("Give the results to score: tables, logs or frames.")
        chosen = {column: str(value) for column, value in (select or {}).items()}
        dataset = under_editions_metric(
            self.contents.manifest,
            map or {},
            lambda mapping: read_dataset(sources, {"select": chosen, "mapping": mapping, **reading}),
        )
        scores = score_models(self.contents, dataset, by_id)
        for notice in scores.notices:
            if notice.code not in _HARMLESS:
                warnings.warn(notice.text, stacklevel=2)
        return score_frame(self.contents, scores)

    def __repr__(self) -> str:
        size = counted(self.contents.items.height, "item")
        return f"<Edition {self.fingerprint} of {self.contents.manifest.name}: {size}>"
