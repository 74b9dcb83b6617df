"""When to ask the learned model, and what its answer may become.

`scripts/train-classifier --cross-validate` shows what the probabilities here gain and cost.
"""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from app.classifiers.parse import crashes
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.catalog import Catalog
from app.classifiers.rules.checks.recording import is_recorded_as_healthy
from app.classifiers.rules.hit import Hit
from app.classifiers.rules.learned import Guess, Model, load_model
from app.classifiers.rules.signs import could_be_ours, failure_lines, has_other_cause, reports, sign, went_on
from app.classifiers.rules.unrecognized import Unknown, find_unknown

_MOST_LINES = 6
_TO_NOTICE = 0.35
"""A line with no clear word of failure counts as one if it resembles a family this much."""
_TO_NAME_OURS, _TO_NAME_NEARBY, _TO_NAME_ANY = 0.15, 0.4, 0.6
"""What a finding needs. The less ties a failure to OpenCL, the more its wording must."""
_ANY_PROGRAM = r"(?i)\bassert|no such file|cannot open shared object|\blinker\b"
_OUR_SUBJECT = r"(?i)open ?cl|\bocl|\.cl\b|kernel|\bGPU|\.bc\b|llvm|clang|spir|\bICD"


class Opinion(NamedTuple):
    """What can be said of a failure in a paste where no rule found one."""

    unknown: Unknown
    guesses: list[Guess]
    needed: float
    hit: Hit | None
    """The first guess, if it has the probability `needed`."""


def second_opinion(paste: ParsedPaste, catalog: Catalog, model: Model | None = None) -> Opinion | None:
    """None if the paste has no sign of failure, or shows health or another cause."""
    if is_recorded_as_healthy(paste):
        return None
    if unknown := find_unknown(paste):
        guesses = resemblances(unknown.indexes, paste, catalog, model)
        needed = _TO_NAME_OURS if not unknown.tentative else _TO_NAME_NEARBY if paste.about_opencl else _TO_NAME_ANY
    else:
        guesses, needed = _guesses(_doubtful_lines(paste), paste, catalog, model), _TO_NAME_ANY
        if not guesses or guesses[0].probability < _TO_NOTICE or went_on(guesses[0].line, paste):
            return None
        unknown = Unknown([guesses[0].line], tentative=True)
    named = guesses[0].probability >= needed and _may_be_named(paste) and not _lacks_subject(guesses[0], unknown, paste)
    return Opinion(unknown, guesses, needed, _hit(guesses[0], unknown, catalog) if named else None)


def resemblances(deciding: list[int], paste: ParsedPaste, catalog: Catalog, model: Model | None = None) -> list[Guess]:
    """The families that a failure's lines resemble, likeliest first."""
    others = [] if paste.kernel_errors else failure_lines(paste, _MOST_LINES)
    return _guesses(dict.fromkeys([*deciding, *others]), paste, catalog, model)


def _guesses(indexes: Iterable[int], paste: ParsedPaste, catalog: Catalog, model: Model | None) -> list[Guess]:
    families = set(catalog.families)
    if paste.kernel_errors or paste.from_kernel_build or (paste.build_failed and paste.log_lines):
        families = {name for name in families if catalog.families[name].stage in ("kernel", "toolchain")}
        families.remove("build-log-missing")
    lines = [(index, paste.lines[index]) for index in indexes]
    return (model or load_model()).guesses(lines, families) if lines else []


def _doubtful_lines(paste: ParsedPaste) -> list[int]:
    if has_other_cause(paste):
        return []
    worded = reports(paste, sign("error", "trouble", "doubt"))
    return list(islice((index for index in worded if could_be_ours(index, paste)), _MOST_LINES))


def _may_be_named(paste: ParsedPaste) -> bool:
    """A worker's own build gets no guess, since its family decides verdicts. Nor does a backtrace with no driver."""
    crash = paste.crash
    return not (paste.from_kernel_build or (crash is not None and crash.has_stack and not crash.frames))


def _lacks_subject(best: Guess, unknown: Unknown, paste: ParsedPaste) -> bool:
    """Any program can miss a file or fail an assertion. Whose it was decides, and the model reads only the wording."""
    line = paste.lines[best.line]
    if not unknown.tentative or not re.search(_ANY_PROGRAM, line) or re.search(_OUR_SUBJECT, line):
        return False
    return not any(owner.pattern.matches(line) for owner in crashes.sieve().candidates(line))


def _hit(best: Guess, unknown: Unknown, catalog: Catalog) -> Hit:
    summary = f"No rule knows this failure, but it resembles a known one. {catalog.families[best.family].summary[-1]}"
    return Hit(best.family, [best.line, *unknown.indexes], confidence="low", summary=(summary,), fault="unknown")
