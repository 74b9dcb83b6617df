"""`--no-skips`, for CI: a skipped test fails, unless it needs the GPU."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that skips, but those marked gpu")
    parser.addoption("--without-shared", action="store_true", help="with --no-skips, excuse tests that need ../shared")


def _excused(report, node):
    lacks_shared = node.config.getoption("--without-shared") and "needs ../shared" in str(report.longrepr)
    return lacks_shared or node.get_closest_marker("gpu")


def _refuse(report, node):
    if report.skipped and node.config.getoption("--no-skips") and not _excused(report, node):
        report.outcome, report.longrepr = "failed", f"Skipped, which --no-skips forbids: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _refuse((yield), item)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse((yield), collector)
