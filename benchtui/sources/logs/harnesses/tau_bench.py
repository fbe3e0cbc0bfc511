"""tau-bench and tau2-bench: one agent's conversations with a simulated user, in one domain."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from benchtui.errors import InputError
from benchtui.sources.logs import jsonio
from benchtui.sources.logs.model import (
    UNKNOWN,
    Count,
    Harness,
    Item,
    Layout,
    ReaderContext,
    RunFolder,
    TaskLog,
    plain_stem,
)
from benchtui.sources.logs.trials import Trial, total, trial_log
from benchtui.text import counted, listed

NAME = "tau-bench"
REWARD = "reward"
#: tau2 leaves these conversations out of its figures.
LEFT_OUT = "infrastructure_error"
_DOMAIN = re.compile(r"airline|retail", re.IGNORECASE)
_FILE_NAME = re.compile(
    r"(?:tool-calling|act|react|few-shot)-(?P<model>.+)-[\d.]+_range_.*|(?P<short>.+)-(?:airline|retail)"
)


class Usage(Struct, gc=False):
    prompt_tokens: float | None = None
    completion_tokens: float | None = None


class Message(Struct, gc=False):
    role: str = ""
    usage: Usage | None = None


class Reward(Struct):
    reward: float | None = None


class Simulation(Struct):
    task_id: int | str
    trial: Count | None = None
    reward_info: Reward | None = None
    termination_reason: str | None = None
    agent_cost: float | None = None
    duration: float | None = None
    messages: list[Message] | None = None


class Participant(Struct):
    llm: str | None = None


class Environment(Struct):
    domain_name: str | None = None


class Info(Struct):
    num_trials: int = 1
    agent_info: Participant = field(default_factory=Participant)
    user_info: Participant = field(default_factory=Participant)
    environment_info: Environment = field(default_factory=Environment)


class Task(Struct):
    id: int | str
    user_scenario: Any = None
    evaluation_criteria: Any = None


class Results(Struct):
    info: Info
    tasks: list[Task] = []
    simulations: list[Simulation] = []


def read_tau2(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    results = jsonio.document(path, Results)
    placed = {f"{path}#/simulations/{at}": each for at, each in enumerate(results.simulations)}
    for file in [] if placed else sorted(path.parent.glob("simulations/*.json")):
        if simulation := context.companion(file, Simulation):
            placed[str(file)] = simulation
    if not placed:
        raise InputError(f"{path} holds no conversations. {jsonio.REMEDY}")
    items = {
        str(task.id): _item(_prose(task.user_scenario), task.evaluation_criteria) for task in results.tasks
    }
    trials = [
        _simulated(each, items.get(str(each.task_id), UNKNOWN), place) for place, each in placed.items()
    ]
    info = results.info
    log = trial_log(
        path, NAME, info.agent_info.llm, info.environment_info.domain_name or "tau2-bench", trials, REWARD
    )
    log.label = "" if plain_stem(path) == "results" else plain_stem(path)
    log.aliases = {"reward_info.reward": REWARD}
    log.settings = {"user": info.user_info.llm} if info.user_info.llm else {}
    if len(trials) < (planned := len(items) * info.num_trials):
        short = [name for name in items if log.ids.count(name) < info.num_trials]
        log.warnings.append(
            f"it holds {len(trials):,} of {counted(planned, 'conversation')}; short are {listed(short)}"
        )
    yield log


def _simulated(simulation: Simulation, item: Item, place: str) -> Trial:
    reason, reward = simulation.termination_reason, (simulation.reward_info or Reward()).reward
    scores = {} if reward is None or reason == LEFT_OUT else {REWARD: reward}
    replies = [message for message in simulation.messages or () if message.role == "assistant"]
    usages = [message.usage for message in replies if message.usage]
    return Trial(
        id=str(simulation.task_id),
        item=item,
        number=simulation.trial,
        scores=scores,
        graded=bool(scores) and reason not in ("user_error", "unexpected_error"),
        exception=None if reason in ("user_stop", "agent_stop") else reason,
        usd=simulation.agent_cost,
        input_tokens=total(usage.prompt_tokens for usage in usages),
        output_tokens=total(usage.completion_tokens for usage in usages),
        seconds=simulation.duration,
        steps=len(replies) or None,
        transcript=place if simulation.messages else None,
    )


def _prose(scenario: object) -> str:
    """The texts of what the simulated user is told, each as a paragraph."""
    if isinstance(scenario, dict):
        return "\n\n".join(
            filter(None, (_prose(each) for name, each in scenario.items() if name != "domain"))
        )
    return scenario.strip() if isinstance(scenario, str) else ""


def _item(statement: str, criteria: object) -> Item:
    """The tests are what the agent must do or say, with one on each line."""
    lines = [
        f"{kind}: {_check(check)}"
        for kind, checks in (criteria.items() if isinstance(criteria, dict) else ())
        for check in (checks if isinstance(checks, list) else ())
    ]
    return Item(statement or None, evidence=(("tests", "\n".join(lines)),) if lines else ())


def _check(check: object) -> str:
    if not isinstance(check, dict):
        return str(check)
    arguments = json.dumps(check.get("arguments") or check.get("kwargs") or {}, ensure_ascii=False)
    return f"{check.get('name') or check.get('func_name')} {arguments}"


class Details(Struct):
    task: dict[str, Any] | None = None
    error: Any = None


class Turn(Message):
    content: Any = None


class Episode(Struct):
    task_id: int | str
    reward: float
    info: Details = field(default_factory=Details)
    traj: list[Turn] = []
    trial: Count | None = None


def read_tau(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    """The file states neither the model nor the domain, but its name and the agent's instructions do."""
    episodes = jsonio.document(path, list[Episode])
    tasks = {each.task_id: each.info.task for each in episodes if each.info.task}
    items = {name: _item(_prose(task.get("instruction")), task) for name, task in tasks.items()}
    trials = [
        Trial(
            id=str(each.task_id),
            item=items.get(each.task_id, UNKNOWN),
            number=each.trial,
            scores={REWARD: each.reward},
            graded=each.info.error is None,
            exception=None if each.info.error is None else "error",
            steps=sum(turn.role == "assistant" for turn in each.traj) or None,
            transcript=f"{path}#/{at}" if each.traj else None,
        )
        for at, each in enumerate(episodes)
    ]
    named = _FILE_NAME.fullmatch(stem := plain_stem(path))
    heading = next((str(each.traj[0].content)[:100] for each in episodes if each.traj), "")
    domain = _DOMAIN.search(f"{heading} {stem}")
    model = named and (named["model"] or named["short"])
    log = trial_log(path, NAME, model or None, domain[0].lower() if domain else NAME, trials, REWARD)
    log.label = stem
    yield log


HARNESS = Harness(
    name=NAME,
    layouts=[
        Layout(read_tau2, [{"info", "simulations"}, {"info", "tasks", "simulation_index"}]),
        Layout(read_tau, [{"task_id", "reward", "traj"}]),
    ],
    folders=[RunFolder(read_tau2, "results.json", [{"results.json", "simulations"}])],
    marks=[{"info", "simulations"}, {"info", "simulation_index"}, {"task_id", "reward", "traj"}],
)
