"""`cltriage diagnose --explain`."""

import subprocess

from tests.support.needs import CLTRIAGE


def explain(text):
    done = subprocess.run([CLTRIAGE, "diagnose", "--explain"], input=text, capture_output=True, text=True, check=True)
    return done.stdout


def test_it_shows_origins_rules_refusals_and_the_winner():
    shown = explain(
        "clGetDeviceIDs failed: CL_DEVICE_NOT_FOUND\n"
        "main.cpp:4:2: error: use of undeclared identifier 'queue'\n"
        "<kernel>:3:9: error: use of undeclared identifier 'WIDTH' \x07\n"
        "clCreateKernel failed: -45 password=hunter2hunter2\n"
    )
    for expected in (
        "origin: error of the host's compiler",
        "origin: error of the kernel's compiler",
        "status CL_INVALID_PROGRAM_EXECUTABLE from clCreateKernel",
        "refused  no-device (no-device.toml: match[",
        "dropped  program-not-built (program-not-built.toml: match[1]): it follows from the failed build",
        "1. undeclared-identifier, line 3 (undeclared-identifier.toml: match[",
        "it is a failure to compile",
    ):
        assert expected in shown
    assert "hunter2" not in shown and "\x07" not in shown


def test_it_shows_the_second_opinion_where_no_rule_speaks():
    shown = explain("OpenCL error: the list of platforms came back with nothing in it")
    assert "No rule gave a finding." in shown and "% no-platform, line 1" in shown
