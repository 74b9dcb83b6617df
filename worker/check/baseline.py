"""The failures that a project knows of, which do not fail its check."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from worker.check.model import Checked, Problem

_VERSION = 1
_INCIDENTAL = re.compile(r"(?::\d+){1,2}\b|\b0x[0-9a-f]{8,}|\S*(?:/tmp/|tempfile_)\S+")


class BaselineError(ValueError):
    """A baseline cannot be read or written. The message names the file."""


class Known(NamedTuple):
    """What identifies a failure. Its line is no part of that, so edits elsewhere do not make it new."""

    program: str
    target: str
    file: str
    message: str

    @classmethod
    def of(cls, problem: Problem) -> "Known":
        """The identity of a problem."""
        return cls(problem.program, problem.target, problem.file, _INCIDENTAL.sub("", problem.message))


def read(path: Path) -> Counter[Known]:
    """How often each failure is known to occur."""
    try:
        document = json.loads(path.read_bytes())
        if document["version"] != _VERSION:
            raise BaselineError(f"{path} was written by a later version of cltriage.")
        return Counter(Known(*(str(entry[field]) for field in Known._fields)) for entry in document["failures"])
    except FileNotFoundError:
        raise BaselineError(f"there is no baseline {path}. Make it with --update-baseline.") from None
    except OSError as error:
        raise BaselineError(f"cannot read {path}: {error.strerror}") from None
    except BaselineError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError):
        raise BaselineError(f"{path} is not a baseline that `cltriage check` wrote.") from None


def write(path: Path, failures: Counter[Known]) -> None:
    """Sorted, and a line for each failure, so that a change of it is easy to review."""
    entries = ",\n".join(f"  {json.dumps(known._asdict())}" for known in sorted(failures.elements()))
    try:
        path.write_text(f'{{"version": {_VERSION}, "failures": [\n{entries}\n]}}\n', encoding="utf-8")
    except OSError as error:
        raise BaselineError(f"cannot write {path}: {error.strerror}") from None


def marked(problems: Iterable[Problem], failures: Counter[Known]) -> list[Problem]:
    """The problems, with the known ones marked. One more of the same error than the baseline has is new."""
    seen = Counter[Known]()
    result = []
    for problem in problems:
        seen[known := Known.of(problem)] += 1
        result.append(replace(problem, known=not problem.limitation and seen[known] <= failures[known]))
    return result


def gone(failures: Counter[Known], checked: Checked) -> int:
    """How many known failures of this program did not appear on the targets that were tried."""
    tried = checked.tried
    return sum(count for known, count in failures.items() if known[:2] in tried) - sum(
        p.known for p in checked.problems
    )


def updated(failures: Counter[Known], checked: Sequence[Checked]) -> Counter[Known]:
    """Today's faults, and the known ones that this run could not look for, such as those on other targets."""
    programs = {each.entry.label for each in checked}
    tried = {pair for each in checked for pair in each.tried}
    kept = Counter(known for known in failures.elements() if known.program in programs and known[:2] not in tried)
    return kept + Counter(Known.of(problem) for each in checked for problem in each.problems if not problem.limitation)
