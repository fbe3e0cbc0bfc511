"""Items out of lm-evaluation-harness rows, whose `target` may be an index, a text or neither."""

import math
from collections.abc import Sequence
from typing import Any
from zlib import crc32

import numpy as np
from msgspec import Struct, json

from benchtui.sources.logs import content
from benchtui.sources.logs.choice_metrics import AGREEMENT
from benchtui.sources.logs.harnesses.lm_eval_run import TaskConfig
from benchtui.sources.logs.metrics import number
from benchtui.sources.logs.model import Item

GOLD_FIELDS = ("gold", "label", "answer", "answerKey")


class Draft(Struct, gc=False):
    """An item whose gold choice is still to be settled against the rest of its file."""

    text: str | None
    choices: list[str] | None
    target: str | None
    record: int
    #: The gold index under each way of reading the row.
    readings: tuple[int | None, ...] = ()
    #: The choice that the model made and whether the harness scored it right, where both are known.
    picked: int | None = None
    right: bool = False

    def agrees(self, gold: int | None) -> bool:
        return gold is not None and self.picked is not None and (gold == self.picked) == self.right


def logprobs(responses: object) -> list[float]:
    """The log-probability of each request, or none for a generation task."""
    if not isinstance(responses, list):
        return []
    try:
        return [
            math.nan if logprob is None else float(logprob)
            for logprob, greedy in responses
            if greedy in ("False", "True", False, True)
        ]
    except (TypeError, ValueError, OverflowError):
        return []


def generated(responses: object) -> str | None:
    """The first text of a generation task's row, which some filters wrap in a further list."""
    while isinstance(responses, list):
        responses = responses[0] if responses else None
    return None if responses is None else str(responses)


def _requests(arguments: object) -> list[tuple[str, object]]:
    """Pairs of context and continuation (or generation settings), in any version's layout."""
    if isinstance(arguments, dict):
        ordered = map(arguments.get, sorted(sorted(arguments), key=len))  # gen_args_2 before gen_args_10
        return [(str(each.get("arg_0", "")), each.get("arg_1")) for each in ordered if isinstance(each, dict)]
    if not isinstance(arguments, list):
        return []
    pairs = [arguments] if arguments and isinstance(arguments[0], str) else arguments
    return [(p[0], p[1]) for p in pairs if isinstance(p, list) and len(p) > 1 and isinstance(p[0], str)]


def draft(row: dict[str, Any], config: TaskConfig) -> Draft:
    record = crc32(json.encode(row.get("doc"), order="sorted"))
    doc = row["doc"] if isinstance(row.get("doc"), dict) else {}
    target = row.get("target")
    requests = _requests(row.get("arguments"))
    scores = logprobs(row.get("filtered_resps"))
    if row.get("acc_mutual_info") is not None:
        requests, scores = requests[: len(requests) // 2], scores[: len(scores) // 2]
    named = doc.get(config.doc_to_text) if isinstance(config.doc_to_text, str) else None
    text = content.record_question(doc) or (named if isinstance(named, str) else None)
    text = text or (requests[0][0] if requests else None)
    listed = content.record_choices(doc)
    if len(scores) < 2:
        readings = (content.gold_index(target, listed),)
        return Draft(text, listed, content.answer_text(target), record, readings)

    endings = [str(ending).removeprefix(config.target_delimiter or "") for _, ending in requests]
    contexts_vary = len(set(endings)) < 2
    scored = [context for context, _ in requests] if contexts_vary else endings
    choices = scored if len(scored) == len(scores) else None
    if (
        listed
        and len(listed) == len(scores)
        and (not choices or contexts_vary or content.are_letters(choices))
    ):
        choices = listed
    made = Draft(text, choices, None, record, _readings(target, doc, endings, len(scores)))
    logged = number(row.get("acc"))
    if logged is None and len(scored) == len(scores):
        logged = number(row.get("acc_norm"))
        scores = [score / max(len(each), 1) for score, each in zip(scores, scored, strict=True)]
    if logged in (0, 1) and not any(map(math.isnan, scores)):
        made.picked, made.right = scores.index(max(scores)), bool(logged)
    return made


def _readings(target: object, doc: dict[str, Any], endings: list[str], count: int) -> tuple[int | None, ...]:
    """The target as an index and as a text; then the record's own field, from 0, from 1 and as text."""
    field = next(filter(doc.__contains__, GOLD_FIELDS), None)
    own = doc[field] if field else None
    index, own_index = _index(target), _index(own)
    by_text = content.gold_index(target, endings)
    return (
        index if 0 <= index < count else None,
        by_text,
        own_index if 0 <= own_index < count else None,
        own_index - 1 if 0 < own_index <= count else None,
        by_text if own == target else content.gold_index(own, endings),
    )


def _index(value: object) -> int:
    text = str(value)
    return int(text) if text.isdecimal() and len(text) < 6 else -1


def settle(drafts: Sequence[Draft]) -> list[Item]:
    """Items with the gold choices that reproduce the logged scores, and no others."""
    support = _support([made for made in drafts if made.picked is not None])
    best = [way for way, count in enumerate(support) if count and count == max(support)]
    items = []
    for made in drafts:
        if len(made.readings) == 1:  # a generation task names its answer outright
            gold = made.readings[0]
        else:
            golds = {made.readings[way] for way in best} - {None}
            gold = golds.pop() if len(golds) == 1 else None
            if made.picked is not None and not made.agrees(gold):
                gold = None
        items.append(content.make_item(made.text, made.choices, gold, made.target, record=made.record))
    return items


def _support(drafts: Sequence[Draft]) -> list[int]:
    """For each way of reading, how many rows it reproduces, or 0 if it is not to be believed."""
    if not drafts:
        return []
    golds = np.array([made.readings for made in drafts], dtype=float)
    picked, right = np.array([(made.picked, made.right) for made in drafts]).T[:, :, None]
    defined = ~np.isnan(golds)
    agreeing = defined & ((golds == picked) == right)
    believed = 2 * agreeing.sum(axis=0) > len(drafts)
    for rows in (right == 1, right == 0):
        believed &= (agreeing & rows).sum(axis=0) >= AGREEMENT * (defined & rows).sum(axis=0)
    return [int(count) for count in agreeing.sum(axis=0) * believed]
