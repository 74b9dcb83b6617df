"""Diagnosis for every entry point. Nothing here stores anything, and a large paste is read in another process."""

from collections.abc import Callable
from typing import TypeVar

from app.classifiers import CatalogError, InputError
from app.classifiers.model import Diagnosis
from app.parts import Contents
from app.services.access import Caller, require_reader
from app.services.context import Context
from app.services.errors import Invalid
from app.services.reports import analysis, inputs, isolate, revisions
from app.services.reports.analysis import Analysis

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
    given = Contents(
        text=inputs.paste(text) or text,
        kernel=inputs.kernel(kernel),
        options=inputs.options(options),
        patterns=inputs.patterns(patterns),
    )
    return _run(ctx, caller.client, given.size, analysis.diagnose, given)


def analyse(ctx: Context, stored: Contents) -> Analysis:
    """Redact and diagnose stored contents again. Never call this, or the next two, inside a write transaction."""
    return _run(ctx, None, stored.size, analysis.analyse, stored)


def analyse_new(ctx: Context, caller: Caller, given: Contents, *, reproduce: bool) -> Analysis:
    """Check, redact and diagnose a new report's contents."""
    return _run(ctx, caller.client, given.size, revisions.analyse_new, given, reproduce)


def analyse_change(
    ctx: Context, caller: Caller, before: Contents, change: revisions.Change, *, reproduce: bool
) -> Analysis:
    """Apply a change to stored contents, and check, redact and diagnose the result."""
    size = before.size + change.size + len(change.add_text)
    return _run(ctx, caller.client, size, revisions.analyse_change, before, change, reproduce)


def _run(
    ctx: Context, client: str | None, size: int, function: Callable[..., T], given: Contents, *arguments: object
) -> T:
    ctx.catalog  # noqa: B018 - An error in the site's own families must not be reported as the caller's.
    try:
        return isolate.call(ctx, size, function, given, ctx.settings.families_dir, *arguments, client=client)
    except InputError as error:
        raise inputs.refusal(error, "text") from None
    except CatalogError as error:
        raise Invalid(str(error), "patterns") from None
