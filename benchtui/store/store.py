"""One audit's saved work: marks, policies and rankings. See docs/reference/store.md."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchtui.dataset import KEY, Dataset
from benchtui.errors import InputError, suggest
from benchtui.notice import Notice
from benchtui.policy.changes import describe_change
from benchtui.policy.file import to_dict
from benchtui.policy.model import Policy
from benchtui.store import locate, marks
from benchtui.store.database import Edit
from benchtui.store.log import Draft, EditLog
from benchtui.store.marks import FIELDS, FLAGGED, KEPT, text_hashes
from benchtui.store.merge import Merge, joined, plan_merge
from benchtui.store.policy_edits import Patch, patch_between, patched_if_valid
from benchtui.store.policy_files import names_a_file
from benchtui.store.rankings import Ranking, check_ranking
from benchtui.store.sessions import default_author
from benchtui.text import counted, encodable

SomeRows = int | Sequence[int] | NDArray[np.integer[Any]] | pl.Series
_VERBS = {FLAGGED: "flag", KEPT: "keep", "": "unmark", None: "note on"}


class Store:
    """Items are named by their rows in the dataset. Any thread may call any method.

    An edit is on disk when its method returns. It gives the `Edit`, or None if there was nothing to
    change, or raises `InputError` having changed nothing. The file is made by the first edit.
    """

    def __init__(self, dataset: Dataset, db: Path | str | None = None, author: str | None = None) -> None:
        self.dataset = dataset
        self.author = encodable(author or default_author())
        self.path = locate.default_path(dataset) if db is None else Path(db).expanduser().absolute()
        self._named_by_user = db is not None
        self._log = EditLog(dataset, self.path, self.author)
        self._start: Patch = {}

    def close(self) -> None:
        """Let the next workbench undo this one's edits. The end of the process does the same."""
        self._log.run.end()

    def refresh(self) -> list[Edit]:
        """Take in what others have saved, and return what they did since the last call. Cheap to poll."""
        with self._log.lock:
            self._log.catch_up()
            news, self._log.news = self._log.news, []
            return news

    # Marks

    def marks(self) -> pl.DataFrame:
        """Each marked item has row, KEY, text_hash and MARK_COLUMNS. The frame is reused until an edit."""
        return self._log.marks.current

    def flagged_keys(self) -> list[tuple[str, str]]:
        """The flagged items are given as `Policy.excluding` takes them."""
        flagged = self.marks().filter(pl.col("row").is_not_null(), flag=FLAGGED)
        return list(zip(flagged["task"].to_list(), flagged["item"].to_list(), strict=True))

    def mark(
        self, rows: SomeRows, flag: str, reason: str | None = None, note: str | None = None
    ) -> Edit | None:
        """Set the status to "flagged", "kept" or "". None leaves a note, or an unchanged status's reason."""
        if flag not in (FLAGGED, KEPT, ""):
            raise InputError(f"An item cannot be marked {flag!r}. Choose {FLAGGED}, {KEPT} or an empty text.")
        return self._edit_marks(rows, flag, reason if flag else "", note)

    def set_note(self, rows: SomeRows, note: str) -> Edit | None:
        """Replace the items' note. An empty one removes it."""
        return self._edit_marks(rows, None, None, note)

    def _edit_marks(
        self, rows: SomeRows, flag: str | None, reason: str | None, note: str | None
    ) -> Edit | None:
        seen = self.marks()
        chosen = pl.Series("row", np.unique(np.asarray(rows, np.int64)), pl.UInt32)
        texts = dict.fromkeys(FIELDS) | {"flag": flag, "reason": reason, "note": note}
        asked = self.dataset.items.select(pl.col(KEY).gather(chosen)).with_columns(
            chosen,
            text_hashes(self.dataset.items, chosen),
            **{name: pl.lit(text and encodable(text), pl.String) for name, text in texts.items()},
        )

        def compose() -> list[Draft]:
            changes = self._against_current(asked, seen) if asked.height else asked
            if changes.is_empty():
                return []
            what = _first(changes) if changes.height == 1 else counted(changes.height, "item")
            return [Draft("marks", f"{_VERBS[flag]} {what}", marks.encode(changes), changes.height)]

        return self._log.append(compose)

    def _against_current(self, asked: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
        now = self.marks()
        old = now.filter(pl.col("row").is_between(asked["row"].min(), asked["row"].max())).select(
            "row", pl.col("flag", "reason", "note", "edit", "text_changed").name.prefix("old_")
        )
        both = asked.join(old, on="row", how="left", maintain_order="left")
        if now is not seen:  # a note that was saved an instant ago, and so was never on screen, is kept
            both = both.join(
                seen.select("row", seen_note="note"), on="row", how="left", maintain_order="left"
            )
            unseen = pl.col("old_note").ne_missing(pl.col("seen_note")) & pl.col("old_note").is_not_null()
            together = joined(pl.col("old_note"), pl.col("note").replace("", None))
            note = pl.when(unseen & pl.col("note").is_not_null()).then(together).otherwise("note")
            both = both.with_columns(note=note)
        flag, history = pl.col("flag"), self._log.history
        differs = {name: pl.col(name) != pl.col(f"old_{name}").fill_null("") for name in FIELDS[:3]}
        # Agreeing with another workbench's mark is recorded too, or its undo would take ours away.
        others = [edit.id for edit in history.edits.values() if edit.session not in history.sessions]
        confirms = (flag != "") & (pl.col("old_text_changed") | pl.col("old_edit").is_in(others))
        reason = pl.when(flag.is_not_null()).then(
            pl.coalesce("reason", pl.when(~differs["flag"]).then("old_reason"), pl.lit(""))
        )
        return both.filter(pl.any_horizontal(*differs.values(), confirms)).with_columns(reason=reason)

    def merge(self, theirs: pl.DataFrame, origin: str, dry_run: bool = False) -> Merge:
        """Add a flag list, as `export.flag_lists.read_flag_list` gives it, in one edit."""
        plans: list[Merge] = []

        def compose() -> list[Draft]:
            plans.append(plan_merge(theirs, self.marks(), self.dataset.items))
            changes = plans[-1].changes
            if dry_run or changes.is_empty():
                return []
            summary = f"import {counted(changes.height, 'item')} from {encodable(origin)}"
            return [Draft("marks", summary, marks.encode(changes), changes.height)]

        self._log.append(compose)
        return plans[-1]

    def notices(self) -> list[Notice]:
        """What a reader of the marks must be told."""
        found, current = [], self.marks()
        if (changed := current.filter("text_changed")).height:
            text = (
                f"The text, choices or answer of {counted(changed.height, 'marked item')} changed after the "
                f"mark was made (first: {_first(changed)}). The filter text_changed "
                "lists them; mark one again to confirm it."
            )
            found.append(Notice("text-changed", "marked items changed", text))
        if (absent := current.filter(pl.col("row").is_null())).height:
            text = (
                f"{self.path} has marks on {counted(absent.height, 'item')} that these sources lack "
                f"(first: {_first(absent)}). They stay saved."
            )
            found.append(Notice("marks-absent", "marks on other items", text))
        return found

    # Policies

    def policy(self) -> Policy:
        """The workbench's policy: every edit in effect, and then any starting values."""
        return patched_if_valid(self._log.policy.current, self._start)

    def start_from(self, policy: Policy) -> None:
        """Begin with this policy. It is saved only along with an edit of it, so looking changes nothing."""
        self._start = patch_between(self._log.policy.current, policy)

    def set_policy(self, policy: Policy, base: Policy | None = None) -> Edit | None:
        """Save the settings in which `policy` differs from `base`, by default `self.policy()`."""
        base = base or self.policy()
        if not (patch := patch_between(base, policy)):
            return None

        def compose() -> list[Draft]:
            drafts = [Draft("policy", describe_change(base, policy), msgspec.json.encode(patch))]
            if start := describe_change(self._log.policy.current, self.policy()):
                drafts.insert(
                    0, Draft("policy", f"start-up options: {start}", msgspec.json.encode(self._start))
                )
            return drafts

        with self._log.lock:
            edit = self._log.append(compose)
            self._start = {}
            return edit

    def named_policies(self) -> Mapping[str, Policy]:
        return self._log.named_policies

    def named_policy(self, name: str) -> Policy:
        known = self.named_policies()
        if name not in known:
            raise InputError(f"{self.path} has no policy named {name!r}. {suggest(name, known)}")
        return known[name]

    def save_policy(self, name: str, policy: Policy) -> Edit | None:
        name = name.strip()
        if not name or names_a_file(name):
            raise InputError("Give the policy a name, with no slash and no .toml, which would mean a file.")
        return self._name_policy(name, policy, f"save policy {name}")

    def delete_policy(self, name: str) -> Edit | None:
        self.named_policy(name)
        return self._name_policy(name, None, f"delete policy {name}")

    def _name_policy(self, name: str, policy: Policy | None, summary: str) -> Edit | None:
        seen = self.named_policies().get(name)

        def compose() -> list[Draft]:
            now = self.named_policies().get(name)
            if now == policy:
                return []
            if now != seen:
                raise InputError(f"Another workbench has just changed the policy {name!r}. Use another name.")
            body = {"name": name, "policy": policy and to_dict(policy)}
            return [Draft("named-policy", summary, msgspec.json.encode(body))]

        return self._log.append(compose)

    # Rankings

    def rankings(self) -> pl.DataFrame:
        """Analysts' rankings, for `with_rankings`. The same object until it changes."""
        return self._log.rankings

    def rank(self, row: int, perspective: str, ids: Sequence[str], rationale: str = "") -> Edit | None:
        """Rank an item's activities, most relevant first, under the author's name. No ids withdraws it."""
        task, item = self.dataset.items.select(KEY).row(row)
        ranking = Ranking(task, item, perspective, self.author, list(ids), encodable(rationale) or None)
        check_ranking(ranking, self.dataset)
        draft = Draft("ranking", f"rank {task} {item} for {perspective}", msgspec.json.encode(ranking), 1)
        return self._log.append(lambda: [draft])

    # Triage

    def position(self, queue: str) -> int | None:
        """The row at which this author left a queue."""
        with self._log.database.reading() as connection:
            query = "SELECT task, item FROM positions WHERE author = ? AND queue = ?"
            key = connection and connection.execute(query, [self.author, queue]).fetchone()
        if not key:
            return None
        rows = ((self.dataset.items["task"] == key[0]) & (self.dataset.items["item"] == key[1])).arg_true()
        return int(rows[0]) if len(rows) else None

    def set_position(self, queue: str, row: int | None) -> None:
        """Bookmark a row, or with None the start. This is not an edit, so undo passes over it."""
        if row is None and not self.path.exists():
            return
        with self._log.lock:
            self._log.catch_up()  # which refuses if the file has gone, rather than starting a new one
            with self._log.database.writing() as connection:
                connection.execute(
                    "DELETE FROM positions WHERE author = ? AND queue = ?", [self.author, queue]
                )
                if row is not None:
                    values = [self.author, queue, *self.dataset.items.select(KEY).row(row)]
                    connection.execute("INSERT INTO positions VALUES (?, ?, ?, ?)", values)

    # Undo

    def undo(self) -> Edit | None:
        """Take back this workbench's latest edit, and return that edit."""
        return self._switch("undo")

    def redo(self) -> Edit | None:
        """Put the edit that was last undone back into effect, and return it."""
        return self._switch("redo")

    def _switch(self, action: str) -> Edit | None:
        def compose() -> list[Draft]:
            edit = self._log.history.next_to(action)
            return (
                [Draft(action, f"{action} {edit.summary}", items=edit.count, target=edit.id)] if edit else []
            )

        with self._log.lock:
            entry = self._log.append(compose)
            if entry is None or entry.target is None:
                return None
            if patch := self._log.policy.patches.get(entry.target):  # or a starting value would hide it
                self._start = {name: value for name, value in self._start.items() if name not in patch}
            return self._log.history.edits[entry.target]

    def rows_of(self, edit: Edit) -> list[int]:
        """The rows whose marks an edit names, such as to show what was just undone."""
        changes = self._log.marks.changes
        return (
            changes["row"].filter(changes["edit"] == (edit.target or edit.id)).drop_nulls().sort().to_list()
        )

    # Moved sources

    def offers(self) -> list[locate.Offer]:
        """Other audits of the same items, if this one has no file yet and none was named."""
        return [] if self._named_by_user or self.path.exists() else locate.find_offers(self.dataset)

    def adopt(self, offer: locate.Offer) -> None:
        """Carry on with an offered audit, now and whenever these sources are opened."""
        with self._log.lock:
            log = EditLog(self.dataset, offer.path, self.author)
            locate.link(self.path, offer)
            self._log = log


def _first(items: pl.DataFrame) -> str:
    return " ".join(items.select(KEY).row(0))
