"""From a paste to its diagnosis: redact, clean, parse, match, rank, advise, fingerprint."""

from dataclasses import dataclass, replace

from app.classifiers.advice.findings import advise, next_steps, still_missing, tidy
from app.classifiers.advice.notes import notes_on
from app.classifiers.fingerprint import fingerprint, identify, terms
from app.classifiers.model import Diagnosis, Evidence, Missing
from app.classifiers.parse import environment, markers, status
from app.classifiers.parse.machine import read_system
from app.classifiers.parse.messages import Message, parse_messages
from app.classifiers.parse.origins import assign_origins, is_from_host_compiler, is_main_source, promote_causes
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.catalog import Catalog, load_catalog
from app.classifiers.rules.checks import ENRICHERS
from app.classifiers.rules.checks.recording import add_reason
from app.classifiers.rules.explain import explain
from app.classifiers.rules.hit import LAST_RESORT, Hit
from app.classifiers.rules.learned import Guess
from app.classifiers.rules.matching import find_hits
from app.classifiers.rules.ranking import rank
from app.classifiers.rules.second_opinion import resemblances, second_opinion
from app.classifiers.text import skim
from app.classifiers.text.clean import Lines, clean
from app.classifiers.text.kernel_source import split_kernel
from app.classifiers.text.redact import redact

_MAX_EVIDENCE_TEXT = 600
_KERNEL_NOT_BUILT = (
    "This text holds a kernel's source, and only a build can tell whether that is sound. "
    "Run `cltriage reproduce` on the kernel, or send it as a report."
)


@dataclass(frozen=True, slots=True)
class Reading:
    """A diagnosis, and the text that it was made from."""

    diagnosis: Diagnosis
    text: str
    """The paste, redacted, with its lines where they were. This is what may be stored."""


def read(
    text: str, *, options: str | None = None, kernel: str | None = None, catalog: Catalog | None = None
) -> Reading:
    """Redact and diagnose a paste. `options` and `kernel` are what was submitted beside it."""
    text = redact(text)
    # What a kernel's comments and strings say is not something that happened.
    found = None if kernel else split_kernel(text)
    log, kernel = (found.rest, found.kernel) if found else (text, kernel)
    diagnosis = _diagnose(log, options, kernel, catalog, from_kernel_build=False)
    if found and diagnosis.outcome == "no-failure":
        diagnosis.notes.insert(0, _KERNEL_NOT_BUILT)
    return Reading(diagnosis, text)


def diagnose(
    text: str, *, options: str | None = None, kernel: str | None = None, catalog: Catalog | None = None
) -> Diagnosis:
    """Diagnose a paste: a log, clinfo's output, a whole post, or all of them together."""
    return read(text, options=options, kernel=kernel, catalog=catalog).diagnosis


def diagnose_build(
    log: str, *, options: str | None = None, kernel: str | None = None, catalog: Catalog | None = None
) -> Diagnosis:
    """Diagnose a log that is known to come from a kernel's failed build."""
    return _diagnose(redact(log), options, kernel, catalog, from_kernel_build=True)


def explanation(text: str, *, options: str | None = None, catalog: Catalog | None = None) -> list[str]:
    """How `diagnose` reads a paste, as lines of text for someone who writes rules."""
    text, catalog = redact(text), catalog or load_catalog()
    found = split_kernel(text)
    lines, paste = parse(found.rest if found else text, options, found.kernel if found else None, catalog)
    return list(explain(paste, lines.numbers, catalog))


def compiler_messages(log: str) -> list[Message]:
    """The errors and warnings of a build log, each with its notes."""
    lines = clean(log)
    return parse_messages(lines.texts, lines.numbers)


def parse(
    text: str, options: str | None, kernel: str | None, catalog: Catalog, *, from_kernel_build: bool = False
) -> tuple[Lines, ParsedPaste]:
    """Clean and parse a redacted paste."""
    lines = _lines_to_read(text, catalog)
    paste = _parse(lines, kernel, from_kernel_build=from_kernel_build)
    environment.read_environment(paste, redact(options).strip() if options else None)
    if kernel:  # Only now: whether the log itself shows source lines is a clue to the driver.
        _echo_from_kernel(paste.kernel_errors, kernel)
    return lines, paste


def _diagnose(
    text: str, options: str | None, kernel: str | None, catalog: Catalog | None, *, from_kernel_build: bool
) -> Diagnosis:
    catalog = catalog or load_catalog()
    lines, paste = parse(text, options, kernel, catalog, from_kernel_build=from_kernel_build)
    hits = rank(find_hits(paste, catalog), paste, catalog)
    machine_notes: list[str] = []
    if paste.system.report:  # Few pastes have one, so the command starts without this module.
        from app.classifiers.advice.machine import with_machine_cause

        hits, machine_notes = with_machine_cause(hits, paste.system.report, catalog)
        paste.harmless |= paste.system.report.lines
    diagnosis = Diagnosis("no-failure", environment=paste.environment, platforms=paste.system.platforms)
    wanted = (
        _describe_hits(diagnosis, hits, paste, lines, catalog)
        if hits
        else _describe_unknown(diagnosis, paste, lines, catalog)
    )
    diagnosis.missing = still_missing(wanted, paste)
    diagnosis.next_steps = next_steps(diagnosis.missing, paste)
    diagnosis.notes = [*machine_notes, *notes_on(diagnosis, paste)]
    return diagnosis


