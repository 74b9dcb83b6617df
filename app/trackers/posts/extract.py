"""Reads one report out of an issue: its reporter's posts, their attached logs, and the kernel among them."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.classifiers import MAX_KERNEL_BYTES
from app.classifiers.text.kernel_source import split_kernel
from app.trackers.model import MARKER, SIGNATURE, Post, Thread, Tracker
from app.trackers.posts.attachments import fetch_attachments
from app.trackers.posts.fences import Piece, pieces

_MAX_POSTS_BYTES = 2 << 20
_MAX_QUOTES = 10
_QUOTE = re.compile(r"(?:^ {0,3}>.*\n?)+", re.MULTILINE)
_COMPILER_OUTPUT = re.compile(r"^[^\n;]{0,300}\d[:)]:? (?:fatal )?(?:error|warning)\b|^(?:error|warning): ", re.M)
_HOST_CODE = re.compile(r"\bclCreate\w+\(|\bcl::\w|^\s*(?:import|from) \w|\bint main\s*\(|^(?:@@|diff) ", re.M)
_HEADING = re.compile(r"^#{1,6} +(.*)$", re.MULTILINE)
_OPTIONS_LABEL = re.compile(r"\b(?:build|compiler?|clBuildProgram) (?:options|flags)\b", re.IGNORECASE)
_HOST_OPTIONS = re.compile(r"(?:^|\s)(?:--|-DCMAKE_|-G\b|-O\d|-std=|-march=|-D\w+=(?:ON|OFF)\b)")
_IMAGE = re.compile(r"!\[[^\]\n]{0,200}\]\(|<img\s", re.IGNORECASE)
_SUBJECT = r"\b(?:opencl|clBuildProgram|clinfo)\b"
_TROUBLE = r"\b(?:error|fail(?:s|ed|ure|ing)?|crash(?:es|ed)?|(?:not|n[o'’]t|cannot) (?:build|compile))\b"
_COMPLAINT = re.compile(rf"{_SUBJECT}[^.\n]{{0,40}}{_TROUBLE}|{_TROUBLE}[^.\n]{{0,40}}{_SUBJECT}", re.IGNORECASE)
_NO_COMPLAINT = re.compile(
    r"\A\W*(?:add|allow|show|support|improve|rfc)\b|\b(?:feature|enhancement|proposal|would be (?:nice|great))\b"
    r"|\b(?:no|without|any) (?:opencl )?errors?\b|\bopencl (?:works|is fine)\b",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    r"\W*(?:(?:feat(?:ure)?|enhancement|proposal|suggestion|rfc|rfe|docs?|documentation|refactor)\**(?:[:\]]|\(.*\):)"
    r"|(?:is your )?feature request\b|it would be (?:nice|great|good|useful|helpful) to\b)",
    re.IGNORECASE,
)
_WISH = re.compile(r"(?:please )?(?:add|allow|improve|document|refactor|clean ?up|rename) ", re.IGNORECASE)
_OUTCOME = r"\b(?:fail(?:s|ed|ing)?|crash(?:es|ed)?|gives|throws|raises|returns|broken|not|cannot)\b|n['’]t\b|:"


@dataclass(frozen=True)
class Paste:
    """All that the reporter has given."""

    text: str
    kernel: str | None = None
    options: str | None = None
    complaint: bool = False
    """The reporter says in words that OpenCL fails."""
    screenshot: bool = False
    """There is a picture, and no block that may be a log, and no attached file."""
    unread: tuple[str, ...] = ()
    """The names of attached files that could not be read."""


def reporter_posts(thread: Thread) -> list[str]:
    """The description and the reporter's comments, up to a size that any diagnosis takes."""
    reporter, posts, room = thread.opening.author, [], _MAX_POSTS_BYTES
    own = [post for post in thread.comments if reporter and post.author == reporter and not post.internal]
    for post in (thread.opening, *own):
        size = len(post.text.encode(errors="replace"))
        if size <= room and not post.text.startswith(MARKER):
            posts.append(post.text if post is thread.opening else _without_quotes(post, thread))
            room -= size
    return posts


def digest(thread: Thread) -> str:
    """Changes whenever `read_paste` could give something else."""
    return hashlib.sha256(json.dumps([thread.title, *reporter_posts(thread)]).encode()).hexdigest()


