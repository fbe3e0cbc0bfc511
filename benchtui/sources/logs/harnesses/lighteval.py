"""lighteval, with `--save-details`: a Parquet file for each task."""

import ast
import math
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import Struct, field

from benchtui.sources import limits
from benchtui.sources.formats.detect import damaged
from benchtui.sources.logs import content
from benchtui.sources.logs.choice_metrics import choice_metrics
from benchtui.sources.logs.model import (
    Harness,
    Item,
    Layout,
    ReaderContext,
    TaskLog,
    metric_columns,
    number,
    occurrences,
)

NAME = "lighteval"
MAX_PRINTED_CHARACTERS = 1 << 20  # Python's parser needs hundreds of bytes for each
_NAME = re.compile(r"(?:details_)?(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d:_.-]+)")


class General(Struct):
    model_name: str | None = None
    model_sha: Any = None
    num_fewshot_seeds: int | None = None


class Results(Struct):
    config_general: General = field(default_factory=General)
    results: dict[str, dict[str, Any]] = {}
    config_tasks: dict[str, dict[str, Any]] = {}


def read(path: Path, context: ReaderContext) -> Iterator[TaskLog]:
    rows = _rows(path)
    named = _NAME.fullmatch(path.stem)
    time = named["time"] if named else path.parent.name
    found = context.companion(_results_file(path, time), Results)
    results = found or Results()
    warnings = [] if found else ["it has no results file to name the model and check the mean"]
    task = _task(named["task"] if named else path.stem, rows, results)
    items = [_item(row) for row in rows]
    ids = [str(row.get("id") or _content_id(item)) for row, item in zip(rows, items, strict=True)]
    repeats = None
    if len(set(ids)) < len(ids):
        seeds, counts = max(results.config_general.num_fewshot_seeds or 1, 1), occurrences(ids)
        if seeds > 1:
            repeats = [count % seeds for count in counts]
        if max(counts) >= seeds:
            warnings.append("some questions occur more than once, and are kept as separate items")
            ids = [
                f"{name}-{n // seeds + 1}" if n >= seeds else name
                for name, n in zip(ids, counts, strict=True)
            ]
    scores = [row.get("metrics") for row in rows]
    if unread := sum(not isinstance(each, dict) for each in scores):
        warnings.append(f"the metrics of {unread:,} of its rows cannot be read, and count as missing")
    metrics = metric_columns([each if isinstance(each, dict) else {} for each in scores])
    if context.choice_metrics:
        metrics |= choice_metrics([_logprobs(row) for row in rows], [item.answer for item in items])
    directions = _directions(results, task)
    shots = task.rpartition("|")[2]
    yield TaskLog(
        path=path,
        harness=NAME,
        label="" if time == path.parent.name else time,
        model=results.config_general.model_name,
        task=task,
        ids=ids,
        items=items,
        repeats=repeats,
        metrics=metrics,
        main=next(iter(directions), None),
        reported={name: number(value) for name, value in results.results.get(task, {}).items()},
        higher_is_better=directions,
        has_logprobs=any(len(_logprobs(row)) > 1 for row in rows),
        numbering="" if rows and "id" in rows[0] else "content",
        shots=shots if shots.isdecimal() else None,
        revision=results.config_general.model_sha,
        warnings=warnings,
    )


def _rows(path: Path) -> list[dict[str, Any]]:
    """Rows under one set of names, from any version. Prompts and tokens are not read."""
    try:
        frame = pl.scan_parquet(path, glob=False)
        schema = frame.collect_schema()
        size = frame.select(pl.len()).collect().item()
        limits.check(path, "rows", size, limits.MAX_ITEMS, "Split the evaluation.")
        if "doc" not in schema:
            flat = ("example", "choices", "gold", "gold_index", "predictions", "metrics")
            rows = frame.select(name for name in flat if name in schema).collect().to_dicts()
            printed = schema["metrics"] == pl.String
            return [
                {name: _literal(cell) if printed else cell for name, cell in row.items() if name != "example"}
                | {"query": row["example"]}
                for row in rows
            ]
        nested = {
            "doc": ("id", "query", "choices", "gold_index", "task_name"),
            "model_response": ("logprobs",),
        }
        wanted = [
            pl.col(column).struct.field(each.name)
            for column, names in nested.items()
            if isinstance(kind := schema.get(column), pl.Struct)
            for each in kind.fields
            if each.name in names
        ]
        return frame.select(*wanted, metrics="metric").collect().to_dicts()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged(path, error) from error


