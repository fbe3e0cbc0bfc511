"""Small made-up runs in the layouts of agents' harnesses."""

from tests.sources.logs.log_writers import write

START, END = "2026-01-01T10:00:00Z", "2026-01-01T10:01:30Z"
TEMPLATE = "<issue>\nRead this:\n{{task}}\n</issue>\nWork in {{cwd}}."


def harbor_trial(job, task, reward, *, tag="aaaaaaa", agent="pilot", model="m", error=None, **fields):
    folder = job / f"{task[:32]}__{tag}"
    result = {
        "task_name": task,
        "trial_name": folder.name,
        "source": "ports",
        "agent_info": {"name": agent, "version": "1", "model_info": {"name": model}},
        "agent_result": {"n_input_tokens": 900, "n_output_tokens": 40, "cost_usd": 0.25},
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": error and {"exception_type": error, "exception_message": "It went wrong."},
        "agent_execution": {"started_at": START, "finished_at": END},
    }
    steps = [{"step_id": 1, "source": "user", "message": f"Do {task}."}]
    write(folder / "agent/trajectory.json", {"schema_version": "ATIF-v1.5", "agent": {}, "steps": steps})
    (folder / "verifier").mkdir()
    return write(folder / "result.json", result | fields)


def harbor_job(job, mean, trials, model="m", **evaluation):
    write(job / "config.json", {"job_name": job.name})
    evals = {f"pilot__{model}__ports": {"metrics": [{"mean": mean}]} | evaluation}
    return write(job / "result.json", {"n_total_trials": trials, "stats": {"evals": evals}})


def terminal_bench_trial(task, resolved, attempt=1, **fields):
    name = f"{task}.{attempt}-of-2.run"
    return {"task_id": task, "trial_name": name, "is_resolved": resolved, "failure_mode": "unset"} | fields


def trajectory(folder, name, *, model="org/m-1.5", status="Submitted", patch="diff"):
    config = {"agent": {"instance_template": TEMPLATE}, "model": {"model_name": model}}
    stats = {"instance_cost": 0.5, "api_calls": 1}
    usage = {"response": {"usage": {"prompt_tokens": 70, "completion_tokens": 7}}}
    asked = TEMPLATE.replace("{{task}}", f"Mend {name}.").replace("{{cwd}}", "/repo")
    messages = [{"role": "user", "content": asked}, {"role": "assistant", "content": "ls", "extra": usage}]
    info = {"exit_status": status, "submission": patch, "model_stats": stats, "config": config}
    whole = {"info": info, "messages": messages, "trajectory_format": "mini-swe-agent-1"}
    return write(folder / name / f"{name}.traj.json", whole)


def report(folder, name, resolved):
    tests = {"FAIL_TO_PASS": {"success" if resolved else "failure": ["test_it"]}}
    verdict = {"patch_exists": True, "resolved": resolved, "tests_status": tests}
    return write(folder / name / "report.json", {name: verdict})


def summary(path, resolved, **lists):
    total = len(resolved) + sum(map(len, lists.values()))
    counts = {"total_instances": total, "resolved_instances": len(resolved)}
    return write(path, counts | {"resolved_ids": resolved} | lists)


def simulation(task, reward, trial=0, reason="user_stop"):
    reply = {"role": "assistant", "usage": {"prompt_tokens": 5, "completion_tokens": 2}}
    messages = [reply, {"role": "user", "usage": {"prompt_tokens": 100}}, reply]
    facts = {"termination_reason": reason, "agent_cost": 0.1, "duration": 3.0, "messages": messages}
    return {"task_id": task, "trial": trial, "reward_info": {"reward": reward}} | facts


def tau2(path, simulations, trials=1):
    info = {"num_trials": trials, "agent_info": {"llm": "m"}, "environment_info": {"domain_name": "ferries"}}
    criteria = {"actions": [{"name": "refund", "arguments": {"fare": 3}}]}
    tasks = [
        {"id": name, "user_scenario": {"instructions": f"Ask for {name}."}, "evaluation_criteria": criteria}
        for name in "ab"
    ]
    return write(path, {"info": info, "tasks": tasks, "simulations": simulations})
