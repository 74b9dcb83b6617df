"""The costly, pure half of taking a report: check, redact and diagnose. It loads no store, so a child starts fast."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from app import classifiers
from app.classifiers import Catalog, Segment
from app.classifiers.model import Diagnosis
from worker.model import Request
from worker.plan.jobs import prepare


@dataclass(frozen=True, slots=True)
class Material:
    """What there is to examine."""

    text: str = ""
    added_text: str = ""
    kernel: str | None = None
    options: str | None = None
    headers: dict[str, str] | None = None
    patterns: dict[str, Any] | None = None
    build_log: str | None = None
    reproduce: bool = False
    """Whether to work out what a worker could build."""

    @property
    def size(self) -> int:
        """About how many characters that is."""
        parts = (self.text, self.added_text, self.kernel, self.build_log, *(self.headers or {}).values())
        return sum(len(part) for part in parts if part)


@dataclass(frozen=True, slots=True)
class Examined:
    """What came of it."""

    text: str
    """Redacted."""
    kernel: str | None
    holds_secret: bool
    diagnosis: Diagnosis
    from_build: bool
    """Whether the worker's log decided."""
    to_build: Request | None


def examine(material: Material, families_dir: Path | None) -> Examined:
    """Raises `InputError` for a part that cannot be taken."""
    catalog = catalog_for(families_dir, material.patterns)
    kernel = classifiers.check_text(material.kernel, what="kernel") if material.kernel else None
    text = _whole_text(material)
    if text or not kernel:
        reading = classifiers.read(
            classifiers.check_text(text), options=material.options, kernel=kernel, catalog=catalog
        )
        text, of_paste = reading.text, reading.diagnosis
    else:
        of_paste = Diagnosis("no-failure")
        of_paste.environment.options = material.options
    of_build = None
    if material.build_log:
        built = classifiers.diagnose_build(material.build_log, options=material.options, kernel=kernel, catalog=catalog)
        of_build = decided_by_build(of_paste, built)
    to_build = None
    if material.reproduce:
        to_build = prepare(of_paste, text=text, kernel=kernel, options=material.options, headers=material.headers)
    secret = any(classifiers.holds_secret(source) for source in (kernel, *(material.headers or {}).values()) if source)
    return Examined(text, kernel, secret, of_build or of_paste, of_build is not None, to_build)


def diagnose(material: Material, families_dir: Path | None) -> Diagnosis:
    """`examine`, without the text that a child would have to send back."""
    return examine(material, families_dir).diagnosis


def log_view(text: str, diagnosis: Diagnosis) -> list[Segment]:
    """The text folded and marked for a page."""
    return classifiers.log_view(text, diagnosis)


def catalog_for(families_dir: Path | None, patterns: dict[str, Any] | None) -> Catalog:
    """The site's catalog, with a project's own families unless the catalog has since taken their ids."""
    catalog = classifiers.load_catalog(families_dir)
    own = [family for family in patterns["families"] if family.get("id") not in catalog.families] if patterns else []
    return catalog.extended(own, patterns["origin"]) if patterns and own else catalog


def decided_by_build(paste: Diagnosis, build: Diagnosis) -> Diagnosis | None:
    """The build's findings in the reporter's environment, or None where the paste's diagnosis stands."""
    if shows_cause(paste) or not (build.findings or (build.outcome == "unrecognized" and not paste.evidence)):
        return None
    return replace(
        build, environment=paste.environment, platforms=paste.platforms, notes=paste.notes, missing=[], next_steps=[]
    )


def shows_cause(paste: Diagnosis) -> bool:
    """A request for the log is no cause, and neither is a guess from prose; a compiler's error is, even if unsure."""
    if not paste.findings or paste.findings[0].family == "build-log-missing":
        return False
    first = paste.findings[0]
    shown = "\n".join(line.text for line in first.evidence)
    return first.confidence == "high" or any(m.severity == "error" for m in classifiers.compiler_messages(shown))


def _whole_text(material: Material) -> str:
    if not material.added_text:
        return material.text
    added = classifiers.check_text(material.added_text)
    return material.text + ("\n" if material.text and not material.text.endswith("\n") else "") + added
