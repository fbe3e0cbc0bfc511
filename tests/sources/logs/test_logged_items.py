"""What the readers take as the item, its key and the model's answer."""

import json
import zipfile

import pytest

from benchtui.sources.logs.choice_metrics import chosen_options
from benchtui.sources.logs.find import find_reader
from benchtui.sources.logs.model import ReaderContext
from tests.sources.logs import log_writers as w

OPTIONS = ("red", "green", "blue")
ASKED = "Which colour is the sky?\nA. red\nB. green\nC. blue\nAnswer:"
SHOT = "Which colour is the grass?\nA. red\nB. green\nC. blue\nAnswer:"
TEMPLATES = {
    "plain": "{}",
    "shots": f"Quiz time.\n\n{SHOT} B\n\n{{}}",
    "chatml": "<|im_start|>system\nBe brief.<|im_end|>\n"
    "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n",
    "llama 3": "<|start_header_id|>user<|end_header_id|>\n\n{}<|eot_id|>"
    "<|start_header_id|>assistant<|end_header_id|>",
    "gemma": "<bos><start_of_turn>user\n{}<end_of_turn>\n<start_of_turn>model\n",
    "mistral, shots as turns": f"<s>[INST] {SHOT} [/INST] B</s>[INST] {{}} [/INST]",
    "deepseek": "<｜begin▁of▁sentence｜><｜User｜>{}<｜Assistant｜><think>\n",
    "vicuna": "A chat. USER: {} ASSISTANT:",
}


def read(path):
    (log,) = find_reader(path)(path, ReaderContext())
    return log


def lettered_row(doc, prompt, target="2", **fields):
    arguments = {f"gen_args_{n}": {"arg_0": prompt, "arg_1": f" {each}"} for n, each in enumerate("ABC")}
    return (
        w.choice_row(0, (-3.0, -2.0, -1.0), gold=2)
        | {"doc": doc, "target": target, "arguments": arguments}
        | fields
    )


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize(
    "doc", [{"stem": "Which colour is the sky?", "label": "B"}, {}], ids=["field", "none"]
)
def test_templates_and_examples_are_no_part_of_an_item(logs, template, doc):
    (item,) = read(w.lm_eval(logs, [lettered_row(doc, TEMPLATES[template].format(ASKED))])).items
    assert (item.text, item.choices, item.answer) == ("Which colour is the sky?", OPTIONS, 2)


@pytest.mark.parametrize(
    "fields",
    [
        *(
            dict(zip(names.split(), OPTIONS, strict=True))
            for names in ("opa opb opc", "A B C", "answerA answerB answerC", "option_0 option_1 option_2")
        ),
        {"options": dict(zip("ABC", OPTIONS, strict=True))},
        {"choice1": "red", "choice2": "green", "choice3": "blue", "choice4": None},
    ],
)
def test_options_are_found_in_the_record(logs, fields):
    (item,) = read(w.lm_eval(logs, [lettered_row({"question": "Sky?"} | fields, "Sky? Answer:")])).items
    assert item.choices == OPTIONS


@pytest.mark.parametrize("fields", [{"x": "red", "y": "green"}, {"choices": ["blue", "red", "green"]}])
def test_the_prompt_gives_the_options_and_their_order(logs, fields):
    (item,) = read(
        w.lm_eval(logs, [lettered_row({"question": "Which colour is the sky?"} | fields, ASKED)])
    ).items
    assert (item.choices, item.answer_text, item.passage) == (OPTIONS, "blue", None)


@pytest.mark.parametrize(
    "story", ["It is noon.", "Noon", ["It is noon, in summer.", "No cloud is in sight."]]
)
def test_a_passage_is_any_other_field_that_the_prompt_shows(logs, story):
    doc = {
        "tale": story,
        "question": "Which colour is the sky?",
        "note": "Not shown at all.",
        "subject": "sky",
    }
    parts = story if isinstance(story, list) else [story]
    prompt = TEMPLATES["shots"].format("\n".join([*parts, ASKED]))
    assert read(w.lm_eval(logs, [lettered_row(doc, prompt)])).items[0].passage == "\n\n".join(parts)


def test_images_tell_items_apart_and_their_addresses_do_not(logs):
    def images(image):
        return (
            read(w.lm_eval(logs, [lettered_row({"question": "Sky?", "image_1": image}, ASKED)]))
            .items[0]
            .images
        )

    assert len({images("ab12"), images("cd34"), images(None)}) == 3
    assert images("<PIL.Image.Image size=1x1 at 0x7F01>") == images("<PIL.Image.Image size=1x1 at 0x7F02>")


