"""Which rows hold which terms, and in what order."""

from bisect import bisect_right, insort
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from memories.arrays import GrowingArray, Integers, Mask
from memories.courtesy import give_way
from memories.recall.vocabulary import Vocabulary
from memories.text.identifiers import HASH_START, is_hash, may_start_hash
from memories.text.typos import corrections

_ROW_BITS = 32
_ROW_MASK = (1 << _ROW_BITS) - 1
_CHARACTERS_PER_SEGMENT = 100_000  # bounds the split strings held at once
# Merging segments, and gathering the uses of terms, take several times the room of what they work on.
_MOST_AT_ONCE = 1_000_000
_MOST_NEAR_TERMS = 8
_FEW_HASHES = 100  # up to this many are inserted one by one, which is quicker than sorting them all again


class _Segment(NamedTuple):
    keys: Integers  # sorted; a term's number in the high bits and a row in the low ones
    counts: Integers


class Uses(NamedTuple):
    """One element for each use of a term."""

    row: Integers  # an index into the rows asked for
    position: Integers  # within that row
    term: Integers  # an index into the terms asked for, of which there may be 127


class Postings:
    """Sorted segments, merged as they reach like sizes: a write never sorts the whole index again."""

    def __init__(self) -> None:
        self._numbers = Vocabulary()
        self._segments: list[_Segment] = []
        self._hashes: list[str] = []  # the terms that are hashes, sorted
        self._sequence = GrowingArray(
            np.int32
        )  # the numbers of all terms as they were written, row after row
        self._ends = GrowingArray(np.int64)  # where each row stops in it

    @property
    def nbytes(self) -> int:
        arrays = sum(segment.keys.nbytes + segment.counts.nbytes for segment in self._segments)
        return arrays + self._sequence.nbytes + self._ends.nbytes + self._numbers.nbytes

    def extend(self, first_row: int, texts: Sequence[str]) -> list[int]:
        """Adds space-joined terms as consecutive rows, and returns each row's length."""
        lengths: list[int] = []
        hashes: list[str] = []
        ends = np.cumsum([len(text) for text in texts])
        while (start := len(lengths)) < len(texts):
            stop = ends.searchsorted(ends[start] + _CHARACTERS_PER_SEGMENT)
            give_way(sum(map(len, texts[start:stop])))
            rows = [text.split() for text in texts[start:stop]]
            lengths += map(len, rows)
            numbers, new = self._numbers.add(list(chain.from_iterable(rows)))
            hashes += filter(is_hash, new)
            self._push(self._segment(first_row + start, numbers, lengths[start:]))
        self._add_hashes(hashes)
        return lengths

    def find(self, term: str) -> tuple[Integers, Integers]:
        """The rows that hold a term, and how often each does."""
        rows: list[Integers] = [np.empty(0, np.int64)]
        counts: list[Integers] = [np.empty(0, np.uint8)]
        if (number := self._numbers.get(term)) is not None:
            bounds = np.array((number << _ROW_BITS, (number + 1) << _ROW_BITS))
            for segment in self._segments:
                start, end = segment.keys.searchsorted(bounds).tolist()
                rows.append(segment.keys[start:end])
                counts.append(segment.counts[start:end])
        return np.concatenate(rows) & _ROW_MASK, np.concatenate(counts)

    def uses(self, rows: Integers, terms: Sequence[str]) -> Uses:
        """Every use of these terms in these rows, in the order of the rows and then as written."""
        ends = self._ends.values[rows]
        lengths = ends - np.where(rows > 0, self._ends.values[rows - 1], 0)
        if len(rows) > 1 and lengths.sum() > _MOST_AT_ONCE:
            half = len(rows) // 2
            first, second = self.uses(rows[:half], terms), self.uses(rows[half:], terms)
            return Uses(*map(np.concatenate, zip(first, second._replace(row=second.row + half), strict=True)))
        stops = lengths.cumsum()
        written = self._sequence.values[np.arange(lengths.sum()) + np.repeat(ends - stops, lengths)]
        which = np.full(len(self._numbers), -1, np.int8)
        for at, term in enumerate(terms):
            if (number := self._numbers.get(term)) is not None:
                which[number] = at
        used = which[written]
        positions = np.flatnonzero(used >= 0)
        row = stops.searchsorted(positions, side="right")
        return Uses(row, positions - (stops - lengths)[row], used[positions])

    def near_terms(self, term: str, visible: Mask) -> list[str]:
        """The terms of visible rows that a query's term may mean, if no such row holds the term itself.

        They are the hashes that it starts, or the stored start of it, or words that are one typo away.
        """
        if self._is_held(term, visible):
            return []
        if may_start_hash(term):
            found = list(islice(self._hashes_starting(term, visible), _MOST_NEAR_TERMS))
            return found or self._stored_start(term, visible)
        stored = sorted(self._numbers.among(corrections(term)))
        return list(islice((near for near in stored if self._is_held(near, visible)), _MOST_NEAR_TERMS))

    def keep(self, kept: Mask) -> None:
        """Drops the other rows and the terms that only they held, and numbers what is kept from zero."""
        dropped_before = np.cumsum(~kept)
        for position, (keys, counts) in enumerate(self._segments):
            rows = keys & _ROW_MASK
            self._segments[position] = _Segment((keys - dropped_before[rows])[kept[rows]], counts[kept[rows]])
        lengths = np.diff(self._ends.values, prepend=0)
        self._sequence.keep(np.repeat(kept, lengths))
        self._ends.keep(kept)
        self._ends.values[:] = lengths[kept].cumsum()
        self._drop_unused_terms()

    def _drop_unused_terms(self) -> None:
        used = np.zeros(len(self._numbers), np.bool_)
        for segment in self._segments:
            used[segment.keys >> _ROW_BITS] = True
        # Terms keep their order, so the segments stay sorted.
        dropped_before = np.cumsum(~used)
        self._sequence.values -= dropped_before[self._sequence.values].astype(np.int32)
        shifts = dropped_before << _ROW_BITS
        self._segments = [
            _Segment(keys - shifts[keys >> _ROW_BITS], counts) for keys, counts in self._segments
        ]
        self._numbers.keep(used)
        self._hashes = [term for term in self._hashes if term in self._numbers]

    def _is_held(self, term: str, visible: Mask) -> bool:
        return term in self._numbers and bool(visible[self.find(term)[0]].any())

    def _hashes_starting(self, start: str, visible: Mask) -> Iterator[str]:
        for at in range(bisect_right(self._hashes, start), len(self._hashes)):
            if not self._hashes[at].startswith(start):
                return
            if self._is_held(self._hashes[at], visible):
                yield self._hashes[at]

    def _stored_start(self, term: str, visible: Mask) -> list[str]:
        for length in range(len(term) - 1, HASH_START - 1, -1):
            if self._is_held(start := term[:length], visible):
                # Every hash is also stored by its start, so this may be the start of a different hash.
                return [] if not is_hash(term) or any(self._hashes_starting(start, visible)) else [start]
        return []

    def _add_hashes(self, hashes: list[str]) -> None:
        if len(hashes) > _FEW_HASHES:
            self._hashes = sorted(self._hashes + hashes)
        else:
            for term in hashes:
                insort(self._hashes, term)

    def _segment(self, first_row: int, numbers: Integers, lengths: list[int]) -> _Segment:
        self._ends.extend(len(self._sequence.values) + np.cumsum(lengths))
        self._sequence.extend(numbers)
        row_of_term = np.repeat(np.arange(first_row, first_row + len(lengths)), lengths)
        keys, counts = np.unique(numbers << _ROW_BITS | row_of_term, return_counts=True)
        return _Segment(keys, counts.clip(max=255).astype(np.uint8))

    def _push(self, segment: _Segment) -> None:
        while self._segments and len(self._segments[-1].keys) <= min(2 * len(segment.keys), _MOST_AT_ONCE):
            older = self._segments.pop()
            keys = np.concatenate((older.keys, segment.keys))
            order = keys.argsort(kind="stable")
            segment = _Segment(keys[order], np.concatenate((older.counts, segment.counts))[order])
        self._segments.append(segment)
