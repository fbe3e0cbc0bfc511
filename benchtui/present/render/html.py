"""A document as one HTML file that loads nothing and runs nothing."""

from importlib.resources import files

from benchtui.present.document import Document
from benchtui.present.render.svg import draw
from benchtui.text import printable

FIRST_ROWS = 12  # a table over twice as long is folded after these
CARD_BARS = 4


def render(document: Document) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(draw=draw, kind=lambda block: type(block).__name__)
    template = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    return printable(
        environment.from_string(template).render(report=document, FIRST_ROWS=FIRST_ROWS, CARD_BARS=CARD_BARS)
    )
