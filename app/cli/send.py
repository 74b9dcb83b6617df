"""Sends what `run` or `machine` collected to a site: shown first, and private unless the user says otherwise."""

import argparse
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from app.cli.errors import CommandError
from app.cli.terminal import Page
from app.settings import from_env

_SECONDS = 60


@dataclass(frozen=True, slots=True)
class SendSettings:
    """The sender's settings."""

    token: str | None = None
    """The access token that a closed site asks for."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments that both commands have."""
    parser.add_argument("--send", metavar="URL", help="show the report, then send it to the site at this address")
    parser.add_argument("--public", action="store_true", help="with --send: let everyone find the report")
    parser.add_argument("--yes", action="store_true", help="with --send: do not ask before sending")


def check(args: argparse.Namespace) -> None:
    """Refuse a mistake in those arguments before any work is done."""
    if not args.send:
        if args.public or args.yes:
            raise CommandError("--public and --yes go with --send URL.")
        return
    try:
        address = urlsplit(args.send)
    except ValueError:
        address = urlsplit("")
    if address.scheme not in ("http", "https") or not address.hostname:
        raise CommandError(f"--send takes a site's address, such as https://triage.example.org, not {args.send!r}.")
    if not args.yes and not (sys.stdin and sys.stdin.isatty()):
        raise CommandError("--send asks before it sends, and there is no terminal to ask on. Add --yes.")


def offer(args: argparse.Namespace, text: str, parts: Mapping[str, object] | None = None) -> None:
    """Show a report on standard error, ask, and send it. `parts` are its kernel, options and headers, if any.

    Raises CommandError if the site does not take it.
    """
    if not args.send:
        return
    visibility = "public" if args.public else "private"
    page = Page(sys.stderr)
    _show(page, {"text": text, **(parts or {})})
    page.line()
    page.prose(f"All of the above, and nothing else, would go to {args.send} as a {visibility} report.", bold=True)
    print("\n".join(page.lines), file=sys.stderr)
    if not args.yes:
        print("Send it? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            print("Nothing was sent.", file=sys.stderr)
            return
    url, edit_token = _post(args.send, {"text": text, **(parts or {}), "private": not args.public})
    page = Page(sys.stderr)
    page.line(f"Sent as a {visibility} report: {url}", bold=True)
    page.line(f"To change or delete it, keep its edit token: {edit_token}")
    print("\n".join(page.lines), file=sys.stderr)


def _show(page: Page, parts: Mapping[str, object]) -> None:
    for name, part in parts.items():
        if isinstance(part, Mapping):
            _show(page, part)
        elif part:
            page.heading(f"--- {name} ---")
            for line in str(part).splitlines():
                page.line(line)


def _post(site: str, report: Mapping[str, object]) -> tuple[str, str]:
    """The new report's address and edit token. A redirect is not followed: the user agreed to this site only."""
    import httpx  # It takes longer to import than a diagnosis takes, and most runs send nothing.

    token = from_env(SendSettings).token
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        reply = httpx.post(f"{site.rstrip('/')}/api/v1/reports", json=report, headers=headers, timeout=_SECONDS)
        answer = reply.json()
        if reply.status_code == httpx.codes.CREATED:
            return str(answer["url"]), str(answer["edit_token"])
        raise CommandError(f"{site} refused the report ({reply.status_code}): {str(answer['detail'])[:300]!r}")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise CommandError(f"the report could not be sent to {site}: {error}") from None
    except (ValueError, KeyError, TypeError):
        raise CommandError(f"{site} did not answer as a cltriage site does, so the report was not stored.") from None
