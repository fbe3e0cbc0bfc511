"""Findings come in the order of what they mean for the benchmark, and only if they apply."""

import numpy as np
import polars as pl

import benchtui
from benchtui.present.findings.summary import findings, missing_line


def shown(audit):
    return [finding.key for finding in findings(audit) if not finding.missing]


def test_on_the_release_guessed_weights_lead_and_the_papers_comparisons_follow(olmes):
    keys = shown(olmes)
    assert keys[:2] == ["imputed-weight", "saturation"]
    assert keys.index("duplicates") < keys.index("groups")
    assert missing_line(findings(olmes)) == ""


def test_agents_runs_lead_with_their_own_findings(tmp_path):
    random = np.random.default_rng(0)
    rows = [
        (model, task, item, trial, int(graded and random.random() < skill), graded)
        for model, skill in (("flaky", 0.9), ("good", 0.7), ("fair", 0.4), ("poor", 0.1))
        for task in ("math", "shell")
        for item in range(30)
        for trial in range(4)
        for graded in [model != "flaky" or trial < 2]
    ]
    columns = ["model", "task", "item", "trial", "score", "graded"]
    pl.DataFrame(rows, columns, orient="row").write_csv(tmp_path / "runs.csv")
    audit = benchtui.load(tmp_path / "runs.csv")
    assert shown(audit)[0] == "ungraded" and "groups" not in shown(audit)
    hint = missing_line(findings(audit))
    assert "text" in hint and "answer keys" not in hint and "training" not in hint
    assert audit.findings()["findings"]["groups"]["missing"]


def test_copies_matter_until_they_are_excluded(tmp_path):
    texts = [f"What is {n % 10} squared?" for n in range(20)]
    rows = [(f"m{m}", n, int(n % 5 <= m), texts[n]) for m in range(3) for n in range(20)]
    pl.DataFrame(rows, ["model", "item", "score", "text"], orient="row").write_csv(tmp_path / "scores.csv")
    audit = benchtui.load(tmp_path / "scores.csv")
    assert (shown(audit)[0], shown(audit)[-1]) == ("duplicates", "defects")  # of which there are none
    assert shown(audit.with_policy(exclude_where="duplicate_of IS NOT NULL"))[0] != "duplicates"


def test_the_number_of_suspects_is_no_headline(olmes):
    found = olmes.findings()["findings"]["suspects"]
    count = f"{found['figures']['suspects']:,}"
    assert count not in found["headline"] + found["sentence"] and count in found["caveat"]
