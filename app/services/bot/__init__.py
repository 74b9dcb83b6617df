"""The bot that answers issues on GitHub and GitLab.

An event only marks its issue as due. The worker then reads the issue afresh, brings its report up to date and makes
the tracker show the right comment. Doing that twice changes nothing, so repeats, disorder and crashes are harmless.
"""

from app.services.bot.comment import ReadyComment, report_comment
from app.services.bot.deliveries import Delivery, DeliveryState, check, counts, deliveries, retry_delivery
from app.services.bot.outbox import running
from app.services.bot.webhooks import receive
from app.trackers.comment.formats import Format

__all__ = [
    "Delivery",
    "DeliveryState",
    "Format",
    "ReadyComment",
    "check",
    "counts",
    "deliveries",
    "receive",
    "report_comment",
    "retry_delivery",
    "running",
]
