"""Finding an owner's memories during a write, with few queries however long the batch is."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from django.db.models import Q

from memories import limits, queries
from memories.database.fetch import exists, fetch
from memories.database.fields import parse_now
from memories.database.portions import portions
from memories.errors import Conflict
from memories.models import FactualMemory, Memory, Owner, Review, ReviewStatus
from memories.quota import Quota
from memories.schemas.values import MEMORY_ID
from memories.types import type_of

LOOKUP_COLUMNS = ("public_id", "external_id", "slot", "claim")
# Of a slot's memories, a write seldom needs more: itself and two others.
FIRST_FEW = 3


class Lookups:
    """The reading half of a `Ledger`. It has one instance of each memory, so answers show unsaved changes."""

    def __init__(self, owner: Owner, quota: Quota | None) -> None:
        """`quota` limits the stored memories that a batch may load, where they are large."""
        self.owner = owner
        self._known: dict[str, Memory] = {}
        self._by_column: dict[tuple[str, str], dict[str, Memory]] = defaultdict(dict)
        self._fetched: set[tuple[str, str]] = set()
        self._quota = quota
        self._loaded: set[int] = set()
        # Of every memory that has been listed, by its primary key.
        self._type_names: dict[int, str] = {}
        # The primary keys in each slot, by the claim that they make (None: any) and whether they are held.
        self._listed: dict[tuple[str | None, str | None, bool], list[int]] = defaultdict(list)
        # For `facts_about`: the primary keys in a slot, by the thing that their value names.
        self._things: dict[str | None, dict[str, list[int]]] = {}
        self._rejected: dict[str, bool] = {}

    def prefetch(self, column: str, values: Iterable[str | None]) -> None:
        """Load the memories with these ids in one go, so that `find` needs no query for them."""
        if not (wanted := self._not_fetched(column, values)):
            return
        # Slots and ids are unique across owners. Leaving `owner` out of the query keeps SQLite from choosing
        # the owner's index and walking all of their rows.
        rows = Memory.objects.filter(**{f"{column}__in": wanted})
        if column == "external_id":
            rows = rows.filter(owner=self.owner, external_id__isnull=False, deleted_at=None)
        self._type_names |= (found := dict(rows.values_list("pk", "memory_type")))
        self._load_keys(list(found))

    def prefetch_slots(self, slots: Iterable[str | None], claims: Collection[str] = ()) -> None:
        """Load the first few memories of each slot, and of those in it that make one of these claims.

        "Ann likes" may have thousands of values. The rest are only listed, until `in_slot` comes to them.
        """
        # Most writes are new, and the query below takes the ORM far longer to build than this one to run.
        if not (wanted := self._not_fetched("slot", slots)) or not exists(Memory, slot=list(wanted)):
            return
        kept = Q(deleted_at=None) | Q(review_status=ReviewStatus.APPROVED)
        rows = Memory.objects.filter(kept, slot__in=wanted, slot__isnull=False)
        first: set[int] = set()
        for pk, type_name, slot, claim, held, deleted_at in sorted(
            rows.values_list("pk", "memory_type", "slot", "claim", "held", "deleted_at")
        ):
            self._type_names[pk] = type_name
            if deleted_at:
                first.add(pk)
                continue
            for key in ((slot, None, held), (slot, claim, held)):
                self._listed[key].append(pk)
                if len(self._listed[key]) <= FIRST_FEW and (key[1] in claims if key[1] else not held):
                    first.add(pk)
        self._load_keys(sorted(first))

    def _not_fetched(self, column: str, values: Iterable[str | None]) -> set[str]:
        wanted = {value for value in values if value and (column, value) not in self._fetched}
        self._fetched.update((column, value) for value in wanted)
        return wanted

    def _load_keys(self, pks: list[int]) -> None:
        pks = [pk for pk in pks if pk not in self._loaded]
        self._loaded.update(pks)
        for portion in portions(Memory, pks):
            found = queries.load_known([self.owner], {pk: self._type_names[pk] for pk in portion})
            for memory in found:
                parse_now(memory)
            memories = [self._know(memory) for memory in sorted(found, key=lambda memory: memory.pk)]
            if self._quota and len(portion) < len(pks):
                self._quota.spend([type_of(memory).values(memory) for memory in memories])

    def load(self, picked: queries.Memories) -> list[Memory]:
        return [self._know(memory) for memory in queries.load_picked(self.owner, picked)]

    def find(self, column: str, value: str | None) -> list[Memory]:
        """The memories that have this value in the column, except forgotten ones."""
        if not value:
            return []
        if column == "slot":
            self.prefetch_slots([value])
            self._load_keys([*self._listed[value, None, False], *self._listed[value, None, True]])
        else:
            self.prefetch(column, [value])
        found = self._by_column[column, value].values()
        return [memory for memory in found if getattr(memory, column) == value and not memory.deleted_at]

    def in_slot(self, slot: str | None, claim: str | None = None, *, held: bool = False) -> Iterator[Memory]:
        """The slot's live memories, or its held ones, with this claim or any. Loaded as they are read."""
        if not slot:
            return
        self.prefetch_slots([slot], [claim] if claim else [])
        known = self._by_column["claim", claim] if claim else self._by_column["slot", slot]
        unloaded = (pk for pk in self._listed[slot, claim, held] if pk not in self._loaded)
        given, step = 0, FIRST_FEW
        while True:
            while some := list(islice(known.values(), given, given + step)):
                given, step = given + len(some), min(2 * step, limits.BATCH)
                for memory in some:
                    is_there = (memory.slot, memory.held) == (slot, held) and not memory.deleted_at
                    if is_there and claim in (None, memory.claim):
                        yield memory
            if not (more := list(islice(unloaded, step))):
                return
            self._load_keys(more)

    def facts_about(self, slot: str | None, value: str, thing: Callable[[str], str]) -> list[FactualMemory]:
        """The slot's live facts whose value names the same `thing`, which must not vary between calls."""
        self.prefetch_slots([slot])
        if slot not in self._things:
            self._things[slot] = defaultdict(list)
            if len(self._listed[slot, None, False]) > FIRST_FEW:
                stored = FactualMemory.objects.filter(slot=slot, deleted_at=None, held=False)
                for pk, its_value in stored.values_list("pk", "object_value"):
                    self._things[slot][thing(its_value)].append(pk)
        wanted = thing(value)
        self._load_keys(self._things[slot][wanted])
        return [
            fact
            for fact in self._by_column["slot", slot or ""].values()
            if isinstance(fact, FactualMemory) and thing(fact.object_value) == wanted
            if fact.slot == slot and not (fact.held or fact.deleted_at)
        ]

    def approved_in_the_bin(self, slot: str | None) -> list[Memory]:
        """The forgotten memories of this slot that staff had approved. `prefetch_slots` loads these too."""
        self.prefetch_slots([slot])
        known = self._by_column["binned", slot or ""].values()
        return [
            memory for memory in known if memory.deleted_at and memory.review_status == ReviewStatus.APPROVED
        ]

    def find_by_id(self, memory_id: str) -> Memory | None:
        """The memory, even if forgotten or expired."""
        self.prefetch("public_id", [memory_id])
        return self._known.get(memory_id)

    def get(self, memory_id: str, *, forgotten_too: bool = False, version: int | None = None) -> Memory:
        """`forgotten_too` finds withdrawn ones too. With `version`, raise Conflict if it is at another."""
        memory = self.find_by_id(memory_id) if MEMORY_ID.fullmatch(memory_id) else None
        if (
            not memory
            or memory.is_expired
            or ((memory.deleted_at or memory.withdrawn_at) and not forgotten_too)
        ):
            raise queries.no_such_memory()
        if version is not None and version != memory.version:
            raise Conflict(
                f"The memory has changed: it is at version {memory.version}, not {version}.",
                field="version",
                value=version,
            )
        return memory

    def prefetch_rejections(self, claims: Iterable[str]) -> None:
        if wanted := set(claims) - self._rejected.keys():
            reviews = fetch(Review, owner=[self.owner.pk], rejected_claim=list(wanted))
            rejected = {review.rejected_claim for review in reviews}
            self._rejected.update({claim: claim in rejected for claim in wanted})

    def was_rejected(self, claim: str) -> bool:
        self.prefetch_rejections([claim])
        return self._rejected[claim]

    def _know(self, memory: Memory) -> Memory:
        memory = self._known.setdefault(memory.public_id, memory)
        for column in LOOKUP_COLUMNS:
            if value := getattr(memory, column):
                self._by_column[column, value][memory.public_id] = memory
        if memory.deleted_at and memory.slot:
            self._by_column["binned", memory.slot][memory.public_id] = memory
        return memory
