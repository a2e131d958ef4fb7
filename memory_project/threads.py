"""Where asynchronous code runs what uses the database."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import copy_context
from typing import TypeVar
from weakref import WeakValueDictionary

from django.db import close_old_connections

from memories.errors import RateLimited

Result = TypeVar("Result")

# In each process, at all doors together. A request in line keeps its connection, so this is less than
# `connections.CONNECTIONS`: the rest are for `/health`, and for other keys.
MOST_IN_LINE = 800
# A key may always have this many in line, so that another's flood does not get its requests refused.
IN_LINE_FOR_ANY_KEY = 50


class DatabaseThreads(ThreadPoolExecutor):
    """Threads that last, so that each keeps its database connection from one call to the next."""

    async def run(self, work: Callable[[], Result]) -> Result:
        def as_a_request() -> Result:
            close_old_connections()
            return work()

        return await asyncio.wrap_future(self.submit(copy_context().run, as_a_request))


class _Turn(asyncio.Semaphore):
    in_line = 0


class Turns:
    """Keeps each API key to fewer requests at once than there are threads.

    One key's requests may all be waiting, for a lock or for an embedding endpoint. Others still get a thread.
    """

    _in_line = 0

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._in_use: WeakValueDictionary[str, _Turn] = WeakValueDictionary()

    @asynccontextmanager
    async def of(self, key: str) -> AsyncIterator[None]:
        turn = self._in_use.setdefault(key, _Turn(self._at_once))
        if turn.in_line >= IN_LINE_FOR_ANY_KEY and Turns._in_line >= MOST_IN_LINE:
            message = f"{MOST_IN_LINE} requests are waiting in line already. Send fewer at once."
            raise RateLimited(message, retry_after=2)
        turn.in_line += 1
        Turns._in_line += 1
        try:
            await turn.acquire()
        finally:
            turn.in_line -= 1
            Turns._in_line -= 1
        try:
            yield
        finally:
            turn.release()
