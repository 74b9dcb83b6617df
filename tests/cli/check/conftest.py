import json
from typing import NamedTuple

import pytest

from app.cli import main
from tests.support.compilers import toolchain
from tests.support.files import write
from worker.build.runner import Runner


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(scope="session")
def warm_runner():
    with Runner() as shared:
        yield shared


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes a project's file and its sources into the working directory."""
    (tmp_path / "project/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return lambda programs, files: write(
        tmp_path / "project", {".github/cltriage.yml": f"programs: {programs}"} | files
    )


@pytest.fixture
def check(warm_runner, project, monkeypatch, capfd, tmp_path):
    """Runs `cltriage check` in this process. rusticl builds in milliseconds, so it is the usual target."""
    warm_runner.targets()
    monkeypatch.setattr("app.cli.check.command.Runner", lambda settings, catalog: warm_runner)
    monkeypatch.setattr(warm_runner, "close", lambda: None)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def call(*arguments, on="rusticl"):
        targets = [f"--target={toolchain(name).target.id}" for name in on.split(",")]
        return Ran(main(["check", *targets, *arguments]), *capfd.readouterr())

    return call
