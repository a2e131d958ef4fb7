"""Django's PostgreSQL backend, made to work behind a pooler and to outlast a server that is read-only."""

import selectors
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import InternalError, OperationalError
from django.db.backends.postgresql import base, operations
from django.db.backends.utils import CursorWrapper
from psycopg.errors import ReadOnlySqlTransaction

# A connection that has passed a health check is trusted for this long, unless the server hangs up.
TRUSTED_SECONDS = 1
# A statement is prepared once a connection has run it this often.
PREPARE_AFTER = 5


class DatabaseOperations(operations.DatabaseOperations):
    def last_executed_query(self, cursor: Any, sql: str, params: Any) -> Any:
        """For Django's log of queries. psycopg does not keep the text of one that was already prepared."""
        return super().last_executed_query(cursor, sql, params) or self.compose_sql(sql, params)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    health_check_done: bool
    _is_pooled = False
    _trusted_until = 0.0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._leave_if_read_only)

    def init_connection_state(self) -> None:
        super().init_connection_state()
        # A pooler such as PgBouncer greets a client with a process id of its own making.
        (serving,) = self.connection.execute("SELECT pg_backend_pid()").fetchone()
        self._is_pooled = serving != self.connection.info.backend_pid

    def close_if_health_check_failed(self) -> None:
        """Django makes a round trip for this at the start of every request."""
        if self.connection is None or self.health_check_done:
            return
        if time.monotonic() < self._trusted_until and self._is_quiet():
            self.health_check_done = True
        else:
            super().close_if_health_check_failed()
            self._trusted_until = time.monotonic() + TRUSTED_SECONDS

    @contextmanager
    def preparing_cursor(self) -> Iterator[CursorWrapper]:
        """For a statement that is run again and again, which the server then parses and plans only once.

        Django's own cursors write the values into the SQL, so they never prepare one.
        """
        self.close_if_health_check_failed()
        self.ensure_connection()
        psycopg_connection = self.connection
        # Only for now. While it is set, psycopg keeps the last hundred statements of every cursor, to count
        # them, and those of Django's own hold all their values.
        psycopg_connection.prepare_threshold = None if self._is_pooled else PREPARE_AFTER
        try:
            with self._prepare_cursor(base.ServerBindingCursor(psycopg_connection)) as cursor:  # type: ignore[attr-defined]
                yield cursor
        finally:
            psycopg_connection.prepare_threshold = None

    def chunked_cursor(self) -> CursorWrapper:
        """What `iterator()` reads through. A pooler may give the next statement to another server process,
        which does not know the cursor, unless a transaction is open. All rows are then fetched at once."""
        self.ensure_connection()
        return self.cursor() if self._is_pooled and not self.in_atomic_block else super().chunked_cursor()

    def _is_quiet(self) -> bool:
        """Between two statements, there is something to read only if the connection is being ended."""
        if self.connection.closed:
            return False
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            return not selector.select(0)

    def _leave_if_read_only(self, execute: Callable[..., Any], *statement: Any) -> Any:
        """A write that a read-only server refuses is an outage, not a bug."""
        try:
            return execute(*statement)
        except InternalError as error:
            if not isinstance(error.__cause__, ReadOnlySqlTransaction):
                raise
            # A read-only connection would pass Django's health check for ever, so have it closed when the
            # request or task ends.
            self.close_at = time.monotonic()
            raise OperationalError(*error.args) from error
