"""Working through the memories that await a vector, with or without a task worker."""

import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone
from filelock import FileLock, Timeout

from memories import queries
from memories.background import running
from memories.database.batches import paced
from memories.defaults import EMBEDDING_LOCK
from memories.embeddings.backlog import (
    backlog,
    embed,
    owners_to_embed,
    request_embedding,
    set_aside,
    vectors_to_retry,
)
from memories.embeddings.base import Embedder, EmbedderError, TextFailed
from memories.embeddings.model import embedding_model
from memories.models import Memory, Owner

logger = logging.getLogger(__name__)

BATCH_MEMORIES, BATCH_CHARACTERS = 100, 20_000
TURN_SECONDS = 60
# How soon the owners are listed again, so that a tenant who has just written gets a turn.
ROUND_SECONDS = 5
MOST_RETRIES = 100
POLL_SECONDS = 1

# The ids of memories whose batch failed. Each is tried by itself, in a turn of its own. This outlasts a task,
# which a batch that times out may have used up.
_suspects: deque[str] = deque(maxlen=100 * BATCH_MEMORIES)


def drain(*, wait_seconds: float | None = None) -> Iterator[int]:
    """Embed the backlog, yielding how many memories each turn took from it. Ends early without a model.

    Tenants take turns, and so do a tenant's owners, so one user's import does not hold up another's note.
    """
    for owner, memories in paced(_batches()):
        if not (embedder := embedding_model.wait(wait_seconds)):
            return
        try:
            yield _embed_or_set_aside(embedder, owner, memories)
        except EmbedderError as error:
            embedding_model.give_up(error)
            return


def _embed_or_set_aside(embedder: Embedder, owner: Owner, memories: list[Memory]) -> int:
    try:
        embed(embedder, owner, memories)
    except TextFailed as error:
        if len(memories) > 1:
            _suspects.extend(memory.public_id for memory in memories)
            return 0
        set_aside(owner, memories[0], error)
    return len(memories)


def drain_as_task() -> None:
    # Say a memory is written just as this task ends, and its own task finds the lock taken and gives up.
    # Reading the backlog again after releasing the lock finds that memory.
    if _take_a_turn(threading.Event()) and backlog().exists() and embedding_model.wait(TURN_SECONDS):
        request_embedding()


@contextmanager
def draining() -> Iterator[None]:
    """Load the model and keep the backlog empty while this lasts, for a process that has no task worker."""

    def keep_draining(stop: threading.Event) -> None:
        while embedding_model.name and not stop.wait(POLL_SECONDS):
            try:
                if embedding_model.current():
                    _take_a_turn(stop)
            except (DatabaseError, InterfaceError) as error:
                logger.warning("Memories will be embedded later: %s", error)
                connection.close()
        connection.close()

    embedding_model.start()
    with running(keep_draining, name="embedding-backlog"):
        yield


def _take_a_turn(stop: threading.Event) -> bool:
    """Drain for a while, unless another process on this machine is: both would embed the same memories."""
    deadline = time.monotonic() + TURN_SECONDS
    try:
        with FileLock(settings.DATA_DIR / EMBEDDING_LOCK, blocking=False):
            for _ in drain(wait_seconds=TURN_SECONDS):
                if stop.is_set() or time.monotonic() > deadline:
                    break
    except Timeout:
        return False
    return True


def _batches() -> Iterator[tuple[Owner, list[Memory]]]:
    retries = _due_retries()
    goes_on = bool(embedding_model.name)
    while goes_on:
        owners = queries.in_turns(owners_to_embed() | Owner.objects.filter(pk__in=list(retries)))
        served: set[int] = set()
        round_ends = time.monotonic() + ROUND_SECONDS
        for pk, tenant in list(owners.values_list("pk", "tenant")):
            # However slow a tenant's texts are, every other tenant has a turn before its next.
            if tenant in served and time.monotonic() > round_ends:
                continue
            owner = Owner.objects.filter(pk=pk).first()
            if owner and (memories := _next_batch(owner) or _next_retry(owner, retries.get(pk, []))):
                served.add(tenant)
                yield owner, memories
        goes_on = bool(served)


def _due_retries() -> dict[int, list[int]]:
    """For each owner, the memories that were set aside and are due again, longest due first."""
    due = vectors_to_retry().filter(retry_at__lte=timezone.now()).order_by("retry_at")
    retries: dict[int, list[int]] = {}
    for owner, memory in due.values_list("memory__owner", "memory")[:MOST_RETRIES]:
        retries.setdefault(owner, []).append(memory)
    return retries


def _next_retry(owner: Owner, due: list[int]) -> list[Memory]:
    while due:
        if memories := queries.load_picked(owner, Memory.objects.filter(pk=due.pop(0))):
            return memories
    return []


def _next_batch(owner: Owner) -> list[Memory]:
    """The oldest of the owner's backlog. Also moves `embedded_until` up, where the next search starts."""
    waiting = list(backlog(owner).order_by("stamp").values_list("pk", "stamp", "updated_at")[:BATCH_MEMORIES])
    # The counter was read before the rows, so whatever is written meanwhile has a later stamp.
    clear = min([owner.counter, *(stamp - 1 for _, stamp, _ in waiting)])
    # After an import or a change of model, a memory written years ago has only just begun to wait.
    since = max(owner.awaits_vectors_since or timezone.now(), waiting[0][2]) if waiting else None
    progress = {"embedded_by": embedding_model.name, "embedded_until": clear, "awaits_vectors_since": since}
    if any(getattr(owner, name) != value for name, value in progress.items()):
        Owner.objects.filter(pk=owner.pk).update(**progress)
    memories = queries.load_picked(owner, Memory.objects.filter(pk__in=[pk for pk, *_ in waiting]))
    suspects = set(_suspects)
    if alone := [memory for memory in memories if memory.public_id in suspects]:
        return alone[:1]
    sizes = accumulate((len(memory.content) for memory in memories), initial=0)
    return [memory for memory, before in zip(memories, sizes, strict=False) if before < BATCH_CHARACTERS]
