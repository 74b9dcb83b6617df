"""Leases, attempts, turns and limits: what the database alone decides."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from app.services.errors import Conflict, Unavailable
from app.services.reproductions import dispatcher, leases, requests, status
from app.settings import SettingsError
from app.store.schema.ledger import open_jobs
from tests.support.ledger import ALPHA, BETA, BUILDS, FAILS, Desk, kernel, rows, submitter
from worker.queue.messages import TransportError


def verdicts(desk, report):
    return [build.verdict for build in desk.result(report).builds]


def test_a_result_is_accepted_once(any_ctx):
    desk = Desk(any_ctx)
    report = desk.submit(kernel())
    [first] = desk.work()
    [second] = desk.expire()
    desk.answer(first, BUILDS)
    desk.answer(second, FAILS)
    desk.answer(first, FAILS)
    assert verdicts(desk, report) == ["builds"]


def test_a_lease_that_is_renewed_is_kept(make_ctx):
    desk = Desk(make_ctx(job_lease_seconds=600))
    desk.submit(kernel())
    [sent] = desk.work()
    desk.tell(sent, "alive")
    assert desk.sweep() == []


@pytest.mark.parametrize("death", ["silent", "reported", "garbled"])
def test_a_job_that_kills_its_workers_is_begun_three_times(any_ctx, death):
    desk = Desk(any_ctx)
    report = desk.submit(kernel())
    begun, sent = 0, desk.work()
    while sent and begun < 10:
        begun += 1
        desk.tell(sent[0], "alive")
        if death == "silent":
            sent = desk.expire()
        else:
            sent = desk.tell(sent[0], "lost") if death == "reported" else desk.tell(sent[0], "result", {"verdict": "?"})
    assert (begun, verdicts(desk, report)) == (3, ["crashed"])
    assert "worker died" in desk.result(report).builds[0].log


def test_a_lost_message_costs_no_attempt_but_is_not_sent_for_ever(make_ctx):
    desk = Desk(make_ctx(job_attempts=1))
    report = desk.submit(kernel())
    deliveries = len(desk.work())
    while desk.expire() and deliveries < 100:
        deliveries += 1
    assert (deliveries, verdicts(desk, report)) == (leases.MAX_DELIVERIES, ["unavailable"])


def test_news_of_an_earlier_delivery_does_not_disturb_the_present_one(ctx):
    desk = Desk(ctx)
    report = desk.submit(kernel())
    [first] = desk.work()
    desk.expire()
    assert desk.tell(first, "lost") == []
    desk.tell(first, "alive")
    assert desk.result(report).state == "queued"


def test_a_job_that_the_transport_refuses_goes_back_in_line(ctx):
    desk = Desk(ctx)
    desk.submit(kernel())
    desk.down = True
    with pytest.raises(TransportError):
        desk.work()
    desk.down = False
    assert len(desk.work()) == 1


def test_a_result_outlives_an_outage_of_the_database(make_ctx, postgres, postgres_url):
    desk = Desk(make_ctx(database_url=postgres_url))
    report = desk.submit(kernel())
    [sent] = desk.work()
    postgres.stop()
    with pytest.raises(Unavailable):
        desk.answer(sent, BUILDS)
    postgres.start()
    assert desk.work() == []
    assert verdicts(desk, report) == ["builds"]


def test_several_processes_send_each_job_once(make_ctx, database_url):
    desks = [Desk(make_ctx(database_url=database_url), (ALPHA, BETA), slots=100) for _ in range(4)]
    for number in range(15):
        desks[0].submit(kernel(number))
    with ThreadPoolExecutor(len(desks)) as pool:
        sent = [job for jobs in pool.map(Desk.work, desks) for job in jobs]
    assert len({(job.target, job.job.program.source) for job in sent}) == len(sent) == 30
    assert rows(desks[0].ctx, open_jobs) == 30


def test_submitters_take_turns(any_ctx):
    desk = Desk(any_ctx, slots=1)
    owners = {}
    for number, client in enumerate("aaaaabbc"):
        desk.submit(kernel(number), client=client)
        owners[kernel(number)] = client
    order, sent = "", desk.work()
    while sent:
        order += owners[sent[0].job.program.source]
        sent = desk.answer(sent[0], BUILDS)
    assert order == "abcabaaa"


def test_a_submitter_with_a_long_job_running_yields_the_other_slot(ctx):
    desk = Desk(ctx, slots=2)
    for number, client in enumerate("aaabbb"):
        desk.submit(kernel(number), client=client)
    _, quick = desk.work()
    [following] = desk.answer(quick, BUILDS)
    assert (quick.job.program.source, following.job.program.source) == (kernel(3), kernel(4))


def test_one_submitters_slow_jobs_leave_a_slot_for_the_next_submitter(any_ctx):
    desk = Desk(any_ctx, (ALPHA, BETA), slots=3)
    for number in range(3):
        desk.submit(kernel(number), client="slow")
    assert len(desk.work()) == 2
    quick = desk.submit(kernel(9), client="quick")
    for sent in desk.work():
        assert desk.answer(sent, BUILDS) == []
    assert verdicts(desk, quick) == ["builds", "builds"]


def test_a_full_queue_stores_the_report_says_why_and_takes_it_later(make_ctx, database_url):
    desk = Desk(make_ctx(database_url=database_url, queue_limit=3, queue_limit_per_submitter=2))
    made = [desk.submit(kernel(number), client=client) for number, client in enumerate("aaabc")]
    assert [report.reproduction.state for report in made] == ["queued", "queued", "failed", "queued", "failed"]
    assert "this submitter" in desk.result(made[2]).off
    assert "queue of builds is full" in desk.result(made[4]).summary
    with pytest.raises(Unavailable, match="full"):
        requests.retry(desk.ctx, submitter(made[4]), made[4].id)

    for sent in desk.work():
        desk.answer(sent, BUILDS)
    requests.retry(desk.ctx, submitter(made[4]), made[4].id)
    assert [sent.job.program.source for sent in desk.work()] == [kernel(4)]


def test_a_job_for_a_target_that_nobody_serves_waits_and_then_says_so(make_ctx):
    patient, hasty = (Desk(make_ctx(worker_wait_seconds=wait), (ALPHA, BETA)) for wait in (600, 0))
    report = patient.submit(kernel())
    alpha, _ = patient.work()
    patient.answer(alpha, BUILDS)
    for desk in (patient, hasty):
        desk.serve(ALPHA)
    assert patient.expire() == patient.sweep() == []
    assert patient.result(report).pending == [BETA]
    hasty.sweep()
    assert verdicts(hasty, report) == ["builds", "unavailable"]
    assert hasty.result(report).builds[1].log == "No worker serves beta now."


def test_a_web_process_that_lacks_a_target_leaves_its_jobs_to_one_that_has_it(make_ctx, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(dispatcher, "time", clock)
    able, other = Desk(make_ctx(), (BETA,), slots=0), Desk(make_ctx(), (ALPHA,))
    first, second = (able.submit(kernel(number)) for number in range(2))
    able.work()
    clock.monotonic = lambda: 1000
    other.sweep()
    assert able.result(first).pending == [BETA]

    able.slots = 1
    able.serve(BETA)
    [begun] = able.work()
    clock.monotonic = lambda: 2000
    other.sweep()
    able.answer(*able.answer(begun, BUILDS), BUILDS)
    assert verdicts(able, first) == verdicts(able, second) == ["builds"]


@pytest.mark.parametrize(
    ("wait", "settled", "state"), [(600, False, "queued"), (0, False, "failed"), (600, True, "failed")]
)
def test_without_any_target_a_reproduction_says_why_once_waiting_is_useless(make_ctx, wait, settled, state):
    desk = Desk(make_ctx(worker_wait_seconds=wait))
    desk.serve(reason="Nobody is home.", settled=settled)
    report = desk.submit(kernel())
    desk.work()
    result = desk.result(report)
    assert (result.state, result.off) == (state, "Nobody is home." if state == "failed" else None)


def test_reproduction_that_is_turned_off_says_so(make_ctx):
    ctx = make_ctx(reproduce="off")
    with dispatcher.running(ctx):
        assert "turned off" in status.targets(ctx).reason
        report = Desk(ctx).submit(kernel())
    assert "turned off" in report.reproduction.result.off
    with pytest.raises(Conflict, match="turned off"):
        requests.retry(ctx, submitter(report), report.id)


def test_figures_and_the_queue_check_follow_the_ledger(make_ctx):
    desk = Desk(make_ctx(queue_limit=3, broker_url="amqp://elsewhere"), slots=1)
    for number in range(3):
        desk.submit(kernel(number))
    desk.work()
    figures = {(figure.name, *figure.labels.values()): figure.value for figure in status.figures(desk.ctx)}
    assert figures["cltriage_reproductions_open",] == 3
    assert (figures["cltriage_jobs_waiting", "alpha"], figures["cltriage_jobs_leased", "alpha"]) == (2, 1)
    assert [(check.name, check.ok) for check in status.checks(desk.ctx)] == [("broker", False), ("queue", False)]


@pytest.mark.parametrize(
    "setting", [{"job_slots": 0}, {"job_attempts": 0}, {"build_seconds": "soon"}, {"broker_url": "localhost:6379"}]
)
def test_a_bad_setting_stops_the_start_and_is_named(make_ctx, setting):
    named = f"CLTRIAGE_{next(iter(setting)).upper()}"
    with pytest.raises(SettingsError, match=named), dispatcher.running(make_ctx(**setting)):
        pass
