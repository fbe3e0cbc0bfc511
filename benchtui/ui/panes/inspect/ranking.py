"""Ranking an item's activities from the keyboard, under the analyst's own name."""

from benchtui.analysis.welfare import FRAMINGS
from benchtui.audit.items.columns import formatted
from benchtui.store.rankings import MOST_RANKED
from benchtui.store.store import Store
from benchtui.ui.item import cards
from benchtui.ui.panes.inspect.view import InspectView
from benchtui.ui.session import Session
from benchtui.ui.widgets.dialogs import Checklist, Choice, Option, Prompt

_QUESTIONS = {
    "automation": "Which work would an AI that is good at this item do better on its own?",
    "augmentation": "Which work would a person do better, helped by an AI that is good at this item?",
}


def rank(session: Session, view: InspectView) -> None:
    def detail(perspective: str) -> str:
        score = formatted("welfare", view.record[f"welfare_{FRAMINGS[perspective]}"])
        return f"now {score}" if score else "not ranked yet"

    options = [Option(perspective, perspective, detail(perspective)) for perspective in FRAMINGS]
    session.ask(
        Choice(f"Rank {cards.name(view.record)} for", options, lambda chosen: _pick(session, view, chosen))
    )


def _pick(session: Session, view: InspectView, perspective: str) -> None:
    """Ask for a ranking, starting from the one in use. Scores are left out, so they cannot steer it."""
    before = [] if view.rankings is None else view.rankings.filter(perspective=perspective).rows(named=True)
    ranked = before[0]["ranked_gwa_ids"] if before else []
    picked = [name for name in dict.fromkeys(ranked) if name in view.activities]

    def explain(ids: list[str]) -> None:
        if ids:
            hint = f"Optional. Enter saves the ranking as {session.store.author}'s, and puts it into use."
            session.ask(
                Prompt("Rationale", lambda why: _save(session, view.row, perspective, ids, why), hint=hint)
            )
        else:
            _save(session, view.row, perspective, [], "")

    text = (
        f"{_QUESTIONS[perspective]} Pick up to {MOST_RANKED}, the most relevant first; none withdraws yours."
    )
    options = [Option(name, activity["name"] or name) for name, activity in view.activities.items()]
    title = f"{cards.name(view.record)}: {perspective}"
    session.ask(Checklist(title, options, explain, picked=picked[:MOST_RANKED], most=MOST_RANKED, text=text))


def _save(session: Session, row: int, perspective: str, ids: list[str], rationale: str) -> None:
    # The two edits are ordered so that no undo leaves the policy naming a rater who has no rankings.
    def give(store: Store) -> str:
        store.rank(row, perspective, ids, rationale)
        policy = store.policy()
        others = [judge for judge in policy.judges or store.dataset.judges[:1] if judge != store.author]
        store.set_policy(policy.replace(judges=(store.author, *others)))
        return f"Saved as {store.author}'s ranking, which now comes before any other rater's."

    def withdraw(store: Store) -> str:
        own = store.rankings().drop_nulls("row").filter(rater=store.author)
        if own.filter(row=row, perspective=perspective).is_empty():
            return "You have no ranking of this item to withdraw."
        if own.height == 1 and store.author not in store.dataset.judges:
            policy = store.policy()
            store.set_policy(
                policy.replace(judges=[judge for judge in policy.judges if judge != store.author])
            )
        store.rank(row, perspective, [])
        return "Withdrew your ranking."

    session.save(give if ids else withdraw, session.notify)
