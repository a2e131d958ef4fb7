"""What any release stored opens whole."""

import json
import re
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest

from tests.client import body, ok
from tests.processes import all_pages, assert_consistent, number, sql
from tests.upgrades.release import RELEASES
from tests.workspace.repositories import make_repository

every_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)


def load_dump(store, release):
    """Answers with the export that was made of the same store."""
    if url := store.env.get("MEMORIST_DATABASE_URL"):
        with psycopg.connect(url) as database:
            database.execute((release / "postgresql.sql").read_text())
        return release / "postgresql.jsonl"
    store.home.mkdir()
    with closing(sqlite3.connect(store.home / "db.sqlite3")) as database:
        database.executescript((release / "sqlite.sql").read_text())
    return release / "sqlite.jsonl"


def within(new, old):
    """The new value, less the fields that the old release did not have."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(new[key], old[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [within(*pair) for pair in zip(new, old, strict=True)]
    return new


def assert_whole(store, export):
    old, new = (
        [json.loads(line) for line in text.splitlines()[1:]]
        for text in (export.read_text(), store.run("export").stdout)
    )
    assert len(old) > 10
    assert within(new, old) == old
    with store.serve("--no-tasks") as server, server.client(store.key) as client:
        results = ok(client.post("/recall", json={"user_id": "ann", "query": "札幌"}))["results"]
        (listed,) = all_pages(client, keywords="札幌")
        assert [result["memory"]["id"] for result in results] == [listed["id"]]
        assert ok(client.get("/memories/fact_0001?user_id=ann&as_of=2022-01-01"))["object_value"] == "Acme"
        changes = ok(client.get("/changes?limit=1000"))["changes"]
        assert len(changes) == sql(store, "SELECT count(*) FROM memories_revision")[0][0]
        assert [change["version"] for change in changes if change["id"] == "fact_0001"] == [1, 2]
        again = ok(client.post("/memories", json=body("factual", predicate="works at", object_value="Cog")))
        assert (again["id"], again["version"]) == ("fact_0001", 3)
    assert_consistent(store)


@every_release
def test_a_database_opens_whole(store, release):
    export = load_dump(store, release)
    # An export leaves out some of what is stored, such as the recall log.
    tables = set(
        re.findall(r"INSERT INTO \S*?((?:memories|sessions_app)_\w+)", export.with_suffix(".sql").read_text())
    )
    rows = {table: number(store, f"SELECT count(*) FROM {table}") for table in tables}

    store.run("migrate")

    assert len(rows) > 10
    assert {table: number(store, f"SELECT count(*) FROM {table}") for table in tables} == rows
    assert_whole(store, export)


@pytest.mark.parametrize(
    ("pk", "table", "field"),
    [
        (7, "memories_memory", "metadata"),
        (7, "memories_workingmemory", "task_context"),
        (8, "sessions_app_sessionmemory", "conversation_state"),
    ],
)
def test_numbers_that_jsonb_wrote_out_in_full_are_short_again(store, pk, table, field):
    load_dump(store, RELEASES / "0.1.0")
    sent = json.dumps({"v": [1e300] * 1000})
    key = "id" if field == "metadata" else "memory_ptr_id"
    sql(store, f"UPDATE {table} SET {field} = '{sent}' WHERE {key} = {pk}")
    revised = f"""replace(state, '"{field}":{{}}', '"{field}":{sent}')"""
    sql(store, f"UPDATE memories_revision SET state = {revised} WHERE memory_id = {pk}")

    export = store.run("export").stdout

    assert "0" * 300 not in export
    # In the memory, and in its revision.
    assert export.count("1e+300") == 2000


@every_release
def test_an_export_imports_whole(store, release):
    store.run("import", str(release / "sqlite.jsonl"))

    assert_whole(store, release / "sqlite.jsonl")


@pytest.mark.parametrize("document", sorted(RELEASES.glob("*/tech.md")), ids=lambda path: path.parent.name)
def test_a_projects_document_opens_whole(store, tmp_path, document):
    project = make_repository(tmp_path / "project")
    store.run("init", cwd=project)
    (project / ".kiro/memory").mkdir(exist_ok=True)
    copy = Path(shutil.copy(document, project / ".kiro/memory"))

    listed = store.run("memory", "list", cwd=project).stdout
    store.run("memory", "document", cwd=project)

    assert "Retries" in listed
    assert "Queues" in listed
    assert set(document.read_text().splitlines()) <= set(copy.read_text().splitlines())


# Runs a command, and kills its own process at the first statement that holds the text in `KILL_AT`.
KILLED = """
import os, signal
from django.db.backends.utils import CursorWrapper
from memory_project.cli import main

def execute(self, sql, params=None, original=CursorWrapper.execute):
    if os.environ["KILL_AT"] in f"{sql} {params}":
        os.kill(os.getpid(), signal.SIGKILL)
    return original(self, sql, params)

CursorWrapper.execute = execute
main()
"""


def test_an_upgrade_that_is_killed_changes_nothing_and_starts_again(store):
    export = load_dump(store, RELEASES / "0.1.0")
    applied = sql(store, "SELECT app, name FROM django_migrations")
    doomed = replace(store, program=[sys.executable, "-c", KILLED])

    # As a migration that has made its tables is noted, and after the last, as the roles are made.
    for command, moment in (("migrate", "0006_recall_log"), ("cleanup", 'FROM "auth_group"')):
        assert doomed.run(command, check=False, KILL_AT=moment).returncode == -signal.SIGKILL
        assert sql(store, "SELECT app, name FROM django_migrations") == applied

    assert_whole(store, export)


def test_sqlite_is_backed_up_before_a_migration_and_only_then(store, postgresql_url):
    if postgresql_url:
        pytest.skip("PostgreSQL is backed up with pg_dump.")
    load_dump(store, RELEASES / "0.1.0")
    sql(store, "DROP TABLE django_session")
    sql(store, "DELETE FROM django_migrations WHERE app = 'sessions'")

    for _ in range(2):
        store.run("cleanup")

    (backup,) = (store.home / "archive").iterdir()
    with closing(sqlite3.connect(backup)) as database:
        assert database.execute("SELECT 1 FROM django_migrations WHERE app = 'sessions'").fetchall() == []
        assert database.execute("SELECT 1 FROM memories_memory WHERE public_id = 'fact_0001'").fetchall()


def test_a_database_newer_than_the_code_is_refused(store):
    load_dump(store, RELEASES / "0.1.0")
    sql(
        store,
        "INSERT INTO django_migrations (app, name, applied) VALUES ('memories', '9999_new', '2030-01-01')",
    )

    for command in (["serve", "--port", "0"], ["migrate"]):
        done = store.run(*command, check=False)
        assert done.returncode == 1
        assert "newer Memorist" in done.stderr
