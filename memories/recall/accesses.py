"""Counting reads without making them wait for the write lock."""

import logging
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import F
from django.utils import timezone

from memories.background import running
from memories.database.batches import batched
from memories.models import Memory

logger = logging.getLogger(__name__)

FLUSH_SECONDS = 0.5
BATCH_SIZE = 1000


class AccessCounter:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pending: Counter[int] = Counter()
        # The totals last answered. A row read just before a flush lags them, so they outlive one more flush.
        self._shown: dict[int, int] = {}
        self._shown_before: dict[int, int] = {}

    def count(self, memories: Iterable[Memory]) -> None:
        """Count one access each, and show it on the instances at once."""
        now = timezone.now()
        with self._lock:
            for memory in memories:
                self._pending[memory.pk] += 1
                memory.access_count = self._shown[memory.pk] = self._total(memory) + 1
                memory.last_accessed_at = now

    def catch_up(self, memories: Iterable[Memory]) -> None:
        """Show on the instances the accesses that this process has yet to write."""
        with self._lock:
            for memory in memories:
                memory.access_count = self._total(memory)

    def _total(self, memory: Memory) -> int:
        return max(memory.access_count, self._shown.get(memory.pk, 0), self._shown_before.get(memory.pk, 0))

    def flush(self, *, wait: bool = True) -> None:
        """Write the counts. Without `wait`, those of rows that a writer has locked stay pending."""
        with self._lock:
            pending, self._pending = self._pending, Counter()
        try:
            for pks in batched(list(pending), BATCH_SIZE):
                self._write(pending, pks, skip_locked=True)
            # Writers lock rows in any order, so waiting for one while holding another could deadlock.
            for pk in list(pending) if wait else []:
                self._write(pending, [pk], skip_locked=False)
        except (DatabaseError, InterfaceError) as error:
            logger.warning("Access counts will be written later: %s", error)
            connection.close()
        with self._lock:
            self._pending.update(pending)
            self._shown_before = self._shown
            self._shown = {pk: total for pk, total in self._shown.items() if pk in self._pending}

    def _write(self, pending: Counter[int], pks: list[int], *, skip_locked: bool) -> None:
        """Takes out of `pending` the counts that it wrote, and those of memories that are gone."""
        now, by_count = timezone.now(), defaultdict(list)
        rows = Memory.objects.filter(pk__in=pks).values_list("pk", flat=True)
        with transaction.atomic():
            locked = set(rows.select_for_update(no_key=True, skip_locked=skip_locked))
            skipped = set(rows) - locked if len(locked) < len(pks) else set()
            for pk in locked:
                by_count[pending[pk]].append(pk)
            # Few statements, because PostgreSQL sets up all of the table's constraints for each.
            for count, alike in by_count.items():
                counted = Memory.objects.filter(pk__in=alike)
                counted.update(access_count=F("access_count") + count, last_accessed_at=now)
        for pk in set(pks) - skipped:
            del pending[pk]

    @contextmanager
    def flushing(self) -> Iterator[None]:
        """Write the counts in the background while this lasts, and once more at its end."""

        def keep_flushing(stop: threading.Event) -> None:
            while not stop.wait(FLUSH_SECONDS):
                self.flush(wait=False)
            self.flush()
            connection.close()

        with running(keep_flushing, name="access-counts"):
            yield


accesses = AccessCounter()
