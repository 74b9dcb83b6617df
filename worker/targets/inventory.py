"""Asks each driver for its devices, in a process of its own, and remembers the answers."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from app import __version__
from worker.model import digest
from worker.sandbox import compilers, folders
from worker.targets import drivers
from worker.targets.config import Installation
from worker.targets.toolchain import stamp

_SECONDS = 300
_HANDLERS = sorted(map(str, Path(compilers.__file__).parent.glob("*.py")))
_MAX_REMEMBERED = 64

Answer = dict[str, Any]


def inventory(installations: Sequence[Installation]) -> list[Answer]:
    """For each driver, `{"path", "devices"}` or `{"error"}`. A vendor's compiler lists architectures as its devices.

    An answer is reused until the machine restarts or its libraries, its GPUs or that driver's file change.
    """
    remembered = _read_cache()
    machine = _machine()
    keys = [digest([machine, drivers.environment(installation)]) for installation in installations]
    answers = {key: old for key in keys if (old := remembered.get(key)) and old["stamp"] == stamp(old["path"])}
    unknown = {key: installation for key, installation in zip(keys, installations, strict=True) if key not in answers}
    with ThreadPoolExecutor(4) as pool:
        answers |= zip(unknown, pool.map(_ask, unknown.values()), strict=True)
    if fresh := {key: answers[key] for key in unknown if _cacheable(answers[key])}:
        _write_cache(dict(list((remembered | fresh).items())[-_MAX_REMEMBERED:]))
    return [answers[key] for key in keys]


def _cacheable(answer: Answer) -> bool:
    """A GPU's driver that shows no device may only be busy."""
    return "path" in answer and bool(answer["devices"] or not drivers.gpu_files())


def _ask(installation: Installation) -> Answer:
    with tempfile.TemporaryDirectory(prefix=folders.PREFIX) as folder:
        try:
            done = subprocess.run(
                [sys.executable, "-I", "-m", f"worker.sandbox.compilers.{installation.handler}", installation.library],
                env=drivers.environment(installation),
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return {"error": f"it did not answer within {_SECONDS} s"}
    try:
        answer = dict(json.loads(done.stdout.strip().rpartition("\n")[2]))
    except ValueError:
        return {"error": done.stderr.strip().rpartition("\n")[2].removeprefix("OSError: ") or "it crashed"}
    return answer | {"stamp": stamp(answer["path"])}


def _machine() -> list[object]:
    boot = ""
    with contextlib.suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
    return [
        __version__,
        stamp(*_HANDLERS),
        boot,
        stamp("/etc/ld.so.cache"),
        drivers.gpu_files(),
        sorted(os.getgroups()),
    ]


def _cache_file() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (works with no home)
    return Path(home, "cltriage/drivers.json")


def _read_cache() -> dict[str, Answer]:
    """What was remembered. It says which paths a sandbox allows, so another user's file is not believed."""
    with contextlib.suppress(OSError, ValueError, TypeError, AttributeError):
        if _cache_file().stat().st_uid == os.getuid():
            answers = json.loads(_cache_file().read_bytes())
            return {key: answer for key, answer in answers.items() if answer.keys() >= {"path", "devices", "stamp"}}
    return {}


def _write_cache(answers: dict[str, Answer]) -> None:
    file = _cache_file()
    with contextlib.suppress(OSError):
        if file.is_absolute():
            file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=file.parent, delete=False) as new:
                json.dump(answers, new)
            Path(new.name).replace(file)
