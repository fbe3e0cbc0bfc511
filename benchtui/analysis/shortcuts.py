"""Ways to beat chance on a task without reading the question."""

import polars as pl

LEVEL = 0.05
COMMONEST_KEY, LONGEST_OPTION = "commonest key", "longest option"


def find_shortcuts(items: pl.DataFrame) -> pl.DataFrame:
    """Tests both shortcuts on each task. Items are a frame of `task`, `choices` and `answer`.

    The result has task, shortcut, key (0-based, for the commonest key), items, share, chance, p, p_adjusted
    (by Bonferroni's method, over all rows) and significant. The clearest come first.
    """
    from scipy.special import bdtrc

    answer, count = pl.col("answer"), pl.col("count")
    keyed = items.drop_nulls("answer").with_columns(
        lengths=pl.col("choices").list.eval(pl.element().str.strip_chars().str.len_chars()),
        count=pl.col("choices").list.len().fill_null(answer.max().over("task") + 1),
    )
    keyed = keyed.filter(count > 1, answer.is_between(0, count - 1))
    tests = pl.concat([_commonest_keys(keyed), _longest_options(keyed)], how="diagonal_relaxed")
    hits, trials, chance = (tests[name].to_numpy() for name in ("hits", "items", "chance"))
    # The binomial tail is no thinner than the exact one, in which each item has its own chance.
    tail = pl.Series(bdtrc(hits.astype(int) - 1, trials.astype(int), chance))
    tests = tests.with_columns(share=pl.col("hits") / pl.col("items"), p=(tail * pl.col("tries")).clip(0, 1))
    tests = tests.with_columns(p_adjusted=(pl.col("p") * pl.len()).clip(0, 1))
    return tests.sort("p", "task", "shortcut").select(
        *("task", "shortcut", "key", "items", "share", "chance", "p", "p_adjusted"),
        significant=pl.col("p_adjusted") <= LEVEL,
    )


def _commonest_keys(keyed: pl.DataFrame) -> pl.DataFrame:
    """`tries` counts the positions, since any of them could have come out on top."""
    sizes = keyed.group_by("task", "count").len()
    leaders = keyed.group_by("task").agg(
        key=pl.col("answer").mode().min(), hits=pl.col("answer").unique_counts().max(), tries=pl.max("count")
    )
    guessed = (pl.col("len") / pl.col("count")).filter(pl.col("key") < pl.col("count")).sum()
    return (
        leaders.join(sizes, on="task")
        .group_by("task", "key", "hits", "tries")
        .agg(items=pl.sum("len"), chance=guessed / pl.sum("len"))
        .with_columns(shortcut=pl.lit(COMMONEST_KEY))
    )


def _longest_options(keyed: pl.DataFrame) -> pl.DataFrame:
    """Only items with one longest option count."""
    lengths = pl.col("lengths").list
    return (
        keyed.filter(lengths.eval(pl.element() == pl.element().max()).list.sum() == 1)
        .group_by("task")
        .agg(
            hits=(lengths.arg_max() == pl.col("answer")).sum(),
            items=pl.len(),
            chance=(1 / pl.col("count")).mean(),
        )
        .with_columns(shortcut=pl.lit(LONGEST_OPTION), tries=1)
    )
