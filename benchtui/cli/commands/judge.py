"""`benchtui judge`."""

from __future__ import annotations

import os
import shlex
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from benchtui.cli.meter import show_progress
from benchtui.cli.options import Options, item_options, open_audit, path_option
from benchtui.cli.output import say
from benchtui.errors import InputError
from benchtui.judge import questions
from benchtui.text import counted

if TYPE_CHECKING:  # `benchtui --help` imports this module, so Polars and httpx wait until they are needed
    import polars as pl

    from benchtui.api import Audit
    from benchtui.judge.endpoint import Endpoint
    from benchtui.judge.plan import Plan
    from benchtui.judge.prompt import Item, Question
    from benchtui.judge.run import JudgeRun

INTERRUPTED = 130


@click.command("judge")
@click.option(
    "--ask",
    type=click.Choice(questions.NAMES),
    default="activities",
    show_default=True,
    help="The work activities that an item draws on, or whether it is faulty.",
)
@click.option("--endpoint", "url", metavar="URL", help="An OpenAI-compatible server. Usually ends in /v1.")
@click.option("--model", metavar="NAME", required=True, help="The model, as the server names it.")
@path_option(
    "-o",
    "--output",
    metavar="FILE",
    required=True,
    help="JSON Lines file to add the answers to. What it already has is not asked again.",
)
@click.option("--rater", metavar="NAME", help="The judge's name in the audit.  [default: the model]")
@click.option("--where", metavar="SQL", help="Judge only the items that match.")
@click.option(
    "--sample",
    type=click.IntRange(1),
    metavar="N",
    help="Judge N items, stratified by task and picked by --seed. For faults, the N likeliest (default 200).",
)
@click.option("--dry-run", is_flag=True, help="Estimate calls and tokens. Sends and writes nothing.")
@click.option(
    "--concurrency",
    type=click.IntRange(1, 256),
    default=4,
    show_default=True,
    metavar="N",
    help="Calls at once.",
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="The longest wait for one reply.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    default=1024,
    show_default=True,
    metavar="N",
    help="The longest reply. Reasoning models need more.",
)
@item_options
def command(
    options: Options,
    ask: str,
    url: str | None,
    model: str,
    output: Path,
    rater: str | None,
    where: str | None,
    sample: int | None,
    dry_run: bool,
    concurrency: int,
    timeout: int,
    max_tokens: int,
) -> None:
    """Have a language model rank items' work activities, or look for faults.

    Rankings give any item with text a welfare score. Verdicts on faults are a second opinion in Triage,
    and change no key. Both are model-labelled. Item text is sent to the endpoint, with the key in
    OPENAI_API_KEY if that is set. Run the same command again to resume, and to retry what failed. Then add
    FILE to your sources.
    """
    from benchtui.judge.endpoint import Endpoint
    from benchtui.judge.plan import plan_calls
    from benchtui.judge.results import open_log, read_results
    from benchtui.judge.run import JudgeRun

    if not options.sources:
        raise click.UsageError("Give the sources whose items are to be judged.")
    if url is None and not dry_run:
        raise click.UsageError("Give --endpoint, the address of an OpenAI-compatible server.")
    if output.suffix.lower() != ".jsonl":
        raise InputError(f"The judge writes JSON Lines. Give -o a name that ends in .jsonl, not {output}.")
    rater = (rater or model).strip()
    if not rater or not model.strip():
        raise click.UsageError("--model and --rater cannot be blank.")
    audit = open_audit(options).audit
    question = questions.question(ask)
    items = _chosen_items(audit, question, where, sample or question.default_sample)
    if url is None or dry_run:
        saved = read_results(output, question).results
        _print_estimate(plan_calls(question, items, saved, rater, model, output))
        return

    key = os.environ.get("OPENAI_API_KEY", "")
    endpoint = Endpoint(url, model, question, key=key, timeout=timeout, max_tokens=max_tokens)
    with closing(endpoint), open_log(output, question) as log:
        plan = plan_calls(question, items, log.saved.results, rater, model, output)
        say(_describe(plan))
        if endpoint.key_is_exposed:
            say("Warning: OPENAI_API_KEY goes to this endpoint unencrypted. Use https, or unset it.")
        run = JudgeRun(plan, endpoint, log, rater)
        try:
            with show_progress():
                run.execute(
                    concurrency, lambda: say("\nSaving the calls under way. Ctrl+C again drops them.")
                )
        except KeyboardInterrupt:
            say("Interrupted. Run the same command to go on.")
            sys.exit(INTERRUPTED)
        finally:
            _print_outcome(run, question, endpoint, output)
    if run.tally.answered or plan.saved:
        say(f"Open them with: {_command_to_open(options, audit, question, output, rater)}")
    if run.tally.failed:
        sys.exit(1)


