"""`cltriage serve`: the site, the API and the embedded worker in one process."""

import argparse

from app.cli.errors import CommandError
from app.server import create_app, listen, logs
from app.services import first_token
from app.services.context import open_context


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="address to listen on; 0.0.0.0 for all (default: %(default)s)"
    )
    parser.add_argument("--port", type=_port, default=8000, help="port; 0 picks a free one (default: %(default)s)")


def run(args: argparse.Namespace) -> int:
    logs.configure()
    try:
        with listen.bind(args.host, args.port) as listener, open_context() as ctx:
            greeting = f"cltriage is listening on {listen.url_of(listener)}"
            if command := first_token.command(ctx):
                greeting += f"\nTo sign in as its first maintainer, make a token in another terminal:\n  {command}"
            listen.serve(create_app(ctx), listener, on_ready=lambda: print(greeting, flush=True))
    except listen.ListenError as error:
        raise CommandError(str(error)) from None
    return 0


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 65535, not {text!r}")
    return int(text)
