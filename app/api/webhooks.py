"""Where GitHub and GitLab deliver their events."""

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from app.http.bodies import MIB, read_body
from app.http.dependencies import Ctx
from app.services import bot
from app.services.context import Context
from app.trackers.model import TrackerName

router = APIRouter(prefix="/webhooks", include_in_schema=False)
_MAX_BYTES = 25 * MIB  # Neither tracker sends more.


@router.post("/github")
async def github(ctx: Ctx, request: Request) -> dict[str, str]:
    """Take a delivery from GitHub."""
    return await _receive(ctx, "github", request)


@router.post("/gitlab")
async def gitlab(ctx: Ctx, request: Request) -> dict[str, str]:
    """Take a delivery from GitLab."""
    return await _receive(ctx, "gitlab", request)


async def _receive(ctx: Context, tracker: TrackerName, request: Request) -> dict[str, str]:
    body = await read_body(request, _MAX_BYTES)
    return {"detail": await run_in_threadpool(bot.receive, ctx, tracker, request.headers, body)}
