"""Diagnosis for every door. Nothing here stores anything, and a large paste is read in another process."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from app.classifiers import CatalogError, InputError, Segment
from app.classifiers.model import Diagnosis
from app.services.access import Caller, require_reader
from app.services.context import Context
from app.services.errors import Invalid
from app.services.reports import analysis, inputs, isolate
from app.services.reports.analysis import Examined, Material

T = TypeVar("T")


def diagnose(
    ctx: Context,
    caller: Caller,
    text: str,
    *,
    options: str | None = None,
    kernel: str | None = None,
    patterns: inputs.Patterns | None = None,
) -> Diagnosis:
    """Diagnose a paste and keep nothing."""
    require_reader(ctx, caller)
    material = Material(
        text=inputs.paste(text) or text,
        kernel=inputs.kernel(kernel),
        options=inputs.options(options),
        patterns=inputs.patterns(patterns),
    )
    return _run(ctx, analysis.diagnose, material)


def examine(ctx: Context, material: Material) -> Examined:
    """Check, redact and diagnose a report's parts. Never call this inside a write transaction."""
    return _run(ctx, analysis.examine, material)


def log_view(ctx: Context, text: str, diagnosis: Diagnosis) -> list[Segment]:
    """A stored text, folded and marked for a page."""
    return isolate.call(ctx, len(text), analysis.log_view, text, diagnosis) if text else []


def _run(ctx: Context, function: Callable[[Material, Path | None], T], material: Material) -> T:
    ctx.catalog  # noqa: B018 - A fault in the site's own families is the operator's to hear of, not the caller's.
    try:
        return isolate.call(ctx, material.size, function, material, ctx.settings.families_dir)
    except InputError as error:
        raise inputs.refusal(error, "kernel" if str(error).startswith("The kernel") else "text") from None
    except CatalogError as error:
        raise Invalid(str(error), "patterns") from None
