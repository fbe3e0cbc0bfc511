import shutil
from pathlib import Path

import pytest


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Works in a copy of a release's files, since opening one may migrate it."""
    return lambda commit: monkeypatch.chdir(
        shutil.copytree(Path(__file__).with_name(commit), tmp_path / "release")
    )


@pytest.fixture
def printed(run):
    def printed(*words):
        outcome = run(*words)
        assert outcome.status == 0, outcome.err
        return outcome.out

    return printed
