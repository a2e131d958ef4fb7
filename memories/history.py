"""What a memory was at an earlier moment.

A fact may have thousands of revisions, each with all of its metadata. So the revision that is wanted is
chosen from a few fields of each, and only then loaded whole.
"""

import hashlib
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from datetime import datetime
from itertools import groupby, pairwise
from operator import attrgetter, itemgetter
from typing import NamedTuple

from django.db.models import QuerySet

from memories.database.fields import Picked
from memories.database.portions import keys_of, load_in_portions, portions
from memories.models import Action, Memory, Revision
from memories.queries import no_such_memory
from memories.sharing import as_shared
from memories.text.folding import fold
from memories.times import parse_time
from memories.types.base import Values

# The fields of a fact that belong to one of its values.
_OF_A_VALUE = (
    *("subject", "predicate", "object_value", "content", "quote", "source"),
    *("confidence", "verification_status", "utc_offset", "version"),
)
_FOR_A_TIMELINE = ("valid_from", "deleted_at", "held", "version")
_FOR_RECALL = ("subject", "predicate", "content", "utc_offset")
# A past value with a longer wording is found by its subject, predicate and value alone.
_LONGEST_WORDING = 2_000


class Entry(NamedTuple):
    """A revision, with some of its state."""

    pk: int
    memory_pk: int
    is_historical: bool
    state: Values


def entries(revisions: QuerySet[Revision], *names: str) -> Iterator[Entry]:
    """Each memory's together and oldest first, with two or more fields. One that a state lacks is None."""
    for pks in portions(Revision, keys_of(revisions.order_by("memory", "version"))):
        rows = Revision.objects.filter(pk__in=pks).order_by("memory", "version")
        for pk, memory_pk, action, values in rows.values_list(
            "pk", "memory", "action", Picked("state", names)
        ):
            yield Entry(pk, memory_pk, action == Action.HISTORICAL, dict(zip(names, values, strict=True)))


def whole_history(revision_pks: Sequence[int]) -> Iterator[list[Revision]]:
    """These revisions, a portion at a time. Raises NotFound if their memory is removed meanwhile."""
    for pks in portions(Revision, revision_pks):
        revisions = list(Revision.objects.filter(pk__in=pks).order_by("version"))
        if len(revisions) < len(pks):
            raise no_such_memory()
        yield revisions


def value_key(object_value: str) -> bytes:
    """Equal for two spellings of one value, and short however long that is."""
    return hashlib.blake2b(fold(object_value).encode(), digest_size=16).digest()


def states_as_of(pks: Sequence[int], moment: datetime) -> Iterator[Values]:
    """The states that these memories had at that moment. Those that did not hold then are left out."""
    revisions = Revision.objects.filter(memory__in=pks)
    written = set(keys_of(revisions.filter(at__lte=moment)))
    histories = groupby(entries(revisions, *_FOR_A_TIMELINE, "review_status"), key=attrgetter("memory_pk"))
    held = {pk: entry.pk for pk, own in histories if (entry := _entry_as_of(list(own), moment, written))}
    for portion in load_in_portions(Revision.objects.all(), [held[pk] for pk in pks if pk in held]):
        yield from (revision.state for revision in portion)


class PastValue(NamedTuple):
    since: datetime
    until: datetime
    # Only some of its fields.
    state: Values
    revision_pk: int


def past_values(fact_pks: Sequence[int], names: Sequence[str] = _FOR_RECALL) -> dict[int, list[PastValue]]:
    """The values that each of these facts had before its current one, oldest first, with these fields."""
    if not fact_pks:
        return {}
    revisions = Revision.objects.filter(memory__in=fact_pks, memory__memory_type="factual")
    found = map(_shortened, entries(revisions, *_FOR_A_TIMELINE, "object_value", *names))
    values = {}
    for pk, own in groupby(found, key=attrgetter("memory_pk")):
        # A value that was only reworded or tagged has held since it was first given.
        runs = [
            list(run) for _, run in groupby(_timeline(own), key=lambda e: fold(e[1].state["object_value"]))
        ]
        values[pk] = [
            PastValue(run[0][0], following[0][0], run[-1][1].state, run[-1][1].pk)
            for run, following in pairwise(runs)
            if run[0][0] < following[0][0]
        ]
    return values


