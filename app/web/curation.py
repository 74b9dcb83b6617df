"""A maintainer's forms on an issue's page."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Concatenate, ParamSpec

from fastapi import APIRouter, Depends, Request, Response

from app.http.dependencies import Ctx, Posted, Who
from app.services.access import Caller, require_maintainer
from app.services.context import Context
from app.services.curation import decisions, merge, undo
from app.services.errors import Conflict, Invalid, NotFound
from app.services.issues import remedies
from app.services.issues.views import IssueView
from app.web.issues import IssueId, issue_page
from app.web.references import issue_named
from app.web.rendering import see

router = APIRouter(prefix="/issues/{issue_id}")

P = ParamSpec("P")


@dataclass(frozen=True)
class Decision:
    """A form that was sent about an issue."""

    request: Request
    ctx: Ctx
    caller: Who
    number: IssueId
    form: Posted

    def make(
        self,
        message: str,
        service: Callable[Concatenate[Context, Caller, int, P], object],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Response:
        """Call the service and go to the issue that results, or show the page again with what was typed.

        `message` may name that issue as `{issue}`.
        """
        try:
            result = service(self.ctx, replace(self.caller, follows_merges=False), self.number, *args, **kwargs)
        except (Invalid, Conflict, NotFound) as error:
            return issue_page(self.request, self.ctx, self.caller, self.number, error=error, form=self.form)
        path = result.path if isinstance(result, IssueView) else f"/issues/{self.number}"
        return see(self.request, path, message.format(issue=result))

    def wording(self, prefix: str) -> dict[str, str]:
        """A remedy's fields. Each remedy's form has its own prefix, so that typed text goes back to the right one."""
        return {name: self.form.get(f"{prefix}-{name}") for name in ("title", "detail", "command")}


Sent = Annotated[Decision, Depends()]


@router.post("/title")
def retitle(sent: Sent) -> Response:
    return sent.make("The title is saved.", decisions.retitle, sent.form.get("title"))


@router.post("/family")
def set_family(sent: Sent) -> Response:
    return sent.make(
        "The family is saved, for this issue and its reports.", decisions.set_family, sent.form.get("family")
    )


@router.post("/upstream")
def link_upstream(sent: Sent) -> Response:
    return sent.make("The upstream link is saved.", decisions.link_upstream, sent.form.get("upstream_url"))


@router.post("/resolve")
def resolve(sent: Sent) -> Response:
    note, version = sent.form.get("note"), sent.form.get("fixed_in").strip()
    part, _, name = sent.form.get("fixed_in_part").partition(":")
    message = "The issue is resolved: fixed in {issue.fix}." if version else "The issue is resolved."
    return sent.make(message, decisions.resolve, note=note, fixed_in=version, fixed_in_part=part, fixed_in_name=name)


@router.post("/ignore")
def ignore(sent: Sent) -> Response:
    return sent.make("The issue is ignored.", decisions.ignore, note=sent.form.get("reason"))


@router.post("/reopen")
def reopen(sent: Sent) -> Response:
    return sent.make("The issue is open again.", decisions.reopen)


@router.post("/merge")
def merge_issue(sent: Sent) -> Response:
    lose_fix = bool(sent.form.get("lose_fix"))
    return sent.make(f"Merged #{sent.number} into this issue.", _merge_into_named, sent.form.get("into"), lose_fix)


@router.post("/split")
def split(sent: Sent) -> Response:
    message = f"This issue is new, split from #{sent.number}."
    return sent.make(message, merge.split, sent.form.all("report"), newcomers=sent.form.get("newcomers") or "stay")


@router.post("/history/{event_id}/undo")
def undo_event(sent: Sent, event_id: int) -> Response:
    return sent.make("Undone.", undo.undo, event_id)


@router.post("/remedies")
def add_remedy(sent: Sent) -> Response:
    return sent.make(
        "The remedy is added. Reporters of this bug now see it first.", remedies.add, **sent.wording("new")
    )


@router.post("/remedies/{key}")
def edit_remedy(sent: Sent, key: str) -> Response:
    return sent.make("The remedy is saved.", remedies.edit, key, **sent.wording(key))


@router.post("/remedies/{key}/remove")
def remove_remedy(sent: Sent, key: str) -> Response:
    return sent.make("The remedy is removed.", remedies.remove, key)


def _merge_into_named(ctx: Context, caller: Caller, number: int, name: str, lose_fix: bool) -> IssueView:
    require_maintainer(caller)
    return merge.merge(ctx, caller, number, issue_named(name), lose_fix=lose_fix).issue
