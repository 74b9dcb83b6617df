"""Takes small submissions that arrive together as one batch, on one thread.

A thread for each would spend a third of its time handing the interpreter's lock around, and wait for the disk once a
report. A batch is one transaction, and nobody is answered before it has been committed.
"""

import queue
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import NamedTuple

from app.services.access import Caller, require_reader
from app.services.context import Context
from app.services.reports import submit as submitting
from app.services.reports.inputs import Submission
from app.services.reports.submit import Draft
from app.services.views import ReportView
from app.store.errors import Unavailable

_SMALL = 16 * 1024
"""Characters. A larger submission would hold up the rest of its batch."""
_BATCH = 32


class _Waiting(NamedTuple):
    caller: Caller
    submission: Submission
    answer: Future[ReportView]


def takes(submission: Submission) -> bool:
    """Whether a submission is small enough."""
    parts = (submission.text, submission.kernel, submission.options, *(submission.headers or {}).values())
    return sum(len(part) for part in parts if part) <= _SMALL


class Intake:
    """One for a context: `ctx.shared(Intake)`."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._waiting: queue.SimpleQueue[_Waiting] = queue.SimpleQueue()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="intake")

    def submit(self, caller: Caller, submission: Submission) -> Future[ReportView]:
        """What `submitting.submit` would return or raise, without blocking."""
        answer: Future[ReportView] = Future()
        self._waiting.put(_Waiting(caller, submission, answer))
        self._thread.submit(self._take_batch)
        return answer

    def _take_batch(self) -> None:
        drafts: list[tuple[_Waiting, Draft]] = []
        with suppress(queue.Empty):
            for _ in range(_BATCH):
                each = self._waiting.get_nowait()
                if each.answer.set_running_or_notify_cancel():
                    with _failing(each):
                        require_reader(self._ctx, each.caller)
                        drafts.append((each, submitting.prepare(self._ctx, each.caller, each.submission)))
        if drafts:
            self._store(drafts)

    def _store(self, drafts: list[tuple[_Waiting, Draft]]) -> None:
        try:
            with self._ctx.database.write() as connection:
                stored = [submitting.store(self._ctx, connection, draft) for _, draft in drafts]
        except Exception as error:
            for each, draft in drafts:
                if len(drafts) == 1 or isinstance(error, Unavailable):
                    each.answer.set_exception(error)
                else:  # One report's fault must not cost the others theirs.
                    self._store([(each, draft)])
            return
        views = []
        for (each, draft), outcome in zip(drafts, stored, strict=True):
            with _failing(each):
                views.append((each, submitting.first_view(self._ctx, each.caller, draft, *outcome)))
        for each, view in views:  # Only now, or the replies would compete with the views that are still to make.
            each.answer.set_result(view)


@contextmanager
def _failing(waiting: _Waiting) -> Iterator[None]:
    """An error goes to the submitter whom it concerns."""
    try:
        yield
    except Exception as error:
        waiting.answer.set_exception(error)
