"""SWE-bench's reports, and the trajectories of mini-swe-agent, which lie in a folder of their own."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Raw, Struct, structs

from benchtui.errors import InputError
from benchtui.sources.logs import jsonio
from benchtui.sources.logs.harnesses.mini_swe_agent import AgentRun, read_trajectory
from benchtui.sources.logs.model import (
    UNKNOWN,
    Harness,
    Item,
    Layout,
    ReaderContext,
    RunFolder,
    TaskLog,
    plain_stem,
)
from benchtui.sources.logs.totals import Total
from benchtui.sources.logs.trials import Measured, Trial, failed_tests, trial_log
from benchtui.text import counted, listed

NAME = "SWE-bench"
TASK, METRIC = "swe-bench", "resolved"
REPORT = "report.json"
#: The agent stopped by itself or at a limit, so that its lack of a patch is a failure like any other.
OWN_ENDINGS = ("Submitted", "LimitsExceeded", "TimeExceeded", "ContextWindowExceededError")


class Tests(Struct):
    success: list[str] = []
    failure: list[str] = []


class Report(Struct):
    resolved: bool
    patch_exists: bool = True
    patch_successfully_applied: bool = True
    infra_failure: bool = False
    tests_status: dict[str, Tests] = {}


class Verdict(Struct):
    """What is kept of a report, whose lists of tests can be long."""

    resolved: bool = False
    graded: bool = True
    feedback: str = ""
    tests: str = ""


NO_PATCH = Verdict(feedback="The agent gave no patch.")
NO_REPORT = Verdict(graded=False, feedback="SWE-bench wrote no verdict.")


class Summary(Struct):
    total_instances: int
    resolved_instances: int
    resolved_ids: list[str]
    unresolved_ids: list[str] = []
    empty_patch_ids: list[str] = []
    error_ids: list[str] = []
    incomplete_ids: list[str] = []
    infra_failure_ids: list[str] = []
    #: In the summaries of sb-cli, evaluations that did not end.
    pending_ids: list[str] = []
    failed_ids: list[str] = []


@dataclass
class Part:
    """One folder of trajectories or of reports, or one summary."""

    path: Path
    #: How SWE-bench names it, if it does: the model, and after a dot the run.
    name: str = ""
    runs: dict[str, AgentRun] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    summary: Summary | None = None


def _part(kind: str, path: Path, context: ReaderContext) -> Part:
    parts: dict[Path, Part] = context.memory.setdefault(NAME, defaultdict(dict))[kind]
    return parts.setdefault(path, Part(path))


def read_run(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    name = plain_stem(path).removesuffix(".traj")
    part = _part("runs", path.parent.parent if path.parent.name == name else path.parent, context)
    part.runs[name] = AgentRun(exit_status="damaged trajectory")  # which stands if it cannot be read
    part.runs[name] = run = read_trajectory(path)
    part.name = part.name or (run.model or "").replace("/", "__")
    return iter(())


def read_report(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    part = _part("reports", folder := path.parent.parent, context)
    if folder.parent.parent.name == "run_evaluation":
        part.name = f"{folder.name}.{folder.parent.name}"
    part.verdicts[path.parent.name] = NO_REPORT  # as SWE-bench counts one that it cannot read
    whole = jsonio.document(path, dict[str, Raw])
    if METRIC in whole:
        part.verdicts[path.parent.name] = _verdict(jsonio.document(path, Report))
    elif whole:
        del part.verdicts[path.parent.name]
        part.verdicts |= {name: _verdict(jsonio.decode(each, Report, path)) for name, each in whole.items()}
    return iter(())


def read_unreported(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    """An evaluation that fails, as when the patch does not apply, leaves its log and no report."""
    if path.exists():
        return read_report(path, context)
    with suppress(InputError):
        read_report(path, context)
    return iter(())


def read_summary(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    summary = jsonio.document(path, Summary)
    part = _part("summaries", path, context)
    name = plain_stem(path)  # the harness's is MODEL.RUN, and that of sb-cli is SUBSET__SPLIT__RUN
    part.summary, part.name = summary, name if "." in name and not name.startswith("swe-bench") else ""
    return iter(())


def _verdict(report: Report) -> Verdict:
    needed = report.tests_status.get("FAIL_TO_PASS", Tests())
    broken = report.tests_status.get("PASS_TO_PASS", Tests()).failure
    feedback = "\n".join(
        filter(None, [failed_tests(needed.failure), failed_tests(broken, "Broken by the patch")])
    )
    if not report.patch_exists:
        return NO_PATCH
    if not report.patch_successfully_applied:
        feedback = (
            "The environment failed." if report.infra_failure else "The patch did not apply, or no test ran."
        )
    tests = "\n".join(sorted([*needed.success, *needed.failure]))
    return Verdict(report.resolved, not report.infra_failure, feedback, tests)


def _closeness(one: Part, other: Part) -> tuple[bool, int] | None:
    """How surely two parts are of one run: by their names, or else as neighbours. None if they are not."""
    shared = len(Path(os.path.commonpath([one.path, other.path])).parts)
    if one.name and other.name:
        short, long = sorted([one.name, other.name], key=len)
        return (True, shared) if short in (long, long.rpartition(".")[0]) else None
    return (False, shared) if shared >= min(len(one.path.parts), len(other.path.parts)) - 1 else None


def _pairs(first: Sequence[Part], second: Sequence[Part]) -> dict[Path, Part]:
    """By the path of one of `first`, its partner: where each is the other's closest, with no tie."""

    def closest(part: Part, others: Sequence[Part]) -> Part | None:
        near = [(closeness, each) for each in others if (closeness := _closeness(part, each))]
        best = [each for closeness, each in near if closeness == max(pair[0] for pair in near)]
        return best[0] if len(best) == 1 else None

    found = ((part, closest(part, second)) for part in first)
    return {part.path: other for part, other in found if other and closest(other, first) is part}


