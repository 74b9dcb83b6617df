"""A report can be deleted from a disk that is really full: a small tmpfs in a mount namespace of its own."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from app.services.context import open_context
from app.services.errors import NotFound, Unavailable
from app.services.reports import queries
from tests.support import needs
from tests.support.pastes import MAINTAINER, collision, send


def fill_and_delete(folder):
    with open_context({"CLTRIAGE_DATA_DIR": folder, "CLTRIAGE_REPRODUCE": "off"}) as ctx:
        large = send(ctx, collision() + "[ 42%] Building part.o\n" * 100_000)
        ctx.database.erase_deleted()  # Leaves no room in the journal either.
        with suppress(OSError), Path(folder, "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))
        with pytest.raises(Unavailable, match="full"):
            send(ctx, collision("other"))
        queries.delete_report(ctx, MAINTAINER, large.id)
        with pytest.raises(NotFound):
            queries.get_report(ctx, MAINTAINER, large.id)
        Path(folder, "filler").unlink()
        assert send(ctx, collision("other")).id


def test_deleting_works_on_a_full_disk(tmp_path):
    mounted = [
        needs.program("unshare"),
        "-Urm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=32m disk "$0" && exec "$@"',
        tmp_path,
    ]
    if subprocess.run([*mounted, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    code = f"from tests.store.test_full_disk import fill_and_delete; fill_and_delete({str(tmp_path)!r})"
    done = subprocess.run([*mounted, sys.executable, "-c", code], cwd=needs.ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
