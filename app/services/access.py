"""Who is asking, what each role may do, and which reports and issues it may open."""

import hashlib
import hmac
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import Connection

from app.services.context import Context
from app.services.errors import Conflict, Forbidden, NotFound, Unauthenticated
from app.store import issues, reports
from app.store.records import IssueRecord, ReportRecord

Role = Literal["anonymous", "submit", "maintain"]
Origin = Literal["anonymous", "token", "tracker", "operator"]
NO_REPORT = "There is no such report. It may have been deleted."


@dataclass(frozen=True, slots=True)
class Caller:
    """Who is asking. `Caller(client=address)` is a stranger; `tokens.authenticate` makes a token's caller."""

    role: Role = "anonymous"
    name: str | None = None
    """The token's name or the tracker's user, as an issue's history shows it."""
    origin: Origin = "anonymous"
    """Recorded on each report. A bot quotes only reports whose origin is not anonymous."""
    client: str | None = None
    """The network address. It is never stored as it is."""
    edit_token: str | None = field(default=None, repr=False)
    """The edit token that came with the request, if one did."""
    browser: str | None = field(default=None, repr=False)
    """A random id that tells this reader's feedback from that of others at the same address."""
    follows_merges: bool = True
    """Whether a merged issue's number stands for the issue that it went into. A page's form means only its own."""
    spend: Callable[[int], None] | None = field(default=None, repr=False, compare=False)
    """Counts bytes that are about to be stored against this caller's budget, and raises once it is used up."""

    @classmethod
    def tracker(cls, name: str = "bot") -> "Caller":
        """The bot, acting for itself or for a tracker's user whose rights it has checked."""
        return cls("maintain", name, "tracker")

    @classmethod
    def operator(cls) -> "Caller":
        """Whoever runs commands on the server, and so holds the database anyway."""
        return cls("maintain", "operator", "operator")

    @property
    def maintains(self) -> bool:
        """Whether the caller curates issues and sees private reports."""
        return self.role == "maintain"

    @property
    def signed_in(self) -> bool:
        """Whether the caller has any role."""
        return self.role != "anonymous"

    @property
    def owner(self) -> str | None:
        """Whose reports this caller's are. A new token with a revoked token's name takes over its reports."""
        if self.origin == "token":
            return f"token:{self.name}"
        return None if self.origin == "anonymous" else self.origin


ANONYMOUS = Caller()


def require_reader(ctx: Context, caller: Caller) -> None:
    """Refuse strangers on a closed site."""
    if ctx.settings.closed and not caller.signed_in:
        raise Unauthenticated("This site is closed to anonymous readers. Sign in with a token.")


def require_token(caller: Caller) -> None:
    """Refuse callers without a role."""
    if not caller.signed_in:
        raise Unauthenticated("This needs a token.")


def require_maintainer(caller: Caller) -> None:
    """Refuse all but maintainers."""
    if not caller.signed_in:
        raise Unauthenticated("This needs a maintainer's token.")
    if not caller.maintains:
        raise Forbidden("This needs a maintainer's token; yours may only submit.")


def digest(secret: str) -> str:
    """What is stored in place of a token. Tokens are random, so a fast hash without salt is enough."""
    return hashlib.sha256(secret.encode("utf-8", "surrogatepass")).hexdigest()


def pseudonym(ctx: Context, caller: Caller) -> str:
    """Tells one caller from another, for votes and for fairness, without revealing a network address."""
    who = f"{caller.origin}:{caller.name if caller.signed_in else caller.client}"
    return hmac.digest(ctx.secret, who.encode("utf-8", "surrogatepass"), "sha256")[:12].hex()


def may_edit(caller: Caller, report: ReportRecord) -> bool:
    """Whether the caller is the report's submitter or a maintainer."""
    if caller.maintains or (caller.owner is not None and caller.owner == report.owner):
        return True
    return caller.edit_token is not None and hmac.compare_digest(digest(caller.edit_token.strip()), report.edit_hash)


def find_report(connection: Connection, report_id: str) -> ReportRecord:
    """Any report: its id is unguessable, so knowing it is the right to read it."""
    found = reports.get(connection, report_id)
    if found is None:
        raise NotFound(NO_REPORT)
    return found


def find_editable_report(connection: Connection, caller: Caller, report_id: str) -> ReportRecord:
    """A report that the caller may change or delete."""
    found = find_report(connection, report_id)
    if may_edit(caller, found):
        return found
    if caller.signed_in or caller.edit_token:
        raise Forbidden("Only the report's submitter, with its edit token, or a maintainer may change it.")
    raise Unauthenticated("Changing a report needs the edit token that came with it, or a maintainer's token.")


def find_issue(connection: Connection, caller: Caller, issue_id: int) -> IssueRecord:
    """The issue that an id leads to, after any merges. A private one is refused as if it were not there."""
    found = issues.root(connection, issue_id)
    if found is None or (found.private and not caller.maintains):
        raise NotFound("There is no such issue.")
    if found.id != issue_id and not caller.follows_merges:
        raise Conflict(f"Issue #{issue_id} has been merged into #{found.id}. Look at that one before you decide.")
    return found
