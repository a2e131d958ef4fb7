"""How Memorist decides that two values are the same."""

import hashlib
import json
import unicodedata
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import groupby
from typing import Literal

import regex

from memories.courtesy import give_way

# No script stacks this many marks on a letter. The two half-width signs turn into marks.
_MOST_MARKS = 30
_STACK = regex.compile(rf"[\p{{M}}\uff9e\uff9f]{{{_MOST_MARKS + 1},}}+")
_LEANS_BACK = regex.compile(r"[\P{Canonical_Combining_Class=0}\p{NFC_Quick_Check=Maybe}]")
_PIECE = 5_000  # characters


def _as_text(value: object) -> str:
    """A moment is the same moment, whatever offset it is written with."""
    return str(value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value)


_CANONICAL = json.JSONEncoder(sort_keys=True, default=_as_text)


def normalize(form: Literal["NFC", "NFKC"], text: str) -> str:
    """As `unicodedata.normalize`, which takes quadratic time to sort a tall stack of marks, and holds up
    other threads for as long as it runs."""
    give_way(len(text))
    if len(text) <= _MOST_MARKS or text.isascii():
        return unicodedata.normalize(form, text)
    text = _STACK.sub(lambda stack: _sorted_marks(form, stack[0]), text)
    return "".join(unicodedata.normalize(form, piece) for piece in _independent_pieces(text))


def _independent_pieces(text: str) -> Iterator[str]:
    """The text, cut only before a character that neither joins the last one nor moves past it."""
    start = 0
    while start < len(text):
        end = start + _PIECE
        while end < len(text) and _LEANS_BACK.match(unicodedata.normalize("NFKD", text[end])):
            end += 1
        yield text[start:end]
        give_way(len(text))
        start = end


def _sorted_marks(form: str, marks: str) -> str:
    take_apart = partial(unicodedata.normalize, "NFD" if form == "NFC" else "NFKD")
    single = marks.translate({ord(mark): take_apart(mark) for mark in set(marks)})
    # A mark of class zero stays where it is, and no other moves past it.
    runs = groupby(single, key=lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def fold(text: str) -> str:
    """The text without its differences of case, Unicode form and spacing."""
    words = normalize("NFKC", text).casefold().split()
    give_way(len(text))
    return " ".join(words)


def canonical(value: object) -> str:
    """A form for comparing JSON values in which key order does not count and `true` is not `1`."""
    return _CANONICAL.encode(value)


def digest(*parts: object) -> str:
    """A key of fixed length: long CJK text would overflow a btree entry."""
    return hashlib.sha256(canonical(parts).encode()).hexdigest()
