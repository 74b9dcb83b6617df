import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import exc, select

from app.services.admin import health
from app.services.context import open_context
from app.services.errors import Unavailable
from app.settings import SettingsError
from app.store import dump, migrate, site
from app.store.database import _BEGIN_WRITE, after_commit
from app.store.schema import core
from tests.support.postgres import free_port


def test_the_migrations_build_the_declared_schema(any_ctx):
    dump.tables()
    options = {"include_name": lambda name, *_: not (name or "").startswith("issue_search")}
    with any_ctx.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), core.metadata) == []


def test_an_old_sqlite_is_refused_at_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SettingsError, match=r"needs SQLite 3\.35"):
        open_context({"CLTRIAGE_DATA_DIR": str(tmp_path)})
    assert not list(tmp_path.iterdir())


def test_the_default_is_a_private_sqlite_file_in_wal_mode(tmp_path):
    folder = tmp_path / "new" / "odd ?%41 name"
    with open_context({"CLTRIAGE_DATA_DIR": str(folder)}) as ctx, ctx.database.read() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert health.database(ctx).current
    assert (folder / "cltriage.db").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_processes_that_start_together_share_one_schema(kind, request, tmp_path):
    url = f"sqlite:///{tmp_path}/a.db" if kind == "sqlite" else request.getfixturevalue("postgres").create_database()
    code = (
        "import sys, alembic.command; from app.store import database, site; print(flush=True); input()\n"
        "with database.Database.open(sys.argv[1], timeout=120).read() as c: print(site.secret(c).hex())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    children = [subprocess.Popen([sys.executable, "-I", "-c", code, url], **pipes) for _ in range(3)]
    for child in children:
        child.stdout.readline()
    for child in children:
        print(file=child.stdin, flush=True)
    secrets = {child.communicate()[0] for child in children}
    assert [child.returncode for child in children] == [0, 0, 0]
    assert len(secrets) == 1


def test_what_a_writer_has_read_stays_true(make_ctx, database_url):
    contexts = [make_ctx(database_url=database_url) for _ in range(4)]

    def increment(number):
        with contexts[number % 4].database.write() as connection:
            site.put(connection, "n", str(int(site.get(connection, "n") or 0) + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(increment, range(40)))
    with contexts[0].database.read() as connection:
        assert site.get(connection, "n") == "40"


def test_a_failed_transaction_stores_nothing_and_calls_no_one(any_ctx):
    called = []
    with pytest.raises(KeyError), any_ctx.database.write() as connection:
        site.put(connection, "a", "1")
        after_commit(connection, lambda: called.append("failed"))
        raise KeyError
    with any_ctx.database.write() as connection:
        assert site.get(connection, "a") is None
        after_commit(connection, lambda: called.append("committed"))
        assert called == []
    assert called == ["committed"]


def test_a_snapshot_does_not_see_later_writes(any_ctx):
    with any_ctx.database.snapshot() as reader:
        assert site.get(reader, "a") is None
        with any_ctx.database.write() as writer:
            site.put(writer, "a", "1")
        assert site.get(reader, "a") is None


def test_nul_and_lone_surrogates_are_stored_and_compared(any_ctx):
    with any_ctx.database.write() as connection:
        site.put(connection, "a\0\udc80", "b\0c\ud800é")
        assert site.get(connection, "a\0\udc80") == "b\ufffdc\ufffdé"


def test_a_locked_database_is_unavailable_but_readable(make_ctx, database_url):
    owner, waiter = make_ctx(database_url=database_url), make_ctx(database_url=database_url, database_timeout=0.1)
    with owner.database.write():
        with pytest.raises(Unavailable, match="locked"), waiter.database.write():
            pass
        assert health.database(waiter).current
    with waiter.database.write() as connection:
        site.put(connection, "a", "1")


def test_a_full_database_is_unavailable(ctx):
    with pytest.raises(Unavailable, match="full"), ctx.database.write() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        site.put(connection, "a", "x" * 10**6)


def test_a_fault_in_a_statement_is_not_an_outage(any_ctx):
    with pytest.raises(exc.DBAPIError), any_ctx.database.read() as connection:
        connection.exec_driver_sql("SELECT * FROM nowhere")


def test_a_restarted_server_is_found_again(make_ctx, postgres, postgres_url):
    ctx = make_ctx(database_url=postgres_url.replace("postgresql://", "postgres://"))
    with pytest.raises(Unavailable, match="reached"), ctx.database.write() as connection:
        postgres.stop()
        connection.execute(select(core.site))
    with pytest.raises(Unavailable, match="reached"):
        health.database(ctx)
    postgres.start()
    assert health.database(ctx).kind == "postgresql"
    postgres.restart()
    assert health.database(ctx).current


def test_a_newer_schema_is_refused(any_ctx, make_ctx):
    with any_ctx.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SettingsError, match=f"newer cltriage.*9999.*{migrate.revisions()[-1]}"):
        make_ctx(database_url=any_ctx.settings.database)


@pytest.mark.parametrize("url", ["mysql://127.0.0.1/x", "nonsense", "sqlite://", "sqlite:///:memory:"])
def test_an_unusable_url_is_explained(url):
    with pytest.raises(SettingsError, match="must look like"):
        open_context({"CLTRIAGE_DATABASE_URL": url})


def test_an_unreachable_server_is_named_without_its_password():
    pytest.importorskip("psycopg")
    with pytest.raises(SettingsError, match=r"Cannot open the database postgresql://me:\*\*\*@127") as caught:
        open_context({"CLTRIAGE_DATABASE_URL": f"postgresql://me:hunter2@127.0.0.1:{free_port()}/x"})
    assert "hunter2" not in str(caught.value)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(SettingsError, match=r"cltriage\[postgres\]"):
        open_context({"CLTRIAGE_DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/x"})


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    path = tmp_path / "cltriage.db"
    path.write_text("my notes\n" * 100)
    with pytest.raises(SettingsError, match="not a database"):
        open_context({"CLTRIAGE_DATA_DIR": str(tmp_path)})
    assert path.read_text() == "my notes\n" * 100


def test_a_failed_migration_leaves_nothing_behind(tmp_path):
    connection = sqlite3.connect(tmp_path / "cltriage.db", isolation_level=None)
    connection.execute("CREATE TABLE tokens (mine)")
    with pytest.raises(SettingsError, match="already exists"):
        open_context({"CLTRIAGE_DATA_DIR": str(tmp_path)})
    assert connection.execute("SELECT name FROM sqlite_master").fetchall() == [("tokens",)]
    connection.close()


def test_a_frozen_writer_loses_postgresqls_lock(postgres_url, make_ctx, monkeypatch):
    other, frozen = (make_ctx(database_url=postgres_url).database for _ in range(2))
    monkeypatch.setitem(_BEGIN_WRITE, "postgresql", _BEGIN_WRITE["postgresql"].replace("2min", "300ms"))
    with pytest.raises(Unavailable, match="cannot be reached"), frozen.write():
        monkeypatch.undo()
        with other.write() as connection:
            assert connection.exec_driver_sql("SELECT 1").scalar() == 1
