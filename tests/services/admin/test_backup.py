"""`cltriage backup` and `restore`, from and into both databases."""

import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from sqlalchemy import select

from app.cli import main
from app.services import tokens
from app.services.access import Caller
from app.services.admin import backup
from app.services.curation import decisions
from app.services.issues import remedies, search
from app.services.issues.search import IssueQuery
from app.services.reports.inputs import Submission
from app.services.reports.submit import submit
from app.services.settings import Settings
from app.store import migrate
from app.store.database import Database
from app.store.engines import make_engine
from app.store.schema.core import metadata
from tests.support.databases import DATABASES
from tests.support.ledger import BUILDS, FAILS, Desk, kernel
from tests.support.needs import CLTRIAGE

OPERATOR = Caller.operator()


@pytest.fixture
def empty_database(request, tmp_path):
    """Call with a kind for the URL of a database without tables."""

    def create(kind):
        if kind == "sqlite":
            return f"sqlite:///{tmp_path / 'new folder' / 'cltriage.db'}"
        return request.getfixturevalue("postgres").create_database()

    return create


@pytest.fixture
def cltriage(monkeypatch, capsys):
    """Runs a command on a database, and returns its exit status and what it said."""

    def run(url, *arguments):
        monkeypatch.setenv("CLTRIAGE_DATABASE_URL", url)
        return main(list(map(str, arguments))), capsys.readouterr().err

    return run


def fill(ctx):
    """Three reports: one curated and built, one private, and one whose job waits."""
    desk = Desk(ctx)
    report = desk.finish(FAILS, kernel() + "// \0 é\n", text=FAILS.log)
    decisions.retitle(ctx, OPERATOR, report.issue.id, "The zebra bug")
    remedies.add(ctx, OPERATOR, report.issue.id, title="Upgrade", detail="It helps.")
    tokens.create(ctx, OPERATOR, "keeper", "maintain")
    desk.submit(text=FAILS.log, private=True)
    desk.submit(kernel(1))
    return report


def contents(ctx):
    with ctx.database.read() as connection:
        return {table.name: sorted(map(repr, connection.execute(select(table)))) for table in metadata.sorted_tables}


@pytest.mark.parametrize("into", DATABASES)
def test_a_backup_restores_everything_and_the_service_goes_on(
    make_ctx, database_url, empty_database, cltriage, tmp_path, into
):
    old, file, url = make_ctx(database_url=database_url), tmp_path / "a backup?.db", empty_database(into)
    report = fill(old)
    assert cltriage(database_url, "backup", file) == (0, f"Backed up 3 reports to {file}.\n")
    assert file.stat().st_mode & 0o777 == 0o600
    assert cltriage(url, "restore", file) == (0, "Restored 3 reports.\n")

    new = make_ctx(database_url=url)
    assert contents(new) == contents(old)
    assert [issue.id for issue in search.list_issues(new, Caller(), IssueQuery(q="zebra")).items] == [report.issue.id]
    remedies.add(new, OPERATOR, report.issue.id, title="Or wait", detail="New rows get new ids.")
    desk = Desk(new)
    [waiting] = desk.work()
    desk.answer(waiting, BUILDS)
    assert desk.submit(text=FAILS.log).issue.id == report.issue.id


def test_a_backup_is_one_moment_and_holds_up_no_writer(make_ctx, postgres_url, tmp_path):
    ctx = make_ctx(database_url=postgres_url)
    fill(ctx)
    before, later = contents(ctx), []

    def write_meanwhile(_):
        later.append(submit(ctx, Caller(), Submission(text=FAILS.log)))

    backup.back_up(Settings(database_url=postgres_url), tmp_path / "backup", write_meanwhile)
    assert len(later) > 3
    assert contents(make_ctx(database_url=f"sqlite:///{tmp_path / 'backup'}")) == before


def test_a_backup_does_not_wait_for_a_writer_or_see_its_work(any_ctx, database_url, tmp_path):
    fill(any_ctx)
    with any_ctx.database.write() as connection:
        connection.exec_driver_sql("DELETE FROM issue_samples")
        connection.exec_driver_sql("DELETE FROM reports")
        assert backup.back_up(Settings(database_url=database_url), tmp_path / "backup") == 3


@pytest.mark.parametrize("kind", DATABASES)
def test_an_older_database_is_backed_up_as_it_is_and_migrated_on_restore(
    make_ctx, empty_database, sqlite_url, cltriage, tmp_path, kind
):
    url, file = empty_database(kind), tmp_path / "backup"
    with closing(Database(make_engine(url, 60), 60)) as old:
        with old.write() as connection:
            migrate.upgrade(connection, "0001")
            secret = connection.exec_driver_sql("SELECT value FROM site WHERE name = 'secret'").scalar()
        assert cltriage(url, "backup", file)[0] == 0
        with old.read() as connection:
            assert migrate.revision(connection) == "0001"
    written = file.read_bytes()
    assert cltriage(sqlite_url, "restore", file)[0] == 0
    assert (make_ctx().secret.hex(), file.read_bytes()) == (secret, written)


def test_a_backup_can_be_piped(ctx, sqlite_url, tmp_path):
    fill(ctx)
    out = subprocess.run(
        [CLTRIAGE, "backup", "-"], env=os.environ | {"CLTRIAGE_DATABASE_URL": sqlite_url}, capture_output=True
    )
    back = subprocess.run([CLTRIAGE, "restore", "-"], cwd=tmp_path, input=out.stdout, capture_output=True)
    assert (out.stderr, back.stderr) == (b"Backed up 3 reports.\n", b"Restored 3 reports.\n")


def test_nothing_is_overwritten(any_ctx, database_url, cltriage, tmp_path):
    file = tmp_path / "backup"
    cltriage(database_url, "backup", file)
    fill(any_ctx)
    before = file.read_bytes(), contents(any_ctx)
    for command, words in (("backup", "exists already"), ("restore", "is not empty")):
        status, said = cltriage(database_url, command, file)
        assert (status, words in said) == (2, True), said
    assert (file.read_bytes(), contents(any_ctx)) == before


def test_a_file_that_is_no_whole_backup_is_refused(ctx, sqlite_url, new_database, cltriage, tmp_path):
    fill(ctx)
    file, url = tmp_path / "backup", new_database("sqlite")
    cltriage(sqlite_url, "backup", file)
    whole = file.read_bytes()
    with closing(sqlite3.connect(file)) as newer, newer:
        newer.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "newer cltriage" in cltriage(url, "restore", file)[1]
    for damaged in (b"", b'{"text": "an export"}\n', whole[: len(whole) // 2]):
        file.write_bytes(damaged)
        assert "not a whole backup" in cltriage(url, "restore", file)[1]
    assert "Cannot read" in cltriage(url, "restore", tmp_path / "absent")[1]


def test_a_backup_that_cannot_be_made_says_why_and_leaves_nothing(sqlite_url, postgres, cltriage, tmp_path):
    file = tmp_path / "backup"
    for url, path, words in (
        (f"sqlite:///{tmp_path / 'absent.db'}", file, "There is no database"),
        (postgres.create_database(), file, "holds no cltriage database"),
        (postgres.url("absent"), file, "does not exist"),
        (sqlite_url, tmp_path / "absent" / "backup", "Cannot write"),
    ):
        status, said = cltriage(url, "backup", path)
        assert (status, words in said) == (2, True), said
    assert list(tmp_path.iterdir()) == []
