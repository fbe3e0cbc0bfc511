import re
from collections import defaultdict
from importlib import import_module

import pytest

from benchtui.errors import InputError
from benchtui.ui.actions import GLOBAL, MOVES, NAMED_KEYS, PANES, Keymap, all_actions, pane_module
from benchtui.ui.shell.config import Config, read_config
from scripts.keys_page import PAGE, SHARED, TWO_MEANINGS, with_tables


def test_ids_are_unique_and_keys_are_plain():
    actions = all_actions()
    assert len({action.id for action in actions}) == len(actions)
    for key in (key for action in actions for key in action.keys):
        assert (len(key) == 1 and key.isascii()) or (key in NAMED_KEYS and not key.startswith("ctrl"))


@pytest.mark.parametrize("name", PANES)
def test_each_action_has_a_handler_and_a_key_of_its_own(name):
    module = pane_module(name)
    keys = [key for action in (*module.ACTIONS, *GLOBAL, *MOVES) for key in action.keys]
    assert len(keys) == len(set(keys))
    for action in module.ACTIONS:
        assert action.id.startswith(f"{name}.")
        assert hasattr(module.PANE, f"action_{action.name}")
    assert module.ABOUT
    assert module.GLOSSARY


def test_a_key_means_the_same_in_every_pane():
    uses = defaultdict(list)
    for action in all_actions():
        for key in action.keys:
            uses[key].append(action.name)
    shared = {key: set(names) for key, names in uses.items() if len(names) > 1}
    assert shared == {key: set(names.split()) for key, (_, names) in (SHARED | TWO_MEANINGS).items()}
    assert TWO_MEANINGS.keys() == {"c", "space"}


def test_the_changelog_has_the_moved_keys_and_settings_bring_them_back():
    changelog = (PAGE.parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    moved = re.findall(r"\| `(\w+\.\w+)` \| `(.)` \| (?:`\\?(.)`|Palette) \|", changelog)
    assert len(moved) > 20
    earlier = Keymap({action: [old] for action, old, _ in moved})
    for action, old, new in moved:
        assert Keymap().action(action).keys == tuple(new)
        assert earlier.find(action.partition(".")[0], old).id == action


def test_each_global_action_has_a_command():
    for action in GLOBAL:
        if action.id.startswith("app.") and action.name != "quit":
            assert callable(getattr(import_module(f"benchtui.ui.commands.{action.module}"), action.name))


def test_the_keys_page_lists_the_action_table():
    page = PAGE.read_text(encoding="utf-8")
    assert page == with_tables(page), "run: python -m scripts.keys_page"


def config(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    return read_config(tmp_path / "config.toml")


def test_the_pages_example_is_a_valid_config(tmp_path):
    example = re.search(r"```toml\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
    keymap = Keymap(config(tmp_path, example).keys)
    assert keymap.find("items", "ctrl+d").id == "move.page_down"


def test_a_default_key_gives_way_to_the_users_own():
    keymap = Keymap({"app.note": ["c"], "triage.keep": ["V"]})
    assert [keymap.find("triage", key).id for key in "cV"] == ["app.note", "triage.keep"]
    assert keymap.key("triage.correct") == ":fix key"
    assert keymap.find("items", "V").id == "pane.evidence"


def test_no_file_means_the_defaults():
    assert read_config() == Config()


def test_dotted_and_quoted_ids_mean_the_same(tmp_path):
    assert config(tmp_path, '[keys]\napp.flag = "!"') == config(tmp_path, '[keys]\n"app.flag" = ["!"]')


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format = 2\nfuture = 1", "Upgrade benchtui"),
        ("theme = 'pink'", "pink"),
        ("colour = 1", "colour"),
        ("theme = ", "line 1"),
        ("[keys]\napp.flga = 'z'", "Did you mean 'app.flag'"),
        ("[keys]\napp.flag = 'ctrl+enter'", "cannot have the key"),
        ("[keys]\napp.flag = 's'\nitems.jump = 's'", "would run both"),
        ("[keys]\napp.flag = 3", "keys"),
    ],
)
def test_a_wrong_config_names_the_file_and_the_cause(tmp_path, text, words):
    with pytest.raises(InputError, match=r"config\.toml") as refusal:
        config(tmp_path, text + "\n")
    assert words in str(refusal.value)
