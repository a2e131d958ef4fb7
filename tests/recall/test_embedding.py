"""How memories come by their vectors, and what recall does meanwhile."""

import threading
import time
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone
from django_q.models import OrmQ

from benchmarks.server import wait_until
from memories import queries, tasks
from memories.embeddings import backlog, meanwhile, model, worker
from memories.embeddings import remote as endpoint_client
from memories.embeddings.choice import EmbedderChoice
from memories.embeddings.model import embedding_model
from memories.models import Memory, Vector
from memories.recall.cache import indexes
from memories.services import ensure_tenant
from tests.client import Api, body, ok
from tests.recall.endpoint import vector

pytestmark = pytest.mark.django_db(transaction=True)

DOG, CAR = "Has a dog named Biscuit", "Drives a Subaru Outback"


def pending(api):
    return ok(api.get("/statistics"))["pending_embeddings"]


def health(api):
    return ok(api.client.get("/health"))["embedder"]


def drain():
    return sum(worker.drain())


@pytest.fixture
def remote(use_embedder, endpoint):
    use_embedder("openai:tiny", endpoint.url, "sesame")
    return endpoint


def test_a_short_write_is_found_by_meaning_when_it_returns(api, use_embedder):
    use_embedder("english")
    api.remember(content=DOG)
    api.remember(content=CAR)
    assert api.recalled("any pets?") == [DOG]
    assert (pending(api), OrmQ.objects.count()) == (0, 0)
    assert health(api) == {"status": "ready", "recall": "keywords and meaning"}


@pytest.mark.parametrize("is_busy", [False, True])
def test_a_short_write_and_its_vector_take_one_transaction(api, use_embedder, monkeypatch, is_busy):
    use_embedder("english")
    monkeypatch.setattr(meanwhile, "is_busy", lambda: is_busy)
    monkeypatch.setattr(backlog, "LOCKED_WAIT_SECONDS", 60)

    api.remember(external_id="doc", content=CAR)
    api.remember(external_id="doc", content=DOG)

    assert (api.owner().counter, pending(api), api.recalled("any pets?")) == (2, 0, [DOG])


def test_a_slow_model_holds_no_lock_and_embeds_a_write_once(api, use_embedder, monkeypatch):
    embedder, calls = use_embedder("english"), []

    def once_committed(passages, *, urgent, embed=embedder.embed):
        calls.append(passages)
        wait_until(Memory.objects.exists)
        connection.close()
        return embed(passages)

    monkeypatch.setattr(embedder, "embed", once_committed)

    api.remember(content=DOG)

    assert (calls, pending(api), api.recalled("any pets?")) == ([[DOG]], 0, [DOG])


def test_a_draft_that_is_merged_gets_the_vector_of_the_merged_text(api, use_embedder):
    use_embedder("english")
    api.remember(external_id="doc", title=DOG, content="First")
    api.remember(external_id="doc", content="Second")
    api.remember(external_id="same", title=DOG, content="Second")

    merged, whole = Vector.objects.values_list("data", flat=True)

    assert bytes(merged) == bytes(whole)


@pytest.mark.parametrize("is_local", [True, False])
def test_a_facts_second_value_has_its_vector_when_it_returns(api, use_embedder, remote, is_local):
    if is_local:
        use_embedder("english")
    api.remember("factual", predicate="drives", object_value="a tractor")

    api.remember("factual", predicate="drives", object_value="a motorcycle", on_conflict="add")

    assert (pending(api), OrmQ.objects.count()) == (0, 0)


@pytest.mark.parametrize("is_busy", [False, True])
def test_a_text_that_a_local_model_fails_on_is_stored_and_holds_up_no_other(
    api, use_embedder, monkeypatch, is_busy
):
    monkeypatch.setattr(meanwhile, "is_busy", lambda: is_busy)
    use_embedder("english")._tokenizer.add_tokens(["zzbad"])  # The model has no row for it.

    api.remember(content="Hello zzbad")
    api.batch([body(content=DOG), body(content=CAR)])

    assert api.recalled("zzbad") == ["Hello zzbad"]
    assert (drain(), pending(api), health(api)["status"]) == (3, 0, "ready")
    assert api.recalled("any pets?")[0] == DOG


def test_no_index_is_locked_while_an_endpoint_embeds_a_query(api, remote):
    api.remember(content=DOG)
    with indexes.use(api.owner()) as loaded:
        lock, was_locked = loaded.lock, []
    # Long enough for a recall that did not wait to have taken the lock.
    remote.answer = lambda texts: time.sleep(0.2) or was_locked.append(lock.locked())

    assert (api.recalled("pet"), was_locked) == ([DOG], [False])


