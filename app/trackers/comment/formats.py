"""Renders a comment as Markdown, Jira's wiki markup or plain text, so that its words stay words."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Literal
from urllib.parse import quote

from app.classifiers.text.printable import printable
from app.trackers.comment.markup import Block, Bullets, Folded, Footer, Heading, Listing, Paragraph, Span

Format = Literal["markdown", "jira", "text"]

MAX_BYTES = 30_000
"""Below the smallest limit of any tracker: Jira's 32,767 characters."""
# GitHub's parser stops counting long runs of backticks, and then no fence is longer than what it encloses.
_LONG_RUN = re.compile(r"`{21,}")


def render(blocks: Sequence[Block], format: Format, max_bytes: int = MAX_BYTES) -> str:
    """The comment's text. A block that would take it past `max_bytes` is left out whole, never cut open."""
    writer = {"markdown": _Markdown, "jira": _Jira, "text": _Plain}[format]()
    kept, room = [], max_bytes
    for text in map(writer.block, blocks):
        if text and (size := len(text.encode()) + 2) <= room:
            kept.append(text)
            room -= size
    return "\n\n".join(kept)


def _tidy(spans: Iterable[Span]) -> list[Span]:
    """Spans on one line, with neighbours of a kind joined: two code spans that touch would read as one delimiter."""
    return [
        Span(re.sub(r"\s+", " ", _safe("".join(span.text for span in run))), code, url)
        for (code, url), run in itertools.groupby(
            (span for span in spans if printable(span.text)), lambda span: (span.code, span.url)
        )
    ]


def _safe(text: str) -> str:
    return _LONG_RUN.sub("`" * 20 + "…", printable(text))


def _address(url: str) -> str:
    """An address with nothing in it that could end a link in any format."""
    return quote(url, safe="/:?&=#%+,;~-._", errors="replace")


class _Plain:
    """Plain text, and the layout that the other formats share."""

    bullet = "- "

    def block(self, block: Block) -> str:
        match block:
            case Heading(spans, level):
                return self.heading(self.line(spans), level)
            case Paragraph(spans, lead):
                parts = [self.bold(self.line(lead)) if lead else "", self.line(spans)]
                text = " ".join(filter(None, parts))
                return f" {text}" if text.startswith("/") else text  # Wherever it is posted, it is no command.
            case Bullets(items):
                return "\n".join(self.bullet + self.line(item) for item in items)
            case Listing(text, language):
                return self.listing(_safe(text).strip("\n"), language)
            case Folded(blocks):
                return self.folded("\n\n".join(map(self.block, blocks)))
            case Footer(spans):
                return self.footer(self.line(spans))

    def line(self, spans: Sequence[Span]) -> str:
        return "".join(map(self.span, _tidy(spans))).strip()

    def span(self, span: Span) -> str:
        if span.url:
            return f"{span.text} ({_address(span.url)})"
        return f"`{span.text}`" if span.code else span.text

    def heading(self, text: str, level: int) -> str:
        return self.bold(text)

    def bold(self, text: str) -> str:
        return text

    def listing(self, text: str, language: str) -> str:
        return "\n".join(f"    {line}" for line in text.split("\n"))

    def folded(self, text: str) -> str:
        return ""

    def footer(self, text: str) -> str:
        return f"--\n{text}"


class _Markdown(_Plain):
    """GitHub's and GitLab's Markdown.

    Both find mentions and references after parsing, so a backslash does not stop them; only code does. A word is
    therefore left bare only if it is plainly harmless, and any other is shown as code.
    """

    _WORD = re.compile(r"""([("“'‘]*)(.*?)([)"”'’.,;:!?]*)""")
    _HARMLESS = re.compile(r"(?:-?[^\W_]+(?:[-'’./,][^\W_]+)*\+{0,2}|[·…–—])?…?")
    _LINKED = re.compile(r"(?i:\bwww\.|\bgh-\d|\b[0-9a-f]{7,}\b)|\b[A-Z][A-Z0-9]+-\d")
    _QUICK_ACTION = re.compile(r"^(?=/\w+(?:\s|$))", re.MULTILINE)

    def line(self, spans: Sequence[Span]) -> str:
        safe = [part for span in _tidy(spans) for part in ([span] if span.code or span.url else self._words(span.text))]
        text = "".join(map(self.span, _tidy(safe))).strip()
        return re.sub(r"^(\d+)([.)])(?=\s|$)", r"\1\\\2", text)

    def _words(self, text: str) -> Iterable[Span]:
        for word in re.split(r"( )", text):
            match = self._WORD.fullmatch(word)
            if word == " " or not match or (self._HARMLESS.fullmatch(match[2]) and not self._LINKED.search(word)):
                yield Span(word)
            else:
                yield from (Span(match[1]), Span(match[2], code=True), Span(match[3]))

    def span(self, span: Span) -> str:
        if span.url:
            label = re.sub(r"([\\`*_\[\]<>&~$|!])", r"\\\1", span.text)
            return f"[{label}]({_address(span.url)})"
        if not span.code or not span.text.strip():
            return span.text
        ticks = self._ticks(span.text, 1)
        padding = " " if "`" in span.text else ""
        return f"{ticks}{padding}{span.text}{padding}{ticks}"

    def heading(self, text: str, level: int) -> str:
        return f"{'#' * level} {text}"

    def bold(self, text: str) -> str:
        return f"**{text}**" if text else ""

    def listing(self, text: str, language: str) -> str:
        # GitLab is documented to skip code blocks, but older versions find them with a pattern that a log can fool.
        fence = self._ticks(text, 3)
        return f"{fence}{language}\n{self._QUICK_ACTION.sub(' ', text)}\n{fence}"

    def folded(self, text: str) -> str:
        return f"<details><summary>More</summary>\n\n{text}\n\n</details>"

    def footer(self, text: str) -> str:
        return f"<sub>{text}</sub>"

    @staticmethod
    def _ticks(text: str, least: int) -> str:
        return "`" * max([least, *(len(run) + 1 for run in re.findall(r"`+", text))])


class _Jira(_Plain):
    """Jira's wiki markup, in which `{{monospace}}` protects nothing, so every span is escaped."""

    bullet = "* "
    _ESCAPED = re.compile(r"[\[\]*_+^~|!#?]|(?<![a-z])-|-(?![a-z])|\((?=(?:\w|[/*!?+-].?|on|off|flag\w*)\))")
    # A backslash cannot escape these: itself, macros, entities, HTML, bare links, smileys, a leading "h1." or "bq.".
    _ENTITY = re.compile(r"[\\{}&<>]|[:;](?=[^\s\d])|(?<=^h[1-6])\.|(?<=^bq)\.")

    def span(self, span: Span) -> str:
        marked = self._ENTITY.sub(lambda match: f"\0{ord(match[0])};", span.text.strip())
        text = self._ESCAPED.sub(r"\\\g<0>", marked).replace("\0", "&#")
        if span.url:
            return f"[{text}|{_address(span.url)}]"
        if span.code and text:
            return f"{{{{{text}}}}}"
        return " " * span.text.startswith(" ") + text + " " * (bool(text) and span.text.endswith(" "))

    def bold(self, text: str) -> str:
        return f"*{text}*" if text else ""

    def listing(self, text: str, language: str) -> str:
        # The first such tag would end the block, even in mid-line, and there is no escape for it.
        return "{noformat}\n" + re.sub(r"(?i)\{(?=noformat)", "{ ", text) + "\n{noformat}"

    def footer(self, text: str) -> str:
        return f"----\n{text}"
