"""Puts a program's text where a compiler can read it."""

import contextlib
from pathlib import Path


def to_bytes(text: str) -> bytes:
    """UTF-8, with the damage of a corrupt source given back: stray bytes, and NULs, which are stored as U+2400."""
    text = text.replace("\u2400", "\0")
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")


class Files:
    """The files of the current build, in the scratch folder."""

    def __init__(self) -> None:
        self._written: dict[str, str] = {}

    def replace(self, files: dict[str, str]) -> None:
        """Make these the only files. One that cannot be written is left for the compiler to miss."""
        for name in self._written.keys() - files.keys():
            with contextlib.suppress(OSError, ValueError):
                Path(name).unlink()
        for name, text in files.items():
            if self._written.get(name) != text:
                with contextlib.suppress(OSError, ValueError):
                    Path(name).parent.mkdir(parents=True, exist_ok=True)
                    Path(name).write_bytes(to_bytes(text))
        self._written = files
