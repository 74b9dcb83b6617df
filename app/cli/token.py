"""`cltriage token`: create, list and revoke access tokens."""

import argparse
import json
import sys
from dataclasses import asdict

from app.cli.errors import CommandError
from app.services import tokens
from app.services.access import Caller
from app.services.context import Context, open_context
from app.services.errors import ServiceError, Unavailable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the three actions."""
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    create = actions.add_parser("create", help="make a token and print it, once")
    create.add_argument("name", help="who or what will use it; an issue's history shows this name")
    create.add_argument("--role", type=str.lower, choices=tokens.ROLES, default="submit", help="default: submit")
    listing = actions.add_parser("list", help="list the tokens, without their secrets")
    listing.add_argument("--json", action="store_true", help="print JSON")
    revoke = actions.add_parser("revoke", help="end a token and sign its browsers out")
    revoke.add_argument("name", help="the token's name or id")


def run(args: argparse.Namespace) -> int:
    """Do one action."""
    try:
        with open_context() as ctx:
            {"create": _create, "list": _list, "revoke": _revoke}[args.action](ctx, args)
    except (ServiceError, Unavailable) as error:
        raise CommandError(str(error)) from None
    return 0


def _create(ctx: Context, args: argparse.Namespace) -> None:
    """Only the secret goes to standard output, so that `$(...)` captures it."""
    token = tokens.create(ctx, Caller.operator(), args.name, args.role)
    print(f"Token {token.name!r} may {token.role}, in {ctx.database.location}. It is shown only now:", file=sys.stderr)
    print(token.secret, flush=True)
    if token.role == "maintain":
        print(f"Paste it on the site's sign-in page, {ctx.settings.link('/login')}", file=sys.stderr)


def _list(ctx: Context, args: argparse.Namespace) -> None:
    found = tokens.list_tokens(ctx, Caller.operator())
    if args.json:
        listed = [{name: value for name, value in asdict(token).items() if name != "secret"} for token in found]
        print(json.dumps(listed, indent=2, default=lambda time: time.isoformat()))
    elif not found:
        print("There are no tokens. Make one with: cltriage token create NAME --role maintain")
    else:
        print(f"{'ID':12}  {'ROLE':8}  {'CREATED':10}  {'REVOKED':10}  NAME")
        for token in found:
            revoked = f"{token.revoked_at:%Y-%m-%d}" if token.revoked_at else "-"
            print(f"{token.id:12}  {token.role:8}  {token.created_at:%Y-%m-%d}  {revoked:10}  {token.name}")


def _revoke(ctx: Context, args: argparse.Namespace) -> None:
    print(f"Revoked {tokens.revoke(ctx, Caller.operator(), args.name).name!r}.")
