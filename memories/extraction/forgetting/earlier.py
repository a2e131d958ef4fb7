"""What had been stored and said when a request to forget was made."""

from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import islice

from django.db.models import Q
from django.utils.functional import cached_property

from memories.extraction.dialog import UNNAMED, Turn
from memories.ledger.ledger import Ledger
from memories.models import FROM_EXTRACTION, FactualMemory, Memory, SemanticMemory
from memories.queries import Memories
from memories.schemas.values import CLOCK_SKEW
from memories.text.folding import fold
from memories.types import type_of
from memories.types.base import Spoken

MOST_FOUND = 500
# How many of the user's other messages are looked through for the one before a request, or for a reply.
LOOK_BACK, LOOK_AHEAD = 100, 12
NAMING = ("is named", "is called", "name")
# A request that is older than this may come from an old dialog, sent late.
JUST_NOW = timedelta(minutes=10)


def spoken(memory: Memory) -> Spoken | None:
    return type_of(memory).spoken(memory)


class Earlier:
    """`message` holds the request. A request in a dialog has none, and `source` names that dialog."""

    def __init__(self, ledger: Ledger, turn: Turn, message: Memory | None, source: str | None) -> None:
        self.ledger, self.turn, self.message, self.source = ledger, turn, message, source
        self.asker = spoken(message) if message else None
        # A search found more than it could load.
        self.overflowed = False

    @cached_property
    def names(self) -> set[str]:
        """What facts may call the one who asks."""
        owner = self.ledger.owner
        facts = FactualMemory.objects.live().filter(owner=owner, subject=self.turn.subject)
        called = facts.filter(predicate__in=NAMING).values_list("object_value", flat=True)
        return {fold(name) for name in (UNNAMED, self.turn.speaker or owner.user_id, *called)}

    def find(
        self, condition: Q, test: Callable[[str, str, str | None], bool] = lambda *_: True
    ) -> list[Memory]:
        """Those that meet the condition and, given their terms, content and quote, the test.

        Working memory is left to expire, since forgetting it could not be undone.
        """
        kept = self.ledger.owner.memories.kept().exclude(memory_type="working").filter(condition)
        rows = kept.order_by("-pk").values_list("pk", "terms", "content", "quote")
        passing = (pk for pk, terms, content, quote in rows.iterator() if test(terms, content, quote))
        pks = list(islice(passing, MOST_FOUND))
        self.overflowed |= len(pks) == MOST_FOUND
        found = self.ledger.load(Memory.objects.filter(pk__in=pks).order_by("pk"))
        return [memory for memory in found if not self._is_anothers(memory) and self._came_before(memory)]

    def next_to(self, message: Memory, *, later: bool) -> list[tuple[Memory, Spoken]]:
        """The messages of the same conversation on one side of this one, the nearest first."""
        alike = self.ledger.owner.memories.filter(memory_type=message.memory_type)
        if later:
            rows = alike.filter(created_at__gte=message.created_at).order_by("created_at", "pk")
            rows = rows.exclude(created_at=message.created_at, pk__lte=message.pk)[:LOOK_AHEAD]
        else:
            rows = alike.filter(created_at__lte=message.created_at).order_by("-created_at", "-pk")
            rows = rows.exclude(created_at=message.created_at, pk__gte=message.pk)[:LOOK_BACK]
        here, found = spoken(message), []
        for memory in self._load(rows):
            there = spoken(memory)
            if (
                here
                and there
                and there.conversation == here.conversation
                and (there.place > here.place) is later
            ):
                found.append((memory, there))
        return sorted(found, key=lambda pair: pair[1].place, reverse=not later)

    def is_askers(self, said: Spoken) -> bool:
        return said.role == "user" and len({fold(said.speaker), fold(self.turn.speaker)} - {""}) < 2

    def is_from_here(self, memory: Memory) -> bool:
        """Whether the user said it in the conversation in which they ask."""
        if (said := spoken(memory)) and self.asker:
            return said.conversation == self.asker.conversation and said.role == "user"
        return self.source is not None and memory.source == self.source

    def _load(self, rows: Memories) -> list[Memory]:
        return self.ledger.load(Memory.objects.filter(pk__in=list(rows.values_list("pk", flat=True))))

    def _is_anothers(self, memory: Memory) -> bool:
        """Whether it was drawn from the "I" of somebody else in the conversation."""
        if not (self.turn.speaker and memory.quote):
            return False
        if isinstance(memory, SemanticMemory):
            teller = memory.title if memory.is_verbatim_preference else None
        else:
            teller = getattr(memory, "subject", None) or next(iter(getattr(memory, "participants", [])), None)
        return teller is not None and fold(teller) not in self.names and teller not in memory.quote

    def _came_before(self, memory: Memory) -> bool:
        if spoken(memory):
            return memory != self.message and self._was_said_by_then(memory)
        if self.is_from_here(memory):
            return True
        # An extracted memory is as old as the last words that stated it, however late they were read.
        message_ids = memory.statements.values_list("message_id", flat=True)
        stated = list(
            filter(spoken, self.ledger.load(Memory.objects.filter(public_id__in=list(message_ids))))
        )
        if not all(map(self._was_said_by_then, stated)):
            return False
        if stated and memory.quote:
            return True
        if isinstance(memory, FactualMemory):
            return self._is_by_then(memory.valid_from)
        dialog_id = (memory.source or "").removeprefix(FROM_EXTRACTION)
        dialog = self.ledger.owner.extractions.filter(public_id=dialog_id).defer("dialog").first()
        return self._is_by_then((dialog.occurred_at or dialog.created_at) if dialog else memory.created_at)

    def _was_said_by_then(self, message: Memory) -> bool:
        said = spoken(message)
        if said and self.asker and said.conversation == self.asker.conversation:
            return said.place <= self.asker.place
        return self._is_by_then(message.event_time)

    def _is_by_then(self, moment: datetime) -> bool:
        """A stored time still to come is from a clock that was fast, or has been set back since."""
        asked_at, now = self.turn.said_at, self.ledger.now
        return moment <= asked_at or (moment > now + CLOCK_SKEW and now - JUST_NOW < asked_at <= now)
