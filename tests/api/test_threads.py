"""The main job on a real server: the five threads, their duplicates, and a kernel's reproduction."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import compilers, needs
from tests.support.api import API, editor, submit
from tests.support.server import eventually, serve

LOCAL_IN_IF = """\
kernel void unused(global int *out) { out[0] = 7; }

kernel void sum(global int *out) {
    if (out[0]) {
        __local int tile[4];
        tile[0] = 1;
        out[1] = tile[0];
    }
}
"""


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("site")) as server:
        yield server.http


def diagnosed(http, number):
    """A thread's diagnosis, which must be the same as JSON, as a bare file and as a report."""
    text = needs.thread(number)
    diagnosis = http.post(f"{API}/diagnose", json={"text": text}).json()
    assert http.post(f"{API}/reports", content=text.encode()).json()["diagnosis"] == diagnosis
    return diagnosis


def families(diagnosis):
    return [finding["family"] for finding in diagnosis["findings"]]


def reproduction(http, report):
    def finished():
        current = http.get(f"{API}/reports/{report['id']}").json()
        return current if current["reproduction"]["state"] in ("done", "failed") else None

    return eventually(finished, 240)


def test_thread_1_is_the_drivers_fault(http):
    diagnosis = diagnosed(http, 1)
    assert (families(diagnosis)[0], diagnosis["environment"]["driver"]) == ("llvm-bitcode-mismatch", "clover")
    assert diagnosis["findings"][0]["remedies"]
    assert len(diagnosis["platforms"]) == 2
    assert any("AMD" in note and "no device" in note for note in diagnosis["notes"])


def test_thread_2_is_one_finding(http):
    diagnosis = diagnosed(http, 2)
    assert families(diagnosis) == ["macro-collision"]
    assert diagnosis["findings"][0]["facts"]["macro"] == "dim"
    assert re.search(r"-D ?dim", diagnosis["environment"]["options"])


def test_thread_3_is_only_prose(http):
    found = [(finding["family"], finding["confidence"]) for finding in diagnosed(http, 3)["findings"]]
    assert found in ([], [("local-variable-scope", "low")])


def test_thread_4_asks_for_a_version_that_pocl_lacks(http):
    diagnosis = diagnosed(http, 4)
    assert (families(diagnosis)[0], diagnosis["environment"]["driver"]) == ("cl-std-unsupported", "pocl")
    assert diagnosis["findings"][0]["facts"]["version"] == "2.0"


def test_thread_5_is_on_the_host(http):
    diagnosis = diagnosed(http, 5)
    assert families(diagnosis)[0] == "cpp-bindings-missing"
    assert "api-version-mismatch" in families(diagnosis)[1:]
    assert {finding["stage"] for finding in diagnosis["findings"]} == {"host"}


def test_twenty_reports_at_once_are_one_issue_and_another_macro_is_another(http):
    def variant(number):
        text = re.sub(r":(\d+):(\d+):", lambda place: f":{int(place[1]) + number}:{place[2]}:", needs.thread(2))
        text = re.sub(r"KER\d+", f"KER{7919**4 * (number + 1)}", text)
        return text.replace("/usr/", f"/opt/build{number}/")

    texts = [variant(number) for number in range(20)]
    assert len(set(texts)) == 20
    with ThreadPoolExecutor(20) as pool:
        reports = list(pool.map(lambda text: submit(http, text, project="acme/at-once"), texts))
    (issue_id,) = {report["issue"]["id"] for report in reports}
    assert http.get(f"{API}/issues/{issue_id}").json()["report_count"] == 20
    other = submit(http, re.sub(r"\bdim\b", "ptr", texts[0]), project="acme/at-once")
    assert other["diagnosis"]["findings"][0]["facts"]["macro"] == "ptr"
    assert other["issue"]["id"] != issue_id


def test_a_kernel_alone_is_built_diagnosed_mended_and_reduced(http):
    compilers.toolchain("pocl")
    served = eventually(lambda: (found := http.get(f"{API}/targets").json())["items"] and found)
    assert "pocl" in {target["driver"] for target in served["items"]}
    report = http.post(f"{API}/reports", json={"kernel": LOCAL_IN_IF}).json()
    assert report["reproduction"]["state"] == "queued"
    assert http.post(f"{API}/reports/{report['id']}/reduce", headers=editor(report)).status_code == 202
    built = reproduction(http, report)
    assert (families(built["diagnosis"]), built["from_build"]) == (["local-variable-scope"], True)
    assert built["reproduction"]["fixes"][0]["proven_on"]
    assert 0 < len(built["reproduction"]["reduced"]) < len(LOCAL_IN_IF) / 2
    again = http.post(f"{API}/reports/{report['id']}/reproduce", headers=editor(report))
    assert (again.status_code, again.json()["state"]) == (202, "queued")
