"""Costly requests give way to ordinary ones.

Python runs one thread at a time, and changes threads only between two calls into C. A recall lets go of the
interpreter about a hundred times, for its queries and arrays. Beside a request that spends 10 ms in each
call, parsing long JSON say, it would wait that long each time to get it back: a second in all.

So code that handles a long text calls `give_way`, which lets the ordinary requests finish first.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import connection

LONG_TEXT = 10_000  # characters or bytes
# A request that has taken longer than this is waiting for something else: a client, a lock or an endpoint.
ORDINARY_SECONDS = 0.2
# A costly request runs for at least this long, and then pauses for at most this long.
RUN_SECONDS, PAUSE_SECONDS = 0.015, 0.03


class _Request:
    def __init__(self) -> None:
        self.began = self.resumed = time.monotonic()
        # The event loop's thread, which the ordinary requests need in order to finish.
        self.loop = threading.get_ident()


_current: ContextVar[_Request | None] = ContextVar("courteous_request", default=None)
_ordinary: set[_Request] = set()
_changed = threading.Condition()


@contextmanager
def answering() -> Iterator[None]:
    """Wraps a request. It counts as ordinary until it is slow over a long text."""
    request = _Request()
    token = _current.set(request)
    with _changed:
        _ordinary.add(request)
    try:
        yield
    finally:
        _no_longer_ordinary(request)
        _current.reset(token)


def give_way(size: int) -> None:
    """Call it at each step of the work on a text of this size. It does nothing outside a request.

    A request never pauses in a transaction, where it may hold a lock that others are waiting for.
    """
    if size < LONG_TEXT or not (request := _current.get()):
        return
    if (now := time.monotonic()) < request.resumed + RUN_SECONDS or threading.get_ident() == request.loop:
        return
    if request in _ordinary:
        _no_longer_ordinary(request)
    if _any_ordinary(now) and not connection.in_atomic_block:
        with _changed:
            _changed.wait_for(lambda: not _any_ordinary(now), PAUSE_SECONDS)
        request.resumed = time.monotonic()


def is_busy() -> bool:
    """Whether this process has several requests to answer."""
    return len(_ordinary) > 1


def _any_ordinary(now: float) -> bool:
    with _changed:
        return any(now - ORDINARY_SECONDS < each.began <= now for each in _ordinary)


def _no_longer_ordinary(request: _Request) -> None:
    with _changed:
        _ordinary.discard(request)
        _changed.notify_all()
