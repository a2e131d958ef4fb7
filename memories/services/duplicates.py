"""Proposing look-alike memories to the inbox. Merging them is for staff to decide."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from statistics import mode

import numpy as np
from django.db import transaction
from django.db.models import F, FilteredRelation, Q
from numpy.typing import NDArray

from memories import limits, queries
from memories.database.batches import batched, paced
from memories.embeddings.model import embedding_model
from memories.errors import NotFound
from memories.ledger.ledger import lock_owner
from memories.models import Memory, Owner, Review
from memories.text.near_duplicates import Note, Pair, near_duplicates
from memories.types import REGISTRY
from memories.types.base import Forgetting


@dataclass(frozen=True, slots=True)
class Duplicate:
    older: Memory
    newer: Memory
    similarity: float

    @property
    def pks(self) -> frozenset[int]:
        return frozenset((self.older.pk, self.newer.pk))


def find_duplicates(*, owner: Owner, since: int = 0) -> list[Duplicate]:
    """Pairs that staff have not been shown, of which one is stamped after `since`. Writes nothing."""
    live = owner.memories.live()
    # A merge can be undone only for the types that go to the bin.
    mergeable = [name for name, kind in REGISTRY.items() if kind.forgetting is Forgetting.TO_THE_BIN]
    changed_types = set(live.filter(stamp__gt=since).values_list("memory_type", flat=True).distinct())
    pairs = [
        pair
        for name in mergeable
        if name in changed_types
        for pair in near_duplicates(_notes(owner, name, since))
    ]
    shown = _shown(owner) if pairs else set()
    unseen = [pair for pair in pairs if frozenset((pair.older, pair.newer)) not in shown]
    return [duplicate for duplicate in _loaded(unseen) if not _are_distinct(duplicate.older, duplicate.newer)]


def propose_duplicates(*, owner: Owner, everything: bool = False) -> list[Duplicate]:
    """Put new pairs in the inbox: from what changed since the last time, or from `everything`."""
    owner.refresh_from_db(fields=["counter", "duplicates_checked"])
    found = find_duplicates(owner=owner, since=0 if everything else owner.duplicates_checked)
    proposed = []
    for batch in paced(batched(found, limits.BATCH)):
        proposed += _propose(owner, batch)
    Owner.objects.filter(pk=owner.pk).update(duplicates_checked=owner.counter)
    return proposed


def propose_for_changed_owners(*, limit: int, stop: Callable[[], bool]) -> int:
    """Tenants and owners take turns, so that a few busy ones cannot use up every run."""
    proposed = 0
    for owner in paced(queries.in_turns(Owner.objects.filter(counter__gt=F("duplicates_checked")))[:limit]):
        if stop():
            break
        with suppress(NotFound, Owner.DoesNotExist):  # Erased meanwhile.
            proposed += len(propose_duplicates(owner=owner))
    return proposed


def _notes(owner: Owner, memory_type: str, since: int) -> list[Note]:
    # A message that is kept as it was said, to be extracted from, may repeat itself freely.
    memories = owner.memories.live().filter(memory_type=memory_type, extraction_inputs=None)
    current = Q(vectors__model=embedding_model.name or "", vectors__text_hash=F("text_hash"))
    rows = memories.annotate(vector=FilteredRelation("vectors", condition=current)).values_list(
        "pk", "content", "stamp", "vector__passages", "vector__data"
    )
    # An endpoint's model may have changed under the same name. The odd notes out are compared by terms.
    dimensions = mode([len(data) // passages for *_, passages, data in rows if passages] or [0])
    return [
        Note(pk, content, _direction(data, passages, dimensions), changed=stamp > since)
        for pk, content, stamp, passages, data in rows
    ]


def _direction(data: bytes, passages: int | None, dimensions: int) -> NDArray[np.float32] | None:
    if not passages or len(data) != passages * dimensions:
        return None
    total = np.frombuffer(data, np.int8).reshape(passages, -1).sum(axis=0, dtype=np.float32)
    return np.asarray(total / max(float(np.linalg.norm(total)), 1.0), np.float32)


def _shown(owner: Owner) -> set[frozenset[int]]:
    reviews = owner.reviews.filter(kind=Review.Kind.DUPLICATE).exclude(status=Review.Status.CLOSED)
    return {frozenset(pair) for pair in reviews.values_list("memory", "rival")}


def _loaded(pairs: list[Pair]) -> Iterator[Duplicate]:
    memories = Memory.objects.in_bulk({pk for pair in pairs for pk in (pair.older, pair.newer)})
    for pair in pairs:
        if pair.older in memories and pair.newer in memories:
            yield Duplicate(memories[pair.older], memories[pair.newer], pair.similarity)


def _are_distinct(first: Memory, second: Memory) -> bool:
    """Two values of one predicate, or the same thing done on two days, however alike they read."""
    if first.slot and first.slot == second.slot and first.claim != second.claim:
        return True
    dated = all(memory.event_time != memory.created_at for memory in (first, second))
    return (
        first.memory_type == "episodic"
        and dated
        and abs(first.event_time - second.event_time) >= timedelta(days=1)
    )


def _propose(owner: Owner, found: Sequence[Duplicate]) -> list[Duplicate]:
    with transaction.atomic():
        # Looked at again under the lock: another run may have proposed a pair, or one of it may be gone.
        lock_owner(owner.pk)
        shown = _shown(owner)
        pks = {pk for pair in found for pk in pair.pks}
        live = set(Memory.objects.filter(pk__in=pks).live().values_list("pk", flat=True))
        new = [pair for pair in found if pair.pks <= live and pair.pks not in shown]
        Review.objects.bulk_create(
            Review(
                owner=owner,
                kind=Review.Kind.DUPLICATE,
                memory=pair.newer,
                rival=pair.older,
                similarity=pair.similarity,
            )
            for pair in new
        )
    return new
