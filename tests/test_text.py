"""Names and numbers as every front end shows them."""

from benchtui.text import model_names


def test_a_long_name_loses_its_publisher_and_never_its_model():
    names = ["Qwen/Qwen3-8B (Qwen__Qwen3-8B/2026-07-08)", "hf/org/small", "a/same", "b/same"]
    assert model_names(names, 20) == ["Qwen3-8B (Qwen__Qwen3-8B/2026-07-08)", "small", "a/same", "b/same"]
    assert model_names(names, 60) == names
