"""Write a finding again without its paste, for a family or a driver that someone has corrected."""

from dataclasses import replace

from app.classifiers.advice.findings import _BLAME, tidy
from app.classifiers.advice.templates import all_for_report, general_remedies
from app.classifiers.model import Environment, Evidence, Finding
from app.classifiers.parse.applications import application_named
from app.classifiers.parse.environment import environment_facts
from app.classifiers.rules.family import SYSTEMS, Family
from app.classifiers.text.placeholders import first_filled


def general_finding(family: Family, environment: Environment, evidence: list[Evidence]) -> Finding:
    """A finding of a family that no rule matched. It says nothing of the log, and has the environment's remedies."""
    facts = _facts(environment) | {"fault": family.fault}
    return Finding(
        family=family.id,
        confidence="high",
        summary=" ".join(family.explanation.strip().partition("\n\n")[0].split()),
        facts={},
        evidence=evidence,
        remedies=all_for_report(family.templates, facts) or general_remedies(family),
        title=family.title,
        stage=family.stage,
        fault=family.fault,
        blame=first_filled((_BLAME[family.fault],), facts) or "",
    )


def restated(finding: Finding, family: Family, environment: Environment) -> Finding:
    """The finding, worded for another environment."""
    known = _facts(environment)
    own = {name: value for name, value in finding.facts.items() if not name.startswith("driver")}
    facts = known | own | {"fault": finding.fault}
    return replace(
        finding,
        title=first_filled(family.headline, facts) or family.title,
        summary=first_filled(family.summary, facts) or family.title,
        remedies=all_for_report(family.templates, facts),
        blame=first_filled((_BLAME[finding.fault],), facts) or "",
    )


def _facts(environment: Environment) -> dict[str, str]:
    system = (environment.os or "").lower()
    os_family = next(
        (key for key, names in SYSTEMS.items() if any(n in system for n in names.lower().split(", "))), None
    )
    facts = tidy(environment_facts(environment, os_family, None))
    if application := application_named(environment.application):
        facts |= {"get_log": application.get_log, "without_gpu": application.without_gpu}
    return {name: value for name, value in facts.items() if value}
