"""The catalogue: families and status codes."""

from dataclasses import dataclass

from app.classifiers import STATUSES, Family, Status
from app.classifiers.advice.templates import general_remedies
from app.classifiers.model import Fault, Remedy, Stage
from app.classifiers.rules.family import Example
from app.services.access import Caller, require_reader
from app.services.context import Context
from app.services.errors import NotFound
from app.services.issues.search import STAGES


@dataclass(frozen=True, slots=True)
class FamilyView:
    """A family as its page shows it."""

    id: str
    title: str
    stage: Stage
    fault: Fault
    explanation: str
    sample: str
    example: Example | None
    statuses: tuple[int, ...]
    remedies: list[Remedy]


def list_families(ctx: Context, caller: Caller) -> list[Family]:
    """Every family, by stage and then by id."""
    require_reader(ctx, caller)
    return sorted(ctx.catalog.families.values(), key=lambda family: (STAGES.index(family.stage), family.id))


def get(ctx: Context, caller: Caller, family_id: str) -> FamilyView:
    """One family."""
    require_reader(ctx, caller)
    family = ctx.catalog.families.get(family_id.strip().lower())
    if family is None:
        raise NotFound("There is no such family.")
    shared = {name: getattr(family, name) for name in FamilyView.__slots__ if name != "remedies"}
    return FamilyView(**shared, remedies=general_remedies(family))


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
