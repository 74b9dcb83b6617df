"""A report's comment, ready to post on a tracker that the bot does not serve."""

from dataclasses import dataclass, replace

from app.services.access import Caller
from app.services.bot.comment import brief
from app.services.context import Context
from app.services.reports import queries
from app.trackers.comment.compose import compose
from app.trackers.comment.formats import Format, render


@dataclass(frozen=True, slots=True)
class ReadyComment:
    """`body` is None where there is nothing confident to say."""

    format: Format
    body: str | None


def report_comment(ctx: Context, caller: Caller, report_id: str, format: Format, base_url: str) -> ReadyComment:
    """The comment that the bot would keep for this report. `base_url` is the site's, for the link to the report."""
    report = queries.get(ctx, caller, report_id)
    briefing = brief(ctx, caller, report, ctx.settings.public_url or base_url, at=None)
    if report.private and not caller.maintains:
        briefing = replace(briefing, earlier=())  # One private report's link does not lead to another's.
    comment = compose(briefing)
    return ReadyComment(format, render(comment.blocks, format) if comment else None)
