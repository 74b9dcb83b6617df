"""A check's results as workflow commands, which GitHub Actions shows at the lines of a pull request."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from app.classifiers.text.printable import printable
from app.cli.terminal import write
from worker.check.model import Checked
from worker.check.problems import grouped

_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


@contextmanager
def around(checked: Sequence[Checked], *, enabled: bool) -> Iterator[None]:
    """Annotate after the report. The report quotes the project's files, so the runner takes no command from it."""
    if not enabled:
        yield
        return
    token = secrets.token_hex(16)
    write(f"::stop-commands::{token}")
    yield
    write(f"::{token}::")
    for each in checked:
        if each.refusal:
            write(_command("error", each.refusal, title=f"{each.entry.label} was not built"))
    for group in grouped(checked):
        if (problem := group.shown).fails_the_check:
            place = {"file": problem.file, "line": problem.line, "col": problem.column}
            write(_command("error", group.text, **place, title=problem.family or "The program does not build"))


def _command(name: str, message: str, **properties: object) -> str:
    given = ",".join(f"{key}={str(value).translate(_PROPERTY)}" for key, value in properties.items() if value)
    return printable(f"::{name} {given}::{message.translate(_MESSAGE)}")
