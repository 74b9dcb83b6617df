"""Disk space set aside beside a SQLite database. Deleting writes to the journal, so it needs room too."""

import random
import shutil
from pathlib import Path

from sqlalchemy import Connection

MIB = 1024 * 1024
MOST_BYTES = 64 * MIB
"""Enough to overwrite a report of the largest size, with its builds."""


class Reserve:
    """A file that is as large as the database, up to `MOST_BYTES`. Use it only while holding the write lock."""

    def __init__(self, database: Path) -> None:
        self._path = database.with_name(f"{database.name}-reserve")

    def keep(self, connection: Connection) -> bool:
        """Grow with the open transaction. False if there is no room, and then it must not commit."""
        size = connection.exec_driver_sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        wanted = min(MOST_BYTES, (size.scalar_one() // MIB + 2) * MIB)
        held = self._size()
        try:
            if held < wanted:
                with self._path.open("ab") as file:
                    # Random, since a file system that compresses would set nothing aside for zeros.
                    file.write(random.randbytes(wanted - held))
        except OSError:
            return False
        return True

    def release_if_needed(self) -> None:
        """Give the space back if the disk is nearly full. The next ordinary write takes it again."""
        if shutil.disk_usage(self._path.parent).free < self._size():
            self._path.unlink(missing_ok=True)

    def _size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0
