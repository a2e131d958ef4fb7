import math
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.embeddings.base import EmbeddedQuery, quantise, unit
from memories.recall.index import Entry, OwnerIndex, Search
from memories.recall.postings import Postings
from memories.recall.vectors import Vectors

NOW = datetime(2024, 5, 15, tzinfo=UTC)
DIRECTIONS = unit(np.random.default_rng(0).normal(0.5, size=(8, 13)))
WORDS = st.lists(st.sampled_from(["ann", "bo", "kayak", "river", "tea", "red"]), max_size=4).map(" ".join)
PKS = st.integers(1, 12)


@st.composite
def entries(draw):
    """An entry, and which directions its passages have."""
    pk = draw(PKS)
    entry = Entry(
        pk=pk,
        terms=draw(WORDS),
        event_time=NOW.timestamp() - 86_400 * draw(st.integers(0, 2)),
        confidence=draw(st.sampled_from([0.5, 1.0])),
        expires_at=draw(st.sampled_from([math.inf, math.inf, 0.0])),
        session=draw(st.sampled_from([None, 1, 2])),
        sequence=pk * 5 % 13,
        speaker=draw(st.sampled_from(["", "Ann", "Bo"])),
        asks=draw(st.sampled_from([0, 0.3, 1])),
        standing=draw(st.sampled_from(["", "disputed"])),
        is_reply=draw(st.booleans()),
        utc_offset=draw(st.sampled_from([None, -420, 540])),
        superseded_by=draw(st.sampled_from([None, None, 3])),
        subject=draw(st.sampled_from(["", "Ann", "Bo"])),
        object_value=draw(st.sampled_from(["Bo", "tea"])),
        on_request=draw(st.sampled_from([False, False, True])),
    )
    return entry, draw(st.lists(st.integers(0, 7), max_size=2))


def put(index, entry, passages):
    index.put([entry])
    if passages:
        index.put_vectors(np.repeat(entry.pk, len(passages)), quantise(DIRECTIONS[passages]))


@settings(deadline=None, max_examples=60)
@given(st.lists(entries() | PKS, max_size=40), WORDS, st.sampled_from(["", " yesterday", " lately"]))
def test_a_warm_index_ranks_exactly_as_a_fresh_one(changes, words, date):
    warm, fresh, held = OwnerIndex(), OwnerIndex(), {}
    search = Search(
        words + date, NOW, 20, embedded=lambda: EmbeddedQuery(DIRECTIONS[0], {"kayak": DIRECTIONS[1]})
    )
    for change in changes:
        if isinstance(change, int):
            warm.remove([change])
            held.pop(change, None)
        else:
            put(warm, *change)
            held[change[0].pk] = change
        warm.search(search)
    for pk in sorted(held):
        put(fresh, *held[pk])
    ranking = warm.search(search)
    assert ranking == fresh.search(search)
    assert len(warm) == len(held)
    for hit in ranking.hits:
        assert 0 <= hit.score <= 1
        assert 0 <= hit.similarity <= 1
        assert sum(hit.why.values()) == pytest.approx(hit.score, abs=1e-5)


def test_the_total_counts_matches_beyond_the_limit():
    index = OwnerIndex()
    index.put(Entry(pk, "kayak" if pk % 2 else "tea", 0, 1) for pk in range(5000))
    ranking = index.search(Search("kayak", NOW, 3, allowed=np.arange(1000)))
    assert ([hit.pk for hit in ranking.hits], ranking.total) == ([999, 997, 995], 500)


def test_replacing_an_entry_again_and_again_does_not_grow_the_index():
    index = OwnerIndex()
    sizes = []
    for _ in range(200):
        put(index, Entry(1, "red kayak", 0, 1), [0])
        sizes.append(index.nbytes)
    assert sizes[-1] <= max(sizes[:10])


@pytest.mark.parametrize("dimensions", [61, 384, 3072])
def test_bytes_give_nearly_the_cosines_that_floats_do(dimensions):
    exact = unit(np.random.default_rng(1).normal(size=(50, dimensions)))
    vectors = Vectors(dimensions)
    vectors.extend(np.arange(50), quantise(exact))
    assert vectors.cosines(exact[:2], 50) == pytest.approx(exact[:2] @ exact.T, abs=0.005)


def test_a_long_memory_that_holds_every_word_matches_though_the_model_sees_no_likeness():
    index = OwnerIndex()
    index.put([Entry(1, "violin" + " budget" * 3000, 0, 1), *(Entry(pk, "tea", 0, 1) for pk in range(2, 60))])
    index.put_vectors(np.arange(1, 60), quantise(np.tile([1.0, 0.0], (59, 1))))
    unrelated = EmbeddedQuery(np.array([0.0, 1.0]), {})
    assert [hit.pk for hit in index.search(Search("violin", NOW, 5, embedded=lambda: unrelated)).hits] == [1]


@pytest.mark.parametrize(("passing", "words"), [(2000, 10), (5, 4000)])
def test_what_is_removed_leaves_no_terms_speakers_or_sessions_behind(passing, words):
    index = OwnerIndex()
    index.put(Entry(pk, "kayak river", 0.0, 1.0) for pk in range(1, 100))
    before = index.nbytes
    terms = (" ".join(f"w{pk}x{n}" for n in range(words)) for pk in range(passing))
    index.put(Entry(pk, own, 0.0, 1.0, session=pk, speaker=f"N{pk}") for pk, own in enumerate(terms, 100))

    index.remove(range(100, 100 + passing))

    assert index.nbytes <= before


TERMS = st.lists(st.sampled_from([*"abcdefgh", "9fceb02d", "configur"]), max_size=5).map(" ".join)


@given(st.lists(st.tuples(st.lists(TERMS, min_size=1, max_size=3), st.integers(0, 255)), max_size=5))
def test_terms_that_are_kept_as_hashes_are_found_like_the_others(steps):
    def answers():
        postings, rows, found = Postings(), 0, []
        for texts, bits in steps:
            rows += len(postings.extend(rows, texts))
            kept = np.array([bits >> row % 8 & 1 for row in range(rows)], np.bool_)
            postings.keep(kept)
            rows = int(kept.sum())
            found += [sorted(postings.find(term)[0]) for term in "abcdefgh"]
            found += [list(part) for part in postings.uses(np.arange(rows), ["h", "a", "c"])]
            found += [postings.near_terms(term, np.ones(rows, np.bool_)) for term in ("9fceb02", "confugur")]
        return found

    usual = answers()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("memories.recall.vocabulary.MOST_SPELLED", 2)
        patch.setattr("memories.recall.postings._MOST_AT_ONCE", 3)
        assert answers() == usual
