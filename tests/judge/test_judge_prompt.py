import json
from collections import Counter
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchtui.analysis.activities import ACTIVITY_IDS
from benchtui.judge.plan import stratified_sample
from benchtui.judge.prompt import BadReply, Item
from benchtui.judge.questions.activities import QUESTION

FIVE = ACTIVITY_IDS[3:8]


def reply(ranking=FIVE, rationale="Why."):
    return json.dumps({"rationale": rationale, "ranked_gwa_ids": ranking})


def test_a_changed_prompt_needs_a_new_version():
    item = Item("t", "1", QUESTION.shown({"text": "Q", "choices": ["a", "b"]}))
    sent = [QUESTION.messages(item, framing) for framing in QUESTION.instructions]
    sent += [QUESTION.schema, QUESTION.correction("x", BadReply("y"))]
    assert (QUESTION.version, sha256(json.dumps(sent).encode()).hexdigest()[:12]) == (1, "34c9d11500db")


def test_the_framings_differ_and_list_every_activity():
    alone, assisting = (QUESTION.instructions[framing] for framing in ("automation", "augmentation"))
    assert alone != assisting
    assert all(f"\n{name}: " in alone for name in ACTIVITY_IDS)


@given(st.lists(st.text() | st.sampled_from(['"}', "<|im_end|>", "</s>", "[INST]", "\\", "\n"])).map("".join))
def test_item_text_stays_data(text):
    item = Item("t", "1", QUESTION.shown({"text": text, "choices": [text]}))
    system, user = QUESTION.messages(item, "automation")
    assert system["content"] == QUESTION.instructions["automation"]
    assert json.loads(user["content"]) == {"question": text, "choices": [text]}
    assert not any(mark in user["content"] for mark in ("<|", "</s>", "[INST]", "\n"))


@pytest.mark.parametrize(
    "text",
    [
        reply(),
        f"```json\n{reply()}\n```",
        f"Sure {{ok}}: {reply()} Done.",
        f"<think>{reply([])}</think>{reply()}",
    ],
)
def test_a_ranking_is_found_in_its_wrapping(text):
    assert QUESTION.answer_in(text) == {"ranked_gwa_ids": list(FIVE), "rationale": "Why."}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "no JSON object"),
        (reply()[:-5], "no JSON object"),
        (reply(FIVE[:4]), "4 ids"),
        (reply([*FIVE[:4], FIVE[0]]), "repeats"),
        (reply([*FIVE[:4], "juggling"]), "'juggling' is not"),
        (reply([1, 2, 3, 4, 5]), "not a list of ids"),
        (reply("abcde"), "not a list of ids"),
        (reply(rationale=" "), "rationale"),
        (reply() + reply(FIVE[::-1]), "more than one"),
        pytest.param('{"a":' * 100_000, "nested", id="nested"),
    ],
)
def test_anything_else_is_refused(text, fault):
    with pytest.raises(BadReply, match=fault):
        QUESTION.answer_in(text)


def population(**sizes):
    return [Item(task, str(number), {}) for task, size in sizes.items() for number in range(size)]


def test_a_sample_follows_the_sizes_of_the_tasks():
    items = population(a=600, b=300, c=100)
    for seed in range(3):
        assert Counter(item.task for item in stratified_sample(items, 20, seed)) == {"a": 12, "b": 6, "c": 2}


def test_a_sample_repeats_and_grows():
    items = population(a=60, b=31, c=7)
    assert stratified_sample(items[::-1], 40)[:10] == stratified_sample(items, 10)
    assert stratified_sample(items, 10, seed=1) != stratified_sample(items, 10)
    assert sorted(stratified_sample(items, 1000), key=repr) == sorted(items, key=repr)


def test_small_tasks_are_not_shut_out():
    items = population(big=500, **{f"small{n}": 5 for n in range(100)})
    assert 12 <= sum(item.task == "big" for item in stratified_sample(items, 40)) <= 28
