"""The `cltriage` command. Each subcommand is a module with `add_arguments(parser)` and `run(args) -> int`.

Only the chosen subcommand's module is imported, so `diagnose` starts without the store or the web.
"""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from app import __version__
from app.cli.errors import CommandError
from app.settings import SettingsError

COMMANDS = {
    "diagnose": "find the cause and the fix in a build log or a clinfo dump",
    "machine": "examine this machine's OpenCL, and name what is wrong with it",
    "run": "run a program, explain its OpenCL failure, and put a proven fix in",
    "reproduce": "build a kernel on this machine's compilers and prove fixes",
    "check": "build a project's programs on this machine's compilers, as a gate for its changes",
    "targets": "list this machine's compilers",
    "serve": "run the site, the API and the embedded worker",
    "worker": "take reproduction jobs from a broker",
    "doctor": "check the database, the sandbox, the targets, the broker and the trackers",
    "token": "create, list and revoke access tokens",
    "import": "load a folder of logs, JSON Lines or an export",
    "export": "write every report, issue and decision as JSON Lines",
    "regroup": "diagnose and group stored reports again with today's rules",
    "backup": "copy the database while the service runs",
    "restore": "fill an empty database from a backup",
    "github": "set up the GitHub App, import past issues or run as an Action",
}
_MODULES = {"import": "import_", "worker": "worker_"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(_printable(message))


def _printable(message: str) -> str:
    """An error may quote an argument or a file's name. The filter is imported late, so that `--help` stays quick."""
    from app.classifiers.text.printable import printable

    return printable(message, "?")


def build_parser(commands: Sequence[str] = tuple(COMMANDS)) -> argparse.ArgumentParser:
    """The parser, with the arguments of `commands` filled in."""
    parser = _Parser(prog="cltriage", description="Triage for OpenCL failures.")
    parser.add_argument("--version", action="version", version=f"cltriage {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        if name in commands:
            module = importlib.import_module(f"app.cli.{_MODULES.get(name, name)}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return parser


def _joined_options(argv: Sequence[str]) -> list[str]:
    """Build options begin with a dash, so argparse would take those after `--options` for a flag of its own."""
    joined: list[str] = []
    for word in argv:
        if argv[0] != "run" and joined[-1:] == ["--options"] and not word.startswith("--"):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    args = build_parser(argv[:1]).parse_args(_joined_options(argv))
    try:
        status: int = args.run(args)
        sys.stdout.flush()
    except (CommandError, SettingsError) as error:
        print(_printable(f"cltriage {args.command}: {error}"), file=sys.stderr)
        return 2
    except BrokenPipeError:
        # The reader left, as `| head` does. Without this, Python fails again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    return status
