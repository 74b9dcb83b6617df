"""Fetches the logs that a reporter attached, within limits."""

import io
import zipfile
import zlib
from urllib.parse import unquote

from app.classifiers import InputError, check_text, decode
from app.trackers.errors import TrackerError, Unavailable
from app.trackers.model import IssueRef, Tracker

MAX_FILES = 5
MAX_BYTES = 6 << 20
"""For all of an issue's files together, as UTF-8 text."""

_MAX_ZIP_MEMBERS = 20
_TEXT = (".log", ".txt", ".out", ".err", ".json", ".md", ".cl")


def fetch_attachments(tracker: Tracker, ref: IssueRef, text: str, *, will_retry: bool) -> tuple[list[str], list[str]]:
    """The texts of the newest files that `text` links to, and the names of those that could not be read.

    With `will_retry`, an outage is raised. Otherwise the caller goes on without the file.
    """
    texts: list[str] = []
    unread: list[str] = []
    room = MAX_BYTES
    urls = [url for url in tracker.attachments(ref, text) if url.lower().endswith((*_TEXT, ".gz", ".zip"))]
    for url in urls[-MAX_FILES:]:
        try:
            data = tracker.download(url, room)
            found = _unzip(data, room) if url.lower().endswith(".zip") else [check_text(decode(data, limit=room))]
        except (TrackerError, InputError) as error:
            if will_retry and isinstance(error, Unavailable):
                raise
            found = []
        size = sum(len(item.encode()) for item in found)
        if found and size <= room:
            texts += found
            room -= size
        else:
            unread.append(unquote(url.rpartition("/")[2]))
    return texts, unread


def _unzip(data: bytes, room: int) -> list[str]:
    """The text files in a zip archive, as far as they fit. Only deflate is undone: it alone inflates piecemeal."""
    texts = []
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if _is_text(member)]
            for member in members[:_MAX_ZIP_MEMBERS]:
                if member.file_size <= room:
                    with archive.open(member) as file:
                        texts.append(check_text(decode(file.read(room), limit=room)))
                    room -= len(texts[-1].encode())
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError):
        pass  # Damaged or encrypted: what was read so far still counts.
    return texts


def _is_text(member: zipfile.ZipInfo) -> bool:
    name = member.filename.lower()
    packed_simply = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    return packed_simply and member.file_size > 0 and name.endswith(_TEXT) and not name.startswith("__macosx/")
