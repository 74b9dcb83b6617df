"""Try the fixers' proposals in turn, error by error, until the program builds."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from worker.fixers import (
    arguments,
    corruption,
    decimal_commas,
    fixits,
    hoisting,
    linkage,
    names,
    options,
    overloads,
    precision,
    program_scope,
    spaces,
    warnings,
)
from worker.fixers.case import Budget, Case, Error, ExhaustedError, identify
from worker.fixers.diffs import diff
from worker.fixers.proposal import Proposal
from worker.program import Compiler, Outcome, Program
from worker.syntax.edits import apply
from worker.syntax.options import split_options
from worker.syntax.tree import is_too_dense

MOST_BUILDS = 150
MOST_SECONDS = 60.0
MOST_STEPS = 40
MOST_MENDS = 3

_BUILDS_FOR_AN_ALTERNATIVE = 12

FIXERS: tuple[Callable[[Case], Iterator[Proposal]], ...] = (
    options.rejected_option,
    linkage.unresolved_inline,
    corruption.damaged_text,
    decimal_commas.decimal_commas,
    names.macro_over_a_name,
    names.reserved_word,
    names.redefined_builtin,
    precision.missing_extension,
    hoisting.misplaced_local,
    program_scope.constant_variables,
    linkage.storage_classes,
    arguments.kernel_signature,
    spaces.mismatched_spaces,
    overloads.unresolved_overloads,
    fixits.suggested_edits,
    options.newer_version,
    warnings.warning_as_error,
)
"""Each looks at the first error and proposes nothing unless that is its kind. The likelier cause comes first."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Mend:
    """A changed program that built on the compiler where the original failed. Backticks mark code."""

    title: str
    families: list[str]
    program: Program
    diff: str
    caveat: str | None = None


def mend(program: Program, failed: Outcome, compiler: Compiler, *, deadline: float | None = None) -> list[Mend]:
    """Different ways to make the program build, the best first. `deadline` is a `time.monotonic()` value."""
    if failed.state != "failed" or is_too_dense(program):
        return []
    limit = time.monotonic() + MOST_SECONDS
    budget = Budget(compiler, MOST_BUILDS, limit if deadline is None else min(limit, deadline))
    search, mends = _Search(budget, {identify(program)}), []
    with suppress(ExhaustedError):
        for steps, mended in search.from_each_first_step(Case(program, failed, budget)):
            mends.append(_describe(steps, program, mended))
            if len(mends) == MOST_MENDS:
                break
            budget.builds = min(budget.builds, _BUILDS_FOR_AN_ALTERNATIVE)
    return mends


@dataclass(slots=True)
class _Search:
    """Depth first: a step is taken if it removes the first error, and taken back if the rest can't be mended."""

    budget: Budget
    seen: set[int]

    def from_each_first_step(
        self, case: Case, steps: tuple[Proposal, ...] = ()
    ) -> Iterator[tuple[tuple[Proposal, ...], Program]]:
        made = {step.choice for step in steps if step.choice}
        for proposal in _proposals(case):
            program = _applied(case.program, proposal)
            if proposal.choice in made or identify(program) in self.seen:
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
        except ExhaustedError:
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
    if case.truncated or not case.first.file:
        return (
            case.program.options != following.program.options
            or _key(case.first) != _key(following.first)
            or (case.first.offset < following.first.offset)
        )
    key = _key(case.first)
    return Counter(map(_key, following.errors))[key] < Counter(map(_key, case.errors))[key]


def _key(error: Error) -> tuple[str, ...]:
    """What stays the same while edits elsewhere move an error about."""
    return (error.text, *(word.text for word in error.on_line))


def _describe(steps: tuple[Proposal, ...], original: Program, mended: Program) -> Mend:
    first, *rest = dict.fromkeys(step.title for step in steps)
    titles = [first, *(title[0].lower() + title[1:] for title in rest[:3])]
    titles += [f"and {len(rest) - 3} more"] * (len(rest) > 3)
    caveats = dict.fromkeys(step.caveat for step in steps if step.caveat)
    families = list(dict.fromkeys(step.family for step in steps))
    return Mend("; ".join(titles), families, mended, diff(original, mended), " ".join(caveats) or None)
