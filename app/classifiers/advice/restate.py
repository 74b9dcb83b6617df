"""Write a finding again without its paste, for a family or a driver that someone has corrected."""

from dataclasses import replace

from app.classifiers.advice.findings import BLAME, remedies_for, tidy, with_application_texts
from app.classifiers.advice.templates import general_remedies
from app.classifiers.model import Environment, Evidence, Finding
from app.classifiers.parse.environment import environment_facts
from app.classifiers.parse.machine.hardware import old_gpu_facts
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
        remedies=remedies_for(family, facts) or general_remedies(family),
        title=family.title,
        stage=family.stage,
        fault=family.fault,
        blame=first_filled((BLAME[family.fault],), facts) or "",
    )


def restated(finding: Finding, family: Family, environment: Environment) -> Finding:
    """The finding, worded for another environment. One from a machine report rests on that report alone."""
    if "cause" in finding.facts:
        return finding
    known = _facts(environment)
    own = {name: value for name, value in finding.facts.items() if not name.startswith("driver")}
    facts = known | own | {"fault": finding.fault}
    return replace(
        finding,
        title=first_filled(family.headline, facts) or family.title,
        summary=first_filled(family.summary, facts) or family.title,
        remedies=remedies_for(family, facts),
        blame=first_filled((BLAME[finding.fault],), facts) or "",
    )


def _facts(environment: Environment) -> dict[str, str]:
    system = (environment.os or "").lower()
    os_family = next(
        (key for key, names in SYSTEMS.items() if any(n in system for n in names.lower().split(", "))), None
    )
    facts = tidy(environment_facts(environment, os_family, None))
    vendor = facts.get("vendor")
    facts |= old_gpu_facts([environment.device], vendor, os_family) | ({"cards": vendor} if vendor else {})
    return with_application_texts(facts)
