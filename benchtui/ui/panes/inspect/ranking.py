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
    """Save a ranking, or withdraw it, as one step with the change of judges that goes with it."""

    def work(store: Store) -> str:
        policy, author = store.policy(), store.author
        own = store.rankings().drop_nulls("row").filter(rater=author)
        if not ids and own.filter(row=row, perspective=perspective).is_empty():
            return "You have no ranking of this item to withdraw."
        judges = policy.judges
        if ids:
            judges = (author, *(judge for judge in judges or store.dataset.judges[:1] if judge != author))
        elif own.height == 1 and author not in store.dataset.judges:
            judges = tuple(judge for judge in judges if judge != author)
        store.together(
            summary,
            lambda: (
                store.rank(row, perspective, ids, rationale),
                store.set_policy(policy.replace(judges=judges)),
            ),
        )
        return (
            f"Saved as {author}'s ranking, which now comes before any other rater's."
            if ids
            else "Withdrew your ranking."
        )

    summary = f"rank {session.state.name(row)} for {perspective}"
    session.save(work, session.notify)
