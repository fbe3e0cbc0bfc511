"""The sources and options that commands share, and the audit that they open.

Importing this loads neither Polars nor NumPy, so the workbench can paint while they load.
"""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, fields
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from benchtui.cli.account import account, tell, wrapped
from benchtui.cli.groups import POLICY, READING, SAVED_WORK, Command, shared_option
from benchtui.cli.policy_options import as_typed, changed, pairs, policy_options, take_changes
from benchtui.errors import InputError
from benchtui.policy.record import ITEMS, SCORES

if TYPE_CHECKING:
    from benchtui.api import Audit
    from benchtui.benchmark.dataset import Dataset
    from benchtui.store.store import Store


@dataclass(frozen=True)
class Options:
    sources: tuple[str, ...] = ()
    policy: str | None = None
    db: Path | None = None
    original: bool = False
    from_workbench: bool = False
    select: Mapping[str, str] = field(default_factory=dict)
    mapping: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    samples: str | None = None
    recode: Mapping[str, str] = field(default_factory=dict)
    #: The policy's fields that options set.
    changes: Mapping[str, Any] = field(default_factory=dict)

    def reading(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _READING_FIELDS}

    def reading_arguments(self) -> list[str]:
        """The options that say how to read the sources, as words of a command line. Join them with shlex."""
        paired = {"--select": self.select, "--map": self.mapping, "--recode": self.recode}
        words = [(flag, f"{name}={value}") for flag, given in paired.items() for name, value in given.items()]
        words += [
            (flag, value)
            for flag, value in {"--encoding": self.encoding, "--samples": self.samples}.items()
            if value
        ]
        return [word for pair in words for word in pair]


def path_option(*names: str, metavar: str, help: str, required: bool = False) -> Callable[[Command], Command]:
    return click.option(
        *names, type=click.Path(path_type=Path), metavar=metavar, help=help, required=required
    )


encoding_option = shared_option(
    READING,
    "--encoding",
    metavar="NAME",
    help="The encoding of your text files, such as cp1251 or shift_jis. UTF-8, UTF-16 and Windows-1252 "
    "are detected without it.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would change, and save nothing.")
