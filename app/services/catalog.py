"""The catalogue: families and status codes."""

from app.classifiers import STATUSES, Family, Status
from app.services.access import Caller, require_reader
from app.services.context import Context
from app.services.errors import NotFound
from app.services.issues.queries import STAGES


def list_families(ctx: Context, caller: Caller) -> list[Family]:
    """Every family, by stage and then by id."""
    require_reader(ctx, caller)
    return sorted(ctx.catalog.families.values(), key=lambda family: (STAGES.index(family.stage), family.id))


def get(ctx: Context, caller: Caller, family_id: str) -> Family:
    """One family."""
    require_reader(ctx, caller)
    family = ctx.catalog.families.get(family_id.strip().lower())
    if family is None:
        raise NotFound("There is no such family.")
    return family


def list_statuses(ctx: Context, caller: Caller) -> list[Status]:
    """Every status code, from 0 down."""
    require_reader(ctx, caller)
    return sorted(STATUSES.values(), key=lambda status: -status.code)


def status(ctx: Context, caller: Caller, code_or_name: str | int) -> tuple[Status, list[Family]]:
    """A status code, given as `-11` or `CL_BUILD_PROGRAM_FAILURE`, and the families that come with it."""
    wanted = str(code_or_name).strip().upper()
    for found in list_statuses(ctx, caller):
        if wanted in (str(found.code), found.name):
            return found, [family for family in list_families(ctx, caller) if found.code in family.statuses]
    raise NotFound("There is no such status code.")
