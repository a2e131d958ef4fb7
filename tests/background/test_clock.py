from datetime import timedelta

import time_machine
from django.utils import timezone
from django_q.models import Schedule

from memory_project.schedules import JOBS, ClockWatch, register_schedules


def minutes_until_due():
    due = Schedule.objects.values_list("next_run", flat=True)
    return [round((each - timezone.now()) / timedelta(minutes=1)) for each in due]


def test_jobs_stay_on_time_when_the_clock_is_set_back(transactional_db):
    register_schedules()
    Schedule.objects.update(next_run=timezone.now() + timedelta(minutes=10))
    clock = ClockWatch()

    with time_machine.travel(timezone.now() - timedelta(hours=1)):
        assert minutes_until_due() == [70] * len(JOBS)
        clock.follow()
        clock.follow()
        assert minutes_until_due() == [10] * len(JOBS)

    clock.follow()
    assert minutes_until_due() == [-50] * len(JOBS)
