"""Write this version's compatibility fixtures: `python -m tests.release.record`. Needs PostgreSQL and a sandbox."""

import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from app import __version__
from app.classifiers import diagnose
from app.classifiers.fingerprint import fingerprint
from app.services.access import Caller
from app.services.admin import backup
from app.services.admin.export import export
from app.services.context import open_context
from app.services.settings import Settings
from app.store import dump
from benchmarks.serving import environment
from tests.release import filling, released, surface
from tests.release.installs import run
from tests.release.samples import LOGS
from tests.support.needs import ROOT
from tests.support.postgres import Postgres, _binaries
from tests.support.server import client, client_of

IDENTITIES = [
    ("no-platform", {}),
    ("undeclared-identifier", {"name": "TILE"}),
    ("llvm-bitcode-mismatch", {"reader": "15", "producer": "17"}),
    (None, {"message": 'größe "quoted" \\ 网格'}),
]
# These follow the clock, today's rules or today's wording rather than what is stored.
COMPUTED = {"trend", "days", "months", "similar", "standing", "next"}


def main():
    """Replace the folder of this version, and the API's snapshot."""
    record_version()
    record_api(ROOT / "tests/api/released_openapi.json")


def record_version():
    target = released.FIXTURES / __version__
    with tempfile.TemporaryDirectory() as scratch:
        files = _stored_data(Path(scratch))
    target.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (target / f"{name}.gz").write_bytes(gzip.compress(data, mtime=0))
    _write_json(target / "snapshot.json", _snapshot())
    print(f"Wrote {target.relative_to(ROOT)}")


def record_api(path):
    with tempfile.TemporaryDirectory() as scratch, client(Path(scratch), REPRODUCE="off") as http:
        _write_json(path, http.get("/openapi.json").json())
    print(f"Wrote {path}")


def _write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def _snapshot():
    diagnoses = {name: diagnose(log) for name, log in LOGS.items()}
    assert all(diagnosis.fingerprint for diagnosis in diagnoses.values()), "a sample log has no fingerprint"
    return {
        "migrations": released.migration_checksums(),
        "identities": [
            {"family": name, "facts": facts, "hash": fingerprint(name, facts)} for name, facts in IDENTITIES
        ],
        "logs": [
            {"text": LOGS[name], "facts": diagnosis.identity, "hash": diagnosis.fingerprint}
            for name, diagnosis in diagnoses.items()
        ],
        **{name: sorted(facts()) for name, facts in surface.SURFACES.items()},
    }


def _stored_data(folder):
    """One moment of a filled site in each form that it can be kept in, and what its API answered then."""
    site = filling.fill(folder)
    copy = folder / "backup.db"
    backup.back_up(Settings(data_dir=folder), copy)
    _check_filled(copy)
    with open_context(environment(folder)) as ctx:
        exported = "".join(export(ctx, Caller.operator()))
        site["replies"] = _replies(filling.User(client_of(ctx), site["keys"]["maintainer"]), site["reports"])
    return {
        "sqlite.db": copy.read_bytes(),
        "postgresql.sql": _pg_dump(copy).encode(),
        "export.jsonl": exported.encode(),
        "site.json": json.dumps(site, indent=1).encode(),
    }


def _check_filled(path):
    """A new table must get rows in `filling.py`. An open job is leased to a process, so none outlives the filling."""
    with closing(sqlite3.connect(path)) as database:
        empty = {name for name in dump.tables() if not database.execute(f"SELECT 1 FROM {name}").fetchone()}
    assert empty <= {"open_jobs"}, f"filling.py leaves {empty} empty"


def _replies(maintainer, reports):
    paths = ["/issues?state=all&limit=100", "/review"]
    for report in reports.values():
        paths += [f"/reports/{report['id']}", f"/reports/{report['id']}/parts"]
    paths += [f"/issues/{issue['id']}" for issue in maintainer("GET", paths[0])["items"]]
    return {path: _lasting(maintainer("GET", path)) for path in paths}


def _lasting(value):
    """A reply, less what a later version may work out differently."""
    if isinstance(value, list):
        return [_lasting(item) for item in value if not _is_unused_advice(item)]
    if not isinstance(value, dict):
        return value
    computed = COMPUTED | ({"summary"} if "undoable" in value else set())
    return {key: _lasting(inner) for key, inner in value.items() if key not in computed}


def _is_unused_advice(item):
    return isinstance(item, dict) and item.get("by_maintainer") is False and not item["worked"]


def _pg_dump(backup_file):
    server = Postgres()
    try:
        server.start()
        url = server.create_database()
        backup.restore(Settings(database_url=url), backup_file)
        text = run(_binaries() / "pg_dump", "--column-inserts", "--no-owner", "--no-privileges", url)
    finally:
        server.remove()
    for_psql_only = ("\\restrict ", "\\unrestrict ", "SET transaction_timeout")
    return "".join(line for line in text.splitlines(keepends=True) if not line.startswith(for_psql_only))


if __name__ == "__main__":
    main()
