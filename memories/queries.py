"""Reads of memories. Each starts from an owner, so another user's memory is simply not there."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from django.db.models import Count, Q, QuerySet, Value, Window
from django.db.models.functions import Random, RowNumber

from memories.comparisons import metadata_condition
from memories.database.fetch import fetch
from memories.errors import NotFound
from memories.models import Memory, MemoryQuerySet, Owner, Tenant
from memories.schemas.filters import Filters
from memories.schemas.values import MEMORY_ID
from memories.types import REGISTRY, specific

Memories = MemoryQuerySet[Memory]

COMMON_FILTERS: dict[str, Callable[[Any], Q]] = {
    "memory_type": lambda names: Q(memory_type__in=sorted(set(names))),
    "ids": lambda ids: Q(public_id__in=ids),
    "tags": lambda tags: Q(tags__holds_any=tags),
    "agent_id": lambda agent_id: Q(agent_id=agent_id),
    "external_id": lambda external_id: Q(external_id=external_id),
    "external_id_prefix": lambda prefix: Q(external_id__begins_with=prefix),
    "metadata": metadata_condition,
    "pinned": lambda pinned: Q(pinned=pinned),
    "importance_min": lambda least: Q(importance_score__gte=least),
    "confidence_min": lambda least: Q(confidence__gte=least),
    "after": lambda moment: Q(event_time__gte=moment),
    "before": lambda moment: Q(event_time__lt=moment),
}


def get_tenant(name: str) -> Tenant:
    for tenant in fetch(Tenant, name=[name]):
        return tenant
    raise NotFound(f"There is no tenant named {name!r}.", field="tenant", value=name)


def find_owner(tenant: Tenant, user_id: str, *, lock: bool = False) -> Owner | None:
    """None for a user who has stored nothing. Reading never creates an owner."""
    for owner in fetch(Owner, tenant=[tenant.pk], user_id=[user_id], lock=lock):
        owner.tenant = tenant
        return owner
    return None


def memories_of(owner: Owner | None) -> Memories:
    """All of the owner's rows, forgotten and expired ones too: follow it with `.live()` or the like."""
    return owner.memories.all() if owner else Memory.objects.none()


def condition(filters: Filters) -> Q:
    given = filters.given()
    conditions = [build(given[name]) for name, build in COMMON_FILTERS.items() if name in given]
    for memory_type in REGISTRY.values():
        if own := [build(given[name]) for name, build in memory_type.filters.items() if name in given]:
            conditions += [Q(memory_type=memory_type.name), *own]
    return Q(*conditions)


def with_types(memories: Memories) -> Memories:
    """Join each type's table, for `types.specific`."""
    paths = [
        path
        for memory_type in REGISTRY.values()
        for path in (
            memory_type.relation,
            *(f"{memory_type.relation}__{name}" for name in memory_type.related),
        )
    ]
    return memories.select_related(*paths)


def load(memories: Memories) -> list[Memory]:
    """The memories as instances of their types' models, in one query."""
    return [specific(memory) for memory in with_types(memories)]


def load_picked(owner: Owner, picked: Memories) -> list[Memory]:
    """As `load`, for rows picked by primary key or the like: keeps those that are the owner's.

    With the owner in the SQL, SQLite would walk all of the owner's rows instead of fetching these few.
    """
    return [specific(memory) for memory in _owned_by([owner], with_types(picked))]


def load_live(owners: Sequence[Owner], type_names: Mapping[int, str]) -> list[Memory]:
    """Of memories whose primary keys and types are known, those that are live and these owners'."""
    return [memory for memory in load_known(owners, type_names, defer="terms") if memory.is_live]


def load_known(owners: Sequence[Owner], type_names: Mapping[int, str], *, defer: str = "") -> list[Memory]:
    """As `load_picked`, and several times faster, for memories whose primary keys and types are known."""
    memories: list[Memory] = []
    for name in set(type_names.values()):
        pks = [pk for pk, its_type in type_names.items() if its_type == name]
        memories += fetch(REGISTRY[name].model, *REGISTRY[name].related, defer=defer, pk=pks)
    return _owned_by(owners, memories)


def _owned_by(owners: Sequence[Owner], memories: Iterable[Memory]) -> list[Memory]:
    """Those that are these owners', each holding its owner so that it need not be fetched again."""
    by_pk = {owner.pk: owner for owner in owners}
    own = [memory for memory in memories if memory.owner_id in by_pk]
    for memory in own:
        memory.owner = by_pk[memory.owner_id]
    return own


def no_such_memory() -> NotFound:
    return NotFound("There is no such memory.", field="id")


def get_memory(memories: Memories, memory_id: str) -> Memory:
    found = load(memories.filter(public_id=memory_id)) if MEMORY_ID.fullmatch(memory_id) else []
    if not found:
        raise no_such_memory()
    return found[0]


def count_by_type(memories: QuerySet[Memory]) -> dict[str, int]:
    counts: Iterable[tuple[str, int]] = memories.order_by().values_list("memory_type").annotate(Count("pk"))
    return dict.fromkeys(REGISTRY, 0) | dict(counts)


def count_live_by_type(owners: QuerySet[Owner]) -> dict[str, int]:
    """For many owners. A count for each type follows the index, where grouping would have to sort."""
    live = Memory.objects.filter(owner__in=owners).live()
    first, *rest = (
        live.filter(memory_type=name).values_list(Value(name)).annotate(Count("pk")) for name in REGISTRY
    )
    return dict.fromkeys(REGISTRY, 0) | dict(first.union(*rest, all=True))


def in_turns(owners: QuerySet[Owner]) -> QuerySet[Owner]:
    """One owner of each tenant, then a second of each, and so on.

    Otherwise the order is random, so a job that is cut short does not always reach the same ones.
    """
    return owners.order_by(Window(RowNumber(), partition_by="tenant", order_by=Random()), Random())
