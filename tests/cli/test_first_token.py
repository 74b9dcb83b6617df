"""A new maintainer gets signed in with one copied line, and no command quietly makes a second database."""

import subprocess

import pytest

from app.services import first_token, settings
from app.services.context import open_context
from tests.support.pages import Visitor, parse
from tests.support.server import bearer, client_of, serve, token


def test_the_line_that_serve_prints_works_from_any_folder(tmp_path):
    with serve(tmp_path / "a folder's name", REPRODUCE="off") as server:
        line = next(line.strip() for line in server.log().splitlines() if "token create" in line)
        assert parse(server.http.get("/login")).one("#hint pre").text == line
        assert str(tmp_path) not in server.http.get("/login", headers={"X-Forwarded-For": "192.0.2.1"}).text
        made = subprocess.run(["/bin/sh", "-c", line], cwd=tmp_path, env={}, capture_output=True, text=True, check=True)
        assert server.http.get("/api/v1/review", headers=bearer(made.stdout.strip())).status_code == 200
        assert str(tmp_path) not in server.http.get("/login").text
    assert not (tmp_path / "data").exists()


def test_a_stranger_gets_a_hint_that_makes_a_maintainer_and_names_no_folder(ctx):
    hint = parse(client_of(ctx).get("/login")).one("#hint").text
    assert "--role maintain" in hint and "CLTRIAGE_" not in hint


def test_a_token_that_cannot_maintain_says_so_on_signing_in(ctx):
    assert "may only submit" in Visitor(ctx).send("/login", token=token(ctx, "submit")).one(".notice").text


def test_the_line_never_holds_a_password(ctx, monkeypatch):
    monkeypatch.setattr(ctx, "settings", settings.Settings(database_url="postgresql://ana:hunter2@db/cltriage"))
    line = first_token.command(ctx)
    assert "hunter2" not in line and line.startswith("CLTRIAGE_DATABASE_URL=")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A project's folder, seen from another working folder."""
    (tmp_path / "project/scripts").mkdir(parents=True)
    (tmp_path / "project/scripts/serve").touch()
    monkeypatch.setattr(settings, "_PROJECT", tmp_path / "project")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "project"


def location():
    with open_context({}) as ctx:
        return ctx.database.location


def test_a_checkout_has_one_database_from_any_folder(checkout, monkeypatch, caplog):
    first = location()
    assert first == str(checkout / "data/cltriage.db") and f"Making a new database at {first}" in caplog.text
    caplog.clear()
    monkeypatch.chdir(checkout / "scripts")
    assert (location(), caplog.text) == (first, "")


def test_data_in_the_working_folder_is_still_found(checkout, tmp_path):
    open_context({"CLTRIAGE_DATA_DIR": "data"}).close()
    assert location() == str(tmp_path / "data/cltriage.db")
