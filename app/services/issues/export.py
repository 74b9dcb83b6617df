"""An issue as a bug report in Markdown, for an upstream tracker."""

from collections.abc import Iterable, Iterator

from app.classifiers.model import Environment
from app.services.access import Caller
from app.services.context import Context
from app.services.issues import queries
from app.services.issues.excerpt import Excerpt, excerpt
from app.services.issues.queries import IssuePage
from app.services.reports.queries import report_parts
from app.trackers.comment.formats import render
from app.trackers.comment.markup import Block, Bullets, Heading, Listing, Paragraph, Span, clip, prose
from app.trackers.posts.fences import pieces

_LABELS = {
    "driver": "Drivers",
    "driver_version": "Driver versions",
    "device": "Devices",
    "os": "Systems",
    "project": "Projects",
    "version": "Application versions",
}
_LONGEST = 8000
"""Characters in one paragraph or listing."""
_MAX_BYTES = 65_000
"""Below GitHub's limit on an issue's text."""


def issue_as_markdown(ctx: Context, caller: Caller, issue_id: int) -> str:
    """A bug report that is ready to paste."""
    page = queries.get(ctx, caller, issue_id)
    blocks = [
        *_opening(ctx, caller, page),
        *_where(page),
        *_reproduction(ctx, caller, page),
        *_remedies(page),
        *_sources(page),
    ]
    return render(blocks, "markdown", _MAX_BYTES) + "\n"


def _opening(ctx: Context, caller: Caller, page: IssuePage) -> Iterator[Block]:
    issue, sample = page.issue, page.sample
    yield Heading(prose(issue.title), 1)
    finding = sample.findings[0] if sample and sample.findings else None
    if finding and finding.family == issue.family:
        yield from _text(finding.summary)
    elif issue.family in ctx.catalog.families:
        yield from _text(ctx.catalog.families[str(issue.family)].explanation)
    if sample and page.sample_report_id:
        yield from _failure(excerpt(report_parts(ctx, caller, page.sample_report_id), sample), sample.environment)
    if sample and sample.environment.options:
        yield Paragraph((Span("Build options: "), Span(clip(sample.environment.options, 2000), code=True)))
    times = "once" if issue.report_count == 1 else f"{issue.report_count:,} times"
    dates = f"from {issue.first_seen:%Y-%m-%d} to {issue.last_seen:%Y-%m-%d}"
    yield from _text(f"Reported {times}, {dates}. State: {issue.state}.")
    if issue.fix:
        project = issue.project if issue.fixed_in_part == "application" and not issue.fixed_in_name else None
        yield from _text(f"Fixed in {issue.fix}{f' ({project})' if project else ''}.")
    yield from _written(issue.note or "")
    if ctx.settings.public_url and not issue.private:
        link = ctx.settings.link(issue.path)
        yield Paragraph((Span("All reports: "), Span(link, url=link)))


def _failure(found: Excerpt, environment: Environment) -> Iterator[Block]:
    if found.lines:
        yield Listing(clip("\n".join(found.lines), _LONGEST))
    if found.source:
        yield from (*_text(f"Line {found.source[0]} of the kernel:"), Listing(clip(found.source[1], 2000), "c"))
    if environment.status is not None:
        status = f"`{environment.status_name}` ({environment.status})"
        yield from _text(f"`{found.call}` failed with {status}." if found.call else f"The status is {status}.")
    if found.status_line:
        yield Listing(clip(found.status_line, 2000))


def _where(page: IssuePage) -> Iterator[Block]:
    rows = []
    for name, label in _LABELS.items():
        items = [(Span(each.value, code=True), Span(f" ({each.reports:,})")) for each in page.breakdowns[name]]
        if items and page.unknown[name]:
            items.append((Span("unknown"), Span(f" ({page.unknown[name]:,})")))
        if items:
            rows.append((Span(f"{label}: "), *_commas(items)))
    if rows:
        yield from (Heading(prose("Where it happens")), Bullets(tuple(rows)))


def _reproduction(ctx: Context, caller: Caller, page: IssuePage) -> Iterator[Block]:
    if page.reproduction is None or page.reproduction_report_id is None:
        return
    result = page.reproduction.result
    yield Heading(prose("Reproduction"))
    if result.probe:
        yield from _text("This kernel was made from the log alone; it is not the application's.")
    if source := result.reduced or result.probe_source or report_parts(ctx, caller, page.reproduction_report_id).kernel:
        yield Listing(clip(source, _LONGEST), "c")
    if options := result.reduced_options if result.reduced else result.options:
        yield Paragraph((Span("Built with "), Span(options, code=True)))
    verdicts = ((b, f"{b.verdict}. {b.limitation}" if b.limitation else b.verdict) for b in result.builds)
    yield Bullets(tuple(prose(f"`{b.target}`{' (emulated)' * b.emulated}: {verdict}") for b, verdict in verdicts))
    for fix in result.fixes[:3]:
        targets = ", ".join(f"`{target}`" for target in fix.proven_on)
        yield from _text(f"{fix.title}. With this change it builds on {targets}:")
        yield Listing(clip(fix.diff, _LONGEST), "diff")


def _remedies(page: IssuePage) -> Iterator[Block]:
    if page.remedies:
        yield Heading(prose("Remedies"))
    for remedy in page.remedies:
        yield Heading(prose(remedy.title + (f" (worked for {remedy.worked})" if remedy.worked else "")), 3)
        yield from _written(remedy.detail) if remedy.by_maintainer else _text(remedy.detail)
        if remedy.command:
            yield Listing(remedy.command, "sh")


def _sources(page: IssuePage) -> Iterator[Block]:
    """The addresses are set as code, since a link to another tracker's issue leaves a back-link there."""
    urls = dict.fromkeys(filter(None, [page.issue.upstream_url, *(report.source_url for report in page.reports.items)]))
    if urls:
        yield from (Heading(prose("Also reported at")), Bullets(tuple((Span(url, code=True),) for url in urls)))


def _commas(items: Iterable[tuple[Span, ...]]) -> list[Span]:
    return [span for item in items for span in (Span(", "), *item)][1:]


def _text(text: str, separator: str = "\n\n") -> Iterator[Block]:
    return (Paragraph(prose(paragraph, _LONGEST)) for paragraph in text.split(separator))


def _written(text: str) -> Iterator[Block]:
    """A maintainer's text. Each line is a paragraph, so that a list of steps stays one."""
    for piece in pieces(text, keep_comments=True):
        yield from [Listing(piece.text)] if piece.fenced else _text(piece.text, "\n")