def gather(context: ReaderContext) -> list[TaskLog]:
    parts = context.memory.pop(NAME, {})
    runs, reports, summaries = (
        list(parts.get(kind, {}).values()) for kind in ("runs", "reports", "summaries")
    )
    summarised = _pairs(reports, summaries)
    for part in reports:
        if stated := summarised.get(part.path):
            part.summary, part.name = stated.summary, part.name or stated.name
    evaluations = reports + [
        part for part in summaries if all(part is not each for each in summarised.values())
    ]
    ran = _pairs(evaluations, runs)
    texts = {name: run.statement for part in runs for name, run in part.runs.items() if run.statement}
    tests = {name: each.tests for part in reports for name, each in part.verdicts.items() if each.tests}
    items = {
        name: Item(texts.get(name), evidence=(("tests", tests[name]),) if name in tests else ())
        for name in {*texts, *tests}
    }
    for part in runs:
        if all(part is not each for each in ran.values()):
            context.broken[part.path] = (
                f"{part.path} holds {counted(len(part.runs), 'trajectory', 'trajectories')} with no scores. "
                "Open it together with the reports, or the summary, of their one evaluation by SWE-bench."
            )
    return [
        _log(part, ran.get(part.path), summarised.get(part.path, part).path, items) for part in evaluations
    ]


def _listed(summary: Summary) -> dict[str, Verdict]:
    lists = [
        (summary.incomplete_ids, Verdict(graded=False, feedback="No prediction was submitted.")),
        (summary.empty_patch_ids, NO_PATCH),
        (summary.unresolved_ids, Verdict()),
        (summary.error_ids + summary.infra_failure_ids + summary.pending_ids + summary.failed_ids, NO_REPORT),
        (summary.resolved_ids, Verdict(resolved=True)),
    ]
    return {name: verdict for names, verdict in lists for name in names}


def _log(evaluation: Part, agent: Part | None, stated_in: Path, items: dict[str, Item]) -> TaskLog:
    summary, runs = evaluation.summary, agent.runs if agent else {}
    verdicts = (_listed(summary) if summary else {}) | evaluation.verdicts
    trials = [_trial(name, verdicts.get(name), runs.get(name), items) for name in sorted({*verdicts, *runs})]
    models = Counter(run.model for run in runs.values() if run.model)
    model = max(models, key=models.__getitem__, default=evaluation.name.rpartition(".")[0].replace("__", "/"))
    path = evaluation.path
    if agent and agent.path.parent == path.parent and path.is_dir():  # as trajs/ beside logs/
        path = path.parent
    log = trial_log(path, NAME, model or None, TASK, trials, METRIC)
    log.label = "" if path.is_dir() else plain_stem(path)
    if len(models) > 1:
        log.warnings.append(
            f"its trajectories name the models {listed(sorted(models))}, and count as {model}"
        )
    if summary:
        resolved = sum(verdict.resolved for verdict in verdicts.values())
        log.totals = [Total(stated_in, "count of resolved tasks", summary.resolved_instances, resolved)]
    if unjudged := [trial.id for trial in trials if not trial.graded]:
        some = f"{counted(len(unjudged), 'task')} ({listed(unjudged, 5)})"
        log.warnings.append(f"no verdict for {some}, which SWE-bench counts as unresolved")
    return log


def _trial(name: str, verdict: Verdict | None, run: AgentRun | None, items: dict[str, Item]) -> Trial:
    run = run or AgentRun()
    if run.has_patch is False and not (verdict and verdict.resolved):
        verdict = structs.replace(NO_PATCH, graded=run.exit_status in OWN_ENDINGS)
    verdict = verdict or NO_REPORT
    return Trial(
        id=name,
        item=items.get(name, UNKNOWN),
        scores={METRIC: float(verdict.resolved)},
        graded=verdict.graded,
        feedback=verdict.feedback or None,
        exception=None if run.exit_status == "Submitted" else run.exit_status,
        **{name: getattr(run, name) for name in Measured.__struct_fields__},
    )


HARNESS = Harness(
    name=NAME,
    layouts=[
        Layout(read_run, [{"trajectory_format", "messages", "info"}]),
        Layout(read_report, [{REPORT, "patch_exists", "resolved"}, {REPORT, "*.patch_exists", "*.resolved"}]),
        Layout(read_summary, [{"total_instances", "resolved_instances", "resolved_ids"}]),
    ],
    folders=[
        RunFolder(read_run, "{}.traj.json", [{"{}.traj.json"}]),
        RunFolder(read_unreported, REPORT, [{"run_instance.log"}, {"patch.diff", "test_output.txt"}]),
        RunFolder(read_report, REPORT, [{REPORT}], r".+__.+-\d+"),
    ],
    gather=gather,
    marks=[{"trajectory_format"}, {"patch_exists"}, {"*.patch_exists"}, {"resolved_ids", "total_instances"}],
    companions=[
        {"preds.json"},
        {"model_patch", "instance_id"},
        {"*.model_patch"},
        {"resolved", "no_generation"},
    ],
)
