import csv
import io
import json
from datetime import timedelta

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memories.services import erase
from memories.types import REGISTRY
from memory_project.transfer import columns
from memory_project.transfer.records import SourceError
from tests.client import VALID, Api, body, refusal
from tests.transfer.samples import MARCH_4, json_lines
from tests.transfer.stores import STAFF, exported, populate, rows


def lines_of(data):
    return [json.loads(line) for line in data.decode().splitlines()]


def empty(tenant):
    for user_id in list(tenant.owners.values_list("user_id", flat=True)):
        erase(tenant=tenant, user_id=user_id, actor=STAFF)
    tenant.scoped_memories.all().delete()


def test_an_export_comes_back_whole(api, tenant, bring, monkeypatch):
    monkeypatch.setattr("memories.database.portions.PORTION_ROWS", 3)
    fact = populate(api)["factual"]
    before, listed, history = exported(tenant), api.list(), api.history(fact)
    kinds = {line.get("kind") for line in lines_of(before)}
    assert kinds == {None, "user", "session", "receipt", "memory", "review", "scoped", "end"}
    empty(tenant)

    assert bring(before, user=None).problems == []

    assert exported(tenant) == before
    assert (api.list(), api.history(fact)) == (listed, history)
    assert api.list(subject="Ann", as_of="2002-01-01")[0]["object_value"] == "Kyoto"
    assert api.remember(content="Junk")["outcome"] == "held"
    refusal(api.try_remember("session"), 409)


@pytest.mark.parametrize("spelling", [1e300, 10**300], ids=["as sent", "as 0.1.0 exported from PostgreSQL"])
def test_an_export_with_many_huge_numbers_comes_back(api, tenant, bring, spelling):
    api.remember(metadata={"v": [1e300] * 1000})
    before = exported(tenant)
    empty(tenant)
    lines = lines_of(before)
    (memory,) = (line for line in lines if line.get("kind") == "memory")
    memory["metadata"] = {"v": [spelling] * 1000}

    assert bring(json_lines(lines), user=None).problems == []
    assert exported(tenant) == before


def test_importing_an_export_again_changes_nothing(api, tenant, bring):
    populate(api)
    before = rows()
    assert bring(exported(tenant), user=None).totals == "0 added, 15 already imported"
    assert rows() == before


def test_a_copy_for_another_user_gets_ids_of_its_own_throughout(api, tenant, bring):
    made = populate(api)
    original = exported(tenant, "ann")

    assert bring(original, user="cy").problems == []

    copy = exported(tenant, "cy")
    assert len(lines_of(copy)) == len(lines_of(original))
    assert not any(memory["id"].encode() in copy for memory in made.values())
    assert b'"ann"' not in copy
    assert exported(tenant, "ann") == original


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(
    str.strip
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=5,
)
TIMES = st.integers(0, 10**16).map(lambda n: (MARCH_4 - timedelta(microseconds=n)).isoformat())
COMMON = {
    "user_id": st.sampled_from(["ann", "Bo ", "札幌"]),
    "content": TEXT,
    "tags": st.lists(TEXT, max_size=3),
    "confidence": st.floats(0, 1),
    "metadata": st.dictionaries(TEXT, JSON, max_size=2),
    "external_id": st.sampled_from(["a", "b"]),
}
OWN = {
    "factual": {"object_value": TEXT, "valid_from": TIMES, "on_conflict": st.sampled_from(["update", "add"])},
    "episodic": {"episode_date": TIMES, "participants": st.lists(TEXT, max_size=2)},
    "procedural": {"steps": st.lists(TEXT, min_size=1, max_size=2), "success_rate": st.floats(0, 1)},
    "semantic": {"title": TEXT, "category": TEXT},
    "working": {"task_context": st.dictionaries(TEXT, JSON, max_size=2)},
    "session": {"payload": JSON, "occurred_at": TIMES, "interaction_sequence": st.integers(1, 5)},
}
MEMORIES = st.one_of(
    st.fixed_dictionaries({}, optional=COMMON | own).map(lambda fields, kind=kind: body(kind, **fields))
    for kind, own in OWN.items()
)
AFTERWARDS = st.lists(st.sampled_from(["revise", "forget", "revert", "purge"]), max_size=3)


def act(api, memory, action):
    """Some of these are refused, as forgetting a message is; the store is then simply unchanged."""
    path, user = f"/memories/{memory['id']}", memory["user_id"]
    if action == "revise":
        return api.patch(path, {"content": "Revised"}, user)
    if action == "forget":
        return api.delete(path, user)
    return api.post(f"{path}/{action}", user, **({"version": 1} if action == "revert" else {}))


