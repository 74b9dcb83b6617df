"""Works out a report's contents when it is made and when it is changed. Like `analysis`, it loads no store.

A log is read only against the kernel and options that produced it. When the submitter revises those, the earlier ones
are kept for the log. When they add a log of the revised kernel, the earlier log is kept but no longer read.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from app import classifiers
from app.parts import Contents, LoggedWith, Parts
from app.services.reports.analysis import Analysis, analyse, catalog_for
from worker.plan.extract import kernel_and_rest
from worker.sources.model import SOURCE


@dataclass(frozen=True, slots=True)
class Change(Parts):
    """Checked changes to a report's parts. None leaves a part as it is, and an empty value removes it."""

    add_text: str = ""
    failed_on: tuple[str, ...] = ()
    """The targets on which the present kernel shows the report's failure."""


def analyse_new(given: Contents, families_dir: Path | None, reproduce: bool) -> Analysis:
    """`analyse` for a new report, whose kernel may have come in its text."""
    if not given.kernel:
        kernel, text = kernel_and_rest(given.text)
        given = replace(given, kernel=kernel, text=text)
    return analyse(given, families_dir, reproduce)


def analyse_change(before: Contents, families_dir: Path | None, change: Change, reproduce: bool) -> Analysis:
    """`analyse` for a report that is changed."""
    change = _with_kernel_from_text(change)
    after = applied(before, change)
    if change.text is not None and classifiers.redact(change.text) != before.text:
        after = replace(after, logged_with=None, log_start=None, failed_on=None)
    elif _is_revision(before, after, change):
        after = _revised(before, after, change)
    if change.add_text:
        after = _with_added_text(after, classifiers.check_text(change.add_text), families_dir)
    return analyse(after, families_dir, reproduce)


def _with_kernel_from_text(change: Change) -> Change:
    if change.kernel:
        return change
    kernel, rest = kernel_and_rest(change.add_text or change.text or "")
    if kernel is None:
        return change
    return (
        replace(change, kernel=kernel, add_text=rest) if change.add_text else replace(change, kernel=kernel, text=rest)
    )


def applied(before: Contents, change: Change) -> Contents:
    """The contents with the change's parts in place of their own. Its added text is left out."""
    after = replace(
        before,
        text=before.text if change.text is None else change.text,
        kernel=before.kernel if change.kernel is None else change.kernel or None,
        options=before.options if change.options is None else change.options,
        headers=before.headers if change.headers is None else change.headers or None,
    )
    after = replace(after, files=_files(before, after, change))
    if change.text is not None and not after.options:  # As in a new report, the log's own options then count.
        after = replace(after, options=None)
    # Without a kernel, what was built came out of the text.
    same_build = _build(after) == _build(before) and (after.kernel or change.text is None)
    return after if same_build else replace(after, build_log=None)


def _files(before: Contents, after: Contents, change: Change) -> dict[str, dict[str, Any]] | None:
    """How a file was saved is known until its text is replaced."""
    old, new = ({SOURCE: parts.kernel, **(parts.headers or {})} for parts in (before, after))
    kept = {key: file for key, file in (before.files or {}).items() if new.get(key) == old.get(key)}
    return (kept | (change.files or {})) or None


def _build(parts: Parts) -> tuple[object, ...]:
    return parts.kernel, parts.options, parts.headers


def _is_revision(before: Contents, after: Contents, change: Change) -> bool:
    """Whether the build is a new one, rather than the same one with a missing part filled in or taken back."""
    if change.failed_on:
        return _build(after) != _build(before)
    return any(
        old and new and old != new for old, new in ((before.kernel, after.kernel), (before.options, after.options))
    )


def _revised(before: Contents, after: Contents, change: Change) -> Contents:
    # The change may have been made to be rid of a password.
    keep_kernel = before.kernel and after.kernel and not classifiers.holds_secret(before.kernel)
    options = classifiers.redact(before.options) if before.options else None
    logged_with = LoggedWith(kernel=before.kernel if keep_kernel else None, options=options)
    return replace(
        after,
        logged_with=(before.logged_with or logged_with) if after.text else None,
        failed_on=sorted({*(before.failed_on or ()), *change.failed_on}) or None,
    )


def _with_added_text(contents: Contents, added: str, families_dir: Path | None) -> Contents:
    earlier = contents.text + ("\n" if contents.text and not contents.text.endswith("\n") else "")
    contents = replace(contents, text=earlier + added)
    if not (contents.logged_with or contents.failed_on):
        return contents
    if classifiers.diagnose(added, catalog=catalog_for(families_dir, contents.patterns)).outcome == "no-failure":
        return contents
    return replace(contents, logged_with=None, failed_on=None, log_start=earlier.count("\n") or None)
