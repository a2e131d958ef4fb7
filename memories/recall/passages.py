"""Chooses the part of a text that best answers a query. Pure, and linear in the length of the text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, pairwise, takewhile
from statistics import median_low
from typing import TypeAlias

import regex
from django.utils.functional import cached_property

from memories.courtesy import give_way
from memories.text.analysis import analyse
from memories.text.folding import normalize
from memories.text.passages import Span

PASSAGE = 450  # characters, at most
ELLIPSIS = "…"

# A run of sentences scores the share of the query's words that it holds, from 0 to 1, and these.
MEANING = 0.5  # times the query's cosine with that part of the text
OPENING = 0.1  # people tend to say first what a message is about
# Placing the cosines in the text runs the tokenizer over it, which is slow. So meaning counts only when
# words leave the choice open: when the best run is less than this far ahead of the median one.
CLEAR_LEAD = 0.05

Pattern: TypeAlias = "re.Pattern[str] | regex.Pattern[str]"

# Where a piece of text ends. Each is used only inside a piece that the one before left too long.
_ENDS: list[Pattern] = [
    # A sentence or a line. An initial, a title or the number of a list item does not end one.
    # It starts with one set of characters, which `re` scans for far faster than it tries alternatives.
    re.compile(
        r"[.!?।؟。！？\n](?:(?<=[。！？\n])[」』）]?\s*|"
        r"(?<!\b[^\W\d]\.)(?<!\b(?:Dr|Mr|Ms|vs)\.)(?<!\bMrs\.)(?<!^\d\.)(?<!^\d\d\.)(?<!# \d\.)"
        r"[\"'”’)*]{0,3}\s+)",
        re.MULTILINE,
    ),
    re.compile(r"[,;]\s+|[、，；]"),
    re.compile(r"\s+"),
    regex.compile(r"\W+"),
    regex.compile(r"(?s).{1,4}\p{M}{0,4}"),
]
_SMALLEST_PIECE = 8  # the most that the last of them leaves
_MANY_PIECES = 500
# A short excerpt of a longer text is cut from its best passage, rather than all of it cut into words.
_LONG_TEXT = 20_000
_HEADING = re.compile(r"#+ .*\s*|.*:\**\s*")
_LONGEST_USUAL_WORD = 20
_MANY_TERMS = 300  # with more, looking for each in a piece takes longer than analysing it
_ASCII_WORD = re.compile(r"[!-~]+")

# A piece's start and end, and the query's terms in it. A plain tuple, as a recall makes hundreds.
Piece = tuple[int, int, tuple[str, ...]]


class Passages:
    """One text, as one query sees it. Nothing is worked out until the text has to be cut.

    `rarities` weighs each of the query's terms. `cosines` gives the query's cosine with parts of the text,
    in order. With neither, the best part is the opening.
    """

    def __init__(
        self,
        text: str,
        rarities: Mapping[str, float] | None = None,
        cosines: Callable[[], Sequence[tuple[Span, float]]] = tuple,
    ) -> None:
        self.text = text
        self._rarities = rarities or {}
        self._find_cosines = cosines
        self._wanted = set(self._rarities)
        self._parts: dict[tuple[int, int, int], list[Piece]] = {}

    @property
    def has_query_words(self) -> bool:
        return any(terms for _, _, terms in self._pieces(0, len(self.text), PASSAGE))

    def best(self, length: int = PASSAGE) -> Span:
        """At most `length` characters: whole sentences where they fit, or else clauses or words."""
        if len(self.text) <= length:
            return Span(0, len(self.text))
        if length < _SMALLEST_PIECE:
            return Span(0, 0)
        core = min(length, PASSAGE)
        if length < PASSAGE and len(self.text) > _LONG_TEXT:
            pieces = self._pieces(*self.best(), core)
        else:
            pieces = self._pieces(len(self.text) - len(self.text.lstrip()), len(self.text), core)
        if not pieces:
            return Span(0, 0)
        first, last = _widen(pieces, *self._best_run(pieces, core), length)
        while last - first > 1 and self._only_introduces(pieces[last - 1]):
            last -= 1
        start, end = pieces[first][0], pieces[last - 1][1]
        if end - start < length // 3:
            # A heading, say, before a sentence that does not fit beside it. Part of that is better than none.
            after = self._pieces(end, min(start + 2 * length, len(self.text)), length // 3)
            end = max((stop for _, stop, _ in after if stop <= start + length), default=end)
        chosen = self.text[start:end]
        return (
            Span(end - len(chosen.lstrip()), start + len(chosen.rstrip())) if chosen.strip() else Span(0, 0)
        )

    def excerpt(self, length: int) -> str:
        """The best `length` characters, with an ellipsis on each side where text is left out."""
        start, end = self.best(length)
        before, after = (ELLIPSIS if rest.strip() else "" for rest in (self.text[:start], self.text[end:]))
        return before + self.text[start:end] + after if start < end else ""

    def within(self, room: int, size: Callable[[str], int], length: int) -> str:
        """An excerpt of at most `length` characters whose `size` is at most `room`. It may be empty."""
        while length > 0 and room > 0:
            excerpt = self.excerpt(length)
            if (taken := size(excerpt)) <= room:
                return excerpt
            length = int(min(length, len(excerpt)) * min(room / taken, 0.95))
        return ""

    @cached_property
    def _cosines(self) -> Sequence[tuple[Span, float]]:
        return self._find_cosines()

    @cached_property
    def _shared(self) -> dict[str, str]:
        """Pieces share these strings. In Chinese, each would otherwise keep dozens of its own."""
        return {term: term for term in self._rarities}

    def _pieces(self, start: int, end: int, length: int, level: int = 0) -> list[Piece]:
        """Cuts that part of the text into sentences, and any that is over `length` into smaller pieces."""
        if (key := (start, end, level)) not in self._parts:
            ends = _ends(_ENDS[level], self.text, start, end)
            self._parts[key] = [
                (left, right, self._terms_in(self.text[left:right]))
                for left, right in pairwise((start, *ends, end))
                if left < right
            ]
        pieces = []
        for piece in self._parts[key]:
            if piece[1] - piece[0] > max(length, _SMALLEST_PIECE):
                pieces += self._pieces(piece[0], piece[1], length, min(level + 1, len(_ENDS) - 1))
            else:
                pieces.append(piece)
        return pieces

    def _terms_in(self, piece: str) -> tuple[str, ...]:
        give_way(len(self.text))
        return tuple(map(self._shared.__getitem__, _terms_among(self._wanted, piece)))

    def _best_run(self, pieces: list[Piece], length: int) -> tuple[int, int]:
        """The index of its first piece, and the index after its last."""
        scores, lasts = zip(*self._runs(pieces, length), strict=True)
        if max(scores) - median_low(scores) < CLEAR_LEAD and self._cosines:
            scores = tuple(
                score + MEANING * self._cosine_over(pieces[first][0], pieces[last - 1][1])
                for first, (score, last) in enumerate(zip(scores, lasts, strict=True))
            )
        top = scores.index(max(scores))
        # Neighbouring runs tie when they hold the same words. The middle one has text on both sides of them,
        # unless they are near an end of the text.
        tied = len(list(takewhile(lambda score: scores[top] - score < 1e-6, scores[top:])))
        if top == 0:
            return 0, lasts[0]
        first = len(scores) - 1 if top + tied == len(scores) else top + tied // 2
        return first, lasts[first]

    def _runs(self, pieces: list[Piece], length: int) -> Iterator[tuple[float, int]]:
        """From each piece in turn, the longest run that fits: its score for words, and where it stops."""
        rarities, count, opening = self._rarities, len(pieces), pieces[0][0]
        every = sum(rarities.values()) or 1
        held = dict.fromkeys(rarities, 0)
        weight, last = 0.0, 0
        for start, _, leaving in pieces:
            while last < count and pieces[last][1] - start <= length:
                for term in pieces[last][2]:
                    weight += 0 if held[term] else rarities[term]
                    held[term] += 1
                last += 1
            yield round(weight / every * (1 + OPENING * (start == opening)), 6), last
            if last == count:
                return
            for term in leaving:
                held[term] -= 1
                weight -= 0 if held[term] else rarities[term]

    def _cosine_over(self, start: int, end: int) -> float:
        """The best cosine of the parts in this stretch. One that is only partly inside counts for less."""
        first = max(bisect_right(self._cosines, start, key=lambda part: part[0].start) - 1, 0)
        last = bisect_right(self._cosines, end, key=lambda part: part[0].start)
        return max(
            (
                cosine * (min(end, part.end) - max(start, part.start)) / min(part.length, end - start)
                for part, cosine in self._cosines[first:last]
            ),
            default=0,
        )

    def _only_introduces(self, piece: Piece) -> bool:
        start, end, terms = piece
        return not terms and end < len(self.text) and bool(_HEADING.fullmatch(self.text, start, end))


def _ends(pattern: Pattern, text: str, start: int, end: int) -> Iterator[int]:
    """Where pieces end. In a very long text, such as a log, tiny ones are joined so that there are fewer."""
    least = min((end - start) // _MANY_PIECES, PASSAGE // 4)
    while start + least < end and (found := pattern.search(text, start + least, end)):
        yield (start := found.end())


def _terms_among(wanted: set[str], text: str) -> set[str]:
    """The wanted terms that the text has. Several times faster than `analyse`, since words recur."""
    if not wanted or len(text) > PASSAGE:  # a longer piece is cut up before it is scored
        return set()
    words = text.split()
    if text.isascii() or len(text) <= _LONGEST_USUAL_WORD * len(words):
        return wanted.intersection(chain.from_iterable(map(_terms_of, words)))
    if len(wanted) > _MANY_TERMS:
        return wanted.intersection(analyse(text))
    # Japanese, say, where nothing between two spaces recurs. Its terms are parts of it, letter for letter.
    text = normalize("NFKC", text)
    unspaced = {term for term in wanted if not term.isascii() and term in text}
    return unspaced | _terms_among(wanted, " ".join(_ASCII_WORD.findall(text)))


@lru_cache(maxsize=30_000)
def _terms_of(word: str) -> tuple[str, ...]:
    return tuple(analyse(word))


def _widen(pieces: list[Piece], first: int, last: int, length: int) -> tuple[int, int]:
    """Adds a piece after the run and a piece before it in turn, while they fit in `length`."""
    while True:
        count = last - first
        if last < len(pieces) and pieces[last][1] - pieces[first][0] <= length:
            last += 1
        if first > 0 and pieces[last - 1][1] - pieces[first - 1][0] <= length:
            first -= 1
        if last - first == count:
            return first, last
