"""Try the fixers' proposals in turn, error by error, until the program builds."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from worker import clock
from worker.fixers import (
    arguments,
    corruption,
    decimal_commas,
    fixits,
    foreign,
    hoisting,
    linkage,
    local_macros,
    names,
    options,
    overloads,
    parameters,
    precision,
    program_scope,
    qualifiers,
    spaces,
    typos,
    vectors,
    warnings,
)
from worker.fixers.engine.case import Budget, Case, Error, ExhaustedError, identify
from worker.fixers.engine.proposal import Proposal
from worker.model import Change, Compiler, Outcome, Program
from worker.sources.changes import edits_between
from worker.sources.diffs import with_diff
from worker.sources.model import PRELUDE_NAME, Layout
from worker.syntax.edits import apply
from worker.syntax.options import split_options
from worker.syntax.tree import MOST_TOKENS, is_too_dense

MOST_BUILDS = 150
MOST_SECONDS = 60.0
MOST_STEPS = 40
MOST_FIXES = 3
MOST_GROWTH = 1_000_000
"""How many bytes a fixed program and its diff together may have beyond the original."""
_GROWTH_OF_ANY = 64_000
"""A small program may grow by this, and by four times its size."""

_BUILDS_FOR_AN_ALTERNATIVE = 12
_MOST_LOCAL_TOKENS = 5 * MOST_TOKENS  # Each of hashcat's programs has more than a report may.
_UNNAMED = Layout()

FIXERS: tuple[Callable[[Case], Iterator[Proposal]], ...] = (
    options.rejected_option,
    linkage.unresolved_inline,
    corruption.damaged_text,
    decimal_commas.decimal_commas,
    names.macro_over_a_name,
    names.macro_named_like_a_builtin,
    names.reserved_word,
    names.redefined_builtin,
    vectors.mixed_vector_types,
    precision.missing_extension,
    hoisting.misplaced_local,
    local_macros.local_in_a_macro,
    program_scope.constant_variables,
    linkage.storage_classes,
    arguments.kernel_signature,
    spaces.mismatched_spaces,
    parameters.mismatched_parameters,
    qualifiers.misplaced_qualifier,
    qualifiers.image_access,
    vectors.vector_literal,
    overloads.unresolved_overloads,
    options.newer_version,
    fixits.suggested_edits,
    foreign.foreign_names,
    typos.misspelt_name,
    warnings.warning_as_error,
)
"""Each looks at the first error and proposes nothing unless that is its kind. The likelier cause comes first."""

_SEVERAL_STEPS = {
    "address-space-mismatch": "Declare each pointer in the address space that it points into",
    "vector-type-misuse": "Convert explicitly between the vector types",
    "builtin-overload-mismatch": "Give the arguments of builtins matching types",
    "local-variable-scope": "Move the misplaced declarations to an outer scope",
    "program-scope-variable": "Put the read-only variables in `__constant` memory",
    "storage-class-unsupported": "Leave out the storage classes",
}
"""One title for a family whose steps would each say much the same."""

_log = logging.getLogger(__name__)


def find_fixes(
    program: Program, failed: Outcome, compiler: Compiler, *, layout: Layout = _UNNAMED, deadline: float | None = None
) -> list[Change]:
    """Different ways to make the program build, the best first. `deadline` is a `worker.clock.now()` value."""
    if failed.state != "failed" or is_too_dense(program, _MOST_LOCAL_TOKENS if layout.home else MOST_TOKENS):
        return []
    # Where a job has been given more time than usual, as for a project's large programs, the search gets half of it.
    limit = clock.now() + max(MOST_SECONDS, ((deadline or 0) - clock.now()) / 2)
    budget = Budget(compiler, MOST_BUILDS, limit if deadline is None else min(limit, deadline))
    size = _size(program)
    largest = size + min(MOST_GROWTH, _GROWTH_OF_ANY + 4 * size)
    search, found = _Search(budget, {identify(program)}, largest), []
    with suppress(ExhaustedError):
        for steps, fixed in islice(search.from_each_first_step(Case(program, failed, budget)), MOST_FIXES):
            found.append((steps, fixed))
            budget.builds = min(budget.builds, _BUILDS_FOR_AN_ALTERNATIVE)
    kept = [
        _describe(steps, program, _after_the_prelude(program, fixed, layout, compiler))
        for steps, fixed in found
        if not any(_is_superset(steps, other) for other, _ in found)
    ]
    changes = filter(None, (with_diff(change, program, layout) for change in _smallest_first(kept, program)))
    return [change for change in changes if _size(change.program, change.diff) <= largest]


def _size(program: Program, *more: str) -> int:
    texts = (program.source, program.options, *program.headers.values(), *more)
    return sum(len(text.encode(errors="replace")) for text in texts)


def _smallest_first(changes: list[Change], original: Program) -> list[Change]:
    """The fixers' order says which kind of fix is likelier to be right. Within a kind, the smallest comes first."""
    kinds = [(change.families, bool(change.caveat), change.program.options) for change in changes]

    def rank(index: int) -> tuple[int, int]:
        new = changes[index].program
        texts = [
            (original.source, new.source),
            *((original.headers[n], new.headers[n]) for n in changes[index].headers),
        ]
        edits = (edit for pair in texts for edit in edits_between(*pair)) if kinds.count(kinds[index]) > 1 else ()
        return kinds.index(kinds[index]), sum(edit.end - edit.start + len(edit.text) for edit in edits)

    return [changes[index] for index in sorted(range(len(changes)), key=rank)]


