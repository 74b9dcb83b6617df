"""`--no-skips`, for CI: a skipped test fails, unless it needs the GPU."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that skips, but those marked gpu")


def _refuse(report, node):
    if report.skipped and node.config.getoption("--no-skips") and not node.get_closest_marker("gpu"):
        report.outcome, report.longrepr = "failed", f"Skipped, which --no-skips forbids: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _refuse((yield), item)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse((yield), collector)
