"""Finding a purged memory's text in a query, which seldom quotes all of it.

Say the purged message is "Put it on 4111 1111, my password is zebrafish". A query loses:

- any three words in a row that the message has too: "it on 4111";
- any word of the message that none of the user's other memories holds: "zebrafish";
- all of a text or a fact's value that is shorter than three words.

In scripts without spaces, each character counts as a word, and two of them as a telling one.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import regex
from django.utils.functional import cached_property

from memories.text.analysis import analyse
from memories.text.english import STOP_WORDS
from memories.text.folding import fold
from memories.types.base import Values

PURGED = "[purged]"
RUN = 3
# What a memory says, and the other fields in which a user's own words may be.
STATEMENTS = ("content", "quote", "object_value")
DETAILS = (
    *("subject", "title", "location", "participants", "steps", "prerequisites", "related_concepts"),
    *("task_context", "payload", "tags", "metadata"),
)

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_IS_UNSPACED = regex.compile(_UNSPACED, regex.V1).match
_WORD = regex.compile(
    rf"{regex.escape(PURGED)}|(?:{_UNSPACED}|\p{{So}})\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+",
    regex.V1,
)

Words = tuple[str, ...]


class PurgedText:
    def __init__(self, states: Iterable[Values], remaining_terms: Iterable[str]) -> None:
        """`remaining_terms` are the stored terms of each of the user's other memories."""
        self._remaining_terms = remaining_terms
        self._phrases: set[Words] = set()
        self._telling: set[Words] = set()
        seen: set[tuple[str, bool]] = set()
        folded = cache(fold)
        for state in states:
            for name in (*STATEMENTS, *DETAILS):
                for text in strings_in(state.get(name)):
                    if (text, is_statement := name in STATEMENTS) not in seen:
                        seen.add((text, is_statement))
                        self._learn(list(map(folded, _WORD.findall(text))), whole=is_statement)
        self._first_words = {words[0] for words in self._phrases | self._telling}

    def _learn(self, words: list[str], *, whole: bool) -> None:
        if whole and 0 < len(words) < RUN:
            self._phrases.add(tuple(words))
        self._phrases.update(run for run in _runs(words, RUN) if not STOP_WORDS.issuperset(run))
        self._telling.update(pair for pair in _runs(words, 2) if all(map(_IS_UNSPACED, pair)))
        self._telling.update((word,) for word in words if len(word) > 2 and word not in STOP_WORDS)

    @cached_property
    def _stored_elsewhere(self) -> set[str]:
        """Read only once a query has a telling word, since it goes through all of a user's memories."""
        terms = {term for words in self._telling for term in analyse("".join(words))}
        return {term for stored in self._remaining_terms for term in terms.intersection(stored.split())}

    def _is_purged(self, words: Words) -> bool:
        return words in self._phrases or (
            words in self._telling and not self._stored_elsewhere.issuperset(analyse("".join(words)))
        )

    def blank(self, text: str) -> str:
        """The text with `[purged]` for each stretch that came from the memories."""
        found = list(_WORD.finditer(text))
        words = [fold(word[0]) for word in found]
        blanked = {
            position
            for start, word in enumerate(words)
            if word in self._first_words
            for end in range(start + 1, min(start + RUN, len(words)) + 1)
            if self._is_purged(tuple(words[start:end]))
            for position in range(start, end)
        }
        pieces, done = [], 0
        for position in sorted(blanked):
            if position - 1 not in blanked:
                pieces += [text[done : found[position].start()], PURGED]
            done = found[position].end()
        return "".join(pieces) + text[done:]


def strings_in(value: object) -> Iterator[str]:
    """The texts and numbers among a JSON value's items, at any depth."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _runs(words: Sequence[str], length: int) -> Iterator[Words]:
    return zip(*(words[start:] for start in range(length)), strict=False)
