"""The stylesheets, the script and the icon. Their addresses change with their content, so browsers may keep them."""

import hashlib
from functools import cache
from pathlib import Path

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

PREFIX = "/static"
FOLDER = Path(__file__).parents[1] / "static"


@cache
def asset(name: str) -> str:
    """The address of a static file."""
    return f"{PREFIX}/{name}?v={hashlib.sha256((FOLDER / name).read_bytes()).hexdigest()[:10]}"


class Assets(StaticFiles):
    """Serves the static files."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if scope["query_string"].startswith(b"v="):
            response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        if path.endswith(".js"):  # Windows' registry may call it text/plain, which browsers refuse to run.
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response