def test_the_last_paragraph_of_a_long_memory_is_found_by_meaning_once_the_queue_drains(api, use_embedder):
    use_embedder("english")
    minutes = "".join(f"Item {n}: the committee reviewed the quarterly budget again.\n\n" for n in range(60))
    long = api.remember(content=minutes + "Finally, Priya is allergic to peanuts and shellfish.")
    api.remember(content=CAR)
    assert (pending(api), OrmQ.objects.count()) == (1, 1)
    assert api.recalled("which foods are dangerous for her") == []
    assert drain() == 1
    assert api.recalled("which foods are dangerous for her") == [long["content"]]


def test_a_batch_is_found_by_keyword_at_once_and_by_meaning_later(api, remote):
    api.batch([body(content=DOG), body(content=CAR)])
    assert (api.recalled("Biscuit"), api.recalled("pet"), pending(api)) == ([DOG], [], 2)
    worker.drain_as_task()
    assert (api.recalled("pet"), pending(api)) == ([DOG], 0)
    assert not backlog.owners_to_embed().exists()


def test_a_revised_memory_loses_its_old_meaning(api, remote):
    memory = api.remember(content=DOG)
    assert api.recalled("pet") == [DOG]
    api.revise(memory, content=CAR)
    assert (api.recalled("pet"), api.recalled("car")) == ([], [CAR])


def test_a_change_that_leaves_the_text_alone_embeds_nothing(api, remote):
    memory = api.remember(content=DOG)
    remote.calls.clear()
    assert api.revise(memory, importance_score=0.9)["version"] == 2
    assert remote.calls == []
    assert api.recalled("pet") == [DOG]


def test_a_late_vector_is_dropped_if_the_text_has_changed(api, remote):
    memory, _ = api.batch([body(content=DOG), body(content="Plays the cello")])
    stale = queries.load(backlog.backlog(api.owner()))
    api.revise(memory, content=CAR)
    backlog.embed(embedding_model.wait(), api.owner(), stale)
    assert (api.recalled("pet"), api.recalled("car"), pending(api)) == ([], [CAR], 0)


def test_a_late_vector_does_not_undo_an_erasure(api, remote):
    api.batch([body(content=DOG), body(content=CAR)])
    owner = api.owner()
    stale = queries.load(backlog.backlog(owner))
    ok(api.post("/erasures"))
    backlog.embed(embedding_model.wait(), owner, stale)
    assert not Vector.objects.exists()


def test_a_memory_restored_from_the_bin_gets_the_vector_that_it_missed(api, remote):
    memory, _ = api.batch([body(content=DOG), body(content=CAR)])
    api.forget(memory)
    assert drain() == 1
    ok(api.post(f"/memories/{memory['id']}/revert", version=1))
    assert api.recalled("pet") == [DOG]


def test_recall_keeps_working_through_a_change_to_a_model_of_another_size(api, use_embedder, endpoint):
    use_embedder("english")
    api.remember(content=DOG)
    drain()
    use_embedder("openai:tiny", endpoint.url)
    api.remember(content=CAR)
    assert (api.recalled("Biscuit"), api.recalled("car"), pending(api)) == ([DOG], [CAR], 1)
    assert drain() == 1
    assert (api.recalled("pet"), pending(api)) == ([DOG], 0)


def test_owners_take_turns_in_the_backlog(api, remote, monkeypatch):
    monkeypatch.setattr(worker, "BATCH_MEMORIES", 2)
    api.batch(
        [body(content=f"Note {n}") for n in range(5)]
        + [body(content=f"Memo {n}", user_id="bo") for n in range(2)]
    )
    turns = worker.drain()
    assert (next(turns), next(turns)) == (2, 2)
    assert (backlog.backlog(api.owner("bo")).count(), backlog.backlog().count()) == (0, 3)
    assert list(turns) == [2, 1]


def test_a_process_with_no_worker_can_drain_its_own_backlog(api, remote, monkeypatch):
    monkeypatch.setattr(worker, "POLL_SECONDS", 0.01)
    with worker.draining():
        api.batch([body(content=DOG), body(content=CAR)])
        wait_until(lambda: not pending(api))
    assert api.recalled("pet") == [DOG]


def test_the_queue_stays_short_while_no_worker_runs(api, remote):
    for n in range(4):
        api.batch([body(content=f"Note {n}"), body(content=f"Memo {n}")])
    assert OrmQ.objects.count() == 1


