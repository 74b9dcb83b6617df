"""Run the passes, coarse to fine, until none of them makes the program smaller."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from worker import clock
from worker.model import Compiler, Outcome, Program
from worker.reducer import passes
from worker.reducer.failure import Failure, failing_functions
from worker.reducer.layout import inline_headers, laid_out
from worker.reducer.passes import Cut
from worker.syntax.edits import apply
from worker.syntax.options import split_options
from worker.syntax.tree import Tree, is_too_dense

MOST_BUILDS = 5000
MOST_SECONDS = 120.0
_DEEPEST = 32
_SMALLEST = "__kernel void k() {}\n"
_STOP = "cltriage_stops_here"
_KERNEL = re.compile(r"(?i)kernel")


class _StopError(Exception):
    """The builds or the time are used up."""


def reduce(
    program: Program,
    failed: Outcome,
    compiler: Compiler,
    *,
    progress: Callable[[Program], None] | None = None,
    deadline: float | None = None,
) -> Program:
    """The smallest program found that fails like this one; at `deadline`, by `worker.clock`, the best so far.

    `progress` is called with each smaller program.
    """
    if failed.state not in ("failed", "crashed") or is_too_dense(program):
        return program
    search = _Search(program, failed, compiler, progress, deadline or clock.now() + MOST_SECONDS)
    with suppress(_StopError):
        search.run()
    return search.best


class _Search:
    def __init__(
        self,
        program: Program,
        failed: Outcome,
        compiler: Compiler,
        progress: Callable[[Program], None] | None,
        deadline: float,
    ) -> None:
        self.best = program
        self.log = failed.log
        self.failure = Failure(program, failed)
        self.stops_early = False
        self.compiler = compiler
        self.progress = progress
        self.deadline = deadline
        self.tried: set[int] = set()
        self.needs_kernel = _KERNEL.search(program.source) is not None
        self._parsed: tuple[Program, Tree] | None = None

    def run(self) -> None:
        self.stops_early = self.failure.is_in_the_source
        if self.stops_early and not self.failure.is_repeated(self.best, self.build(self.best)):
            self.stops_early = False
        if not self.failure.is_in_the_source:
            self.attempt(Program(_SMALLEST, self.best.options))
        self.attempt(inline_headers(self.best))
        self.cut(passes.bodies(self.tree, failing_functions(self.tree, self.log)))
        self.cut(passes.comments(self.tree))
        self.cut(passes.unreferenced(self.tree, self.needs_kernel))
        self.cut(passes.bodies(self.tree, set()))
        while True:
            previous = self.best
            self.statements()
            self.attempt(laid_out(self.best))
            for find in passes.INSIDE_STATEMENTS:
                self.cut(find(self.tree))
            self.drop_options()
            if self.best is previous:
                self.cut(passes.single_words(self.tree), one_by_one=True)
            if self.best is previous:
                break
        self.cut(passes.short_names(self.tree))
        self.attempt(
            replace(self.best, headers={name: text for name, text in self.best.headers.items() if text.strip()})
        )
        self.attempt(laid_out(self.best))

    def statements(self) -> None:
        """What nothing refers to goes first, since it can all go at once."""
        for depth in range(_DEEPEST):
            self.cut(passes.unreferenced(self.tree, self.needs_kernel))
            if not (cuts := passes.statements(self.tree, depth + 1)):
                break
            self.cut(cuts)
        self.cut(passes.statements(self.tree, 0))
        self.cut(passes.directives(self.tree))

    def drop_options(self) -> None:
        options = split_options(self.best.options)
        self.cut([[passes.cut_option(option, self.best.options)] for option in options])

    @property
    def tree(self) -> Tree:
        if self._parsed is None or self._parsed[0] is not self.best:
            self.check()
            self._parsed = (self.best, Tree(self.best, self.check))
        return self._parsed[1]

    def cut(self, cuts: list[Cut], *, one_by_one: bool = False) -> None:
        """Make as many of these cuts as can be made: all at once, or else each half, the later half first."""
        base = self.best
        made: Cut = []
        waiting = [[each] for each in cuts] if one_by_one else [cuts] * bool(cuts)
        while waiting:
            group = waiting.pop()
            edits = [edit for each in group for edit in each]
            if self.attempt(apply(base, made + edits)):
                made += edits
            elif len(group) > 1:
                waiting += [group[: len(group) // 2], group[len(group) // 2 :]]

    def attempt(self, program: Program) -> bool:
        """Keep the program if it fails the same way."""
        self.check()
        program = replace(program, options=program.options.strip())
        key = hash((program.source, program.options, *program.headers.items()))
        if key in self.tried or program == self.best or (self.needs_kernel and not _KERNEL.search(program.source)):
            return False
        self.tried.add(key)
        outcome = self.build(program)
        if not self.failure.is_repeated(program, outcome):
            return False
        self.best, self.log = program, outcome.log
        if self.progress:
            self.progress(program)
        return True

    def build(self, program: Program) -> Outcome:
        """A candidate that has lost the error would go on to code generation, which costs a hundred times as much.

        So where the error is the front end's, every candidate ends in an `#error`, which is taken out of the log.
        """
        if not self.stops_early:
            return self.compiler.build(program)
        outcome = self.compiler.build(replace(program, source=f"{program.source}\n\n#error {_STOP}\n"))
        return replace(outcome, log="".join(line for line in outcome.log.splitlines(True) if _STOP not in line))

    def check(self) -> None:
        if len(self.tried) >= MOST_BUILDS or clock.now() > self.deadline:
            raise _StopError
