"""Spares the JSON parser the prompts that every run of a task repeats, which are most of a log."""

from contextlib import suppress

import msgspec

from benchtui.sources.logs.model import Context

#: A line's first bytes hold its doc_id, and so tell which opening it may have.
_LABEL = 32
_ENTRY_OVERHEAD = 200  # bytes of Python objects


class _Opening(msgspec.Struct, gc=False):
    doc_id: msgspec.Raw
    doc: msgspec.Raw
    target: msgspec.Raw
    arguments: msgspec.Raw


_decode = msgspec.json.Decoder(_Opening).decode


class Prompts:
    """Openings of lines: all that makes the item, up to the end of `arguments`.

    A line with the very same opening has its `arguments` replaced by null, and any other is left whole.
    Should such a line be of an item that the reader does not know, it must `forget` and read the file again.
    """

    def __init__(self, context: Context) -> None:
        self._openings: dict[bytes, tuple[bytes, bytes]] = {}
        self._context = context

    def learn(self, block: bytes) -> bytes:
        """As `abridge`, after remembering the openings of the block's whole lines while there is room."""
        view, start = memoryview(block), block.find(b"\n") + 1
        while self._context.spare_bytes > 0 and (end := block.find(b"\n", start)) > 0:
            # Another order of keys is left alone, and so is a fault, which the reader will name.
            with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                prompts = bytes(_decode(view[start:end]).arguments)
                at = block.find(prompts[:_LABEL], start)
                opening, short = block[start : at + len(prompts)], block[start:at] + b"null"
                if opening.endswith(prompts) and bytes(_decode(short + b"}").arguments) == b"null":
                    self._openings[opening[:_LABEL]] = opening, short
                    self._context.spare_bytes -= len(opening) + len(short) + _ENTRY_OVERHEAD
            start = end + 1
        return self.abridge(block)

    def forget(self) -> bool:
        """Returns whether there was anything to forget."""
        had_some, self._openings = bool(self._openings), {}
        return had_some

    def abridge(self, block: bytes) -> bytes:
        if not self._openings:
            return block
        pieces: list[bytes] = []
        kept_from, start = 0, block.find(b"\n") + 1
        while start:
            known = self._openings.get(block[start : start + _LABEL])
            if known and block.startswith(known[0], start):
                pieces += block[kept_from:start], known[1]
                kept_from = start = start + len(known[0])
            start = block.find(b"\n", start) + 1
        return b"".join([*pieces, block[kept_from:]])