def test_a_target_of_several_options_names_no_one_key(logs):
    rows = [
        lettered_row({"answer": 2}, ASKED, target) | {"doc_id": n}
        for n, target in enumerate(["[0, 2]", "[2]"])
    ]
    found = [(item.answer, item.answer_text) for item in read(w.lm_eval(logs, rows)).items]
    assert found == [(None, "red | blue"), (2, "blue")]


def test_length_is_that_of_what_was_scored(logs):
    """By the options' own lengths B would lead, and either is wrong, so the score cannot tell."""
    row = lettered_row(
        {"question": "Sky?", "choices": ["a", "a very long one", "c"]}, "Sky?", acc=0.0, acc_norm=0.0
    )
    row["filtered_resps"] = [[value, "False"] for value in ("-1", "-2", "-9")]
    log = read(w.lm_eval(logs, [row]))
    assert chosen_options(log, log.logprobs, "acc_norm").tolist() == [0]


@pytest.mark.parametrize(
    ("lenient", "taken"), [(False, [2, "c", "C. blue", ""]), (True, [2, 2, "C. blue", ""])]
)
def test_exact_match_takes_what_the_task_would(logs, lenient, taken):
    rows = [
        {
            "doc_id": n,
            "doc": {"question": f"{n}?", "choices": OPTIONS},
            "target": "(C)",
            "filtered_resps": [text],
        }
        | {"exact_match": float(option == 2)}
        for n, (text, option) in enumerate(zip(["(C)", "c", "C. blue", ""], taken, strict=True))
    ]
    metric = {"metric": "exact_match", "ignore_case": lenient, "ignore_punctuation": lenient}
    log = read(w.lm_eval(logs, rows, configs={"colours": {"metric_list": [metric]}}))
    assert log.extracted == {"exact_match": taken}


def test_a_rule_that_contradicts_the_scores_is_not_believed(logs):
    samples = [w.sample(0, scores={"match": {"value": "C", "answer": "A, and not B"}})]
    log = read(w.inspect_json(logs / "a.json", samples))
    assert (log.extracted, log.responses) == ({}, {"match": ["A, and not B"]})


def test_every_epoch_of_an_archive_gives_its_answer(logs):
    answers = ["B", "", "B, C"]
    logs.mkdir()
    with zipfile.ZipFile(logs / "a.eval", "w") as archive:
        archive.writestr("header.json", json.dumps(w.header()))
        archive.writestr("summaries.json", json.dumps([w.sample(0, "I", n) for n in (1, 2, 3, 4)]))
        for n, answer in enumerate(answers, 1):
            sample = w.sample(0, epoch=n, scores={"choice": {"value": "I", "answer": answer}})
            archive.writestr(f"samples/0_epoch_{n}.json", json.dumps(sample))
    assert read(logs / "a.eval").extracted == {"choice": [1, "", (1, 2), None]}


def test_inspects_item_is_what_follows_the_examples(logs):
    def item(image, **fields):
        turns = [("system", "Be brief."), ("user", "Grass?"), ("assistant", "B"), ("user", "It is noon.")]
        asked = [{"type": "image", "image": image}, {"type": "text", "text": "Sky?"}]
        messages = [{"role": role, "content": text} for role, text in [*turns, ("user", asked)]]
        return read(w.inspect_json(logs / "a.json", [w.sample(0, input=messages, **fields)])).items[0]

    inline = item("data:image/png;base64,AAAA")
    assert (inline.text, inline.passage) == ("Sky?", "It is noon.")
    assert inline == item("attachment://k", attachments={"k": "data:image/png;base64,AAAA"})
    assert inline != item("data:image/png;base64,BBBB")


def test_lighteval_by_mutual_information(logs):
    doc = {"id": "0", "query": "Sky?", "choices": list(OPTIONS), "gold_index": 2}
    said = {"logprobs": [-1.0, -2.0, -9.0, -1.0, -5.0, -9.0]}
    log = read(w.lighteval(logs, [{"doc": doc, "model_response": said, "metric": {"acc_norm_pmi": 0}}]))
    assert chosen_options(log, log.logprobs, "acc_norm_pmi").tolist() == [1]
