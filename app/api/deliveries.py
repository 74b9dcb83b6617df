"""The bot's deliveries that need a maintainer's look."""

from fastapi import Request

from app.api import outputs
from app.api.routing import api_router, shown
from app.http.dependencies import Ctx, Who
from app.services import bot
from app.services.issues.pages import Page

router = api_router("deliveries")


@router.get("/deliveries")
def list_deliveries(
    request: Request, ctx: Ctx, caller: Who, state: bot.DeliveryState | None = None
) -> outputs.Listing[outputs.Delivery]:
    """The newest tracker issues whose events or comment are waiting or have failed. For maintainers."""
    return shown(outputs.Listing[outputs.Delivery], Page(bot.deliveries(ctx, caller, state)), request)


@router.post("/deliveries/{delivery_id}/retry", status_code=202)
def retry_delivery(request: Request, ctx: Ctx, caller: Who, delivery_id: int) -> outputs.Delivery:
    """Try a delivery again now. For maintainers."""
    return shown(outputs.Delivery, bot.retry_delivery(ctx, caller, delivery_id), request)
