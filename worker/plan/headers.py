"""The files that a kernel includes: checks submitted ones, and collects them from folders for the CLI."""

import contextlib
import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from app.classifiers import MAX_KERNEL_BYTES, InputError, decode
from worker.model import Program

MAX_HEADERS = 200
MAX_HEADER_BYTES = 2 * MAX_KERNEL_BYTES
_MAX_NAME_BYTES = 200
_INCLUDE = re.compile(r"""^[ \t\ufeff]*\#[ \t]*include[ \t]*(?:["<]([^">\n]+)[">]|(\w+))""", re.MULTILINE)
_PLAIN_FOLDER = re.compile(r"\w[\w./+-]{0,150}", re.ASCII)
_NAMED_FILE = re.compile(r"""(?:\#[ \t]*define[ \t]+|-D[ ]?)(\w+)[ \t=]+\\?["<]([^">\n\\]+)""")


def check_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers under plain relative names. Raises InputError for any other name, or too much."""
    if len(headers) > MAX_HEADERS:
        raise InputError("too-large", f"A kernel may come with at most {MAX_HEADERS} headers, not {len(headers)}.")
    if sum(len(text.encode(errors="replace")) for text in headers.values()) > MAX_HEADER_BYTES:
        raise InputError("too-large", f"The headers together are larger than {MAX_HEADER_BYTES >> 20} MiB.")
    checked = {}
    for name, text in headers.items():
        plain = posixpath.normpath(name.strip().replace("\\", "/"))
        if not _is_inside(plain) or not plain.isprintable() or len(plain.encode()) > _MAX_NAME_BYTES:
            raise InputError(
                "binary", f"{name[:80]!r} cannot be a header's name: use a short relative path without `..`."
            )
        checked[plain] = text
    return checked


def collect(source: str, options: str, folders: Sequence[Path], start: str = "") -> tuple[dict[str, str], list[str]]:
    """The files in `folders` that the source includes, directly or not; and the includes that reach out of them.

    Nothing else is read, so a folder may be a whole project. `#if` is not evaluated: a file that is missing is left
    for the compiler to miss. `start` is where in them the source itself lies.
    """
    found: dict[str, str] = {}
    outside: list[str] = []
    macros = dict(_NAMED_FILE.findall(options))
    waiting = [(start, source)]
    while waiting and len(found) <= MAX_HEADERS:
        beside, text = waiting.pop()
        macros |= dict(_NAMED_FILE.findall(text))
        for written, macro in _INCLUDE.findall(text):
            name = (written or macros.get(macro, "")).replace("\\", "/")
            places = [posixpath.normpath(posixpath.join(base, name)) for base in (beside, "")]
            if not name or not any(map(_is_inside, places)):
                outside += [name] if name else []
            elif (located := _locate(places, folders)) and located[0] not in found:
                place, path = located
                found[place] = _read(path)
                waiting.append((posixpath.dirname(place), found[place]))
    return check_headers(found), outside


def with_headers(program: Program, kernel: Path, folders: Sequence[Path]) -> tuple[Program, list[str]]:
    """The program with its headers, where `#include "../common.h"` starts from the kernel's own folder.

    The source has no place in the sandbox, so that folder is recreated there and put on the include path.
    """
    home = kernel.resolve().parent
    roots = sorted((folder.resolve() for folder in folders), key=lambda folder: len(folder.parts))
    start = next((home.relative_to(root).as_posix() for root in roots if home.is_relative_to(root)), ".")
    found, outside = collect(program.source, program.options, folders)
    if outside and start != "." and _PLAIN_FOLDER.fullmatch(start):
        more, fewer = collect(program.source, program.options, folders, start)
        if len(fewer) < len(outside):
            options = f"{program.options} -I {start}".strip()
            return Program(program.source, options, more | {f"{start}/.folder": ""}), fewer
    return Program(program.source, program.options, found), outside


def _locate(places: Sequence[str], folders: Sequence[Path]) -> tuple[str, Path] | None:
    """The first of these names that a folder has. A link that leads out of all the folders is not followed."""
    for place in filter(_is_inside, places):
        for folder in folders:
            with contextlib.suppress(OSError, ValueError, RuntimeError):
                path = (folder / place).resolve()
                if path.is_file() and any(path.is_relative_to(allowed.resolve()) for allowed in folders):
                    return place, path
    return None


def _read(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_KERNEL_BYTES + 1)
    try:
        return decode(data, what="kernel")
    except InputError as error:
        raise InputError(error.kind, f"{path}: {error}") from error


def _is_inside(name: str) -> bool:
    return name != "." and name.split("/")[0] not in ("", "..")
