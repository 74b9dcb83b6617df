"""What a load balancer and Prometheus ask."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel
from starlette.responses import PlainTextResponse

from app.http.dependencies import Ctx

router = APIRouter(tags=["operations"])


class Health(BaseModel):
    """A probe's good news. Bad news is a 503."""

    status: Literal["ok"] = "ok"


@router.get("/healthz", operation_id="check_liveness")
async def liveness() -> Health:
    """The process answers. The database is not asked, so that its outage does not get the process restarted."""
    return Health()


@router.get("/readyz", operation_id="check_readiness")
def readiness(ctx: Ctx) -> Health:
    """The database answers too, so requests can be served."""
    ctx.database.ping()
    return Health()


@router.get("/metrics", operation_id="get_metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """Figures in Prometheus's text format."""
    return Response(request.app.state.metrics.render(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