def read_paste(thread: Thread, tracker: Tracker | None, *, will_retry: bool = False) -> Paste:
    """The issue as one paste. With a tracker, attached files are fetched too."""
    opening, *later = [list(pieces(post)) for post in reporter_posts(thread)] or [[]]
    parts = [*opening, *(piece for post in later for piece in post)]
    words = "\n".join([thread.title, *(piece.text for piece in parts if not piece.fenced)])
    files, unread = fetch_attachments(tracker, thread.ref, words, will_retry=will_retry) if tracker else ([], [])
    parts += [Piece(text, fenced=True) for text in files]
    # The kernel stays out of the text: what its comments and strings say is not something that happened.
    kernel, parts = _without_kernel(parts)
    request = _is_request(thread.title, "\n".join(piece.text for piece in opening if not piece.fenced))
    told = [piece for place, piece in enumerate(parts) if piece.fenced or not request or place >= len(opening)]
    texts = [piece.text for piece in told if piece.text.strip()]
    return Paste(
        text="\n\n".join(texts if request else [*texts, thread.title]),
        kernel=kernel,
        options=_options(parts),
        complaint=bool(_COMPLAINT.search(words)) and not (request or _NO_COMPLAINT.search(words)),
        screenshot=bool(_IMAGE.search(words)) and not files and not any(map(_may_be_log, parts)),
        unread=tuple(unread),
    )


def _without_quotes(post: Post, thread: Thread) -> str:
    """A comment without its quotes of the bot or of earlier comments by others. A log may be set as a quote too."""
    if not _QUOTE.search(post.text):
        return post.text
    earlier = thread.comments[: thread.comments.index(post)][-_MAX_QUOTES:]
    # The bot repeats the reporter's own lines and is edited later, so its words are known by its signature alone.
    said = _squeezed(" ".join(p.text for p in earlier if p.author != post.author and not p.text.startswith(MARKER)))

    def unless_repeated(quote: re.Match[str]) -> str:
        words = _squeezed(quote[0])
        return "" if SIGNATURE in words or MARKER in words or words in said else quote[0]

    return _QUOTE.sub(unless_repeated, post.text, count=_MAX_QUOTES)


def _squeezed(text: str) -> str:
    return " ".join(text.replace(">", " ").split())


def _is_request(title: str, opening: str) -> bool:
    """Whether the issue asks for a change. Its sentences may then name errors that nobody has had."""
    if _COMPILER_OUTPUT.search(opening):
        return False
    wish = _WISH.match(title) and not re.search(_OUTCOME, title, re.IGNORECASE)
    return bool(wish or _REQUEST.match(title) or _REQUEST.match(opening.lstrip()[:200]))


def _may_be_log(piece: Piece) -> bool:
    """Issue forms fence short fields too, such as a version."""
    return piece.fenced and (piece.text.strip().count("\n") > 1 or bool(re.search(_TROUBLE, piece.text, re.IGNORECASE)))


def _fields(parts: list[Piece]) -> Iterator[tuple[str, str]]:
    """An issue form's labels and values. A value is the prose under a heading, or the block that follows it."""
    waiting = None
    for piece in parts:
        if piece.fenced and waiting:
            yield waiting, piece.text
        waiting = None
        sections = [] if piece.fenced else _HEADING.split(piece.text)[1:]
        for label, value in zip(sections[::2], sections[1::2], strict=True):
            waiting = None if value.strip() else label
            if value.strip():
                yield label, value.strip()


def _without_kernel(parts: list[Piece]) -> tuple[str | None, list[Piece]]:
    """The latest kernel, and the pieces without it. One in a block is preferred to one among prose."""
    for place, piece in sorted(enumerate(parts), key=lambda item: (item[1].fenced, item[0]), reverse=True):
        found = split_kernel(piece.text)
        if found is None or len(found.kernel.encode(errors="replace")) > MAX_KERNEL_BYTES:
            continue
        # A block of a log or of a host program may show a kernel, but is not one.
        if not (piece.fenced and (_COMPILER_OUTPUT.search(found.rest) or _HOST_CODE.search(piece.text))):
            return found.kernel.rstrip("\r\n"), [*parts[:place], Piece(found.rest, piece.fenced), *parts[place + 1 :]]
    return None, parts


def _options(parts: list[Piece]) -> str | None:
    """The kernel's build options, where a form asks for them. Many forms mean CMake's by the same words."""
    values = [" ".join(value.strip("` \n").split()) for label, value in _fields(parts) if _OPTIONS_LABEL.search(label)]
    usable = (value for value in reversed(values) if value.startswith("-") and len(value) <= 2000)
    return next((value for value in usable if not _HOST_OPTIONS.search(value)), None)
