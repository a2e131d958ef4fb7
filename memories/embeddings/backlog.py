"""Giving memories their vectors: a short single write at once, and everything else through the queue.

The backlog is just the live memories with no vector of this model for their present text, so neither a
crash nor a change of model loses anything.
"""

import logging
from collections.abc import Sequence
from concurrent.futures import Future, wait
from datetime import timedelta
from itertools import accumulate, pairwise
from typing import NamedTuple

from django.db import DatabaseError, connection, transaction
from django.db.models import BigIntegerField, Case, Exists, F, OuterRef, QuerySet, When
from django.utils import timezone

from memories import queries
from memories.database.fetch import fetch
from memories.embeddings.base import Embedder, EmbedderError, TextFailed, TextRefused, quantise
from memories.embeddings.meanwhile import meanwhile
from memories.embeddings.model import embedding_model
from memories.models import Memory, Owner, Vector
from memories.queues import EMBEDDING_LINE, queue_once
from memories.types import type_of

logger = logging.getLogger(__name__)

INLINE_BYTES = 1_000
# How long a write may hold its lock for a vector that is nearly ready.
LOCKED_WAIT_SECONDS = 0.01
# A fact's second value also changes the first, say. Those whose text stayed need no new vector.
CHANGED_BY_ONE_WRITE = 10
# A text that was set aside is tried again after as long as it has existed, so each wait is twice the last.
SHORTEST_WAIT, LONGEST_WAIT = timedelta(minutes=1), timedelta(hours=6)
# Written out, since a single write may wait for these and the ORM takes longer to build than to run them.
RAISE_COUNTER = "UPDATE memories_owner SET counter = counter + 1 WHERE id = %s RETURNING counter"
RESTAMP = "UPDATE memories_memory SET stamp = %s WHERE id = %s"


def backlog(owner: Owner | None = None) -> queries.Memories:
    """The memories that await a vector: one owner's, or everyone's."""
    if not (model := embedding_model.name):
        return Memory.objects.none()
    if owner is None:
        embedded_until = Case(
            When(owner__embedded_by=model, then="owner__embedded_until"),
            default=-1,
            output_field=BigIntegerField(),
        )
        memories = Memory.objects.filter(owner__in=owners_to_embed(), stamp__gt=embedded_until)
    else:
        memories = owner.memories.filter(stamp__gt=owner.embedded_until if owner.embedded_by == model else -1)
    vectors = Vector.objects.filter(memory=OuterRef("pk"), model=model, text_hash=OuterRef("text_hash"))
    return memories.live().filter(~Exists(vectors))


def owners_to_embed() -> QuerySet[Owner]:
    """The owners who have written since their backlog was last found empty."""
    return Owner.objects.exclude(
        embedded_by=embedding_model.name, embedded_until=F("counter"), awaits_vectors_since=None
    )


class HeadStart(NamedTuple):
    """A vector that was begun before its write, so that one transaction can store both."""

    text: str
    # None if the model failed on the text.
    rows: Future[list[bytes] | None]

    def vectors(self, memories: Sequence[Memory]) -> list[Vector]:
        """Waits for the model. A draft that was merged into a stored memory may have left another text."""
        own = [memory for memory in memories if _text(memory) == self.text]
        rows = self.rows.result() if own else None
        return [] if rows is None else [_vector(memory, rows) for memory in own]


def head_start(memory: Memory) -> HeadStart | None:
    """For a single write that has no lock yet. No endpoint is called for what may never be stored."""
    embedder, text = embedding_model.loaded, _text(memory)
    if not (embedder and embedder.is_local and _is_short(text)) or connection.in_atomic_block:
        return None

    def rows() -> list[bytes] | None:
        try:
            return _rows(embedder, [text], urgent=True)[0]
        except TextFailed:
            return None

    return HeadStart(text, meanwhile(rows))


def embed_written(
    owner: Owner, *, new: Sequence[Memory], changed: Sequence[Memory], begun: HeadStart | None
) -> None:
    """Call it in the write's transaction. What is not ready by then follows the commit."""
    live = [memory for memory in (*new, *changed) if memory.is_live]
    if live and begun and wait([begun.rows], LOCKED_WAIT_SECONDS).done:
        _put(ready := begun.vectors(live))
        live, begun = _except(live, ready), None
    if live and embedding_model.name:
        transaction.on_commit(lambda: _embed_or_queue(owner, live, begun, new=not changed))