def _lines_to_read(text: str, catalog: Catalog) -> Lines:
    if len(text) < skim.LONG:
        return clean(text)
    sieves = (catalog.text_rules, markers.sieve(), status.sieve(), environment.sieve())
    lines = Lines([], [])
    for before, stretch in skim.worth_reading(text, (word for sieve in sieves for word in sieve.literals)):
        cleaned = clean(stretch)
        lines.texts += cleaned.texts
        lines.numbers += (before + number for number in cleaned.numbers)
    return lines


def _parse(lines: Lines, kernel: str | None, *, from_kernel_build: bool) -> ParsedPaste:
    signs, system = markers.find_markers(lines.texts), read_system(lines.texts)
    messages = parse_messages(lines.texts, lines.numbers)
    assign_origins(messages, signs, from_kernel_build=from_kernel_build)
    promote_causes(messages, build_failed=from_kernel_build or bool(signs.build_failed))
    paste = ParsedPaste(lines.texts, signs, messages, system, kernel, from_kernel_build)
    not_ours = {message.index for message in messages if is_from_host_compiler(message)}
    paste.statuses = status.read_statuses(lines.texts, signs, paste.quoted | not_ours | system.lines)
    return paste


def _echo_from_kernel(errors: list[Message], kernel: str) -> None:
    """PoCL and Mesa name a place without showing it. The submitted kernel has the line."""
    source = kernel.replace("\r\n", "\n").split("\n")
    for error in errors[:100]:
        if error.echo is None and is_main_source(error.file) and error.line and error.line <= len(source):
            line = source[error.line - 1]
            if error.column and error.column <= len(line) + 1:
                start = max(error.column - 500, 0)
                error.echo, error.caret = redact(line[start : start + 1000]), error.column - 1 - start


def _describe_hits(
    diagnosis: Diagnosis, hits: list[Hit], paste: ParsedPaste, lines: Lines, catalog: Catalog
) -> tuple[Missing, ...]:
    for hit in hits:
        family = hit.worded or catalog.families[hit.family]
        if family.enrich:
            ENRICHERS[family.enrich](hit, paste)
        add_reason(hit, paste)
        hit.facts = tidy(hit.facts)
        diagnosis.findings.append(advise(hit, family, paste, _evidence(hit.indexes, lines)))
    first, family = hits[0], hits[0].worded or catalog.families[hits[0].family]
    diagnosis.outcome = "diagnosed"
    identity = identify(first, family, paste)
    if identity is not None:
        diagnosis.identity, diagnosis.fingerprint = identity, fingerprint(family.id, identity)
    if first.confidence == "low" and not first.worded:
        diagnosis.closest = _closest(resemblances(first.indexes[:1], paste, catalog), diagnosis)
        diagnosis.tentative = not paste.about_opencl or first.weight <= LAST_RESORT
    deciding = first.message.text if first.message else paste.lines[first.indexes[0]]
    diagnosis.terms = terms(family.id, diagnosis.identity, deciding, paste)
    return ("build-log", *family.wants) if first.prose and family.stage == "kernel" else family.wants


def _describe_unknown(diagnosis: Diagnosis, paste: ParsedPaste, lines: Lines, catalog: Catalog) -> tuple[Missing, ...]:
    opinion = second_opinion(paste, catalog)
    if opinion is None:
        return ()
    unknown = opinion.unknown
    diagnosis.outcome, diagnosis.evidence = "unrecognized", _evidence(unknown.indexes, lines)
    diagnosis.identity = tidy(unknown.identity)
    diagnosis.fingerprint = fingerprint(None, diagnosis.identity) if diagnosis.identity else None
    message = paste.message_at.get(unknown.indexes[0])
    facts = {name: value for name, value in diagnosis.identity.items() if name in ("status", "call")}
    diagnosis.terms = terms(None, facts, message.text if message else paste.lines[unknown.indexes[0]], paste)
    if hit := opinion.hit:
        # The identity and the fingerprint stay those of the unrecognised line, so retraining moves no report.
        finding = advise(hit, catalog.families[hit.family], paste, _evidence(hit.indexes, lines))
        diagnosis.outcome, diagnosis.findings = "diagnosed", [replace(finding, guessed=True)]
    diagnosis.closest, diagnosis.tentative = _closest(opinion.guesses, diagnosis), unknown.tentative
    return ("kernel", "clinfo") if unknown.built else ("clinfo",)


def _closest(guesses: list[Guess], diagnosis: Diagnosis) -> list[str]:
    found = {finding.family for finding in diagnosis.findings}
    return [guess.family for guess in guesses if guess.family not in found][:3]


def _evidence(indexes: list[int], lines: Lines) -> list[Evidence]:
    shown = (Evidence(lines.numbers[index], _shortened(lines.texts[index].strip())) for index in indexes)
    return list({(item.line, item.text): item for item in shown}.values())


def _shortened(text: str) -> str:
    """Long paths and prefixes come first and the message last, so a long line loses its middle."""
    half = _MAX_EVIDENCE_TEXT // 2
    return text if len(text) <= _MAX_EVIDENCE_TEXT else f"{text[:half]} … {text[-half:]}"
