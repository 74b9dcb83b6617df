"""What a worker tells the ledger while it does one job. The runners here misbehave as no real one can be made to."""

import subprocess
import sys

import pytest

from tests.support.broker import until
from tests.support.ledger import ALPHA, BUILDS
from tests.support.needs import ROOT
from worker.model import Job, Program, Progress
from worker.queue import heartbeat
from worker.queue.messages import Ticket

JOB = Job("reduce", ALPHA.id, ALPHA, Program("")).to_dict()


class Scripted:
    def __init__(self, run):
        self.run = run

    def targets(self):
        return [ALPHA]


def test_a_long_job_shows_life_first_and_often_and_passes_on_its_latest_progress():
    events, latest = [], Progress(2, 50, 100)

    def run(_, progress):
        assert [event.kind for event in events] == ["alive"]
        until(lambda: len(events) >= 3)
        progress(Progress(1, 80, 100))
        progress(latest)
        until(lambda: events[-1].data == latest.to_dict())
        return BUILDS

    heartbeat.perform(Scripted(run), Ticket("job", 1, 0.01, 1), JOB, events.append, limit=600)
    assert {event.kind for event in events[:-1]} == {"alive"}
    assert (events[-1].kind, events[-1].data["verdict"]) == ("result", "builds")


def test_a_runner_that_raises_loses_the_delivery_at_once():
    events = []
    with pytest.raises(ZeroDivisionError):
        heartbeat.perform(Scripted(lambda *_: 1 / 0), Ticket("job", 1, 600, 1), JOB, events.append, limit=600)
    assert [event.kind for event in events] == ["alive", "lost"]


def test_a_stuck_job_ends_its_process_instead_of_keeping_its_lease_for_ever():
    script = """if True:
        import time
        from tests.services.reproductions.test_heartbeat import JOB, Scripted, Ticket, heartbeat
        heartbeat.perform(Scripted(lambda *_: time.sleep(120)), Ticket("job", 1, 0.01, 1), JOB, print, limit=0.1)
    """
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True).returncode == heartbeat.EXIT_STUCK
    )
