"""Shows the source line of each error in a log, as clang does. PoCL and Mesa give only the place."""

import posixpath

from app.classifiers import Message, compiler_messages
from app.classifiers.parse.origins import is_main_source
from app.run.model import Files

_MOST_QUOTES = 5
_LONGEST_LINE = 300


def quoted(log: list[str], files: Files) -> list[str]:
    """The log's lines, with a source line and a caret below the first errors that have none."""
    lines = list(log)
    errors = [message for message in compiler_messages("\n".join(log)) if message.severity == "error"]
    for error in reversed(errors[:_MOST_QUOTES]):
        if error.echo is None and error.column and (source := _line(error, files)) and len(source) < _LONGEST_LINE:
            lines[error.at : error.at] = [source.replace("\t", " "), "^".rjust(error.column)]
    return lines


def _line(error: Message, files: Files) -> str | None:
    path = posixpath.normpath(f"/{error.file}")
    names = [name for name in files.program.headers if path.endswith(f"/{name.lstrip('/')}")]
    if names:
        text = files.program.headers[max(names, key=len)]
    elif is_main_source(error.file):
        text = files.program.source
    else:
        return None
    lines = text.split("\n")
    # After a `#line` directive the numbers are no longer those of the text.
    return lines[error.line - 1].rstrip() if error.line and error.line <= len(lines) and "#line" not in text else None
