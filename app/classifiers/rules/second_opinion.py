"""When to ask the learned model, and what its answer may become."""

from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.catalog import Catalog
from app.classifiers.rules.hit import Hit
from app.classifiers.rules.learned import Guess, Model, load_model
from app.classifiers.rules.unrecognized import Unknown, failure_lines


def least_probability(unknown: Unknown, paste: ParsedPaste) -> float:
    """What a finding needs: the less ties the line to OpenCL, the more the wording itself must.

    `scripts/train-classifier --cross-validate` shows what these values gain and cost.
    """
    return 0.15 if not unknown.tentative else 0.4 if paste.about_opencl else 0.6


def resemblances(deciding: list[int], paste: ParsedPaste, catalog: Catalog, model: Model | None = None) -> list[Guess]:
    """The families that a failure's lines resemble, likeliest first."""
    indexes = dict.fromkeys([*deciding, *([] if paste.kernel_errors else failure_lines(paste))])
    if paste.kernel_errors or paste.from_kernel_build or (paste.build_failed and paste.log_lines):
        built = (family for family in catalog.families.values() if family.stage in ("kernel", "toolchain"))
        families = {family.id for family in built} - {"build-log-missing"}
    else:
        families = set(catalog.families)
    return (model or load_model()).guesses(((index, paste.lines[index]) for index in indexes), families)


def guessed_hit(guesses: list[Guess], unknown: Unknown, paste: ParsedPaste, catalog: Catalog) -> Hit | None:
    """A low-confidence hit, if one family is likely enough.

    A worker's own build gets none: its family decides verdicts and proofs.
    """
    crash = paste.crash
    own_crash = crash is not None and crash.has_stack and not crash.frames  # Its backtrace shows no driver.
    if own_crash or paste.from_kernel_build or guesses[0].probability < least_probability(unknown, paste):
        return None
    best = guesses[0]
    summary = (
        f"No rule knows this failure, but it resembles one that is known. {catalog.families[best.family].summary[-1]}"
    )
    return Hit(best.family, [best.line, *unknown.indexes], confidence="low", summary=(summary,), source="learned model")
