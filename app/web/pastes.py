"""Reads a report's parts out of a form: boxes and attached files, in whatever encoding they were saved."""

import re
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from app.classifiers import MAX_KERNEL_BYTES, MAX_TEXT_BYTES, InputError, decode
from app.http.forms import Form, Upload
from app.parts import Parts
from app.services.errors import Invalid, TooLarge

_KERNEL_SUFFIXES = (".cl", ".ocl")
_HEADER_SUFFIXES = (".h", ".clh", ".inc")
_SOURCE_START = re.compile(
    r"/[/*]|# ?(?:pragma|define|include|if)"
    r"|(?:__\w+|kernel|typedef|static|inline|constant|struct|void|float|double|u?int)\d*\b"
)
_KERNEL = re.compile(r"\b(?:__)?kernel\b[^;{}]{0,300}?\bvoid\s{1,50}\w{1,200}\s{0,50}\(")
_LOG_WORDS = re.compile(r"(?i)\berror: |clBuildProgram|BUILD_PROGRAM_FAILURE")
_INCLUDE = re.compile(r'include[ \t]{0,20}["<]([\w+-][\w./+-]{0,200})[">]')


def read_parts(form: Form) -> Parts:
    """A file among the logs that is named like a kernel or a header is taken as one, as is a box of bare source."""
    logs, kernels, headers = [], list(form.files("kernel_file")), list(form.files("headers"))
    for upload in form.files("files"):
        name = upload.name.lower()
        if name.endswith(_KERNEL_SUFFIXES):
            kernels.append(upload)
        elif name.endswith(_HEADER_SUFFIXES):
            headers.append(upload)
        else:
            logs.append(upload)
    sources = _texts(form, "kernel", kernels, "kernel")
    if len(sources) > 1:
        raise Invalid("A report has one kernel. Give its source once, and attach what it includes as headers.")
    texts = _texts(form, "text", logs, "paste")
    if not sources and texts and _is_only_a_kernel(texts[0]):
        sources, texts = texts[:1], texts[1:]
    return Parts(
        text="\n".join(texts) or None,
        kernel=sources[0] if sources else None,
        options=form.get("options").strip() or None,
        headers=dict(zip((upload.name for upload in headers), _decoded(headers, "kernel"), strict=True)),
    )


def as_included(headers: Mapping[str, str] | None, kernel: str | None) -> dict[str, str]:
    """The headers under the paths by which the sources include them: `math.h` as `util/math.h`."""
    headers = headers or {}
    paths = {path for source in (kernel or "", *headers.values()) for path in _INCLUDE.findall(source)}
    by_name = {PurePosixPath(path).name: path for path in sorted(paths) if ".." not in path}
    return {name if name in paths else by_name.get(name, name): text for name, text in headers.items()}


def _is_only_a_kernel(text: str) -> bool:
    """Whether the one box was given source from end to end, with no log in it."""
    source = text.strip()
    shaped = len(source) <= MAX_KERNEL_BYTES and _SOURCE_START.match(source) and source.endswith(("}", "#endif", "*/"))
    return bool(shaped and _KERNEL.search(source) and not _LOG_WORDS.search(source))


def _texts(form: Form, box: str, uploads: list[Upload], what: str) -> list[str]:
    typed = form.get(box).replace("\r\n", "\n")  # Browsers send every line end of a box as CRLF.
    return [text for text in (typed, *_decoded(uploads, what)) if text.strip()]


def _decoded(uploads: Iterable[Upload], what: str) -> list[str]:
    """Each file's text. The total is checked on the way, as many small archives can unpack to a great deal."""
    texts: list[str] = []
    for upload in uploads:
        try:
            texts.append(decode(upload.data, what=what))
        except InputError as error:
            raise InputError(error.kind, f"{upload.name[:100]}: {error}") from None
        if sum(map(len, texts)) > MAX_TEXT_BYTES:
            raise TooLarge(f"Together the files are larger than the limit of {MAX_TEXT_BYTES >> 20} MiB.")
    return texts
