import socket
import sqlite3

import psycopg
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import close_old_connections, connection

from memories.models import Tenant
from memory_project import environment


def test_the_kernel_is_told_to_give_up_on_a_silent_postgresql_host(db, postgresql_url):
    if not (postgresql_url and hasattr(socket, "TCP_USER_TIMEOUT")):
        pytest.skip("This belongs to the PostgreSQL run, on Linux.")
    connection.ensure_connection()
    names = (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT, socket.TCP_USER_TIMEOUT)

    with socket.fromfd(connection.connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as link:
        assert link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert [link.getsockopt(socket.IPPROTO_TCP, name) for name in names] == [10, 5, 3, 25_000]


def test_a_connection_that_postgresql_ends_just_after_a_request_does_not_fail_the_next(
    transactional_db, postgresql_url
):
    if not postgresql_url:
        pytest.skip("This belongs to the PostgreSQL run.")

    def request():
        close_old_connections()
        Tenant.objects.count()
        return connection.connection.info.backend_pid

    request()
    ended = request()
    with psycopg.connect(postgresql_url) as other:
        other.execute("SELECT pg_terminate_backend(%s, 5000)", [ended])

    assert request() != ended


def test_an_option_in_the_url_replaces_only_its_own_default(monkeypatch):
    monkeypatch.setenv("MEMORIST_DATABASE_URL", "postgresql://localhost/name?tcp_user_timeout=90000")

    options = environment.database(environment.locate())["OPTIONS"]

    assert (options["tcp_user_timeout"], options["keepalives_idle"]) == (90_000, 10)


def test_an_old_sqlite_is_refused_by_name_unless_postgresql_is_used(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    monkeypatch.delenv("MEMORIST_DATABASE_URL", raising=False)

    with pytest.raises(ImproperlyConfigured, match=r"3\.34\.1, is too old\. Memorist needs 3\.35"):
        environment.database(environment.locate())

    monkeypatch.setenv("MEMORIST_DATABASE_URL", "postgresql://localhost/name")
    assert environment.database(environment.locate())["NAME"] == "name"
