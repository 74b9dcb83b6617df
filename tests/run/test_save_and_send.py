"""What a run leaves for `cltriage check`, and what it sends to a site."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest

from tests.support import server
from tests.support.needs import CLTRIAGE
from tests.support.watched import GOOD, MISPLACED_LOCAL, NO_REPRODUCTION, RIGHT, environment, host, run


def check(folder):
    done = subprocess.run([CLTRIAGE, "check", "--json"], cwd=folder, env=environment(), capture_output=True, text=True)
    results = map(json.loads, done.stdout.splitlines())
    return done.returncode, {result["program"]: result["builds"][0]["family"] for result in results}


@pytest.mark.parametrize("how", ["options=-DFACTOR=2 -I lib", "link=1"])
def test_check_builds_what_was_saved_after_the_application_is_gone(tmp_path, how):
    files = {
        "scale.cl": '#include "a.h"\n' + GOOD.replace("2", "TWO"),
        "lib/a.h": '#include "../deep/b.h"\n',
        "deep/b.h": "#define TWO FACTOR\n",
        "probe.cl": "this is only tried",
    }
    words = ("scale.cl", how, "options=-DFACTOR=2 -I lib", "feature=probe.cl")
    result = run(tmp_path / "app", host(), *words, flags=["--save", "../saved"], files=files)
    assert result.out == RIGHT
    shutil.rmtree(tmp_path / "app")
    assert check((tmp_path / "saved").rename(tmp_path / "moved")) == (0, {"scale": None})


def test_a_program_that_failed_is_saved_with_its_log(tmp_path):
    off = NO_REPRODUCTION
    run(tmp_path, host(), "k.cl", flags=["--save", "saved"], files={"k.cl": MISPLACED_LOCAL}, variables=off)
    assert "outermost scope" in (tmp_path / "saved/programs/k/k.log").read_text()
    assert check(tmp_path / "saved") == (1, {"k": "local-variable-scope"})


def test_a_projects_own_file_is_not_overwritten(tmp_path):
    (tmp_path / ".github").mkdir()
    (tmp_path / ".github/cltriage.yml").write_text("answers: []\n")
    done = subprocess.run([CLTRIAGE, "run", "--save", tmp_path, "--", "echo"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert "would be overwritten" in done.stderr


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with server.serve(tmp_path_factory.mktemp("site"), TARGETS="none") as started:
        yield started


def send(folder, site, *flags, **arguments):
    """The run, and the parts of the report that the site now has."""
    flags, off = ["--send", site.url, *flags], NO_REPRODUCTION
    result = run(folder, host(), "k.cl", flags=flags, files={"k.cl": MISPLACED_LOCAL}, variables=off, **arguments)
    if not (link := re.search(r"/reports/\S+", result.err)):
        return result, None
    return result, site.http.get(f"/api/v1{link[0]}").json() | site.http.get(f"/api/v1{link[0]}/parts").json()


def test_a_report_is_shown_first_and_is_private_and_without_source(tmp_path, site):
    result, report = send(tmp_path, site, "--yes")
    assert (result.exit, report["private"], report["kernel"]) == (1, True, None)
    assert report["diagnosis"]["findings"][0]["family"] == "local-variable-scope"
    assert result.err.index(" ".join(report["text"].split())) < result.err.index("Sent as a private report")


def test_the_user_can_make_it_public_and_add_the_kernel(tmp_path, site):
    result, report = send(tmp_path, site, "--yes", "--public", "--with-kernel")
    assert (report["private"], report["kernel"]) == (False, MISPLACED_LOCAL)
    assert " ".join(MISPLACED_LOCAL.split()) in result.err


@pytest.mark.parametrize(("answer", "sent"), [(b"\n", False), (b"y\n", True)])
def test_nothing_is_sent_without_a_yes(tmp_path, site, answer, sent):
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    result, report = send(tmp_path, site, stdin=theirs)
    os.close(ours)
    os.close(theirs)
    assert (report is not None, "Nothing was sent" in result.err) == (sent, not sent)


def test_a_site_that_is_down_leaves_the_exit_status_alone(tmp_path):
    result = run(tmp_path, "true", flags=["--send", f"http://127.0.0.1:{server.free_port()}", "--yes"])
    assert (result.exit, "could not be sent" in result.err) == (0, True)
