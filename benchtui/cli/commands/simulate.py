"""`benchtui simulate`."""

from pathlib import Path

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import path_option
from benchtui.text import counted, printable


@click.command("simulate", context_settings={"show_default": True})
@path_option("-o", "--output", required=True, metavar="DIR", help="The folder to write.")
@click.option("--items", default=2000, metavar="N", help="Items.")
@click.option("--models", default=10, metavar="N", help="Models on the leaderboard.")
@click.option("--seed", default=0, metavar="N", help="The same seed and sizes give the same benchmark.")
@click.option("--seeds", default=5, metavar="N", help="Training seeds in the seed panel.")
@click.option("--checkpoints", default=4, metavar="N", help="Checkpoints in the seed panel.")
@click.option("--no-panels", is_flag=True, help="Leave out the raw panels. The other tables do not change.")
def command(
    output: Path, items: int, models: int, seed: int, seeds: int, checkpoints: int, no_panels: bool
) -> None:
    """Write a simulated benchmark.

    DIR gets item text, primitives, two judges' rankings, and models' scores and responses. DIR/raw gets
    the seed and effort panels and the true parameters, and is opened only when you name it. DIR must be
    new, empty or an earlier simulation.
    """
    from benchtui.sources.simulate import Simulation, simulate

    with show_progress():
        simulate(output, Simulation(items, models, seed, seeds, checkpoints, not no_panels))
    message = f"Simulated {counted(items, 'item')} and {counted(models, 'model')} in {output}."
    click.echo(printable(message), err=True)
