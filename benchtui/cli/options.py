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
from benchtui.errors import InputError
from benchtui.policy.model import CHOICES, Policy
from benchtui.text import counted, printable

if TYPE_CHECKING:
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
    #: The policy's fields that options set.
    changes: Mapping[str, Any] = field(default_factory=dict)


def _pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise click.BadParameter(f"{text!r} is not in the form {option.metavar}.")
        if pairs.setdefault(name.strip(), value) != value:
            raise click.BadParameter(f"{name!r} is given two values. Keep one.")
    return pairs


def _prices(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    prices = {}
    for axis, price in _pairs(context, option, given).items():
        try:
            prices[axis.lower()] = float(price.removeprefix("$"))
        except ValueError:
            raise click.BadParameter(
                f"{price!r} is not a number of dollars. Write it as {axis}=0.2."
            ) from None
    return prices


def _choice(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(f"--{name}", type=click.Choice(CHOICES[name], case_sensitive=False), help=help)


def _number(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(
        f"--{name}", type=float, metavar="X", help=f"{help} Default: {getattr(Policy(), name):g}."
    )


def _switch(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(f"--{name}/--no-{name}", default=None, help=help)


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
        callback=_pairs,
        metavar="COLUMN=VALUE",
        help="Pick one condition from a table that holds several. Repeatable.",
    ),
    click.option(
        "--map",
        "mapping",
        multiple=True,
        callback=_pairs,
        metavar="ROLE=COLUMN",
        help="Say which of your columns is the score, item, model and so on. Repeatable.",
    ),
    encoding_option,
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
_POLICY_OPTIONS = {
    "rule": _choice("rule", "How items are weighted. Default: optimal."),
    "risk": _number("risk", "Aversion to noise, above 0."),
    "mix": _number("mix", "Automation's share of welfare, from 0 to 1."),
    "floor": _number("floor", "What is subtracted from the 1 to 5 welfare score."),
    "threshold": _number("threshold", "The line between quadrants, from 1 to 5."),
    "prices": click.option(
        "--price",
        "prices",
        multiple=True,
        callback=_prices,
        metavar="AXIS=USD",
        help="Dollars per unit of effort on an axis. Repeatable.",
    ),
    "missing": _choice("missing", "What to do with items that lack a primitive. Default: impute."),
    "pareto": _choice("pareto", "The axes of dominance. Default: all."),
    "within_family": _switch("within-family", "Compare an item only with its own family."),
    "judges": click.option(
        "--judge",
        "judges",
        multiple=True,
        metavar="RATER",
        help="Whose rankings give welfare. Repeatable: the first who ranked an item counts.",
    ),
    "adjust_position": _switch("adjust-position", "Take the answer position's effect out of cost and sigma."),
    "resample": click.option(
        "--resample", metavar="item|task|COLUMN", help="What the bootstrap draws. Default: item."
    ),
    "seed": click.option(
        "--seed", type=int, metavar="N", help="Seed of the bootstraps and of the judge's sample. Default: 0."
    ),
}


def audit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add SOURCE and the common options. The command gets them as one argument, `options`."""

    @wraps(command)
    def gathered(**given: Any) -> Any:
        settings = {name: given.pop(name) for name in _POLICY_OPTIONS}
        changes = {name: value for name, value in settings.items() if value not in (None, (), {})}
        _changed(Policy(), changes)  # a wrong value is refused before any slow work
        shared = {
            name: given.pop(name) for name in ("sources", "policy", "db", "select", "mapping", "encoding")
        }
        return command(options=Options(**shared, changes=changes), **given)

    for option in reversed([*_SOURCE_OPTIONS, *_POLICY_OPTIONS.values()]):
        option(gathered)
    return gathered


def _changed(policy: Policy, changes: Mapping[str, Any]) -> Policy:
    try:
        return policy.replace(**{**changes, "prices": {**policy.prices, **changes.get("prices", {})}})
    except InputError as error:
        raise InputError(f"--{str(error).replace('prices.', 'price ', 1)}") from error


class OpenedAudit:
    """`audit`, where its policy came from in a few words, and the store, which is read when first used."""

    def __init__(self, options: Options, resume: bool) -> None:
        from benchtui.api import Audit, with_named_raters
        from benchtui.sources.open import open_sources
        from benchtui.store.policy_files import names_a_file, read_policy
        from benchtui.store.rankings import with_rankings

        self.options, name = options, options.policy
        from_file = read_policy(name) if name and names_a_file(name) else None
        self._as_read = dataset = open_sources(
            options.sources, select=options.select, mapping=options.mapping, encoding=options.encoding
        )
        base, origin = (from_file, f"the file {name}") if from_file else self._saved_policy(resume)
        policy = _changed(base, options.changes)
        if resume:
            self.store.start_from(policy)
            dataset = with_rankings(dataset, self.store.rankings())
        elif options.db or set(policy.judges) - set(dataset.judges):
            dataset = with_named_raters(self.store, policy)
        self.audit: Audit = Audit(dataset, policy)
        self.policy_origin = origin + (f", with {_as_typed(options.changes)}" if options.changes else "")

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


Opened = OpenedAudit


def _as_typed(changes: Mapping[str, Any]) -> str:
    words = []
    for name, value in changes.items():
        flag = name.replace("_", "-")
        if name == "prices":
            words += [f"--price {axis}={price:.12g}" for axis, price in value.items()]
        elif name == "judges":
            words += [f"--judge {judge}" for judge in value]
        elif isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words.append(f"--{flag} {value:.12g}" if isinstance(value, float) else f"--{flag} {value}")
    return " ".join(words)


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
