"""Opening an audit. The workbench, every command and the Python API come through here, and so agree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from benchtui.audit.items.columns import with_names_reserved
from benchtui.benchmark.dataset import Dataset, SourceNote
from benchtui.benchmark.decisions import Decisions
from benchtui.errors import InputError
from benchtui.policy.model import Policy
from benchtui.sources.find import Source
from benchtui.sources.layouts.layout import Layout
from benchtui.sources.open import open_sources
from benchtui.store import locate
from benchtui.store.policy_files import PolicyFile, names_a_file, read_policy_file
from benchtui.store.project import Project, project_holding, read_project
from benchtui.store.rankings import with_rankings
from benchtui.store.store import Store
from benchtui.text import counted

DEFAULT_POLICY = "default"
#: The origin of a policy that nobody changed.
DEFAULTS = "the defaults"


def read_dataset(sources: Sequence[object], reading: Mapping[str, Any]) -> Dataset:
    """`reading` has the options that say how to read the sources, as `open_sources` names them."""
    project, others = _split(sources)
    if project:
        return read_project_dataset(project, others, reading)
    return replace(with_names_reserved(open_sources(sources, **reading)), reading=reading)


def _split(sources: Sequence[object]) -> tuple[Project | None, list[object]]:
    """Part the project among the sources, if there is one, from the others."""
    read = [(read_project(source), source) for source in sources]
    projects = [project for project, _ in read if project]
    if len(projects) > 1:
        raise InputError(
            f"{projects[0].folder} and {projects[1].folder} are both projects. Open one of them."
        )
    return next(iter(projects), None), [source for project, source in read if not project]


def read_project_dataset(
    project: Project, others: Sequence[object] = (), reading: Mapping[str, Any] = {}
) -> Dataset:
    """`reading` is for the other sources. With none, it overrides the options of the project's own."""
    sources: list[tuple[object, Mapping[str, Any]]] = []
    for entry in project.entries:
        if isinstance(source := project.source(entry), Path) and not source.exists():
            raise InputError(
                f"{project.file} lists {entry.path}, which does not exist. Restore it, or correct the path."
            )
        sources.append((source, entry.reading() if others else _overridden(entry.reading(), reading)))
    sources += [(other, reading) for other in others]
    dataset = with_names_reserved(
        open_sources([Source(path, Layout.from_options(**own)) for path, own in sources])
    )
    return replace(dataset, about=replace(dataset.about, name=project.name))


def _overridden(own: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: {**value, **given.get(name, {})} if isinstance(value, Mapping) else given.get(name) or value
        for name, value in own.items()
    }


class Opened:
    """A dataset, with the policy and the decisions that hold for it.

    `policy` is a Policy, a file, the name of a saved one, or None for the workbench's. `adjust` changes it
    as options do. `original` leaves the decisions out. If it is unclear which saved audit is meant, that
    is refused, unless the caller `will_ask`; `afresh` then says how to use none.
    """

    def __init__(
        self,
        sources: Sequence[object],
        reading: Mapping[str, Any],
        policy: Policy | Path | str | None = None,
        adjust: Callable[[Policy], Policy] = lambda policy: policy,
        db: Path | str | None = None,
        original: bool = False,
        will_ask: bool = False,
        afresh: str = "",
    ) -> None:
        is_file = isinstance(policy, Path) or (isinstance(policy, str) and names_a_file(policy))
        file = read_policy_file(str(policy)) if is_file else None  # so that a slip in it wastes no reading
        self.dataset = self._as_read = read_dataset(sources, reading)
        if db is None and (project := _split(sources)[0] or project_holding(self.dataset.sources[0])):
            db = project.db
        self._db, self.original = db, original
        #: False for frames that were given no `db`.
        self.can_save = db is not None or locate.has_place(self.dataset)
        if self.can_save and not will_ask and not (original and policy):
            self._refuse_a_choice_of_audits(afresh)
        if file:
            base, self.policy_origin = self._from_file(file), f"the file {policy}"
        elif isinstance(policy, Policy):
            base, self.policy_origin = policy, "as given"
        else:
            base, self.policy_origin = self._saved_policy(None if policy is None else str(policy))
        self.policy = adjust(base)
        self.decisions = self.store.in_force() if self.can_save and not original else Decisions()
        if self.can_save and (policy is None or self.policy.judges):
            # A policy that is named takes only the analysts' rankings that it names.
            saved = self.store.rankings()
            named = saved if policy is None else saved.filter(saved["rater"].is_in(list(self.policy.judges)))
            self.dataset = with_rankings(self.dataset, named)

    @cached_property
    def store(self) -> Store:
        return Store(self._as_read, self._db)

    def _refuse_a_choice_of_audits(self, afresh: str) -> None:
        if rivals := [offer for offer in self.store.offers() if offer.sure or offer.orphaned]:
            choices = "; ".join(
                f"--db {offer.path} ({counted(offer.edits, 'edit')}, the last on {offer.last_edit[:10]})"
                for offer in rivals[:5]
            )
            raise InputError(
                f"{counted(len(rivals), 'saved audit')} may be of this benchmark. Name one: {choices}. "
                f"Or choose in the workbench. {afresh}".rstrip()
            )

    def _from_file(self, file: PolicyFile) -> Policy:
        policy, warning = file.followed(self.dataset)
        if warning:
            note = SourceNote(file.path, "warning", warning)
            self.dataset = replace(self.dataset, notes=(*self.dataset.notes, note))
        return policy

    def _saved_policy(self, name: str | None) -> tuple[Policy, str]:
        if name is None:
            policy = self.store.policy() if self.can_save else Policy()
            return policy, DEFAULTS if policy == Policy() else "the workbench's"
        saved = self.store.named_policies() if self.can_save else {}
        if name in saved:
            return saved[name], f"{name!r}, as saved"
        if name == DEFAULT_POLICY:
            return Policy(), DEFAULTS
        try:
            return self.store.named_policy(name), name
        except InputError as error:
            if Path(name).is_file():
                raise InputError(f"{error} For the file of that name, write ./{name}.") from error
            raise
