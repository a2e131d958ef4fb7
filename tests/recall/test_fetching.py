"""The last step of a recall, which reads rows without building a queryset."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memories import queries
from memories.database.fetch import fetch
from memories.models import Memory
from memories.recall.cache import indexes
from memories.serializers import present
from memories.types import REGISTRY
from tests.client import VALID, body


def load_all(owner):
    return queries.load_live([owner], dict(Memory.objects.values_list("pk", "memory_type")))


def test_every_type_is_read_as_the_orm_reads_it(api, django_assert_num_queries):
    extras = {"tags": ["a"], "metadata": {"deep": [1, None]}, "confidence": 0.25}
    api.batch([*(body(kind, **extras) for kind in VALID), body("session", payload={"z": 1, "a": 2})])
    owner = queries.find_owner(queries.get_tenant("default"), "ann")
    expected = present(queries.load(Memory.objects.order_by("pk")))
    with django_assert_num_queries(1 + len(VALID)):
        assert present(sorted(load_all(owner), key=lambda memory: memory.pk)) == expected
    assert len(expected) == len(VALID) + 1


def test_each_column_has_the_value_and_type_that_the_orm_gives(api):
    long = {"lists": [[n] for n in range(3_000)]}
    api.batch([body("session", metadata=long, payload=long), body("session", session_id="other")])
    model = REGISTRY["session"].model

    def columns(memory):
        rows = (memory, memory.session)
        return [repr(getattr(row, field.attname)) for row in rows for field in row._meta.concrete_fields]

    expected = {memory.pk: columns(memory) for memory in model.objects.all()}
    assert {each.pk: columns(each) for each in fetch(model, "session", pk=list(expected))} == expected
    assert len(expected) == 2


def test_postgresql_prepares_one_statement_for_any_number_of_keys(db, postgresql_url):
    if not postgresql_url:
        pytest.skip("This belongs to the PostgreSQL run.")
    for count in range(2, 20):
        fetch(Memory, pk=range(count))

    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_prepared_statements WHERE statement ~ 'memories_memory.*ANY'")
        assert cursor.fetchone() == (1,)


def test_a_connection_does_not_keep_the_statements_of_a_batch(api, postgresql_url):
    if not postgresql_url:
        pytest.skip("This belongs to the PostgreSQL run.")
    api.batch([body(content="A secret"), body(content="Another")])

    counted = [statement for statement, _ in connection.connection._prepared._counts]

    assert not any(b"A secret" in statement for statement in counted)


def test_another_owners_memory_is_left_out(api):
    api.batch([body(content="Ann's"), body(content="Bo's", user_id="bo")])
    owner = queries.find_owner(queries.get_tenant("default"), "ann")
    assert [memory.content for memory in load_all(owner)] == ["Ann's"]


@pytest.mark.parametrize("column", ["deleted_at", "held", "expires_at"])
def test_a_memory_that_went_after_the_index_caught_up_is_not_recalled(api, column):
    api.batch([body("working")])
    assert api.recalled("flights") == ["Comparing flights"]
    now = timezone.now()
    # Behind the index's back: the owner's counter stays as it is.
    Memory.objects.update(created_at=now - timedelta(hours=1), **{column: True if column == "held" else now})
    assert api.recalled("flights") == []


def test_a_statement_that_is_kept_prepared_is_still_in_djangos_log_of_queries(tenant):
    with CaptureQueriesContext(connection) as logged:
        for _ in range(10):
            queries.find_owner(tenant, "ann")

    assert ["memories_owner" in each["sql"] for each in logged] == [True] * 10


def test_an_index_loaded_a_row_at_a_time_ranks_as_one_loaded_at_once(api, monkeypatch):
    api.batch([body(content=f"Kayak {'trip ' * n}{n}") for n in range(30)])

    def ranked():
        indexes.drop(api.owner().pk)
        return [(each["memory"]["id"], each["score"]) for each in api.recall("kayak trip", limit=30)]

    at_once = ranked()
    monkeypatch.setattr("memories.recall.loading.CHARACTERS_AT_A_TIME", 1)

    assert ranked() == at_once
    assert len(at_once) == 30
