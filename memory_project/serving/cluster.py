"""Running a django-q2 cluster for each queue, for exactly as long as `serve` or `qcluster` lives."""

import gc
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import AbstractContextManager, suppress
from typing import Any

from memories.background import running

logger = logging.getLogger(__name__)

RESTART_SECONDS = 2
GRACE_SECONDS = 5


def exit_on_signals() -> None:
    """Leave by an exception, so that `supervised_cluster` still gets to end the cluster."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))


def supervised_cluster() -> AbstractContextManager[None]:
    return running(_supervise, name="cluster-supervisor")


def _supervise(stop: threading.Event) -> None:
    while True:
        # A session of its own: Ctrl-C reaches the parent alone, which then ends the whole group in order.
        # -P: nothing is imported from the current folder, which may be anyone's repository.
        cluster = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            start_new_session=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        with cluster:
            while cluster.poll() is None and not stop.wait(0.2):
                pass
            _end(cluster)
        if stop.is_set():
            return
        logger.error("The task cluster stopped with status %s, and will be restarted.", cluster.returncode)
        if stop.wait(RESTART_SECONDS):
            return


def _end(cluster: "subprocess.Popen[bytes]") -> None:
    """A task cut short is safe: it is run again."""
    cluster.terminate()
    with suppress(subprocess.TimeoutExpired):
        cluster.wait(GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(cluster.pid, signal.SIGKILL)


def _end_with_the_parent() -> None:
    """Standard input closes when the parent is gone, even if it was killed."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


def _run() -> None:
    import django

    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    django.setup()
    from memories.queues import WORKERS
    from memory_project.schedules import ClockWatch

    # The clusters are forked from here, and share this memory for as long as the collector leaves it alone.
    gc.freeze()
    clusters = [_start(queue, workers) for queue, workers in WORKERS.items()]
    signalled: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: signalled.append(number))
    clock = ClockWatch()
    while not signalled:
        clock.follow()
        if not all(cluster.sentinel.is_alive() for cluster in clusters):
            os._exit(1)  # At once, so that the parent replaces them all.
        time.sleep(0.2)
    for cluster in clusters:
        cluster.stop_event.set()


def _start(queue: str, workers: int) -> Any:
    from django.db import connections
    from django_q.cluster import Cluster
    from django_q.conf import Conf
    from django_q.scheduler import scheduler

    # What ALT_CLUSTERS would set. That is read once, at import, so it would take a second interpreter.
    Conf.CLUSTER_NAME, Conf.WORKERS = queue, workers
    # A cluster first looks at its schedules after 30 seconds; what is overdue should not wait.
    scheduler()
    connections.close_all()
    cluster = Cluster()
    cluster.start()
    return cluster


if __name__ == "__main__":
    _run()
