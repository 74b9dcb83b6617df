"""The files behind a build: reads the headers that it includes, and writes a copy that needs no others."""

import contextlib
import os
from dataclasses import replace
from itertools import islice
from pathlib import Path

from app.classifiers import InputError, redact
from app.run.model import Build, Files, digest
from worker.model import Program
from worker.sandbox.compilers.files import to_bytes
from worker.sources.disk import Reader, Recipe
from worker.sources.includes import include_folders
from worker.sources.model import GivenFile, Header, Layout
from worker.sources.staging import staged

_EMBEDDED = "embedded"
_KERNEL_FILES = (".cl", ".ocl", ".opencl", ".clc")
_MOST_FOLDERS = 300


def gather(build: Build) -> Files:
    """A build's program with its headers as they are now."""
    program, layout, problem = Program(build.source or "", build.options), Layout(), None
    # The user's own program has included these files already, so none is out of bounds.
    recipe = Recipe(text=program.source, options=program.options, include=("/",))
    try:
        found, layout = Reader(build.folder).read(recipe)
        program = replace(program, headers=found.headers)
    except InputError as error:
        problem = str(error)
    if passed := {name: text for name, text in build.embedded.items() if ".." not in name.split("/")}:
        headers = {name: Header(GivenFile(name), f"{_EMBEDDED}/{name}") for name in passed}
        program = replace(program, headers={**program.headers, **passed})
        layout = replace(layout, headers=layout.headers | headers, folders=[_EMBEDDED, *layout.folders])
    return Files(program, layout, problem)


def source_file(build: Build) -> str | None:
    """The file that the application read the source from, if it is in the working directory or on the include path."""
    for folder in (build.folder, *(build.folder / name for name in include_folders(build.options))):
        for parent, _, names in islice(os.walk(folder), _MOST_FOLDERS):
            for path in (Path(parent, name) for name in names if name.endswith(_KERNEL_FILES)):
                if _holds(path, build.original):
                    return str(path.relative_to(build.folder) if path.is_relative_to(build.folder) else path)
    return None


def write_staged(files: Files, folder: Path, source_name: str) -> list[Path]:
    """Write the source and its headers into a folder, and return the include path that they need."""
    program = staged(replace(files.program, options=""), files.layout)
    # Many applications count a string's final NUL into its length.
    for name, text in {**program.headers, source_name: program.source.rstrip("\u2400")}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(to_bytes(text))
    return [folder, *(folder / name for name in include_folders(program.options))]


def as_parts(files: Files) -> dict[str, object]:
    """The program as the parts of a report to a site."""
    program = staged(files.program, files.layout)
    texts = {name: _encodable(text) for name, text in program.headers.items()}
    return {"kernel": _encodable(program.source), "options": redact(_encodable(program.options)), "headers": texts}


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _holds(path: Path, wanted: str | None) -> bool:
    with contextlib.suppress(OSError):
        if path.is_file():
            text = path.read_bytes().decode(errors="surrogateescape")
            return wanted in (digest(text), digest(f"{text}\u2400"))
    return False
