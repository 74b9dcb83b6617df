"""Uses a site as reporters, maintainers and the bot do, so that its database holds a little of everything."""

from app.services import tokens
from app.services.access import Caller
from tests.release.samples import HEADERS, KERNEL, KERNEL_WITH_HEADER, LOGS, USES_GAIN, undeclared
from tests.support.bot import QUICK, Site, post
from tests.support.fake_github import FakeGitHub
from tests.support.server import bearer, client, client_of, eventually, token

RETRIED = {"json": {"text": undeclared("HALO")}, "headers": {"Idempotency-Key": "nightly-41"}}
EXTERNAL_URL = "https://bugs.example.org/show_bug.cgi?id=7"


class User:
    """Calls the API, and takes nothing but success."""

    def __init__(self, http, secret=None):
        self.http, self.headers = http, bearer(secret) if secret else {}

    def __call__(self, method, path, **body):
        reply = self.http.request(method, f"/api/v1{path}", json=body or None, headers=self.headers)
        assert reply.is_success, f"{method} {path}: {reply.text}"
        return reply.json() if reply.content else None

    def submit(self, text=None, **fields):
        return self.built(self("POST", "/reports", text=text, **fields))

    def built(self, report):
        """Wait until nothing is being built for a report."""
        path = f"/reports/{report['id']}"
        eventually(lambda: (self("GET", path)["reproduction"] or {"state": "done"})["state"] == "done")
        return report


def fill(folder):
    """Fill the database in `folder`. Returns its secrets, and the reports that tests ask for by name."""
    with FakeGitHub() as github, client(folder, **github.settings, **QUICK, TARGETS="pocl-3.0") as http:
        keys = {name: token(http.ctx, role, name) for name, role in _TOKENS.items()}
        tokens.revoke(http.ctx, Caller.operator(), "revoked")
        keys["session"] = tokens.open_session(http.ctx, keys["maintainer"])
        reports = _report(User(http), User(http, keys["script"]))
        reports["retried"] = User(http).built(http.post("/api/v1/reports", **RETRIED).json())
        _curate(User(http), User(http, keys["maintainer"]), reports)
        reports["tracked"] = User(http).built(_track(Site(http, keys["maintainer"]), github))
        idle = client_of(http.ctx)
    # The service has stopped, so this one stays in the queue.
    reports["queued"] = User(idle)("POST", "/reports", kernel=KERNEL.replace("half", "local"))
    idle.ctx.close()
    kept = ("id", "edit_token")
    return {"keys": keys, "reports": {name: {key: found.get(key) for key in kept} for name, found in reports.items()}}


_TOKENS = {"maintainer": "maintain", "script": "submit", "revoked": "maintain"}


def _report(anyone, script):
    reports = {name: anyone.submit(log) for name, log in LOGS.items()}
    reports["again"] = anyone.submit(f"Größe 网格 ✓\n{LOGS['undeclared']}", title='It\'s "back" again')
    reports["private"] = anyone.submit(undeclared("UNRELEASED_SCHEME"), private=True, project="acme/secret")
    reports["external"] = script.submit(undeclared("BLOCK_ROWS"), url=EXTERNAL_URL, project="acme/solver")
    reports["kernel"] = anyone.submit(kernel=KERNEL)
    reports["headers"] = anyone.submit(kernel=KERNEL_WITH_HEADER, headers=HEADERS, options="-DROUNDS=2")
    # A kernel that was saved with a byte order mark, and then revised after its log.
    revised = reports["revised"] = script.submit(undeclared("GAIN"), kernel="\ufeff" + USES_GAIN)
    script.built(script("PATCH", f"/reports/{revised['id']}", options="-DGAIN=2"))
    return reports


def _curate(anyone, maintainer, reports):
    def issue(name):
        return f"/issues/{reports[name]['issue']['id']}"

    maintainer("POST", f"/reports/{reports['kernel']['id']}/reduce")
    maintainer.built(reports["kernel"])
    maintainer("PUT", f"{issue('undeclared')}/title", title="Tiles have no width")
    maintainer("PUT", f"{issue('undeclared')}/upstream", url="https://bugs.example.org/show_bug.cgi?id=9")
    remedy = maintainer("POST", f"{issue('undeclared')}/remedies", title="Name the width", command="solver --tile 8")
    anyone("POST", f"/reports/{reports['undeclared']['id']}/remedies/{remedy['key']}/worked")
    anyone("POST", f"/reports/{reports['overload']['id']}/disputes", note="It builds on the other machine.")
    maintainer("POST", f"{issue('include')}/resolve", note="The header is shipped now.", fixed_in="2.4")
    maintainer("POST", f"{issue('work-group')}/ignore", note="A user's own setting.")
    maintainer("PUT", f"{issue('redefinition')}/family", family="macro-collision")
    maintainer("POST", f"{issue('link')}/merge", into=reports["header"]["issue"]["id"])
    reports["split"] = anyone.submit(LOGS["fp64"])
    maintainer("POST", f"{issue('fp64')}/split", reports=[reports["split"]["id"]])
    maintainer("PUT", f"/reports/{reports['option']['id']}/driver", driver="pocl")
    reports["healthy"] = anyone.submit("Rendering finished in 12 seconds.")
    maintainer("POST", "/review/dismissals", reports=[reports["healthy"]["id"]])
    reports["vague"] = anyone.submit("Nothing is drawn.")
    maintainer("PUT", f"/reports/{reports['vague']['id']}/family", family="no-device")


def _track(site, github):
    """An issue that the bot has answered, and one whose answer the tracker refused."""
    repository = github.repository()
    answered, refused = repository.open(post("GRID_STEP")), repository.open(post("GRID_EDGE"))
    site.send(answered.opened)
    github.fail("POST", "/issues/2/comments", 422, times=100)
    site.send(refused.opened)
    return site.report(answered)
