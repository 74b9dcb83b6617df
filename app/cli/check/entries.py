"""Turns the project file's `programs` into one entry for each file and variant."""

import glob
import itertools
import os
from collections.abc import Iterator, Sequence

from app.cli.errors import CommandError
from app.trackers.project_programs import ProgramSpec
from worker.check.model import Entry
from worker.sources.disk import Recipe

MAX_ENTRIES = 50_000


def entries_of(specs: Sequence[ProgramSpec]) -> list[Entry]:
    """Paths start at the working directory."""
    entries = list(itertools.islice((entry for spec in specs for entry in _entries(spec)), MAX_ENTRIES + 1))
    if len(entries) > MAX_ENTRIES:
        raise CommandError(f"the project's files and variants make more than {MAX_ENTRIES:,} programs.")
    return entries


def _entries(spec: ProgramSpec) -> Iterator[Entry]:
    for name, sources in _programs(spec):
        for values in itertools.product(*spec.variants.values()):
            variant = dict(zip(spec.variants, values, strict=True))
            options = " ".join([spec.options, *itertools.starmap(_definition, variant.items())]).strip()
            yield Entry(name, Recipe(sources, options, spec.include, spec.prelude), variant, spec.requires)


def _programs(spec: ProgramSpec) -> Iterator[tuple[str, tuple[str, ...]]]:
    """With `each`, the `sources` come before each file. A pattern that matches nothing is refused as a missing file."""
    if not spec.each:
        yield spec.name or spec.sources[-1], spec.sources
    shared = set(map(os.path.normpath, spec.sources))
    for path in dict.fromkeys(path for pattern in spec.each for path in _matches(pattern) or [pattern]):
        if path not in shared:
            yield f"{spec.name}: {path}" if spec.name else path, (*spec.sources, path)


def _matches(pattern: str) -> list[str]:
    found = glob.iglob(pattern, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    return sorted(map(os.path.normpath, filter(os.path.isfile, found)))


def _definition(macro: str, value: str) -> str:
    """Drivers disagree about quotes in options, but all read a comment as a blank."""
    return f"-D {macro}={'/**/'.join(value.split())}"
