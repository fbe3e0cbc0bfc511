"""`benchtui score`."""

from dataclasses import replace
from pathlib import Path

import click

from benchtui.cli.account import account, tell
from benchtui.cli.meter import show_progress
from benchtui.cli.options import Options, read_sources, source_options
from benchtui.cli.output import Output, explain, output_options, say, warn
from benchtui.export.formats import TABLE_FORMATS


@click.command("score")
@click.argument("folder", metavar="EDITION", type=click.Path(path_type=Path))
@click.option(
    "--by-id", is_flag=True, help="Trust the ids, and do not check the items' content against the edition's."
)
@output_options("table", *TABLE_FORMATS)
@source_options
def command(options: Options, folder: Path, by_id: bool, output: Output) -> None:
    """Score models on an edition, from tables or harness logs.

    Each gets a score, a 95% interval, its coverage and its place among the reference models, under the
    edition's metric, weights, corrected keys and gates. A missing item never counts as wrong. A run that
    cannot be compared with theirs gets no place.

    An edition in a project keeps a running leaderboard; with no SOURCE, that is all that is shown.
    A project's folder stands for its latest edition.
    """
    from benchtui.edition.edition import Edition
    from benchtui.edition.protocols import under_editions_metric
    from benchtui.edition.running_board import board_file, edition_and_project, record, running_board
    from benchtui.edition.score_output import all_notices, board_table, score_blocks, score_data, score_frame
    from benchtui.edition.scoring import score_models

    folder, project = edition_and_project(folder)
    if not options.sources and not project:
        raise click.UsageError("Give the results to score after the edition: tables, or folders of logs.")
    edition = Edition.load(folder).contents
    if project and not options.sources:
        board = running_board(project, edition)
        if output.format == "table":
            output.write_blocks([board_table(edition, board)])
        else:
            output.write_table(board)
        return
    with show_progress():
        dataset = under_editions_metric(
            edition.manifest, options.mapping, lambda mapping: read_sources(replace(options, mapping=mapping))
        )
    tell(account(dataset))
    with show_progress():
        scores = score_models(edition, dataset, by_id)
    notices, data, blocks = (
        all_notices(edition, scores),
        score_data(edition, scores),
        [*score_blocks(edition, scores)],
    )
    if project:
        record(project, edition, scores.models)
        board = running_board(project, edition)
        data["leaderboard"] = board.to_dicts()
        blocks.append(board_table(edition, board))
        say(f"The running leaderboard is kept in {board_file(project, edition)}.")
    if output.format == "json":
        output.write_json(data)
    elif output.format == "table":
        output.write_blocks(blocks, notices)
    else:
        output.write_table(score_frame(edition, scores), notices)
    for note in scores.notes:
        explain(f"Note: {note}")
    warn(notices)
