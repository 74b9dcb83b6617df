"""One Chromium and one real server for each module. Playwright's event loop must not outlive the module."""

import pytest

from tests.support import browser as browsing
from tests.support.server import eventually, serve


@pytest.fixture(scope="module")
def browser():
    with browsing.chromium() as started:
        yield started


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    """It builds on PoCL alone, so that a verdict does not depend on what else is installed."""
    with serve(tmp_path_factory.mktemp("site"), TARGETS="pocl") as server:
        yield server


@pytest.fixture
def page(browser, site):
    with browsing.tab(browser, site.url) as opened:
        yield opened


@pytest.fixture
def pocl(site):
    """Skips where this machine cannot build kernels."""
    eventually(lambda: "still looking" not in site.http.get("/targets").text)
    if "No kernel can be built" in site.http.get("/targets").text:
        pytest.skip("needs PoCL and a sandbox")
