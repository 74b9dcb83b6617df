"""GitHub's webhook deliveries."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from gidgethub import ValidationFailure, sansio

from app.trackers import payloads
from app.trackers.errors import BadSignature
from app.trackers.model import MARKER, Event, IssueRef
from app.trackers.payloads import optional
from app.trackers.posts.commands import holds_command

_INVITING = {"opened", "edited", "reopened", "unlocked"}
_REMOVING = {"deleted", "transferred"}


def receive(headers: Mapping[str, str], body: bytes, secret: str) -> Event | None:
    """Check a delivery's signature, then parse it. None for an event that the bot has no use for."""
    signature = headers.get("x-hub-signature-256", "")
    if not (signature.startswith("sha256=") and signature.isascii()):
        raise BadSignature("The delivery has no X-Hub-Signature-256. Give the webhook a secret.")
    try:
        sansio.validate_event(body, signature=signature, secret=secret)
    except ValidationFailure:
        raise BadSignature("The signature does not match. The webhook and cltriage have different secrets.") from None
    if body.startswith(b"payload="):
        payload = payloads.load(parse_qs(body.decode(errors="replace")).get("payload", [""])[0])
    else:
        payload = payloads.load(body)
    delivery = payloads.delivery_id(headers.get("x-github-delivery"), body)
    return parse(headers.get("x-github-event", ""), payload, delivery)


def parse(name: str, payload: dict[str, Any], delivery: str) -> Event | None:
    """The event in a payload that is known to be GitHub's."""
    if name not in ("issues", "issue_comment") or "pull_request" in (optional(payload, "issue", dict) or {}):
        return None
    action = optional(payload, "action", str) or ""
    invites = _issue_invites(action, payload) if name == "issues" else _comment_invites(action, payload)
    if invites is None:
        return None
    ref = IssueRef(
        "github",
        payloads.identifier(payload, "repository.id"),
        payloads.repository_name(payload, "repository.full_name"),
        payloads.identifier(payload, "issue.number"),
        private=optional(payload, "repository.private", bool) is not False,
        installation=payloads.identifier(payload, "installation.id") if payload.get("installation") else None,
    )
    return Event(delivery, f"{name}.{action}", ref, invites, removed=name == "issues" and action in _REMOVING)


def _issue_invites(action: str, payload: dict[str, Any]) -> bool | None:
    if action in _INVITING:
        return optional(payload, "sender.type", str) != "Bot"
    return False if action == "closed" or action in _REMOVING else None


def _comment_invites(action: str, payload: dict[str, Any]) -> bool | None:
    text = optional(payload, "comment.body", str) or ""
    if action not in ("created", "edited", "deleted") or text.startswith(MARKER):
        return None
    if "Bot" in (optional(payload, "sender.type", str), optional(payload, "comment.user.type", str)):
        return None
    if optional(payload, "comment.user.id", int) == optional(payload, "issue.user.id", int):
        return action != "deleted"
    return False if holds_command(text) or action == "edited" else None
