import polars as pl
import pytest

from benchtui.benchmark.dataset import Dataset
from benchtui.store.store import Store


@pytest.fixture
def dataset(tmp_path):
    """Rows 0 to 4 are task a's items 0 to 4, and rows 5 to 9 are task b's."""
    tasks, items = ["a"] * 5 + ["b"] * 5, [str(n % 5) for n in range(10)]
    frame = pl.DataFrame(
        {"task": tasks, "item": items, "family": tasks, "text": [f"Q{n}" for n in range(10)]}
    )
    return Dataset(frame, sources=(str(tmp_path / "bench.csv"),))


@pytest.fixture
def bench(dataset, tmp_path):
    """Opens one more workbench on the same file."""
    return lambda author="ana", on=dataset: Store(on, tmp_path / "audit.db", author)
