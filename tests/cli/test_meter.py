import sys

import pytest

from benchtui import progress
from benchtui.cli.meter import show_progress


@pytest.mark.parametrize("terminal", [True, False])
def test_the_line_is_drawn_only_on_a_terminal_and_is_erased(capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with show_progress():
        progress.report("Reading [bold]\x1b[41m", 1, 4)
    out, err = capsys.readouterr()
    assert not out
    assert ("25%" in err and "[bold]" in err and err.endswith("\x1b[2K")) if terminal else not err
    assert "\x1b[41m" not in err
