"""Bytes to text, however the file was saved, and the checks that every entry point applies to text."""

import io
from collections.abc import Iterator
from typing import Literal, NamedTuple

from charset_normalizer import CharsetMatch, from_bytes

MAX_TEXT_BYTES = 10 * 1024 * 1024
MAX_KERNEL_BYTES = 2 * 1024 * 1024

Problem = Literal["empty", "binary", "too-large"]

_SAMPLE = 16 * 1024
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_NARROW = ["ascii", "utf_8", "cp1252", "cp1251", "cp866", "cp850", "cp932", "gb18030", "cp949", "cp950"]
# Control characters that no terminal program prints. Bell, backspace, white space and escape are ordinary.
_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])

_IMAGE = "an image. Copy the text itself from the terminal or the log file; a screenshot cannot be read"
_ARCHIVE = "an archive. Unpack it and send the text file inside (of compressed formats, only gzip is read)"
_DOCUMENT = "a PDF document. Copy the text out of it and send that"
_COMPILED = "a compiled program. Send the text that it printed, or the kernel's OpenCL C source"
_SIGNATURES = (
    ((b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*"), _IMAGE),
    (
        (b"PK\x03\x04", b"PK\x05\x06", b"7z\xbc\xaf", b"Rar!\x1a", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh91AY"),
        _ARCHIVE,
    ),
    ((b"%PDF-",), _DOCUMENT),
    ((b"\x7fELF", b"MZ\x90\0", b"\xcf\xfa\xed\xfe", b"BC\xc0\xde", b"\x03\x02\x23\x07"), _COMPILED),
)


class InputError(ValueError):
    """Input that cannot be taken. The message is for the person who sent it."""

    def __init__(self, kind: Problem, message: str) -> None:
        super().__init__(message)
        self.kind = kind

    def __reduce__(self) -> tuple[type["InputError"], tuple[Problem, str]]:
        """Survive pickling: large pastes are read in another process."""
        return type(self), (self.kind, str(self))


class TextFile(NamedTuple):
    """A file's text, and how it was saved."""

    text: str
    encoding: str
    """A Python codec's name. `utf_16` and `utf_32` write a byte order mark by themselves; `utf_8` does not."""
    bom: bool
    """Whether the bytes begin with a byte order mark. The text never does."""


def decode(data: bytes, *, limit: int | None = None, what: str = "paste") -> str:
    """The text of a file, unpacked if it is gzip. An empty file gives "", which `check_text` refuses.

    `what` names the input in messages. "kernel" also lowers the default limit and keeps NULs visible.
    """
    return decode_file(data, limit=limit, what=what).text


def decode_file(data: bytes, *, limit: int | None = None, what: str = "paste") -> TextFile:
    """`decode`, for a caller that must write text back in the file's own encoding."""
    limit = _limit(limit, what)
    if len(data) > limit:
        raise _too_large(what, limit)
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, limit, what)
    _refuse_known_formats(data, what)
    match = _detect(data, _NARROW + _WIDE)
    if match is None:
        raise _binary(what)
    return TextFile(_made_safe(str(match), what), match.encoding, match.bom)


def decode_lines(stream: io.BufferedReader, limit: int) -> Iterator[str | InputError]:
    """Each line of a stream as soon as it is whole, or the reason why that line cannot be read.

    A line end is more than one byte in UTF-16 and UTF-32, so the stream's first bytes decide how lines are split.
    """
    start = _detect(stream.peek(4)[:4], _WIDE)
    wide = start.encoding if start and start.encoding in _WIDE and start.bom else None
    reader = io.TextIOWrapper(stream, wide or "latin-1", "replace")
    while line := reader.readline(limit):
        if len(line) == limit:
            yield InputError("too-large", f"The line is too long: it may have {limit // 2**20} MiB.")
            while line and not line.endswith("\n"):
                line = reader.readline(limit)
        elif wide:
            yield line
        else:
            match = _detect(line.encode("latin-1"), _NARROW)
            yield _binary("line") if match is None else str(match)


def _detect(data: bytes, encodings: list[str]) -> CharsetMatch | None:
    # Colour codes and box drawing count as noise, and look tidier as UTF-16 or in a code page. But text without a NUL
    # is no UTF-16, so there any noise is let pass, and valid UTF-8 wins.
    is_narrow = b"\0" not in data and not data.startswith((b"\xff\xfe", b"\xfe\xff"))
    matches = from_bytes(
        data,
        cp_isolation=_NARROW if is_narrow else encodings,
        threshold=10 if is_narrow else 0.2,
        preemptive_behaviour=False,  # A log may quote a `charset=` line, which says nothing about the log itself.
    )
    return next((each for each in matches if is_narrow and each.encoding == "utf_8"), matches.best())


def check_text(text: str, *, limit: int | None = None, what: str = "paste") -> str:
    """The text with its byte order mark, NULs and lone surrogates made safe to store. Refuses what is no log."""
    limit = _limit(limit, what)
    if len(text) > limit or (not text.isascii() and len(text.encode("utf-8", "replace")) > limit):
        raise _too_large(what, limit)
    text = _made_safe(text, what)
    if not text or text.isspace():
        wanted = "its OpenCL C source" if what == "kernel" else "the error message, the build log or clinfo's output"
        raise InputError("empty", f"The {what} is empty. Send {wanted}.")
    return text


def _limit(limit: int | None, what: str) -> int:
    if limit is not None:
        return limit
    return MAX_KERNEL_BYTES if what == "kernel" else MAX_TEXT_BYTES


def _too_large(what: str, limit: int) -> InputError:
    size = f"{limit // 2**20} MiB" if limit and limit % 2**20 == 0 else f"{limit:,} bytes"
    part = "only the kernel that fails" if what == "kernel" else "the part around the first error"
    return InputError("too-large", f"The {what} is larger than the limit of {size}. Send {part}.")


def _binary(what: str) -> InputError:
    problem = f"The {what} is binary data, or text in a damaged or unknown encoding."
    return InputError("binary", f"{problem} Send it as a plain text file in UTF-8, or copy the text.")


def _gunzip(data: bytes, limit: int, what: str) -> bytes:
    """Unpack no more than one byte past the limit, so that a gzip bomb costs no more than a file at the limit."""
    import gzip
    import zlib

    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
            unpacked = packed.read(limit + 1)
    except (OSError, EOFError, zlib.error):
        message = f"The {what} is a damaged or incomplete gzip file. Compress it again, or send the plain text."
        raise InputError("binary", message) from None
    if len(unpacked) > limit:
        raise _too_large(f"unpacked {what}" if what != "kernel" else what, limit)
    return unpacked


def _refuse_known_formats(data: bytes, what: str) -> None:
    kind = next((kind for signatures, kind in _SIGNATURES if data.startswith(signatures)), None)
    if data[8:12] == b"WEBP" or data[4:12] in (b"ftypheic", b"ftypavif"):
        kind = _IMAGE
    elif data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
        kind = _ARCHIVE
    if kind:
        raise InputError("binary", f"The {what} is not text but {kind}.")


def _made_safe(text: str, what: str) -> str:
    if _looks_binary(text):
        raise _binary(what)
    if "\0" in text:
        # In a log a NUL is a C string's end or a crash's padding. In a kernel it may be the very bug.
        text = text.replace("\0", "\u2400" if what == "kernel" else "")
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").lstrip("\ufeff")


def _looks_binary(text: str) -> bool:
    """Whether control characters are too common for a log. NULs alone don't count unless there is nothing else."""
    if text.startswith(("%PDF-", "PK\x03\x04", "\x7fELF")):
        return True
    printed = text.replace("\0", "")
    if not printed:
        return bool(text)
    if len(printed) > 2 * _SAMPLE:
        printed = printed[:_SAMPLE] + printed[-_SAMPLE:]
    sample = printed.encode("ascii", "replace")
    controls = len(sample) - len(sample.translate(None, _CONTROLS))
    return controls > len(sample) * (0.03 if controls > 3 else 0.3)
