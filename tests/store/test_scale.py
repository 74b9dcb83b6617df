"""What benchmarks/scale.py times, checked without a clock."""

from sqlalchemy import event

from app.services.admin import health
from app.services.curation import review
from app.services.issues import queries, search
from app.services.reports.queries import report_page
from benchmarks.seeding import seed
from tests.support.pastes import MAINTAINER, STRANGER, assert_consistent, collision, listed, send


def test_the_benchmarks_store_is_one_that_the_service_could_have_made(any_ctx):
    seed(any_ctx, [collision(), collision("x")], 200, 10)
    assert health.totals(any_ctx) == health.Totals({"open": 10}, 200)
    assert_consistent(any_ctx)


def test_no_request_scans_a_table(ctx):
    seed(ctx, [collision()], 60, 6)
    statements = []

    def record(connection, cursor, statement, parameters, context, many):
        if statement.startswith(("SELECT", "UPDATE", "DELETE")):
            statements.append((statement, parameters))

    event.listen(ctx.database.engine, "before_cursor_execute", record)
    report_page(ctx, STRANGER, send(ctx, collision()).id)
    queries.get(ctx, STRANGER, 1)
    for query in (
        {},
        {"sort": "recent"},
        {"sort": "new"},
        {"q": "dim"},
        {"q": "clGetPlatformIDs failed: -1001"},
        {"driver": "pocl"},
        {"project": "team/bababababa"},
        {"family": "unrecognized"},
    ):
        listed(ctx, **query)
    search.list_projects(ctx, MAINTAINER)
    review.queue(ctx, MAINTAINER)
    queries.list_alone(ctx, MAINTAINER)
    queries.get(ctx, MAINTAINER, 1)
    with ctx.database.read() as connection:
        plans = [connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values).all() for sql, values in statements]
    scans = {step.detail for plan in plans for step in plan if step.detail.startswith("SCAN")}
    assert len(plans) > 30
    bounded = ("VIRTUAL TABLE", "anon_", "subquery", "CONSTANT ROW", "INDEX open_disputes")
    assert {scan for scan in scans if not any(word in scan for word in bounded)} == set()
