"""`cltriage github setup`: make the App from a manifest, and keep what GitHub hands out only once."""

import argparse
import os
import shlex
from contextlib import closing
from pathlib import Path
from typing import Any, TextIO

from app.cli.errors import CommandError
from app.settings import from_env
from app.trackers.github.hosts import web_url
from app.trackers.github.manifest import Handshake
from app.trackers.github.tracker import GitHub
from app.trackers.settings import TrackerSettings, is_web_address


def run(args: argparse.Namespace) -> int:
    """Send the browser to GitHub, wait for it to come back, and write the settings."""
    settings = from_env(TrackerSettings)
    url = (args.url or os.environ.get("CLTRIAGE_PUBLIC_URL", "")).strip().rstrip("/")
    if not is_web_address(url):
        raise CommandError("Give --url, the address at which GitHub reaches this service: https://triage.example.org")
    # Made first: GitHub shows the key once, so there must already be a place for it.
    with _create(args.output) as file:
        try:
            app = _make_app(args, settings, url)
        except BaseException:
            args.output.unlink()
            raise
        file.writelines(
            f"CLTRIAGE_{name}={shlex.quote(value)}\n" for name, value in _values(app, settings, url).items()
        )
    print(
        f"The App is made, and its settings are in {args.output}. Keep that file secret.\n\n"
        f"1. Install it on your repositories: {app['html_url']}/installations/new\n"
        f"2. Start the service with those settings:\n"
        f"   set -a; . {shlex.quote(str(args.output.resolve()))}; set +a; cltriage serve"
    )
    return 0


def _create(path: Path) -> TextIO:
    try:
        return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8")
    except FileExistsError:
        raise CommandError(f"{path} exists and may hold an App's only key. Name another file with --output.") from None
    except OSError as error:
        raise CommandError(f"{path} cannot be written: {error.strerror}.") from None


def _make_app(args: argparse.Namespace, settings: TrackerSettings, url: str) -> Any:
    name = args.name or (f"cltriage-{args.org}"[:34] if args.org else "cltriage")
    try:
        handshake = Handshake(args.port, web_url(settings.github_api_url), args.org, name, url)
    except OSError as error:
        raise CommandError(f"Cannot listen on port {args.port}: {error.strerror}.") from None
    with handshake:
        print(f"Open this page in a browser on this machine:\n\n  {handshake.url}\n", flush=True)
        code = handshake.wait_for_code()
    with closing(GitHub(settings)) as github:
        return github.api.convert_manifest(code)


def _values(app: Any, settings: TrackerSettings, url: str) -> dict[str, str]:
    return {
        "PUBLIC_URL": url,
        "GITHUB_API_URL": settings.github_api_url,
        "GITHUB_REPOS": f"{app['owner'].get('login') or app['owner']['slug']}/*",
        "GITHUB_WEBHOOK_SECRET": app["webhook_secret"] or "",
        "GITHUB_APP_ID": str(app["id"]),
        "GITHUB_APP_KEY": app["pem"].replace("\r", "").replace("\n", "\\n"),
    }
