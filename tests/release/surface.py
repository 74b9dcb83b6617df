"""What users build on, as sets of sentences. A later version may add to a set, but for what it `requires`."""

import argparse
import dataclasses
import inspect

import app.classifiers
from app.classifiers import model
from app.cli import build_parser
from app.cli.send import SendSettings
from app.http.settings import HttpSettings
from app.server.logs import LogSettings
from app.services.reproductions.settings import QueueSettings
from app.services.settings import Settings
from app.settings import variables
from app.trackers.settings import TrackerSettings
from worker.settings import WorkerSettings

SETTINGS = (Settings, HttpSettings, LogSettings, QueueSettings, WorkerSettings, TrackerSettings, SendSettings)
FUNCTIONS = ("diagnose", "decode", "load_catalog")
RECORDS = ("Diagnosis", "Finding", "Evidence", "Remedy", "Environment", "Platform", "Device")


def commands(parser=None):
    """Each command's full name, with its arguments but for `--help` and its subcommands."""
    parser = parser or build_parser()
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    yield parser.prog, [action for action in parser._actions if action not in groups and action.dest != "help"]
    for group in groups:
        for inner in group.choices.values():
            yield from commands(inner)


def command_line(parser=None):
    for command, actions in commands(parser):
        yield f"{command}: exists"
        positional = [action for action in actions if not action.option_strings]
        for action in actions:
            for name in action.option_strings or [f"argument {positional.index(action) + 1}"]:
                yield from _argument(command, name, action)


def _argument(command, name, action):
    counts = {None: ["one value"], 0: ["no value"], "?": ["one value"]}.get(action.nargs, ["one value", "several"])
    yield from (f"{command}: {name} takes {count}" for count in counts)
    yield from (f"{command}: {name} accepts {choice}" for choice in action.choices or ())
    if isinstance(action, argparse._AppendAction):
        yield f"{command}: {name} may be repeated"
    if isinstance(action.default, str | int) and action.nargs != 0:
        yield f"{command}: {name} is {action.default} by default"
    if action.required and action.nargs != "*":
        yield f"{command}: requires {name}"


def python():
    for name in FUNCTIONS:
        yield from signature(name, getattr(app.classifiers, name))
    for name in RECORDS:
        for field in dataclasses.fields(getattr(model, name)):
            yield f"{name}: has {field.name}"
    for name in ("to_dict", "from_dict"):
        yield from signature(f"Diagnosis.{name}", getattr(app.classifiers.Diagnosis, name))
    yield from (f"InputError: is a {base.__name__}" for base in app.classifiers.InputError.__mro__[1:-1])


def signature(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{name}: takes {parameter.name} by name"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name}: takes {parameter.name} as argument {place}"
        if parameter.default is parameter.empty:
            yield f"{name}: requires {parameter.name}"


def settings():
    return [name for kind in SETTINGS for name in variables(kind)]


def families():
    return app.classifiers.load_catalog().families


SURFACES = {"command line": command_line, "python": python, "settings": settings, "families": families}


def breaks(released, today):
    """The promises that are gone, and new requirements of things that were released."""
    released, today = set(released), set(today)
    subjects = {fact.partition(":")[0] for fact in released}
    gone = {fact for fact in released - today if ": requires " not in fact}
    return gone | {fact for fact in today - released if ": requires " in fact and fact.partition(":")[0] in subjects}
