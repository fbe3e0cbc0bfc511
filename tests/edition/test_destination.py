"""Freezing loses nothing, whatever is in the folder and whenever it is stopped."""

import shutil
import sys
from pathlib import Path

import pytest

from benchtui import Edition, InputError
from benchtui.edition.destination import reserved
from tests.edition.test_folder import contents


def test_only_an_edition_is_replaced_and_a_failed_write_changes_nothing(freeze, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    freeze().save(folder := tmp_path / "e")
    before, other = contents(tmp_path), freeze(rule="macro")
    with pytest.raises(InputError, match="already holds an edition"):
        other.save(folder)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr("os.fsync", full_disk)
        other.save(folder, overwrite=True)
    assert contents(tmp_path) == before and list(tmp_path.iterdir()) == [folder]
    other.save(folder, overwrite=True)
    assert Edition.load(folder).fingerprint == other.fingerprint
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"holds notes\.txt"):
        other.save(folder, overwrite=True)


@pytest.mark.parametrize(
    "add",
    [
        lambda folder: (folder / "mine").mkdir(),
        lambda folder: (folder / "mine").symlink_to(folder.parent),
        lambda folder: (folder / "mine").symlink_to("nowhere"),
    ],
    ids=["empty folder", "link to a folder", "broken link"],
)
@pytest.mark.parametrize("is_edition", [True, False])
def test_links_and_empty_folders_are_not_deleted(freeze, tmp_path, add, is_edition):
    folder = tmp_path / "e"
    freeze().save(folder) if is_edition else folder.mkdir()
    add(folder)
    with pytest.raises(InputError, match="holds mine"):
        freeze().save(folder, overwrite=True)
    assert folder / "mine" in folder.iterdir()


def test_an_edited_card_is_kept_and_a_private_folder_stays_private(freeze, tmp_path):
    freeze().save(folder := tmp_path / "e")
    folder.chmod(0o700)
    for kept in ("e.edited", "e.edited-2"):
        (folder / "README.md").write_text(kept)
        with pytest.warns(UserWarning, match=kept):
            freeze().save(folder, overwrite=True)
        assert contents(tmp_path / kept) == {tmp_path / kept / "README.md": kept.encode()}
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o700}


@pytest.mark.parametrize("overwrite", [False, True])
def test_of_two_freezes_into_one_folder_one_fails(freeze, tmp_path, overwrite):
    first = freeze()
    with reserved(tmp_path / "e", overwrite) as destination:
        with pytest.raises(InputError, match="Another freeze"):
            freeze(rule="macro").save(tmp_path / "e", overwrite)
        first.write_to(destination)
    assert Edition.load(tmp_path / "e").fingerprint == first.fingerprint


def test_after_a_kill_at_any_step_the_old_edition_or_the_new_is_there(freeze, tmp_path):
    """A kill leaves what is on the disk at that moment, so the disk is copied before each change to it."""
    old, new, live, copies = freeze(), freeze(rule="macro"), tmp_path / "live", []
    live.mkdir()
    old.save(live / "e")
    (live / "e/README.md").write_text("edited")

    def copy_before_changes(frame, event, function):
        if event == "c_call" and function.__name__ in ("rename", "unlink", "rmdir", "mkdir", "fsync"):
            copies.append(shutil.copytree(live, tmp_path / f"killed-{len(copies)}"))

    with pytest.warns(UserWarning, match="edited"):
        sys.setprofile(copy_before_changes)
        try:
            new.save(live / "e", overwrite=True)
        finally:
            sys.setprofile(None)
    assert any(not (copy / "e").exists() for copy in copies)
    assert {Edition.load(copy / "e").fingerprint for copy in copies} == {old.fingerprint, new.fingerprint}
    for copy in copies:
        assert b"edited" in contents(copy).values() and not list(Path(copy).glob(".*"))
