"""The reference pages: families, status codes, targets, how to get a log, and the API."""

from fastapi import APIRouter, Request, Response

from app.classifiers import APPLICATIONS, BINDINGS, STATUSES
from app.http.dependencies import Ctx, Who
from app.http.request_state import base_url
from app.machine import COLLECTOR
from app.services import catalog
from app.services.issues import search
from app.services.reproductions import status
from app.web import api_reference
from app.web.rendering import render

router = APIRouter()


@router.get("/families")
def all_families(request: Request, ctx: Ctx, caller: Who) -> Response:
    return render(request, "catalog/families.html", families=catalog.list_families(ctx, caller))


@router.get("/families/{family_id}")
def one_family(request: Request, ctx: Ctx, caller: Who, family_id: str) -> Response:
    family = catalog.get(ctx, caller, family_id)
    found = search.list_issues(ctx, caller, search.IssueQuery(family=family.id, limit=10))
    statuses = [STATUSES[code] for code in family.statuses if code in STATUSES]
    return render(request, "catalog/family.html", family=family, issues=found, statuses=statuses)


@router.get("/statuses")
def all_statuses(request: Request, ctx: Ctx, caller: Who) -> Response:
    return render(request, "catalog/statuses.html", statuses=catalog.list_statuses(ctx, caller))


@router.get("/statuses/{code}")
def one_status(request: Request, ctx: Ctx, caller: Who, code: str) -> Response:
    found, causes = catalog.status(ctx, caller, code)
    return render(request, "catalog/status.html", status=found, families=causes)


@router.get("/targets")
def targets(request: Request, ctx: Ctx) -> Response:
    return render(request, "catalog/targets.html", fleet=status.targets(ctx))


@router.get("/logs")
def getting_a_log(request: Request) -> Response:
    return render(request, "catalog/logs.html", applications=APPLICATIONS, bindings=BINDINGS, site=base_url(request))


@router.get("/machine.py")
def collector() -> Response:
    """As plain text, so that a browser shows it to someone who wants to read it before running it."""
    return Response(COLLECTOR.read_bytes(), media_type="text/plain")


@router.get("/docs")
def api(request: Request) -> Response:
    operations = api_reference.operations(request.app.openapi())
    return render(request, "catalog/api.html", operations=operations, site=base_url(request))
