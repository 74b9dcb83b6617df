"""Makes a GitHub App from a manifest: a page on loopback sends the browser to GitHub and takes its answer."""

from __future__ import annotations

import html
import json
import secrets
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, Queue
from threading import Thread
from urllib.parse import parse_qs, quote, urlsplit

from app.trackers.errors import TrackerError

_GITHUB_WAITS_SECONDS = 3600
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>cltriage</title><body style="font: 1.1rem/1.5 system-ui; max-width: 34rem; margin: 3rem auto; padding: 0 1rem">
<h1>Set up cltriage on GitHub</h1>{}</body></html>"""
_FORM = """<p>The App will read issues and files, and write comments and labels, in the repositories where you
install it. GitHub will send their events to <code style="overflow-wrap: anywhere">{hook}</code>.</p>
<form method="post" action="{action}"><input type="hidden" name="manifest" value="{manifest}">
<button style="font: inherit; padding: .5rem 1rem">Create the App on GitHub</button></form>"""


def manifest(name: str, public_url: str, redirect_url: str) -> dict[str, object]:
    """The least that the bot needs."""
    return {
        "name": name,
        "url": public_url,
        "description": "Diagnoses OpenCL failures in issues.",
        "hook_attributes": {"url": f"{public_url.rstrip('/')}/webhooks/github"},
        "redirect_url": redirect_url,
        "public": False,
        "default_permissions": {"issues": "write", "contents": "read", "metadata": "read"},
        "default_events": ["issues", "issue_comment"],
    }


class Handshake(ThreadingHTTPServer):
    """The local page. Its address holds a random state, so no other page or user can supply a code."""

    def __init__(self, port: int, site: str, organization: str | None, name: str, public_url: str) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.state = secrets.token_urlsafe(16)
        self.codes: Queue[str] = Queue()
        home = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{home}/?state={self.state}"
        owner = f"/organizations/{quote(organization, safe='')}" if organization else ""
        self.form = _FORM.format(
            hook=html.escape(f"{public_url.rstrip('/')}/webhooks/github"),
            action=html.escape(f"{site}{owner}/settings/apps/new?state={self.state}"),
            manifest=html.escape(json.dumps(manifest(name, public_url, f"{home}/done"))),
        )

    def wait_for_code(self) -> str:
        """Serve the page until GitHub sends the browser back, and return the code that it brings."""
        Thread(target=self.serve_forever, daemon=True).start()
        try:
            return self.codes.get(timeout=_GITHUB_WAITS_SECONDS)
        except Empty:
            raise TrackerError("No App was made within an hour. Run the command again.") from None
        finally:
            self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Handshake

    def do_GET(self) -> None:
        query = {name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()}
        if not secrets.compare_digest(query.get("state", "").encode(), self.server.state.encode()):
            self._send(403, "<p>Open the address that the command printed, whole.</p>")
        elif "code" in query:
            self._send(200, "<p>GitHub has made the App. Go back to the terminal for the last steps.</p>")
            self.server.codes.put(query["code"])
        else:
            self._send(200, self.server.form)

    def _send(self, status: int, content: str) -> None:
        body = _PAGE.format(content).encode()
        self.send_response(status)
        self.send_header("content-type", "text/html; charset=utf-8")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing: the request line holds the code."""
