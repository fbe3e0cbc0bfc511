import pytest

from tests.release.recorded import recorded
from tests.release.surface import surface

OF_ITEMS = ("--threshold", "--pareto", "--within-family", "--no-within-family")
OF_WEIGHTS = (
    *("--policy", "--rule", "--risk", "--missing", "--estimates", "--mix", "--floor", "--judge", "--price"),
    *("--filtered", "--adjust-position", "--no-adjust-position", "--seed"),
)
#: Names that were withdrawn because users gain by it. Each has its upgrade step in CHANGELOG.md.
WITHDRAWN = {
    *(f"{command} {flag}" for command in ("ranks", "compare", "freeze", "reviews") for flag in OF_ITEMS),
    *(f"{command} --resample" for command in ("items", "flag", "judge", "reviews")),
    *(f"reviews {flag}" for flag in OF_WEIGHTS),
}


@pytest.mark.parametrize("commit", ["2e08ace", "c036043"])
def test_commands_options_actions_and_the_python_api_remain(enter, commit):
    enter(commit)
    now = surface()
    lost = {name for part, names in recorded("surface.json").items() for name in set(names) - set(now[part])}
    assert {
        " ".join(name.split()[:2]) for name in lost - WITHDRAWN
    } <= WITHDRAWN  # a flag takes its values along
