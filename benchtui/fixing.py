"""Saving corrections: the one way from the workbench, `benchtui fix` and `Audit.fix` to the store."""

from collections import defaultdict
from collections.abc import Mapping

from benchtui.audit.mending import Corrections, fault_of, in_words
from benchtui.benchmark.dataset import KEY
from benchtui.store.corrections import correction_text
from benchtui.store.database import Edit
from benchtui.store.store import Store
from benchtui.text import counted, one_line


def save_corrections(
    store: Store, made: Corrections, reasons: Mapping[int, str] = {}, via: Mapping[int, str | None] = {}
) -> Edit | None:
    """Flag and correct the items as one step, under the reviewer's name. One that is restored is unmarked."""
    alike: dict[tuple[str, str, str | None], list[int]] = defaultdict(list)
    for row, correction in made.items():
        alike[correction_text(correction), reasons.get(row) or in_words(correction), via.get(row)].append(row)

    def save() -> None:
        for (_, reason, queue), rows in alike.items():
            if (correction := made[rows[0]]) is None:
                store.mark(rows, "")
            else:
                store.correct(rows, correction, reason, fault_of(correction), queue)

    names = store.dataset.items.select(KEY)[list(made)[:1]].rows()
    what = one_line(" ".join(names[0])) if len(made) == 1 else counted(len(made), "item")
    return store.together(f"correct {what}", save) if made else None
