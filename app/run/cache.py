"""Where `run` keeps the compiled layer and the fixes that it remembers."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """The folder, which may not exist yet."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (works with no home)
    return Path(home, "cltriage").absolute()
