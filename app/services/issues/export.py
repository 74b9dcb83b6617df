"""An issue as Markdown for an upstream tracker. Users' text is always inside code, where no markup or mention acts."""

import re
from collections.abc import Iterator

from app.services import writing
from app.services.access import Caller
from app.services.context import Context
from app.services.issues import queries
from app.services.issues.queries import IssuePage
from app.services.reports import queries as reports

_LABELS = {
    "driver": "Drivers",
    "driver_version": "Driver versions",
    "device": "Devices",
    "os": "Systems",
    "project": "Projects",
    "version": "Application versions",
}
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LONGEST_BLOCK = 8000


def issue_as_markdown(ctx: Context, caller: Caller, issue_id: int) -> str:
    """A bug report that is ready to paste."""
    view = queries.get(ctx, caller, issue_id)
    sections = [
        *_opening(ctx, view),
        *_where(view),
        *_reproduction(ctx, caller, view),
        *_remedies(view),
        *_sources(view),
    ]
    return _CONTROLS.sub("", "\n\n".join(sections)) + "\n"


def _opening(ctx: Context, view: IssuePage) -> Iterator[str]:
    issue, sample = view.issue, view.sample
    yield f"# {_prose(issue.title)}"
    finding = sample.findings[0] if sample and sample.findings else None
    if finding and finding.family == issue.family:
        yield _prose(finding.summary)
    elif issue.family in ctx.catalog.families:
        yield _prose(ctx.catalog.families[str(issue.family)].explanation)
    if sample and (evidence := finding.evidence if finding else sample.evidence):
        yield _block("\n".join(line.text for line in evidence))
    if sample and sample.environment.options:
        yield f"Build options: {_code(sample.environment.options[:2000])}"
    times = "once" if issue.report_count == 1 else f"{issue.report_count:,} times"
    yield f"Reported {times}, from {issue.first_seen:%Y-%m-%d} to {issue.last_seen:%Y-%m-%d}. State: {issue.state}."
    if issue.fixed_in:
        yield f"Fixed in {_code(issue.fixed_in)}."
    if issue.note:
        yield from _written(issue.note)
    if ctx.settings.public_url and not issue.private:
        yield f"All reports: {ctx.settings.link(issue.path)}"


def _where(view: IssuePage) -> Iterator[str]:
    rows = [
        f"- {label}: " + ", ".join(f"{_code(count.value)} ({count.reports:,})" for count in view.breakdowns[name])
        for name, label in _LABELS.items()
        if view.breakdowns[name]
    ]
    if rows:
        yield from ("## Where it happens", "\n".join(rows))


def _reproduction(ctx: Context, caller: Caller, view: IssuePage) -> Iterator[str]:
    if view.reproduction is None or view.reproduction_report_id is None:
        return
    result = view.reproduction.result
    yield "## Reproduction"
    if result.probe:
        yield "This kernel was made from the log alone; it is not the application's."
    source = result.reduced or result.probe_source or reports.parts(ctx, caller, view.reproduction_report_id).kernel
    if source:
        yield _block(source, "c")
    if options := result.reduced_options if result.reduced else result.options:
        yield f"Built with {_code(options)}"
    yield "\n".join(f"- {_code(b.target)}{' (emulated)' * b.emulated}: {b.verdict}" for b in result.builds)
    for fix in result.fixes[:3]:
        yield f"{_prose(fix.title)}. With this change it builds on {', '.join(map(_code, fix.proven_on))}:"
        yield _block(fix.diff, "diff")


def _remedies(view: IssuePage) -> Iterator[str]:
    if view.remedies:
        yield "## Remedies"
    for remedy in view.remedies:
        yield f"### {_prose(remedy.title)}" + (f" (worked for {remedy.worked})" if remedy.worked else "")
        if remedy.by_maintainer:
            yield from _written(remedy.detail)
        elif remedy.detail:
            yield _prose(remedy.detail)
        if remedy.command:
            yield _block(remedy.command, "sh")


def _sources(view: IssuePage) -> Iterator[str]:
    """In code, since a bare link to another tracker's issue leaves a back-link there."""
    urls = dict.fromkeys(filter(None, [view.issue.upstream_url, *(report.source_url for report in view.reports.items)]))
    if urls:
        yield from ("## Also reported at", "\n".join(f"- {_code(url)}" for url in urls))


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _code(text: str) -> str:
    text = " ".join(_CONTROLS.sub("", text).split())
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if len(ticks) > 1 else f"`{text}`"


def _block(text: str, language: str = "text") -> str:
    text = _CONTROLS.sub("", text).strip("\n")
    text = text if len(text) <= _LONGEST_BLOCK else f"{text[:_LONGEST_BLOCK]}\n[cut]"
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def _written(text: str) -> Iterator[str]:
    """A maintainer's text. Each line is a paragraph, so that a list of steps stays one."""
    for piece, is_code in writing.pieces(text):
        yield _block(piece) if is_code else _prose(piece.replace("\n", "\n\n"))


def _prose(text: str) -> str:
    """Keep the `code` of our prose, and put into code every other word that Markdown or a tracker would act on."""
    return "\n\n".join(" ".join(_words(paragraph)) for paragraph in re.split(r"\n\s*\n", text) if paragraph.strip())


def _words(paragraph: str) -> Iterator[str]:
    for place, word in enumerate(re.findall(r"(?:`[^`]+`|\S)+", _CONTROLS.sub("", paragraph))):
        outside = re.sub("`[^`]+`", "x", word)
        opens_block = place == 0 and re.match(r"[-+=/]|\d+[.)]", word)
        if opens_block or "``" in word or re.search(r"[`*_<>\[\]\\@#&|~$%]|!\d|://|www\.|GH-\d", outside):
            yield _code(word.replace("`", ""))
        else:
            yield " ".join(word.split())
