"""Reads a program from this machine's files."""

import os
import posixpath
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from app.classifiers import InputError
from app.classifiers.text.decode import decode_file
from worker.model import Program
from worker.sources.includes import Found, Resolved, include_folders, resolve
from worker.sources.macros import Macros
from worker.sources.model import DEFAULT_NAME, PRELUDE_NAME, GivenFile, Header, Layout, Part, joined
from worker.sources.unwrap import unwrap

MAX_FILE_BYTES = 32 << 20
MAX_PROGRAM_BYTES = 128 << 20
MAX_HEADERS = 5000

_SOURCE_SUFFIX = re.compile(r"(?i)\.(?:h|hh|hpp|hxx|c|cpp|cl|clh|clc|ocl|opencl|cu|cuh|inc|inl|def)$")


@dataclass(frozen=True, slots=True)
class Recipe:
    """What a program is made of. Paths start at the reader's folder."""

    sources: tuple[str, ...] = ()
    """Files, joined in this order. `-` is standard input."""
    options: str = ""
    include: tuple[str, ...] = ()
    prelude: str = ""
    text: str | None = None
    """A source that comes from no file, in place of `sources`."""


class _File(NamedTuple):
    given: GivenFile
    text: str


class Reader:
    """Reads each file once, however many programs use it."""

    def __init__(self, home: Path) -> None:
        self._home = home.resolve()
        self._files: dict[str, _File] = {}

    def read(self, recipe: Recipe) -> tuple[Program, Layout]:
        """The program with all that it includes. Raises InputError."""
        for folder in recipe.include:
            if not os.path.isdir(self._home / folder):  # noqa: PTH112 (never raises)
                raise InputError("empty", f"{folder}: there is no such folder.")
        parts = [self._part(path) for path in recipe.sources]
        if recipe.text is not None:
            parts.append((self._home, Part(GivenFile(), len(recipe.text)), recipe.text))
        if not any(text.strip() for _, _, text in parts):
            raise InputError("empty", f"{', '.join(recipe.sources) or DEFAULT_NAME}: The kernel is empty.")
        if recipe.prelude:
            parts.insert(0, (self._home, Part(GivenFile(PRELUDE_NAME), len(recipe.prelude)), recipe.prelude))
        source = joined([text for _, _, text in parts])
        macros = Macros(recipe.options)
        named = [self._home / folder for folder in (*recipe.include, *include_folders(recipe.options))]
        defined = [Path(path) for value in macros.given_values() if (path := value.strip('"<>')).startswith("/")]
        finder = _Finder(self, [*named, *defined], [folder for folder, _, _ in parts], len(source))
        # Drivers search the working directory too.
        search = [str(folder) for folder in (*named, self._home)]
        resolved = resolve([(str(folder), text) for folder, _, text in parts], macros, search, finder)
        headers = {name: found.text for name, found in resolved.headers.items()}
        return Program(source, recipe.options, headers), self._layout([part for _, part, _ in parts], resolved)

    def with_texts(self, texts: Mapping[str, str]) -> "Reader":
        """A reader that sees these texts, by name, in place of those that this one has read."""
        other = Reader(self._home)
        other._files = {name: file._replace(text=texts.get(name, file.text)) for name, file in self._files.items()}
        return other

    def file(self, path: Path | None) -> _File:
        """A file, or standard input. Its name is relative if it lies in the reader's folder."""
        name, key = DEFAULT_NAME, os.path.relpath(path, self._home) if path else "standard input"
        if path and os.path.isfile(path):  # noqa: PTH113 (never raises)
            real = path.resolve()
            name = key = (real.relative_to(self._home) if real.is_relative_to(self._home) else real).as_posix()
        if key not in self._files:
            self._files[key] = _read(path, name, key)
        return self._files[key]

    def source(self, source: str) -> str:
        """What one of a recipe's `sources` gives to its program. Raises InputError."""
        if not (text := self._part(source)[2]).strip():
            raise InputError("empty", f"{source}: The kernel is empty.")
        return text

    def _part(self, source: str) -> tuple[Path, Part, str]:
        given, text = self.file(None if source == "-" else self._home / source)
        inner = unwrap(text)
        return (self._home / source).parent, Part(given, len(inner), None if inner == text else text), inner

    def _layout(self, parts: list[Part], resolved: Resolved) -> Layout:
        """The sandbox gets the smallest part of this machine's tree that holds the headers and the folders."""
        folders = [posixpath.normpath(folder) for folder in resolved.folders]
        paths = {name: posixpath.normpath(found.path) for name, found in resolved.headers.items()}
        root = posixpath.commonpath([*folders, *map(posixpath.dirname, paths.values())]) if paths else "/"
        headers = {name: Header(self._files[name].given, posixpath.relpath(path, root)) for name, path in paths.items()}
        inside = [posixpath.relpath(folder, root) for folder in folders]
        return Layout(parts, headers, resolved.includes, inside, str(self._home))


class _Finder:
    """The kernel may be a stranger's, and a compiler prints what it includes. So not every file can be included.

    A file in a folder that the user named can be. Any other needs a relative path, and must lie under a source's
    folder or be named like source code.
    """

    def __init__(self, reader: Reader, named: Sequence[Path], beside: Sequence[Path], size: int) -> None:
        self._reader = reader
        self._named = [Path(os.path.realpath(folder)) for folder in named]
        self._beside = [Path(os.path.realpath(folder)) for folder in beside]
        self._size = size
        self._names: set[str] = set()

    def find(self, written: str, folders: Sequence[str]) -> tuple[Found, str] | None:
        for folder in folders:
            path = Path(folder, written)
            if os.path.isfile(path) and self._may_read(path.resolve(), written):  # noqa: PTH113 (never raises)
                given, text = self._reader.file(path)
                self._count(given.name, text)
                return Found(given.name, str(path), text), folder
        return None

    def _may_read(self, real: Path, written: str) -> bool:
        if any(map(real.is_relative_to, self._named)):
            return True
        is_source = _SOURCE_SUFFIX.search(real.name) or any(map(real.is_relative_to, self._beside))
        return bool(is_source) and not written.startswith("/")

    def _count(self, name: str, text: str) -> None:
        self._size += len(text) * (name not in self._names)
        self._names.add(name)
        if len(self._names) > MAX_HEADERS or self._size > MAX_PROGRAM_BYTES:
            limits = f"{MAX_HEADERS:,} headers or {MAX_PROGRAM_BYTES >> 20} MiB"
            raise InputError("too-large", f"With {name}, the program is larger than the limit of {limits}.")


def _read(path: Path | None, name: str, shown: str) -> _File:
    try:
        with open(path or sys.stdin.fileno(), "rb", closefd=bool(path)) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        decoded = decode_file(data, limit=MAX_FILE_BYTES, what="kernel")
    except InputError as error:
        raise InputError(error.kind, f"{shown}: {error}") from None
    except (OSError, ValueError) as error:
        raise InputError("empty", f"cannot read {shown}: {getattr(error, 'strerror', error)}") from None
    return _File(GivenFile.of(name, data, decoded), decoded.text)
