import sys

import pytest

from benchtui import progress
from benchtui.cli import meter


@pytest.mark.parametrize("terminal", [True, False])
def test_the_meter_draws_only_on_a_terminal_and_erases_itself(capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(meter, "QUIET_START", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with meter.show_progress():
        progress.report("Reading \x1b[31m", 1, 4)
    out, err = capsys.readouterr()
    assert not out
    assert ("25%" in err and err.endswith(meter.ERASE)) if terminal else not err
    assert "\x1b[31m" not in err
