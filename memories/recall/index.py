"""One owner's memories, held in arrays for ranking. The caller holds a lock around every use."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

import numpy as np

from memories.arrays import Floats, Integers, Mask
from memories.embeddings.base import EmbeddedQuery
from memories.recall import likeness, past_values, ranking
from memories.recall.candidates import Scene
from memories.recall.evidence import (
    Evidence,
    add_meaning,
    gather,
    matches,
    matches_apart_from_time,
    similarity,
)
from memories.recall.joined import JoinedPostings, JoinedRows, JoinedVectors
from memories.recall.postings import Postings
from memories.recall.query import Query, parse_query
from memories.recall.ranking import Order, Scored
from memories.recall.rows import Entry, Rows
from memories.recall.vectors import Vectors

__all__ = ["Entry", "Hit", "OwnerIndex", "Ranking", "Search"]

_MOST_REMOVED = 0.25  # the share of rows, or of their terms, that may be dead before they are dropped


@dataclass(frozen=True, slots=True)
class Search:
    text: str
    now: datetime
    limit: int
    allowed: Integers | None = None  # the primary keys that pass the filters
    include_on_request: bool = False
    order: Order = "relevance"
    # Called as late as can be, since the model may still be at work. See `EmbeddingModel.begin_query`.
    embedded: Callable[[], EmbeddedQuery | None] = lambda: None
    ties: int = 0  # how many more hits to give, of those that tie with the last
    more_similar_than: float | None = None  # these match too, related or not
    min_similarity: float | None = None
    zone: tzinfo | None = None  # the asker's; by default that of the latest memory
    as_of: datetime | None = None
    with_past_values: bool = False


class Hit(NamedTuple):
    pk: int
    score: float  # 0-1, comparable within one ranking
    why: dict[str, float]  # each signal's share of the score
    similarity: float  # 0-1, comparable between queries
    kind: str
    passage_cosines: tuple[float, ...] = ()  # with each of its vectors, in order
    past_version: int = 0  # for a value that the fact no longer has


class Ranking(NamedTuple):
    hits: list[Hit]
    total: int  # every match, beyond the limit too
    rarities: Mapping[str, float] = {}  # of each of the query's terms


class OwnerIndex:
    """After any puts and removes, it ranks exactly as an index built afresh would."""

    def __init__(self) -> None:
        self._rows = Rows()
        self._postings = Postings()
        # By dimensions, in case an endpoint's model changes under the same name.
        self._vectors: dict[int, Vectors] = {}
        # What `_as_shared` last made, if nothing has changed since.
        self._shared: OwnerIndex | None = None

    def __len__(self) -> int:
        return int(np.count_nonzero(self._rows.live.values))

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self._parts())

    def put(self, entries: Iterable[Entry]) -> None:
        """Inserts or replaces. A replaced entry loses its vectors, and any past values not given again."""
        latest = {(entry.pk, entry.past_version): entry for entry in entries}
        if latest:
            self._shared = None
            self.remove(pk for pk, _ in latest)
            lengths = self._postings.extend(len(self._rows), [entry.terms for entry in latest.values()])
            self._rows.extend(list(latest.values()), lengths)

    def put_vectors(self, pks: Integers, vectors: Integers) -> None:
        """Adds a quantised vector to each of these entries; a long one is named once for each passage."""
        rows, self._shared = self._rows.rows_of(pks), None
        if (dimensions := vectors.shape[1]) not in self._vectors:
            self._vectors[dimensions] = Vectors(dimensions)
        self._vectors[dimensions].extend(rows[rows >= 0], vectors[rows >= 0])

    def remove(self, pks: Iterable[int]) -> None:
        rows = self._rows.holding(np.fromiter(pks, np.int64))
        if not len(rows):
            return
        self._shared = None
        self._rows.remove(rows)
        for vectors in self._vectors.values():
            vectors.remove(rows)
        live, lengths = self._rows.live.values, self._rows.length.values
        if (~live).mean() > _MOST_REMOVED or lengths[~live].sum() > _MOST_REMOVED * lengths.sum():
            kept = live.copy()
            for part in self._parts():
                part.keep(kept)

    def with_shared(self, others: Sequence["OwnerIndex"]) -> "OwnerIndex":
        """An index to search once: all of these memories, and those of the others that are not private."""
        if not others:
            return self
        parts, joined = [self, *(other._as_shared() for other in others)], OwnerIndex()
        joined._rows = rows = JoinedRows([part._rows for part in parts])
        joined._postings = JoinedPostings([part._postings for part in parts], rows.spans)
        for size in {size for part in parts for size in part._vectors}:
            vectors = [part._vectors[size] if size in part._vectors else Vectors(size) for part in parts]
            joined._vectors[size] = JoinedVectors(vectors, rows.spans)
        return joined

    def _as_shared(self) -> "OwnerIndex":
        """This index as if its private memories had been removed, so that they cannot even move a score."""
        if self._shared is None:
            private = np.flatnonzero(self._rows.private.values)
            if not len(private):
                return self
            shared = OwnerIndex()
            shared._rows, shared._postings = self._rows.without(private), self._postings
            shared._vectors = {size: each.without(private) for size, each in self._vectors.items()}
            self._shared = shared
        return self._shared

    def search(self, search: Search) -> Ranking:
        if not (scene := self.scene(search)):
            return Ranking([], 0)
        scored = (ranking.by_time_alone if scene.query.is_only_a_time else ranking.rank)(scene, search.order)
        hits = _hits(scored, _first(search, scored))
        total = np.count_nonzero(scene.matched) + np.count_nonzero(~scene.matched[scored.found.rows])
        return Ranking(hits, int(total), scene.evidence.keywords.rarities)

    def vector_of(self, pk: int) -> Floats | None:
        """That of the memory's first passage."""
        rows = self._rows.holding(np.array([pk]))
        found = (each.passages_of(rows, len(self._rows))[1] for each in self._vectors.values())
        return next((passages[0] for passages in found if len(passages)), None)

    def likeness(
        self, kind: str, text: str, vector: Floats | None, baseline: float
    ) -> tuple[Integers, Floats]:
        """The keys of the memories of this kind, and how alike each is to a text."""
        rows, scores = self._rows, np.full(len(self._rows), -np.inf, np.float32)
        if vector is not None and (vectors := self._vectors.get(len(vector))):
            scores = (vectors.cosines(vector[None], len(rows))[0] - baseline) / (1 - baseline)
        wanted = rows.live.values & (rows.kind.values == kind)
        if (no_vector := wanted & (scores == -np.inf)).any():
            scores[no_vector] = likeness.by_words(text, rows, self._postings)[no_vector]
        return rows.pk.values[wanted], scores[wanted].clip(0, 1)

    def scene(self, search: Search) -> Scene | None:
        """The first pass, over every memory. None if nothing matches."""
        rows, postings = self._rows, self._postings
        now = search.now.astimezone(search.zone or timezone(timedelta(seconds=rows.layout().latest_offset)))
        query = parse_query(search.text, now)
        visible, asked_for = self._visible(search, query, now)
        allowed = visible if search.allowed is None else visible & np.isin(rows.pk.values, search.allowed)
        if not allowed.any():
            return None
        evidence, vectors = gather(query, rows, postings, visible, now), None
        evidence.in_period[asked_for] = True
        if embedded := search.embedded():
            vectors = self._vectors.get(len(embedded.vector))
            add_meaning(evidence, query, embedded, rows, vectors)
        matched = _matched(search, query, evidence, rows, visible, allowed)
        if not query.is_only_a_time:
            matched |= allowed & matches_apart_from_time(query, evidence, asked_for)
        if search.min_similarity:
            allowed = allowed & (similarity(evidence) >= search.min_similarity)
            matched &= allowed
        if not matched.any():
            return None
        return Scene(query, embedded, rows, postings, vectors, evidence, visible, allowed, matched)

    def _visible(self, search: Search, query: Query, now: datetime) -> past_values.Chosen:
        rows = self._rows
        visible = rows.live.values & (rows.expires_at.values > search.now.timestamp())
        if not search.include_on_request:
            visible &= ~rows.on_request.values
        if search.as_of:
            visible = past_values.as_of(search.as_of, rows, visible)
        elif search.with_past_values and len(rows.layout().past):
            return past_values.choose(query, rows, self._postings, visible, now)
        else:
            visible[rows.layout().past] = False
        return past_values.Chosen(visible, np.empty(0, np.int64))

    def _parts(self) -> list[Rows | Postings | Vectors]:
        return [self._rows, self._postings, *self._vectors.values()]


