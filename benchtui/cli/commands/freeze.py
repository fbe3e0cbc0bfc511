"""`benchtui freeze`."""

from pathlib import Path

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import Options, open_audit, path_option, score_options
from benchtui.cli.output import Output, private_option, say, warn
from benchtui.files import user_path


@click.command("freeze")
@path_option(
    "-o",
    "--output",
    "folder",
    metavar="DIR",
    help="The folder to write. In a project, it is by default the next of editions/v1, v2 and so on.",
)
@click.option(
    "--size",
    type=click.IntRange(min=2),
    metavar="N",
    help="Keep only N items, chosen and weighted to estimate the full edition's score.",
)
@click.option(
    "--exclude-flagged", is_flag=True, help="Also leave out flagged items, unless their key is corrected."
)
@click.option(
    "--with-text", is_flag=True, help="Ship the corrected items as a dataset, with tasks that run it."
)
@private_option
@click.option("--force", is_flag=True, help="Replace an edition that is already in DIR.")
@score_options
def command(
    options: Options,
    folder: Path | None,
    size: int | None,
    exclude_flagged: bool,
    with_text: bool,
    with_private: bool,
    force: bool,
) -> None:
    """Write an edition: every item that the audit kept, with their weights and keys fixed.

    Its card, README.md, says what was removed or changed and why, and has the commands that run it in
    lm-evaluation-harness and Inspect. `benchtui score` scores new models on it.
    """
    from benchtui.edition.card import CARD, accuracy, headline
    from benchtui.edition.destination import reserved
    from benchtui.present.document import Paragraph
    from benchtui.present.ranks.sentences import exclusion_sentence
    from benchtui.store.project import read_project

    if folder is None:
        if not (project := next(filter(None, map(read_project, options.sources)), None)):
            raise click.UsageError("Name the edition's folder: -o DIR.")
        folder = project.next_edition()
    folder = user_path(folder)
    with reserved(folder, force) as destination:
        audit = open_audit(options).audit
        audit = audit.without_flagged() if exclude_flagged else audit
        with show_progress():
            edition = audit.freeze(size, with_text=with_text, with_private=with_private)
        contents = edition.contents
        effect = exclusion_sentence(audit) if contents.manifest.scoring.reference_models else ""
        for notice in contents.manifest.warnings:
            remedy = " To leave them out, add --exclude-flagged." if notice.code == "flagged-kept" else ""
            warn([notice._replace(text=notice.text + remedy)])
        edition.write_to(destination)
    if destination.remark:
        say(destination.remark)
    subset = contents.manifest.scoring.subset
    Output("table").write_blocks(
        [
            Paragraph(f"Wrote edition {contents.manifest.fingerprint} to {folder}: {headline(contents)}"),
            *([Paragraph(effect)] if effect else []),
            *(accuracy(subset) if subset else ()),
            Paragraph(f"{folder / CARD} has the commands that run it and score it."),
        ]
    )
