"""Keeping an owner's index in step with the database."""

import math
import threading
from collections import OrderedDict
from collections.abc import Iterator
from datetime import datetime
from itertools import accumulate, groupby, islice, pairwise
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import Case, F, FilteredRelation, OuterRef, Q, Subquery, When
from django.utils import timezone

from memories import queries, sharing
from memories.arrays import Integers
from memories.database.expressions import EpochSeconds
from memories.database.prepared import compiled, prepared
from memories.embeddings.model import embedding_model
from memories.history import past_values
from memories.models import Memory, Owner, Tombstone
from memories.recall.index import Entry, OwnerIndex
from memories.text.analysis import analyse
from memories.types import REGISTRY
from memories.types.factual import TRIPLE, sentence

# Rows go into the index this many at a time, or fewer if their terms have this many characters.
ROWS_AT_A_TIME, CHARACTERS_AT_A_TIME = 5_000, 1_000_000
FIRST_FETCHED, MOST_FETCHED = 2, 250
TERMS = 5  # their place in a row
REMEMBERED_FILTERS = 8


class LoadedIndex:
    """An owner's index, and how far it has read. Hold `lock` while using it.

    Say it has read up to stamp 7. Another process revises a note, which stamps its row 8, and deletes a
    working memory, which leaves a tombstone stamped 9. The next recall finds the owner's counter at 9, takes
    both out of the index, and loads the live rows stamped after 7: the note alone.
    """

    def __init__(self, owner: Owner) -> None:
        self.lock = threading.Lock()
        self.epoch = owner.epoch
        self.index = OwnerIndex()
        self.stamp = 0
        self._passing: OrderedDict[str, tuple[int, Integers]] = OrderedDict()

    @property
    def nbytes(self) -> int:
        return self.index.nbytes + sum(pks.nbytes for _, pks in self._passing.values())

    def catch_up(self, owner: Owner) -> None:
        """Load what changed. The owner's counter was read before these rows are, so no write is missed."""
        if owner.counter <= self.stamp:
            return
        if self.stamp < owner.pruned_until:
            self.index, self.stamp = OwnerIndex(), 0
            self._passing.clear()
        changed = [pk for (pk,) in _changed(owner.pk, self.stamp)] if self.stamp else []
        self.index.remove(changed)
        arguments = (owner.pk, self.stamp or -1, embedding_model.name or "", timezone.now())
        if self.stamp and len(changed) <= ROWS_AT_A_TIME:
            _load(self.index, iter(_few_rows(*arguments)))
        else:
            _load(self.index, _streamed(_rows(*arguments)))
        self.stamp = owner.counter

    def passing(self, owner: Owner, condition: Q) -> Integers:
        """The memories that meet a condition. The database decides, and is asked only about new changes."""
        key = repr(condition)
        stamp, pks = self._passing.pop(key, (0, np.empty(0, np.int64)))
        if stamp < self.stamp:
            memories = queries.memories_of(owner)
            if stamp:
                memories = memories.filter(stamp__gt=stamp)
                pks = pks[~np.isin(pks, _pks(memories))]
            pks = np.concatenate([pks, _pks(memories.filter(condition))])
        self._passing[key] = (self.stamp, pks)
        if len(self._passing) > REMEMBERED_FILTERS:
            self._passing.popitem(last=False)
        return pks


def _pks(memories: queries.Memories) -> Integers:
    return np.fromiter(memories.values_list("pk", flat=True), np.int64)


@prepared
def _changed(owner_pk: int, stamp: int) -> Any:
    """The keys of the memories that were written or removed after the stamp."""
    written = Memory.objects.filter(owner=owner_pk, stamp__gt=stamp).values_list("pk")
    removed = Tombstone.objects.filter(owner=owner_pk, stamp__gt=stamp).values_list("memory_pk")
    return written.union(removed, all=True)


def _rows(owner_pk: int, stamp: int, model: str, now: datetime) -> Any:
    """One query brings the memories and their vectors, so the two cannot be of different moments."""
    memories = Memory.objects.filter(owner=owner_pk, stamp__gt=stamp).live(now)
    current = Q(vectors__model=model, vectors__text_hash=F("text_hash"))
    joined = memories.annotate(vector=FilteredRelation("vectors", condition=current))
    replacement = Memory.objects.filter(public_id=OuterRef("superseded_by")).values("pk")
    wanted: tuple[Any, ...] = (
        *("pk", "vector__passages", "vector__data", "version", "memory_type", "terms"),
        *(EpochSeconds("event_time"), "confidence", EpochSeconds("expires_at"), "utc_offset"),
        Case(When(superseded_by__isnull=False, then=Subquery(replacement))),
        Case(When(sharing.PRIVATE, then=True), default=False),
        *(column for memory_type in REGISTRY.values() for column in memory_type.ranking_columns),
    )
    return joined.values_list(*wanted)


_few_rows = prepared(_rows)


def _streamed(query: Any) -> Iterator[Any]:
    """As `query.iterator()`, but a row may be a megabyte, so long ones are fetched a few at a time."""
    sql, parameters, convert = compiled(query)
    with connection.chunked_cursor() as cursor:
        cursor.execute(sql, parameters)
        count = FIRST_FETCHED
        while rows := cursor.fetchmany(count):
            yield from convert(rows)
            fitting = count * CHARACTERS_AT_A_TIME // (1 + sum(len(row[TERMS]) for row in rows))
            count = min(1 + fitting, 4 * count, MOST_FETCHED)


def _load(index: OwnerIndex, rows: Iterator[Any]) -> None:
    ends = accumulate((len(memory_type.ranking_columns) for memory_type in REGISTRY.values()), initial=0)
    spans = {name: slice(*span) for name, span in zip(REGISTRY, pairwise(ends), strict=True)}
    while batch := list(_next_batch(rows)):
        entries = [
            Entry(
                *(pk, terms, when, confidence, expiry or math.inf, offset, name, newer, private),
                **REGISTRY[name].ranking(*own[spans[name]]),
            )
            for pk, _, _, _, name, terms, when, confidence, expiry, offset, newer, private, *own in batch
        ]
        revised = [entry for entry, row in zip(entries, batch, strict=True) if entry.subject and row[3] > 1]
        index.put([*entries, *_past_entries(revised)])
        _put_vectors(index, [row[:3] for row in batch if row[1]])


def _next_batch(rows: Iterator[Any]) -> Iterator[Any]:
    characters = 0
    for row in islice(rows, ROWS_AT_A_TIME):
        yield row
        characters += len(row[TERMS])
        if characters >= CHARACTERS_AT_A_TIME:
            return


def _past_entries(facts: list[Entry]) -> Iterator[Entry]:
    values = past_values([fact.pk for fact in facts])
    for fact in facts:
        for since, until, state, _ in values.get(fact.pk, ()):
            stated = sentence(*(state[name] for name in TRIPLE))
            yield fact._replace(
                terms=" ".join(analyse(state["content"] if stated in state["content"] else stated)),
                event_time=since.timestamp(),
                until=until.timestamp(),
                utc_offset=state["utc_offset"],
                past_version=state["version"],
                object_value=state["object_value"],
                standing="",
            )


def _put_vectors(index: OwnerIndex, rows: list[tuple[int, int, bytes]]) -> None:
    for dimensions, alike in groupby(rows, key=lambda row: len(row[2]) // row[1]):
        pks, passages, data = zip(*alike, strict=True)
        index.put_vectors(
            np.repeat(pks, passages), np.frombuffer(b"".join(data), np.int8).reshape(-1, dimensions)
        )
