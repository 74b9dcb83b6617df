"""Runs jobs on this machine's compilers."""

import contextlib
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
from worker.build.search import searcher_spec
from worker.build.session import Session
from worker.model import Job, JobResult, Progress, Target
from worker.sandbox import support
from worker.sandbox.spec import MIB, Limits, SandboxError
from worker.settings import WorkerSettings
from worker.targets.discovery import Discovery, discover
from worker.targets.selection import UnknownTargetError, select
from worker.targets.toolchain import Toolchain

_NO_COMPILER = "No OpenCL compiler was found. Install one, for instance with `scripts/install-compilers`."


class Runner:
    """Starts nothing until it is asked to. Safe to share between threads, but not across a fork.

    `protected` are the service's data and settings: if a compiler could read one of them, nothing is built.
    `drivers` are libraries to use besides the installed ones. Without `link`, a real driver only compiles, as it must
    for one of several programs that are linked together.
    """

    def __init__(
        self,
        settings: WorkerSettings | None = None,
        *,
        protected: Iterable[Path] = (),
        catalog: Catalog | None = None,
        drivers: Iterable[str] = (),
        link: bool = True,
    ) -> None:
        self._settings = settings or WorkerSettings()
        self._protected = list(protected)
        self._catalog = catalog
        self._drivers = list(drivers)
        self._link = link
        self._lock = threading.Lock()
        self._found: Discovery | None = None
        self._problem: str | None = None
        self._pools: dict[str, Pool] = {}
        limits = self._limits(self._settings.job_seconds + self._settings.build_seconds)
        self._searchers = Pool(searcher_spec(limits), self._settings.compiler_idle_seconds)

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

    def select(self, names: Iterable[str]) -> list[Target]:
        """The targets that these ids, vendors or drivers name; all if there are none. Raises UnknownTargetError."""
        return select(self.targets(), names) if self.targets() else []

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

    def warm_searcher(self) -> None:
        """Have the process for fixes and reductions ready. If it cannot start, the first job that needs it says why."""
        with contextlib.suppress(SandboxError, OSError):
            if self.targets():
                self._searchers.warm()

    def run(self, job: Job, progress: Callable[[Progress], None] | None = None) -> JobResult:
        """Do one job in a child of its own. Whatever the compiler does, there is a result."""
        try:
            toolchain = self._toolchain(job.queue)
            pool = self._pools[job.queue]
            session = Session(toolchain, pool.take, job.platform, job.target.architecture)
            pool.begin()
            try:
                return jobs.run(job, session, self._searchers, self._settings.job_seconds, self._catalog, progress)
            finally:
                pool.finish(session.close)
        except (SandboxError, OSError) as error:
            return JobResult.unavailable(redact(str(error)))

    def close(self) -> None:
        """Stop every compiler."""
        pools = (*self._pools.values(), self._searchers)
        for pool in pools:
            pool.refuse()  # Or a warm-up would start each next compiler while this waits for the last.
        for pool in pools:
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
        found = discover(self._settings, self._drivers)
        if not found.toolchains:
            raise SandboxError(" ".join([_NO_COMPILER, *found.skipped]))
        chosen = list(map(self._limited, _chosen(found.toolchains, self._settings.targets, found.skipped)))
        for toolchain in chosen:
            # The temporary folder holds every other job's scratch folder.
            if exposed := support.exposure(toolchain.spec, [*self._protected, Path(tempfile.gettempdir())]):
                raise SandboxError(
                    f"`{exposed[0]}` lies under `{exposed[1]}`, which compilers must be able to read, "
                    "so a kernel could include it. Move it elsewhere."
                )
        return Discovery(chosen, found.skipped)

    def _limited(self, toolchain: Toolchain) -> Toolchain:
        limits = self._limits(self._settings.build_seconds)
        config = toolchain.spec.config | ({} if self._link else {"compile_only": True})
        return replace(toolchain, spec=replace(toolchain.spec, limits=limits, config=config))

    def _limits(self, seconds: float) -> Limits:
        settings = self._settings
        return Limits(
            seconds=seconds,
            cpu_seconds=int(settings.job_seconds + 5 * settings.build_seconds) + 60,
            memory=settings.build_memory_mb * MIB,
        )


def _chosen(toolchains: list[Toolchain], wanted: tuple[str, ...], skipped: list[str]) -> list[Toolchain]:
    """A name that this machine lacks is passed over, so that one setting can serve different workers."""
    by_id, chosen = {found.target.id: found for found in toolchains}, {}
    for name in wanted:
        with contextlib.suppress(UnknownTargetError):
            for target in select([found.target for found in toolchains], [name]):
                chosen[target.id] = replace(by_id[target.listed or target.id], target=replace(target, listed=""))
    if wanted and not chosen:
        message = f"CLTRIAGE_TARGETS names none of this machine's targets, which are {', '.join(by_id)}."
        raise SettingsError(" ".join([message, *skipped]))
    return list(chosen.values()) or toolchains
