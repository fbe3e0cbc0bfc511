"""An edition as plain id lists and, with its text, as a dataset in the source's own columns."""

import json
import re
from collections import Counter
from collections.abc import Iterator

import polars as pl
import polars.selectors as cs

from benchtui.audit import revised
from benchtui.audit.derived import AuditContext
from benchtui.benchmark.answers import OR, RIGHT_ANSWERS, RIGHT_OPTIONS, option_letter, right_options
from benchtui.benchmark.columns import PREFIX
from benchtui.benchmark.dataset import HARNESS_TASK, KEY, PRIMITIVE_COLUMNS, TEXT_COLUMNS, About
from benchtui.benchmark.identity import content_of
from benchtui.edition.contents import EditionContents
from benchtui.edition.folder import parquet

#: The item's task and position in the edition's own task files. Both are null if they cannot run it.
SHIPPED_TASK, SHIPPED_POSITION = "shipped_task", "shipped_position"
LONGEST_ANSWER = 200  # characters; a longer one is a worked solution or a patch, which no reply matches
_CODINGS = ("from 0", "from 1", "letter", "text")
_NEARLY_ALL = 0.95  # of the keys, for a column to count as a copy of them: real copies have slips


def file_stems(tasks: list[str]) -> dict[str, str]:
    """Name each task's files. A number keeps apart the names that differ only in case or punctuation."""
    plain = {task: re.sub(r"[^A-Za-z0-9_-]+", "-", task).strip("-")[:80] for task in tasks}
    counts = Counter(stem.lower().replace("-", "_") for stem in plain.values())
    stems: dict[str, str] = {}
    for number, (task, stem) in enumerate(plain.items(), 1):
        if stem != task or counts[stem.lower().replace("-", "_")] > 1:
            stem = f"{number}-{stem}"
            while stem.lower().replace("-", "_") in counts:
                stem += "_"
        stems[task] = stem
    return stems


def stems_of(items: pl.DataFrame) -> dict[str, str]:
    return file_stems(items["task"].unique(maintain_order=True).to_list())


def with_text(audit: AuditContext, items: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, bytes]]:
    """Give the edition's items with their corrected text, and data/TASK.parquet for each task."""
    source = revised.items(audit)[items["row"]]
    content = content_of(source).hstack(items.select("corrected_options", "corrected_answer"))
    keyed = content.select(
        "choices", pl.coalesce("corrected_options", pl.concat_list("answer")), "corrected_answer"
    )
    right = [
        right_options(tuple(options), choices) or None
        if choices and not both and None not in options
        else None
        for choices, options, both in keyed.iter_rows()
    ]
    answers = pl.when(pl.col("choices").is_null()).then(pl.col("corrected_answer").str.split(OR))
    content = content.with_columns(
        pl.Series(RIGHT_OPTIONS, right, pl.List(pl.Int32)),
        pl.coalesce(answers, pl.concat_list("answer_text").list.drop_nulls()).alias(RIGHT_ANSWERS),
        answer_text=pl.coalesce(answers.list.first(), "answer_text"),
    )
    source = source.with_columns(_copies_of_the_key(audit.dataset.items, items["row"], content))
    if revised.several_keys(audit):  # an earlier edition's, which these replace
        source = source.drop(RIGHT_OPTIONS, RIGHT_ANSWERS, strict=False)
    text = source.select(name for name in TEXT_COLUMNS if name in source)
    items = items.hstack(_shipped(items, content)).hstack(text).hstack(content[RIGHT_OPTIONS, RIGHT_ANSWERS])
    stems, tasks = stems_of(items), _as_in_source(audit.dataset.about, source, content).partition_by("task")
    return items, {f"data/{stems[rows['task'][0]]}.parquet": parquet(rows) for rows in tasks}


def _copies_of_the_key(as_read: pl.DataFrame, rows: pl.Series, content: pl.DataFrame) -> Iterator[pl.Series]:
    """Correct the columns that repeat the key, as MMLU-Pro's answer_index repeats its answer."""
    stated = content_of(as_read)
    codings = [(_key_as_coded(stated, coding), _key_as_coded(content, coding)) for coding in _CODINGS]
    for cells in as_read.select(cs.string() | cs.integer()).drop(*KEY, *TEXT_COLUMNS, strict=False):
        text = cells.cast(pl.String)
        for old, new in ((old.cast(pl.String), new.cast(pl.String)) for old, new in codings):
            same = (text == old).drop_nulls()
            if same.sum() >= _NEARLY_ALL * len(same) and old.filter(text == old).n_unique() > 1:
                yield cells[rows].zip_with(old[rows].eq_missing(new), new.cast(cells.dtype, strict=False))
                break
        else:
            if cells.name == f"{PREFIX}answer":  # a worked solution, which leads to the old key
                yield cells[rows].set(content["corrected_answer"].is_not_null(), None)


