"""Three lists, each opening from the one before: models, reversals and drivers."""

from dataclasses import dataclass

import polars as pl
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from benchtui.api import Audit
from benchtui.audit.ranks.gates import Standing, standing
from benchtui.audit.ranks.leaderboard import Leaderboard, leaderboard
from benchtui.audit.ranks.reversal import Explanation, explain_reversal
from benchtui.audit.ranks.uncertainty import FIRM, Uncertainty, paired_tests, uncertainty
from benchtui.audit.weights.total_noise import TotalNoise, total_score_noise
from benchtui.dataset import PRIMITIVE_COLUMNS, TEXT_COLUMNS, Floats
from benchtui.errors import InputError
from benchtui.notice import Notice
from benchtui.present.ranks.summary import with_core_warnings
from benchtui.text import counted
from benchtui.ui import look
from benchtui.ui.pane import Missing, Pane
from benchtui.ui.panes.ranks import tables
from benchtui.ui.panes.ranks.cells import NO_SCORES
from benchtui.ui.panes.ranks.slope import SlopeTable
from benchtui.ui.state import State
from benchtui.ui.widgets.dialogs import Choice, Option
from benchtui.ui.widgets.layout import clip, heading
from benchtui.ui.widgets.panel import TextPanel
from benchtui.ui.widgets.table import FrameTable

ROOMY = (130, 32)  # from this size, all three lists are on screen at once
MODELS, REVERSALS, DRIVERS = range(3)


@dataclass(frozen=True)
class View:
    audit: Audit
    board: Leaderboard
    gates: Standing
    notices: list[Notice]


