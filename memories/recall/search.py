"""Recall: from a query to the memories that answer it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Q
from django.utils import timezone

from memories import queries, sharing
from memories.embeddings.model import embedding_model
from memories.history import with_past_values
from memories.models import Memory, Owner
from memories.recall.accesses import accesses
from memories.recall.cache import indexes
from memories.recall.excerpts import Excerpts
from memories.recall.index import OwnerIndex, Ranking, Search
from memories.recall.ranking import Order
from memories.schemas.filters import Filters, When
from memories.times import parse_zone

# The index knows no access counts, so it hands over those that tie for the last place too.
MOST_TIES = 50


@dataclass(frozen=True, slots=True)
class Recalled:
    memory: Memory
    score: float
    why: dict[str, float]
    similarity: float
    excerpts: Excerpts

    @property
    def passage(self) -> str:
        """The part of the memory that matched. It is chosen only when asked for."""
        return self.excerpts.passage


@dataclass(frozen=True, slots=True)
class Recollection:
    results: list[Recalled]
    # Every match, beyond the limit too.
    total: int
    # Its entry in the recall log, once a door has made one.
    recall_id: str | None = None


def recall(
    *,
    owner: Owner | None,
    query: str,
    shared: Sequence[Owner] = (),
    limit: int = 10,
    order: Order = "relevance",
    filters: Filters | None = None,
    when: When | None = None,
    where: Q | None = None,
    more_similar_than: float | None = None,
    min_similarity: float | None = None,
    count_access: bool = True,
) -> Recollection:
    """The memories that best match the query, of the owner's and of those that the `shared` owners share.

    A fact's past values are given only with `when`, as the caller must then show their dates.
    `where` narrows further than `filters` can. `more_similar_than` widens: it lets in memories that are that
    close to the query even if they seem unrelated.
    """
    filters = filters or Filters()
    condition = queries.condition(filters) & (where or Q())
    if not (owner or shared):
        return Recollection([], 0)
    embedded = embedding_model.begin_query(query)
    with indexes.use_all([owner, *shared] if owner else shared) as loaded:
        passing = [each.passing(its_owner, condition) for its_owner, each in loaded.items() if condition]
        own = loaded[owner].index if owner else OwnerIndex()
        ranking = own.with_shared([loaded[each].index for each in shared]).search(
            Search(
                text=query,
                now=timezone.now(),
                limit=limit,
                allowed=np.concatenate(passing) if condition else None,
                include_on_request=filters.role is not None,
                order=order,
                embedded=embedded,
                ties=MOST_TIES,
                more_similar_than=more_similar_than,
                min_similarity=min_similarity,
                zone=parse_zone(when.timezone) if when and when.timezone else None,
                as_of=when.as_of if when else None,
                with_past_values=when is not None,
            )
        )
    if not ranking.hits:
        return Recollection([], 0)
    results = sorted(_results(owner, shared, ranking), key=lambda result: _rank(result, order), reverse=True)[
        :limit
    ]
    if count_access:
        accesses.count({result.memory.pk: result.memory for result in results}.values())
    return Recollection(results, ranking.total)


def _results(owner: Owner | None, shared: Sequence[Owner], ranking: Ranking) -> Iterator[Recalled]:
    """The index proposes and the database decides: a memory may have gone since the counter was read."""
    kinds = {hit.pk: hit.kind for hit in ranking.hits}
    live = {memory.pk: memory for memory in sharing.load_live(owner, shared, kinds)}
    accesses.catch_up(live.values())
    past = [(live[hit.pk], hit.past_version) for hit in ranking.hits if hit.past_version and hit.pk in live]
    as_they_were = with_past_values(past)
    for hit in ranking.hits:
        if memory := as_they_were.get((hit.pk, hit.past_version)) if hit.past_version else live.get(hit.pk):
            excerpts = Excerpts(memory, ranking.rarities, hit.passage_cosines)
            yield Recalled(memory, hit.score, hit.why, hit.similarity, excerpts)


def _rank(result: Recalled, order: Order) -> tuple[float, ...]:
    memory = result.memory
    if order == "recent":
        return (memory.event_time.timestamp(), memory.pk)
    if order == "confidence":
        return (memory.confidence, memory.access_count, result.score, memory.pk)
    return (result.score, memory.confidence, memory.access_count, memory.pk)
