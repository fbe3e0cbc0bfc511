"""Saving what is open as a project."""

from pathlib import Path
from typing import Any

from benchtui.errors import InputError
from benchtui.projects import check_new, make_project
from benchtui.store.project import Project
from benchtui.store.store import Store
from benchtui.ui import look
from benchtui.ui.commands.exports import complete_path, typed_path
from benchtui.ui.commands.help import home_as_tilde
from benchtui.ui.pane import Pane
from benchtui.ui.widgets.dialogs import Choice, Option, Prompt


def save_project(pane: Pane[Any]) -> None:
    session = pane.session
    if project := session.store.project:
        where = home_as_tilde(project.folder)
        raise InputError(f"This is already the project in {where}. Edits are saved as you make them.")

    def make(folder: Path, link: bool) -> None:
        def work(store: Store) -> Project:
            return make_project(folder, store, link=link)

        def made(_: Project) -> None:
            session.notify(f"Saved. Edits now go to the project; benchtui {folder} opens it.", look.GOOD)

        session.save(work, made)

    def submit(typed: str) -> None:
        check_new(folder := typed_path(typed))
        options = [
            Option(False, "Copy the sources into it", "it then opens on any machine"),
            Option(True, "Leave them where they are", "for sources too large to copy"),
        ]
        session.ask(Choice(f"The project {folder}", options, lambda link: make(folder, link)))

    hint = "A folder for the sources, your work and the editions."
    suggested = f"{session.audit.dataset.about.name}-project"
    session.ask(
        Prompt("Save as a project in", submit, suggested, hint=hint, selected=True, complete=complete_path)
    )
