"""`cltriage doctor` on stored data."""

import subprocess

from app.services.issues import grouping
from benchmarks.serving import CLTRIAGE, environment
from tests.support.api import build_log, submit
from tests.support.server import client


def test_reports_from_older_rules_are_counted_until_they_are_regrouped(tmp_path, monkeypatch):
    def cltriage(command):
        settings = environment(tmp_path, REPRODUCE="off")
        return subprocess.run([*CLTRIAGE, command], env=settings, capture_output=True, text=True).stdout

    monkeypatch.setattr(grouping, "RULES_VERSION", "0")
    with client(tmp_path, REPRODUCE="off") as http:
        submit(http, build_log("WIDTH"))
    assert "Reports diagnosed by older rules: 1." in cltriage("doctor")
    cltriage("regroup")
    assert "older rules" not in cltriage("doctor")
