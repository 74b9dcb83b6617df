"""Checks, redacts and diagnoses a report's contents. It loads no store, so that a child process starts fast."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from app import classifiers
from app.classifiers import Catalog
from app.classifiers.model import Diagnosis, Environment
from app.parts import Contents, LoggedWith
from worker.model import Request
from worker.plan.jobs import prepare
from worker.sources.model import GivenFile


@dataclass(frozen=True, slots=True)
class Analysis:
    """A report's contents as they are stored, and what was read from them."""

    contents: Contents
    diagnosis: Diagnosis
    holds_secret: bool
    to_build: Request | None


def analyse(given: Contents, families_dir: Path | None, reproduce: bool = False) -> Analysis:
    """Raises `InputError` for a text that cannot be used. With `reproduce`, work out what a worker could build."""
    catalog = catalog_for(families_dir, given.patterns)
    kernel, options = given.kernel, given.options
    text, of_paste = _read_paste(given, catalog)
    of_build = None
    if given.build_log:
        built = classifiers.diagnose_build(given.build_log, options=options, kernel=kernel, catalog=catalog)
        of_build = decided_by_build(of_paste, built)
    files = {key: GivenFile.from_dict(file) for key, file in (given.files or {}).items()}
    compiled = (kernel, options, *(given.headers or {}).values())
    return Analysis(
        replace(given, text=text, build_log=given.build_log if of_build else None),
        of_build or of_paste,
        any(classifiers.holds_secret(source) for source in compiled if source),
        prepare(of_paste, text=text, kernel=kernel, options=options, headers=given.headers, files=files)
        if reproduce
        else None,
    )


def diagnose(given: Contents, families_dir: Path | None) -> Diagnosis:
    """`analyse`, without the text that a child would have to send back."""
    return analyse(given, families_dir).diagnosis


def catalog_for(families_dir: Path | None, patterns: dict[str, Any] | None) -> Catalog:
    """The site's catalog, with a project's own families unless the catalog has since taken their ids."""
    catalog = classifiers.load_catalog(families_dir)
    own = [family for family in patterns["families"] if family.get("id") not in catalog.families] if patterns else []
    return catalog.extended(own, patterns["origin"]) if patterns and own else catalog


def decided_by_build(paste: Diagnosis, build: Diagnosis) -> Diagnosis | None:
    """The build's findings in the reporter's environment, or None where the paste's diagnosis stands."""
    paste = paste.without_guess()
    has_own_line = paste.evidence and not paste.tentative
    if shows_cause(paste) or not (build.findings or (build.outcome == "unrecognized" and not has_own_line)):
        return None
    return replace(
        build, environment=paste.environment, platforms=paste.platforms, notes=paste.notes, missing=[], next_steps=[]
    )


def shows_cause(paste: Diagnosis) -> bool:
    """A request for the log is no cause, and neither is a guess from prose; a compiler's error is, even if unsure."""
    if not paste.without_guess().findings or paste.findings[0].family == "build-log-missing":
        return False
    first = paste.findings[0]
    shown = "\n".join(line.text for line in first.evidence)
    return first.confidence == "high" or any(m.severity == "error" for m in classifiers.compiler_messages(shown))


def _read_paste(given: Contents, catalog: Catalog) -> tuple[str, Diagnosis]:
    """The redacted text and its diagnosis."""
    logged = given.logged_with or LoggedWith(kernel=given.kernel, options=given.options)
    if given.kernel and not given.text:
        return "", Diagnosis(
            "no-failure", environment=Environment(options=classifiers.redact(given.options or "") or None)
        )
    whole = classifiers.read(classifiers.check_text(given.text), **logged, catalog=catalog)
    if not given.log_start:
        return whole.text, whole.diagnosis
    latest_log = "\n" * given.log_start + whole.text.split("\n", given.log_start)[-1]
    latest = classifiers.diagnose(latest_log, **logged, catalog=catalog)
    # The machine is still the same, and only the earlier text may show it.
    latest.platforms = latest.platforms or whole.diagnosis.platforms
    for name in ("driver", "driver_version", "device", "os", "application", "application_version"):
        if getattr(latest.environment, name) is None:
            setattr(latest.environment, name, getattr(whole.diagnosis.environment, name))
    return whole.text, latest
