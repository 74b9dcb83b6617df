"""Write a finding with this report's facts, and say what to paste next."""

from app.classifiers.advice.templates import all_for_report
from app.classifiers.model import Evidence, Fault, Finding, Missing, Remedy
from app.classifiers.parse.applications import application_named, binding_named
from app.classifiers.parse.circumstances import circumstances
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.family import Family
from app.classifiers.rules.hit import Hit
from app.classifiers.rules.loader import shared_remedies
from app.classifiers.text.placeholders import first_filled

MAX_FACT = 160
_APPLICATION_TEXTS = ("get_log", "without_gpu", "choose_device", "less_load", "clear_cache", "override")
BLAME: dict[Fault, str] = {
    "application": (
        "The fault is in the application's code[[ ({application})]], not in your set-up: its developer can mend it."
    ),
    "driver": (
        "The fault is in the OpenCL driver[[ ({driver_name})]], not in the "
        "kernel: another driver or version can mend it."
    ),
    "setup": "The fault is in this machine's set-up, not in the application's code: you can mend it yourself.",
    "hardware": "Nothing is broken: the application asks for more than this device offers.",
    "unknown": "This paste does not show whose fault it is.",
}
_OWN_KERNEL = "The fault is in the kernel or in how it is built, not in your set-up."


def tidy(facts: dict[str, str]) -> dict[str, str]:
    """Make each fact one short line with no backtick, so that it can be quoted in a sentence."""
    return {name: " ".join(value.replace("`", "'").split())[:MAX_FACT] for name, value in facts.items() if value}


def advise(hit: Hit, family: Family, paste: ParsedPaste, evidence: list[Evidence]) -> Finding:
    """The finding for a hit."""
    fault = hit.fault or family.fault
    facts = report_facts(paste) | hit.facts | {"fault": fault}
    remedies = remedies_for(family, facts)
    blames = (*(family.blame if fault == family.fault else ()), BLAME[fault])
    if paste.kernel is not None and (family.stage, fault) == ("kernel", "application"):  # The reader can change it.
        remedies.sort(key=lambda remedy: remedy.audience != "developer")
        blames = (*blames[:-1], _OWN_KERNEL)
    return Finding(
        family=family.id,
        confidence=hit.confidence,
        summary=first_filled((*hit.summary, *family.summary), facts) or family.title,
        facts=hit.facts,
        evidence=evidence,
        remedies=remedies,
        title=first_filled(family.headline, facts) or family.title,
        stage=family.stage,
        fault=fault,
        blame=first_filled(blames, facts) or "",
    )


def remedies_for(family: Family, facts: dict[str, str]) -> list[Remedy]:
    """A family's remedies for these facts. Where a kernel must change, its user is told what to ask for."""
    for_developers = (template for template in family.templates if template.audience == "developer")
    if family.stage == "kernel" and (fixes := all_for_report(for_developers, facts)):
        facts = facts | {"code_fix": fixes[0].title[0].lower() + fixes[0].title[1:]}
    return all_for_report(family.templates, facts)


def report_facts(paste: ParsedPaste) -> dict[str, str]:
    """What every text may say of this report."""
    report = {"machine_report": "whole"} if paste.system.report and paste.system.report.is_whole else {}
    return with_application_texts(circumstances(paste) | tidy(paste.facts) | report)


def with_application_texts(facts: dict[str, str]) -> dict[str, str]:
    """The facts, and the texts in applications.toml for their application and binding."""
    texts: dict[str, str] = {}
    if application := application_named(facts.get("application")):
        texts |= {name: getattr(application, name) for name in _APPLICATION_TEXTS}
    if binding := binding_named(facts.get("binding")):
        texts |= {"binding_log": binding.get_log, "binding_code": binding.code}
    return facts | {name: text for name, text in texts.items() if text}


def still_missing(wanted: tuple[Missing, ...], paste: ParsedPaste) -> list[Missing]:
    """Of the things that would help, those that the report lacks and that its reader can get."""
    facts = report_facts(paste) if wanted else {}
    linux = facts.get("os_family") not in ("windows", "macos", "android") and facts.get("enclosure") != "wsl"
    amd = linux and facts.get("vendor") == "amd"
    report = paste.system.report if "machine_report" in facts else None
    askable: dict[Missing, bool] = {
        "build-log": True,
        "clinfo": not paste.system.platforms and "clinfo" not in facts and not report,
        "kernel": paste.kernel is None,
        "rocminfo": amd and not paste.system.agents and not report,
        "dmesg": linux and not paste.system.chips and not (report and report.system["Kernel log"]),
    }
    return [item for item in wanted if askable[item]]


def next_steps(missing: list[Missing], paste: ParsedPaste) -> list[Remedy]:
    """How to get each missing thing, in the same order. Where clinfo failed, the last step looks deeper."""
    system = paste.system
    is_empty = not system.report and not system.devices and (system.platforms or system.zero_platforms_at is not None)
    facts = report_facts(paste) if missing or is_empty else {}
    look_deeper = is_empty or ("clinfo" in facts and not system.report)
    groups = [*(f"paste-{item}" for item in missing), *(["examine-machine"] if look_deeper else [])]
    ways = (all_for_report(shared_remedies()[group], facts) for group in groups)
    return [step for way in ways for step in way[:1]]
