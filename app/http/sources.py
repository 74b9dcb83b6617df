"""Makes a kernel and its headers of uploaded files, which come with a name but without their folders."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from app.classifiers import InputError
from app.classifiers.text.decode import decode_file
from app.http.forms import MAX_REPORT_BYTES, SIZE_ADVICE, Upload
from app.services.errors import Invalid, TooLarge
from worker.sources.model import DEFAULT_NAME, GivenFile

_INCLUDE = re.compile(r'include[ \t]{0,20}["<]([\w./\\+-]{1,200})[">]')
_PLAIN_NAME = re.compile(r"\w[\w.+-]{0,100}")


class TextUpload(NamedTuple):
    """An uploaded file, decoded."""

    name: str
    text: str
    saved: GivenFile


def decoded(uploads: Mapping[str, Sequence[Upload]]) -> dict[str, list[TextUpload]]:
    """Each field's files as text: logs under "text", and source under any other name.

    The total is checked on the way, as many small archives can unpack to a great deal.
    """
    files: dict[str, list[TextUpload]] = {field: [] for field in uploads}
    size = 0
    for field, upload in ((name, each) for name in uploads for each in uploads[name]):
        try:
            file = decode_file(upload.data, what="paste" if field == "text" else "kernel")
        except InputError as error:
            raise InputError(error.kind, f"{upload.name[:100]}: {error}".removeprefix(": ")) from None
        if (size := size + len(file.text)) > MAX_REPORT_BYTES:
            raise TooLarge(f"The files are too large together. {SIZE_ADVICE}")
        name = file_name(upload.name).removesuffix(".gz")
        saved = GivenFile.of(name if _PLAIN_NAME.fullmatch(name) else DEFAULT_NAME, upload.data, file)
        files[field].append(TextUpload(upload.name, file.text, saved))
    return files


def file_name(path: str) -> str:
    """A path without its folders."""
    return posixpath.basename(path.replace("\\", "/"))


def included(sources: Iterable[str]) -> list[str]:
    """The paths that these sources include, in order and without repeats."""
    paths = (path.replace("\\", "/") for source in sources for path in _INCLUDE.findall(source))
    return list(dict.fromkeys(posixpath.normpath(path).lstrip("/") for path in paths))


def by_name(headers: Sequence[TextUpload], sources: Iterable[str]) -> dict[str, TextUpload]:
    """The headers under the paths by which they are included. Files that share a name take those paths in order."""
    sharing = defaultdict(list)
    for header in dict.fromkeys(headers):
        sharing[header.name].append(header)
    paths = included([*sources, *(header.text for header in headers)])
    named: dict[str, TextUpload] = {}
    for name, files in sharing.items():
        places = [path for path in paths if file_name(path) == name]
        if len(files) == 1 and len(places) != 1:
            places = [name]
        if len(places) < len(files):
            problem = f"{len(files)} different headers are named `{name[:100]}`, and fewer are included by that name."
            raise Invalid(f"{problem} Attach only those that the kernel uses.", "headers")
        named.update(zip(places, files, strict=False))
    return named
