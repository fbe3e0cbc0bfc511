"""`load` and `Audit`, the way in for notebooks and scripts. See docs/reference/python-api.md."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.benchmark.dataset import KEY
from benchtui.benchmark.identity import with_rows
from benchtui.errors import InputError
from benchtui.files import user_path
from benchtui.opening import Opened
from benchtui.policy.model import Policy
from benchtui.store.database import Edit
from benchtui.store.store import Store

if TYPE_CHECKING:
    from benchtui.edition.edition import Edition


class Audit(AuditContext):
    """A dataset under a policy and the decisions on its items. Results are computed when first asked for."""

    #: Where decisions are read and saved. Frames have none until they are given a `db`.
    _store: Store | None = None
    #: The decisions are left out, those that are saved through this audit too.
    _original = False

    @classmethod
    def of(cls, opened: Opened) -> "Audit":
        audit = cls(opened.dataset, opened.policy, opened.decisions)
        audit._store, audit._original = opened.store if opened.can_save else None, opened.original
        return audit

    def with_policy(self, policy: Policy | None = None, **changes: Any) -> "Audit":
        """Give the same data and decisions under another policy. Results that still hold are reused."""
        return self._sibling((policy or self.policy).replace(**changes))

    def without_flagged(self) -> "Audit":
        """Give this audit with the flagged items excluded too, but for those that are corrected."""
        if self._store is None:
            raise InputError("This audit has no marks to exclude by. Give `load` a db, or flag some items.")
        return self.with_decisions(self.decisions.excluding(self._store.flagged_rows(self.policy)))

    def items(self, where: str | None = None, sort: str | None = None) -> pl.DataFrame:
        """Give the item table. `where` is SQL; `sort` is a column, with "-" before it to descend."""
        from benchtui.audit.items.table import columns_named, full_table, select_items
        from benchtui.store.marks import with_marks

        table = full_table(self, columns_named(where, sort))
        return select_items(
            with_marks(table, self._store.marks()) if self._store else table, where, sort
        ).drop("row")

    def scores(self) -> pl.DataFrame:
        """Give task, item, model and score for every score there is, under the corrected keys."""
        from benchtui.audit.ranks.score_matrix import scores_of

        board = scores_of(self)
        places, models = np.nonzero(~np.isnan(board.values))
        return self.dataset.items.select(KEY)[board.rows[places]].with_columns(
            model=pl.Series(board.models)[models], score=board.values[places, models]
        )

    def leaderboard(self, table: str = "models") -> pl.DataFrame:
        """Give one of the tables of `benchtui ranks --show`, as its CSV has it."""
        from benchtui.present.ranks.summary import exported_table

        return exported_table(self, table)

    def compare(self, first: str, second: str, table: str = "summary") -> pl.DataFrame:
        """Compare two models: a "summary" in one row, by "tasks", or the "items" on which they differ."""
        from benchtui.audit.models.two_models import model_pair
        from benchtui.present.models import comparison_table

        return comparison_table(self, model_pair(self, first, second), table)

    def flag(
        self,
        items: str | pl.DataFrame | Iterable[tuple[str, object]],
        *,
        reason: str | None = None,
        fault: str | None = None,
        note: str | None = None,
        keep: bool = False,
        db: str | Path | None = None,
    ) -> int:
        """Flag items, or keep them, and say how many changed. They are SQL, a frame or (task, item) pairs.

        The marks are saved in `db`, else in `load`'s, else where the workbench keeps those of these sources.
        """
        from benchtui.store.marks import FLAGGED, KEPT

        status = KEPT if keep else FLAGGED
        return self._decide(lambda store: store.mark(self._rows(items), status, reason, note, fault), db)

    def fix(
        self,
        items: str | Path | pl.DataFrame | Iterable[tuple[str, object]],
        *,
        key: str | int | Sequence[str | int] | None = None,
        text: str | None = None,
        options: Mapping[Any, str] | None = None,
        cosmetic: bool | None = None,
        twins: bool = False,
        reason: str | None = None,
        db: str | Path | None = None,
    ) -> int:
        """Correct items as `benchtui fix` does, and say how many changed.

        `items` and `db` are as for `flag`, but a Path is a table of fixes. An option is a letter, or a
        number from 0.
        """
        from warnings import warn

        from benchtui.audit.mending import Fix, for_rows, for_twins
        from benchtui.export.fix_lists import read_fixes
        from benchtui.fixing import save_corrections, to_save

        changes = key is not None or text is not None or bool(options)
        if changes if isinstance(items, Path) else not changes and cosmetic is None:
            raise InputError("Say what to change with key, text or options, or else give a table's Path.")
        made: dict[int, Any] = {}

        def save(store: Store) -> Edit | None:
            audit, reasons = self.with_decisions(store.in_force()), dict[int, str]()
            if isinstance(items, Path):
                fixes, reasons = read_fixes(items, audit, warn, cosmetic)
            else:
                fixes = for_rows(audit, self._rows(items).to_list(), Fix(key, text, options or {}, cosmetic))
            made.update(to_save(store, audit, fixes) | (for_twins(audit, fixes) if twins else {}))
            return save_corrections(store, made, dict.fromkeys(made, reason or "") | reasons)

        self._decide(save, db)
        return len(made)

    def stale(self) -> pl.DataFrame:
        """Give task, item and model for each result that new wording made stale, and that needs a rerun."""
        from benchtui.audit.mending import reruns

        return reruns(self)

    def _decide(self, edit: Callable[[Store], Edit | None], db: str | Path | None) -> int:
        """Save an edit, put the decisions in force, and count the items that changed."""
        if db is not None or self._store is None:
            self._store = Store(self.dataset, db)
        saved = edit(self._store)
        if not self._original:
            self._decisions = self._store.in_force()
        return saved.count if saved else 0

    def _rows(self, items: str | pl.DataFrame | Iterable[tuple[str, object]]) -> pl.Series:
        if isinstance(items, str):
            if not items.strip():
                raise InputError('The filter is empty. To mean every item, write "true".')
            items = self.items(items)
        given: Any = items  # a frame may be pandas'
        try:
            pairs = zip(given["task"], given["item"], strict=True) if hasattr(given, "columns") else given
            keys = [(str(task), str(item)) for task, item in pairs]
        except (KeyError, TypeError, ValueError, pl.exceptions.ColumnNotFoundError):
            raise InputError(
                "Give the items as SQL, a frame with task and item, or (task, item) pairs."
            ) from None
        found = with_rows(pl.DataFrame(keys, dict.fromkeys(KEY, pl.String), orient="row"), self.dataset.items)
        for task, item, _ in found.filter(pl.col("row").is_null()).head(1).rows():
            raise InputError(f"There is no item {item!r} in a task {task!r}. Nothing was marked.")
        return found["row"]

    def freeze(
        self,
        size: int | None = None,
        *,
        with_text: bool = False,
        exclude_flagged: bool = False,
        with_private: bool = False,
    ) -> "Edition":
        """Freeze the kept items under this policy, or `size` of them, drawn with the policy's seed."""
        from benchtui.edition.edition import Edition
        from benchtui.edition.freeze import freeze

        audit = self.without_flagged() if exclude_flagged else self
        marks = self._store.marks() if self._store and not self._original else None
        return Edition(freeze(audit, marks, size, with_text, with_private))

    def ranks(self) -> dict[str, Any]:
        """Give the leaderboard and its reversals, as `benchtui ranks --format json` gives them."""
        from benchtui.present.ranks.summary import ranks_summary

        return ranks_summary(self)

    def findings(self) -> dict[str, Any]:
        """Give the findings, as `benchtui audit --format json` gives them."""
        from benchtui.present.findings.summary import findings_summary

        return findings_summary(self)

    def warnings(self) -> list[str]:
        """List what a reader of the weights must be told."""
        from benchtui.audit.warnings import warnings

        of_decisions = self._store.notices() if self._store and not self._original else []
        return [notice.text for notice in (*warnings(self), *of_decisions)]

    def __repr__(self) -> str:
        return f"<Audit of {self.dataset.about.name}: {self.dataset.items.height:,} items>"


