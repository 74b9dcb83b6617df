import time
from concurrent.futures import ThreadPoolExecutor

from worker import clock


def test_waiting_counts_for_a_tenth(monkeypatch):
    start = clock.now()
    later = time.monotonic() + 1000
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert 99 < clock.now() - start < 110


def test_a_childs_time_is_charged_only_to_the_thread_that_it_worked_for():
    def charged():
        start = clock.now()
        clock.charge(500)
        return clock.now() - start

    start = clock.now()
    with ThreadPoolExecutor() as pool:
        assert pool.submit(charged).result() >= 500
    assert clock.now() - start < 500
