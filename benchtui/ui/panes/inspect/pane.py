"""The Inspect pane's behaviour, and the layout of its page."""

from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from benchtui.analysis.welfare import FRAMINGS
from benchtui.errors import InputError
from benchtui.ui import look
from benchtui.ui.item import cards, curves
from benchtui.ui.pane import Pane
from benchtui.ui.panes.inspect import ranking, sections
from benchtui.ui.panes.inspect.view import InspectView, build, rank_sentences
from benchtui.ui.session import Session
from benchtui.ui.state import State, Topic
from benchtui.ui.widgets.layout import beside, spread, wrap
from benchtui.ui.widgets.panel import TextPanel

GUTTER = 3
TWO_COLUMNS, THREE_COLUMNS = 72, 140  # the widths from which sections stand side by side

Section = Callable[[int], list[Text]]


class InspectPane(Pane[InspectView]):
    WATCHES = frozenset({"audit", "row"})
    WORKING = "Reading the item"
    KEYS_WAIT = True
    FOOTER = ("app.flag", "app.note")
    DEFAULT_CSS = """
    InspectPane #title { height: 1; padding: 0 1; }
    InspectPane #page { height: 1fr; padding: 0 0 0 1; }
    """

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self._title = TextPanel(self._draw_title, id="title")
        self.page = self.mover = TextPanel(self._draw_page, id="page")
        self._ranks: dict[str, str] = {}
        self._focus_axis, self._log = 0, False
        self._starts: list[int] = []  # the line on which each band of sections begins

    def compose(self) -> ComposeResult:
        yield from (self._title, self.page)

    def compute(self, state: State) -> InspectView:
        return build(state)

    def show(self, view: InspectView) -> None:
        self._ranks, self._log = {}, curves.suits_log(view.curves)
        self._focus_axis = curves.cheapest_index(view.curves)
        self.set_notices(view.notices)
        self.changed("marks")
        if self.session.state.row is None:
            self.session.select(view.row, chosen=False)
        self.follow("ranks", lambda: rank_sentences(view.audit, view.row), self._ranked, "Ranking the items")

    def _ranked(self, sentences: dict[str, str]) -> None:
        self._ranks = sentences
        self.page.show(keep_scroll=True)

    def activate(self) -> None:
        if self.view and self.view.row != self.session.state.row:
            self.view, self.page.top = None, 0  # the last item must not pass for the new one
        super().activate()

    def changed(self, topic: Topic) -> None:
        self._title.show()
        self.page.show(keep_scroll=True)

    def _draw_title(self, width: int, height: int) -> list[Text]:
        if not self.view:
            return []
        listing = self.session.listing
        position = listing.position(self.view.row) if listing else None
        place = f"{position + 1:,} of {len(listing.rows):,}" if listing and position is not None else ""
        return [spread(cards.title(self.view.record, width - len(place) - 2), Text(place, look.DIM), width)]

    def _draw_page(self, width: int, height: int) -> list[Text]:
        if not (view := self.view):
            return []
        width, tall = max(width - 1, 8), max(min(height * 3 // 8, 22), 11)
        across = 3 if width >= THREE_COLUMNS else 2 if width >= TWO_COLUMNS else 1
        marks, rank_key = self.session.state.marks.get(view.row), self.session.key("inspect.rank")

        def question(room: int) -> list[Text]:
            return cards.question(view.record, min(room, 110)) + cards.marks(marks, room)

        def standing(room: int) -> list[Text]:
            return cards.standing(view.record, view.shares if across == 3 else {}, room) + wrap(
                view.why, room
            )

        charts: list[Section] = [
            lambda room: curves.section(
                view.record,
                view.curves,
                room,
                tall,
                focus=self._focus_axis,
                log=self._log,
                rank=self._ranks.get("cost", ""),
            ),
            lambda room: sections.noise(view, self._ranks.get("sigma", ""), room, tall),
        ]
        spread_of_seeds: list[Section] = [] if view.seeds is None else [partial(sections.seeds, view, tall)]
        welfare: list[Section] = [partial(sections.framing, view, name, rank_key) for name in FRAMINGS]
        models: Section = partial(sections.models, view)
        layouts: dict[int, list[list[Section]]] = {
            3: [[question, standing], charts + spread_of_seeds, [*welfare, models]],
            2: [[lambda room: question(room) + standing(room)], charts, welfare, [*spread_of_seeds, models]],
            1: [[section] for section in (question, standing, *charts, *welfare, *spread_of_seeds, models)],
        }
        lines: list[Text] = [Text()] if across == 3 else []
        self._starts = []
        for band in layouts[across]:
            room = (width - GUTTER * (len(band) - 1)) // len(band)
            self._starts.append(len(lines) if self._starts else 0)
            lines += [*beside([section(room) for section in band], [room] * len(band), " " * GUTTER), Text()]
        return lines[:-1]

    def move(self, move: str) -> None:
        if move in ("left", "right"):
            self.action_next(1 if move == "right" else -1)
        else:
            super().move(move)

    def action_next(self, step: int = 1) -> None:
        assert self.view
        listing, row = self.session.listing, self.view.row
        position = listing.position(row) if listing else None
        if listing and position is not None:
            if 0 <= position + step < len(listing.rows):
                self.session.select(listing.rows[position + step])
        elif 0 <= row + step < self.view.audit.dataset.items.height:
            self.session.select(row + step)

    def action_previous(self) -> None:
        self.action_next(-1)

    def action_section(self) -> None:
        before = self.page.top
        self.page.top = next((start for start in self._starts if start > before), 0)
        self.page.redraw()
        if self.page.top == before:  # the page can scroll no further
            self.page.move("first")

    def action_axis(self) -> None:
        assert self.view
        if not any(len(curve.line) for curve in self.view.curves):
            raise InputError("Confidence bands need an effort panel; this item has no observed points.")
        self._focus_axis = (self._focus_axis + 1) % len(self.view.curves)
        self.page.show(keep_scroll=True)

    def action_scale(self) -> None:
        self._log = not self._log
        self.page.show(keep_scroll=True)

    def action_rank(self) -> None:
        assert self.view
        ranking.rank(self.session, self.view)

    def action_back(self) -> None:
        self.session.run(f"pane.{self.session.previous_pane}")
