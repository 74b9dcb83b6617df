"""One real server, set up as a GitHub App, serves most tests. Each has a repository of its own."""

import itertools
from contextlib import ExitStack

import pytest

from tests.support.bot import QUICK, Site
from tests.support.fake_github import FakeGitHub
from tests.support.fake_gitlab import FakeGitLab
from tests.support.server import client, serve, token

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def shared_github():
    with FakeGitHub("app") as github:
        yield github


@pytest.fixture(scope="session")
def server(shared_github, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("bot"), **shared_github.settings, **QUICK, REPRODUCE="off") as server:
        server.site = Site(server.http, server.token())
        yield server


@pytest.fixture
def github(shared_github):
    shared_github.forget()
    yield shared_github
    assert not shared_github.violations, "\n".join(shared_github.violations)


@pytest.fixture
def site(server, github):
    return server.site


@pytest.fixture
def repo(github):
    return github.repository(f"acme/solver-{next(_numbers)}")


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack, tmp_path, sqlite_url):
    """Starts a site of the test's own, in this process, for a fake tracker and further settings."""

    def start(tracker, **settings):
        settings = tracker.settings | QUICK | {"REPRODUCE": "off", "DATABASE_URL": sqlite_url} | settings
        http = stack.enter_context(client(tmp_path, **settings))
        return Site(http, token(http.ctx))

    return start


@pytest.fixture
def own_github(stack):
    """A fake GitHub of the test's own, which the bot uses with a plain token."""
    return stack.enter_context(FakeGitHub())


@pytest.fixture
def gitlab(stack):
    return stack.enter_context(FakeGitLab())
