from tests.sources.logs.log_writers import CHOICES, choice_row, inspect_json, lm_eval, sample


def test_harnesses_meet_on_question_and_choices(logs, bring, table):
    questions = ["One?", "Two?", "Twin?", "Twin?", "Disputed?"]
    lm_eval(logs / "a", [choice_row(n, gold=0, question=text) for n, text in enumerate(questions)])
    samples = [
        sample(1, input=" Two? ", choices=CHOICES[::-1], target="C"),
        sample(2, input="Twin?", target="A"),
        sample(3, input="New?"),
        sample(4, input="Disputed?", target="B"),
    ]
    inspect_json(logs / "b.json", samples)
    messages = bring().err
    placed = [
        (task, item) for task, item, model in table("scores", "task", "item", "model") if model == "org/i"
    ]
    assert placed == [("colours", "1"), ("quiz", "2"), ("quiz", "3"), ("quiz", "4")]
    assert "1 of 4 items matched" in messages
    assert "ambiguous and kept apart: 1 item (2)" in messages
    assert "unmatched and kept apart: 1 item (3)" in messages


def test_equal_ids_of_two_harnesses_are_not_taken_for_one_item(logs, bring, table):
    lm_eval(logs / "a", task="quiz")
    inspect_json(logs / "b.json", [sample(1, input="Other?")])
    bring()
    assert table("items", "item") == ["0", "1", "2", "1~2"]


def test_two_tasks_of_one_harness_stay_apart(logs, bring, table):
    lm_eval(logs, task="plain")
    lm_eval(logs, task="cloze")
    bring()
    assert len(table("items", "item")) == 6


def test_shuffled_runs_are_joined_on_content(logs, bring, table):
    inspect_json(logs / "a.json", [sample(1), sample(2, "I")], model="a")
    inspect_json(logs / "b.json", [sample(2, "I", id=1), sample(1, id=2)], model="b")
    assert "different content" in bring().err
    assert set(table("scores", "item", "score")) == {("1", 1), ("2", 0)}


def test_another_question_under_one_id_is_kept_apart(logs, bring, table):
    lm_eval(logs / "a", [choice_row(0)])
    lm_eval(logs / "b", [choice_row(0, question="Shape?", choices=["x", "y", "z"])])
    assert "different content" in bring().err
    assert table("scores", "item") == ["0", "0~2"]


def test_a_rewording_is_joined_with_a_warning(logs, bring, table):
    lm_eval(logs / "a", [choice_row(0)])
    lm_eval(logs / "b", [choice_row(0, question="Color 0?")])
    assert "rewordings" in bring().err
    assert table("scores", "item") == ["0", "0"]


def test_a_changed_record_is_noticed_outside_the_question(logs, bring):
    row = choice_row(0)
    lm_eval(logs / "a", [row])
    lm_eval(logs / "b", [row | {"doc": row["doc"] | {"hint": "warm"}}])
    assert "different content" in bring().err


def test_a_worked_solution_and_a_bare_answer_are_one_item(logs, bring, table):
    lm_eval(logs / "a", [{"doc_id": 0, "doc": {"question": "2 + 2?"}, "target": "Add. #### 4", "em": 1.0}])
    inspect_json(logs / "b.json", [sample(7, input="2 + 2?", choices=None, target="4")])
    bring()
    assert table("scores", "item") == ["0", "0"]
