"""`load` and `Audit`, the way in for notebooks and scripts. See docs/reference/python-api.md."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.dataset import Dataset
from benchtui.errors import InputError
from benchtui.policy.model import Policy
from benchtui.sources.open import open_sources

if TYPE_CHECKING:
    from benchtui.store.store import Store


class Audit(AuditContext):
    """A dataset under a policy. Results are computed when first asked for."""

    #: Fills the item table's flags and notes. `load` sets it when given a `db`.
    annotate: Callable[[pl.DataFrame], pl.DataFrame] | None = None

    def with_policy(self, policy: Policy | None = None, **changes: Any) -> "Audit":
        """The same data under another policy. Results that the change does not touch are reused."""
        other = self._sibling((policy or self.policy).replace(**changes))
        other.annotate = self.annotate
        return other

    def items(self, where: str | None = None, sort: str | None = None) -> pl.DataFrame:
        """The item table. `where` is a SQL expression; `sort` is a column, with "-" before it to descend."""
        from benchtui.audit.items.table import full_table, select_items

        table = self.annotate(full_table(self)) if self.annotate else full_table(self)
        return select_items(table, where, sort).drop("row")

    def ranks(self) -> dict[str, Any]:
        """The leaderboard and its reversals, as `benchtui ranks --format json` gives them."""
        from benchtui.present.ranks.summary import ranks_summary

        return ranks_summary(self)

    def findings(self) -> dict[str, Any]:
        """The findings, as `benchtui audit --format json` gives them."""
        from benchtui.present.findings.summary import findings_summary

        return findings_summary(self)

    def warnings(self) -> list[str]:
        """What a reader of the weights must be told."""
        from benchtui.audit.warnings import warnings

        return [notice.text for notice in warnings(self)]

    def __repr__(self) -> str:
        return f"<Audit of {self.dataset.about.name}: {self.dataset.items.height:,} items>"


def load(
    *sources: str | Path,
    policy: Policy | str | Path | None = None,
    select: Mapping[str, object] | None = None,
    map: Mapping[str, str] | None = None,
    db: str | Path | None = None,
    encoding: str | None = None,
) -> Audit:
    """Open files and folders as one audit; with none, the built-in example.

    `policy` is a Policy, the path of a TOML file, or the name of one saved in `db`. `select`, `map` and
    `encoding` are as the options. Saved state is read only from `db`, whose marks `items()` then carries.
    """
    from benchtui.store.policy_files import names_a_file, read_policy

    if isinstance(policy, Path) or (isinstance(policy, str) and (db is None or names_a_file(policy))):
        policy = read_policy(policy)
    if not isinstance(policy, Policy | str | None):
        raise InputError(f"policy cannot be a {type(policy).__name__}. Give a Policy, or a TOML file's path.")
    if odd := [type(source).__name__ for source in sources if not isinstance(source, str | Path)]:
        raise InputError(f"A source cannot be a {odd[0]}. Give paths, each as an argument of its own.")
    chosen = {column: str(value) for column, value in (select or {}).items()}
    dataset = open_sources(sources, select=chosen, mapping=map or {}, encoding=encoding)
    if db is None:
        return Audit(dataset, policy if isinstance(policy, Policy) else None)

    from benchtui.store.marks import with_marks
    from benchtui.store.store import Store

    store = Store(dataset, db)
    if not store.path.exists():
        raise InputError(f"{db} does not exist. Check the path: the workbench's help shows an audit's file.")
    policy = store.named_policy(policy) if isinstance(policy, str) else policy or Policy()
    audit = Audit(with_named_raters(store, policy), policy)
    marks = store.marks()
    audit.annotate = lambda table: with_marks(table, marks)
    return audit


def with_named_raters(store: "Store", policy: Policy) -> Dataset:
    """Analysts' saved rankings count only if the policy names them, so they change no script unasked."""
    from benchtui.store.rankings import with_rankings

    saved = store.rankings()
    return with_rankings(store.dataset, saved.filter(saved["rater"].is_in(list(policy.judges))))
