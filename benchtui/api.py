"""`load` and `Audit`, the way in for notebooks and scripts. See docs/reference/python-api.md."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.benchmark.dataset import KEY, Dataset
from benchtui.errors import InputError
from benchtui.policy.model import Policy
from benchtui.sources.open import open_sources

if TYPE_CHECKING:
    from benchtui.edition.edition import Edition
    from benchtui.store.store import Store


class Audit(AuditContext):
    """A dataset under a policy. Results are computed when first asked for."""

    #: Where marks are read and saved. `load` sets it when given a `db`, and `flag` otherwise.
    _store: "Store | None" = None

    def with_policy(self, policy: Policy | None = None, **changes: Any) -> "Audit":
        """Give the same data under another policy. Results that the change does not touch are reused."""
        other = self._sibling((policy or self.policy).replace(**changes))
        other._store = self._store
        return other

    def items(self, where: str | None = None, sort: str | None = None) -> pl.DataFrame:
        """Give the item table. `where` is SQL; `sort` is a column, with "-" before it to descend."""
        from benchtui.audit.items.table import columns_named, full_table, select_items
        from benchtui.store.marks import with_marks

        table = full_table(self, columns_named(where, sort))
        return select_items(
            with_marks(table, self._store.marks()) if self._store else table, where, sort
        ).drop("row")

    def scores(self) -> pl.DataFrame:
        """Give task, item, model and score for every score there is, under the policy's corrected keys."""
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
        from benchtui.store.store import Store

        if db is not None or self._store is None:
            self._store = Store(self.dataset, db)
        edit = self._store.mark(self._rows(items), KEPT if keep else FLAGGED, reason, note, fault)
        return edit.count if edit else 0

    def _rows(self, items: str | pl.DataFrame | Iterable[tuple[str, object]]) -> pl.Series:
        from benchtui.store.matching import with_rows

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
        self, size: int | None = None, *, with_text: bool = False, exclude_flagged: bool = False
    ) -> "Edition":
        """Freeze the ranked items under this policy, or `size` of them, drawn with the policy's seed."""
        from benchtui.edition.edition import Edition
        from benchtui.edition.freeze import freeze

        audit, store = self, self._store
        if exclude_flagged:
            if store is None:
                raise InputError(
                    "This audit has no marks to exclude by. Give `load` a db, or flag some items."
                )
            audit = self.with_policy(self.policy.excluding(store.flagged_keys(self.policy)))
        return Edition(freeze(audit, store.marks() if store else None, size, with_text))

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

        return [notice.text for notice in warnings(self)]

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
) -> Audit:
    """Open files, folders, logs and Polars or pandas frames as one audit; with none, the built-in example.

    `policy` is a Policy, the path of a TOML file, or the name of one saved in `db`. Saved state is read
    only from `db`, whose marks `items()` then carries. The other arguments are as the commands' options.
    """
    from benchtui.audit.items.columns import with_names_reserved
    from benchtui.store.policy_files import names_a_file, read_policy

    if isinstance(policy, Path) or (isinstance(policy, str) and (db is None or names_a_file(policy))):
        policy = read_policy(policy)
    if not isinstance(policy, Policy | str | None):
        raise InputError(f"policy cannot be a {type(policy).__name__}. Give a Policy, or a TOML file's path.")
    chosen = {column: str(value) for column, value in (select or {}).items()}
    dataset = open_sources(
        sources, select=chosen, mapping=map or {}, encoding=encoding, samples=samples, recode=recode or {}
    )
    dataset = with_names_reserved(dataset)
    if db is None:
        return Audit(dataset, policy if isinstance(policy, Policy) else None)

    from benchtui.store.store import Store

    store = Store(dataset, db)
    if not store.path.exists():
        raise InputError(
            f"{db} does not exist. Check the path: the workbench's help shows an audit's file. "
            "To start a new one, give it to `flag` as db."
        )
    policy = store.named_policy(policy) if isinstance(policy, str) else policy or Policy()
    audit = Audit(with_named_raters(store, policy), policy)
    audit._store = store
    return audit


def with_named_raters(store: "Store", policy: Policy) -> Dataset:
    """Analysts' saved rankings count only if the policy names them, so they change no script unasked."""
    from benchtui.store.rankings import with_rankings

    saved = store.rankings()
    return with_rankings(store.dataset, saved.filter(saved["rater"].is_in(list(policy.judges))))
