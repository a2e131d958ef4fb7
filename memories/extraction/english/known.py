"""What was said before a sentence, which an ending or a correction refers to without spelling it out."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from django.utils.functional import cached_property

from memories.extraction.dialog import Turn
from memories.extraction.predicates import has_many_values, thing
from memories.text.folding import fold

ANY_VALUE = ""


class Told(NamedTuple):
    subject: str
    predicate: str
    value: str
    since: datetime
    quote: str | None


class Note(NamedTuple):
    id: str
    speaker: str | None
    content: str
    said_at: str  # In UTC and ISO 8601, so that it sorts as text.


class Past:
    """What came before a dialog: here, nothing. It is asked only if the dialog refers back."""

    def facts(self) -> Iterable[Told]:
        """The current facts, oldest first."""
        return ()

    def notes(self) -> Iterable[Note]:
        """The preferences that were kept in the speaker's own words."""
        return ()

    def event(self, quote: str) -> str | None:
        """The id of the latest episode that was drawn from this sentence."""
        return None

    def turns(self) -> Iterable[Turn]:
        """What was said, the latest first."""
        return ()


class Known:
    """The stored facts and those of the dialog so far, found by their values."""

    def __init__(self, past: Past) -> None:
        self._past = past
        self._unindexed: list[Told] = []
        self._this_turn: set[Told] = set()
        self._by_name: dict[tuple[str, str, str], dict[Told, None]] = defaultdict(dict)
        self._last_by_value: dict[str, Told] = {}

    @cached_property
    def stored(self) -> list[Told]:
        facts = list(self._past.facts())
        for fact in facts:
            self._insert(fact)
        return facts

    def start_turn(self) -> None:
        self._this_turn.clear()

    def add(self, fact: Told) -> None:
        self._this_turn.add(fact)
        self._unindexed.append(fact)

    def take(self, subject: str, predicate: str, name: str, at: datetime) -> list[Told]:
        """The facts that held by then and whose value goes by this name. Each is handed out once.

        In "I work at Acme. I got fired.", no name is given, and the job that was lost is an earlier one.
        """
        self._index()
        found = self._by_name.get((fold(subject), fold(predicate), thing(name)), {})
        held = [fact for fact in found if fact.since <= at and (name or fact not in self._this_turn)]
        for fact in held:
            self._drop(fact)
        return held

    def last_with_value(self, value: str) -> Told | None:
        self._index()
        return self._last_by_value.get(thing(value))

    def correct(self, fact: Told) -> None:
        self._index()
        self._drop(fact)

    def _drop(self, fact: Told) -> None:
        for key in _keys(fact):
            self._by_name[key].pop(fact, None)
        if self._last_by_value.get(thing(fact.value)) == fact:
            del self._last_by_value[thing(fact.value)]

    def _index(self) -> None:
        """Put off until the first look-up, so that a dialog which needs none loads no stored facts."""
        _ = self.stored
        for fact in self._unindexed:
            if not has_many_values(fact.predicate):
                for replaced in list(self._by_name[fold(fact.subject), fold(fact.predicate), ANY_VALUE]):
                    self._drop(replaced)
            self._insert(fact)
        self._unindexed.clear()

    def _insert(self, fact: Told) -> None:
        for key in _keys(fact):
            self._by_name[key][fact] = None
        self._last_by_value[thing(fact.value)] = fact


def _keys(fact: Told) -> list[tuple[str, str, str]]:
    """Someone who drives "a Honda Civic" may call it the Honda, the Civic, or just their car."""
    words = fact.value.partition(", ")[0].split()
    names = {ANY_VALUE, thing(fact.value), *(thing(word) for word in words if word[0].isupper())}
    return [(fold(fact.subject), fold(fact.predicate), name) for name in names]
