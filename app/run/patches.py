"""Fixes as the layer puts them in, and the files in which they are remembered."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from app.run.cache import cache_folder
from app.run.files import gather, write_staged
from app.run.model import Build, Device, digest
from worker.model import Fix, Program
from worker.syntax.options import replace_option, split_options


@dataclass(frozen=True, slots=True)
class Patch:
    """A proven fix. It names texts by their digests, so it lapses when the application changes one of them."""

    title: str
    caveat: str | None
    diff: str
    device: str
    program: str
    """The source that the application gives, before any fix."""
    sources: dict[str, str]
    """New texts for those passed to `clCreateProgramWithSource`."""
    headers: dict[str, str]
    """New texts for included files."""
    removed: list[str]
    added: list[str]
    """Options. The rest stay as the application gives them, since they may differ from run to run."""

    @classmethod
    def of(cls, fix: Fix, build: Build, old: Program, device: Device) -> "Patch":
        """The patch that turns `old`, a build's program, into a fix's."""
        before, after = ([option.text for option in split_options(text)] for text in (old.options, fix.options))
        passed = [(old.headers[name], new) for name, new in fix.headers.items() if name in build.embedded]
        return cls(
            *(fix.title, fix.caveat, fix.diff, device.identity, build.original or ""),
            sources={digest(was): new for was, new in [(old.source, fix.kernel), *passed] if was != new},
            headers={digest(old.headers[name]): new for name, new in fix.headers.items() if name not in build.embedded},
            removed=[option for option in before if option not in after],
            added=[option for option in after if option not in before],
        )

    def shared_with(self, build: Build, program: Program) -> Program | None:
        """Another program of that device with the patch in it, if the patch changes only headers that it includes."""
        theirs = build.device and build.device.identity == self.device and build.original != self.program
        if not theirs or self.sources or self.removed or self.added:
            return None
        headers = {name: self.headers.get(digest(text), text) for name, text in program.headers.items()}
        return replace(program, headers=headers) if headers != program.headers else None


def fixes_folder() -> Path:
    """Where patches are remembered, a file each."""
    return cache_folder() / "fixes"


def recall() -> list[Patch]:
    """The patches that this user's earlier runs proved, oldest first."""
    patches = []
    for file in sorted(fixes_folder().glob("*.json"), key=lambda file: (len(file.name), file.name)):
        with contextlib.suppress(OSError, ValueError, TypeError):
            if file.stat().st_uid == os.getuid():
                patches.append(Patch(**json.loads(file.read_bytes())))
    return patches


def remember(patch: Patch, place: int) -> None:
    """Keep a patch for later runs, after the `place` that came before it. Raises OSError."""
    text = json.dumps(asdict(patch), indent=1)
    fixes_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.NamedTemporaryFile("w", dir=fixes_folder(), delete=False) as new:
        new.write(text)
    Path(new.name).replace(fixes_folder() / f"{place}-{digest(text)}.json")


class Patcher:
    """Applies patches during one run.

    A driver may search the working directory, or an absolute path, before any `-I`. So a program with a fixed header
    is created from a stub of one `#include`. Once the options are known, the file that the stub names is written below
    `folder`, with its own includes pointed at copies of the headers.
    """

    def __init__(self, patches: Iterable[Patch], folder: Path) -> None:
        self._known = list(patches)
        self._patches: list[Patch] = []
        self._devices: set[str] = set()
        self._folder = folder
        self._replaced: dict[str, tuple[str, str]] = {}
        """For each text that was handed to the driver, the original's digest and the fixed source."""
        self.applied: list[Patch] = []

    def use_device(self, device: Device) -> None:
        """Let the patches apply that were proven on this device."""
        self._devices.add(device.identity)
        self._patches = [patch for patch in self._known if patch.device in self._devices]

    def source(self, given: str) -> str:
        """The text to create a program from."""
        fixed, original = given, digest(given)
        for patch in self._patches:
            if (new := patch.sources.get(digest(fixed))) is not None:
                fixed = new
                self._note(patch)
        has_headers = any(patch.headers and patch.program == original for patch in self._patches)
        text = f'#include "{_stub_file(original)}"\n' if has_headers else fixed
        if text != given:
            self._replaced[text] = original, fixed
        return text

    def prepare(self, build: Build) -> str:
        """Apply the patches to a build that is about to start, and return the options that the driver is to get."""
        if (created_from := build.source) is None:
            return build.options
        build.original, build.source = self._replaced.get(created_from) or (digest(created_from), created_from)
        patches = [patch for patch in self._patches if patch.program == build.original]
        for patch in patches:
            build.options = self._options(patch, build.options)
        if build.source == created_from:
            return build.options
        files = gather(build)
        headers = {name: self._header(patches, text) for name, text in files.program.headers.items()}
        build.files = replace(files, program=replace(files.program, headers=headers))
        # NVIDIA's cache does not look into headers, so the folder's name changes with what they hold.
        folder = self._folder / digest(json.dumps([build.source, headers]))
        included = write_staged(build.files, folder, _stub_file(build.original))
        return " ".join([*(f"-I {path}" for path in included), build.options])

    def _options(self, patch: Patch, text: str) -> str:
        options = split_options(text)
        present = {option.text for option in options}
        if not present.issuperset(patch.removed) or (not patch.removed and present.issuperset(patch.added)):
            return text
        self._note(patch)
        new = " ".join(patch.added)
        for option in reversed(options):
            if option.text in patch.removed:
                text, new = replace_option(text, option.start, option.end, new), ""
        return f"{text} {new}".strip()

    def _header(self, patches: list[Patch], text: str) -> str:
        for patch in patches:
            if (new := patch.headers.get(digest(text))) is not None:
                text = new
                self._note(patch)
        return text

    def _note(self, patch: Patch) -> None:
        if patch not in self.applied:
            self.applied.append(patch)


def _stub_file(original: str) -> str:
    return f"cltriage-{original}.cl"
