"""Put what a machine report shows into a diagnosis: one cause as a finding, and the rest as notes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, get_args

from app.classifiers.advice.findings import tidy
from app.classifiers.advice.templates import all_for_report
from app.classifiers.model import Confidence, Fault
from app.classifiers.parse.machine.model import MachineReport
from app.classifiers.rules.catalog import Catalog
from app.classifiers.rules.family import Family
from app.classifiers.rules.hit import Hit
from app.classifiers.rules.loader import CatalogError, read_remedies
from app.classifiers.rules.machine import Cause, find_causes
from app.classifiers.rules.ranking import OVERRULING
from app.classifiers.text.placeholders import first_filled
from app.classifiers.text.tables import Table, read_data

_LOG_TELLS_MORE = {"trial-does-not-build": "toolchain", "gpu-not-offered": "platform"}
"""For these causes, a family of this stage that matches a log in the report says more than the cause does."""
_CUT_OFF = (
    "The machine report is cut off, so nothing is concluded from it. "
    "Paste it whole, down to the line that says that it ends."
)


def with_machine_cause(hits: list[Hit], report: MachineReport, catalog: Catalog) -> tuple[list[Hit], list[str]]:
    """The ranked hits with a machine report's cause among them, and the notes on that report.

    The cause replaces a program's own complaints about a missing platform or device, which it explains. Any other
    failure of a program stays in front if a device works, since the program then got further.
    """
    causes = find_causes(report)
    logged = [hit for hit in hits if hit.indexes[0] in report.logs and hit.confidence == "high"]
    others = [hit for hit in hits if hit.indexes[0] not in report.lines]
    if not (causes and causes[0].is_failure):
        return others, list(_notes(report, causes, catalog))
    first = causes[0]
    exact = (hit for hit in logged if catalog.families[hit.family].stage == _LOG_TELLS_MORE.get(first.id))
    hit = next(exact, None) or _hit(first, catalog)
    others = [other for other in others if other.family != hit.family]
    if hit.confidence == "high":
        others = [other for other in others if not _is_explained(other, catalog)]
    ahead = [other for other in others if report.working and other.confidence == "high"]
    return [*ahead, hit, *(other for other in others if other not in ahead)], list(_notes(report, causes[1:], catalog))


def _is_explained(hit: Hit, catalog: Catalog) -> bool:
    return catalog.families[hit.family].stage == "platform" and hit.weight < OVERRULING


def _hit(cause: Cause, catalog: Catalog) -> Hit:
    family = _worded(cause, catalog)
    confidence: Confidence = "high" if cause.is_certain else "low"
    facts = tidy(cause.facts | {"cause": cause.id})
    return Hit(family.id, list(dict.fromkeys(cause.indexes))[:8], facts, confidence, worded=family)


def _worded(cause: Cause, catalog: Catalog) -> Family:
    """The cause's family, with the cause's own texts."""
    return replace(catalog.families[str(cause.family)], **wordings()[cause.id])


@cache
def wordings() -> dict[str, dict[str, Any]]:
    """For each cause in machine.toml, the fields of a family that it replaces."""
    tables = Table(read_data("advice/machine"), "machine.toml", CatalogError)
    return {name: _wording(tables.table(name)) for name in list(tables.data)}


def _wording(table: Table) -> dict[str, Any]:
    fields = {
        "headline": table.several("headline"),
        "summary": table.several("summary"),
        "identity": ("cause", *table.several("identity")),
        "fault": table.choice("fault", get_args(Fault), "setup"),
        "templates": [template for entry in table.tables("remedy") for template in read_remedies(entry, True)],
    }
    table.close()
    return fields | {"blame": (), "wants": (), "enrich": None, "thin": False}


def _notes(report: MachineReport, causes: list[Cause], catalog: Catalog) -> Iterator[str]:
    if not report.is_whole:
        yield _CUT_OFF
        return
    if names := ", ".join(dict.fromkeys(f"`{tidy({'name': d.name}).get('name')}`" for d in report.working[:16])):
        yield f"OpenCL works on {names}: a trial kernel was built and run there."
    for cause in causes:
        family, facts = _worded(cause, catalog), tidy(cause.facts)
        note = f"Also: {first_filled(family.summary, facts) or family.title}"
        for remedy in all_for_report(family.templates, facts)[:1]:
            note += f" {remedy.title}: `{remedy.command}`" if remedy.command else f" {remedy.title}."
        yield note
    for skipped in report.system.all("Not examined")[:3]:
        yield f"Not examined: {skipped[:200]}."