class _WithoutNames(ast.NodeTransformer):
    """Turns what Python prints but cannot read back (`nan`, `np.float64(1.0)`) into literals."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(float(node.id)) if node.id in ("nan", "inf") else node

    def visit_Call(self, node: ast.Call) -> Any:
        scalar = re.fullmatch(r"np\.(float|int|bool)\w*", ast.unparse(node.func)) and len(node.args) == 1
        return self.visit(node.args[0]) if scalar else node


def _literal(cell: object) -> object:
    """The value that Python printed, or None. Nothing is run."""
    if not isinstance(cell, str):
        return cell
    if len(cell) > MAX_PRINTED_CHARACTERS:
        return None
    try:
        return ast.literal_eval(_WithoutNames().visit(ast.parse(cell.strip(), mode="eval")))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _item(row: dict[str, Any]) -> Item:
    choices, query = content.strings(row.get("choices")), row.get("query")
    indices = row.get("gold_index")
    golds = [
        index
        for index in (indices if isinstance(indices, list) else [indices])
        if isinstance(index, int) and 0 <= index < len(choices or ())
    ]
    answers = [choices[index] for index in golds] if choices else row.get("gold")
    return content.make_item(
        query if isinstance(query, str) else None,
        choices if len(golds) < len(choices or ()) else None,  # a generation task lists only right answers
        golds[0] if len(golds) == 1 else None,
        content.answer_text(answers),
    )


def _content_id(item: Item) -> str:
    return sha256(repr((item.text, item.choices)).encode()).hexdigest()[:12]


def _logprobs(row: dict[str, Any]) -> list[float]:
    given = row.get("logprobs") or row.get("predictions")
    if not isinstance(given, list) or len(given) != len(content.strings(row.get("choices")) or ()):
        return []
    firsts = [each[0] if isinstance(each, list | tuple) and each else each for each in given]
    return [each if isinstance(each, float) else math.nan for each in firsts]


def _results_file(path: Path, time: str) -> Path | None:
    name = f"results_{time}.json"
    for folder in path.parents[:6]:
        if (folder / name).is_file():
            return folder / name
        if folder.name == "details":
            mirrored = folder.parent / "results" / path.parent.parent.relative_to(folder) / name
            if mirrored.is_file():
                return mirrored
            return next((each for each in folder.parent.rglob("results_*") if each.name == name), None)
    return None


def _task(in_file_name: str, rows: list[dict[str, Any]], results: Results) -> str:
    """The task as the results file spells it. Users rename files, since Windows forbids `|` and `:`."""
    own = rows[0].get("task_name") if rows else None
    spellings = {re.sub(r"[\W_]", "", name): name for name in results.results}
    if isinstance(own, str) and own in results.results:
        return own
    return spellings.get(re.sub(r"[\W_]", "", in_file_name)) or str(own or in_file_name)


def _directions(results: Results, task: str) -> dict[str, bool]:
    config = results.config_tasks.get(task) or results.config_tasks.get(task.rpartition("|")[0]) or {}
    listed = config.get("metrics") or config.get("metric")
    directions: dict[str, object] = {}
    for metric in listed if isinstance(listed, list) else ():
        if isinstance(metric, dict):
            way = metric.get("higher_is_better")
            directions |= way if isinstance(way, dict) else {str(metric.get("metric_name")): way}
    return {name: way for name, way in directions.items() if isinstance(way, bool)}


HARNESS = Harness(
    name=NAME,
    layouts=[Layout(read, [{"doc", "metric"}, {"example", "metrics"}], "parquet")],
    file_names=r"details_.*\.parquet",
    log_option="--save-details",
    summaries=[{"results", "config_general"}],
)
