"""Asks which column is which, when the sources do not say."""

import shlex
from collections.abc import Callable, Mapping

from rich.cells import cell_len
from rich.text import Text

from benchtui.errors import UnknownColumns
from benchtui.text import one_line
from benchtui.ui import look
from benchtui.ui.widgets.dialogs import Dialog, boxed
from benchtui.ui.widgets.layout import fit, hints, wrap

WIDEST_COLUMN = 24
_HOLDS = {"item": "each item's id", "model": "the model's name", "task": "the task's name"}


def as_options(chosen: Mapping[str, str]) -> str:
    """Write the command-line options that repeat a choice of columns."""
    return " ".join(f"--map {shlex.quote(f'{role}={column}')}" for role, column in chosen.items())


class ColumnChooser(Dialog):
    """Shows a table's first rows, and takes a column for each unknown role in turn."""

    def __init__(
        self,
        table: UnknownColumns,
        earlier: Mapping[str, str],
        refusal: str,
        chosen: Callable[[Mapping[str, str]], None],
        cancelled: Callable[[], None],
    ) -> None:
        """`earlier` holds the choices so far, and `refusal` says what was wrong with them, if anything."""
        self._table, self._refusal, self._chosen, self._cancelled = table, refusal, chosen, cancelled
        self._earlier = {role: column for role, column in earlier.items() if role not in table.roles}
        self._picked: dict[str, str] = {}
        self._widths = [
            min(max(cell_len(cell) for cell in cells), WIDEST_COLUMN)
            for cells in zip(table.columns, *table.rows, strict=True)
        ]
        self._cursor = self._first_free()

    @property
    def _roles(self) -> dict[str, str]:
        """The role of each column that has one so far."""
        return {column: role for role, column in {**self._table.known, **self._picked}.items()}

    def _first_free(self) -> int:
        return next((at for at, name in enumerate(self._table.columns) if name not in self._roles), 0)

    def press(self, key: str, move: str | None) -> None:
        last = len(self._table.columns) - 1
        steps = {"left": -1, "right": 1, "tab": 1, "shift+tab": -1, "first": -last, "last": last}
        if key == "enter":
            self._pick(self._table.columns[self._cursor])
        elif key in ("escape", "backspace") and self._picked:
            self._cursor = self._table.columns.index(self._picked.popitem()[1])
        elif key in ("escape", "q"):
            self.closed = True
            self._cancelled()
        else:
            self._cursor = max(0, min(self._cursor + steps.get(move or key, 0), last))

    def _pick(self, column: str) -> None:
        if column in self._picked.values():
            self._refusal = f"{column} is already the {self._roles[column]}. Choose another column."
            return
        self._picked[self._table.roles[len(self._picked)]] = column
        self._refusal, self._cursor = "", self._first_free()
        if len(self._picked) == len(self._table.roles):
            self.closed = True
            self._chosen(self._earlier | self._picked)

    def draw(self, width: int, height: int) -> list[Text]:
        inner, role = max(min(width - 4, 120), 4), self._table.roles[len(self._picked)]
        body = [*wrap(f"Which column holds {_HOLDS.get(role, f'the {role}')}?", inner, look.BOLD), Text()]
        refusal = [Text(), *wrap(f"✗ {self._refusal}", inner, look.BAD, most=5)] if self._refusal else []
        body += self._rows(inner)[: max(height - 4 - len(body) - len(refusal), 3)]
        keys = hints([("←→", "move"), ("Enter", "choose"), ("Esc", "back" if self._picked else "quit")])
        return boxed(f"The columns of {self._table.path.name}", body + refusal, keys, inner)

    def _rows(self, width: int) -> list[Text]:
        """Draw the roles, the header and the rows, scrolled sideways to the cursor."""
        table, roles, first = self._table, self._roles, 0
        widths = [
            max(size, len(roles.get(name, "")))
            for name, size in zip(table.columns, self._widths, strict=True)
        ]
        while first < self._cursor and sum(size + 2 for size in widths[first : self._cursor + 1]) > width:
            first += 1
        grid = [[roles.get(name, "") for name in table.columns], table.columns, *table.rows]
        lines = []
        for number, cells in enumerate(grid):
            line = Text()
            for at in range(first, min(first + width, len(widths))):
                style = (look.GOOD, look.BOLD, look.PLAIN)[min(number, 2)]
                if at == self._cursor and number:
                    style = look.CURSOR if number == 1 else look.ACCENT
                line.append(fit(one_line(cells[at]), widths[at]), style).append("  ")
            line.rstrip()
            lines.append(line)
        return lines
