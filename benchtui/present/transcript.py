"""A run and its transcript in words. No report or edition may import this: transcripts can hold secrets."""

from collections.abc import Iterable
from textwrap import indent

from benchtui.audit.items.item_runs import Run
from benchtui.benchmark.transcript import Turn, readable
from benchtui.text import counted, dollars, one_line


def verdict(run: Run) -> str:
    if run.is_ungraded:
        return "ungraded"
    return ("passed" if run.passed else "failed") + ("" if run.score in (0, 1) else f" with {run.score:.3g}")


def run_facts(run: Run) -> str:
    """How the run went and what it took, as in "failed, Timeout, $0.55, 22 steps, 95 s"."""
    facts = [
        verdict(run),
        run.outcome,
        run.exception,
        dollars(run.usd),
        None if run.steps is None else counted(round(run.steps), "step"),
        None if run.seconds is None else f"{run.seconds:,.0f} s",
    ]
    return one_line(", ".join(dict.fromkeys(filter(None, facts))))


def transcript_text(title: str, run: Run, turns: Iterable[Turn]) -> str:
    """Each turn's text is indented, so that none can pass for a heading."""
    parts = [f"{one_line(title)}, {one_line(run.model)}, trial {run.trial}: {run_facts(run)}"]
    for turn in turns:
        heading = one_line(f"{turn.role} {turn.name}") + (", failed" if turn.failed else "")
        parts.append(f"[{heading}]\n{indent(readable(turn.text), '  ')}".rstrip())
    return "\n\n".join(parts)
