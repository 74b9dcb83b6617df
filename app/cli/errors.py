"""How a subcommand gives up."""


class CommandError(Exception):
    """The command cannot go on. Its message is printed without a traceback, and the exit status is 2."""
