import json
from html.parser import HTMLParser
from pathlib import Path

import polars as pl
import pytest
from markdown_it import MarkdownIt

from benchtui.audit.fingerprint import fingerprint
from benchtui.export.report import report_text
from benchtui.policy.formats import FORMAT_1
from tests.audit.ranks.boards import TWO_TASKS, WITH_A_GAP, write_scores

HOSTILE = "<img src=x onerror=alert(1)> **b** [a](//x) | `c` \x1b[31m"
CHAPTERS = (
    "summary leaderboard reversals gates sensitivity components findings flagged imputed limits credits"
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scores(tmp_path / "scores.csv", TWO_TASKS)


def test_the_report_of_the_release(olmes):
    audit = olmes.with_policy(FORMAT_1, replicates=100)
    page = Page(report_text(audit, "html"))
    assert set(CHAPTERS.split()) <= {value for name, value in page.attributes if name == "id"}
    assert page.tags.count("svg") >= 7
    for words in ("5.98% green", "0.8609", "within noise", "model-labelled", "Haupt", fingerprint(audit)):
        assert words in page.text
    assert not {"script", "link", "img", "iframe"} & set(page.tags)
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
    assert not any(source in page.text for source in olmes.dataset.sources)


@pytest.mark.parametrize("name", ["report.html", "report.md"])
def test_users_text_stays_text(run, name):
    tasks = {
        HOSTILE if task == "small" else task: {HOSTILE + model: scores for model, scores in by.items()}
        for task, by in TWO_TASKS.items()
    }
    write_scores(Path("scores.csv"), tasks)
    pl.DataFrame({"task": ["big"], "item": [0], "text": [HOSTILE]}).write_csv("items.csv")
    quoted = json.dumps(HOSTILE + "\n```\n<img src=y>")
    Path("policy.toml").write_text(
        f"[composite]\nclaim = {quoted}\ngates = {{{quoted} = {{at_least = 0.5}}}}\n"
        f"capabilities = {{{quoted} = ['big']}}\ncomponents.big.weight = 0.2"
    )
    run("flag", "scores.csv", "items.csv", "--where", "task = 'big' AND item = 0", "--note", HOSTILE)
    assert run("report", "scores.csv", "items.csv", "--policy", "policy.toml", "-o", name).status == 0
    text = Path(name).read_text(encoding="utf-8")
    page = Page(text if name.endswith("html") else MarkdownIt().enable("table").render(text))
    assert "\x1b" not in text and "img" not in page.tags
    assert not any(name.startswith("on") or value == "//x" for name, value in page.attributes)
    assert page.text.count("<img src=x onerror=alert(1)> **b** [a](//x) | `c`") > 10


def test_flagged_items_come_with_reasons_and_their_effect(run):
    run("flag", "scores.csv", "--where", "task = 'big' AND item IN (1, 3)", "--note", "contaminated")
    report = ("report", "scores.csv", "--rule", "uniform", "-o", "-", "--format", "markdown")
    text = run(*report).out
    assert "contaminated" not in text and run(*report, "--with-private").out.count("contaminated") == 2
    assert "would flip 1 pair, and the top would be B." in text


def test_the_summary_comes_first_and_says_what_was_left_out(run):
    write_scores(Path("scores.csv"), WITH_A_GAP)
    Path("policy.toml").write_text("""format = 2\nrule = "uniform"\nexclude_where = "task = 'big'" """)
    text = run("report", "scores.csv", "--policy", "policy.toml", "-o", "-", "--format", "markdown").out
    summary = text.split("\n## ")[1]
    assert summary.startswith("Summary\n\n| finding | result | next step |")
    assert "1 model not ranked, for missing results: D." in summary
    assert "Excluding 4 items swaps 1 of 3 pairs" in summary


def test_a_report_without_scores(run):
    Path("noise.csv").write_text("item,sigma,mean_score\n1,0.1,0.5\n2,0.2,0.4\n")
    assert "no model scores" in run("report", "noise.csv", "-o", "-").out


def test_the_report_needs_a_file_and_repeats_exactly(run):
    assert run("report", "scores.csv").status == 2
    run("report", "scores.csv", "-o", "one.html")
    run("report", "scores.csv", "-o", "two.html")
    assert Path("one.html").read_bytes() == Path("two.html").read_bytes()
    assert "--force" in run("report", "scores.csv", "-o", "one.html").err


@pytest.fixture
def old(run):
    run("ranks", "scores.csv", "--rule", "uniform", "-o", "old.json")
    return "old.json"


def test_diff_of_equal_results(run, old):
    Path("windows.json").write_text(Path(old).read_text(), encoding="utf-16")
    outcome = run("diff", old, "windows.json")
    assert outcome.status == 0
    assert outcome.out.startswith("The data is the same.\n\nThe policy and the seed are the same.")
    assert outcome.out.endswith("The results are the same.\n")


def test_diff_says_first_what_changed_in_the_data_and_the_policy(run, old):
    write_scores(Path("scores.csv"), {**TWO_TASKS, "small": {**TWO_TASKS["small"], "A": [0, 0]}})
    run("ranks", "scores.csv", "--rule", "macro", "--seed", "4", "-o", "new.json")
    blocks = run("diff", old, "new.json").out.split("\n\n")
    assert blocks[0] == "The data changed:\n  scores of A: changed"
    assert blocks[1] == "The policy changed:\n  rule: uniform -> macro\n  seed: 0 -> 4"
    assert "B 2 1 0.6667 0.7500 +0.0833" in " ".join(" ".join(blocks).split())
    found = json.loads(run("diff", old, "new.json", "--format", "json").out)
    assert found["policy"][0] == {"key": "rule", "old": "uniform", "new": "macro"}


def test_diff_notices_an_edited_result(run, old):
    result = json.loads(Path(old).read_text())
    result["models"][1]["weighted_hi"] = 0.123
    Path("new.json").write_text(json.dumps(result))
    shown = run("diff", old, "new.json").out
    assert "differ under one fingerprint" in shown and "models[B].weighted_hi: 1 -> 0.123" in shown


def test_diff_of_two_audits(run, old):
    for name, sigma in (("a", 0.1), ("b", 0.3)):
        Path("noise.csv").write_text(f"item,sigma,mean_score\n1,{sigma},0.5\n")
        run("audit", "noise.csv", "-o", f"{name}.json")
    shown = run("diff", "a.json", "b.json").out
    assert shown.startswith("The data changed:\n  column sigma: changed") and "0.2 -> 0.6" in shown
    assert "two of one command" in run("diff", "a.json", old).err


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:200], "not valid JSON"),
        (lambda text: "[1, 2]", "not a saved result"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade"),
        (lambda text: text.replace('"rank_weighted": 1', '"rank_weighted": "first"'), "rank_weighted"),
    ],
)
def test_diff_refuses_other_files(run, old, damage, words):
    Path("bad.json").write_text(damage(Path(old).read_text()))
    outcome = run("diff", old, "bad.json")
    assert (outcome.status, "bad.json" in outcome.err, words in outcome.err) == (2, True, True)


def test_results_say_which_condition_was_selected(run, tmp_path):
    scores = tmp_path / "scores.csv"
    rows = [
        f"{model},{item},{shots},{(item + shots + len(model)) % 2}"
        for model in ("a", "bb")
        for item in range(3)
        for shots in (0, 5)
    ]
    scores.write_text("\n".join(["model,item,shots,score", *rows]))
    for shots in (0, 5):
        run("ranks", scores, "--select", f"shots={shots}", "-o", tmp_path / f"{shots}.json")
    assert "--select shots: 0 -> 5" in run("diff", tmp_path / "0.json", tmp_path / "5.json").out
    run("report", scores, "--select", "shots=5", "-o", tmp_path / "report.html")
    assert "narrowed to shots = 5" in (tmp_path / "report.html").read_text()
