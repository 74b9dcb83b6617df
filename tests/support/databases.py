"""Fixtures: fresh, migrated databases and contexts on them.

`ctx` is on SQLite and `any_ctx` runs a test on both databases. `make_ctx(closed="on")` takes settings by field name;
contexts that one test makes on one URL share their data, as processes would.
"""

import shutil

import pytest

from app.services.context import open_context
from app.settings import variable
from app.store.database import Database
from tests.support.postgres import Postgres

DATABASES = ["sqlite", "postgresql"]


@pytest.fixture(scope="session")
def postgres():
    """The running server. A test may `stop`, `start` and `restart` it."""
    server = Postgres()
    try:
        server.start()
        yield server
    finally:
        server.remove()


@pytest.fixture(scope="session")
def postgres_template(postgres):
    url = postgres.create_database()
    Database.open(url).close()
    return url.rpartition("/")[2]


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "cltriage.db"
    Database.open(f"sqlite:///{path}").close()
    return path


@pytest.fixture
def new_database(request, tmp_path_factory):
    """Call with "sqlite" or "postgresql" for the URL of another fresh database."""
    on_server = []

    def create(kind):
        if kind == "sqlite":
            path = tmp_path_factory.mktemp("database") / "cltriage.db"
            return f"sqlite:///{shutil.copy(request.getfixturevalue('sqlite_template'), path)}"
        server = request.getfixturevalue("postgres")
        on_server.append((server, server.create_database(request.getfixturevalue("postgres_template"))))
        return on_server[-1][1]

    yield create
    for server, url in on_server:
        server.start()
        server.drop_database(url)


@pytest.fixture
def sqlite_url(new_database):
    return new_database("sqlite")


@pytest.fixture
def postgres_url(new_database):
    return new_database("postgresql")


@pytest.fixture(params=DATABASES)
def database_url(request, new_database):
    return new_database(request.param)


@pytest.fixture
def make_ctx(sqlite_url, tmp_path):
    """Opens contexts, on the test's SQLite database unless `database_url` is given."""
    opened = []

    def make(**settings):
        settings = {"data_dir": tmp_path / "data", "database_url": sqlite_url, "database_timeout": 60} | settings
        opened.append(open_context({variable(name): str(value) for name, value in settings.items()}))
        return opened[-1]

    yield make
    for context in opened:
        context.close()


@pytest.fixture
def ctx(make_ctx):
    return make_ctx()


@pytest.fixture
def any_ctx(make_ctx, database_url):
    return make_ctx(database_url=database_url)