def _after_the_prelude(original: Program, fixed: Program, layout: Layout, compiler: Compiler) -> Program:
    """New first lines, such as a pragma, go into the first file if they work there, since a diff can put them there."""
    (_, first), *rest = layout.parts_of(original.source)
    prelude = original.source[: rest[0][0]] if first.file.name == PRELUDE_NAME and rest else ""
    if (start := fixed.source.find(prelude)) <= 0:
        return fixed
    moved = replace(fixed, source=prelude + fixed.source[:start] + fixed.source[start + len(prelude) :])
    return moved if compiler.build(moved).state == "built" else fixed


def _is_superset(steps: tuple[Proposal, ...], other: tuple[Proposal, ...]) -> bool:
    """Whether a fix does all that another does, and more."""
    has_more_steps = {step.title for step in steps} > {step.title for step in other}
    has_more_families = {step.family for step in steps} > {step.family for step in other}
    return has_more_steps or (has_more_families and steps[0].family == "cl-std-unsupported")


@dataclass(slots=True)
class _Search:
    """Depth first: a step is taken if it removes the first error, and taken back if the rest can't be fixed."""

    budget: Budget
    seen: set[int]
    largest: int
    """The size in bytes above which a program is not tried."""

    def from_each_first_step(
        self, case: Case, steps: tuple[Proposal, ...] = ()
    ) -> Iterator[tuple[tuple[Proposal, ...], Program]]:
        made = {step.choice for step in steps if step.choice}
        for proposal in _proposals(case):
            if sum(len(edit.text) for edit in proposal.edits) > self.largest:
                continue
            program = _applied(case.program, proposal)
            if proposal.choice in made or identify(program) in self.seen or _size(program) > self.largest:
                continue
            self.seen.add(identify(program))
            following = Case(program, self.budget.build(program), self.budget)
            taken = (*steps, replace(proposal, edits=[]))
            if following.outcome.state == "built":
                found = (taken, program)
            elif len(taken) < MOST_STEPS and _is_progress(case, following):
                case.forget()
                found = next(self.from_each_first_step(following, taken), ((), program))
            else:
                continue
            if found[0]:
                made.add(proposal.choice or "")
                yield found


def _proposals(case: Case) -> Iterator[Proposal]:
    for fixer in FIXERS:
        case.compiler.check()
        try:
            yield from fixer(case)
        except (ExhaustedError, MemoryError):
            raise
        except Exception:
            # The build's verdict and the other fixers' work are worth more than this traceback.
            _log.exception("The fixer %s failed", fixer.__name__)


def _applied(program: Program, proposal: Proposal) -> Program:
    changed = apply(program, proposal.edits)
    if proposal.options is not None:
        return replace(changed, options=proposal.options)
    # A blank in a macro's value would split its option in two.
    return changed if len(split_options(changed.options)) == len(split_options(program.options)) else program


def _is_progress(case: Case, following: Case) -> bool:
    if following.outcome.state != "failed":
        return False
    key = _key(case.first)
    if not case.first.file:  # The next option may be refused in the very same words.
        return case.program.options != following.program.options or key != _key(following.first)
    if case.truncated and following.first.offset > case.first.offset:
        return True
    return Counter(map(_key, following.errors))[key] < Counter(map(_key, case.errors))[key]


def _key(error: Error) -> tuple[str, ...]:
    """What stays the same while edits elsewhere move an error about."""
    return (re.sub(r"version [\d.]+", "", error.text), *(word.text for word in error.on_line))


def _describe(steps: tuple[Proposal, ...], original: Program, fixed: Program) -> Change:
    by_family: dict[str, dict[str, None]] = {}
    for step in steps:
        by_family.setdefault(step.family, {})[step.title] = None
    first, *rest = (
        title
        for family, titles in by_family.items()
        for title in ([_SEVERAL_STEPS[family]] if len(titles) > 1 and family in _SEVERAL_STEPS else titles)
    )
    parts = [first, *(title[0].lower() + title[1:] for title in rest[:3])]
    parts += [f"and {len(rest) - 3} more"] * (len(rest) > 3)
    caveat = " ".join(dict.fromkeys(step.caveat for step in steps if step.caveat))
    headers = [name for name, text in fixed.headers.items() if original.headers.get(name) != text]
    return Change("; ".join(parts), list(by_family), fixed, "", caveat or None, headers)
