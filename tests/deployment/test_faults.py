"""Two web processes and two workers on PostgreSQL and a broker, under load, while each kind of process is killed."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pytest
from sqlalchemy import func, select

from app.services.errors import Unavailable
from app.store.schema.core import issues, reports
from app.store.schema.ledger import open_jobs, open_reproductions, reproduction_jobs
from tests.support.broker import PASSWORD, BrokerServer, Process, until, worker
from tests.support.compilers import toolchain
from tests.support.ledger import descendants, kernel, living, rows, slow_kernel
from tests.support.needs import CLTRIAGE
from tests.support.postgres import free_port

CLIENTS = 4
MOST_REQUESTS = 2000
"""For each client, should the test stall."""
MOST_KERNELS_OPEN = 6


class Web(Process):
    def __init__(self, folder, name, environment):
        port = free_port()
        super().__init__([CLTRIAGE, "serve", "--port", str(port)], folder, name, environment)
        self.url = f"http://127.0.0.1:{port}"

    def ready(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/readyz", trust_env=False).status_code == 200


class Load:
    """Clients that race to report the same new bugs, and keep a few kernels in the queue."""

    def __init__(self, webs, ctx):
        self._webs, self._ctx, self._stop = webs, ctx, threading.Event()
        self.stored = {}
        """The verdict that each report with a 201 must get, by id; None for those with no kernel."""
        self.statuses = Counter()

    @contextmanager
    def running(self):
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(self._client, number) for number in range(CLIENTS)]
            try:
                yield
            finally:
                self._stop.set()
        for client in clients:
            client.result()

    def post(self, http, web, body, verdict=None):
        with suppress(httpx.TransportError):
            reply = http.post(f"{web.url}/api/v1/reports", json=body)
            self.statuses[reply.status_code] += 1
            if reply.status_code == 201:
                self.stored[reply.json()["id"]] = verdict
                return reply.json()["id"]
        return None

    def flows(self):
        """Wait until more reports have been taken and more jobs done."""
        before = len(self.stored), self._jobs_done()
        until(lambda: len(self.stored) >= before[0] + 10 and self._jobs_done() >= before[1] + 2)

    def _jobs_done(self):
        with self._ctx.database.read() as connection:
            return connection.scalar(select(func.count(reproduction_jobs.c.result)))

    def _client(self, number):
        chance = random.Random(number)
        with httpx.Client(timeout=120, trust_env=False) as http:
            for turn in range(MOST_REQUESTS):
                if self._stop.wait(0.1):
                    return
                name = f"name{len(self.stored) // 8}"
                log = f"<kernel>:{turn + 1}:9: error: use of undeclared identifier '{name}'"
                self.post(http, chance.choice(self._webs), {"text": log})
                if number == 0 and sum(map(bool, self.stored.copy().values())) - self.done < MOST_KERNELS_OPEN:
                    body, verdict = (kernel(turn), "builds") if turn % 2 else (kernel(f"{name}_{turn}"), "fails")
                    self.post(http, chance.choice(self._webs), {"kernel": body}, verdict)

    @property
    def done(self):
        """How many jobs have ended, or 0 while the database is down."""
        with suppress(Unavailable):
            return self._jobs_done()
        return 0


@pytest.mark.timeout(600)
def test_nothing_is_lost_or_doubled_when_each_process_is_killed(make_ctx, postgres, postgres_url, tmp_path):
    pocl, ctx = toolchain("pocl").target.id, make_ctx(database_url=postgres_url)
    with ExitStack() as stack:
        broker = stack.enter_context(BrokerServer(tmp_path))
        environment = {
            "CLTRIAGE_DATABASE_URL": postgres_url,
            "CLTRIAGE_BROKER_URL": broker.url,
            "CLTRIAGE_RATE_LIMIT": "off",
            "CLTRIAGE_JOB_LEASE_SECONDS": "2",
            "CLTRIAGE_JOB_ATTEMPTS": "10",
        }
        webs = [stack.enter_context(Web(tmp_path, f"web{n}", environment)) for n in range(2)]
        workers = [
            stack.enter_context(worker(tmp_path, broker.url, f"worker{n}", targets=pocl, build_seconds=300))
            for n in range(2)
        ]
        for web in webs:
            until(web.ready, what=web.log)
        load, http = Load(webs, ctx), stack.enter_context(httpx.Client(timeout=120, trust_env=False))

        with load.running():
            load.flows()
            webs[0].kill()
            load.flows()
            webs[0].start()

            slow = load.post(http, webs[1], {"kernel": slow_kernel()}, "builds")
            until(lambda: reproduction(http, webs[1], slow)["state"] == "running")
            orphans = [pid for process in workers for pid in descendants(process.process.pid)]
            for process in workers:
                process.kill()
                process.start()
            load.flows()

            broker.kill()
            until(lambda: "cannot be reached" in webs[1].log())
            broker.start()
            load.flows()

            postgres.stop(crash=True)
            until(lambda: load.statuses[503])
            postgres.start()
            load.flows()

        until(lambda: rows(ctx, open_reproductions) == 0, what=lambda: [web.log()[-2000:] for web in webs])
        until(webs[0].ready, what=webs[0].log)
        for report_id, verdict in load.stored.items():
            found = reproduction(http, webs[0], report_id)
            expected = verdict and ("done", [verdict])
            assert (found and (found["state"], [build["verdict"] for build in found["builds"]])) == expected

    assert set(load.statuses) == {201, 503}
    assert rows(ctx, open_jobs) == 0
    assert_each_bug_is_one_issue(ctx)
    logs = "".join(process.log() for process in (*webs, *workers))
    assert "was lost (attempt 1" in logs
    assert PASSWORD not in logs
    until(lambda: not living(orphans))


def reproduction(http, web, report_id):
    return http.get(f"{web.url}/api/v1/reports/{report_id}").raise_for_status().json()["reproduction"]


def assert_each_bug_is_one_issue(ctx):
    grouped = select(reports.c.scope, reports.c.fingerprint, reports.c.issue_id).where(reports.c.issue_id.is_not(None))
    with ctx.database.read() as connection:
        placed = connection.execute(grouped).all()
        counts = dict(connection.execute(select(issues.c.id, issues.c.report_count)).all())
        unanswered = connection.scalar(select(func.count()).where(reproduction_jobs.c.result.is_(None)))
    assert len({(scope, fingerprint) for scope, fingerprint, _ in placed}) == len(set(placed)) == len(counts)
    assert counts == Counter(issue_id for _, _, issue_id in placed)
    assert max(counts.values()) > 1
    assert unanswered == 0