def _matched(
    search: Search, query: Query, evidence: Evidence, rows: Rows, visible: Mask, allowed: Mask
) -> Mask:
    keywords = evidence.keywords
    if query.is_only_a_time or (evidence.speaker and query.subject <= set(evidence.speaker)):
        # It asks only when or who, and has no meaning for any other memory to be close to.
        answers = allowed & evidence.by_speaker if evidence.speaker else allowed.copy()
        if query.periods:
            # A note may name the date that it is about.
            answers &= evidence.in_period | (keywords.complete & query.periods[0].is_named_alike_later)
        np.maximum(keywords.coverage, answers, out=keywords.coverage)
        return answers if query.periods or query.lean else answers | (keywords.cued & allowed)
    matched = matches(evidence, rows, visible, allowed)
    if search.more_similar_than is not None:
        matched |= allowed & (similarity(evidence) > search.more_similar_than)
    return matched


def _first(search: Search, scored: Scored) -> Integers:
    """The hits among the candidates, in order. Of two that tie on all else, the newer comes first."""
    found, rows = scored.found, scored.found.scene.rows
    confidences, pks = found.of(rows.confidence), found.of(rows.pk)
    keys = {
        "relevance": (found.of(rows.until), pks, confidences, scored.scores),
        "confidence": (pks, scored.scores, confidences),
        "recent": (pks, found.of(rows.event_time)),
    }[search.order]
    limit = min(search.limit, len(found))
    positions = np.lexsort(keys)[::-1][: limit + search.ties]
    last = positions[limit - 1]
    tied = (confidences[positions] == confidences[last]) & (keys[-1][positions] == keys[-1][last])
    return positions.compress(tied | (np.arange(len(positions)) < limit))


def _hits(scored: Scored, positions: Integers) -> list[Hit]:
    found, scene = scored.found, scored.found.scene
    rows, chosen = scene.rows, found.rows[positions]
    shares = np.array(list(scored.why.values()))[:, positions].T.tolist()
    return [
        Hit(*fields)
        for fields in zip(
            rows.pk.values[chosen].tolist(),
            scored.scores[positions].tolist(),
            ({name: share for name, share in zip(scored.why, own, strict=True) if share} for own in shares),
            similarity(scene.evidence, chosen).tolist(),
            rows.kind.values[chosen],
            found.passage_cosines(positions),
            rows.past_version.values[chosen].tolist(),
            strict=True,
        )
    ]
