"""Runs jobs on this machine's compilers."""

import tempfile
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Self

from app.classifiers import Catalog, redact
from app.settings import SettingsError
from worker.build import jobs
from worker.build.pool import Pool
from worker.build.session import Session
from worker.model import Job, JobResult, Progress, Target
from worker.sandbox import support
from worker.sandbox.spec import MIB, Limits, SandboxError
from worker.settings import WorkerSettings
from worker.targets.discovery import Discovery, discover, matches
from worker.targets.toolchain import Toolchain

_NO_COMPILER = "No OpenCL compiler was found. Install one, for instance with `scripts/install-compilers`."


class Runner:
    """Starts nothing until it is asked to. Safe to share between threads, but not across a fork.

    `protected` are the service's data and settings: if a compiler could read one of them, nothing is built.
    """

    def __init__(
        self, settings: WorkerSettings | None = None, *, protected: Iterable[Path] = (), catalog: Catalog | None = None
    ) -> None:
        self._settings = settings or WorkerSettings()
        self._protected = list(protected)
        self._catalog = catalog
        self._lock = threading.Lock()
        self._found: Discovery | None = None
        self._problem: str | None = None
        self._pools: dict[str, Pool] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def problem(self) -> str | None:
        """A sentence on why reproduction is off here, or None if it is on."""
        self._discover()
        return self._problem

    def targets(self) -> list[Target]:
        """The targets that jobs may name: none if there is a `problem`."""
        return [toolchain.target for toolchain in self._discover().toolchains]

    def skipped(self) -> list[str]:
        """A sentence for each driver that is installed but cannot be used."""
        return self._discover().skipped

    def warm(self, target_id: str) -> str | None:
        """Have a target's sandbox ready for its next job. Returns why it could not be started, if so."""
        try:
            toolchain = self._toolchain(target_id)
            self._pools[toolchain.target.id].warm()
        except (SandboxError, OSError) as error:
            return redact(str(error))
        return None

    def run(self, job: Job, progress: Callable[[Progress], None] | None = None) -> JobResult:
        """Do one job in a child of its own. Whatever the compiler does, there is a result."""
        try:
            toolchain = self._toolchain(job.queue)
            pool = self._pools[job.queue]
            session = Session(toolchain, pool.take, job.platform)
            pool.begin()
            try:
                return jobs.run(job, session, self._settings.job_seconds, self._catalog, progress)
            finally:
                pool.finish(session.close)
        except (SandboxError, OSError) as error:
            return JobResult.unavailable(redact(str(error)))

    def close(self) -> None:
        """Stop every compiler."""
        for pool in self._pools.values():
            pool.close()

    def _toolchain(self, target_id: str) -> Toolchain:
        for toolchain in self._discover().toolchains:
            if toolchain.target.id == target_id:
                return toolchain
        raise SandboxError(self._problem or f"This worker has no target `{target_id}`.")

    def _discover(self) -> Discovery:
        with self._lock:
            if self._found is None:
                try:
                    self._found = self._usable()
                except (SandboxError, SettingsError) as error:
                    self._found, self._problem = Discovery(), str(error)
                idle = self._settings.compiler_idle_seconds
                self._pools = {found.target.id: Pool(found.spec, idle) for found in self._found.toolchains}
            return self._found

    def _usable(self) -> Discovery:
        if reason := support.missing():
            raise SandboxError(reason)
        found = discover(self._settings)
        if not found.toolchains:
            raise SandboxError(" ".join([_NO_COMPILER, *found.skipped]))
        chosen = [self._limited(toolchain) for toolchain in _chosen(found.toolchains, self._settings.targets)]
        for toolchain in chosen:
            # The temporary folder holds every other job's scratch folder.
            if exposed := support.exposure(toolchain.spec, [*self._protected, Path(tempfile.gettempdir())]):
                raise SandboxError(
                    f"`{exposed[0]}` lies under `{exposed[1]}`, which compilers must be able to read, "
                    "so a kernel could include it. Move it elsewhere."
                )
        return Discovery(chosen, found.skipped)

    def _limited(self, toolchain: Toolchain) -> Toolchain:
        settings = self._settings
        limits = Limits(
            seconds=settings.build_seconds,
            cpu_seconds=int(settings.job_seconds + 2 * settings.build_seconds) + 60,
            memory=settings.build_memory_mb * MIB,
        )
        return replace(toolchain, spec=replace(toolchain.spec, limits=limits))


def _chosen(toolchains: list[Toolchain], wanted: tuple[str, ...]) -> list[Toolchain]:
    chosen = [found for found in toolchains if not wanted or any(matches(found.target, name) for name in wanted)]
    if not chosen:
        here = ", ".join(found.target.id for found in toolchains)
        raise SettingsError(f"CLTRIAGE_TARGETS names none of this machine's targets, which are {here}.")
    return chosen
