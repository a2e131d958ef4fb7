"""The first pass, over every memory: what the query finds in each, and which of them match."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from memories.arrays import Floats, Integers, Mask
from memories.embeddings.base import EmbeddedQuery
from memories.recall.dates import Period
from memories.recall.postings import Postings
from memories.recall.query import Query
from memories.recall.rows import DAY, NOTE, Rows
from memories.recall.vectors import Vectors
from memories.text.analysis import analyse

SATURATION = 0.6  # BM25's k1
SHORT_TEXT = 100  # in terms; stands in for BM25's b, so that length counts against long texts only
TOLD_WITHIN = 3 * DAY  # people speak of a day for a few days after it
FEW_MEMORIES = 50  # what fewer than this have in common is as likely to be their subject
RELATED = 0.2  # the least cosine that is more than chance
WEAKLY_RELATED = 0.13  # enough, once some memory has shown that the subject is known
_BITS = 64


class Keywords(NamedTuple):
    """The arrays have one element for each row."""

    bm25: Floats
    coverage: Floats  # about 1 for a memory that holds each of the query's terms once
    cued: Mask  # holds a term that names the query's subject
    complete: Mask  # holds every term
    held: Integers  # a bit for each of the query's first 64 terms
    terms: list[str]
    rarities: dict[str, float]  # of the query's terms, and of the stored terms that stood in for typos

    def bits(self, terms: Sequence[str] | set[str]) -> np.uint64:
        return np.uint64(sum(1 << at for at, term in enumerate(self.terms[:_BITS]) if term in terms))

    def share(self, held: Integers) -> Floats:
        """The share of the query that these bits stand for, with rare terms counting more."""
        rarities = np.array([self.rarities[term] for term in self.terms[:_BITS]], np.float32)
        bits = np.unpackbits(held.astype("<u8").view(np.uint8).reshape(-1, 8), 1, len(rarities), "little")
        return np.asarray((bits * rarities).sum(axis=1) / (rarities.sum() or 1))


class Word(NamedTuple):
    """A word of the query's topic, and its part in the query's vector."""

    term: str
    vector: Floats


@dataclass(slots=True)
class Evidence:
    keywords: Keywords
    cosine: Floats  # with the query as it stands; -inf where either has no vector
    meaning: Floats  # likewise, with what sets the query apart among this owner's memories
    by_speaker: Mask
    speaker: list[str]  # the terms that name the speaker
    in_period: Mask
    words: list[Word]


def gather(query: Query, rows: Rows, postings: Postings, visible: Mask, now: datetime) -> Evidence:
    """All that needs no vector."""
    keywords = _keywords(query, rows, postings, visible)
    by_speaker, name = _by_speaker(query, rows, postings)
    unread = np.full(len(rows), -np.inf, np.float32)
    return Evidence(keywords, unread, unread, by_speaker, name, _in_period(query, rows, now), [])


def add_meaning(
    evidence: Evidence, query: Query, embedded: EmbeddedQuery, rows: Rows, vectors: Vectors | None
) -> None:
    rarities = evidence.keywords.rarities
    # A speaker's name would pull in the messages that address them, which are the other person's.
    evidence.words = _words(embedded, query.topic.difference(evidence.speaker), rarities)
    if not vectors:
        return
    stressed = [word.vector * rarities[word.term] for word in evidence.words] or [embedded.vector]
    directions = np.stack((embedded.vector, _distinctive(np.sum(stressed, axis=0), vectors)))
    cosines = vectors.cosines(directions, len(rows))
    # A fact's past values have no vector, and are about what the current one is about.
    cosines[:, rows.layout().past] = cosines[:, rows.layout().current]
    evidence.cosine = (cosines[0] - embedded.baseline) / (1 - embedded.baseline)
    evidence.meaning = (cosines[1] - embedded.baseline * (1 - _shared(vectors))) / (1 - embedded.baseline)


def similarity(evidence: Evidence, rows: Integers | slice = slice(None)) -> Floats:
    """How close each memory is to the query, from 0 to 1, on a scale that holds from query to query."""
    cosine, coverage = evidence.cosine[rows], evidence.keywords.coverage[rows]
    return np.where(cosine > -np.inf, cosine.clip(min=0) + coverage / 2, coverage).clip(max=1)


def matches(evidence: Evidence, rows: Rows, visible: Mask, allowed: Mask) -> Mask:
    """The allowed memories that are about the query, and the replies to questions that are."""
    keywords, cosine, asks = evidence.keywords, evidence.cosine.clip(min=0), rows.asks.values
    # Squared, because one shared word of several is usually there in another sense.
    closest = float(((cosine + keywords.coverage**2 / 2) * allowed).max())
    if closest >= by_chance(int(np.count_nonzero(allowed))):
        # A question does not set the bar: it may be this very query, asked before.
        best_cosine = float((cosine * (1 - asks) * allowed).max())
        related = keywords.cued | (cosine >= max(WEAKLY_RELATED, best_cosine / 3))
    else:
        # Sharing only some of the words is then a coincidence, wherever the model was able to judge.
        related = keywords.cued & (keywords.complete | (evidence.cosine == -np.inf))
    related &= visible
    answers = rows.layout().following[np.flatnonzero(related & (asks > 0))]
    related[answers[answers >= 0]] = True
    return related & allowed


def matches_apart_from_time(query: Query, evidence: Evidence, past_values: Integers) -> Mask:
    """Words of time make "Where did I work in 2023?" seem far from "User works at Acme"."""
    keywords = evidence.keywords
    subject = keywords.bits(query.subject) if query.periods or query.lean else 0
    found = keywords.held & subject == subject if subject else np.zeros(len(keywords.held), np.bool_)
    found[past_values] |= keywords.cued[past_values] | (evidence.cosine[past_values] >= WEAKLY_RELATED)
    return np.asarray(found)


def by_chance(count: int) -> float:
    """How close the closest of so many memories comes to a query on a subject that none of them has."""
    return max(RELATED, 0.08 + 0.07 * math.log10(count))


def _keywords(query: Query, rows: Rows, postings: Postings, visible: Mask) -> Keywords:
    population = int(np.count_nonzero(visible))
    usual_length = SHORT_TEXT + int((rows.length.values * visible).sum()) / population
    scores, counted = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.int16)
    cued, held = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.uint64)
    rarities: dict[str, float] = {}
    stand_ins: dict[str, float] = {}
    for at, term in enumerate(query.terms):
        found, counts = _find(postings, [term], visible)
        near = [] if len(found) else postings.near_terms(term, visible)
        if near:
            found, counts = _find(postings, near, visible)
        rarities[term] = rarity = math.log(1 + (population - len(found) + 0.5) / (len(found) + 0.5))
        stand_ins |= dict.fromkeys(near, rarity)
        damping = SATURATION / usual_length * (SHORT_TEXT + rows.length.values[found])
        scores[found] += rarity * (SATURATION + 1) * counts / (counts + damping)
        counted[found] += 1
        if at < _BITS:
            held[found] |= np.uint64(1 << at)
        if term in query.cues:
            cued[found] = True
    coverage = scores / (sum(rarities.values()) or 1)
    complete = counted == max(len(query.terms), 1)
    return Keywords(scores, coverage, cued, complete, held, query.terms, stand_ins | rarities)


def _find(postings: Postings, terms: list[str], visible: Mask) -> tuple[Integers, Integers]:
    """The visible rows that hold any of these terms, and how often."""
    found, counts = postings.find(terms[0])
    if len(terms) > 1:
        every = [postings.find(term) for term in terms]
        rows: Integers = np.concatenate([rows for rows, _ in every])
        found, first = np.unique(rows, return_index=True)
        counts = np.concatenate([counts for _, counts in every])[first]
    seen = visible[found]
    return found[seen], counts[seen]


def _words(embedded: EmbeddedQuery, terms: set[str], rarities: dict[str, float]) -> list[Word]:
    """A word that has several terms stands for the rarest."""
    words = []
    for word, part in embedded.words.items():
        if found := [term for term in analyse(word) if term in terms]:
            words.append(Word(max(found, key=lambda term: rarities[term]), part))
    return words


def _distinctive(direction: Floats, vectors: Vectors) -> Floats:
    """The query's vector with its rare words stressed, less what all of the owner's memories share.

    As it stands, "What does Ann play?" is close to everything about Ann.
    """
    centre = vectors.centre
    return np.asarray(direction - _shared(vectors) * (direction @ centre) * centre)


def _shared(vectors: Vectors) -> float:
    """How much of what the memories have in common to take out of a query."""
    count = len(vectors)
    return count / (count + FEW_MEMORIES)


def _by_speaker(query: Query, rows: Rows, postings: Postings) -> tuple[Mask, list[str]]:
    """The named speaker's messages and the other kinds of memory that name them; and the name's terms."""
    spoken, name = rows.named_speaker(query.terms)
    for term in name:
        found, _ = postings.find(term)
        spoken[found[rows.voice.values[found] == NOTE]] = True
    return spoken, name


def _in_period(query: Query, rows: Rows, now: datetime) -> Mask:
    inside = np.zeros(len(rows), np.bool_)
    clocks = {kind: _clock(rows, now, kind) for kind in {period.on_the_calendar for period in query.periods}}
    for period in set(query.periods):
        times = clocks[period.on_the_calendar]
        inside |= (times >= period.start.timestamp()) & (
            times < period.end.timestamp() + _grace(query, period)
        )
    return inside


def _grace(query: Query, period: Period) -> float:
    """ "What did I say yesterday?" does not ask for today, nor does "before Monday" ask for Tuesday."""
    return TOLD_WITHIN if query.subject and not period.is_open else 0


def _clock(rows: Rows, now: datetime, on_the_calendar: bool) -> Floats:
    """The event times, as a period of this kind is compared with them."""
    times, offsets = rows.event_time.values, rows.offset.values
    if on_the_calendar:
        return np.asarray(times + np.nan_to_num(offsets))
    # A date that was sent with no time is stored as midnight UTC, and is that day for any asker.
    is_bare_date = np.isnan(offsets) & (times % DAY == 0)
    return np.asarray(times - is_bare_date * (now.utcoffset() or now - now).total_seconds())
