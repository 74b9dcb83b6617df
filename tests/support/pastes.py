"""Pastes whose grouping is known, and a short way to drive the services with them."""

import json
from collections import Counter

from sqlalchemy import select

from app.services.access import Caller
from app.services.admin import export
from app.services.issues import search
from app.services.reports.inputs import Submission
from app.services.reports.queries import get_report
from app.services.reports.submit import submit
from app.store import counts
from app.store import reports as stored_reports
from app.store.schema import core

STRANGER = Caller(client="192.0.2.1")
MAINTAINER = Caller("maintain", "maintainer", "token")
JIRA = Caller("submit", "jira", "token")
BOT = Caller.tracker()
HEALTHY = "Rendering finished in 12 seconds.\n"
NO_PLATFORM = "clGetPlatformIDs failed: CL_PLATFORM_NOT_FOUND_KHR (-1001)\n"
KERNEL = "__kernel void k(__global int *out) { out[0] = 1; }\n"


def collision(macro="dim", *, version="3.8.0", device="Radeon RX 580", seed=0):
    """A kernel-stage bug, told apart by its macro. `seed` changes only what a fingerprint ignores."""
    return (
        f"ArrayFire v{version} (OpenCL, 64-bit Linux, build {seed:07x})\n"
        f"[0] Clover: {device} (POLARIS10, DRM 3.36.0, LLVM 9.0.0), 8192 MB\n"
        f"In file included from /opt/{seed}/include/clc/clc.h:{31 + seed}:\n"
        f"/opt/{seed}/include/clc/math/clamp.h:{1 + seed}:39: error: expected ')'\n"
        f"<command line>:1:{10 + len(macro)}: note: expanded from here\n"
        f"Build options: -D {macro}=0\n"
        "OpenCL Error (-11): Build Program Failure when calling clBuildProgram\n"
    )


def oddity(words="the frobnicator rejected its widget"):
    """A build failure that no built-in family knows."""
    return f"clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE\ninput.cl:4:2: error: {words}\n"


def family(name, pattern, *, stage="kernel", identity=()):
    """A family, as a project's settings give one."""
    match = [{"pattern": pattern, "weight": 9}]
    return {"id": name, "title": f"The {name}", "stage": stage, "summary": "It broke.", "match": match} | {
        "identity": list(identity)
    }


def families_folder(folder, *families):
    """Write families as a site's own files."""
    folder.mkdir()
    for data in families:
        fields = [f"{name} = {json.dumps(value)}" for name, value in data.items() if name != "match"]
        rule = [f"{name} = {json.dumps(value)}" for name, value in data["match"][0].items()]
        (folder / f"{data['id']}.toml").write_text("\n".join([*fields, "[[match]]", *rule]))
    return folder


def send(ctx, text=None, caller=STRANGER, **fields):
    return submit(ctx, caller, Submission(text=text, **{"reproduce": False} | fields))


def holder(report):
    """A stranger with a report's edit token."""
    return Caller(client="192.0.2.2", edit_token=report.edit_token)


def issue_of(ctx, report):
    return get_report(ctx, MAINTAINER, report.id).issue


def listed(ctx, caller=STRANGER, **query):
    return [issue.id for issue in search.list_issues(ctx, caller, search.IssueQuery(**query)).items]


def everything(ctx):
    """All that is stored, as text."""
    return "".join(export.export(ctx, MAINTAINER))


def assert_consistent(ctx):
    """Every redirect, counter and sample agrees with the reports themselves."""
    with ctx.database.snapshot() as connection:
        rows = {row.id: row for row in connection.execute(select(core.issues))}
        held = stored_reports.batch(connection, "", 10**6)
        samples = connection.execute(select(core.issue_samples)).all()
        counted = {issue_id: counts.of_issue(connection, issue_id) for issue_id in rows}
    for report in held:
        assert report.issue_id == (rows[report.home_id].root_id if report.home_id else None)
        assert not report.issue_id or rows[report.issue_id].private == report.private
    for issue in rows.values():
        assert issue.root_id == (rows[issue.merged_into].root_id if issue.merged_into else issue.id)
        own = [report for report in held if report.issue_id == issue.id]
        assert issue.report_count == len(own)
        assert counted[issue.id] == counts.tally(own)
        assert issue.sample_count == Counter(sample.issue_id for sample in samples)[issue.id]
        if own:
            times = [report.created_at for report in own]
            assert (issue.first_seen, issue.last_seen) == (min(times), max(times))
            assert issue.sample_count
    shown_by = {report.id: report.issue_id for report in held}
    assert all(shown_by[sample.report_id] == rows[sample.issue_id].root_id for sample in samples)
