"""Remembering, revising, forgetting and withdrawing. A single write is a batch of one."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q

from memories import limits
from memories.actors import Actor
from memories.database.batches import batched, paced
from memories.database.portions import portions
from memories.embeddings.backlog import head_start
from memories.errors import Conflict, Invalid, MemoristError
from memories.ledger.apply import apply, prepare
from memories.ledger.ledger import Ledger, lock_or_create_owner, open_ledger
from memories.ledger.matching import find_match
from memories.ledger.pending import PendingWrite
from memories.ledger.removal import bring_back, discard, discard_all
from memories.ledger.repeats import already_in_use, amend, revert_to
from memories.ledger.withdrawal import put_back, withdraw_all
from memories.models import Action, Memory, Owner, Tenant
from memories.outcomes import Outcome, Written
from memories.queries import Memories, no_such_memory
from memories.quota import Quota
from memories.schemas.drafts import Draft, Origin
from memories.schemas.validation import refuse_fixed_fields
from memories.types import REGISTRY, type_of
from memories.types.base import Forgetting

FORGOTTEN_AT_ONCE = 50


def remember(*, tenant: Tenant, draft: Draft, actor: Actor) -> Written:
    try:
        return remember_many(tenant=tenant, drafts=[draft], actor=actor)[0]
    except MemoristError as error:
        error.position = None
        raise


def remember_many(
    *, tenant: Tenant, drafts: Sequence[Draft], actor: Actor, origins: Sequence[Origin] | None = None
) -> list[Written]:
    """Store all of the drafts or none. An error's `position` says which was refused."""
    if len(drafts) > limits.BATCH:
        raise Invalid(f"memories has more than {limits.BATCH} items", field="memories")
    by_user: dict[str, dict[int, PendingWrite]] = defaultdict(dict)
    for position, draft in enumerate(drafts):
        with _at(position):
            if draft.user_id is None:
                raise Invalid("user_id is required", field="user_id")
        write = by_user[draft.user_id][position] = PendingWrite.of(
            draft, origins[position] if origins else None
        )
    begun = head_start(write.memory) if len(drafts) == 1 else None
    results: dict[int, Written] = {}
    loaded, written = Quota(), Quota()
    with _ids_may_race(), transaction.atomic():
        # Always in the same order, so that two batches cannot wait for each other.
        for user_id in sorted(by_user):
            ledger = Ledger(lock_or_create_owner(tenant, user_id), actor, loaded)
            results |= _apply_all(ledger, by_user[user_id], written)
            ledger.save(begun)
    return [results[position] for position in range(len(drafts))]


def revise(
    *, owner: Owner, memory_id: str, changes: Mapping[str, Any], actor: Actor, version: int | None = None
) -> Written:
    """Change the given fields and keep the rest. With `version`, only if nobody else has since."""
    refuse_fixed_fields(changes)
    return revise_by(owner=owner, memory_id=memory_id, rule=lambda _: changes, actor=actor, version=version)


def revise_by(
    *,
    owner: Owner,
    memory_id: str,
    rule: Callable[[Memory], Mapping[str, Any]],
    actor: Actor,
    version: int | None = None,
) -> Written:
    """As `revise`, for changes that depend on the memory: `rule` works them out under the owner's lock."""
    with open_ledger(owner, actor) as ledger:
        memory = ledger.get(memory_id, version=version)
        changes = dict(rule(memory))
        for name in changes:
            if name not in type_of(memory).fields:
                raise Invalid(f"{name} is not a field of {memory.memory_type} memories", field=name)
        return amend(ledger, memory, changes)


def revert(
    *, owner: Owner, memory_id: str, version: int, actor: Actor, expected: int | None = None
) -> Written:
    """Make an earlier version the current one. This also brings a forgotten memory back.

    With `expected`, only if the memory is still at that version.
    """
    with open_ledger(owner, actor) as ledger:
        memory = ledger.get(memory_id, forgotten_too=True, version=expected)
        return revert_to(ledger, memory, version)


def restore(*, owner: Owner, memory_id: str, actor: Actor) -> Written:
    """Take a memory out of the bin as it was, or bring back a withdrawn message."""
    with open_ledger(owner, actor) as ledger:
        memory = ledger.get(memory_id, forgotten_too=True)
        if memory.withdrawn_at and not memory.deleted_at:
            put_back(ledger, memory)
            return Written(memory, Outcome.UPDATED)
        return bring_back(ledger, memory)


def withdraw(*, owner: Owner, memory_id: str, actor: Actor, version: int | None = None) -> Memory:
    """Hide a message from agents, and keep it for staff. Doing it twice changes nothing.

    With `version`, only if the message is still at that one. So of two callers, one learns that it lost.
    """
    with open_ledger(owner, actor) as ledger:
        memory = ledger.get(memory_id, forgotten_too=True, version=version)
        if memory.deleted_at:
            raise no_such_memory()
        withdraw_all(ledger, [memory])
        return memory


def forget(*, owner: Owner, memory_id: str, actor: Actor) -> Memory:
    """Move a memory to the bin. Working memory is removed for good, and a message cannot be forgotten."""
    with open_ledger(owner, actor) as ledger:
        memory = ledger.get(memory_id)
        discard(ledger, memory)
        return memory


def forget_all(*, owner: Owner, where: Q, actor: Actor) -> int:
    """Forget the owner's memories that meet a condition, held ones too, in short transactions.

    Messages cannot be forgotten, and stay.
    """
    lasting = [name for name, memory_type in REGISTRY.items() if memory_type.forgetting is Forgetting.NEVER]
    due = Memory.objects.kept().filter(where).exclude(memory_type__in=lasting)
    # Twice, because a worker may extract a new memory from one of these while the first pass is running.
    return _forget_each(owner, due, actor) + _forget_each(owner, due, actor)


def _forget_each(owner: Owner, due: Memories, actor: Actor) -> int:
    pks = list(due.filter(owner=owner).values_list("pk", flat=True))
    forgotten = 0
    for batch in paced(small for some in batched(pks, FORGOTTEN_AT_ONCE) for small in portions(Memory, some)):
        with open_ledger(owner, actor) as ledger:
            # Looked up again under the lock: one may have changed since.
            memories = ledger.load(due.filter(pk__in=batch))
            discard_all(ledger, memories, Action.DELETED)
        forgotten += len(memories)
    return forgotten


def _apply_all(ledger: Ledger, writes: dict[int, PendingWrite], quota: Quota) -> dict[int, Written]:
    prepare(ledger, list(writes.values()))
    foreign_ids = _foreign_ids(ledger.owner, [write.draft.id for write in writes.values() if write.draft.id])
    results = {}
    for position, write in writes.items():
        with _at(position):
            if write.draft.id in foreign_ids:
                raise already_in_use("id")
            results[position] = apply(ledger, write, find_match(ledger, write))
        quota.spend(results[position].state)
    return results


def _foreign_ids(owner: Owner, ids: list[str]) -> set[str]:
    if not ids:
        return set()
    return set(
        Memory.objects.filter(public_id__in=ids).exclude(owner=owner).values_list("public_id", flat=True)
    )


@contextmanager
def _at(position: int) -> Iterator[None]:
    try:
        yield
    except MemoristError as error:
        error.position = position
        raise


@contextmanager
def _ids_may_race() -> Iterator[None]:
    """Turn a lost race for an id into a Conflict.

    Writes for Ann and Bo hold different locks, so both can find the same id free. The database then refuses
    the second.
    """
    try:
        yield
    except IntegrityError as error:
        if "unique" not in str(error).lower():
            raise
        raise Conflict("Another write took the same id or key at the same time.", field="id") from None
