"""`cltriage github action`: the bot as a step of a GitHub workflow."""

import argparse
import os
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from app.classifiers import load_catalog
from app.classifiers.text.printable import printable
from app.cli.errors import CommandError
from app.settings import from_env
from app.trackers import payloads
from app.trackers.errors import BadEvent, Gone
from app.trackers.github import events
from app.trackers.github.action import Action, Result
from app.trackers.github.tracker import GitHub
from app.trackers.model import Event, IssueRef
from app.trackers.retry import Retry
from app.trackers.settings import TrackerSettings

_LONGEST_WAIT = 300
_MAX_SUMMARY_BYTES = 1_000_000


def run(args: argparse.Namespace) -> int:
    """Answer the event's issue, or rehearse on past ones."""
    settings = _settings()
    with closing(GitHub(settings)) as github:
        if args.past:
            _rehearse(github, settings, args.repo or _variable("GITHUB_REPOSITORY"), args.past)
        elif (event := _event()) and not event.removed:
            _answer(github, settings, event)
        else:
            print("Nothing to do for this event.")
    return 0


def _settings() -> TrackerSettings:
    """cltriage's own settings where they are given, else the runner's."""
    runner = {f"CLTRIAGE_{name}": os.environ.get(name, "") for name in ("GITHUB_TOKEN", "GITHUB_API_URL")}
    settings = from_env(TrackerSettings, runner | {name: value for name, value in os.environ.items() if value})
    if not settings.has_credentials("github"):
        raise CommandError("Set GITHUB_TOKEN to a token that may read the repository's issues.")
    return settings


def _variable(name: str) -> str:
    if not os.environ.get(name):
        raise CommandError(f"{name} is not set. Outside GitHub Actions, use --past N --repo OWNER/REPO.")
    return os.environ[name]


def _event() -> Event | None:
    try:
        payload = payloads.load(Path(_variable("GITHUB_EVENT_PATH")).read_bytes())
        return events.parse(_variable("GITHUB_EVENT_NAME"), payload, delivery="")
    except (OSError, BadEvent) as error:
        raise CommandError(f"GITHUB_EVENT_PATH does not name an event: {error}") from None


def _answer(github: GitHub, settings: TrackerSettings, event: Event) -> None:
    def work() -> Result:
        return _action(github, event.ref).answer(event, dry_run=settings.bot_dry_run)

    try:
        result = _patience(settings)(work)
    except Gone as error:
        print(f"Nothing to do: {error}")
        return
    said = "has nothing to say" if result.body is None else "would comment" if settings.bot_dry_run else "has commented"
    print(f"On issue {event.ref.number} cltriage {said}.")
    _summarize([result], "Dry run: nothing was posted." if settings.bot_dry_run else "")
    sure = [finding.family for finding in result.diagnosis.findings[:1] if finding.confidence == "high"]
    outputs = {
        "outcome": result.diagnosis.outcome,
        "family": "".join(sure),
        "fingerprint": result.diagnosis.fingerprint,
    }
    _append("GITHUB_OUTPUT", "".join(f"{name}={value or ''}\n" for name, value in outputs.items()))


def _rehearse(github: GitHub, settings: TrackerSettings, name: str, count: int) -> None:
    results = _patience(settings)(lambda: list(_action(github, github.repository(name)).rehearse(count)))
    headline = f"Dry run: {sum(bool(result.body) for result in results)} of {len(results)} issues would get a comment."
    print(headline)
    _summarize(results, headline)


def _action(github: GitHub, repository: IssueRef) -> Action:
    action = Action(github, repository, load_catalog())
    if action.project.problem:
        print(f"::warning::The project's settings were ignored: {' '.join(printable(action.project.problem).split())}")
    return action


def _patience(settings: TrackerSettings) -> Retry:
    return Retry(settings.bot_retry_seconds, _LONGEST_WAIT, partial(print, flush=True))


def _summarize(results: Iterable[Result], headline: str) -> None:
    """The comments go to the job's summary. They stay out of its log, where a line can be a command to the runner."""
    parts, room = [f"{headline}\n\n"], _MAX_SUMMARY_BYTES
    for result in results:
        part = f"## [Issue {result.thread.ref.number}]({result.thread.url})\n\n{result.body}\n\n" if result.body else ""
        room -= len(part.encode())
        if room < 0:
            parts.append("The rest does not fit in a job's summary.\n")
            break
        parts.append(part)
    if not _append("GITHUB_STEP_SUMMARY", "".join(parts)):
        print("".join(parts[1:]), end="")


def _append(variable: str, text: str) -> bool:
    """Add to one of the runner's files. False outside a runner."""
    if path := os.environ.get(variable):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(text)
    return bool(path)
