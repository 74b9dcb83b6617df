"""Visitors of a site in this process."""

import pytest

from tests.support.pages import Visitor


@pytest.fixture
def reporter(ctx):
    return Visitor(ctx)


@pytest.fixture
def stranger(ctx):
    return Visitor(ctx, address="192.0.2.2")


@pytest.fixture
def maintainer(ctx):
    return Visitor(ctx, "maintain")
