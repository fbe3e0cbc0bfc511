import pytest

from tests.release.recorded import recorded
from tests.release.surface import surface

#: Names that were withdrawn because users gain by it. Each has its upgrade step in CHANGELOG.md.
WITHDRAWN = set()


@pytest.mark.parametrize("commit", ["2e08ace", "c036043"])
def test_commands_options_actions_and_the_python_api_remain(enter, commit):
    enter(commit)
    now = surface()
    lost = {name for part, names in recorded("surface.json").items() for name in set(names) - set(now[part])}
    assert lost <= WITHDRAWN
