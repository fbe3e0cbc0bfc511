"""A table whose kind is being decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from benchtui.benchmark.dataset import KEY
from benchtui.sources import columns, names
from benchtui.sources.formats.raw_table import RawTable
from benchtui.sources.kinds import activities, panels, samples, training
from benchtui.sources.layouts.guess.paths import is_by_path
from benchtui.sources.layouts.layout import Layout
from benchtui.sources.layouts.reader import Roles
from benchtui.sources.layouts.spare import numeric, repeats, spare, varies_within

_RUN_COLUMNS = ("run", "path", "seed", "checkpoint", "axis", "effort")


@dataclass(frozen=True, eq=False)
class Candidate:
    """What is slow to find out about it is found once."""

    table: RawTable
    roles: Roles
    layout: Layout
    #: The part of the layout that was not guessed.
    stated: Layout

    def has(self, *roles: str, without: Sequence[str] = ()) -> bool:
        return all(role in self.roles for role in roles) and not any(role in self.roles for role in without)

    def has_any(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def has_totals(self, *roles: str, without: Sequence[str] = ()) -> bool:
        """Whether it has these roles, and may describe whole benchmarks in place of items or runs."""
        of_runs = any(columns.named(self.table.columns, name) for name in _RUN_COLUMNS)
        short = self.table.height <= 100_000
        fits = (
            short and not of_runs and self.has(*roles, without=("item", "text", "ranked_gwa_ids", *without))
        )
        if not fits or not self.has("task", without=["model"]):
            return fits
        return 4 * self.table.column(self.roles["task"]).n_unique() > self.table.height

    @property
    def has_primitives(self) -> bool:
        return any(map(columns.is_primitive, self.roles))

    @property
    def varies_the_seed(self) -> bool:
        """A leaderboard often records the one seed that all of its models were run with."""
        if not self.has("seed", "model"):
            return self.has("seed")
        return self.table.collect(self.table.frame.select(self.roles["seed"]).unique().head(2)).height > 1

    @cached_property
    def activity_column(self) -> str:
        return activities.activity_column(self.table, self.roles) or ""

    @cached_property
    def models(self) -> Sequence[str]:
        """The score columns of a table with a row to an item, or to a benchmark."""
        if self.layout.models is None:
            return [] if self.has("item") else self.totals
        taken = {*self.roles.values(), *self.table.stored}
        if self.layout.header is not False:
            taken.update(filter(names.is_index, self.table.columns))
        return [
            name for name in columns.matching(self.table.columns, self.layout.models) if name not in taken
        ]

    @cached_property
    def totals(self) -> list[str]:
        """The columns of numbers that may be scores on whole benchmarks."""
        return numeric(
            self.table,
            [name for name in spare(self.table, self.roles) if not names.is_summary(name)],
            grades_too=False,
        )

    @cached_property
    def training_effort(self) -> str:
        return training.effort_column(self.table, self.roles, self.stated.roles) or ""

    @cached_property
    def probability(self) -> str | None:
        """The column to measure noise on in place of the score, unless the user named the score."""
        return None if "score" in self.stated.roles else panels.probability_column(self.table, self.roles)

    @property
    def has_samples(self) -> bool:
        """Whether a model answers an item several times. One model's training seeds are not samples."""
        table, roles = self.table, self.roles
        key = samples.key_columns(roles)
        if "checkpoint" in roles and varies_within(table, key, roles["checkpoint"]):
            return False
        if self.layout.samples or is_by_path("seed", self.layout.roles.get("seed", "")):
            return True
        if not self.has("seed") or not varies_within(table, key, roles["seed"]):
            return samples.repeats_most_keys(table, roles) and samples.are_unnumbered_samples(table, roles)
        counts_samples = columns.find([roles["seed"]], "seed", loosely=True) and not columns.squash(
            roles["seed"]
        ).endswith("seed")
        return bool(counts_samples) or ("model" in roles and table.column(roles["model"]).n_unique() > 1)

    @property
    def may_be_graded(self) -> bool:
        return self.has("item", "response", without=["score", "ranked_gwa_ids"]) and not self.has_primitives

    @property
    def repeats_models(self) -> bool:
        """Whether most models have several rows, which a table of whole benchmarks would not give them."""
        if not self.has("model", without=["item"]):
            return False
        key = [self.roles[role] for role in ("model", "task") if role in self.roles]
        return 2 * self.table.collect(self.table.frame.select(key).unique()).height <= self.table.height and (
            self.table.height > 12 or any(map(names.is_id, self.table.columns))
        )

    @cached_property
    def repeated_over(self) -> str | None:
        """The role over which the table repeats its items, if it does."""
        role = next((role for role in ("model", "seed", "effort") if role in self.roles), None)
        return role if role and _repeats_items(self.table, self.roles) else None


def _repeats_items(table: RawTable, roles: Roles) -> bool:
    """Whether rows are observations. A bare table, or one that names an item twice, is no item table."""
    key = [roles[role] for role in KEY if role in roles]
    bare = not any(map(columns.describes_item, roles))
    return bare or repeats(table, key)
