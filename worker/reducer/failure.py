"""What it means for a smaller program to fail the same way."""

import re

from app.classifiers import compiler_messages, diagnose_build, same_failure
from worker.model import Outcome, Program
from worker.syntax.declarations import Declaration
from worker.syntax.tree import Tree

_HARMLESS = re.compile(r"unused|set but not used|empty body|no effect")
_INCIDENTAL = re.compile(r"(?<!\S)[^\s/\\]*+[/\\]\S*|\b\w++\.cl(?::\d+)*|0x[0-9a-f]+|; did you mean.*")


class Failure:
    """The original's failure, which a candidate must repeat without any fault of its own."""

    def __init__(self, program: Program, outcome: Outcome) -> None:
        self.state = outcome.state
        self.errors, self.warnings = _messages(outcome.log)
        self.diagnosis = diagnose_build(outcome.log, options=program.options)
        self.is_in_the_source = outcome.state == "failed" and any(
            message.line and message.severity == "error" for message in compiler_messages(outcome.log)
        )
        self.plain_log = _INCIDENTAL.sub("", outcome.log)

    def is_repeated(self, program: Program, outcome: Outcome) -> bool:
        """Whether the first error, the family and the identity are the same, and nothing new is reported."""
        if outcome.state != self.state:
            return False
        errors, warnings = _messages(outcome.log)
        if errors[:1] != self.errors[:1] or not set(errors) <= set(self.errors):
            return False
        # Old compilers only warn of what is ill-formed, such as a missing type.
        if any(not _HARMLESS.search(warning) for warning in set(warnings) - set(self.warnings)):
            return False
        diagnosis = diagnose_build(outcome.log, options=program.options)
        if self.diagnosis.findings:
            return same_failure(self.diagnosis, diagnosis)
        is_alike = bool(errors) or self.state == "crashed" or _INCIDENTAL.sub("", outcome.log) == self.plain_log
        return is_alike and not diagnosis.findings


def failing_functions(tree: Tree, log: str) -> set[Declaration]:
    """The function that holds the first error; or those that the log names, each with one chain of its callers."""
    first = next((message for message in compiler_messages(log) if message.severity == "error"), None)
    if first and first.line:
        word = tree.source.word_from(tree.source.offset(first.line, first.column or 1))
        holder = tree.function_around(word) if word else None
        return {holder} if holder else set()
    found = [each for name in dict.fromkeys(re.findall(r"\w+", log)) for each in tree.functions(name)]
    seen = set(found)
    for function in found:
        callers = [each for call in tree.calls(function.name.text)[:20] if (each := tree.function_around(call))]
        if callers and (caller := max(callers, key=tree.is_kernel)) not in seen:
            seen.add(caller)
            found.append(caller)
    return seen


def _messages(log: str) -> tuple[list[str], list[str]]:
    """The errors and the warnings, less what changes with the source's size."""
    texts: dict[str, list[str]] = {"error": [], "warning": [], "note": []}
    for message in compiler_messages(log):
        text = _INCIDENTAL.sub("", message.text)
        texts[message.severity].append(text if message.line else re.sub(r"\b\d+\b", "", text))
    return texts["error"], texts["warning"]
