"""One site for each test module. Tests keep out of each other's way by reporting bugs of their own."""

import pytest

from tests.support.server import bearer, client, token


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    with client(tmp_path_factory.mktemp("site"), REPRODUCE="off") as http:
        yield http


@pytest.fixture
def maintainer(http):
    return bearer(token(http.ctx, "maintain"))


@pytest.fixture
def submitter(http):
    return bearer(token(http.ctx, "submit"))
