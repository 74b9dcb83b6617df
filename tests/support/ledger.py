"""The ledger with a transport that a test works by hand, so that it can lose, delay and repeat anything."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from sqlalchemy import func, select, update

from app.services.access import Caller
from app.services.reports import queries
from app.services.reports.inputs import Submission
from app.services.reports.submit import submit
from app.services.reproductions.dispatcher import Dispatcher
from app.services.reproductions.signals import Signals
from app.store.schema.ledger import open_jobs
from app.store.types import now
from tests.support.broker import until
from worker.model import Job, JobResult, Target
from worker.queue.messages import Event, Fleet, Ticket, TransportError

ALPHA = Target("alpha", "pocl", False, "Alpha", build="1")
BETA = Target("beta", "rusticl", False, "Beta", build="1")
BUILDS = JobResult("builds")
FAILS = JobResult("fails", "input.cl:1:30: error: use of undeclared identifier 'gain'", "undeclared-identifier")


def kernel(number=0):
    """A sound kernel that differs from the others."""
    return f"__kernel void k(__global int *a) {{ a[0] = {number}; }}\n"


def rows(ctx, table):
    with ctx.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


@dataclass
class Sent:
    ticket: Ticket
    target: str
    job: Job


class Desk:
    """One web process's dispatcher, and its transport."""

    def __init__(self, ctx, targets=(ALPHA,), slots=10):
        self.ctx, self.slots, self.sent, self.down = ctx, slots, [], False
        self.serve(*targets)
        ctx.shared(Signals).transport = self
        self._dispatcher = Dispatcher(ctx, self)

    def serve(self, *targets, reason=None, settled=False):
        self._fleet = Fleet(targets, {target.id: self.slots for target in targets}, reason, settled)

    def fleet(self):
        return self._fleet

    def with_room(self, leased):
        return [target for target, slots in self._fleet.slots.items() if leased.get(target, 0) < slots]

    def send(self, ticket, target, job):
        if self.down:
            raise TransportError("down")
        self.sent.append(Sent(ticket, target, Job.from_dict(job)))

    def submit(self, source=None, client="192.0.2.1", **parts):
        """A stranger's report."""
        return submit(self.ctx, Caller(client=client), Submission(kernel=source, **parts))

    def work(self):
        """Let the dispatcher do all that it can, and return what it sent."""
        while self._dispatcher.step():
            pass
        sent, self.sent = self.sent, []
        return sent

    def tell(self, sent, kind, data=None):
        """Report on a delivery, and return what is sent next."""
        self.ctx.shared(Signals).inbox.put(Event(sent.ticket.job, sent.ticket.delivery, kind, data))
        return self.work()

    def answer(self, sent, result):
        return self.tell(sent, "result", result.to_dict())

    def finish(self, result, source=None, **parts):
        """Submit a report and give each of its jobs this result."""
        report = self.submit(source, **parts)
        for sent in self.work():
            self.answer(sent, result)
        return report

    def expire(self):
        """Let every lease run out, and return what is sent again."""
        with self.ctx.database.write() as connection:
            leased = update(open_jobs).where(open_jobs.c.leased_until.is_not(None))
            connection.execute(leased, {"leased_until": now() - timedelta(seconds=1)})
        return self.sweep()

    def sweep(self):
        self._dispatcher.next_sweep = 0
        return self.work()

    def report(self, report):
        return queries.get_report(self.ctx, Caller(), report.id)

    def result(self, report):
        return self.report(report).reproduction.result


def submitter(report):
    """The stranger who holds a report's edit token."""
    return Caller(client="192.0.2.1", edit_token=report.edit_token)


def ended(ctx, report):
    """The report, once its reproduction has ended."""

    def look():
        seen = queries.get_report(ctx, Caller(), report.id)
        return None if seen.reproduction.pending else seen

    return until(look, what=lambda: queries.get_report(ctx, Caller(), report.id).reproduction)


def slow_kernel():
    """A sound kernel that keeps the preprocessor busy for a second or so: long enough to kill its worker."""
    doubling = "".join(f"#define M{level + 1} M{level} M{level}\n" for level in range(21))
    return f"#define M0\n{doubling}M21\n{kernel()}"


def descendants(pid):
    """The ids of the processes below one."""
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found += map(int, children.read_text().split())
    return found + [below for child in found for below in descendants(child)]


def living(pids):
    """Those of the processes that have not ended."""
    states = {}
    for pid in pids:
        with suppress(OSError):
            states[pid] = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    return [pid for pid, state in states.items() if state != "Z"]
