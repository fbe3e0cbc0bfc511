"""Many files of answers read as one table give what they give one by one."""

import pytest

from benchtui.errors import InputError
from benchtui.sources import decode
from tests.sources.results import means, said

HEADER = "question,answer,gpt-4,llama-7b\n"
FILES = {f"f/task{n}.csv": f'{HEADER}"Who,\nat {n}?",A,A,B\n\nWhich?,B,{"AB"[n % 2]},B' for n in range(8)}


@pytest.mark.parametrize(
    ("last", "is_one"),
    [("", True), ("\r\n", True), ("\nTotal,,1,1\n", False), ("\nWhy?,A,A\n", False)],
    ids=["plain", "line ends", "a summary row", "a short row"],
)
def test_together_or_apart_they_give_the_same(opened, monkeypatch, last, is_one):
    files = FILES | {"f/task3.csv": FILES["f/task3.csv"] + last}
    together = opened(files, ["f"])
    monkeypatch.setattr(decode, "_MANY_FILES", 99)
    apart = opened(files, ["f"])
    assert together.items.equals(apart.items) and means(together) == means(apart)
    assert ("2 models by 16 items" in said(together, "read")) == is_one


def test_a_fault_is_blamed_on_its_own_file(opened):
    with pytest.raises(InputError, match=r"task5\.csv, line 2: 5 cells"):
        opened(FILES | {"f/task5.csv": HEADER + "Who?,A,A,B,C\n"}, ["f"])
