"""Read the data files that ship beside the code."""

from pathlib import Path
from typing import Any

import tomli

HERE = Path(__file__).parent


def read_data(name: str) -> dict[str, Any]:
    """The contents of `name`.toml."""
    return tomli.loads((HERE / f"{name}.toml").read_text(encoding="utf-8"))
