"""The command that makes a site's first maintainer's token, as it works from any folder of this machine."""

import re
import shlex
import sys
from pathlib import Path

from app.services import tokens
from app.services.access import Caller
from app.services.context import Context

_PASSWORD = re.compile(r"://[^/]*:[^/]*@|password=")


def command(ctx: Context) -> str | None:
    """The command, or None if the site has a maintainer already."""
    valid = [token for token in tokens.list_tokens(ctx, Caller.operator()) if not token.revoked_at]
    if any(token.role == "maintain" for token in valid):
        return None
    script = Path(sys.executable).with_name("cltriage")
    program = shlex.join([str(script)] if script.exists() else [sys.executable, "-m", "app.cli"])
    return f"{_database(ctx)} {program} token create maintainer --role maintain"


def _database(ctx: Context) -> str:
    url = ctx.settings.database_url
    if url is None:
        return f"CLTRIAGE_DATA_DIR={shlex.quote(str(ctx.settings.data_dir.resolve()))}"
    if url.startswith("sqlite"):
        url = f"sqlite:///{Path(ctx.database.location).resolve()}"
    elif _PASSWORD.search(url):
        # The shell refuses the line with this message unless it has the variable already.
        return 'CLTRIAGE_DATABASE_URL="${CLTRIAGE_DATABASE_URL:?set it as for the service}"'
    return f"CLTRIAGE_DATABASE_URL={shlex.quote(url)}"
