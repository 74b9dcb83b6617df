"""The routes of corrections, dismissals and feedback."""

from tests.release.filling import User
from tests.support.api import build_log
from tests.support.pastes import HEALTHY, NO_PLATFORM
from tests.support.server import client_of, token


def test_corrections_dismissals_and_their_undoing(ctx):
    http = client_of(ctx)
    anyone, maintainer = User(http), User(http, token(ctx))
    lone = anyone("POST", "/reports", text=HEALTHY)
    path = f"/reports/{lone['id']}"
    assert lone["corrected_diagnosis"] is None
    anyone("POST", f"{path}/disputes", note="It did fail.")
    [dispute] = maintainer("GET", "/review")["disputed"][0]["latest"]
    dismissal = maintainer("POST", "/review/dismissals", disputes=[dispute["id"]], reports=[lone["id"]])
    queue = maintainer("GET", "/review")
    assert (dismissal["count"], queue["disputed"], queue["dismissed"][0]["id"]) == (2, [], dismissal["id"])
    maintainer("DELETE", f"/review/dismissals/{dismissal['id']}")
    assert [each["id"] for each in maintainer("GET", "/review/reports")["items"]] == [lone["id"]]

    issue = maintainer("PUT", f"{path}/family", family="no-platform")
    maintainer("PUT", f"{path}/driver", driver="pocl")
    for reply in (anyone("GET", path), anyone("GET", f"/issues/{issue['id']}")):
        corrected = reply["corrected_diagnosis"]
        assert reply["diagnosis"] == lone["diagnosis"]
        assert (corrected["findings"][0]["family"], corrected["environment"]["driver"]) == ("no-platform", "pocl")


def test_a_reply_says_what_a_vote_or_a_merge_did(ctx):
    http = client_of(ctx)
    anyone, maintainer = User(http), User(http, token(ctx))
    report, other = (anyone("POST", "/reports", text=text, project="a/b") for text in (NO_PLATFORM, build_log()))
    worked = f"/reports/{report['id']}/remedies/{report['remedies'][0]['key']}/worked"
    votes = [anyone("POST", worked) for _ in range(2)]
    assert [(vote["effect"], vote["worked"]) for vote in votes] == [("counted", 1), ("repeated", 1)]
    issue = f"/issues/{report['issue']['id']}"
    assert maintainer("POST", f"{issue}/resolve", fixed_in="6.0", fixed_in_name="PoCL")["fixed_in_name"] == "pocl"
    merged = maintainer("POST", f"{issue}/merge", into=other["issue"]["id"])
    assert merged["id"] == other["issue"]["id"] and "PoCL 6.0" in merged["warning"]
    assert anyone("GET", "/issues?project=A/B")["items"][0]["project_report_count"] == 2
