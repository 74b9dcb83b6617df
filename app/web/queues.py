"""What waits for a maintainer: diagnoses to review, and comments that did not reach their tracker."""

from fastapi import APIRouter, Request, Response

from app.http.dependencies import Ctx, Posted, Who
from app.services import bot
from app.services.curation import review
from app.services.issues import queries
from app.web.rendering import render, see

router = APIRouter()


@router.get("/review")
def review_queue(request: Request, ctx: Ctx, caller: Who, cursor: str | None = None) -> Response:
    queue, alone = review.queue(ctx, caller), queries.list_alone(ctx, caller, cursor=cursor)
    return render(request, "maintain/review.html", queue=queue, alone=alone, paged=bool(cursor))


@router.post("/review/dismiss")
def dismiss(request: Request, ctx: Ctx, caller: Who, form: Posted) -> Response:
    taken = review.dismiss(ctx, caller, dispute_ids=form.get("disputes").split(), report_ids=form.all("report"))
    if not taken.count:
        return see(request, "/review", "That had already left the queue.")
    return see(request, "/review", "Taken off the queue. You can undo it at the end of this page.")


@router.post("/review/dismissals/{dismissal_id}/undo")
def undo_dismissal(request: Request, ctx: Ctx, caller: Who, dismissal_id: int) -> Response:
    review.restore(ctx, caller, dismissal_id)
    return see(request, "/review", "It is back in the queue.")


@router.get("/deliveries")
def deliveries(request: Request, ctx: Ctx, caller: Who) -> Response:
    return render(request, "maintain/deliveries.html", deliveries=bot.deliveries(ctx, caller))


@router.post("/deliveries/{delivery_id}/retry")
def retry(request: Request, ctx: Ctx, caller: Who, delivery_id: int) -> Response:
    bot.retry_delivery(ctx, caller, delivery_id)
    return see(request, "/deliveries", "It will be tried again.")
