"""A running site with the bot on, logs to send it, and ways to read a comment as a tracker would."""

import re

from markdown_it import MarkdownIt

from tests.support.server import bearer, eventually

QUICK = {"BOT_RETRY_SECONDS": 0.05, "BOT_WRITE_SECONDS": 0, "PUBLIC_URL": "https://triage.example.org"}
BARE = "Running the solver gives:\n\n```\nclBuildProgram failed with error -11 (CL_BUILD_PROGRAM_FAILURE)\n```\n"
FEATURE_REQUEST = "It would be nice to choose the OpenCL device on the command line, as with `--device 1`."
CUDA_ERROR = """Building with nvcc fails:
```
src/reduce.cu(41): error: identifier "blockSum" is undefined
1 error detected in the compilation of "src/reduce.cu".
CUDA error: an illegal memory access was encountered (700)
```"""
HOSTILE = "`` @octocat #1 acme/other#2 GH-3 <img src=x onerror=alert(1)> {noformat} [~admin] !1 ``` /close"


def log(name="TILE_SIZE", folder="/tmp"):
    """A failed build. Each name is another bug."""
    return (
        f"{folder}/OCL1234T5.cl:12:20: error: use of undeclared identifier '{name}'\n"
        f"    float tile[{name}];\n"
        "               ^\n"
        "1 error generated.\n"
        "clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE (-11)\n"
    )


def post(name="TILE_SIZE", folder="/tmp"):
    """That log, as someone reports it."""
    return f"The solver stops at start-up.\r\n\r\n```\r\n{log(name, folder)}```\r\n"


class Site:
    """Sends deliveries to a site and looks into it as a maintainer."""

    def __init__(self, http, token):
        self.http, self.auth = http, bearer(token)

    def deliver(self, delivery):
        """Send a delivery without waiting for the work. Returns what the site says of it."""
        reply = self.http.post(**(delivery if isinstance(delivery, dict) else delivery.request()))
        assert reply.status_code == 200, reply.text
        return reply.json()["detail"]

    def send(self, *deliveries):
        """Send deliveries, and wait until the bot has nothing left that it will try by itself."""
        for delivery in deliveries:
            self.deliver(delivery)
        self.settle()

    def settle(self):
        eventually(lambda: not any(item["state"] in ("waiting", "retrying") for item in self.deliveries()))

    def deliveries(self, issue=None):
        items = self.get("/deliveries")["items"]
        place = issue and (issue.repository.name, issue.number)
        return [item for item in items if not issue or (item["repository"], item["number"]) == place]

    def retry(self, delivery):
        assert self.http.post(f"/api/v1/deliveries/{delivery['id']}/retry", headers=self.auth).status_code == 202
        self.settle()

    def report(self, issue):
        """The one report of an issue on a tracker, or None."""
        found = self.get("/reports", url=issue.url)["items"]
        assert len(found) <= 1
        return found[0] if found else None

    def get(self, path, **query):
        return self.http.get(f"/api/v1{path}", params=query, headers=self.auth).raise_for_status().json()


class Rendered:
    """Markdown as a CommonMark parser sees it. Trackers look for mentions and references only in `prose`."""

    def __init__(self, markdown):
        self.prose, self.code, self.links, self.html, self.kinds = "", [], [], [], set()
        for block in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown):
            in_link = False
            for token in [block, *(block.children or ())]:
                self.kinds.add(token.type.removesuffix("_open").removesuffix("_close"))
                in_link = token.type == "link_open" or (in_link and token.type != "link_close")
                if token.type == "link_open":
                    self.links.append(token.attrs["href"])
                elif token.type in ("fence", "code_block", "code_inline"):
                    self.code.append(token.content)
                    self.prose += " "
                elif token.type in ("html_block", "html_inline"):
                    self.html += re.findall(r"<[^>]*>", token.content)
                elif token.type == "text" and not in_link:
                    self.prose += token.content
            self.prose += "\n"


def assert_harmless(markdown, links=()):
    """Nothing in this comment notifies, refers, embeds or commands, and it links only where expected."""
    seen = Rendered(markdown)
    assert not re.search(r"[@#<>$%&~`]|!\w|://|(?i:\bwww\.|\bgh-\d|\b[0-9a-f]{7,}\b)|:\w+:", seen.prose), seen.prose
    assert not re.search(r"(?m)^/\w+(\s|$)", markdown) and "\r" not in markdown and "\x1b" not in markdown
    assert all(re.fullmatch(r"</?(details|summary|sub)>|<!-- cltriage[\w=, -]* -->", tag) for tag in seen.html), (
        seen.html
    )
    assert all(link.startswith(tuple(links)) for link in seen.links), seen.links
    plain = {"paragraph", "inline", "text", "strong", "link", "fence", "code_inline", "bullet_list", "list_item"}
    assert seen.kinds <= plain | {"html_block", "html_inline"}, seen.kinds
