"""GitLab's webhook deliveries."""

import base64
import hmac
from collections.abc import Mapping
from typing import Any

from app.trackers import payloads
from app.trackers.errors import BadSignature
from app.trackers.model import MARKER, Event, IssueRef
from app.trackers.payloads import optional
from app.trackers.posts.commands import holds_command

_SIGNING_PREFIX = "whsec_"


def receive(headers: Mapping[str, str], body: bytes, secret: str) -> Event | None:
    """Check a delivery's token or signature, then parse it. None for an event that the bot has no use for."""
    if not (_signed(headers, body, secret) or _same(headers.get("x-gitlab-token", ""), secret)):
        raise BadSignature("The token does not match. The webhook and cltriage have different secrets.")
    payload = payloads.load(body)
    kind = optional(payload, "object_kind", str)
    if kind == "issue":
        invites, number = _issue_invites(payload), "object_attributes.iid"
    elif kind == "note" and optional(payload, "object_attributes.noteable_type", str) == "Issue":
        invites, number = _note_invites(payload), "issue.iid"
    else:
        return None
    if invites is None:
        return None
    ref = IssueRef(
        "gitlab",
        payloads.identifier(payload, "project.id"),
        payloads.repository_name(payload, "project.path_with_namespace"),
        payloads.identifier(payload, number),
    )
    delivery = payloads.delivery_id(headers.get("idempotency-key") or headers.get("webhook-id"), body)
    return Event(delivery, kind, ref, invites)


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def _signed(headers: Mapping[str, str], body: bytes, secret: str) -> bool:
    if not secret.startswith(_SIGNING_PREFIX):
        return False
    try:
        key = base64.b64decode(secret.removeprefix(_SIGNING_PREFIX))
    except ValueError:
        return False
    signed = f"{headers.get('webhook-id', '')}.{headers.get('webhook-timestamp', '')}.".encode() + body
    expected = f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}"
    return any(_same(signature, expected) for signature in headers.get("webhook-signature", "").split())


def _issue_invites(payload: dict[str, Any]) -> bool | None:
    action = optional(payload, "object_attributes.action", str)
    changed = set(optional(payload, "changes", dict) or ())
    if action in ("open", "reopen") or (action == "update" and changed & {"title", "description"}):
        return True
    return False if action == "close" or changed & {"confidential", "discussion_locked"} else None


def _note_invites(payload: dict[str, Any]) -> bool | None:
    text = optional(payload, "object_attributes.note", str) or ""
    if text.startswith(MARKER) or optional(payload, "object_attributes.system", bool):
        return None
    by_reporter = optional(payload, "object_attributes.author_id", int) == optional(payload, "issue.author_id", int)
    if by_reporter and not optional(payload, "object_attributes.internal", bool):
        return True
    return False if holds_command(text) else None
