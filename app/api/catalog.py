"""What the service knows: families, status codes and targets."""

from dataclasses import asdict

from fastapi import Request

from app.api import outputs
from app.api.routing import api_router, shown
from app.http.dependencies import Ctx, Who
from app.services import catalog
from app.services.issues.pages import Page
from app.services.reproductions import status

router = api_router("catalog")


@router.get("/families")
def list_families(request: Request, ctx: Ctx, caller: Who) -> outputs.Listing[outputs.FamilySummary]:
    """Every family, by stage."""
    return shown(outputs.Listing[outputs.FamilySummary], Page(catalog.list_families(ctx, caller)), request)


@router.get("/families/{family_id}")
def get_family(request: Request, ctx: Ctx, caller: Who, family_id: str) -> outputs.Family:
    """One family: why it happens, what to do, and an example."""
    return shown(outputs.Family, catalog.get(ctx, caller, family_id), request)


@router.get("/statuses")
def list_statuses(request: Request, ctx: Ctx, caller: Who) -> outputs.Listing[outputs.StatusSummary]:
    """Every OpenCL status code."""
    return shown(outputs.Listing[outputs.StatusSummary], Page(catalog.list_statuses(ctx, caller)), request)


@router.get("/statuses/{code}")
def get_status(request: Request, ctx: Ctx, caller: Who, code: str) -> outputs.Status:
    """A status code, as `-11` or `CL_BUILD_PROGRAM_FAILURE`, with its known causes."""
    found, causes = catalog.status(ctx, caller, code)
    return shown(outputs.Status, asdict(found) | {"families": causes}, request)


@router.get("/targets")
def list_targets(ctx: Ctx) -> outputs.Targets:
    """The compilers that a kernel would be built on now."""
    served = status.targets(ctx)
    return outputs.Targets(items=served.targets, reason=served.reason)
