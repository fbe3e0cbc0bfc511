"""A passage and images are part of an item, wherever items are compared."""

import polars as pl
import pytest

import benchtui

ITEMS = {"item": [0, 1, 2], "text": ["What is shown?"] * 3, "choices": [["a", "b"], ["a", "b"], ["b", "a"]]}


@pytest.mark.parametrize(
    "shown",
    [
        {"passage": ["One tale.", "Another.", "One  tale."]},
        {"images": [["1.png"], ["2.png"], ["1.png"]]},
        {
            "image_1": [
                {"bytes": data, "path": f"{n}.png"} for n, data in enumerate((b"\x89x", b"\x89y", b"\x89x"))
            ]
        },
    ],
    ids=["passage", "names", "bytes"],
)
def test_only_an_item_with_the_same_passage_and_images_is_a_duplicate(shown, tmp_path):
    pl.DataFrame(ITEMS | shown).write_parquet(tmp_path / "items.parquet")
    assert benchtui.load(tmp_path / "items.parquet").items()["duplicate_of"].to_list() == [
        None,
        None,
        "all/0",
    ]


def test_results_without_ids_are_joined_on_the_passage_too():
    items = pl.DataFrame(ITEMS | {"passage": ["One.", "Two.", "Three."]})
    results = pl.DataFrame(
        {
            "question": ["What is  shown?"] * 3,
            "passage": ["Three.", "One.", "Two."],
            "model": "m",
            "score": [1, 0, 0],
        }
    )
    assert benchtui.load(items, results).scores().select("item", "score").rows() == [
        ("0", 0),
        ("1", 0),
        ("2", 1),
    ]


def test_files_that_number_their_questions_differently_are_not_joined_on_their_ids():
    def results(model, questions):
        return pl.DataFrame({"item": [0, 1, 2], "text": questions, "model": model, "score": [1, 0, 0]})

    first = results("m", ["One a", "Two", "Three"])
    notes = benchtui.load(first, results("n", ["One\u00a0 a", "Two", "Three"])).dataset.notes
    assert not any("differs from" in note.detail for note in notes)
    renumbered = results("n", ["Three", "One a", "Two"])
    with pytest.raises(benchtui.InputError, match="numbers its items differently"):
        benchtui.load(first, renumbered)
    scores = benchtui.load(first, renumbered.drop("item")).scores()
    assert scores.filter(score=1).select("model", "item").rows() == [("m", "0"), ("n", "2")]
