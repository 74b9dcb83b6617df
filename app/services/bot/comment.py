"""What the service knows of a report, as far as a comment may say it. No anonymous text gets in."""

from dataclasses import dataclass, replace

from app.classifiers.model import Diagnosis
from app.services.access import Caller
from app.services.context import Context
from app.services.reports import diagnose, queries
from app.services.reports.views import ReportView
from app.store import tracker_threads
from app.store.tracker_threads import Sibling
from app.trackers.comment.compose import MAX_EARLIER, BuildOutcome, CommentFacts, ProvenFix, compose
from app.trackers.comment.earlier import Earlier
from app.trackers.comment.formats import Format, render
from app.trackers.model import IssueRef
from app.trackers.project import Answer
from worker.model import Build, Fix


@dataclass(frozen=True, slots=True)
class ReadyComment:
    """`body` is None where there is nothing confident to say."""

    format: Format
    body: str | None


def report_comment(ctx: Context, caller: Caller, report_id: str, format: Format, base_url: str) -> ReadyComment:
    """The comment that the bot would keep for this report. `base_url` is the site's, for the link to the report."""
    report = queries.get_report(ctx, caller, report_id)
    facts = gather_facts(ctx, caller, report, ctx.settings.public_url or base_url, at=None)
    if report.private and not caller.maintains:
        facts = replace(facts, earlier=())  # One private report's link does not lead to another's.
    comment = compose(facts)
    return ReadyComment(format, render(comment.blocks, format) if comment else None)


def gather_facts(
    ctx: Context, caller: Caller, report: ReportView, base_url: str | None, at: IssueRef | None
) -> CommentFacts:
    """The facts for a comment on `report`, to be posted `at` an issue that the bot serves, or elsewhere."""
    with ctx.database.read() as connection:
        siblings = tracker_threads.earlier(connection, report.id, MAX_EARLIER)
    outcome = _build_outcome(report)
    return CommentFacts(
        diagnosis=_diagnosis(ctx, caller, report, proven=bool(outcome and outcome.fix)),
        advice=_advice(report),
        earlier=[_earlier(sibling, at) for sibling in siblings],
        outcome=outcome,
        report_url=base_url.rstrip("/") + report.path if base_url else None,
    )


def _diagnosis(ctx: Context, caller: Caller, report: ReportView, *, proven: bool) -> Diagnosis:
    """A kernel in an issue is often a fragment, so its errors here are the cause only once a fix makes it build."""
    diagnosis = report.diagnosis
    if report.from_build and not (proven or report.corrected):
        parts = queries.report_parts(ctx, caller, report.id)
        if not parts.text:
            return Diagnosis("no-failure")
        return diagnose.diagnose(ctx, caller, parts.text, options=parts.options, kernel=parts.kernel)
    return diagnosis


def _advice(report: ReportView) -> list[Answer]:
    advice = [Answer(remedy.title, remedy.detail, remedy.command) for remedy in report.remedies if remedy.by_maintainer]
    issue = report.issue or report.known_issue
    if issue and report.standing:
        advice.insert(0, Answer(report.standing.message, issue.note or ""))
    if issue and issue.upstream_url:
        advice.append(Answer("This bug is reported upstream", link=issue.upstream_url))
    return advice


def _earlier(sibling: Sibling, at: IssueRef | None) -> Earlier:
    if at and (sibling.tracker, sibling.repository_id) == (at.tracker, at.repository_id):
        return Earlier(sibling.url, sibling.title, sibling.number, sibling.state, sibling.last_word)
    return Earlier(sibling.url, sibling.title, state=sibling.state)


def _build_outcome(report: ReportView) -> BuildOutcome | None:
    """A finished reproduction, if it bears on the reported failure."""
    if report.reproduction is None or report.reproduction.state != "done":
        return None
    result, family = report.reproduction.result, report.family
    fixes = [fix for fix in result.fixes if family in fix.families]
    if not fixes and not any(build.verdict == "reproduced" for build in result.builds):
        return None
    probe = "A probe kernel was made from the log's facts." if result.probe else None
    verdict = " ".join(filter(None, [probe, result.summary, result.untested]))
    return BuildOutcome(verdict, _proven(fixes[0], result.builds) if fixes else None)


def _proven(fix: Fix, builds: list[Build]) -> ProvenFix:
    names = {build.target: f"{build.name} (emulated)" if build.emulated else build.name for build in builds}
    proven_on, breaks, timed_out = (
        [names.get(target) or target for target in targets] for targets in (fix.proven_on, fix.breaks, fix.timed_out)
    )
    return ProvenFix(fix.title, fix.diff, proven_on, breaks, fix.caveat, timed_out)
