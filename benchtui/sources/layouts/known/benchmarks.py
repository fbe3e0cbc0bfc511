"""Benchmarks as their authors ship them."""

from benchtui.sources.layouts.known.record import Known
from benchtui.sources.layouts.layout import Layout

RECORDS = (
    Known(
        name="AGIEval's items",
        marks=("passage", "question", "label", r"options~^\['\(A\)"),
        layout=Layout(roles={"choices": r"options~(?s)^\([A-Z]\)\s*(.*)", "answer": "label"}),
    ),
    Known(
        name="HellaSwag's items",
        marks=("ctx", "endings", "activity_label"),
        layout=Layout(roles={"item": "@row", "text": "ctx", "answer": "label"}, keys_from=0),
    ),
)
