"""Running a local model on another core, while the request that needs its result does something else."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from memories.courtesy import is_busy

Result = TypeVar("Result")


def meanwhile(work: Callable[[], Result]) -> Future[Result]:
    """Begin work that lets go of the interpreter, and uses no database.

    When other requests have a use for the other cores, a thread only costs time, so the work is done here.
    """
    if is_busy():
        done: Future[Result] = Future()
        done.set_result(work())
        return done
    has_begun = threading.Event()

    def begin() -> Result:
        has_begun.set()
        return work()

    pending = _threads(os.getpid()).submit(begin)
    # Or the caller would keep the interpreter, and the other thread could not get as far as the model.
    has_begun.wait()
    return pending


@cache
def _threads(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a fork has none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix="model")
