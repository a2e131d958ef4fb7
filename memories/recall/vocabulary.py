"""A number for each term of one owner's memories."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, count, islice, repeat

import numpy as np

from memories.arrays import Integers, Mask

# Years of conversation have tens of thousands of terms, but one batch of logs or Chinese can bring millions.
# Past this many, a term is kept as its 64-bit hash: a tenth of the room, and slower to look up.
MOST_SPELLED = 200_000
_BYTES_PER_TERM = 120  # a short string, its number and their dictionary slot


class Vocabulary:
    def __init__(self) -> None:
        self._spelled: defaultdict[str, int] = defaultdict(count().__next__)
        # Sorted, with each one's number beside it. Those are higher than any of `_spelled`.
        self._hashed: Integers = np.empty(0, np.int64)
        self._numbers: Integers = np.empty(0, np.int32)

    def __len__(self) -> int:
        return len(self._spelled) + len(self._hashed)

    def __contains__(self, term: str) -> bool:
        return self.get(term) is not None

    @property
    def nbytes(self) -> int:
        return len(self._spelled) * _BYTES_PER_TERM + self._hashed.nbytes + self._numbers.nbytes

    def get(self, term: str) -> int | None:
        if (number := self._spelled.get(term)) is not None or not len(self._hashed):
            return number
        place = self._hashed.searchsorted(hash(term))
        return (
            int(self._numbers[place])
            if place < len(self._hashed) and self._hashed[place] == hash(term)
            else None
        )

    def among(self, terms: Iterable[str]) -> set[str]:
        """Those of these terms that it has."""
        return set(filter(self.__contains__, terms)) if len(self._hashed) else self._spelled.keys() & terms

    def add(self, terms: Sequence[str]) -> tuple[Integers, list[str]]:
        """Each term's number, and the terms that were new."""
        known = len(self)
        if known < MOST_SPELLED and not len(self._hashed):
            numbers = np.fromiter(map(self._spelled.__getitem__, terms), np.int64, len(terms))
            return numbers, list(islice(reversed(self._spelled), len(self) - known))
        numbers = np.fromiter(map(self._spelled.get, terms, repeat(-1)), np.int64, len(terms))
        others = list(compress(terms, (numbers < 0).tolist()))
        hashes = np.fromiter(map(hash, others), np.int64, len(others))
        distinct, firsts, which = np.unique(hashes, return_index=True, return_inverse=True)
        places = self._hashed.searchsorted(distinct)
        is_new = places == self._hashed.searchsorted(distinct, side="right")
        self._hashed = np.insert(self._hashed, places[is_new], distinct[is_new])
        self._numbers = np.insert(self._numbers, places[is_new], np.arange(known, len(self)))
        numbers[numbers < 0] = self._numbers[self._hashed.searchsorted(distinct)][which]
        return numbers, [others[at] for at in firsts[is_new].tolist()]

    def keep(self, used: Mask) -> None:
        """Drops the other terms, and closes the gaps in the numbers. Those kept stay in order."""
        numbers, kept = count(), used[self._numbers]
        terms = compress(self._spelled, used.tolist())
        self._spelled = defaultdict(numbers.__next__, zip(terms, numbers, strict=False))
        self._hashed = self._hashed[kept]
        self._numbers = (used.cumsum() - 1)[self._numbers[kept]].astype(np.int32)