def _chosen_items(audit: Audit, question: Question, where: str | None, sample: int | None) -> list[Item]:
    from benchtui.benchmark.dataset import KEY
    from benchtui.judge.plan import items_for, stratified_sample, with_text

    table = audit.dataset.items
    if where:
        table = table.join(audit.items(where=where), on=KEY, how="semi", maintain_order="left")
        if table.is_empty():
            raise InputError(f"No item matches --where {where}. Try it with `benchtui items`.")
    readable = with_text(table)
    if readable.is_empty():
        raise InputError(
            f"None of the {counted(len(table), 'item')} has text to judge. Add a source with the columns "
            "task, item and text, or name your column with --map text=COLUMN."
        )
    if without := len(table) - len(readable):
        say(f"Left out {counted(without, 'item')} with no text.")
    if question.first_by:
        return items_for(question, _highest_first(audit, readable, question.first_by)[:sample])
    items = items_for(question, readable)
    return stratified_sample(items, sample, audit.policy.seed) if sample else items


def _highest_first(audit: Audit, table: pl.DataFrame, column: str) -> pl.DataFrame:
    from benchtui.benchmark.dataset import KEY

    order = audit.items(where="flag IS NULL", sort=f"-{column}").select(KEY)
    return order.join(table, on=KEY, maintain_order="left")


def _command_to_open(options: Options, audit: Audit, question: Question, output: Path, rater: str) -> str:
    words = ["benchtui", *dict.fromkeys([*options.sources, str(output)])]
    words += options.reading_arguments()
    others = [judge for judge in audit.dataset.judges if judge != rater]
    if others and question.rater_key == "rater":
        words += ["--judge", rater, "--judge", others[0]]  # else the sources' own judge would hide this one
    return shlex.join(words)


def _describe(plan: Plan) -> str:
    saved = f"; {counted(plan.saved, plan.question.noun)} already saved" if plan.saved else ""
    framings = " under two framings" if len(plan.question.instructions) == 2 else ""
    return f"{counted(len(plan.calls), 'call')} for {counted(plan.items, 'item')}{framings}{saved}."


def _print_estimate(plan: Plan) -> None:
    from benchtui.judge.plan import CHARACTERS_PER_TOKEN

    sent, received = plan.estimated_tokens()
    click.echo(_describe(plan))
    click.echo(
        f"Estimated tokens: {sent:,} in and {received:,} out, at {CHARACTERS_PER_TOKEN} characters a token "
        f"and {plan.question.reply_tokens} tokens a reply.\nRetries and a model's reasoning come on top."
    )


def _print_outcome(run: JudgeRun, question: Question, endpoint: Endpoint, output: Path) -> None:
    tally = run.tally
    if tally.answered:
        say(
            f"Saved {counted(tally.answered, f'model-labelled {question.noun}')} in {output} "
            f"({endpoint.model}, prompt version {question.version}, {endpoint.reply_format})."
        )
    if tally.answered and endpoint.temperature_refused:
        say("The server refused temperature 0 and used its own, so another run may answer differently.")
    if tally.answered and not endpoint.has_system_role:
        say("The server has no system role, so the instructions went at the start of the user's message.")
    if endpoint.tokens_in:
        say(f"Tokens, by the server's count: {endpoint.tokens_in:,} in and {endpoint.tokens_out:,} out.")
    if tally.failed:
        say(
            f"{counted(tally.failed, 'call')} failed, and gave no {question.noun}. "
            "The same command tries them again."
        )
        for error, count in tally.failures.most_common(3):
            say(f"  {count:,} × {error}")
