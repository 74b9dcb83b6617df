"""Keeps the results of a project's builds between runs, so that what has not changed is not built again."""

import contextlib
import functools
import hashlib
import json
import os
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import worker
from app import __version__
from worker.model import Job, JobResult, Program, digest

_UNUSED_SECONDS = 30 * 24 * 3600


class Cache:
    """A file a result. Without a folder, or if it cannot be written, results last for this run only."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._results: dict[str, JobResult] = {}

    def key(self, job: Job) -> str:
        """Covers the job's texts, options and target, the compiler's build and cltriage's own code."""
        program = job.program
        texts = {name: _hash(text) for name, text in program.headers.items()}
        return replace(job, program=Program(_hash(program.source), program.options, texts)).key(_own_code())

    def get(self, key: str) -> JobResult | None:
        """The stored result, if there is one and it can be read."""
        if key not in self._results and self._folder:
            with contextlib.suppress(OSError, ValueError, TypeError, AttributeError):
                path = self._folder / f"{key}.json"
                self._results[key] = JobResult.from_dict(dict(json.loads(path.read_bytes())))
                path.touch()
        return self._results.get(key)

    def put(self, key: str, result: JobResult) -> None:
        """Store a result. A crash or a time-out may not come again, so that is kept for this run only."""
        self._results[key] = result
        if self._folder and result.reusable:
            with contextlib.suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as new:
                    json.dump(result.to_dict(), new)
                Path(new.name).replace(self._folder / f"{key}.json")

    def prune(self) -> None:
        """Remove the results that have not been used for a month."""
        with contextlib.suppress(OSError):
            for path in self._folder.iterdir() if self._folder else ():
                if time.time() - path.stat().st_mtime > _UNUSED_SECONDS:
                    path.unlink()


def default_folder(project: Path) -> Path:
    """Where the results for the project in this folder are kept."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (works with no home)
    return Path(home, "cltriage/check", digest(str(project))[:16])


@functools.lru_cache(maxsize=4096)
def _hash(text: str) -> str:
    """Programs share their large headers, so each is hashed once."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


@functools.cache
def _own_code() -> str:
    """The version number does not change with every commit."""
    files = sorted(Path(worker.__file__).parent.rglob("*.py"))
    return __version__ + hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