link_option = click.option(
    "--link",
    is_flag=True,
    help="Leave the sources where they are, and keep only their paths. For large logs.",
)
_SOURCE_OPTIONS = (
    click.argument("sources", nargs=-1, metavar="[SOURCE]..."),
    shared_option(
        READING,
        "--select",
        multiple=True,
        callback=pairs,
        metavar="COLUMN=VALUE",
        help="Pick one condition from a table that holds several. Repeatable.",
    ),
    shared_option(
        READING,
        "--map",
        "mapping",
        multiple=True,
        callback=pairs,
        metavar="ROLE=COLUMN",
        help="Say where the score, item, model and so on are: a column, several (A,B,C), a path inside one "
        "(metrics.acc), @row, @file or @folder. Also header=none and keys_from=1. Repeatable.",
    ),
    shared_option(
        READING,
        "--samples",
        metavar="mean|pass@K|pass^K",
        help="How several samples of an item become its score: their mean (the default), the chance that any "
        "of K passes, or that all K do.",
    ),
    shared_option(
        READING,
        "--recode",
        multiple=True,
        callback=pairs,
        metavar="VALUE=SCORE",
        help="Give a score to a word of your own, as in good=1, or say that a value marks a missing score, "
        "as in -1=missing. Repeatable.",
    ),
    encoding_option,
)
_STORE_OPTIONS = (
    shared_option(
        SAVED_WORK,
        "--db",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="The file of decisions, notes and policies. Default: the project's, or these sources', which "
        "`benchtui reviews` names.",
    ),
    shared_option(
        SAVED_WORK,
        "--from-workbench",
        is_flag=True,
        help="Fail if no work is saved for these sources, rather than go on without.",
    ),
)
_ORIGINAL = shared_option(
    SAVED_WORK, "--original", is_flag=True, help="Leave out the saved corrections and exclusions."
)
_POLICY = shared_option(
    POLICY,
    "--policy",
    metavar="NAME|FILE",
    help="A saved policy, a TOML file or `default`, in place of the workbench's. Other options change it.",
)
_READING_FIELDS = ("select", "mapping", "encoding", "samples", "recode")

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _gathering(*shared: Decorator) -> Decorator:
    """Adds SOURCE, the reading options and these. The command gets them as one argument, `options`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def gathered(**given: Any) -> Any:
            changes = take_changes(given) if _POLICY in shared else {}
            names = [each.name for each in fields(Options) if each.name in given]
            return command(
                options=Options(**{name: given.pop(name) for name in names}, changes=changes), **given
            )

        for option in reversed([*_SOURCE_OPTIONS, *shared]):
            option(gathered)
        return gathered

    return decorate


def _for_results(*results: str) -> Decorator:
    return _gathering(*_STORE_OPTIONS, _ORIGINAL, _POLICY, *policy_options(results))


# A command takes the least of these that has all that it acts on.
source_options = _gathering()
store_options = _gathering(*_STORE_OPTIONS)
correction_options = _gathering(*_STORE_OPTIONS, _POLICY)  # a policy may have keys of its own
item_options, score_options = _for_results(ITEMS), _for_results(SCORES)
audit_options = _for_results(ITEMS, SCORES)


def read_sources(options: Options) -> "Dataset":
    from benchtui.opening import read_dataset

    return read_dataset(options.sources, options.reading())


#: The commands with which sources are first opened, and so checked.
_FIRST_LOOKS = ("audit", "init", "add")
#: How to use none of several saved audits, by the option that a command has for it.
_AFRESH = {
    "fresh": "To start with none, add --fresh.",
    "original": "To use none, add --original --policy default.",
    "db": "To start another, give --db a new file's name.",
}


class OpenedAudit(NamedTuple):
    audit: "Audit"
    store: "Store"
    policy_origin: str  # in a few words


def open_audit(options: Options, *, quiet: bool = False, will_ask: bool = False) -> OpenedAudit:
    """Read the sources, and settle the policy and the decisions.

    Unless `quiet`, progress and the account of opening go to standard error. The account leaves out what
    the command has no option to change.
    """
    from benchtui.api import Audit
    from benchtui.cli.meter import show_progress
    from benchtui.opening import DEFAULTS, Opened

    if options.from_workbench and (options.policy or options.original):
        raise click.UsageError(
            f"Give {'--policy' if options.policy else '--original'} or --from-workbench, not both."
        )
    context = click.get_current_context(silent=True)
    offered = set(context.params) if context else set()
    with nullcontext() if quiet else show_progress():
        opened = Opened(
            options.sources,
            options.reading(),
            options.policy,
            partial(changed, changes=options.changes),
            options.db,
            options.original,
            will_ask,
            next((words for name, words in _AFRESH.items() if name in offered), ""),
        )
    store = opened.store
    if options.from_workbench and not store.has_work():
        remedy = _offer(store) or "Name its file with --db, or leave out --from-workbench."
        raise InputError(f"No work is saved {_place(store) or 'for these sources'}. {remedy}")
    origin = opened.policy_origin + (f", with {as_typed(options.changes)}" if options.changes else "")
    if not quiet:
        lines = [f"Policy: {origin}."] if origin != DEFAULTS and "policy" in offered else []
        lines += _saved_work(store, options.original, "original" in offered)
        if options.db and not store.path.exists() and "fresh" not in offered:
            lines.append(f"Warning: {options.db} does not exist yet, so no saved decision applies.")
        tell(account(opened.dataset, whole=not context or context.command.name in _FIRST_LOOKS))
        tell(line for text in lines for line in wrapped(text))
    return OpenedAudit(Audit.of(opened), store, origin)


def _place(store: "Store") -> str:
    """A file that benchtui named itself means nothing to the reader."""
    from benchtui.store.locate import audits_folder

    return "" if store.path.parent == audits_folder() else f"in {store.path}"


def saved(store: "Store") -> str:
    return f"Saved {_place(store)}".rstrip() + "."


def _saved_work(store: "Store", original: bool, can_leave_out: bool) -> list[str]:
    """Say which decisions hold, what is amiss with them, and where others may be."""
    decisions = store.in_force()
    counts = {
        "corrected": len(decisions.corrections),
        "excluded": len(decisions.excluded),
        "flagged or kept": decisions.reviews.frame.height,
    }
    lines = []
    if found := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        effect = " Left out, by --original." if original else " --original leaves them out."
        changes_numbers = can_leave_out and (decisions.corrections or decisions.excluded)
        found = ", ".join(filter(None, (found, _place(store))))
        lines.append(f"Decisions: {found}.{effect if changes_numbers else ''}")
    elif offer := _offer(store):
        lines.append(f"Nothing is saved for these sources. {offer}")
    return [*lines, *(f"Warning: {notice.text}" for notice in store.notices())]


def _offer(store: "Store") -> str:
    if not (offers := store.offers()):
        return ""
    return (
        f"Items with the same ids were audited from {', '.join(offers[0].sources)}. "
        f"To use that work, add --db {offers[0].path}"
    )
