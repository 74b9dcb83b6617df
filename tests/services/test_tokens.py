import json
from datetime import timedelta

import pytest

from app.cli import main
from app.services import tokens
from app.services.access import Caller
from app.services.errors import Conflict, Invalid, NotFound, Unauthenticated
from app.store import tokens as stored_tokens
from app.store.types import now
from tests.support.pastes import MAINTAINER, everything


def test_a_token_stands_for_its_role_until_it_is_revoked(any_ctx):
    token = tokens.create(any_ctx, MAINTAINER, "jira", "submit")
    assert tokens.authenticate(any_ctx, f" {token.secret}\n", "192.0.2.1") == Caller(
        "submit", "jira", "token", "192.0.2.1"
    )
    assert token.secret[4:] not in everything(any_ctx) + repr(tokens.list_tokens(any_ctx, MAINTAINER))
    with pytest.raises(Conflict):
        tokens.create(any_ctx, MAINTAINER, "jira", "maintain")
    tokens.revoke(any_ctx, MAINTAINER, token.id)
    for secret in (token.secret, "", "\0\ud800"):
        for use in (tokens.authenticate, tokens.open_session):
            with pytest.raises(Unauthenticated):
                use(any_ctx, secret)
    with pytest.raises(NotFound):
        tokens.revoke(any_ctx, MAINTAINER, "jira")
    assert tokens.create(any_ctx, MAINTAINER, "jira", "submit").secret != token.secret


@pytest.mark.parametrize(("name", "role"), [("", "submit"), ("a\x1b[31m", "submit"), ("a", "anonymous")])
def test_bad_names_and_roles_are_refused(ctx, name, role):
    with pytest.raises(Invalid):
        tokens.create(ctx, MAINTAINER, name, role)


def test_a_session_ends_by_signing_out_by_age_or_with_its_token(any_ctx, monkeypatch):
    token = tokens.create(any_ctx, MAINTAINER, "me", "maintain")
    closed, kept = (tokens.open_session(any_ctx, token.secret) for _ in range(2))
    tokens.close_session(any_ctx, closed)
    assert tokens.session_caller(any_ctx, closed) is tokens.session_caller(any_ctx, token.secret) is None
    assert tokens.session_caller(any_ctx, kept).maintains
    with monkeypatch.context() as patch:
        patch.setattr(stored_tokens, "now", lambda: now() + timedelta(days=15))
        assert tokens.session_caller(any_ctx, kept) is None
    tokens.revoke(any_ctx, MAINTAINER, "me")
    assert tokens.session_caller(any_ctx, kept) is None


def test_the_command(ctx, monkeypatch, capsys):
    monkeypatch.setenv("CLTRIAGE_DATABASE_URL", ctx.settings.database)
    assert main(["token", "create", "me", "--role", "maintain"]) == 0
    secret = capsys.readouterr().out.removesuffix("\n")
    assert tokens.authenticate(ctx, secret).maintains
    assert (main(["token", "revoke", "me"]), main(["token", "revoke", "me"]), main(["token", "list"])) == (0, 2, 0)
    printed = capsys.readouterr()
    assert "maintain" in printed.out and secret not in printed.out and "No valid token" in printed.err
    main(["token", "list", "--json"])
    assert [(token["name"], bool(token["revoked_at"])) for token in json.loads(capsys.readouterr().out)] == [
        ("me", True)
    ]
