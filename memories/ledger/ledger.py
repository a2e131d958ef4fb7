"""One owner's changes within one transaction: looked up, decided in memory, then saved together.

Say one batch holds "Ann lives in Paris" and then "Ann lives in Rome". The service locks Ann's row and makes a
Ledger, which loads all that the batch could match in a few queries. Paris matches nothing, so `add` notes a
new memory without saving it. Rome is looked up with `find`, which also sees unsaved memories, so it matches
Paris, and `record` makes it version 2. Only then does `save` write: one memory and two revisions, with a
statement for each table however long the batch is.

`save` also raises the owner's counter to the `stamp` that these rows were given. That is how the recall index
of every process learns what changed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import IntegrityError, transaction
from django.utils import timezone

from memories import history, queries
from memories.actors import Actor, Via
from memories.database.bulk import (
    clear_changed_values,
    delete_cascading,
    insert_inherited,
    insert_rows,
    update_inherited,
    update_rows,
)
from memories.database.fetch import fetch
from memories.database.portions import keys_of, load_in_portions
from memories.embeddings import backlog
from memories.errors import NotFound
from memories.ledger import feed, statements
from memories.ledger.lookups import Lookups
from memories.models import (
    Action,
    FactualMemory,
    Memory,
    Owner,
    Receipt,
    Review,
    Revision,
    Statement,
    Tenant,
    Tombstone,
)
from memories.quota import Quota
from memories.types import REGISTRY, type_of
from memories.types.base import Values

# A recall updates these without the owner's lock. Saving the values that a write loaded would undo any recall
# that came in between.
NOT_SAVED = {"access_count", "last_accessed_at"}


class Ledger(Lookups):
    """Make one only while holding the owner's lock. `open_ledger` takes the lock and makes one."""

    def __init__(self, owner: Owner, actor: Actor, quota: Quota | None = None) -> None:
        super().__init__(owner, quota)
        self.actor = actor
        self.now = timezone.now()
        self.stamp = owner.counter + 1
        # For `starts_of`, by a fact's id and then by its values.
        self._starts: dict[str, dict[bytes, set[str]]] = {}
        self._new: dict[str, Memory] = {}
        self._restored: set[str] = set()
        self._changed: dict[str, Memory] = {}
        self._revisions: list[tuple[Memory, Revision]] = []
        self._reviews: list[tuple[Review, Memory, Memory | None]] = []
        self._removed: list[int] = []
        self._said: list[tuple[Memory, str, statements.Gist]] = []
        # The ids of messages whose `superseded_by` a removal may have changed.
        self._orphaned: set[str] = set()

    # Reading a history, which includes the revisions that are not saved yet

    def states_of(self, memory: Memory) -> Iterator[Values]:
        """The states in the memory's history, oldest first. They are loaded as they are read."""
        saved = keys_of(Revision.objects.filter(memory=memory.pk).order_by("version")) if memory.pk else []
        for revisions in load_in_portions(Revision.objects.all(), saved):
            yield from (revision.state for revision in revisions)
        yield from [revision.state for subject, revision in self._revisions if subject is memory]

    def starts_of(self, fact: Memory, object_value: str) -> set[str]:
        """Each `valid_from` with which this value is in the fact's history."""
        if fact.public_id not in self._starts:
            self._starts[fact.public_id] = defaultdict(set)
            saved = Revision.objects.filter(memory=fact.pk) if fact.pk else Revision.objects.none()
            for entry in history.entries(saved, "object_value", "valid_from"):
                self._note_start(fact, entry.state)
            for subject, revision in self._revisions:
                if subject is fact:
                    self._note_start(fact, revision.state)
        return self._starts[fact.public_id][history.value_key(object_value)]

    def _note_start(self, fact: Memory, state: Values) -> None:
        self._starts[fact.public_id][history.value_key(state["object_value"])].add(state["valid_from"])

    # Recording

    def add(self, memory: Memory) -> None:
        self._new[memory.public_id] = memory
        self.touch(memory)
        self._append_revision(memory, Action.CREATED, type_of(memory).state(memory), at=memory.updated_at)

    def add_with_history(self, memory: Memory, revisions: Iterable[Revision]) -> None:
        """Add a memory from an export, which brings its own history."""
        self._new[memory.public_id] = memory
        self._restored.add(memory.public_id)
        self.touch(memory)
        self._revisions += [(memory, revision) for revision in revisions]

    def record(self, memory: Memory, action: Action, *, instead: Values | None = None) -> None:
        """Make a new version of a memory whose fields have been changed.

        Values in `instead` go into the revision and not into the memory, as a fact's earlier value does.
        """
        memory.version += 1
        memory.updated_at = self.now
        self.touch(memory)
        state = type_of(memory).state(memory) | (instead or {})
        self._append_revision(memory, action, state, at=self.now)

    def touch(self, memory: Memory) -> None:
        """Save the memory with fresh derived columns, but no new version."""
        type_of(memory).derive(memory)
        memory.stamp = self.stamp
        self._know(memory)
        if memory.public_id not in self._new:
            self._changed[memory.public_id] = memory

    def _append_revision(self, memory: Memory, action: Action, state: Values, *, at: datetime) -> None:
        revision = Revision(
            version=memory.version,
            action=action,
            at=at,
            actor=self.actor.name,
            via=self.actor.via,
            state=state,
        )
        self._revisions.append((memory, revision))
        if memory.public_id in self._starts:
            self._note_start(memory, state)

    def ask_review(
        self, memory: Memory, kind: str, *, rival: Memory | None = None, **columns: object
    ) -> None:
        review = Review(owner=self.owner, kind=kind, created_at=self.now, **columns)
        self._reviews.append((review, memory, rival))

    def note_said(self, memory: Memory, message_id: str, gist: statements.Gist) -> None:
        """Record that a message states this memory, even if it only repeated what was stored."""
        self._said.append((memory, message_id, gist))

    def remove(self, pks: Iterable[int], action: str = Action.DELETED) -> Counter[str]:
        """Delete these memories of the owner's for good, with their history, at once.

        `action` is what the change feed calls it.
        """
        pks = set(pks)
        feed.announce_removal(self.owner, pks, action, self.actor, self.now)
        # A Receipt keeps an import from bringing a removed memory back. Working memory gets none, since it is
        # removed so often that the receipts would pile up.
        lasting = Memory.objects.filter(pk__in=pks, expires_at=None)
        self.keep_receipts(lasting.values_list("public_id", flat=True))
        Statement.objects.filter(message_id__in=lasting.values("public_id")).delete()
        self._orphaned |= statements.messages_touched(pks)
        self._removed += pks
        for memory in [memory for memory in self._known.values() if memory.pk in pks]:
            memory.deleted_at = self.now
            del self._known[memory.public_id]
            self._changed.pop(memory.public_id, None)
        self._revisions = [pair for pair in self._revisions if pair[0].pk not in pks]
        self._said = [said for said in self._said if said[0].pk not in pks]
        return delete_cascading(Memory, pks)

    def keep_receipts(self, memory_ids: Iterable[str]) -> None:
        receipts = [Receipt(owner=self.owner, public_id=memory_id) for memory_id in memory_ids]
        Receipt.objects.bulk_create(receipts, ignore_conflicts=True)

    # Saving

    def save(self, begun: backlog.HeadStart | None = None) -> None:
        if not (self._new or self._changed or self._removed):
            self._save_statements()
            return
        new, changed = list(self._new.values()), list(self._changed.values())
        if len(changed) > 1:
            _free_old_keys(changed)
        update_inherited(Memory, changed, skip=NOT_SAVED)
        insert_inherited(Memory, new)
        created = [memory for memory in new if memory.public_id not in self._restored]
        for name in {memory.memory_type for memory in created}:
            REGISTRY[name].after_create([memory for memory in created if memory.memory_type == name])
        for memory, revision in self._revisions:
            revision.memory_id, revision.tenant_id = memory.pk, self.owner.tenant_id
        insert_rows(Revision, [revision for _, revision in self._revisions])
        feed.announce_revisions(self.owner, self._revisions)
        for review, memory, rival in self._reviews:
            review.memory_id, review.rival_id = memory.pk, rival.pk if rival else None
        Review.objects.bulk_create(review for review, _, _ in self._reviews)
        Tombstone.objects.bulk_create(
            Tombstone(owner=self.owner, memory_pk=pk, stamp=self.stamp) for pk in self._removed
        )
        self.owner.counter = self.stamp
        update_rows(Owner, [self.owner], "counter")
        self._save_statements()
        # An import asks for its vectors once, at its end, and never loads the model itself.
        if self.actor.via is not Via.IMPORT:
            backlog.embed_written(self.owner, new=new, changed=changed, begun=begun)

    def _save_statements(self) -> None:
        said = {(memory.pk, message_id): gist for memory, message_id, gist in self._said}
        statements.save(said, (revision for _, revision in self._revisions))
        # A memory that is just as it was created says what its source does, so it need not be looked at.
        moved = [
            *self._changed.values(),
            *(m for m in self._new.values() if m.version > 1 or m.public_id in self._restored),
        ]
        touched = statements.messages_touched([m.pk for m in moved], [m.public_id for m in moved])
        touched |= {message_id for _, message_id in said}
        statements.mark_superseded(self.owner, touched | self._orphaned, self.stamp)


