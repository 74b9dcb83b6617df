"""Bytes to text, however the file was saved, and the checks that every door applies to text."""

import codecs
import re
from typing import Literal

MAX_TEXT_BYTES = 10 * 1024 * 1024
MAX_KERNEL_BYTES = 2 * 1024 * 1024

Problem = Literal["empty", "binary", "too-large"]

_SAMPLE = 16 * 1024
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CODE_PAGES = ["cp1252", "cp1251", "cp866", "cp1250", "cp850", "cp932", "gb18030", "cp949", "cp950"]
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


def decode(data: bytes, *, limit: int | None = None, what: str = "paste") -> str:
    """The text of a file, unpacked if it is gzip. An empty file gives "", which `check_text` refuses.

    `what` names the input in messages. "kernel" also lowers the default limit and keeps NULs visible.
    """
    limit = _limit(limit, what)
    if len(data) > limit:
        raise _too_large(what, limit)
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, limit, what)
    _refuse_known_formats(data, what)
    return _made_safe(_to_text(data), what)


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
    return InputError("binary", f"The {what} is binary data, not text. Send it as a plain text file, or copy the text.")


def _gunzip(data: bytes, limit: int, what: str) -> bytes:
    """Unpack no more than one byte past the limit, so that a bomb costs no more than an honest file."""
    import gzip
    import io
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


def _to_text(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data[len(mark) :].decode(encoding, "replace")
    if wide := _unmarked_wide_encoding(data[:_SAMPLE]):
        return data.decode(wide, "replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode(_narrow_encoding(data), "replace")


def _unmarked_wide_encoding(head: bytes) -> str | None:
    """Logs are mostly ASCII, so UTF-16 and UTF-32 show as NULs at fixed places in every four bytes."""
    if b"\0" not in head or len(head) < 4:
        return None
    shares = [head[place::4].count(0) / len(head[place::4]) for place in range(4)]
    shape = "".join("0" if share > 0.5 else "x" if share < 0.1 else "?" for share in shares)
    return {"x0x0": "utf-16-le", "0x0x": "utf-16-be", "x000": "utf-32-le", "000x": "utf-32-be"}.get(shape)


def _narrow_encoding(data: bytes) -> str:
    """The encoding of bytes that are not valid UTF-8, judged by a bounded sample of their non-ASCII passages."""
    passages = re.compile(rb"[\x80-\xff][^\n]{0,200}").finditer(data)
    sample = b"\n".join(passage[0] for _, passage in zip(range(100), passages, strict=False))
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    if data.startswith(codecs.BOM_UTF8) or sum(not char.isascii() for char in as_utf8) >= 3 * broken:
        return "utf-8"
    # Lone accents and quotes are Western. A guesser may take them for half of an Asian character and eat a letter.
    if not re.search(rb"[\x80-\xff]{3}|(?:[\x80-\xff][@-~]){3}", sample):
        return "cp850" if re.search(rb"[\x81\x8d\x8f\x90\x9d]|[a-z][\x82-\x8a][a-z]", sample) else "cp1252"

    from charset_normalizer import from_bytes

    guess = from_bytes(sample, cp_isolation=_CODE_PAGES, preemptive_behaviour=False).best()
    return guess.encoding if guess else "cp1252"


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
