"""The few memories that are ranked in full, with what the signals need to know of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.utils.functional import cached_property
from numpy.typing import NDArray

from memories.arrays import Floats, GrowingArray, Integers, Mask
from memories.embeddings.base import EmbeddedQuery, unit
from memories.recall.evidence import Evidence, Word
from memories.recall.postings import Postings, Uses
from memories.recall.query import Query
from memories.recall.rows import NOTE, REPLY, Rows
from memories.recall.vectors import Vectors

CLEAR_MEANING = 0.3  # a best cosine under this is not stretched to full marks
COMPARED = 30
MOST_TERMS = 64  # whose order in a memory is looked at


@dataclass(frozen=True)
class Scene:
    """One query among all of one owner's memories. Its arrays have an element for each row."""

    query: Query
    embedded: EmbeddedQuery | None
    rows: Rows
    postings: Postings
    vectors: Vectors | None
    evidence: Evidence
    visible: Mask
    allowed: Mask  # of those, the ones that pass the filters
    matched: Mask

    @property
    def words(self) -> list[Word]:
        return self.evidence.words

    @cached_property
    def only_asks(self) -> Floats:
        return self.rows.only_asking()

    @cached_property
    def yardstick(self) -> Mask:
        """The matches that may count as the best. A mere question may be this very query, asked before."""
        telling = self.matched & (self.only_asks < 1)
        return telling if (telling & self.evidence.keywords.cued).any() else self.matched

    @cached_property
    def best_bm25(self) -> float:
        return float((self.evidence.keywords.bm25 * self.yardstick).max())

    @cached_property
    def keywords(self) -> Floats:
        return (self.evidence.keywords.bm25 / (self.best_bm25 or 1)).clip(max=1)

    @cached_property
    def unread(self) -> Mask:
        """Which memories the model could not compare with the query."""
        return np.asarray(self.evidence.meaning == -np.inf)

    @cached_property
    def guess(self) -> Floats:
        """With no vector, a memory is as close as the share of the query's words that it holds."""
        if self.unread.all():
            return self.keywords
        return self.evidence.keywords.coverage.clip(max=1) * self.unread

    @cached_property
    def meaning(self) -> Floats:
        return self.beside_the_best(self.evidence.meaning) + self.guess

    @cached_property
    def cosine(self) -> Floats:
        return self.beside_the_best(self.evidence.cosine) + self.guess

    @cached_property
    def relevance(self) -> Floats:
        """A memory's own, from 0 to 1. It ends in a spare 0, which is what neighbour -1 reads."""
        return np.append((self.keywords + self.meaning) * self.visible / 2, np.float32(0))

    @cached_property
    def best_of_occasion(self) -> Floats:
        """By the number of the session or day."""
        best = np.zeros(self.rows.occasion_count, np.float32)
        np.maximum.at(best, self.rows.occasion.values, self.relevance[:-1])
        return best

    def beside_the_best(self, cosines: Floats) -> Floats:
        cosines = cosines.clip(min=0)
        return (cosines / max(float((cosines * self.yardstick).max()), CLEAR_MEANING)).clip(max=1)

    def promise(self, rows: Integers) -> Floats:
        """A rough score, cheap enough for every match, by which the candidates are picked."""
        layout, voice, relevance = self.rows.layout(), self.rows.voice.values[rows], self.relevance
        around = 0.25 * (relevance[layout.previous[rows]] + relevance[layout.following[rows]])
        around += 0.2 * self.best_of_occasion[self.rows.occasion.values[rows]]
        named = self.evidence.by_speaker[rows] * np.float32(0.3) + self.evidence.in_period[rows] * np.float32(
            0.3
        )
        unasked = (voice == REPLY) * np.float32(0 if self.query.of_the_assistant else 0.3)
        own = relevance[rows] + 0.15 * self.cosine[rows]
        return np.asarray(own + np.where(voice == NOTE, np.float32(0.4), around) + named - unasked)


@dataclass(frozen=True)
class Candidates:
    """Its arrays have an element for each candidate. The most promising come first."""

    scene: Scene
    rows: Integers

    def __len__(self) -> int:
        return len(self.rows)

    def of(self, column: GrowingArray) -> NDArray[Any]:
        return column.values[self.rows]

    @property
    def query(self) -> Query:
        return self.scene.query

    @cached_property
    def voice(self) -> Integers:
        return self.of(self.scene.rows.voice)

    @cached_property
    def keywords(self) -> Floats:
        return self.scene.keywords[self.rows]

    @cached_property
    def meaning(self) -> Floats:
        return self.scene.meaning[self.rows]

    @cached_property
    def relevance(self) -> Floats:
        return self.scene.relevance[self.rows]

    @cached_property
    def held(self) -> Integers:
        return self.scene.evidence.keywords.held[self.rows]

    @cached_property
    def neighbours(self) -> dict[int, Integers]:
        """The rows one and two before and after each candidate."""
        layout = self.scene.rows.layout()
        before, after = layout.previous[self.rows], layout.following[self.rows]
        return {-2: layout.previous[before], -1: before, 1: after, 2: layout.following[after]}

    @cached_property
    def uses(self) -> Uses:
        return self.scene.postings.uses(self.rows, self.query.terms[:MOST_TERMS])

    @cached_property
    def passages(self) -> tuple[Integers, Floats]:
        """The vector of each passage, and the candidate that it belongs to."""
        if not (self.scene.vectors and self.scene.embedded):
            return np.empty(0, np.int32), np.empty((0, 1), np.float32)
        return self.scene.vectors.passages_of(self.rows, len(self.scene.rows))

    @cached_property
    def directions(self) -> Floats:
        """Each candidate's meaning as a whole, or zeros if it has no vector."""
        owners, vectors = self.passages
        if len(owners) == len(self) and (owners == np.arange(len(self))).all():
            return vectors
        belongs = owners == np.arange(len(self))[:, None]
        return unit(belongs.astype(np.float32) @ vectors)

    @cached_property
    def only_asks(self) -> Floats:
        return self.scene.only_asks[self.rows]

    def passage_cosines(self, positions: Integers) -> list[tuple[float, ...]]:
        """For these candidates, the query's cosine with each of their passages in order."""
        owners, vectors = self.passages
        if not (self.scene.embedded and len(owners)):
            return [()] * len(positions)
        starts, ends = (
            owners.searchsorted(positions).tolist(),
            owners.searchsorted(positions, "right").tolist(),
        )
        # With one passage, there is nothing to choose between.
        return [
            tuple((vectors[start:end] * self.scene.embedded.vector).sum(axis=1).tolist())
            if end - start > 1
            else ()
            for start, end in zip(starts, ends, strict=True)
        ]

    @cached_property
    def distinct(self) -> Floats:
        """The directions, less what all of the owner's memories have in common."""
        if not (self.scene.vectors and self.scene.embedded):
            return self.directions
        centre = self.scene.vectors.centre
        shared = self.directions @ centre
        # The directions have length 1, so what is left of each has this length.
        lengths = np.sqrt(np.maximum(1 - shared * shared, 1e-6))
        return np.asarray((self.directions - shared[:, None] * centre) / lengths[:, None])

    @cached_property
    def likeness_to_the_best(self) -> Floats:
        """A row for each of the most promising: how like each other candidate it is."""
        likeness = self.distinct[:COMPARED] @ self.distinct.T
        np.fill_diagonal(likeness, 0)
        return likeness

    def has(self, trait: int) -> Mask:
        return np.asarray(self.of(self.scene.rows.traits) & trait > 0)
