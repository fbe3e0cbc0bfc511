"""Policies in TOML files."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchtui import files
from benchtui.benchmark.dataset import KEY, Dataset
from benchtui.benchmark.decisions import Decisions
from benchtui.files import user_path
from benchtui.policy.file import from_toml_with_hashes, to_toml
from benchtui.policy.model import Policy
from benchtui.sources.formats.encoding import read_text
from benchtui.store.migrations import policy_with_present_columns
from benchtui.store.policy_ids import Hashes, followed_policy, hash_table, hashes_of, item_settings
from benchtui.text import counted


class PolicyFile(NamedTuple):
    path: str
    policy: Policy  # with the ids as the file has them
    hashes: Hashes
    version: int

    def followed(self, dataset: Dataset) -> tuple[Policy, str]:
        """Give the policy with the items' present ids, and any warning about those that it cannot find."""
        policy = policy_with_present_columns(self.policy, self.version, dataset)
        if not self.hashes:
            return policy, ""
        policy, lost = followed_policy(policy, hash_table(self.hashes), dataset.items)
        if not lost:
            return policy, ""
        return policy, (
            f"Its settings for {counted(len(lost), 'item')} (first: {' '.join(lost[0])}) are not applied: "
            "the content has been edited or is not unique. To apply one by its id, remove it from [hashes]."
        )


def read_policy_file(path: Path | str) -> PolicyFile:
    return PolicyFile(str(path), *from_toml_with_hashes(read_text(user_path(path)), str(path)))


def write_policy(path: Path | str, policy: Policy, items: pl.DataFrame) -> None:
    files.write_text(user_path(path), to_toml(policy, hashes_of(item_settings(policy), items)))


def policy_with_decisions(policy: Policy, decisions: Decisions, items: pl.DataFrame) -> Policy:
    """Add the decisions that a policy can state: exclusions, and keys that are one option."""
    options = {row: each.key for row, each in decisions.corrections.items() if isinstance(each.key, int)}
    keys, ids = {task: dict(in_task) for task, in_task in policy.keys.items()}, items.select(KEY)
    for (task, item), option in zip(ids[list(options)].rows(), options.values(), strict=True):
        keys.setdefault(task, {})[item] = option
    return policy.replace(keys=keys).excluding(ids[list(decisions.excluded)].rows())


def names_a_file(policy: str) -> bool:
    """Says whether `--policy` means a file or a saved policy, without looking in the working folder."""
    return policy.lower().endswith(".toml") or "/" in policy
