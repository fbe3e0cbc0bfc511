"""Policies in TOML files."""

from pathlib import Path

from benchtui import files
from benchtui.policy.file import from_toml, to_toml
from benchtui.policy.model import Policy
from benchtui.sources.formats.encoding import read_text


def read_policy(path: Path | str) -> Policy:
    return from_toml(read_text(Path(path).expanduser()), str(path))


def write_policy(path: Path | str, policy: Policy) -> None:
    files.write_text(Path(path).expanduser(), to_toml(policy))


def names_a_file(policy: str) -> bool:
    """Says whether `--policy` means a file or a saved policy, without looking in the working folder."""
    return policy.lower().endswith(".toml") or "/" in policy
