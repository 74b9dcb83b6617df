"""The database, backup and export of every released version open whole on today's code."""

import json

import pytest

from app.cli import main
from app.store import lines, search
from tests.release import filling, released
from tests.release.samples import undeclared
from tests.support import compilers
from tests.support.server import bearer, client_of

FORMS = [(form, kind) for form in ("database", "backup", "export") for kind in ("sqlite", "postgresql")]
pytestmark = pytest.mark.parametrize("version", released.VERSIONS)


@pytest.fixture
def site(version):
    return json.loads(released.content(version, "site.json"))


@pytest.fixture
def load(version, request, tmp_path, monkeypatch, make_ctx):
    """Call with a form and a kind of database, for a client of a site that holds the released data."""

    def unpack(name):
        (tmp_path / name).write_bytes(released.content(version, name))
        return tmp_path / name

    def load(form, kind):
        url = f"sqlite:///{tmp_path}/sqlite.db" if form == "database" else f"sqlite:///{tmp_path}/new.db"
        if kind == "postgresql":
            url = request.getfixturevalue("postgres").create_database()
        monkeypatch.setenv("CLTRIAGE_DATABASE_URL", url)
        if form == "backup":
            assert main(["restore", str(unpack("sqlite.db"))]) == 0
        elif form == "export":
            assert main(["import", str(unpack("export.jsonl"))]) == 0
        elif kind == "sqlite":
            unpack("sqlite.db")
        else:
            with pytest.importorskip("psycopg").connect(url) as connection:
                connection.execute(released.content(version, "postgresql.sql"))
        return client_of(make_ctx(database_url=url, rate_limit="off", targets="pocl-3.0"))

    return load


def lost(old, new, place):
    """The places where `new` lacks what `old` held. It may hold more fields, and more items."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            yield from lost(value, new.get(key, "(absent)"), f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for index, item in enumerate(old):
            attempts = [list(lost(item, candidate, f"{place}[{index}]")) for candidate in new]
            yield from min(attempts, key=len, default=[f"{place}[{index}] is gone"])
    elif old != new:
        yield f"{place} was {old!r} and is {new!r}"


@pytest.mark.parametrize(("form", "kind"), FORMS)
def test_all_that_was_stored_is_there_and_the_site_goes_on(load, site, form, kind):
    http = load(form, kind)
    maintainer = filling.User(http, site["keys"]["maintainer"])
    assert [loss for path, old in site["replies"].items() for loss in lost(old, maintainer("GET", path), path)] == []
    check_secrets(http, site)
    check_privacy(http, site)
    check_search(http, site)
    check_new_reports(maintainer, site)
    if form != "export":  # An export leaves out sessions and the bot's queue.
        assert [item["state"] for item in maintainer("GET", "/deliveries")["items"]] == ["failed"]


def stored(site, name):
    return site["replies"][f"/reports/{site['reports'][name]['id']}"]


def check_secrets(http, site):
    assert http.get("/api/v1/review", headers=bearer(site["keys"]["revoked"])).status_code == 401
    assert http.get("/api/v1/review", headers=bearer(site["keys"]["script"])).status_code == 403
    own = filling.User(http, site["keys"]["script"])("GET", f"/reports?url={filling.EXTERNAL_URL}")["items"]
    assert [report["id"] for report in own] == [site["reports"]["external"]["id"]]
    report = site["reports"]["option"]
    change = {"json": {"title": "Still mine"}, "headers": {"X-Edit-Token": report["edit_token"]}}
    assert http.patch(f"/api/v1/reports/{report['id']}", **change).json()["title"] == "Still mine"


def check_privacy(http, site):
    assert http.get(f"/api/v1/issues/{stored(site, 'private')['issue']['id']}").status_code == 404
    assert http.get("/api/v1/issues?q=UNRELEASED_SCHEME").json()["items"] == []
    found = http.get("/api/v1/issues?q=TILE_WIDTH").json()["items"]
    assert [issue["title"] for issue in found] == ["Tiles have no width"]


def check_search(http, site):
    """A stored report's deciding line is in the index of lines, and finds its issue."""
    line = stored(site, "link")["diagnosis"]["findings"][0]["evidence"][0]["text"]
    with http.ctx.database.read() as connection:
        assert search.stored_line(line) in lines.of_issue(connection, stored(site, "link")["issue"]["id"])
    found = http.get("/api/v1/issues", params={"q": line}).json()["items"]
    assert stored(site, "link")["issue"]["id"] in [issue["id"] for issue in found]


def check_new_reports(user, site):
    """A known bug joins its issue, through a merge too, and a new one gets a number of its own."""
    for name in ("undeclared", "link"):
        text = site["replies"][f"/reports/{site['reports'][name]['id']}/parts"]["text"]
        issue, before = user("POST", "/reports", text=text)["issue"], stored(site, name)["issue"]
        assert (issue["id"], issue["report_count"]) == (before["id"], before["report_count"] + 1)
    taken = [issue["id"] for issue in site["replies"]["/issues?state=all&limit=100"]["items"]]
    assert user("POST", "/reports", text=undeclared("NEVER_SEEN"))["issue"]["id"] not in taken


def test_every_stored_report_and_issue_has_its_page(load, site):
    http = load("database", "sqlite")
    pages = [reply["url"] for reply in site["replies"].values() if "url" in reply and not reply["private"]]
    assert pages and dict.fromkeys(pages, 200) == {page: http.get(page).status_code for page in pages}


def test_a_retry_from_before_the_upgrade_makes_no_second_report(load, site):
    assert (
        load("database", "sqlite").post("/api/v1/reports", **filling.RETRIED).json()["id"]
        == stored(site, "retried")["id"]
    )


def test_a_reproduction_that_was_queued_is_done_after_the_upgrade(load, site):
    compilers.toolchain("pocl-3.0")
    assert stored(site, "queued")["reproduction"]["state"] == "queued"
    with load("database", "sqlite") as http:
        user = filling.User(http)
        builds = user("GET", f"/reports/{user.built(stored(site, 'queued'))['id']}")["reproduction"]["builds"]
    assert [build["family"] for build in builds] == ["reserved-identifier"]


def test_a_loss_would_be_seen(site):
    old = stored(site, "kernel")
    assert not list(lost(old, old | {"added": 1}, ""))
    assert list(lost(old, old | {"reproduction": old["reproduction"] | {"fixes": []}}, ""))
    assert list(lost(old, {key: value for key, value in old.items() if key != "title"}, ""))
