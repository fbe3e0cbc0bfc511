import polars as pl
import pytest


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def bring(run, logs, out, tmp_path):
    """Import `logs` into `out`, with the text of a runs table if one is given."""

    def bring(*options, runs=None, status=0):
        if runs:
            (tmp_path / "table.csv").write_text(runs)
            options = (*options, "--runs", tmp_path / "table.csv")
        outcome = run("import", logs, "-o", out, *options)
        assert outcome.status == status, outcome.err
        return outcome

    return bring


@pytest.fixture
def table(out):
    """Columns of an imported table: a list of values for one, of rows for several."""

    def table(name, *columns):
        frame = pl.read_parquet(out / f"{name}.parquet").select(columns)
        return frame.rows() if len(columns) > 1 else frame.to_series().to_list()

    return table
