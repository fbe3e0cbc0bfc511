"""The user's settings for the workbench: config.toml in their config folder."""

import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from platformdirs import user_config_path

from benchtui.errors import InputError
from benchtui.sources.formats.encoding import read_text
from benchtui.ui.actions import Keymap

FORMAT = 1


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    theme: Literal["auto", "dark", "light", "terminal"] = "auto"
    ascii: bool = False
    mouse: bool = True
    keys: dict[str, tuple[str, ...]] = {}


def config_path() -> Path:
    return user_config_path("benchtui") / "config.toml"


def read_config(path: Path | None = None) -> Config:
    path = path or config_path()
    if not path.exists():
        return Config()
    text = read_text(path)
    try:
        settings = tomllib.loads(text)
        version = settings.get("format", FORMAT)
        if isinstance(version, int) and version > FORMAT:
            raise InputError(
                f"It is in format {version}, and this benchtui reads {FORMAT}. Upgrade benchtui."
            )
        if isinstance(settings.get("keys"), dict):
            settings["keys"] = dict(_flattened(settings["keys"]))
        config = msgspec.convert(settings, Config)
        Keymap(config.keys)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(
            f"{path}: {error}. The settings are format, theme (auto, dark, light or terminal), ascii, "
            "mouse and [keys]. Correct the file, or remove it."
        ) from error
    return config


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `items.sort = "o"` as a nested table, and `"items.sort" = "o"` as one key. Both work."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            keys = [value] if isinstance(value, str) else value
            if isinstance(keys, list):  # a terminal sends an accented letter as one character
                keys = [unicodedata.normalize("NFC", key) if isinstance(key, str) else key for key in keys]
            yield prefix + name, keys
