"""`/cltriage` commands. They are read from the whole thread each time, so late or repeated events change nothing."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cache, partial

from app.trackers.model import MARKER, Thread, Tracker
from app.trackers.posts.fences import pieces

_COMMAND = re.compile(
    r"^ {0,3}/cltriage[ \t]+(?:(retry|not-duplicate|wrong|quiet)|duplicate[ \t]+(?:of[ \t]+)?#?(\d{1,9}))(?![\w-])",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Command:
    """One command, given in the comment with this id."""

    comment_id: int
    verb: str
    number: int | None
    by: str

    @property
    def key(self) -> str:
        """Names the command, so that what it does to the database is done once."""
        return f"{self.comment_id}:{self.verb}:{self.number or ''}"


@dataclass(frozen=True)
class CommandState:
    """What an issue's commands come to, taken in order."""

    commands: tuple[Command, ...] = ()
    quiet: bool = False
    wrong: bool = False
    duplicate_of: int | None = None
    not_duplicate: bool = False

    def after(self, command: Command) -> CommandState:
        """This state after one more command."""
        state = replace(self, commands=(*self.commands, command))
        match command.verb:
            case "retry":
                return replace(state, quiet=False, wrong=False)
            case "quiet":
                return replace(state, quiet=True)
            case "wrong":
                return replace(state, wrong=True)
            case _:
                return replace(state, duplicate_of=command.number, not_duplicate=command.number is None)


def holds_command(text: str) -> bool:
    """Whether a comment gives a command, whoever wrote it."""
    return bool(_parse(text))


def read_commands(tracker: Tracker, thread: Thread) -> CommandState:
    """What the commands of people with write access come to."""
    may_write = cache(partial(tracker.may_write, thread.ref))
    state = CommandState()
    for post in thread.comments:
        if post.author is None or post.author.bot or post.text.startswith(MARKER):
            continue
        for verb, number in _parse(post.text):
            if number not in (0, thread.ref.number) and may_write(post.author):
                state = state.after(Command(post.id, verb, number, post.author.login))
    return state


def _parse(text: str) -> list[tuple[str, int | None]]:
    """A command begins a line of prose: one in a quote or a code block is only being talked about."""
    return [
        (verb.lower(), None) if verb else ("duplicate", int(number))
        for piece in pieces(text)
        if not piece.fenced
        for verb, number in _COMMAND.findall(piece.text)[:10]
    ]
