"""Setting up a web process, and running several behind one socket."""

import ctypes
import gc
import multiprocessing
import os
import resource
import signal
import socket
import sys
import tempfile
import threading

import uvicorn
from uvicorn.supervisors import Multiprocess

from memory_project.monitoring import SHARED_FOLDER

# Each connection may have a temporary file too. macOS allows no more than this.
OPEN_FILES = 10_240
# Parameters of glibc's `mallopt`.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def allow_open_files() -> None:
    """The usual limit is 1,024, and 256 on macOS, which idle clients alone could use up."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))


def tune_interpreter() -> None:
    # A recall gives up the GIL for every query and array operation. Beside a request that only computes, it
    # would wait Python's default of 5 ms each time to get it back.
    sys.setswitchinterval(0.0005)
    # Or each full collection would stop all requests for 80 ms, to walk the imported modules again.
    gc.freeze()
    # By itself, glibc comes to take blocks of up to 32 MiB from its heap, where each array that a growing
    # index has outgrown leaves a hole. Mapped on its own, a block goes back to the system when it is freed.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 2 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 16 * 2**20)


def run_workers(config: uvicorn.Config, listener: socket.socket) -> None:
    with tempfile.TemporaryDirectory(prefix="memorist-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        Multiprocess(config, sockets=[listener]).run()


def end_with_parent() -> None:
    """A worker that outlived a killed `serve` would keep its port from the next one."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=watch, name="parent-watch", daemon=True).start()