class RanksPane(Pane[View]):
    DEFAULT_CSS = """
    RanksPane { padding-left: 1; }
    RanksPane #caption, RanksPane #pairs-title { height: 1; }
    RanksPane #below, RanksPane #reversals, RanksPane #drivers { height: 1fr; }
    RanksPane #pairs, RanksPane #detail { width: 1fr; }
    RanksPane #pairs { margin-right: 1; }
    RanksPane #account { height: 5; }
    """
    FOOTER = ("pane.evidence",)
    WORKING = "Ranking"

    def compose(self) -> ComposeResult:
        self._level = MODELS
        self._only: int | None = None  # the model whose reversals are listed
        self._forget_follow_ups()
        self.caption = TextPanel(self._draw_caption, id="caption")
        self.pairs_title = TextPanel(self._draw_pairs_title, id="pairs-title")
        self.account = TextPanel(self._draw_account, id="account")
        self.models = SlopeTable(id="models")
        self.reversals = FrameTable(lambda _: self._explain(), id="reversals")
        self.reversals.empty = (
            "No pair of models swaps places under these weights. Try another rule, risk or way with missing "
            f"values in Weights ({self.session.key('pane.weights')}), or see what would flip a pair "
            f"in Evidence ({self.session.key('pane.evidence')})."
        )
        self.drivers = FrameTable(id="drivers")
        self.drivers.empty = ""
        self.pairs = Vertical(self.pairs_title, self.reversals, id="pairs")
        self.detail = Vertical(self.account, self.drivers, id="detail")
        yield from (self.caption, self.models, Horizontal(self.pairs, self.detail, id="below"))

    def _forget_follow_ups(self) -> None:
        self._spread: Uncertainty | None = None
        self._holm: Floats | None = None
        self._noise: TotalNoise | None = None
        self._why: Explanation | None = None

    def compute(self, state: State) -> View:
        audit = state.audit
        if audit.dataset.scores is None:
            raise Missing("No model scores", NO_SCORES)
        board = leaderboard(audit)
        return View(audit, board, standing(audit), with_core_warnings(audit, board.notices))

    def show(self, view: View) -> None:
        self._forget_follow_ups()
        self.set_notices(view.notices)
        self.models.slopes = tables.slopes(view.board)
        self._fill()
        self._explain()
        self.follow("intervals", lambda: uncertainty(view.audit), self._resampled, "Resampling")
        self.follow(
            "seeds", lambda: total_score_noise(view.audit), self._seeds_read, "Reading the seed panel"
        )

    def _resampled(self, spread: Uncertainty) -> None:
        assert self.view is not None
        audit, self._spread = self.view.audit, spread
        self.set_notices([*self.view.notices, *spread.notices])
        self._fill()
        if len(self.view.board.reversals):
            self.follow("tests", lambda: paired_tests(audit).p_holm, self._tested, "Testing the gaps")

    def _tested(self, holm: Floats) -> None:
        self._holm = holm
        self.account.show()

    def _seeds_read(self, noise: TotalNoise | None) -> None:
        self._noise = noise
        self._arrange()

    def _explain(self) -> None:
        """Describe the reversal under the cursor."""

        def explained(why: Explanation) -> None:
            self._why = why
            self.drivers.show(why.drivers, tables.driver_columns(), cursor=0)
            self.account.show()

        view, pair, self._why = self.view, self.reversals.record, None
        self.drivers.show(pl.DataFrame(), [])
        self.account.show()
        self._arrange()
        if view and pair:
            self.follow("why", lambda: explain_reversal(view.audit, pair["was"], pair["now"]), explained)

    def _fill(self) -> None:
        if (view := self.view) is None:
            return
        board = view.board
        columns = tables.model_columns(board, view.gates, self._spread, self.app.size.width)
        self.models.frozen = 2
        self.models.show(pl.DataFrame({"model": board.order}), columns)
        self.reversals.show(
            tables.reversal_frame(board, self._only), tables.reversal_columns(board, self._spread)
        )
        if not self.reversals.count:
            self._level = MODELS
        self._arrange()

    def on_resize(self) -> None:
        self._fill()

    def _arrange(self) -> None:
        """Show the lists that fit, and light the one that the keys move."""
        if (view := self.view) is None:
            return
        width, height = self.app.size.width, self.app.size.height - 3
        roomy = width >= ROOMY[0] and height >= ROOMY[1]
        deep = self._level == DRIVERS
        self.models.display = self.caption.display = self.pairs.display = roomy or not deep
        self.detail.display = deep or (roomy and bool(self.reversals.count))
        self.caption.styles.height = captions = 1 + bool(self._noise)
        below = 14 if roomy and self.reversals.count else (min(self.reversals.count, 6) or 4) + 2
        self.models.styles.height = max(min(len(view.board.models) + 2, height - captions - below), 3)
        lists = (self.models, self.reversals, self.drivers)
        self.mover = lists[self._level]
        self.models.lit = []
        if self._level != MODELS and (pair := self.reversals.record):
            order = view.board.order.tolist()
            self.models.lit = [order.index(pair["now"]), order.index(pair["was"])]
            self.models.cursor = self.models.lit[0]
        for table in lists:
            table.set_active(table is self.mover)
        self.caption.show()
        self.pairs_title.show()

    def _draw_caption(self, width: int, height: int) -> list[Text]:
        if (view := self.view) is None:
            return []
        board, policy = view.board, view.audit.policy
        scope = (
            f"{board.items:,} of {board.scored_items:,}"
            if board.items < board.scored_items
            else f"{board.items:,}"
        )
        aggregate = "" if policy.composite.aggregate == "mean" else f", {policy.composite.aggregate}"
        aside = f"{scope} scored items{aggregate}; intervals resample by {policy.resample}"
        lines = [heading(counted(len(board.models), "model"), width, aside)]
        if noise := self._noise:
            moves = f"±{noise.uniform:.4f} uniform, ±{noise.weighted:.4f} weighted"
            lines.append(clip(Text(f"SD of the panel's total by {noise.repeat}: {moves}", look.DIM), width))
        return lines

    def _draw_pairs_title(self, width: int, height: int) -> list[Text]:
        if (view := self.view) is None:
            return []
        aside = f"{self._spread.verdicts.count(FIRM):,} firm" if self._spread and self.reversals.count else ""
        if self._only is not None:
            aside = f"{self.reversals.count:,} with {view.board.models[self._only]}"
        return [heading(counted(len(view.board.reversals), "reversal"), width, aside)]

    def _draw_account(self, width: int, height: int) -> list[Text]:
        pair = self.reversals.record
        if self._why is None or pair is None:
            return []
        holm = None if self._holm is None else float(self._holm[pair["was"], pair["now"]])
        return tables.account(self._why, holm, width)

    def _go(self, level: int, only: int | None) -> None:
        self._level, relisted, self._only = level, only != self._only, only
        if relisted:
            self.reversals.cursor = 0
        self._fill()
        if relisted:
            self._explain()

    def action_open(self) -> None:
        assert self.view is not None
        if self._level == MODELS and (record := self.models.record):
            if record["model"] not in self.view.board.reversals:
                name, key = self.view.board.models[record["model"]], self.session.key("ranks.focus")
                others = f" {key} goes to the others' reversals." if self.reversals.count else ""
                raise InputError(f"{name} swaps places with no model.{others}")
            self._go(REVERSALS, record["model"])
        elif self._level == REVERSALS:
            self._go(DRIVERS, self._only)
        elif record := self.drivers.record:
            self.session.go_to_item(record["row"])

    def action_focus(self) -> None:
        level = (self._level + 1) % 3
        self._go(level, None if level == MODELS else self._only)

    def action_back(self) -> None:
        if not self.session.jobs.cancel_slow() and self._level != MODELS:
            self._go(self._level - 1, None if self._level == REVERSALS else self._only)

    def action_find(self) -> None:
        assert self.view is not None
        board = self.view.board

        def jump(line: int) -> None:
            self._go(MODELS, None)
            self.models.go_to(line)

        options = [Option(line, board.models[model]) for line, model in enumerate(board.order)]
        self.session.ask(Choice("Find a model", options, jump, search=True))

    def action_drivers(self) -> None:
        if self._why is None or self._why.drivers.is_empty():
            raise InputError("There is no reversal with driving items under the cursor.")
        self.session.show_items(
            self._why.drivers["row"], f"drivers of {self._why.second} over {self._why.first}"
        )

    def action_resample(self) -> None:
        session, schema = self.session, self.session.audit.dataset.items.schema
        ours = {"item", "task", *TEXT_COLUMNS, *PRIMITIVE_COLUMNS}
        clusters = [
            name
            for name, kind in schema.items()
            if name not in ours and not (kind.is_nested() or kind.is_float())
        ]
        options = [Option("item", "item", "each item by itself"), Option("task", "task", "whole tasks")]
        options += [Option(name, name, "whole clusters of this column") for name in clusters]

        def chosen(unit: str) -> None:
            session.edit_policy(session.policy.replace(resample=unit))

        session.ask(Choice("Resample by", options, chosen, current=session.policy.resample))
