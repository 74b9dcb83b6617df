"""Reads the fixtures of each released version, which `record.py` writes."""

import gzip
import hashlib
import json
from pathlib import Path

from app.store import migrate

FIXTURES = Path(__file__).with_name("fixtures")
VERSIONS = sorted(folder.name for folder in FIXTURES.glob("*") if folder.is_dir())


def content(version, name):
    """A fixture's bytes, unpacked."""
    return gzip.decompress((FIXTURES / version / f"{name}.gz").read_bytes())


def snapshot(version):
    """All that a version promised besides its stored data."""
    return json.loads((FIXTURES / version / "snapshot.json").read_text(encoding="utf-8"))


def migration_checksums():
    """Of today's migrations, whichever line ends the checkout has."""
    files = sorted((migrate.FOLDER / "versions").glob("[0-9]*.py"))
    return {path.name: hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest() for path in files}
