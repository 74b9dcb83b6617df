"""Fills a store with many reports, quickly.

Each issue is founded through the real service. Its other reports are bulk copies of that first one, with other dates
and machines. Sizes follow Zipf's law, as real trackers' do.
"""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, select
from tqdm import tqdm

from app.services.access import Caller
from app.services.context import Context
from app.services.issues import grouping, scopes
from app.services.reports import submit
from app.services.reports.inputs import Submission
from app.store.records import ReportRecord, values
from app.store.schema.core import report_contents, reports
from app.store.types import SafeText, now

_BATCH = 500
_DAYS = 730
_DRIVERS = ("nvidia", "amd-rocm", "intel-gpu", "apple", "clover", "rusticl", "pocl")
_SYLLABLES = ("ba", "ko", "mi", "ru", "ze", "lo", "ta", "vi", "nu", "so", "pe", "gu")
_COPIED = [column for column in report_contents.c if column.name != "report_id"]
_COPY_CONTENTS = report_contents.insert().from_select(
    ["report_id", *_COPIED],
    select(bindparam("copy", type_=SafeText), *_COPIED).where(report_contents.c.report_id == bindparam("original")),
)


def word(number: int) -> str:
    """A made-up word for each number, since a fingerprint ignores digits."""
    return "".join(_SYLLABLES[number // 12**place % 12] for place in range(5))


def unknown_failure(rng: random.Random, number: int) -> str:
    """A log of no known family, with two words that many share and one of its own."""
    common = (word(int(rng.paretovariate(0.5)) % 5000) for _ in range(2))
    return (
        f"clBuildProgram failed (-11)\ninput.cl:9:1: error: pass {' cannot lower '.join(common)} in x{word(number)}\n"
    )


def seed(ctx: Context, logs: list[str], report_count: int, issue_count: int) -> None:
    """Fill an empty store. Half of the issues come from `logs`, in many projects, and half are unknown failures."""
    rng = random.Random(0)
    drafts = _founding_drafts(ctx, rng, logs)
    sizes = iter(_sizes(rng, report_count, issue_count))
    with tqdm(total=report_count, unit=" reports", disable=None, leave=False) as bar:
        while batch := [(size, next(drafts)) for size in itertools.islice(sizes, _BATCH)]:
            with ctx.database.write() as connection:
                for size, draft in batch:
                    submit.store(ctx, connection, draft)
                    for start in range(1, size, 10 * _BATCH):
                        _copy(connection, rng, draft.report, min(10 * _BATCH, size - start))
                    bar.update(size)
    if ctx.database.dialect == "postgresql":  # As autovacuum would have, had they come one by one.
        with ctx.database.write() as connection:
            connection.exec_driver_sql("ANALYZE")


def _sizes(rng: random.Random, report_count: int, issue_count: int) -> list[int]:
    """The largest comes first, so that it is the same bug in a store of any size."""
    scale = (report_count - issue_count) / sum(1 / rank for rank in range(1, issue_count + 1))
    rest = [1 + int(scale / rank) for rank in range(2, issue_count + 1)]
    rng.shuffle(rest)
    return [report_count - sum(rest), *rest]


def _founding_drafts(ctx: Context, rng: random.Random, logs: list[str]) -> Iterator[submit.Draft]:
    """Reports that each start an issue."""
    taken, usable = set(), list(logs)
    for number in itertools.count():
        known = number % 2 == 0 and usable
        text = usable[number // 2 % len(usable)] if known else unknown_failure(rng, number)
        project = f"team/{word(number // 100)}"
        submission = Submission(text, project=project, created_at=_some_time(rng), reproduce=False)
        draft = submit.prepare(ctx, Caller.operator(), submission)
        if known and (draft.report.fingerprint is None or draft.report.scope == scopes.EVERYONE):
            usable.remove(text)
        if draft.report.fingerprint and draft.report.key not in taken:
            taken.add(draft.report.key)
            yield draft


def _some_time(rng: random.Random) -> datetime:
    return now() - timedelta(days=rng.uniform(0, _DAYS))


def _copy(connection: Connection, rng: random.Random, original: ReportRecord, number: int) -> None:
    copies = [
        replace(
            original,
            id=rng.randbytes(12).hex(),
            created_at=_some_time(rng),
            origin="anonymous",
            owner=None,
            driver=rng.choice(_DRIVERS),
            driver_version=f"{int(rng.paretovariate(1)) % 100}.0",
            device=f"GPU {int(rng.paretovariate(0.5)) % 500}",
            os=rng.choice(("Ubuntu 24.04", "Fedora 41", "Windows", "macOS")),
            version=f"1.{int(rng.paretovariate(1)) % 50}",
        )
        for _ in range(number)
    ]
    connection.execute(reports.insert(), [values(copy) for copy in copies])
    connection.execute(_COPY_CONTENTS, [{"copy": copy.id, "original": original.id} for copy in copies])
    assert original.issue_id
    grouping.recount(connection, original.issue_id, came=copies)
