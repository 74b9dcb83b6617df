"""The applications and language bindings that a log can name. The data is in applications.toml."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.classifiers.text.tables import read_data


@dataclass(frozen=True, slots=True)
class Application:
    """A program that people run, and what its users can do in it."""

    id: str
    name: str
    banner: str
    """A pattern for lines that only it prints. Its group `version` is the application's version."""
    get_log: str = ""
    without_gpu: str = ""
    choose_device: str = ""
    less_load: str = ""
    clear_cache: str = ""
    override: str = ""
    repositories: Sequence[str] = ()
    """Where it is developed, as `owner/name`, and then where it was before."""
    example: str = ""
    """A line that `banner` matches."""


@dataclass(frozen=True, slots=True)
class Binding:
    """A library through which developers call OpenCL, and how they print the build log with it."""

    id: str
    name: str
    banner: str
    get_log: str
    code: str = ""
    example: str = ""


_DATA = read_data("parse/applications")
APPLICATIONS = [Application(id=key, **entry) for key, entry in _DATA["application"].items()]
BINDINGS = [Binding(id=key, **entry) for key, entry in _DATA["binding"].items()]


def application_named(name: str | None) -> Application | None:
    """The application of this name, if it is a known one."""
    return next((application for application in APPLICATIONS if application.name == name), None)


def binding_named(name: str | None) -> Binding | None:
    """The binding of this name, if it is a known one."""
    return next((binding for binding in BINDINGS if binding.name == name), None)
