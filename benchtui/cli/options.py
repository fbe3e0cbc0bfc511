"""The sources and options that commands share, and the audit that they open.

Importing this loads neither Polars nor NumPy, so the workbench can paint while they load.
"""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from benchtui.cli.account import account
from benchtui.cli.policy_options import POLICY_OPTIONS, as_typed, changed, pairs, take_changes
from benchtui.errors import InputError
from benchtui.text import printable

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


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="The encoding of your text files, such as cp1251 or shift_jis. UTF-8, UTF-16 and Windows-1252 "
    "are detected without it.",
)
link_option = click.option(
    "--link",
    is_flag=True,
    help="Leave the sources where they are, and keep only their paths. For large logs.",
)
_SOURCE_OPTIONS = (
    click.argument("sources", nargs=-1, metavar="[SOURCE]..."),
    click.option(
        "--select",
        multiple=True,
        callback=pairs,
        metavar="COLUMN=VALUE",
        help="Pick one condition from a table that holds several. Repeatable.",
    ),
    click.option(
        "--map",
        "mapping",
        multiple=True,
        callback=pairs,
        metavar="ROLE=COLUMN",
        help="Say where the score, item, model and so on are: a column, several (A,B,C), a path inside one "
        "(metrics.acc), @row, @file or @folder. Also header=none and keys_from=1. Repeatable.",
    ),
    click.option(
        "--samples",
        metavar="mean|pass@K|pass^K",
        help="How several samples of an item become its score: their mean (the default), the chance that any "
        "of K passes, or that all K do.",
    ),
    click.option(
        "--recode",
        multiple=True,
        callback=pairs,
        metavar="VALUE=SCORE",
        help="Give a score to a word of your own, as in good=1, or say that a value marks a missing score, "
        "as in -1=missing. Repeatable.",
    ),
    encoding_option,
)
_SAVED_STATE_OPTIONS = (
    click.option(
        "--db",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="The file of decisions, notes and policies. Default: the project's, or these sources'.",
    ),
    click.option(
        "--policy",
        metavar="NAME|FILE.toml",
        help="Start from a saved policy, a policy file, or `default`, and not from the workbench's. "
        "The options below change it.",
    ),
    click.option("--original", is_flag=True, help="Leave out the saved corrections and exclusions."),
    click.option(
        "--from-workbench",
        is_flag=True,
        help="Fail if no work is saved for these sources, rather than go on without.",
    ),
)


_READING_FIELDS = ("select", "mapping", "encoding", "samples", "recode")
_SOURCE_FIELDS = ("sources", *_READING_FIELDS)


def source_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add SOURCE and the options that say how to read it. The command gets them as `options`."""

    @wraps(command)
    def gathered(**given: Any) -> Any:
        options = Options(**{name: given.pop(name) for name in _SOURCE_FIELDS})
        return command(options=options, **given)

    for option in reversed(_SOURCE_OPTIONS):
        option(gathered)
    return gathered


def read_sources(options: Options) -> "Dataset":
    from benchtui.opening import read_dataset

    return read_dataset(options.sources, options.reading())


def audit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add SOURCE and the common options. The command gets them as one argument, `options`."""

    @wraps(command)
    def gathered(**given: Any) -> Any:
        changes = take_changes(given)
        shared = {
            name: given.pop(name) for name in (*_SOURCE_FIELDS, "policy", "db", "original", "from_workbench")
        }
        return command(options=Options(**shared, changes=changes), **given)

    for option in reversed([*_SOURCE_OPTIONS, *_SAVED_STATE_OPTIONS, *POLICY_OPTIONS]):
        option(gathered)
    return gathered


class OpenedAudit(NamedTuple):
    audit: "Audit"
    store: "Store"
    policy_origin: str  # in a few words


def open_audit(options: Options, *, quiet: bool = False, will_ask: bool = False) -> OpenedAudit:
    """Read the sources, and settle the policy and the decisions.

    Unless `quiet`, progress and the account of opening go to standard error.
    """
    from benchtui.api import Audit
    from benchtui.cli.meter import show_progress
    from benchtui.opening import Opened

    if options.from_workbench and (options.policy or options.original):
        raise click.UsageError(
            f"Give {'--policy' if options.policy else '--original'} or --from-workbench, not both."
        )
    with nullcontext() if quiet else show_progress():
        adjust = partial(changed, changes=options.changes)
        opened = Opened(
            options.sources, options.reading(), options.policy, adjust, options.db, options.original, will_ask
        )
    store = opened.store
    if options.from_workbench and not store.has_work():
        remedy = _offer(store) or "Name its file with --db, or leave out --from-workbench."
        raise InputError(f"No work is saved for these sources, in {store.path}. {remedy}")
    origin = opened.policy_origin + (f", with {as_typed(options.changes)}" if options.changes else "")
    if not quiet:
        lines = [*account(opened.dataset), f"Policy: {origin}.", *_saved_work(store, options.original)]
        if options.db and not store.path.exists():
            lines.append(f"Warning: {options.db} does not exist yet, so no saved decision applies.")
        click.echo(printable("\n".join(lines)), err=True)
    return OpenedAudit(Audit.of(opened), store, origin)


def _saved_work(store: "Store", original: bool) -> list[str]:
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
        changes_numbers = decisions.corrections or decisions.excluded
        lines.append(f"Decisions: {found}, from {store.path}.{effect if changes_numbers else ''}")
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
