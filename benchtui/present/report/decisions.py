"""Each decision with its whole item, so that a reader can check it."""

from collections.abc import Iterator, Sequence

import polars as pl

from benchtui.audit.derived import AuditContext
from benchtui.audit.mending import source_key
from benchtui.audit.revised import corrections
from benchtui.benchmark.answers import Key, key_name, option_letter, options_named
from benchtui.benchmark.dataset import KEY, TEXT_COLUMNS
from benchtui.benchmark.decisions import Correction
from benchtui.benchmark.task_parts import solution_column, tests_column
from benchtui.present.document import (
    Block,
    Case,
    CaseOption,
    Cases,
    Paragraph,
    Record,
    Verbatim,
    Vote,
    Wording,
)
from benchtui.present.report.decided import OUTCOMES
from benchtui.present.report.votes import NO_ANSWER, Ballots
from benchtui.text import counted, excerpt

MOST_CASES = 20_000
LONGEST_CODE = 20_000  # characters of a task's tests, or of its solution


def decision_blocks(audit: AuditContext, decided: pl.DataFrame) -> Iterator[Block]:
    if decided.is_empty():
        return
    shown, source = decided.head(MOST_CASES), audit.dataset.items
    code = {"Tests": tests_column(source.columns), "Reference solution": solution_column(source.columns)}
    columns = [pl.col(name) if name in source else pl.lit(None).alias(name) for name in (*KEY, *TEXT_COLUMNS)]
    columns += [
        pl.col(name).alias(title) for title, name in code.items() if name and source[name].dtype == pl.String
    ]
    items, ballots, fixed = (
        source[shown["row"]].select(columns).to_dicts(),
        Ballots(audit),
        corrections(audit),
    )
    cases, several_tasks = [], source["task"].n_unique() > 1
    pairs = list(zip(shown.to_dicts(), items, strict=True))
    # Only an item with a key in words has answers. What an agent last said is part of its transcript.
    in_words = ballots.in_words(
        row
        for mark, item in pairs
        if not (item["choices"] or ballots.has_options(row := mark["row"]))
        and (item["answer_text"] or fixed.get(row, Correction()).key)
    )
    for mark, item in pairs:
        case = _case(mark, item, fixed.get(mark["row"], Correction()), ballots)
        parts = [Verbatim(excerpt(item[title], LONGEST_CODE), title) for title in code if item.get(title)]
        task = item["task"] if several_tasks else ""
        cases.append(case._replace(task=task, answers=in_words.get(mark["row"], ()), code=parts))
    if any(case.voters for case in cases):
        yield Paragraph("The models' votes and scores are as logged, before any correction.", tone="note")
    yield Cases(cases)
    if rest := decided.height - shown.height:
        text = f"The other {counted(rest, 'decision')} did not fit. `benchtui items` lists every item's."
        yield Paragraph(text, "Warning", "warning")


def _case(mark: Record, item: Record, correction: Correction, ballots: Ballots) -> Case:
    row, old = mark["row"], source_key(item)
    new = old if correction.key is None else correction.key
    lettered = bool(item["choices"]) or ballots.has_options(row) or item["answer"] is not None
    by_option = ballots.by_answer(row) if ballots.has_options(row) else {}
    options = _options(item["choices"] or (), correction, old, new, by_option, ballots) if lettered else []
    tallies = [] if by_option else ballots.by_score(row)
    if NO_ANSWER in by_option:
        tallies.append(("No usable answer", ballots.vote(by_option[NO_ANSWER])))
    return Case(
        item=item["item"],
        outcomes=[name for name in OUTCOMES if mark[name]],
        fault=mark["fault"] or "",
        remarks=list(_remarks(mark, item, correction)),
        reason=mark["reason"] or "",
        note=mark["note"] or "",
        reviewers=mark["decisions"] or mark["marked_by"] or "",
        passage=item["passage"] or "",
        question=Wording(item["text"] or "", correction.text or ""),
        options=options,
        key=Wording(
            "" if old is None else key_name(old), "" if correction.key is None else key_name(correction.key)
        ),
        key_in_words=not all(options_named(key) and lettered for key in (old, new) if key is not None),
        tallies=tallies,
        voters=ballots.count(row),
    )


def _options(
    choices: Sequence[str | None],
    correction: Correction,
    old: Key | None,
    new: Key | None,
    by_option: dict[int, list[int]],
    ballots: Ballots,
) -> list[CaseOption]:
    was, now = options_named(old), options_named(new)
    if not choices and not by_option:
        return []
    return [
        CaseOption(
            option_letter(at),
            Wording((choices[at] or "") if at < len(choices) else "", correction.options.get(at, "")),
            ("key" if at in was else "new key") if at in now else "old key" if at in was else "",
            ballots.vote(by_option.get(at, ())) if by_option else Vote(),
        )
        for at in range(max(len(choices), 1 + max([*by_option, *was, *now], default=0)))
    ]


def _remarks(mark: Record, item: Record, correction: Correction) -> Iterator[str]:
    if mark["conflict"]:
        yield "The reviewers disagree on this item."
    if correction.text or correction.options:
        yield (
            "The new wording asks what the old did, so the models' results still count."
            if correction.cosmetic
            else "The models answered the old wording, so their results on it are left out."
        )
    if item["images"]:
        yield "The item has images, which are not shown."