def _shipped(items: pl.DataFrame, content: pl.DataFrame) -> pl.DataFrame:
    """A harness asks a whole task in one way, so a task's free-text items may need a task of their own."""
    asks = pl.col("text").is_not_null() & pl.col("images").is_null()
    chooses = asks & pl.col(RIGHT_OPTIONS).is_not_null() & (pl.col("choices").list.len() <= 26)
    writes = asks & pl.col("choices").is_null() & (pl.col("answer_text").str.len_chars() <= LONGEST_ANSWER)
    stem = pl.lit(items["task"].replace_strict(stems_of(items))).str.replace_all("-", "_")
    tasks = content.with_columns(stem=stem, chooses=chooses).select(
        pl.when("chooses")
        .then("stem")
        .when(writes)
        .then(pl.when(pl.col("chooses").any().over("stem")).then(pl.col("stem") + "__text").otherwise("stem"))
        .alias(SHIPPED_TASK)
    )
    position = pl.when(pl.col(SHIPPED_TASK).is_not_null()).then(pl.int_range(pl.len()).over(SHIPPED_TASK))
    return tasks.with_columns(position.alias(SHIPPED_POSITION))


def _as_in_source(about: About, source: pl.DataFrame, content: pl.DataFrame) -> pl.DataFrame:
    def names(role: str) -> tuple[str, ...]:
        return about.item_columns.get(role) or (role,)

    columns = {"task": source["task"]}
    columns |= {names(role)[0]: source[role] for role in ("item", "passage", "text") if role in source}
    if "choices" in source:
        several = len(spread := names("choices")) > 1
        options = [source["choices"].list.get(at, null_on_oob=True) for at in range(len(spread))]
        columns |= dict(zip(spread, options if several else [source["choices"]], strict=True))
    if "answer" in source or "answer_text" in source:
        columns[names("answer")[0]] = _key_as_coded(content, about.key_coding)
    columns |= {own.name: own for own in content[RIGHT_OPTIONS, RIGHT_ANSWERS] if (own.list.len() > 1).any()}
    ours = {*KEY, *TEXT_COLUMNS, *PRIMITIVE_COLUMNS, HARNESS_TASK} - {"images"}
    if (source["family"] == source["task"]).all():
        ours.add("family")
    own = {
        cells.name: cells for cells in source if cells.name not in ours and not cells.name.startswith("beta_")
    }
    return pl.DataFrame(columns | {name: cells for name, cells in own.items() if name not in columns})


def _key_as_coded(content: pl.DataFrame, coding: str) -> pl.Series:
    option, words = pl.col("answer"), pl.col("answer_text")
    letters = {at: option_letter(at) for at in content["answer"].drop_nulls().unique()}
    codings = {
        "from 0": option,
        "from 1": option + 1,
        "letter": option.replace_strict(letters, default=None, return_dtype=pl.String),
        "text": pl.col("choices").list.get(option, null_on_oob=True),
    }
    some_are_words = content.select((option.is_null() & words.is_not_null()).any()).item()
    key = pl.coalesce(codings[coding].cast(pl.String), words) if some_are_words else codings[coding]
    return content.select(key).to_series()


def id_lists(items: pl.DataFrame) -> dict[str, str]:
    """Give ids/TASK.txt. An id with a line break in it is written as a JSON string."""
    stems, tasks = stems_of(items), items.group_by("task", maintain_order=True).agg("item")
    return {
        f"ids/{stems[task]}.txt": "".join(
            f"{item if item.splitlines() == [item] else json.dumps(item)}\n" for item in ids
        )
        for task, ids in tasks.iter_rows()
    }


def dataset_header(edition: EditionContents) -> str:
    """Give the card's YAML header, from which Hugging Face `datasets` learns the folder's files."""
    if not edition.data:
        return ""
    configs = {stem: stem for stem in stems_of(edition.items).values()} | {"default": "*"}
    lines = (
        f'- config_name: "{name}"\n  data_files:\n  - split: test\n    path: "data/{stem}.parquet"\n'
        for name, stem in configs.items()
    )
    return f"---\nconfigs:\n{''.join(lines)}---\n\n"