def _embed_or_queue(owner: Owner, memories: list[Memory], begun: HeadStart | None, *, new: bool) -> None:
    """The write is committed, so nothing that goes wrong here may reach the writer."""
    try:
        if begun and (late := begun.vectors(memories)):
            _save(owner, late)
            memories = _except(memories, late)
        if not new and 0 < len(memories) <= CHANGED_BY_ONE_WRITE:
            memories = _except(memories, _current_vectors(memories))
        is_short = len(memories) == 1 and _is_short(_text(memories[0]))
        if not memories or (is_short and _embed_now(owner, memories)):
            return
        if not owner.awaits_vectors_since:
            unmarked = Owner.objects.filter(pk=owner.pk, awaits_vectors_since=None)
            unmarked.update(awaits_vectors_since=timezone.now())
        request_embedding()
    except DatabaseError as error:
        logger.warning("A memory will be embedded later: %s", error)


def request_embedding() -> None:
    if embedding_model.name:
        queue_once("memories.tasks.embed_backlog", EMBEDDING_LINE, save=False, ack_failure=True)


def embed(embedder: Embedder, owner: Owner, memories: Sequence[Memory], *, urgent: bool = False) -> None:
    """Embed some of an owner's memories, outside any transaction, and save what is still current."""
    rows = _rows(embedder, list(map(_text, memories)), urgent=urgent)
    _save(owner, list(map(_vector, memories, rows)))


def set_aside(owner: Owner, memory: Memory, error: TextFailed) -> None:
    """Take a memory out of the backlog with an empty vector, so that it holds up no other."""
    logger.warning("The embedder failed on %s, so only keywords find it: %s", memory, error)
    vector, now = _vector(memory, []), timezone.now()
    if not isinstance(error, TextRefused):
        vector.retry_at = now + min(max(now - memory.updated_at, SHORTEST_WAIT), LONGEST_WAIT)
    _save(owner, [vector])


def vectors_to_retry() -> QuerySet[Vector]:
    """Those that were set aside, whether or not they are due yet."""
    current = Vector.objects.filter(model=embedding_model.name or "", text_hash=F("memory__text_hash"))
    return current.filter(Exists(Memory.objects.live().filter(pk=OuterRef("memory"))), retry_at__isnull=False)


def _embed_now(owner: Owner, memories: Sequence[Memory]) -> bool:
    if not (embedder := embedding_model.current()):
        return False
    try:
        embed(embedder, owner, memories, urgent=True)
    except TextFailed:
        return False  # The queue can give it more time.
    except EmbedderError as error:
        embedding_model.give_up(error)
        return False
    return True


def _current_vectors(memories: Sequence[Memory]) -> list[Vector]:
    hashes = {memory.pk: memory.text_hash for memory in memories}
    stored = fetch(Vector, defer="data", memory=list(hashes), model=[embedding_model.name or ""])
    return [vector for vector in stored if vector.text_hash == hashes[vector.memory_id]]


def _except(memories: Sequence[Memory], embedded: Sequence[Vector]) -> list[Memory]:
    pks = {vector.memory_id for vector in embedded}
    return [memory for memory in memories if memory.pk not in pks]


def _text(memory: Memory) -> str:
    return type_of(memory).prose(memory)


def _is_short(text: str) -> bool:
    return len(text.encode()) <= INLINE_BYTES


def _rows(embedder: Embedder, texts: Sequence[str], *, urgent: bool) -> list[list[bytes]]:
    """For each text, the vector of each of its passages."""
    passages = [embedder.passages(text) for text in texts]
    every = [passage for of_text in passages for passage in of_text]
    rows = [row.tobytes() for row in quantise(embedder.embed(every, urgent=urgent))] if every else []
    spans = pairwise(accumulate(map(len, passages), initial=0))
    return [rows[start:end] for start, end in spans]


def _vector(memory: Memory, rows: list[bytes]) -> Vector:
    return Vector(
        memory_id=memory.pk,
        model=embedding_model.name or "",
        text_hash=memory.text_hash,
        passages=len(rows),
        data=b"".join(rows),
    )


@transaction.atomic
def _save(owner: Owner, vectors: list[Vector]) -> None:
    """Restamps the memories, which is how every process's index learns of their vectors."""
    with connection.cursor() as cursor:
        cursor.execute(RAISE_COUNTER, [owner.pk])
        if not (raised := cursor.fetchall()):
            return  # erased meanwhile
    owner.counter = raised[0][0]
    rows = Memory.objects.filter(pk__in=[vector.memory_id for vector in vectors])
    hashes = dict(rows.values_list("pk", "text_hash"))
    current = [vector for vector in vectors if hashes.get(vector.memory_id) == vector.text_hash]
    _put(current)
    with connection.cursor() as cursor:
        cursor.executemany(RESTAMP, [(owner.counter, vector.memory_id) for vector in current])


def _put(vectors: list[Vector]) -> None:
    Vector.objects.bulk_create(
        vectors,
        update_conflicts=True,
        unique_fields=["memory", "model"],
        update_fields=["text_hash", "passages", "data", "retry_at"],
    )
