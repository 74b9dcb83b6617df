"""What is stored of a report's options, address and printed source."""

import pytest

from tests.support.api import API, build_log, editor, submit
from tests.support.pastes import KERNEL

OPTIONS = "-DNUM_PASS=2 -D MAX_PASSWORD=32 -I/home/ana/include"
TOKEN = "ghp_" + "aB3dE6gH9" * 4


def parts(http, report):
    return http.get(f"{API}/reports/{report['id']}/parts").json()


def test_options_are_kept_as_given_and_the_diagnosis_shows_no_name(http):
    report = submit(http, kernel=KERNEL, options=OPTIONS)
    assert (parts(http, report)["options"], report["private"]) == (OPTIONS, False)
    assert report["diagnosis"]["environment"]["options"] == OPTIONS.replace("ana", "user")


@pytest.mark.parametrize("options", ["-DPASSWORD=hunter2", f"-DX={TOKEN}"])
def test_a_secret_in_the_options_makes_the_report_private(http, options):
    report = submit(http, options=options)
    assert report["private"] and "options" in report["notice"]
    assert parts(http, report)["options"] == options
    public = submit(http)
    assert http.patch(f"{API}/reports/{public['id']}", json={"options": options}, headers=editor(public)).json()[
        "private"
    ]


def test_options_and_source_in_a_log_are_stored_whole(http):
    text = (
        f"Build options: -DNUM_PASS=2 -D MAX_PASSWORD=32\n  for (int pass=0; pass<NUM_PASS; pass++) {{\n{build_log()}"
    )
    assert parts(http, submit(http, text))["text"] == text


def test_an_address_is_stored_without_its_token_and_e_mail_address(http):
    report = submit(http, url=f"https://ci.test/{TOKEN}/ana@mail.com/log")
    assert report["source_url"] == "https://ci.test/[redacted]/user@example.org/log"
