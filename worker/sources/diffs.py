"""A fix as a unified diff that `patch -p1` applies to the files as they were given."""

import base64
import difflib
import posixpath
import re
import shlex
from collections.abc import Iterable
from dataclasses import replace

from worker.model import Change, Fix, Program
from worker.sources.changes import FileChange, NotWritableError, changed_files, common_ends, lines
from worker.sources.model import PRELUDE_NAME, GivenFile, Layout

_CONTEXT = 3


def with_diff(change: Change, original: Program, layout: Layout) -> Change | None:
    """The change with its diff. None if it cannot be written into the files."""
    try:
        text, data = diff(original, change.program, layout)
    except NotWritableError:
        return None
    exact = None if data == text.encode(errors="replace") else base64.b64encode(data).decode()
    return replace(change, diff=text, diff_base64=exact)


def diff(old: Program, new: Program, layout: Layout) -> tuple[str, bytes]:
    """The diff for reading, and the diff for `patch`, in which each file's lines are in that file's encoding.

    What the host program must change comes first, in lines that `patch` passes over.
    """
    changes = changed_files(old, new, layout)
    head = ""
    if old.options != new.options:
        for label, options in (("before:", old.options), ("after: ", new.options)):
            head += f"# Build options {label} {' '.join(options.splitlines()).strip() or '(none)'}\n"
    for prelude in (change for change in changes if change.file.name == PRELUDE_NAME):
        for label, text in (("before:", prelude.old), ("after: ", prelude.new)):
            head += "".join(f"# Prelude {label} {line}\n" for line in text.splitlines())
    changes = [change for change in changes if change.file.name != PRELUDE_NAME]
    folder, names = _names([change.file.name for change in changes], layout.home)
    head += f"# Apply with: patch -p1 -d {shlex.quote(folder)}\n" if folder else ""
    if outside := [name for name in names if name.startswith("../")]:
        head += f"# patch follows no ../, so it will ask for these files. Type their names: {' '.join(outside)}\n"
    parts = [_file_diff(name, change) for name, change in zip(names, changes, strict=True)]
    return head + "".join(text for text, _ in parts), _utf8(head) + b"".join(data for _, data in parts)


def one_patch(fixes: Iterable[Fix]) -> bytes:
    """The fixes as one diff. One that changes a file that an earlier one changes is left for the next run."""
    patch, changed = b"", set[str]()
    for fix in {fix.diff: fix for fix in fixes}.values():
        if not (files := set(re.findall(r"(?m)^\+\+\+ b/.*", fix.diff))) & changed:
            patch += fix.patch
            changed |= files
    return patch


def _names(names: list[str], home: str) -> tuple[str, list[str]]:
    """`patch` takes no absolute name and no `..`, so such files are named from a folder that holds them all."""
    if not any(name.startswith(("/", "../")) for name in names):
        return "", names
    if home:
        paths = [posixpath.join(home, name) for name in names]
        folder = posixpath.commonpath([posixpath.dirname(path) for path in paths])
        return folder, [posixpath.relpath(path, folder) for path in paths]
    # The name of an uploaded kernel's own folder is not known, so this works only if all lie outside it.
    up = "../" * min(name.count("../") for name in names)
    return up.rstrip("/"), [name.removeprefix(up) for name in names]


def _file_diff(name: str, change: FileChange) -> tuple[str, bytes]:
    """Lines that are not UTF-8 are left out of the context where they can be, so that one diff serves both ends."""
    tab = "\t" if " " in name else ""
    head = f"--- a/{name}{tab}\n+++ b/{name}{tab}\n"
    old, new = (_saved(text, change.file).decode("latin-1") for text in (change.old, change.new))
    if not change.file.encoding.startswith(("utf_16", "utf_32")):
        for context in range(_CONTEXT, -1, -1):
            data = _hunks(old, new, context).encode("latin-1")
            if _utf8(text := data.decode(errors="replace")) == data:
                return head + text.replace("\0", "\u2400"), _utf8(head) + data
    return head + _hunks(change.old, change.new, _CONTEXT), _utf8(head) + _hunks(old, new, _CONTEXT).encode("latin-1")


def _hunks(old: str, new: str, context: int) -> str:
    was, now = lines(old), lines(new)
    # difflib is slow on lines that repeat, so those at either end that no hunk can show are made unique.
    head, tail = (max(count - context, 0) for count in common_ends(was, now))
    for each in (was, now):
        each[:head], each[len(each) - tail :] = map(str, range(head)), map(str, range(-tail, 0))
    hunks = list(difflib.unified_diff(was, now, n=context))[2:]
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in hunks)


def _saved(text: str, file: GivenFile) -> bytes:
    """A text's bytes as its file holds them. NULs are kept as U+2400 in a program."""
    text = "\ufeff" * file.bom + text.replace("\u2400", "\0")
    return text.encode(file.encoding, "replace")


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")
