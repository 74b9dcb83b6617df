"""Log lines as JSON, or as plain text on a terminal. Neither holds a secret or anything that was pasted."""

import json
import logging
import sys
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from app.classifiers import redact
from app.settings import SettingsError, from_env

_LEVELS = ("debug", "info", "warning", "error")
_FORMATS = ("auto", "json", "text")
_OURS = ("app", "worker")


@dataclass(frozen=True)
class LogSettings:
    """What is logged, and in which form."""

    log_level: str = "info"
    """`debug`, `info`, `warning` or `error`. At `info`, each request is a line."""
    log_format: str = "auto"
    """`json`, `text`, or `auto` for text on a terminal and JSON elsewhere."""

    def __post_init__(self) -> None:
        for name, value, allowed in (("LEVEL", self.log_level, _LEVELS), ("FORMAT", self.log_format, _FORMATS)):
            if value.lower() not in allowed:
                raise SettingsError(f"CLTRIAGE_LOG_{name} must be one of {', '.join(allowed)}, not {value!r}.")


def configure(settings: LogSettings | None = None) -> None:
    """Send this process's log to standard error."""
    settings = settings or from_env(LogSettings)
    form, level = settings.log_format.lower(), logging.getLevelNamesMapping()[settings.log_level.upper()]
    handler = logging.StreamHandler()
    handler.setFormatter(
        TextFormatter() if form == "text" or (form == "auto" and sys.stderr.isatty()) else JsonFormatter()
    )
    # Below `warning`, libraries log URLs, SQL parameters and task arguments.
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    for name in _OURS:
        logging.getLogger(name).setLevel(level)
    logging.captureWarnings(True)


class JsonFormatter(logging.Formatter):
    """One JSON object a line."""

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record), default=str)


class TextFormatter(logging.Formatter):
    """The same facts for a person, with control characters escaped."""

    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        del entry["logger"]
        stack = entry.pop("stack", [])
        head = [entry.pop("time")[11:19], entry.pop("level").ljust(7), entry.pop("message")]
        line = " ".join([*head, *(f"{name}={value}" for name, value in entry.items())])
        return "\n    ".join(part if part.isprintable() else repr(part)[1:-1] for part in [line, *stack])


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    """A record's facts. `extra={"fields": ...}` is for values known to be safe, under a fixed message."""
    fields = getattr(record, "fields", None)
    entry = {
        "time": time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(record.created)) + f".{int(record.msecs):03d}Z",
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": record.msg if fields else redact(record.getMessage().strip()),
        **(fields or {}),
    }
    if record.exc_info and record.exc_info[1]:
        entry["stack"] = list(_stack(record.exc_info[1]))
    return entry


def _stack(error: BaseException | None) -> Iterator[str]:
    """Each exception's type and where it passed. Its message is left out: that is where a paste would be quoted."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield f"{type(error).__module__}.{type(error).__qualname__}"
        for frame, line in traceback.walk_tb(error.__traceback__):
            yield f"  {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}"
        error = error.__cause__ or error.__context__
