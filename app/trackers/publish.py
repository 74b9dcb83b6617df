"""Keeps one comment on an issue. Each step may be repeated, so a failure at any point is mended by running again."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence

from app.trackers.comment.compose import OUTDATED, WITHDRAWN, Comment
from app.trackers.comment.formats import render
from app.trackers.errors import TrackerError, Unavailable
from app.trackers.model import MARKER, Post, Thread, Tracker
from app.trackers.posts.commands import CommandState
from app.trackers.project import Project

log = logging.getLogger(__name__)
_LABELLED = re.compile(rf"{MARKER} labels=([a-z0-9,-]+) -->")


def own_comments(tracker: Tracker, thread: Thread) -> list[Post]:
    """The bot's comments. Anyone can type the marker, so the author has to be the bot as well."""
    return [
        post for post in thread.comments if post.text.startswith(MARKER) and post.author and tracker.is_me(post.author)
    ]


def wanted_body(
    comment: Comment | None, thread: Thread, state: CommandState, project: Project, *, commented: bool, invited: bool
) -> str | None:
    """What the bot's comment should now say; None to leave the issue as it is."""
    if state.wrong:
        comment = WITHDRAWN if commented else None
    elif state.quiet:
        comment = None
    elif commented:
        comment = comment or OUTDATED
    elif thread.locked or not (state.commands or (invited and not thread.closed_as)):
        comment = None
    return marked(comment, project) if comment else None


def marked(comment: Comment, project: Project) -> str:
    """A comment's text. Its marker records the labels set, so the bot neither removes others nor fights a person."""
    labelled = ",".join(situation for situation in comment.situations if situation in project.labels)
    return f"{MARKER}{f' labels={labelled}' if labelled else ''} -->\n\n{render(comment.blocks, 'markdown')}"


def publish(tracker: Tracker, thread: Thread, own: Sequence[Post], body: str, project: Project) -> int:
    """Make the issue show `body` in exactly one comment, with its labels. Return the comment's id."""
    _relabel(tracker, thread, _labels(own[0].text if own else "", project), _labels(body, project))
    if not own:
        return tracker.add_comment(thread.ref, body)
    if own[0].text.replace("\r", "").strip() != body:
        tracker.edit_comment(thread.ref, own[0].id, body)
    for extra in own[1:]:
        tracker.delete_comment(thread.ref, extra.id)
    return own[0].id


def _labels(body: str, project: Project) -> set[str]:
    match = _LABELLED.match(body)
    return {project.labels[name] for name in match[1].split(",") if name in project.labels} if match else set()


def _relabel(tracker: Tracker, thread: Thread, before: set[str], after: set[str]) -> None:
    if before == after:
        return
    try:
        tracker.change_labels(thread.ref, sorted(after - before), sorted(before - after))
    except Unavailable:
        raise
    except TrackerError as error:
        # An account may be allowed to comment but not to label, and the comment matters more.
        log.warning("Labels were not set on %s#%s: %s", thread.ref.repository, thread.ref.number, error)
