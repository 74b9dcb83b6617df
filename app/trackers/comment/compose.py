"""Decides whether there is anything to say about a report, and writes it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from app.classifiers.model import Diagnosis, Evidence, Finding, Remedy
from app.trackers.comment.earlier import Earlier, quiet_link
from app.trackers.comment.markup import Block, Bullets, Folded, Footer, Listing, Paragraph, Span, clip, prose
from app.trackers.model import SIGNATURE
from app.trackers.posts.extract import Paste
from app.trackers.project import Answer, Project

MAX_EARLIER = 5
_NO_LOG = "build-log-missing"
_MAX_DIFF_LINES = 60
_MAX_LINE = 300


@dataclass(frozen=True)
class ProvenFix:
    """A change that made the kernel build."""

    title: str
    diff: str
    proven_on: Sequence[str]
    breaks: Sequence[str] = ()
    caveat: str | None = None
    timed_out: Sequence[str] = ()


@dataclass(frozen=True)
class BuildOutcome:
    """A finished reproduction."""

    verdict: str
    fix: ProvenFix | None = None


@dataclass(frozen=True)
class CommentFacts:
    """All that a comment may draw on."""

    diagnosis: Diagnosis
    paste: Paste = field(default_factory=lambda: Paste(""))
    project: Project = field(default_factory=Project)
    advice: Sequence[Answer] = ()
    """What this site's maintainers have said about the bug."""
    earlier: Sequence[Earlier] = ()
    duplicate_of: Earlier | None = None
    outcome: BuildOutcome | None = None
    report_url: str | None = None
    takes_commands: bool = False


@dataclass(frozen=True)
class Comment:
    """A comment, and the situations that a project may give labels to."""

    blocks: Sequence[Block]
    situations: Sequence[str] = ()


WITHDRAWN = Comment([Paragraph(prose("A maintainer marked cltriage's diagnosis as wrong, so it is withdrawn."))])
OUTDATED = Comment([Paragraph(prose("As the issue now stands, cltriage has nothing to add."))])


def compose(facts: CommentFacts) -> Comment | None:
    """The comment; None unless OpenCL has surely failed and there is something to add."""
    cause = _cause(facts.diagnosis)
    sure = next((finding for finding in facts.diagnosis.findings[:1] if finding.confidence == "high"), None)
    answers = [*facts.project.answers_for(facts.diagnosis, sure), *facts.advice][:3]
    known = _known(facts)
    if cause:
        blocks = _diagnosed(facts, cause, answers, known)
        situations = ["diagnosed", cause.family]
    elif _surely_failed(facts.diagnosis) or facts.duplicate_of:
        requests = list(_requests(facts))
        if not (answers or known or requests):
            return None
        blocks = [*_undiagnosed(facts.diagnosis), *_answers(answers), *requests, *known]
        situations = ["needs-info"] if requests else []
    elif facts.paste.complaint and (requests := list(_requests_for_text(facts.paste))):
        blocks, situations = requests, ["needs-info"]
    else:
        return None
    # A bare status code in common is too little to call two reports duplicates.
    if facts.duplicate_of or (cause and any(report.number for report in facts.earlier)):
        situations.append("duplicate")
    return Comment([*blocks, _footer(facts, cause)], situations)


def _cause(diagnosis: Diagnosis) -> Finding | None:
    """The root cause, if it may be said in public."""
    first = diagnosis.findings[0] if diagnosis.findings else None
    return first if first and first.confidence == "high" and first.family != _NO_LOG else None


def _surely_failed(diagnosis: Diagnosis) -> bool:
    """A guess from prose is not enough; an error that OpenCL itself returned or printed is."""
    diagnosis = diagnosis.without_guess()
    if diagnosis.tentative or diagnosis.outcome != "diagnosed":
        return diagnosis.outcome == "unrecognized" and not diagnosis.tentative
    return diagnosis.findings[0].confidence == "high" or diagnosis.environment.status is not None


def _diagnosed(facts: CommentFacts, cause: Finding, answers: list[Answer], known: list[Block]) -> list[Block]:
    """The project's answer or a proven fix is the fix. Without one, the reporter and the developer get a step each."""
    solved = answers or (facts.outcome and facts.outcome.fix)
    firsts = {remedy.audience: remedy for remedy in reversed(cause.remedies)}
    if cause.fault == "driver" and "user" in firsts:
        firsts.pop("developer", None)  # The application's developers are not the ones who can mend it.
    shown = [] if solved else [remedy for remedy in cause.remedies if remedy in firsts.values()]
    more = [block for remedy in cause.remedies[:4] if remedy not in shown for block in _remedy(remedy)]
    more += [Paragraph(prose(note)) for note in facts.diagnosis.notes[:2]]
    others = [finding for finding in facts.diagnosis.findings[1:] if finding.confidence == "high"][:2]
    return [
        Paragraph(prose(f"{cause.summary} {cause.blame}", 1200), lead=(Span("Cause:"),)),
        *_quote(cause.evidence),
        *_answers(answers),
        *(block for remedy in shown for block in _remedy(remedy)),
        *_build_outcome(facts.outcome),
        *(Paragraph(prose(finding.summary, 400), lead=(Span("Also:"),)) for finding in others),
        *known,
        *([Folded(tuple(more))] if more else []),
    ]


