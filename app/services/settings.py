"""Settings of the store and the services."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from app.settings import SettingsError

_DATABASE_FILE = "cltriage.db"
_PROJECT = Path(__file__).resolve().parents[2]


def _default_data_dir() -> Path:
    """`./data` if it holds a database. Otherwise a source checkout uses its own `data`, from any working folder."""
    here = Path("data")
    is_checkout = (_PROJECT / "scripts" / "serve").exists()
    return _PROJECT / "data" if is_checkout and not (here / _DATABASE_FILE).exists() else here


@dataclass(frozen=True)
class Settings:
    """Where the data lives and who sees it."""

    data_dir: Path = field(default_factory=_default_data_dir)
    """The folder that holds the SQLite database."""
    database_url: str | None = None
    """A `postgresql://` or `sqlite:///` URL. Unset: `cltriage.db` in the data folder."""
    public_url: str | None = None
    """The address at which readers reach the site, for links in comments, exports and API replies."""
    families_dir: Path | None = None
    """A folder of this site's own family files."""
    private_by_default: bool = False
    """Make a report private unless its submitter says otherwise."""
    closed: bool = False
    """Close the whole site to anyone without a token."""
    retention_days: int = 0
    """Delete reports that have not changed for this many days. 0 keeps them for ever."""
    session_days: int = 14
    """How long a browser stays signed in."""
    database_timeout: float = 10
    """Seconds to wait for a locked or unreachable database before giving up."""
    large_paste_workers: int = 1
    """How many large pastes are read at once, each in a process of its own."""
    large_paste_queue: int = 8
    """How many more large pastes may wait their turn before the next is refused."""

    def __post_init__(self) -> None:
        if self.public_url and not _is_web_address(self.public_url):
            raise SettingsError(f"CLTRIAGE_PUBLIC_URL must be an http:// or https:// address, not {self.public_url!r}.")
        for name in ("session_days", "large_paste_workers"):
            if getattr(self, name) < 1:
                raise SettingsError(f"CLTRIAGE_{name.upper()} must be 1 or more.")

    @property
    def database(self) -> str:
        """The URL of the database in use."""
        return self.database_url or f"sqlite:///{self.data_dir.resolve() / _DATABASE_FILE}"

    def link(self, path: str) -> str:
        """The public address of a page, or its bare path while no public URL is set."""
        return (self.public_url or "").rstrip("/") + path


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname)
