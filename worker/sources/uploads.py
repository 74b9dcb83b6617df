"""Makes a program of a submitted kernel and its headers, which come with names but with no folders around them."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from app.classifiers import MAX_KERNEL_BYTES, InputError
from worker.model import Program
from worker.sources.includes import Found, include_folders, resolve
from worker.sources.macros import Macros
from worker.sources.model import SOURCE, GivenFile, Header, Layout, Part
from worker.sources.unwrap import unwrap

MAX_HEADERS = 200
MAX_HEADER_BYTES = 2 * MAX_KERNEL_BYTES
_MAX_NAME_BYTES = 200
_MOST_FOLDERS = 32
_MOST_SEARCHES = 1000  # Beyond these, the compiler finds a header only under its own name.


def check_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers under plain names that start at the kernel's folder. Raises InputError for others, or too much."""
    if len(headers) > MAX_HEADERS:
        raise InputError("too-large", f"A kernel may come with at most {MAX_HEADERS} headers, not {len(headers)}.")
    if sum(len(text.encode(errors="replace")) for text in headers.values()) > MAX_HEADER_BYTES:
        raise InputError("too-large", f"The headers together are larger than {MAX_HEADER_BYTES >> 20} MiB.")
    checked = {}
    for name, text in headers.items():
        plain = posixpath.normpath(name.strip().replace("\\", "/"))
        is_file = not plain.startswith("/") and posixpath.basename(plain) not in (".", "..")
        if not is_file or not plain.isprintable() or len(plain.encode()) > _MAX_NAME_BYTES:
            raise InputError("binary", f"{name[:80]!r} cannot be a header's name: use a short relative path.")
        checked[plain] = text
    return checked


def uploaded(given: Program, files: Mapping[str, GivenFile]) -> tuple[Program, Layout]:
    """The program to build, where `given.source` is the kernel's file. `files` says how the uploads were saved."""
    source = unwrap(given.source)
    part = Part(files.get(SOURCE, GivenFile()), len(source), None if source == given.source else given.source)
    program = replace(given, source=source)
    if not given.headers:
        return program, Layout([part] if part.wrapped or part.file != GivenFile() else [])
    search = [*include_folders(given.options)[:_MOST_FOLDERS], ""]
    resolved = resolve([("", source)], Macros(given.options), search, _Finder(given.headers))
    # The kernel's folder lies deep enough in the sandbox for every `../` to stay inside.
    home = "/".join("_" * max(name.count("../") for name in given.headers)) or "."
    headers = {
        name: Header(replace(files.get(name, GivenFile()), name=name), posixpath.normpath(f"{home}/{name}"))
        for name in given.headers
    }
    folders = (posixpath.normpath(posixpath.join(home, folder)) for folder in (*resolved.folders, ""))
    inside = [folder for folder in dict.fromkeys(folders) if not folder.startswith(("/", ".."))]
    return program, Layout([part], headers, resolved.includes, inside[-_MOST_FOLDERS:])


class _Finder:
    """Looks where a compiler would, and then for the header whose name ends most like the one that is included."""

    def __init__(self, headers: Mapping[str, str]) -> None:
        self._headers = headers
        self._by_file_name = defaultdict(list)
        for name in headers:
            self._by_file_name[posixpath.basename(name)].append(name)
        self._searches = 0
        self._reached: dict[str, str] = {}
        """The path by which each header was first included."""

    def find(self, written: str, folders: Sequence[str]) -> tuple[Found, str] | None:
        self._searches += 1
        names = self._by_file_name.get(posixpath.basename(written), []) if self._searches <= _MOST_SEARCHES else []
        paths = [posixpath.normpath(posixpath.join(folder, written)) for folder in folders] if names else []
        for folder, path in zip(folders, paths, strict=False):
            if path in self._headers:
                return self._found(path, path), folder
        # `a/types.h` and `b/types.h` are two files, so one upload cannot stand for both.
        fitting = [name for name in names if _one_ends_the_other(self._reached.get(name, name), written)]
        if not fitting:
            return None
        name = max(fitting, key=lambda name: (self._reached.get(name) in paths, name not in self._reached))
        return self._found(name, name if "/" in name else paths[0]), posixpath.dirname(name)

    def _found(self, name: str, path: str) -> Found:
        return Found(name, self._reached.setdefault(name, path), self._headers[name])


def _one_ends_the_other(first: str, second: str) -> bool:
    a, b = ([word for word in reversed(path.split("/")) if word not in ("", ".", "..")] for path in (first, second))
    return all(one == other for one, other in zip(a, b, strict=False))