def _undiagnosed(diagnosis: Diagnosis) -> Iterator[Block]:
    first = diagnosis.findings[0] if diagnosis.findings else None
    if first and first.family == _NO_LOG:
        yield Paragraph(prose(first.summary))
    elif _surely_failed(diagnosis):
        name = diagnosis.environment.status_name
        yield Paragraph(prose(f"OpenCL failed{f' with `{name}`' if name else ''}, for a cause that is not clear yet."))
        yield from _quote(first.evidence if first else diagnosis.evidence)


def _quote(evidence: list[Evidence]) -> Iterator[Block]:
    if evidence:
        yield Listing(clip(evidence[0].text.strip(), _MAX_LINE))


def _step(title: str, detail: str, command: str | None, *after: Span) -> Iterator[Block]:
    heading = title if title.endswith((".", "?", "!", ":")) else f"{title}."
    yield Paragraph((*prose(detail), *after), lead=prose(heading, 200))
    if command and len(command) <= 2000:  # Half a command is worse than none.
        yield Listing(command)


def _remedy(remedy: Remedy) -> Iterator[Block]:
    prefix = "For the developers: " if remedy.audience == "developer" else ""
    # As code, since a link would leave a mention on a thread of another project.
    source = (Span(" Reported to work in "), Span(remedy.sources[0], code=True), Span(".")) if remedy.sources else ()
    return _step(prefix + remedy.title, remedy.detail, remedy.command, *source)


def _answers(answers: list[Answer]) -> Iterator[Block]:
    for answer in answers:
        link = (Span(" See "), quiet_link(answer.link), Span(".")) if answer.link else ()
        yield from _step(f"From the maintainers: {answer.title}", answer.detail, answer.command, *link)


def _requests(facts: CommentFacts) -> Iterator[Block]:
    steps = facts.project.next_steps(facts.diagnosis)[:2]
    yield from _requests_for_text(facts.paste)
    for step in steps:
        yield from _step(step.title, step.detail, step.command)
    if steps and facts.takes_commands:
        yield Paragraph(prose("Add it to the description or in a new comment, and this comment will be updated."))


def _requests_for_text(paste: Paste) -> Iterator[Block]:
    if paste.unread:
        name = Span(clip(paste.unread[0], 100), code=True)
        advice = Span(" could not be read. Copy the lines around the OpenCL error into a code block.")
        yield Paragraph((Span("The attachment "), name, advice), lead=prose("Please paste the log as text."))
    elif paste.screenshot:
        advice = Span("A screenshot cannot be read or searched. Copy the whole OpenCL error into a code block.")
        yield Paragraph((advice,), lead=prose("Please paste the error as text."))


def _known(facts: CommentFacts) -> list[Block]:
    blocks: list[Block] = []
    marked = facts.duplicate_of
    if marked:
        blocks.append(Paragraph(_earlier(marked), lead=prose("A maintainer marked this as a duplicate of")))
    if others := [report for report in facts.earlier if not marked or report.url != marked.url][:MAX_EARLIER]:
        same = "bug" if _cause(facts.diagnosis) else "error"
        blocks += [Paragraph(lead=prose(f"Earlier reports of the same {same}:")), Bullets(tuple(map(_earlier, others)))]
    return blocks


def _earlier(report: Earlier) -> tuple[Span, ...]:
    title = f" {clip(report.title, 100)}" if report.title else ""
    state = f" ({report.state})" if report.state else ""
    ending = prose(f": “{report.last_word}”") if report.last_word else ()
    return (report.link(), Span(title + state), *ending)


def _build_outcome(outcome: BuildOutcome | None) -> Iterator[Block]:
    if outcome is None:
        return
    yield Paragraph(prose(outcome.verdict), lead=(Span("Test builds:"),))
    if fix := outcome.fix:
        proof = f"With it the kernel builds on {', '.join(fix.proven_on)}"
        proof += f", but no longer on {', '.join(fix.breaks)}." if fix.breaks else "."
        proof += f" On {', '.join(fix.timed_out)} the build ran out of time." if fix.timed_out else ""
        proof += f" That shows that it compiles, not that it computes the same. {fix.caveat or ''}"
        yield from _step(f"Proven fix: {fix.title}", proof, None)
        lines = fix.diff.rstrip("\n").split("\n")
        shown = [clip(line, _MAX_LINE) for line in lines[:_MAX_DIFF_LINES]]
        yield Listing("\n".join(shown), "diff")
        if shown != lines:
            yield Paragraph(prose("The diff is cut short here; the full report has all of it."))


def _footer(facts: CommentFacts, cause: Finding | None) -> Footer:
    """Names the family and the fingerprint, by which a project writes its answers and the Action finds reports."""
    spans = [Span(SIGNATURE)]
    if facts.report_url:
        spans += [Span(" · "), Span("full report", url=facts.report_url)]
    for name in filter(None, [cause.family if cause else None, facts.diagnosis.fingerprint]):
        spans += [Span(" · "), Span(name, code=True)]
    if facts.takes_commands:
        spans += prose(" · Maintainers can reply `/cltriage wrong` or `/cltriage quiet`.")
    if facts.project.problem:
        spans += [
            Span(" · This project's settings were ignored: "),
            Span(clip(facts.project.problem, 300), code=True),
        ]
    return Footer(tuple(spans))