def test_with_no_embedder_nothing_is_pending(api):
    api.batch([body(content=DOG), body(content=CAR)])
    assert (pending(api), OrmQ.objects.count(), drain()) == (0, 0, 0)
    assert health(api) == {"status": "off", "recall": "keywords only"}


def test_an_outage_costs_no_write_and_its_vectors_come_later(api, remote, caplog, monkeypatch):
    remote.answer = lambda texts: (503, {"error": {"message": f"cannot embed {texts}"}})
    api.remember(content=DOG)
    remote.calls.clear()
    assert (api.recalled("Biscuit"), pending(api), drain()) == ([DOG], 1, 0)
    assert remote.calls == []
    assert health(api) == {
        "status": "unavailable",
        "recall": "keywords only",
        "reason": "the endpoint answered 503",
    }
    assert "keywords only" in caplog.text
    assert "Biscuit" not in caplog.text
    remote.answer = lambda texts: None
    monkeypatch.setattr(model, "RETRY_SECONDS", 0)
    assert drain() == 1
    assert (api.recalled("pet"), health(api)["status"]) == ([DOG], "ready")


def test_one_refused_text_does_not_hold_up_the_backlog(api, remote):
    remote.answer = lambda texts: (400, {}) if "Forbidden words" in texts else None
    api.batch([body(content="Forbidden words"), body(content=DOG)])
    drain()
    assert (pending(api), api.recalled("pet"), api.recalled("Forbidden words")) == (
        0,
        [DOG],
        ["Forbidden words"],
    )


@pytest.fixture
def impatient(monkeypatch):
    """Shortens the deadline of each call, but not of the check that follows a failure."""
    call = endpoint_client.RemoteEmbedder._call

    def shortened(embedder, texts, seconds):
        return call(embedder, texts, 0.3 if any("Cursed" in text for text in texts) else 30)

    monkeypatch.setattr(endpoint_client.RemoteEmbedder, "_call", shortened)


@pytest.mark.parametrize("fault", [500, 403, "not a number", "another length", "drip"])
def test_a_text_that_the_endpoint_fails_on_is_set_aside_and_tried_later(api, remote, impatient, fault):
    def is_cursed(texts):
        return any("Cursed" in text for text in texts)

    if fault == "drip":
        remote.drips = is_cursed
    else:
        nonsense = {"not a number": [None], "another length": [1.0, 2.0]}
        answer = (
            (200, {"data": [{"index": 0, "embedding": nonsense[fault]}]})
            if fault in nonsense
            else (fault, {})
        )
        remote.answer = lambda texts: answer if is_cursed(texts) else None
    api.remember(content="Cursed cello")
    api.batch([body(content=DOG), body(content=CAR)])

    assert api.recalled("Cursed") == ["Cursed cello"]
    assert (drain(), drain(), pending(api), health(api)["status"]) == (3, 0, 0, "ready")
    assert (api.recalled("pet"), api.recalled("car"), api.recalled("music")) == ([DOG], [CAR], [])
    assert "memorist_embeddings_set_aside 1" in api.client.get("/metrics").text

    remote.answer = remote.drips = lambda texts: None
    with time_machine.travel(timezone.now() + timedelta(minutes=5)):
        assert (drain(), drain(), api.recalled("music")) == (1, 0, ["Cursed cello"])


def test_a_vector_of_another_length_in_a_call_of_its_own_holds_up_no_other(api, remote, monkeypatch):
    monkeypatch.setattr(endpoint_client, "TEXTS_PER_CALL", 1)
    short = (200, {"data": [{"index": 0, "embedding": [1.0, 2.0]}]})
    remote.answer = lambda texts: short if texts == ["Cursed"] else None
    api.batch([body(content=DOG), body(content="Cursed")])

    assert (drain(), pending(api), backlog.vectors_to_retry().get().memory.content) == (2, 0, "Cursed")


def test_an_endpoint_whose_model_changes_under_its_name_stops_no_work(api, remote, monkeypatch):
    def longer(texts):
        return 200, {"data": [{"index": n, "embedding": [*vector(text), 0]} for n, text in enumerate(texts)]}

    monkeypatch.setattr(model, "RETRY_SECONDS", 0)
    api.remember(content=f"{DOG} who barks at the postman")
    remote.answer = longer
    api.batch([body(content=f"{DOG} who barks at the postman daily"), body(content=CAR)])

    assert (drain(), drain(), api.recalled("car")) == (0, 2, [CAR])
    assert tasks.propose_duplicates() == 1


