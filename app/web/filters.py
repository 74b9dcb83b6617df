"""Template filters that set values as text. Whatever returns markup escapes its input first."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from urllib.parse import urlsplit

from markupsafe import Markup, escape

from app.trackers.posts.fences import pieces
from worker.model import Reproduction

_CODE = re.compile(r"`([^`\n]+)`")
_FLAG = re.compile(r"(?<!\S)(-[DI] \S{1,20}|(?=\S{0,23}-)\S{1,24})(?!\S)")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
# Code comes first, so that an address inside it is passed over.
_CODE_OR_ADDRESS = re.compile(r"(`[^`\n]+`|https?://(?:[^\s<>`()\"]|\([^\s<>`()\"]*\))+(?<![.,;:!?']))")
_SPANS = (("day", 86400), ("hour", 3600), ("minute", 60))
_DAYS_TOLD_AS_AGO = 30


def inline(text: str) -> Markup:
    """A sentence, with what stands between backticks set as code."""
    parts = enumerate(_CODE.split(text))
    return Markup("").join(_code(part) if place % 2 else part for place, part in parts)


def _code(text: str) -> Markup:
    """Code stays inline, so that punctuation wraps with it. A flag is not parted at its hyphen."""
    parts = enumerate(_FLAG.split(text))
    flag = Markup('<span class="unbroken">{}</span>')
    return Markup("<code>{}</code>").format(Markup("").join(flag.format(p) if place % 2 else p for place, p in parts))


def prose(text: str) -> Markup:
    """Paragraphs, parted by blank lines."""
    return _paragraphs(text, inline)


def written(text: str) -> Markup:
    """A maintainer's prose, in which fenced blocks are code and addresses are links. Never for a stranger's."""
    return Markup("").join(
        Markup("<pre><code>{}</code></pre>").format(piece.text) if piece.fenced else _paragraphs(piece.text, _linked)
        for piece in pieces(text, keep_comments=True)
    )


def _paragraphs(text: str, sentences: Callable[[str], Markup]) -> Markup:
    paragraphs = (part.strip() for part in _BLANK_LINE.split(text))
    return Markup("").join(Markup("<p>{}</p>").format(sentences(part)) for part in paragraphs if part)


def _linked(text: str) -> Markup:
    parts = enumerate(_CODE_OR_ADDRESS.split(text))
    return Markup("").join(link(part) if place % 2 and part[0] != "`" else inline(part) for place, part in parts)


def plain(text: str) -> str:
    """A sentence without its code marks, for places that cannot hold markup."""
    return _CODE.sub(r"\1", text)


def breakable(name: str) -> Markup:
    """A long constant's name that wraps after its underscores."""
    return escape(name).replace("_", Markup("_<wbr>"))


def link(address: str, words: str | None = None) -> Markup:
    """A link to an address that a user gave. Anything but http and https stays text."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return escape(address)
    if parts.scheme not in ("http", "https") or not parts.netloc:
        return escape(address)
    shown = words or address.partition("://")[2]
    return Markup('<a href="{}" rel="nofollow noreferrer ugc">{}</a>').format(address, shown)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: "1 report", "1,200 reports"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def size(number: int) -> str:
    """Bytes in the largest unit that leaves at least one."""
    for unit, factor in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if number >= factor:
            return f"{round(number / factor, 1):g} {unit}"
    return counted(number, "byte")


def ago(moment: datetime, now: datetime | None = None) -> Markup:
    """How long ago something happened, or its date once that says more."""
    moment = moment.astimezone(UTC)
    seconds = ((now or datetime.now(UTC)) - moment).total_seconds()
    if seconds > _DAYS_TOLD_AS_AGO * 86400:
        words = f"on {moment.day} {moment:%b %Y}"
    else:
        spans = (f"{counted(int(seconds // span), unit)} ago" for unit, span in _SPANS if seconds >= span)
        words = next(spans, "just now")
    exact = f"{moment:%Y-%m-%d %H:%M} UTC"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(moment.isoformat("T", "seconds"), exact, words)


def diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    """Each line of a unified diff, line end included, after the CSS class that colours it."""
    for line in re.findall(r"[^\n]*\n|[^\n]+", diff):
        if line.startswith(("--- ", "+++ ", "@@")):
            yield "place", line
        else:
            yield {"+": "added", "-": "removed"}.get(line[0], ""), line


def target_names(ids: Iterable[str], reproduction: Reproduction) -> str:
    """Targets as people know them, emulations marked."""
    names = {build.target: build.name or build.target for build in reproduction.builds}
    emulated = {build.target for build in reproduction.builds if build.emulated}
    return ", ".join(names.get(id, id) + (" (emulated)" if id in emulated else "") for id in ids)


FILTERS = {
    each.__name__: each
    for each in (inline, prose, written, plain, breakable, link, counted, size, ago, diff_lines, target_names)
}
