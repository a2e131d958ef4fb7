"""Everything that runs by the clock."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import timedelta

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import F
from django.db.models.functions import Greatest
from django.utils import timezone
from django_q.models import Schedule

from memories.queues import MAIN, UPKEEP

SMALLEST_STEP_SECONDS = 5


@dataclass(frozen=True)
class Job:
    name: str
    task: str
    minutes: int
    queue: str = MAIN


JOBS = [
    Job("Remove expired working memory", "memories.tasks.clean_up", minutes=1, queue=UPKEEP),
    Job("Scrub erased text from the database files", "memories.tasks.scrub", minutes=1, queue=UPKEEP),
    Job("Embed the memories that await a vector", "memories.tasks.embed_backlog", minutes=1),
    Job("Renew search terms after an upgrade", "memories.tasks.refresh_stale_terms", minutes=1),
    Job("Resume abandoned extractions", "memories.tasks.resume_extractions", minutes=1, queue=UPKEEP),
    Job("Propose duplicates to the inbox", "memories.tasks.propose_duplicates", minutes=15),
    Job("Empty bins after their retention", "memories.tasks.empty_bins", minutes=60),
    Job("Deactivate idle sessions", "sessions_app.tasks.deactivate_idle_sessions", minutes=60),
]


def register_schedules(**_: object) -> None:
    if Schedule._meta.db_table not in connection.introspection.table_names():
        return
    for job in JOBS:
        Schedule.objects.update_or_create(
            name=job.name,
            defaults={
                "func": job.task,
                "schedule_type": Schedule.MINUTES,
                "minutes": job.minutes,
                "cluster": job.queue,
                "repeats": -1,
            },
        )
    # django-q2 steps through every missed run, one by one and under the write lock, to find the next.
    now = timezone.now()
    Schedule.objects.filter(next_run__lt=now).update(next_run=now)


class ClockWatch:
    """django-q2 goes by the time of day, so a clock set back an hour would stop every job for as long."""

    def __init__(self) -> None:
        self._lead = _lead_of_the_clock()

    def follow(self) -> None:
        """Move the schedules back by as much as the clock has gone back since the last call."""
        step = self._lead - (lead := _lead_of_the_clock())
        # If the database is down, the next call tries again.
        with suppress(DatabaseError, InterfaceError):
            if step >= SMALLEST_STEP_SECONDS:
                with closing(connection):
                    earlier = F("next_run") - timedelta(seconds=step)
                    Schedule.objects.update(next_run=Greatest(earlier, timezone.now()))
            self._lead = lead


def _lead_of_the_clock() -> float:
    return time.time() - time.monotonic()
