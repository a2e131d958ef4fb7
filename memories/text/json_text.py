"""JSON that is too large to handle whole: measured, parsed and written without holding up other requests."""

import gc
import json
from collections.abc import Callable, Iterator
from typing import Any

from memories.courtesy import LONG_TEXT, give_way

_MARKS = (b"[", b"{", b",", b":")
_READ_AT_ONCE = 256 * 1024


def parse_json(text: str | bytes) -> Any:
    """As `json.loads`."""
    if len(text) < LONG_TEXT:
        return json.loads(text)
    give_way(len(text))

    def between_objects(fields: object) -> object:
        """With any hook, other threads can run during the parse."""
        give_way(len(text))
        return fields

    # JSON has no cycles. Looking for them among its new lists takes several times as long as the parse.
    gc.disable()
    try:
        return json.loads(text, object_hook=between_objects)
    finally:
        gc.enable()


def in_parts(value: object, dump: Callable[[object], bytes]) -> Iterator[bytes]:
    """A value's JSON. An iterator, alone or as an object's value, becomes an array, an item at a time.

    Beside an iterator, a function stands for its result. It is called once what comes before it is written.
    """
    if isinstance(value, Iterator):
        yield b"["
        for position, item in enumerate(value):
            yield b"," if position else b""
            yield from in_parts(item, dump)
        yield b"]"
    elif isinstance(value, dict) and any(hasattr(item, "__next__") for item in value.values()):
        for position, (name, item) in enumerate(value.items()):
            yield (b"," if position else b"{") + dump(name) + b":"
            yield from in_parts(item() if callable(item) else item, dump)
        yield b"}"
    else:
        give_way(len(text := dump(value)))
        yield text


def in_chunks(parts: Iterator[bytes], size: int) -> Iterator[bytes]:
    """The parts joined into chunks of at least that size, but for the last."""
    chunk = bytearray()
    for part in parts:
        chunk += part
        if len(chunk) >= size:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)


def count_items(text: bytes) -> int:
    """About how many keys and values the JSON holds, by the marks that stand outside its strings."""
    text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    count, in_string = 0, False
    for start in range(0, len(text), _READ_AT_ONCE):
        give_way(len(text))
        pieces = text[start : start + _READ_AT_ONCE].split(b'"')
        outside = b"".join(pieces[in_string::2])
        count += sum(map(outside.count, _MARKS))
        in_string ^= len(pieces) % 2 == 0
    return count
