"""Reads one report out of an issue: its reporter's posts, their attached logs, and the kernel among them."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from app.classifiers import MAX_KERNEL_BYTES
from app.trackers.attachments import fetch_attachments
from app.trackers.fences import Piece, pieces
from app.trackers.model import MARKER, Thread, Tracker

_MAX_POSTS_BYTES = 2 << 20
_KERNEL = re.compile(r"\b(?:__)?kernel\s+(?:__attribute__[^\n]{0,200}\s+)?void\s+\w+\s*\([^;{]{0,2000}\{")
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


@dataclass(frozen=True)
class Paste:
    """All that the reporter has given."""

    text: str
    kernel: str | None = None
    options: str | None = None
    complaint: bool = False
    """The reporter says in words that OpenCL fails."""
    screenshot: bool = False
    """There is a picture, and no block of text or attached file."""
    unread: tuple[str, ...] = ()
    """The names of attached files that could not be read."""


def reporter_posts(thread: Thread) -> list[str]:
    """The description and the reporter's comments, up to a size that any diagnosis takes."""
    reporter, posts, room = thread.opening.author, [], _MAX_POSTS_BYTES
    own = [post for post in thread.comments if reporter and post.author == reporter and not post.internal]
    for post in (thread.opening, *own):
        size = len(post.text.encode(errors="replace"))
        if size <= room and not post.text.startswith(MARKER):
            posts.append(post.text)
            room -= size
    return posts


def digest(thread: Thread) -> str:
    """Changes whenever `read_paste` could give something else."""
    return hashlib.sha256(json.dumps([thread.title, *reporter_posts(thread)]).encode()).hexdigest()


def read_paste(thread: Thread, tracker: Tracker | None, *, patient: bool = False) -> Paste:
    """The issue as one paste. With a tracker, attached files are fetched too."""
    parts = [_visible(piece) for post in reporter_posts(thread) for piece in pieces(post)]
    words = "\n".join([thread.title, *(piece.text for piece in parts if not piece.fenced)])
    files, unread = fetch_attachments(tracker, thread.ref, words, patient=patient) if tracker else ([], [])
    parts += [Piece(text, fenced=True) for text in files]
    kernel = next((source for source in reversed(list(_sources(parts))) if _is_kernel(source)), None)
    # The kernel stays out of the text: what its comments and strings say is not something that happened.
    texts = [piece.text for piece in parts if piece.text.strip() and not (piece.fenced and piece.text == kernel)]
    return Paste(
        text="\n\n".join([*texts, thread.title]),
        kernel=kernel,
        options=_options(parts),
        complaint=bool(_COMPLAINT.search(words)) and not _NO_COMPLAINT.search(words),
        screenshot=bool(_IMAGE.search(words)) and not any(piece.fenced and piece.text.strip() for piece in parts),
        unread=tuple(unread),
    )


def _visible(piece: Piece) -> Piece:
    """Prose without its HTML comments, where issue templates keep their example logs."""
    if piece.fenced:
        return piece
    first, *rest = piece.text.split("<!--")
    return Piece(first + "".join(part.partition("-->")[2] if "-->" in part else part for part in rest), fenced=False)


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


def _sources(parts: list[Piece]) -> Iterator[str]:
    """Where a kernel may be, the likeliest last."""
    yield from (value for label, value in _fields(parts) if "kernel" in label.lower())
    yield from (piece.text for piece in parts if piece.fenced)


def _is_kernel(source: str) -> bool:
    if len(source.encode(errors="replace")) > MAX_KERNEL_BYTES or not _KERNEL.search(source):
        return False
    return not _COMPILER_OUTPUT.search(source) and not _HOST_CODE.search(source)


def _options(parts: list[Piece]) -> str | None:
    """The kernel's build options, where a form asks for them. Many forms mean CMake's by the same words."""
    values = [" ".join(value.strip("` \n").split()) for label, value in _fields(parts) if _OPTIONS_LABEL.search(label)]
    usable = (value for value in reversed(values) if value.startswith("-") and len(value) <= 2000)
    return next((value for value in usable if not _HOST_OPTIONS.search(value)), None)
