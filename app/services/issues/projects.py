"""One name for each project, whether a log, a tracker or a reader named it."""

from app.classifiers.parse.applications import APPLICATIONS

REPOSITORIES = {
    name.lower(): application.repositories[0].lower()
    for application in APPLICATIONS
    if application.repositories
    for name in (application.name, *application.repositories)
}
"""Each name of a known application, and the repository that it stands for."""


def project_id(name: str) -> str:
    """The name under which a project is filed. Another owner's repository of the same name is another project."""
    return REPOSITORIES.get(name.lower(), name.lower())


def application_of(project: str | None) -> str | None:
    """The known application that a project is, or is a fork of."""
    for application in APPLICATIONS:
        if project in (
            project_id(application.name),
            f"{(project or '').rpartition('/')[0]}/{application.name.lower()}",
        ):
            return application.name
    return None
