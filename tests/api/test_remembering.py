import json

import pytest

from memories.models import Memory, Owner
from sessions_app.models import Session
from tests.client import VALID, body, ok, refusal


@pytest.mark.parametrize("kind", VALID)
def test_a_retry_with_the_same_id_changes_nothing_even_after_a_revision(api, kind):
    first = api.remember(kind, id="sem_0001")
    assert ok(api.try_remember(kind, id="sem_0001"), 200) == first | {"outcome": "unchanged"}

    api.revise(first, importance_score=0.9)

    again = api.remember(kind, id="sem_0001")
    assert (again["outcome"], again["importance_score"]) == ("unchanged", 0.9)
    assert refusal(api.try_remember(kind, id="sem_0001", tags=["other"]), 409) == "id"


def test_a_retry_does_not_revive_a_forgotten_memory(api):
    api.forget(api.remember(id="sem_0001"))

    refusal(api.try_remember(id="sem_0001"), 409)
    assert api.list() == []


def test_an_external_id_updates_that_users_memory(api):
    first = api.remember(external_id="doc-1", tags=["kept"])

    second = api.remember(external_id="doc-1", content="Refunds take two days")

    assert (second["id"], second["outcome"], second["tags"]) == (first["id"], "updated", ["kept"])
    assert api.remember(external_id="doc-1", content="Refunds take two days")["outcome"] == "unchanged"
    assert api.remember(external_id="doc-1", user_id="bo")["outcome"] == "created"
    assert refusal(api.try_remember("episodic", external_id="doc-1")) == "memory_type"


@pytest.mark.parametrize("kind", ["factual", "semantic", "procedural"])
def test_an_equal_memory_is_the_same_memory(api, kind):
    first = api.remember(kind, tags=["a"], metadata={"x": 1})

    assert api.remember(kind)["outcome"] == "unchanged"
    richer = api.remember(kind, tags=["b"], metadata={"y": 2})

    assert (richer["id"], richer["outcome"]) == (first["id"], "updated")
    assert (richer["tags"], richer["metadata"]) == (["a", "b"], {"x": 1, "y": 2})


@pytest.mark.parametrize("difference", [{"agent_id": "other"}, {"title": "Other"}, {"external_id": "x"}])
def test_a_note_that_differs_is_another_note(api, difference):
    api.remember()

    assert api.remember(**difference)["outcome"] == "created"


@pytest.mark.parametrize("kind", ["episodic", "working", "session"])
def test_things_that_can_happen_twice_are_stored_twice(api, kind):
    assert api.remember(kind)["id"] != api.remember(kind)["id"]


def test_metadata_cannot_move_a_memory(api):
    metadata = {"user_id": "bo", "owner": 2, "memory_type": "factual", "id": "fact_0001"}

    memory = api.revise(api.remember(metadata=metadata), metadata=metadata | {"tenant": "other"})

    assert (memory["user_id"], memory["memory_type"]) == ("ann", "semantic")
    assert api.list(user_id="bo") == []


def test_user_ids_are_exact(api):
    for user in ("ann", "Ann", "ann ", "an", "a%"):
        api.remember(user_id=user, content=f"Secret of [{user}]")

    assert api.recalled("secret") == ["Secret of [ann]"]
    assert [memory["user_id"] for memory in api.list(user_id="a%")] == ["a%"]


def test_times_are_answered_in_utc(api):
    sent = ("2023-05-06T09:00:00+09:00", "2023-05-06T00:00:00", "2023-05-06")

    assert {api.remember("episodic", episode_date=time)["episode_date"] for time in sent} == {
        "2023-05-06T00:00:00Z"
    }


def test_a_payload_comes_back_as_sent_and_is_never_indexed(api):
    payload = {"zebra": 1e100, "arguments": {"city": "Reykjavik", "b": None, "a": [1.0, True]}}

    message = api.read(api.remember("session", role="assistant", content=..., payload=payload))

    assert json.dumps(message["payload"]) == json.dumps(payload)
    assert message["content"].strip()
    assert api.recall("Reykjavik") == api.list(keywords="Reykjavik") == []


def test_a_batch_answers_in_the_order_sent_across_users_and_types(api):
    sent = [body(kind, user_id=user) for kind in VALID for user in ("zoe", "ann")]

    stored = api.batch(sent)

    assert [(m["user_id"], m["memory_type"], m["outcome"]) for m in stored] == [
        (m["user_id"], m["memory_type"], "created") for m in sent
    ]


@pytest.mark.parametrize(
    ("bad", "status", "field"),
    [
        (body(confidence=2), 400, "memories[3].confidence"),
        (body(memory_type="other"), 400, "memories[3].memory_type"),
        (body(user_id=...), 400, "memories[3].user_id"),
        (body("session", content=" "), 400, "memories[3].content"),
        (body("factual", object_value="Osaka", on_conflict="reject"), 409, "memories[3].object_value"),
        (body("session", interaction_sequence=1, content="Other"), 409, "memories[3].interaction_sequence"),
    ],
)
def test_a_batch_is_all_or_nothing(api, bad, status, field):
    response = api.try_batch([body(user_id="aaron"), body("factual"), body("session"), bad])

    assert refusal(response, status) == field
    assert [model.objects.count() for model in (Memory, Owner, Session)] == [0, 0, 0]


def test_a_batch_makes_a_fixed_number_of_queries(api, django_assert_max_num_queries):
    memories = [
        body(kind, external_id=f"{kind}{n}") for kind in VALID if kind != "factual" for n in range(12)
    ]
    memories += [body("factual", predicate=f"knows {n}") for n in range(12)]

    with django_assert_max_num_queries(30):
        api.batch(memories)


@pytest.mark.parametrize(
    ("kind", "field"),
    [("semantic", "metadata"), ("working", "task_context"), ("session", "conversation_state")],
)
def test_json_comes_back_as_it_was_sent(api, kind, field):
    sent = {"zebra": [1e300, 1e-300, 1e22, -0.0, 1.0, 10**30], "a": "札幌"}
    memory = api.remember(kind, id="sem_0001", **{field: sent})

    (recalled,) = api.recall(memory["content"])

    for stored in (api.read(memory), *api.list(), recalled["memory"]):
        assert json.dumps(stored[field]) == json.dumps(sent)
    assert api.remember(kind, id="sem_0001", **{field: sent})["outcome"] == "unchanged"


def test_a_number_with_an_exponent_is_no_change_when_it_is_sent_again(api):
    outcomes = [api.remember(external_id="doc", metadata={"v": [1e22, -0.0]})["outcome"] for _ in range(2)]

    assert outcomes == ["created", "unchanged"]
