"""A costly request lets ordinary ones finish. The pauses are made endless here, so that nothing is timed."""

import gc
import json
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import Context, copy_context

import pytest
from django.db import connection, transaction
from hypothesis import given
from hypothesis import strategies as st

from memories import courtesy, queries
from memories.courtesy import LONG_TEXT, answering, give_way
from memories.models import Memory
from memories.text.analysis import analyse
from memories.text.folding import fold
from memories.text.json_text import in_parts, parse_json
from sessions_app import prompts

LONG = "word " * LONG_TEXT


@pytest.fixture
def endless_pauses(monkeypatch):
    monkeypatch.setattr(courtesy, "RUN_SECONDS", 0)
    monkeypatch.setattr(courtesy, "PAUSE_SECONDS", 60)
    monkeypatch.setattr(courtesy, "ORDINARY_SECONDS", 60)


@pytest.fixture
def pauses(endless_pauses, monkeypatch):
    """Runs some work as a request in a thread, and says whether it waited for an ordinary request to end."""
    paused, wait_for_change = threading.Event(), courtesy._changed.wait
    monkeypatch.setattr(courtesy._changed, "wait", lambda seconds: paused.set() or wait_for_change(seconds))

    def run(work):
        with ThreadPoolExecutor(1) as pool, answering():
            costly = copy_context()
            with answering():
                working = pool.submit(costly.run, work)
                while not (paused.is_set() or working.done()):
                    wait([working], 0.01)
                has_waited = not working.done()
            working.result(timeout=30)
        return has_waited

    return lambda work: Context().run(run, work)


@pytest.mark.parametrize(
    "work",
    [
        lambda text: parse_json(json.dumps([text])),
        lambda text: list(in_parts(text, str.encode)),
        analyse,
        fold,
        prompts.count_tokens,
    ],
)
@pytest.mark.parametrize("text", ["short", LONG], ids=["short", "long"])
def test_only_work_on_a_long_text_waits_for_an_ordinary_request(pauses, work, text):
    assert pauses(lambda: work(text)) == (text is LONG)


def test_a_request_in_a_transaction_does_not_wait(transactional_db, pauses):
    def write():
        with transaction.atomic():
            give_way(LONG_TEXT)
        connection.close()

    assert not pauses(write)


def test_a_request_that_is_slow_for_other_reasons_is_not_waited_for(pauses, monkeypatch):
    monkeypatch.setattr(courtesy, "ORDINARY_SECONDS", 0)

    assert not pauses(lambda: give_way(LONG_TEXT))


def test_the_event_loop_never_waits(endless_pauses, monkeypatch):
    waits = []
    monkeypatch.setattr(courtesy._changed, "wait_for", lambda *arguments: waits.append(arguments))

    with answering(), answering():
        give_way(LONG_TEXT)

    assert waits == []


def test_long_json_is_parsed_without_collections_and_they_resume_even_after_an_error():
    text = json.dumps([[]] * 50_000)
    before = gc.get_stats()[0]["collections"]

    parsed = parse_json(text)

    assert gc.get_stats()[0]["collections"] - before <= 2
    assert parsed == [[]] * 50_000
    with pytest.raises(json.JSONDecodeError):
        parse_json(text[:-1])
    assert gc.isenabled()


def test_a_loaded_memory_is_freed_without_waiting_for_a_collection(api):
    api.remember(content="Large")
    gc.disable()
    try:
        loaded = weakref.ref(queries.load(Memory.objects.all())[0])
        assert loaded() is None
    finally:
        gc.enable()


@given(st.text("abAB .é\n", min_size=1, max_size=30))
def test_counting_tokens_in_parts_gives_the_count_of_the_whole(unit):
    text = unit * (45_000 // len(unit))
    others, pieces = prompts._PIECE.subn("", text)

    assert prompts.count_tokens(text) == pieces + -(-len(others.encode()) * 2 // 3)