@pytest.mark.slow
@settings(max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(story=st.lists(st.tuples(MEMORIES, AFTERWARDS), min_size=1, max_size=8))
def test_export_import_export_is_the_identity(api, tenant, bring, story):
    with transaction.atomic():
        for memory, actions in story:
            response = api.send("POST", "/memories", memory)
            for action in actions if response.status_code < 300 else ():
                assert act(api, response.json(), action).status_code < 500
        before = exported(tenant)
        empty(tenant)

        assert bring(before, user=None).problems == []
        assert exported(tenant) == before
        transaction.set_rollback(True)


def test_a_tampered_line_is_held_to_the_rules(api, tenant, bring):
    for content in ("One", "Two", "Three", "Four"):
        api.remember(content=content)
    lines = lines_of(exported(tenant))
    lines[2]["confidence"] = 7
    lines[3]["history"][0]["memory"]["content"] = " "
    lines[4]["history"] = []
    empty(tenant)

    report = bring(json_lines(lines))

    assert report.problems == [
        "line 3: confidence must be between 0.0 and 1.0",
        "line 4: history, version 1: content is required and cannot be empty",
        "line 5: history must list one or more versions, in order and each once",
    ]
    assert [note["content"] for note in api.list()] == ["Four"]


@pytest.mark.parametrize("kind", ["factual", "session"])
def test_an_exported_memory_does_not_displace_another(api, tenant, bring, kind):
    api.remember(kind, content="Exported")
    before = exported(tenant)
    empty(tenant)
    api.remember(kind, content="Written since")

    assert "already" in bring(before).problems[0]
    assert [memory["content"] for memory in api.list()] == ["Written since"]


def test_an_export_that_is_cut_off_or_too_new_says_so(api, tenant, bring):
    api.remember()
    lines = lines_of(exported(tenant))
    assert "cut off" in bring(json_lines(lines[:-1])).problems[0]
    with pytest.raises(SourceError, match="version 2"):
        bring(json_lines([{"memorist_export": 2}, *lines[1:]]))


def test_csv_has_a_column_for_every_field():
    for name, memory_type in REGISTRY.items():
        assert set(memory_type.draft.model_fields) <= columns.COMMON.keys() | columns.BY_TYPE[name].keys()


def test_csv_imports_back_unchanged(api, tenant, bring):
    for kind in VALID:
        api.remember(kind, content='=HYPERLINK("x")\r\n札幌 ', tags=["a, b", "@c"], metadata={"n": [1.5]})
    for value in ("-1", "007"):
        api.remember("factual", predicate="likes", object_value=value, on_conflict="add")
    listed, sheet = api.list(), exported(tenant, format="csv")
    cells = [cell for row in csv.reader(io.StringIO(sheet.decode("utf-8-sig"), newline="")) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    empty(tenant)

    assert bring(sheet, user=None).totals == "8 added"
    assert api.list() == listed


def test_an_edit_in_an_exported_sheet_lands_unless_the_memory_has_changed_since(api, tenant, bring):
    _, changed = api.remember(content="Draft one"), api.remember(content="Draft two")
    sheet = exported(tenant, format="csv").replace(b"Draft", b"Final")
    api.revise(changed, content="Corrected")

    assert bring(sheet).totals == "0 added, 1 updated, 1 kept as stored"
    assert [note["content"] for note in api.list()] == ["Corrected", "Final one"]


def test_the_route_streams_a_user_or_the_whole_tenant(api, tenant):
    populate(api)
    bound = Api.with_new_key(tenant, user_id="bo", read_only=True)

    response = api.get("/export")

    assert response.streaming
    assert response.getvalue() == exported(tenant, "ann")
    assert api.get("/export", user_id=...).getvalue() == exported(tenant)
    assert api.get("/export", format="csv").getvalue() == exported(tenant, "ann", "csv")
    assert {line.get("user_id") for line in lines_of(bound.get("/export", user_id=...).getvalue())} == {
        None,
        "bo",
    }
    assert b"summary" not in bound.get("/export", user_id=...).getvalue()
    assert len(lines_of(api.get("/export", user_id="nobody").getvalue())) == 2
    assert refusal(api.get("/export", user_id="")) == "user_id"


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_pins_and_offsets_come_back(api, tenant, bring, format):
    api.remember("episodic", episode_date="2026-04-03T21:00-07:00", pinned=True)
    api.remember("factual", valid_from="2026-04-03T21:00Z")
    api.remember("session", occurred_at="2026-04-03T21:00", pinned=True)
    bring("content,created_at\nHas no time of its own,2026-04-03 06:00 +0900\n")
    listed, file = api.list(), exported(tenant, format=format)
    assert {memory["utc_offset"] for memory in listed} == {-420, 0, None, 540}
    empty(tenant)

    assert bring(file, user=None).totals == "4 added"
    assert api.list() == listed
