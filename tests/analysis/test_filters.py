import polars as pl
import pytest

from benchtui import InputError
from benchtui.analysis.filters import columns_used, matches

TABLE = pl.DataFrame(
    {
        "task": ["mmlu_a", "mmluxa", "mmlu_a", "Maths"],
        "item": ["1", "2", "10", "-3"],
        "text": ["50% off", r"\frac 1 2", "read_csv(x) (select", "it's"],
        "choices": [["a", "b"], ["b"], ["c"], ["a"]],
        "cost": [1.0, 2.0, 5.0, 4.0],
        "it's item = 2": [1, 0, 0, 0],
    }
)


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        (r"task LIKE 'mmlu\_%'", [0, 2]),
        (r"task NOT LIKE 'mmlu\_%' AND cost < 3", [1]),
        (r"task ILIKE 'MMLU\__'", [0, 2]),
        (r"text LIKE '%0\% o%'", [0]),
        ("task LIKE 'mmlu!_%' ESCAPE '!'", [0, 2]),
        (r"task LIKE 'mmlu\_%' ESCAPE '\'", [0, 2]),
        ("task LIKE 'mmlu_%'", [0, 1, 2]),
        (r"text LIKE '%\frac%'", [1]),
        (r"text LIKE '%\%'", [1]),
        ("item = 2 OR item=-3", [1, 3]),
        ("item NOT IN (1, 2, -3)", [2]),
        ('item BETWEEN 2 AND 10 AND "item" <10', [1]),
        ('"it\'s item = 2" = 1', [0]),
        ("text = 'read_csv(x) (select' -- or (select 1)", [2]),
        ("text = $$it's$$ /* from */ OR text = E'it\\'s'", [3]),
        ("cost > avg(cost) OVER (PARTITION BY task)", [2]),
        ("row_number() OVER (PARTITION BY task ORDER BY cost DESC) = 1", [1, 2, 3]),
        ("sum(cost) OVER (ORDER BY cost ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) <= 3", [0, 1]),
        ("lpad(item, 3, '0') = '010'", [2]),
        ("length(replace(text, 'off', 'on sale')) = 11", [0]),
        ("array_to_string(choices, '|') LIKE 'a|%' AND NOT (cost BETWEEN (2) AND (3))", [0]),
        ("substring(task FROM 1 FOR 1) || item = 'M-3'", [3]),
        ("'a' = ANY(choices) AND choices[2] IS DISTINCT FROM 'b'", [3]),
        ("CASE WHEN cost>=4 THEN cost::int ELSE -1 END*-1 < -4.5e0", [2]),
        ("item IN (" + ", ".join(map(str, range(2, 5000))) + ")", [1, 2]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_filter_picks_the_rows_that_it_names(sql, rows):
    assert matches(TABLE, sql).arg_true().to_list() == rows


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("item IN (SELECT item FROM read_csv('{file}'))", "subquery"),
        ("item IN (/* a */ FROM \"READ_CSV\" -- b\n ('{file}'))", "subquery"),
        ("text = $$'$$ OR EXISTS ((select 1 from '{file}')) --'", "subquery"),
        ("text = $a$'$a$ OR item IN (FROM read_csv('{file}')) --'", "stray"),
        ("lpad(text, 2000000000, 'x') = ''", "very long text"),
        ("rpad(text, 1000 * 1000 * 1000, 'x') = ''", "very long text"),
        ("repeat(repeat(text, 1000), 1000) = ''", "not a function that"),
        ("replace(" * 6 + "text" + ", '', 'abcdefghij')" * 6 + " = ''", "very long text"),
        ("printf('%2000000000d', cost) = ''", "not a function that"),
        ("cost IN (generate_series(1, 1e12))", "not a function that"),
        ("left(" * 30 + "text" + ", cost)" * 30 + " = ''", "nested too deeply"),
        ("read_csv('{file}') IS NULL", "not a function that"),
        ("lenght(text) > 3", "Did you mean 'length'"),
        ("replace(text, 'a', text) = ''", "very long text"),
        ("concat(" + "text, " * 1000 + "text) = ''", "operators"),
        ("cost" + " BETWEEN 0 AND 1" * 40, "nested too deeply"),
        ("(" * 5000 + "true" + ")" * 5000, "nested too deeply"),
        ("cost" + " - 1" * 50_000 + " > 0", "operators"),
        ("true" + " IS TRUE" * 50_000, "operators"),
        ("text = 'open", "never closed"),
    ],
    ids=lambda value: value[:40],
)
def test_what_is_not_a_bounded_expression_is_refused_before_polars_sees_it(sql, cause, tmp_path, monkeypatch):
    monkeypatch.delattr(pl, "sql_expr")
    for use in (columns_used, lambda sql: matches(TABLE, sql)):
        with pytest.raises(InputError, match=cause):
            use(sql.replace("{file}", str(tmp_path / "other.csv")))
