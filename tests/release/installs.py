"""Installations of cltriage outside the checkout, made without a network.

Each is a new virtual environment. It gets the dependencies that the project declares, and no others, as links into the
environment that runs the tests, so an import that is not declared fails there.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import httpx
from packaging.requirements import Requirement

from benchmarks import serving
from tests.support.needs import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = ("app", "worker", "migrations")


def run(*command, **options):
    """A command's output. It must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def closure(requirements, without=(), **markers):
    """The installed distributions that these requirements bring in, on a system with these markers."""
    found, seen, waiting = {}, set(), [(text, "") for text in requirements]
    while waiting:
        text, extra = waiting.pop()
        wanted = Requirement(text)
        applies = not wanted.marker or wanted.marker.evaluate(markers | {"extra": extra})
        if applies and wanted.name not in without and text not in seen:
            seen.add(text)
            distribution = metadata.distribution(wanted.name)
            found[distribution.name] = distribution
            waiting += [(inner, name) for inner in distribution.requires or () for name in ("", *wanted.extras)]
    return list(found.values())


def link(distributions, folder):
    """Make these distributions importable from a folder."""
    folder.mkdir(exist_ok=True)
    for distribution in distributions:
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (folder / name).exists():
                (folder / name).symlink_to(distribution.locate_file(name))
    return folder


class Install:
    """An environment, and a folder to work in that has packages named like ours."""

    def __init__(self, folder, source, without=(), **markers):
        self.prefix, self.cwd = folder / "environment", folder / "project"
        venv.create(self.prefix, symlinks=True)
        self.python, self.cltriage = self.prefix / "bin/python", self.prefix / "bin/cltriage"
        self.site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": self.prefix}))
        self.environ = serving.environment(self.cwd / "data", TARGETS="pocl-3.0") | {"XDG_CACHE_HOME": str(folder)}
        self.environ.pop("PYTHONPATH", None)
        tools = link(closure(PROJECT["build-system"]["requires"]), folder / "build-tools")
        pip = (sys.executable, "-m", "pip", "--isolated", "--python", self.python, "install", "--no-cache-dir")
        offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile")
        run(*pip, *offline, source, cwd=folder, env=os.environ | {"PYTHONPATH": str(tools)})
        link(closure(PROJECT["project"]["dependencies"], without, **markers), self.site_packages)
        for name in PACKAGES:
            (self.cwd / name).mkdir(parents=True)
            (self.cwd / name / "__init__.py").write_text(f"raise SystemExit('the wrong {name} was imported')")

    def command(self, *arguments, given=None):
        """The finished `cltriage ...`, with `given` on its standard input."""
        options = {"cwd": self.cwd, "env": self.environ, "capture_output": True, "text": True}
        return subprocess.run([self.cltriage, *arguments], input=given, check=False, **options)

    @contextmanager
    def serve(self):
        """A client of `cltriage serve`, which must log no traceback and stop in good order."""
        command = [shutil.which("sh"), "-c", 'cd "$1" && exec "$2" serve --port 0', "sh", self.cwd, self.cltriage]
        with serving.running(command, self.environ) as server:
            with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as http:
                yield http
            assert server.stop() == 0
            assert "Traceback" not in server.log(), server.log()
