"""`cltriage check`: builds the programs of a project's file on this machine's compilers. No server, no database."""

from app.cli.check.command import add_arguments, run

__all__ = ["add_arguments", "run"]
