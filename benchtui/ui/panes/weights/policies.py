"""Saving, opening and comparing whole policies."""

from collections.abc import Callable, Iterator
from itertools import islice

from rich.text import Text

from benchtui.audit.weights.rules import PLAIN
from benchtui.errors import InputError
from benchtui.files import user_path
from benchtui.policy.changes import describe_change, differences, shown
from benchtui.policy.model import Policy
from benchtui.store.policy_files import names_a_file, policy_with_decisions, read_policy_file, write_policy
from benchtui.text import counted, model_names, percent, score
from benchtui.ui import look
from benchtui.ui.panes.ranks.cells import movement
from benchtui.ui.panes.weights.results import MOST_GROUPS, Results, compute_results
from benchtui.ui.session import Session
from benchtui.ui.widgets.dialogs import Choice, Confirm, Option, Prompt, Reader
from benchtui.ui.widgets.layout import fit, heading

MOST_DIFFERENCES = 15


def save(session: Session) -> None:
    policy, decisions, items = session.policy, session.audit.decisions, session.audit.dataset.items

    def submit(name: str) -> None:
        if not name:
            raise InputError("Type a name, or a file name that ends in .toml.")
        to_file = names_a_file(name)

        def write() -> None:
            if to_file:
                path = user_path(name)
                session.consult(
                    lambda _: write_policy(path, policy_with_decisions(policy, decisions, items), items),
                    lambda _: session.notify(f"Wrote {name}."),
                )
            else:
                said = f"Saved as {name}. Scripts can use it with --policy."
                session.save(lambda store: store.save_policy(name, policy), lambda _: session.notify(said))

        def ask_first(exists: bool) -> None:
            if exists:
                session.ask(Confirm(f"{name} exists. Replace it?", write))
            else:
                write()

        session.consult(
            lambda store: _is_file(name) if to_file else name in store.named_policies(), ask_first
        )

    hint = "A name keeps it with this audit. One that ends in .toml writes a file."
    session.ask(Prompt("Save the policy as", submit, hint=hint))


def _is_file(name: str) -> bool:
    try:
        return user_path(name).exists()
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot use the path {name}: {error}. Type another.") from None


def _pick(session: Session, title: str, then: Callable[[str, Policy], None]) -> None:
    """Asks for a saved policy, the defaults or a file."""
    known = [*session.store.named_policies().items(), ("the defaults", Policy())]

    def read(name: str) -> None:
        def opened(found: tuple[Policy, str]) -> None:
            policy, warning = found
            if warning:
                session.ask(Confirm(f"{name}: {warning} Go on?", lambda: then(name, policy)))
            else:
                then(name, policy)

        session.consult(lambda store: read_policy_file(name).followed(store.dataset), opened)

    def chosen(index: int) -> None:
        if index < len(known):
            then(*known[index])
        else:
            session.ask(Prompt("Policy file", read, hint="The path of a TOML file."))

    options = [
        Option(index, name, describe_change(session.policy, policy) or "the same as now")
        for index, (name, policy) in enumerate(known)
    ]
    session.ask(Choice(title, [*options, Option(len(known), "a TOML file…")], chosen))


def switch(session: Session) -> None:
    _pick(session, "Open a policy", lambda name, policy: session.edit_policy(policy, f"Now using {name}."))


def forget(session: Session) -> None:
    def delete(name: str) -> None:
        session.save(lambda store: store.delete_policy(name), lambda _: session.notify(f"Deleted {name}."))

    if not (names := list(session.store.named_policies())):
        raise InputError("No policy has been saved under a name.")
    session.ask(Choice("Delete a saved policy", [Option(name, name) for name in names], delete))


def compare(session: Session) -> None:
    def against(name: str, policy: Policy) -> None:
        audit = session.audit

        def work() -> tuple[list[Text], Results, Results]:
            changes = differences(policy, audit.policy)
            listed = [Text(f"{key}: {shown(a)} → {shown(b)}") for key, a, b in changes[:MOST_DIFFERENCES]]
            if len(changes) > len(listed):
                listed.append(Text(f"and {len(changes) - len(listed):,} more", look.DIM))
            return listed, compute_results(audit.with_policy(policy)), compute_results(audit)

        def done(found: tuple[list[Text], Results, Results]) -> None:
            session.ask(Reader(f"{name} → now", lambda width: _comparison(*found, min(width, 84))))

        session.prepare(work, done, "Comparing")

    _pick(session, "Compare with", against)


def _comparison(changes: list[Text], then: Results, now: Results, width: int) -> Iterator[Text]:
    def line(label: str, before: str, after: str, end: Text | None = None) -> Text:
        return Text.assemble(
            fit(label, width - 30), (f"{before:>10} → ", look.DIM), f"{after:>10} ", end or ""
        )

    yield heading("Settings", width)
    yield from changes or [Text("The same.")]
    a, b = then.summary, now.summary
    yield heading("Weights", width)
    yield line("items with a weight", f"{a.items:,}", f"{b.items:,}")
    yield line("equal items that they count like", f"{a.effective_items:,.1f}", f"{b.effective_items:,.1f}")
    for name in dict.fromkeys([*then.uses, *now.uses]):
        before, after = (percent(each.measured_share[name]) for each in (a, b))
        yield line(f"weight on measured {PLAIN[name]}", before, after)
    if not isinstance(then.standings, str) and not isinstance(now.standings, str):
        old, new = then.standings.board, now.standings.board
        moved = int((old.rank_weighted != new.rank_weighted).sum())
        yield heading("Leaderboard", width, f"{counted(moved, 'model')} in another place")
        names = model_names(new.models, width - 34)
        for model in new.order:
            shift = Text(*movement(old.rank_weighted[model], new.rank_weighted[model]))
            label = f"{new.rank_weighted[model] or '':>3} {names[model]}"
            yield line(label, score(old.weighted[model]), score(new.weighted[model]), shift)
    if now.shares and then.grouping == now.grouping:
        yield heading(f"Share of the score, by {now.grouping}", width)
        for name, (_, share) in islice(now.shares.items(), MOST_GROUPS):
            yield line(name, percent(then.shares.get(name, (0, 0))[1]), percent(share))