def _free_old_keys(changed: list[Memory]) -> None:
    """Clear the unique keys that are about to change.

    If memory A takes B's `external_id` and B takes A's, the database refuses whichever is updated first,
    because it checks uniqueness after each row.
    """
    clear_changed_values(
        Memory, "external_id", {row.pk: None if row.deleted_at else row.external_id for row in changed}
    )
    clear_changed_values(
        FactualMemory, "key", {row.pk: row.key for row in changed if isinstance(row, FactualMemory)}
    )


def lock_owner(owner_pk: int) -> Owner:
    """Writes to one owner take turns. (On SQLite all writes do: a transaction begins by taking the lock.)"""
    for owner in fetch(Owner, pk=[owner_pk], lock=True):
        return owner
    raise NotFound("This user has been erased.", field="user_id")


def lock_or_create_owner(tenant: Tenant, user_id: str) -> Owner:
    if owner := queries.find_owner(tenant, user_id, lock=True):
        return owner
    owners = tenant.owners.select_for_update(no_key=True)
    while True:
        try:
            return owners.get_or_create(tenant=tenant, user_id=user_id)[0]
        except IntegrityError as error:
            # Another write created the owner first, and an erasure took it away before it could be locked.
            if "owner_unique_in_tenant" not in str(error):
                raise


@contextmanager
def open_ledger(owner: Owner, actor: Actor) -> Iterator[Ledger]:
    """A transaction that holds the owner's lock, and saves the ledger at its end."""
    with transaction.atomic():
        ledger = Ledger(lock_owner(owner.pk), actor)
        yield ledger
        ledger.save()
    owner.counter = ledger.owner.counter
