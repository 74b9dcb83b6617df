"""Runs clang on a program. What it prints goes straight to the runner, which limits it."""

import subprocess
from typing import Any

from worker.sandbox.compilers.files import Files, to_bytes


class Clang:
    """Answers `{"files", "arguments"}` with `{"exit"}`."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._files = Files()

    def start(self) -> None:
        """Bring the compiler into the page cache."""
        subprocess.run([self._path, "--version"], stdout=subprocess.DEVNULL, check=True)

    def handle(self, request: dict[str, Any]) -> dict[str, Any]:
        """Compile one program."""
        self._files.replace(request["files"])
        return {"exit": subprocess.run([self._path, *map(to_bytes, request["arguments"])], check=False).returncode}


def create(config: dict[str, Any]) -> Clang:
    """The handler for the clang at `config["path"]`."""
    return Clang(config["path"])
