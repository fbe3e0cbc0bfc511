"""Where a command's result goes, and in what form."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click
from msgspec import Struct

from benchtui.cli.account import tell, wrapped
from benchtui.cli.groups import OUTPUT, shared_option
from benchtui.errors import InputError
from benchtui.export.formats import format_of
from benchtui.files import atomic_write, user_path
from benchtui.notice import Notice
from benchtui.text import one_line, printable

if TYPE_CHECKING:
    import polars as pl

    from benchtui.present.document import Block

WIDEST_LINE = 110


class Output(Struct, frozen=True):
    format: str
    path: Path | None = None  # None is standard output

    @property
    def columns(self) -> int | None:
        """The terminal's width, if that is where this goes. A file or a pipe is the same on any terminal."""
        on_terminal = self.path is None and sys.stdout.isatty()
        return max(20, shutil.get_terminal_size().columns) if on_terminal else None

    @property
    def width(self) -> int:
        """The width of prose."""
        return min(self.columns or WIDEST_LINE, WIDEST_LINE)

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """The stream to write to. A file is replaced only if the block succeeds."""
        if self.path is not None:
            with atomic_write(self.path) as scratch, scratch.open("wb") as file:
                yield file
            return
        sys.stdout.flush()
        try:
            if sys.stdout.isatty():  # where even CSV must not carry an escape sequence from the data
                yield (held := BytesIO())
                lines = [line.split("\t") for line in held.getvalue().decode().split("\n")]
                click.echo("\n".join("\t".join(map(printable, cells)) for cells in lines), nl=False)
            else:
                yield sys.stdout.buffer
                sys.stdout.buffer.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or it fails again at exit
            if isinstance(error, BrokenPipeError):  # the reader, such as `head`, has had enough
                sys.exit(0)
            raise InputError(f"Cannot write the output: {error.strerror or error}.") from error

    def write_text(self, text: str) -> None:
        with self.opened() as file:
            file.write((text.removesuffix("\n") + "\n").encode(errors="replace"))

    def write_blocks(self, blocks: "Iterable[Block]", notices: Sequence[Notice] = ()) -> None:
        """Write blocks as plain text. A file ends with the notices, which a terminal gets from `warn`."""
        from benchtui.cli.tables import readable
        from benchtui.present.document import Paragraph
        from benchtui.present.render.text import render

        below = [Paragraph(notice.text, "Warning") for notice in notices if self.path]
        self.write_text(render([*readable(blocks, self.columns), *below], self.width))

    def write_json(self, data: object) -> None:
        from benchtui.export.tables import json_text

        self.write_text(json_text(data))

    def write_table(
        self, frame: "pl.DataFrame", notices: Sequence[Notice] = (), as_asked: bool = False
    ) -> None:
        """Write a frame in any of TABLE_FORMATS, or "table". Markdown and Parquet keep the notices."""
        from benchtui.export.tables import write_table

        if self.format == "table":
            below = [f"Warning: {one_line(notice.text)}" for notice in notices if self.path]
            self.write_text("\n".join([frame_table(frame, as_asked), *below]))
        else:
            with self.opened() as file:
                write_table(frame, file, self.format, notices)


private_option = click.option(
    "--with-private",
    is_flag=True,
    help="Include reviewers' names and notes, and this machine's paths. Otherwise it is fit to publish.",
)


def output_options(*formats: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Add --format (the first is the default), -o and --force, which the command gets as `output`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @shared_option(
            OUTPUT,
            "--format",
            "chosen",
            type=click.Choice(formats, case_sensitive=False),
            metavar="FORMAT",
            help=f"{', '.join(formats)}. Default: -o's extension, or {formats[0]}.",
        )
        @shared_option(
            OUTPUT, "-o", "--output", "path", metavar="FILE", help="Write to a file, not to standard output."
        )
        @shared_option(OUTPUT, "--force", is_flag=True, help="Overwrite FILE without asking.")
        @wraps(command)
        def gathered(chosen: str | None, path: str | None, force: bool, **given: Any) -> Any:
            target = None if path in (None, "-") else user_path(str(path))
            if target is not None:
                chosen = chosen or (format_of(target, formats) if target.suffix else None)
                files = [value for value in given.values() if isinstance(value, Path)]
                _refuse_an_input(target, [*given.get("sources", ()), *files])
                confirm_overwrite(target, force)
            elif chosen == "parquet" and sys.stdout.isatty():
                raise InputError("Parquet cannot be shown on a terminal. Add -o FILE.parquet.")
            return command(output=Output(chosen or formats[0], target), **given)

        return gathered

    return decorate


def _refuse_an_input(target: Path, inputs: Sequence[str | Path]) -> None:
    if not os.path.isfile(target):
        return
    from benchtui.store.project import read_project

    projects = filter(None, map(read_project, inputs))
    for path in (*inputs, *(each.source(entry) for each in projects for entry in each.entries)):
        if os.path.isfile(path) and os.path.samefile(path, target):
            raise InputError(
                f"{target} is read by this command, and -o would destroy it. Choose another name."
            )


def confirm_overwrite(path: Path, force: bool) -> None:
    """Refuse a path that must not be written. Call it before the work, so that a refusal wastes none."""
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder. Give -o the name of a file.")
    if not os.path.isdir(path.parent):
        raise InputError(
            f"Cannot write {path}: there is no folder {path.parent}. Make it, or choose another."
        )
    if force or not os.path.isfile(path) or not path.stat().st_size:
        return
    asked = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    if not (asked and click.confirm(printable(f"{path} exists. Overwrite it?"), err=True)):
        raise InputError(f"{path} exists, and was left as it is. Add --force to overwrite it.")


def say(message: str) -> None:
    """Write a message to standard error."""
    tell([message])


def explain(text: str) -> None:
    """Write prose to standard error. It is wrapped, so a command to be copied belongs in `say`."""
    tell(wrapped(text))


def warn(notices: Iterable[Notice]) -> None:
    for notice in notices:
        explain(f"Warning: {notice.text}")


def frame_table(frame: "pl.DataFrame", as_asked: bool = False) -> str:
    """`as_asked` keeps every column, since the user named them."""
    from benchtui.cli.tables import without_unnamed
    from benchtui.export.tables import flattened
    from benchtui.present.render.text import frame_text

    return frame_text(flattened(frame if as_asked else without_unnamed(frame)))
