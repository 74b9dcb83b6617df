"""Turn a family's remedy templates into remedies, for one report or for the catalogue."""

import shlex
from collections.abc import Iterable, Mapping
from itertools import zip_longest

from app.classifiers.advice.exclusions import is_excluded
from app.classifiers.model import Remedy
from app.classifiers.rules.family import SYSTEMS, Family, RemedyTemplate
from app.classifiers.text.placeholders import PLACEHOLDER, fill

_LINUX = ("debian", "fedora", "arch", "suse", "alpine", "nixos", "linux")


def for_report(template: RemedyTemplate, facts: Mapping[str, str]) -> Remedy | None:
    """The remedy in this report's words, or None if it does not apply."""
    if not template.conditions.hold(facts):
        return None
    title, detail = fill(template.title, facts), fill(template.detail, facts)
    if title is None or detail is None:
        return None
    command = _command(template.command, facts.get("os_family"))
    command = command and _filled_command(command, facts)
    remedy = Remedy(title, detail, command, template.audience, [*template.sources])
    return None if is_excluded(remedy, facts) else remedy


def all_for_report(templates: Iterable[RemedyTemplate], facts: Mapping[str, str]) -> list[Remedy]:
    """The remedies that apply. Of those with one title, the first."""
    fitting: dict[str, Remedy] = {}
    for template in templates:
        if remedy := for_report(template, facts):
            fitting.setdefault(remedy.title, remedy)
    return list(fitting.values())


def _filled_command(command: str, facts: Mapping[str, str]) -> str | None:
    """Facts come from a log, so they are quoted for the shell. A binding's code comes from the data files."""
    return facts.get("binding_code") if command == "{binding_code}" else fill(command, facts, _quoted)


def _quoted(fact: str) -> str:
    """A machine report writes the home folder as `~`, which the shell expands only outside quotes."""
    return "~/" + shlex.quote(fact[2:]) if fact.startswith("~/") else shlex.quote(fact)


def general_remedies(family: Family) -> list[Remedy]:
    """The remedies for a reader with no report: each title once, special cases last, and `<name>` for each fact."""
    templates = [template for template in family.templates if template.listed]
    by_title: dict[str, list[RemedyTemplate]] = {}
    for template, following in zip_longest(templates, templates[1:]):
        needed = {part["fact"] for part in PLACEHOLDER.finditer(template.title) if part["fact"]}
        has_fallback = following is not None and not needed.isdisjoint(dict(following.conditions.unless))
        fixed_text, placeholders = PLACEHOLDER.subn("", template.detail)
        if (not placeholders or len(fixed_text.split()) > 2) and not has_fallback:
            by_title.setdefault(_general(template.title), []).append(template)
    return [
        Remedy(title, _general(alike[0].detail), _all_commands(alike), alike[0].audience, _all_sources(alike))
        for title, alike in sorted(by_title.items(), key=lambda item: all(map(_is_special_case, item[1])))
    ]


def _is_special_case(template: RemedyTemplate) -> bool:
    return bool(template.conditions.when) or fill(template.title, {}) is None


def _general(text: str) -> str:
    return PLACEHOLDER.sub(lambda found: f"<{found['fact'].replace('_', ' ')}>" if found["fact"] else "", text)


def _all_sources(alike: list[RemedyTemplate]) -> list[str]:
    return list(dict.fromkeys(source for template in alike for source in template.sources))


def _all_commands(alike: list[RemedyTemplate]) -> str | None:
    """Where one remedy has a command for each driver, each stands under that driver's name."""
    commands = []
    for template in alike:
        if command := _command(template.command, None):
            driver = dict(template.conditions.when).get("driver") if len(alike) > 1 else None
            commands.append((f"# {driver.source.replace('|', ', ')}\n" if driver else "") + _general(command))
    return "\n".join(dict.fromkeys(commands)) or None


def _command(commands: dict[str, str], system: str | None) -> str | None:
    """The command for one system. Where the system is not known, each one's under a comment."""
    for key in (system, "linux" if system in _LINUX else None):
        if key in commands:
            return commands[key]
    keys = [key for key in commands if key != "any" and (system is None or (system == "linux" and key in _LINUX))]
    if "any" in commands or not keys:
        return commands.get("any")
    return "\n".join(f"# {SYSTEMS[key]}\n{commands[key]}" for key in keys)