def _shortened(entry: Entry) -> Entry:
    if len(entry.state.get("content", "")) > _LONGEST_WORDING:
        entry.state["content"] = ""
    return entry


def with_past_values(wanted: Sequence[tuple[Memory, int]]) -> dict[tuple[int, int], Memory]:
    """Copies of the facts, each with the value of the version beside it. By primary key and version."""
    values = past_values([fact.pk for fact, _ in wanted], ())
    by_version = {(pk, value.state["version"]): value for pk, own in values.items() for value in own}
    found = [
        (fact, by_version[fact.pk, version]) for fact, version in wanted if (fact.pk, version) in by_version
    ]
    return {(past.pk, past.version): past for past in _as_they_were(found)}


def held_at(moment: datetime, memories: Sequence[Memory]) -> list[Memory]:
    """Those that had happened by then. A fact that has changed since has the value that it had."""
    changed = {each.pk: each for each in memories if each.event_time > moment and each.version > 1}
    values = past_values(list(changed), ())
    found = [
        (changed[pk], each) for pk, own in values.items() for each in own if each.since <= moment < each.until
    ]
    then = {past.pk: past for past in _as_they_were(found)}
    return [then.get(each.pk, each) for each in memories if each.pk in then or each.event_time <= moment]


def valid_until(memory: Memory) -> datetime | None:
    """When the value stopped holding, if this is a fact with a past value."""
    return getattr(memory, "valid_until", None)


def _as_they_were(facts: Sequence[tuple[Memory, PastValue]]) -> Iterator[Memory]:
    if not facts:
        return
    by_revision = {value.revision_pk: (fact, value) for fact, value in facts}
    for portion in load_in_portions(Revision.objects.all(), list(by_revision)):
        for revision in portion:
            fact, value = by_revision[revision.pk]
            past = copy(fact)
            vars(past).update({name: revision.state[name] for name in _OF_A_VALUE})
            vars(past).update(valid_from=value.since, event_time=value.since, valid_until=value.until)
            past.superseded_by = fact.public_id
            yield as_shared(past) if past.shared_by else past


def _entry_as_of(history: list[Entry], moment: datetime, written_by_then: set[int]) -> Entry | None:
    on_record = [entry for entry in history if not entry.is_historical]
    written = [entry for entry in on_record if entry.pk in written_by_then]
    if written and (written[-1].state["deleted_at"] or written[-1].state["held"]):
        return None
    is_fact = on_record and on_record[0].state["valid_from"]
    if not is_fact:
        return written[-1] if written else None
    if on_record[-1].state["review_status"] == "rejected":
        return None
    held_then = [entry for since, entry in _timeline(history) if since <= moment]
    return held_then[-1] if held_then else None


def _timeline(history: Iterable[Entry]) -> list[tuple[datetime, Entry]]:
    """A fact's values, each with the time from which it held, oldest first.

    Version 1 says Paris from 2020, and version 2 Rome from 2024: the timeline has both. If staff then revert
    to version 1, version 3 says Paris from 2020 again. That drops every entry from 2020 on, so Rome, which
    was a mistake, is no longer the answer for 2024. A HISTORICAL revision, such as Oslo from 2015, is only
    inserted, and drops nothing.
    """
    timeline: list[tuple[datetime, Entry]] = []
    for entry in history:
        if entry.state["deleted_at"] or entry.state["held"]:
            continue
        since = parse_time(entry.state["valid_from"])
        if timeline and since > timeline[-1][0]:
            timeline.append((since, entry))
            continue
        if not entry.is_historical:
            del timeline[bisect_left(timeline, since, key=itemgetter(0)) :]
        insort(timeline, (since, entry), key=itemgetter(0))
    return timeline