def load(
    *sources: object,
    policy: Policy | str | Path | None = None,
    select: Mapping[str, object] | None = None,
    map: Mapping[str, str] | None = None,
    db: str | Path | None = None,
    encoding: str | None = None,
    samples: str | None = None,
    recode: Mapping[str, object] | None = None,
    original: bool = False,
) -> Audit:
    """Open files, folders, logs and Polars or pandas frames as one audit; with none, the built-in example.

    The saved decisions hold unless `original`. `policy` is a Policy, the path of a TOML file, or the name
    of a saved one; by default it is the workbench's. The other arguments are as the commands' options.
    """
    if not isinstance(policy, Policy | Path | str | None):
        raise InputError(f"policy cannot be a {type(policy).__name__}. Give a Policy, or a TOML file's path.")
    if isinstance(policy, str) and db is None and user_path(policy).is_file():
        policy = Path(policy)
    if db is not None and not user_path(db).exists():
        raise InputError(
            f"{db} does not exist. Check the path: the workbench's help shows an audit's file. "
            "To start a new one, give it to `flag` as db."
        )
    reading = {
        "select": {column: str(value) for column, value in (select or {}).items()},
        "mapping": map or {},
        "encoding": encoding,
        "samples": samples,
        "recode": recode or {},
    }
    afresh = "To use none, give original=True and policy=Policy()."
    return Audit.of(Opened(sources, reading, policy, db=db, original=original, afresh=afresh))
