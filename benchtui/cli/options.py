"""The sources and options that commands share, and the audit that they open.

Importing this loads neither Polars nor NumPy, so the workbench can paint while they load.
"""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from benchtui.cli.account import account
from benchtui.cli.policy_options import POLICY_OPTIONS, as_typed, changed, pairs, take_changes
from benchtui.errors import InputError
from benchtui.policy.model import Policy
from benchtui.text import counted, printable

if TYPE_CHECKING:
    from benchtui.benchmark.dataset import Dataset
    from benchtui.store.store import Store

DEFAULT_POLICY = "default"


@dataclass(frozen=True)
class Options:
    sources: tuple[str, ...] = ()
    policy: str | None = None
    db: Path | None = None
    select: Mapping[str, str] = field(default_factory=dict)
    mapping: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    samples: str | None = None
    recode: Mapping[str, str] = field(default_factory=dict)
    #: The policy's fields that options set.
    changes: Mapping[str, Any] = field(default_factory=dict)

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
        help="Say which of your columns is the score, item, model and so on. For the model or the task, "
        "@file or @folder takes it from the path. Repeatable.",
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
        help="The file of flags, notes and saved policies. Default: one chosen by the first source's path.",
    ),
    click.option(
        "--policy",
        metavar="NAME|FILE.toml",
        help=f"Start from a saved policy, a policy file, or `{DEFAULT_POLICY}`. The options below change it.",
    ),
)


_SOURCE_FIELDS = ("sources", "select", "mapping", "encoding", "samples", "recode")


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
    from benchtui.audit.items.columns import with_names_reserved
    from benchtui.sources.open import open_sources

    return with_names_reserved(open_sources(**{name: getattr(options, name) for name in _SOURCE_FIELDS}))


def audit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add SOURCE and the common options. The command gets them as one argument, `options`."""

    @wraps(command)
    def gathered(**given: Any) -> Any:
        changes = take_changes(given)
        shared = {name: given.pop(name) for name in (*_SOURCE_FIELDS, "policy", "db")}
        return command(options=Options(**shared, changes=changes), **given)

    for option in reversed([*_SOURCE_OPTIONS, *_SAVED_STATE_OPTIONS, *POLICY_OPTIONS]):
        option(gathered)
    return gathered


class OpenedAudit:
    """`audit`, where its policy came from in a few words, and the store, which is read when first used."""

    def __init__(self, options: Options, resume: bool) -> None:
        from benchtui.api import Audit, with_named_raters
        from benchtui.store.policy_files import names_a_file, read_policy
        from benchtui.store.rankings import with_rankings

        self.options, name = options, options.policy
        from_file = read_policy(name) if name and names_a_file(name) else None
        self._as_read = dataset = read_sources(options)
        base, origin = (from_file, f"the file {name}") if from_file else self._saved_policy(resume)
        policy = changed(base, options.changes)
        if resume:
            self.store.start_from(policy)
            dataset = with_rankings(dataset, self.store.rankings())
        elif options.db or set(policy.judges) - set(dataset.judges):
            dataset = with_named_raters(self.store, policy)
        self.audit: Audit = Audit(dataset, policy)
        self.policy_origin = origin + (f", with {as_typed(options.changes)}" if options.changes else "")

    @cached_property
    def store(self) -> "Store":
        from benchtui.store.store import Store

        return Store(self._as_read, self.options.db)

    def _saved_policy(self, resume: bool) -> tuple[Policy, str]:
        name = self.options.policy
        if name is None and resume and self.store.policy() != Policy():
            return self.store.policy(), "the workbench's last"
        if name is None or (name == DEFAULT_POLICY and name not in self.store.named_policies()):
            return Policy(), "the defaults"
        try:
            return self.store.named_policy(name), f"{name!r}, saved in {self.store.path}"
        except InputError as error:
            if Path(name).is_file():
                raise InputError(f"{error} For the file of that name, write ./{name}.") from error
            raise


def open_audit(options: Options, *, resume: bool = False, quiet: bool = False) -> OpenedAudit:
    """Read the sources and settle the policy.

    `resume` is for the workbench: it starts from the last policy, and adds analysts' rankings. Unless
    `quiet`, progress and the account of opening go to standard error.
    """
    from benchtui.cli.meter import show_progress

    with nullcontext() if quiet else show_progress():
        opened = OpenedAudit(options, resume)
    if not quiet:
        lines = [*account(opened.audit.dataset), f"Policy: {opened.policy_origin}."]
        click.echo(printable("\n".join(lines)), err=True)
    return opened


def tell_of_store(store: "Store") -> None:
    """For a command that reads marks: what is amiss with them, and where others may be."""
    lines = [f"Warning: {notice.text}" for notice in store.notices()]
    if store.marks().height:
        lines.insert(0, f"Marks: {counted(store.marks().height, 'item')}, from {store.path}.")
    elif offers := store.offers():
        lines.append(
            f"Nothing is saved for these sources, but the same items were audited from "
            f"{', '.join(offers[0].sources)}. To use that work, add --db {offers[0].path}"
        )
    for line in lines:
        click.echo(printable(line), err=True)
