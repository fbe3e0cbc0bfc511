"""A report without its items' text, for a benchmark that must not be published with it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

import polars as pl

from benchtui.analysis.filters import columns_used
from benchtui.audit.derived import AuditContext
from benchtui.benchmark.dataset import TEXT_COLUMNS
from benchtui.present.document import Block, Case, Cases, Document, Fold, Table, Wording
from benchtui.present.private import Rewrite, reworded

_QUOTING_FIELDS = (*TEXT_COLUMNS, "about")
_SHORTEST = 8  # characters; an id that is shorter gives nothing away


def without_text(document: Document, audit: AuditContext) -> Document:
    chapters = [each._replace(blocks=list(map(_bare, each.blocks))) for each in document.chapters]
    document = document._replace(subtitle=f"{document.subtitle} · item text left out", chapters=chapters)
    hidden = dict(_quotations(audit))
    # The policy is printed as TOML, which escapes as JSON does.
    hidden |= {json.dumps(text, ensure_ascii=False)[1:-1]: shown for text, shown in hidden.items()}
    bare: Document = reworded(document, _replacing(hidden)) if hidden else document
    return bare


def _bare(block: Block) -> Block:
    match block:
        case Fold():
            return block._replace(blocks=list(map(_bare, block.blocks)))
        case Table():
            return replace(block, columns=[each for each in block.columns if each.key not in _QUOTING_FIELDS])
        case Cases(cases):
            return Cases(list(map(_bare_case, cases)))
    return block


def _bare_case(case: Case) -> Case:
    """Any reason, note or response may quote an item, this one or another, so none is kept."""
    return Case(
        item=case.item,
        task=case.task,
        outcomes=case.outcomes,
        fault=case.fault,
        remarks=case.remarks,
        options=[option._replace(wording=Wording()) for option in case.options],
        key=Wording() if case.key_in_words else case.key,
        tallies=case.tallies,
        voters=case.voters,
    )


def _quotations(audit: AuditContext) -> Iterator[tuple[str, str]]:
    """The conditions that search the items' text, and the ids that are questions, each with its stand-in."""
    items, policy = audit.dataset.items, audit.policy
    wordy = {name for name, kind in items.schema.items() if not (kind.is_numeric() or kind == pl.Boolean)}
    wordy = (wordy | {"rival_answer"}) - {"task", "item", "family"}
    for condition in (policy.exclude_where, *(gate.where for gate in policy.composite.gates.values())):
        if condition.strip() and {name.lower() for name in wordy} & {
            n.lower() for n in columns_used(condition)
        }:
            yield condition, "(a condition on the items' text)"
    item = pl.col("item")
    is_question = item.str.contains(r"\s\S+\s") | (item == pl.col("text") if "text" in items else False)
    numbered = items.select("item", is_question=is_question).with_row_index("number", 1)
    for number, name, _ in numbered.filter("is_question", item.str.len_chars() >= _SHORTEST).iter_rows():
        yield name, f"no. {number}"


def _replacing(shown: Mapping[str, str]) -> Rewrite:
    """Looks texts up by their starts, since one pattern for thousands of questions takes minutes to run."""
    size, by_start = min(map(len, shown)), defaultdict(list)
    for text in sorted(shown, key=len, reverse=True):
        by_start[text[:size]].append(text)

    @cache
    def rewrite(text: str) -> str:
        parts, at = [], 0
        while at < len(text):
            found = next(
                (each for each in by_start.get(text[at : at + size], ()) if text.startswith(each, at)), ""
            )
            parts.append(shown[found] if found else text[at])
            at += len(found) or 1
        return "".join(parts)

    return rewrite
