"""Whatever the data lacks and the policy asks, the answer is a result or one clear refusal."""

import json
import random
from contextlib import suppress

import pytest

import benchtui
from benchtui import InputError, Policy
from benchtui.policy.file import to_toml
from tests.audit.random_audits import random_changes, random_tables, write_tables

# A NumPy warning would reach the user's terminal.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


#: By seed and command, the only refusals and the cause that each names. Every other run must answer.
REFUSALS = {
    **{(seed, "ranks"): "no model scores" for seed in (0, 1, 2)},
    **{(2, command): "rule welfare needs welfare" for command in ("audit", "items", "report")},
}


@pytest.mark.parametrize("seed", range(8))
def test_commands_answer_unless_asked_for_what_the_data_lacks(seed, run, tmp_path):
    sources = write_tables(random_tables(seed), tmp_path)
    dataset = benchtui.load(*sources).dataset
    changes = random_changes(random.Random(seed), dataset)
    (tmp_path / "policy.toml").write_text(to_toml(Policy(replicates=20, **changes)))
    models = set(dataset.scores.models if dataset.scores else ())
    commands = {
        ("audit", "audit.json"): lambda text: json.loads(text)["fingerprint"],
        ("items", "items.json"): lambda text: len(json.loads(text)) == dataset.items.height,
        ("ranks", "ranks.json", "--show", "all"): lambda text: (
            {row["model"] for row in json.loads(text)["models"]} == models
        ),
        ("report", "report.html"): lambda text: text.rstrip().endswith("</html>"),
    }
    for (command, name, *options), is_whole in commands.items():
        result = tmp_path / name
        outcome = run(command, *sources, *options, "--policy", tmp_path / "policy.toml", "-o", result)
        if cause := REFUSALS.get((seed, command)):
            assert outcome.status == 2 and cause in outcome.err.splitlines()[-1]
        else:
            assert outcome.status == 0, outcome.err
            assert is_whole(result.read_text("utf-8"))


def results(audit):
    found = []
    for compute in (lambda: audit.items().to_dicts(), audit.ranks, audit.findings):
        try:
            result = compute()
        except InputError as error:
            result = str(error)
        if isinstance(result, dict):
            del result["name"]  # the first source's
        found.append(json.dumps(result, sort_keys=True))
    return found


@pytest.mark.parametrize("seed", [3, 7, 13, 32])
def test_neither_earlier_edits_nor_the_order_of_sources_change_a_result(seed, tmp_path):
    sources, r = write_tables(random_tables(seed), tmp_path), random.Random(seed)
    audit = benchtui.load(*sources, policy=Policy(replicates=20))
    for _ in range(2):
        results(audit)
        with suppress(InputError):
            edited = audit.with_policy(**random_changes(r, audit.dataset, most=3))
            edited.items()
            audit = edited
    assert results(audit) == results(benchtui.load(*sources[::-1], policy=audit.policy))
