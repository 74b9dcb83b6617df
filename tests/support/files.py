"""Folders of source files, and GNU patch."""

import subprocess

from tests.support import needs


def write(folder, files):
    """Write texts or bytes under their relative names, and return the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def patch(folder, diff):
    """Apply a diff as the docs say to, but with no fuzz."""
    command = [needs.program("patch"), "-p1", "--fuzz=0", "--batch", "--no-backup-if-mismatch"]
    done = subprocess.run(command, input=diff, cwd=folder, capture_output=True)
    assert done.returncode == 0, (done.stdout, done.stderr, diff)
