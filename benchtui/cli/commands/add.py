"""`benchtui add`."""

from pathlib import Path

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import Options, link_option, open_audit, source_options
from benchtui.cli.output import Output
from benchtui.errors import InputError
from benchtui.text import counted, listed


@click.command("add")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@link_option
@source_options
def command(options: Options, folder: Path, link: bool) -> None:
    """Add sources to a project, such as a new model's results.

    The reading options are kept, for these sources alone. Nothing is added unless the whole project opens.
    """
    from benchtui.opening import read_project_dataset
    from benchtui.projects import add_sources
    from benchtui.store.project import read_project

    if not options.sources:
        raise click.UsageError("Give the project's folder, and then the sources to add.")
    if (project := read_project(folder)) is None:
        raise InputError(f"{folder} is not a project. Make one with benchtui init.")
    with show_progress():
        before = read_project_dataset(project)
        add_sources(project, options.sources, options.reading(), link)
    after = open_audit(Options((str(folder),))).audit.dataset
    old, new = (each.scores.models if each.scores else () for each in (before, after))
    models = [model for model in new if model not in old]
    gained = counted(len(models), "new model") + (f" ({listed(models)})" if models else "")
    items = counted(after.items.height - before.items.height, "new item")
    Output("table").write_text(f"The project {project.name} has {gained} and {items}.")
