"""Asks which column is which, when the sources do not say."""

from collections.abc import Callable

from rich.cells import cell_len
from rich.text import Text

from benchtui.errors import UnknownColumns
from benchtui.text import one_line
from benchtui.ui import look
from benchtui.ui.shell.chosen_options import Chosen
from benchtui.ui.widgets.dialogs import Dialog, Prompt, boxed
from benchtui.ui.widgets.layout import fit, hints, wrap

WIDEST_COLUMN = 24
#: The roles that can be given by pointing. Any other is typed.
_HOLDS = {
    "item": "each item's id",
    "score": "the score",
    "model": "the model's name",
    "task": "the task's name",
    "seed": "the trial's number",
    "text": "the question",
    "choices": "the options",
    "answer": "the key",
    "response": "the model's response",
}
_EXAMPLE = "As on the command line: --map header=none --map keys_from=1 --recode null=0"


class ColumnChooser(Dialog):
    """Shows a table's first rows, and takes a place for each unknown role in turn."""

    def __init__(
        self,
        table: UnknownColumns,
        earlier: Chosen,
        refusal: str,
        chosen: Callable[[Chosen], None],
        cancelled: Callable[[], None],
    ) -> None:
        """`earlier` holds the choices so far, and `refusal` says what was wrong with them, if anything."""
        self._table, self._refusal, self._chosen, self._cancelled = table, refusal, chosen, cancelled
        self._earlier = earlier.without(*table.roles)
        cells = {name: [row[at] for row in table.rows] for at, name in enumerate(table.columns)}
        self._cells = cells | dict(table.other_places)
        self._names = list(self._cells)
        self._picked: dict[str, list[str]] = {}
        self._marked: list[str] = []
        self._prompt: Prompt | None = None
        self._ask(table.roles[0])

    @property
    def _roles(self) -> dict[str, str]:
        """The role of each column that has one so far."""
        known = {column: role for role, column in self._table.known.items() if role not in self._picked}
        return known | {name: role for role, names in self._picked.items() for name in names}

    def _ask(self, role: str) -> None:
        free = next((name for name in self._names if name not in self._roles), self._names[0])
        suggested = self._table.suggested.get(role)
        self._role, self._marked = role, []
        self._cursor = self._names.index(suggested if suggested in self._names else free)

    def press(self, key: str, move: str | None) -> None:
        last, name = len(self._names) - 1, self._names[self._cursor]
        steps = {"left": -1, "right": 1, "tab": 1, "shift+tab": -1, "first": -last, "last": last}
        if self._prompt:
            self._prompt.press(key, move)
            self._prompt = None if self._prompt.closed else self._prompt
        elif key == "enter":
            self._pick(self._marked or [name])
        elif key == "space":
            self._marked = [own for own in (*self._marked, name) if own != name or name not in self._marked]
        elif key == "e":
            so_far = self._so_far().as_options()
            self._prompt = Prompt("Options", self._typed, f"{so_far} --map ".lstrip(), hint=_EXAMPLE)
        elif (move or key) in ("up", "down"):
            roles = list(dict.fromkeys((*self._table.roles, *_HOLDS)))
            self._role = roles[
                (roles.index(self._role) + (1 if (move or key) == "down" else -1)) % len(roles)
            ]
        elif key in ("escape", "backspace") and self._picked:
            role, names = self._picked.popitem()
            self._role, self._marked, self._cursor = role, [], self._names.index(names[0])
        elif key in ("escape", "q"):
            self.closed = True
            self._cancelled()
        else:
            self._cursor = max(0, min(self._cursor + steps.get(move or key, 0), last))

    def paste(self, text: str) -> None:
        if self._prompt:
            self._prompt.paste(text)

    def _so_far(self) -> Chosen:
        def place(names: list[str]) -> str:
            is_spelt = len(names) == 1
            return ",".join(f'"{n}"' if "," in n and not is_spelt else n for n in names)

        return self._earlier.mapped({role: place(names) for role, names in self._picked.items()})

    def _typed(self, text: str) -> None:
        self._finish(Chosen.parse(text.removesuffix("--map")))

    def _finish(self, chosen: Chosen) -> None:
        self.closed = True
        self._chosen(chosen)

    def _pick(self, names: list[str]) -> None:
        taken = {name: role for role, own in self._picked.items() for name in own if role != self._role}
        # A question may be its own id, and the right answer may be one of the options.
        may_share = [{"item", "text"}, {"choices", "answer"}]
        for name in (name for name in names if name in taken and {taken[name], self._role} not in may_share):
            self._refusal = f"{name} is already the {taken[name]}. Choose another column."
            return
        self._picked[self._role], self._refusal = names, ""
        has_results = self._picked.keys() & {"response", "choices", "answer"}
        left = [role for role in self._table.roles if role not in self._picked]
        if left and not (left == ["score"] and has_results and self._role == "item"):
            self._ask(left[0])
        else:
            self._finish(self._so_far())

    def draw(self, width: int, height: int) -> list[Text]:
        inner, holds = max(min(width - 4, 120), 4), _HOLDS.get(self._role, f"the {self._role}")
        body = [*wrap(f"Which column holds {holds}?", inner, look.BOLD), Text()]
        foot = [Text(), *wrap(f"✗ {self._refusal}", inner, look.BAD, most=5)] if self._refusal else []
        if self._prompt:
            foot = [Text(), *self._prompt.draw(inner, height)]
        body += self._rows(inner)[: max(height - 4 - len(body) - len(foot), 3)]
        keys = [("←→", "move"), ("↑↓", "role"), ("Space", "several"), ("Enter", "choose"), ("e", "type")]
        keys = [("Enter", "open")] if self._prompt else keys
        keys.append(("Esc", "back" if self._picked or self._prompt else "quit"))
        return boxed(f"The columns of {self._table.path.name}", body + foot, hints(keys), inner)

    def _rows(self, width: int) -> list[Text]:
        """Draw the roles, the header and the rows, scrolled sideways to the cursor."""
        above = self._roles | {name: f"✓ {at}" for at, name in enumerate(self._marked, 1)}
        grid = [[above.get(name, ""), name, *cells] for name, cells in self._cells.items()]
        widths = [min(max(map(cell_len, cells)), WIDEST_COLUMN) for cells in grid]
        first = 0
        while first < self._cursor and sum(size + 2 for size in widths[first : self._cursor + 1]) > width:
            first += 1
        lines = []
        for number in range(len(grid[0])):
            line = Text()
            for at in range(first, min(first + width, len(widths))):
                style = (look.GOOD, look.BOLD, look.PLAIN)[min(number, 2)]
                if at == self._cursor and number:
                    style = look.CURSOR if number == 1 else look.ACCENT
                line.append(fit(one_line(grid[at][number]), widths[at]), style).append("  ")
            line.rstrip()
            lines.append(line)
        return lines
