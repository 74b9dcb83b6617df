"""Settings of the GitHub and GitLab bots."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from app.settings import SettingsError, variable
from app.trackers.model import TrackerName


@dataclass(frozen=True)
class TrackerSettings:
    """Which trackers the bot serves, as whom, and how fast."""

    github_api_url: str = "https://api.github.com"
    """GitHub's API. Enterprise Server: `https://HOST/api/v3`; with data residency: `https://api.NAME.ghe.com`."""
    github_webhook_secret: str | None = field(default=None, repr=False)
    """The webhook's secret. Without it every delivery is refused."""
    github_repos: tuple[str, ...] = ()
    """The repositories served, as `owner/name` or `owner/*`, separated by commas. Empty serves none."""
    github_token: str | None = field(default=None, repr=False)
    """A token that may read contents and write issues. Not used when an App is set."""
    github_app_id: str | None = None
    """The GitHub App's id."""
    github_app_key: str | None = field(default=None, repr=False)
    """The App's private key, as PEM text."""
    github_app_key_file: Path | None = None
    """The file that holds that key, in its place."""
    gitlab_url: str = "https://gitlab.com"
    """The GitLab site."""
    gitlab_webhook_secret: str | None = field(default=None, repr=False)
    """The webhook's secret token, or its signing token (`whsec_...`). Without it every delivery is refused."""
    gitlab_projects: tuple[str, ...] = ()
    """The projects served, as `group/name` or `group/*`, separated by commas. Empty serves none."""
    gitlab_token: str | None = field(default=None, repr=False)
    """An access token with the `api` scope."""
    gitlab_recheck_seconds: float = 3600
    """How often to ask GitLab whether the issues behind public reports are still there, and still public."""
    bot_dry_run: bool = False
    """Show what the bot would post, and write nothing to any tracker."""
    bot_retry_seconds: float = 5
    """The wait after a first failure. It doubles with each further one, up to an hour."""
    bot_write_seconds: float = 1
    """The least time between two writes to a tracker."""
    bot_lease_seconds: float = 15
    """How long after a web process dies another takes over its work on a tracker."""

    def __post_init__(self) -> None:
        for name in ("github_api_url", "gitlab_url"):
            if not is_web_address(getattr(self, name)):
                raise SettingsError(f"{variable(name)} must be an address that begins with https:// or http://.")
        for name in ("github_repos", "gitlab_projects"):
            for entry in getattr(self, name):
                owner, _, last = entry.rpartition("/")
                if not owner or not last or ":" in entry or "*" in entry.removesuffix("/*"):
                    raise SettingsError(f"{variable(name)} takes owner/name or owner/*, not {entry!r}.")
        if bool(self.github_app_id) != bool(self.github_app_key or self.github_app_key_file):
            raise SettingsError(
                "CLTRIAGE_GITHUB_APP_ID and CLTRIAGE_GITHUB_APP_KEY (or _KEY_FILE) must be set together."
            )
        for name in ("github_token", "gitlab_token"):
            if not all("!" <= char <= "~" for char in getattr(self, name) or ""):
                raise SettingsError(f"{variable(name)} holds a space or a character that no token has. Copy it again.")
        for name in ("bot_lease_seconds", "gitlab_recheck_seconds"):
            if getattr(self, name) < 1:
                raise SettingsError(f"{variable(name)} must be 1 or more.")

    def secret(self, tracker: TrackerName) -> str | None:
        """What deliveries from this tracker are checked against."""
        return self.github_webhook_secret if tracker == "github" else self.gitlab_webhook_secret

    def allowed(self, tracker: TrackerName) -> tuple[str, ...]:
        """This tracker's allow-list."""
        return self.github_repos if tracker == "github" else self.gitlab_projects

    def allow_list(self, tracker: TrackerName) -> str:
        """The variable that sets it."""
        return variable("github_repos" if tracker == "github" else "gitlab_projects")

    def has_credentials(self, tracker: TrackerName) -> bool:
        """Whether the bot has an account on this tracker."""
        return bool(self.github_token or self.github_app_id if tracker == "github" else self.gitlab_token)

    def serves(self, tracker: TrackerName, repository: str) -> bool:
        """Whether the allow-list covers a repository. Both trackers ignore case in names."""
        name = repository.lower()
        return any(
            name.startswith(entry[:-1]) if entry.endswith("/*") else name == entry
            for entry in map(str.lower, self.allowed(tracker))
        )


def is_web_address(url: str) -> bool:
    """Whether this is an http or https address with a host."""
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
