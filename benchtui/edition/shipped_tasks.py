"""The task files that run an edition's corrected items in lm-evaluation-harness and in Inspect.

Their names hold the fingerprint, so their logs are known to be of this edition, under its keys.
"""

from importlib.resources import files

import polars as pl

from benchtui.benchmark.answers import RIGHT_ANSWERS, RIGHT_OPTIONS
from benchtui.benchmark.dataset import KEY
from benchtui.benchmark.identity import content_of
from benchtui.edition.contents import EditionContents
from benchtui.edition.protocols import reference_shots
from benchtui.edition.shipped_data import SHIPPED_POSITION, SHIPPED_TASK

LM_EVAL_FOLDER, INSPECT_FILE = "lm-eval", "inspect/edition.py"

_LM_EVAL_TASK = """task: {name}
custom_dataset: !function edition.load
dataset_kwargs: {{shipped_task: "{shipped}"}}
test_split: test
fewshot_split: test
num_fewshot: {shots}
doc_to_text: !function edition.prompt
metadata: {{version: "{fingerprint}"}}
"""
_CHOOSING = """output_type: multiple_choice
doc_to_choice: !function edition.letters
doc_to_target: !function edition.right_options
fewshot_config: {doc_to_target: !function edition.example_answer}
metric_list: [{metric: acc, aggregation: mean, higher_is_better: true}]
"""
_WRITING = """output_type: generate_until
doc_to_target: !function edition.right_answers
fewshot_config: {doc_to_target: !function edition.example_answer}
generation_kwargs: {until: ["\\n"]}
filter_list: [{name: none, filter: [{function: remove_whitespace}, {function: take_first}]}]
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true, ignore_case: true}]
"""


def edition_task(edition: EditionContents) -> str:
    """Name the whole edition, as a group in lm-evaluation-harness and as a task in Inspect."""
    return f"edition_{edition.manifest.fingerprint[:8]}"


def shipped_items(edition: EditionContents) -> pl.DataFrame:
    """List the items that the task files run, with each one's `index` among the edition's."""
    items = edition.items.with_row_index("index")
    return items.drop_nulls(SHIPPED_TASK) if SHIPPED_TASK in items else items.clear()


def shipped_ids(edition: EditionContents) -> pl.DataFrame:
    """Give the task and item under which each harness logs the item at an `index`."""
    if (items := shipped_items(edition)).is_empty():
        return items.select(*KEY, "index")
    name = edition_task(edition)
    lm_eval = {"task": f"{name}_" + pl.col(SHIPPED_TASK), "item": pl.col(SHIPPED_POSITION).cast(pl.String)}
    inspect = {"task": pl.lit(name), "item": pl.format("{}/{}", *KEY)}
    return pl.concat(items.select(**ids, index="index") for ids in (lm_eval, inspect))


def task_files(edition: EditionContents) -> dict[str, str]:
    if (items := shipped_items(edition)).is_empty():
        return {}
    content = content_of(items).select("passage", question="text", choices="choices")
    lines = items.select(SHIPPED_TASK, *KEY, RIGHT_OPTIONS, RIGHT_ANSWERS).hstack(content).write_ndjson()
    code = {
        name: files(__package__).joinpath(f"task_files/{name}.py.txt").read_text()
        for name in ("lm_eval", "inspect")
    }
    return {
        f"{LM_EVAL_FOLDER}/items.jsonl": lines,
        f"{LM_EVAL_FOLDER}/edition.py": code["lm_eval"],
        **_lm_eval_configs(edition, items),
        "inspect/items.jsonl": lines,
        INSPECT_FILE: code["inspect"].replace("EDITION_TASK", edition_task(edition)),
    }


def _lm_eval_configs(edition: EditionContents, items: pl.DataFrame) -> dict[str, str]:
    group, configs, metrics = edition_task(edition), {}, set()
    tasks = items.group_by(SHIPPED_TASK, maintain_order=True).agg(
        pl.col("task").first(), pl.len(), pl.col(RIGHT_OPTIONS).is_not_null().all()
    )
    for shipped, task, count, chooses in tasks.iter_rows():
        shots = min(reference_shots(edition.manifest, task) or 0, count - 1)  # from the task's other items
        config = _LM_EVAL_TASK.format(
            name=f"{group}_{shipped}", shipped=shipped, shots=shots, fingerprint=edition.manifest.fingerprint
        )
        configs[f"{group}_{shipped}"] = config + (_CHOOSING if chooses else _WRITING)
        metrics.add("acc" if chooses else "exact_match")
    configs[group] = "".join(
        [
            f"group: {group}\ntask:\n",
            *(f"- {name}\n" for name in configs),
            "aggregate_metric_list:\n",
            *(f"- {{metric: {metric}, weight_by_size: true}}\n" for metric in sorted(metrics)),
        ]
    )
    return {f"{LM_EVAL_FOLDER}/{name}.yaml": config for name, config in configs.items()}