@pytest.mark.parametrize("are_retries", [False, True])
def test_texts_that_fail_slowly_cost_another_tenant_two_turns_at_most(api, remote, monkeypatch, are_retries):
    monkeypatch.setattr(worker, "ROUND_SECONDS", 0)  # as if every call outlasted a round
    remote.answer = lambda texts: (500, {}) if "Cursed" in texts[0] else None
    other = Api.with_new_key(ensure_tenant("other"))
    api.batch([body(content=f"Cursed {n}", user_id=f"user {n % 2}") for n in range(20)])
    if are_retries:
        drain()
        Vector.objects.update(retry_at=timezone.now())
    turns = worker.drain()
    next(turns)

    other.batch([body(content=DOG), body(content=CAR)])
    remote.calls.clear()
    next(turns), next(turns)

    assert pending(other) == 0
    assert sum("Cursed" in call["input"][0] for call in remote.calls) == 1


def test_users_with_nothing_to_embed_do_not_cost_their_tenant_its_turn(api, remote, monkeypatch):
    monkeypatch.setattr(worker, "ROUND_SECONDS", 0)
    monkeypatch.setattr(queries, "in_turns", lambda owners: owners.order_by("user_id"))
    other = Api.with_new_key(ensure_tenant("other"))
    api.batch([body(content=text, user_id=user) for user in ("1", "3") for text in (DOG, CAR)])
    other.remember(content=DOG, user_id="2")
    other.batch([body(content=text, user_id="4") for text in (DOG, CAR)])

    turns = worker.drain()

    assert (next(turns), next(turns), backlog.backlog(other.owner("4")).count()) == (2, 2, 0)


def test_a_batch_that_used_up_a_task_by_failing_is_not_sent_again(api, remote, monkeypatch):
    monkeypatch.setattr(worker, "TURN_SECONDS", 0)
    remote.answer = lambda texts: (500, {}) if "Cursed" in texts else None
    api.batch([body(content=DOG), body(content="Cursed"), body(content=CAR)])

    for _ in range(4):
        worker.drain_as_task()

    assert (pending(api), api.recalled("car")) == (0, [CAR])


def test_a_request_gives_up_on_an_endpoint_that_drips_every_answer(api, remote, monkeypatch):
    monkeypatch.setattr(endpoint_client, "URGENT_SECONDS", 0.2)
    monkeypatch.setattr(endpoint_client, "URGENT_CHECK_SECONDS", 0.2)
    remote.drips = lambda texts: True

    api.remember(content=(two_passages := f"{DOG}. " * 38 + "End"))

    assert (pending(api), health(api)["reason"]) == (1, "the endpoint did not answer in time")
    assert api.recalled("Biscuit") == [two_passages]


def test_a_rate_limit_sets_no_text_aside(api, remote):
    api.batch([body(content=DOG), body(content=CAR)])
    remote.answer = lambda texts: (429, {}) if DOG in texts else None
    assert (drain(), pending(api)) == (0, 2)


def test_a_tenant_with_many_users_does_not_hold_up_another(api, remote):
    other = Api.with_new_key(ensure_tenant("other"))
    api.batch([body(content=text, user_id=f"user {n}") for n in range(20) for text in (DOG, CAR)])
    other.batch([body(content=DOG), body(content=CAR)])

    turns = worker.drain()

    assert (next(turns), next(turns), pending(other)) == (2, 2, 0)


def test_an_endpoint_that_refuses_everything_leaves_the_backlog_alone(api, remote):
    api.batch([body(content=DOG), body(content=CAR)])
    remote.answer = lambda texts: (400, {})
    assert (drain(), pending(api)) == (0, 2)


def test_no_request_waits_for_a_download(api, use_embedder, endpoint, monkeypatch):
    arrived, load = threading.Event(), EmbedderChoice.load

    def download(choice, before_waiting):
        before_waiting()
        arrived.wait(60)
        return load(choice)

    monkeypatch.setattr(EmbedderChoice, "load", download)
    monkeypatch.setattr(model, "LOADING_SECONDS", 60)
    use_embedder("openai:tiny", endpoint.url, wait=False)
    api.remember(content=DOG)
    assert (api.recalled("Biscuit"), health(api)["status"], pending(api)) == ([DOG], "downloading", 1)
    arrived.set()
    assert drain() == 1
    assert api.recalled("pet") == [DOG]
