"""Import, export, the regroup command and retention."""

import gzip
import io
import json
import os
import time
from datetime import timedelta

import pytest

from app.cli import main
from app.services import tokens
from app.services.admin import export, retention
from app.services.curation import decisions, merge, undo
from app.services.errors import Conflict, Invalid, NotFound
from app.services.issues import feedback, queries, remedies, search
from app.services.reports.queries import delete_report, get_report
from app.store import dump
from app.store.schema import core
from app.store.types import now
from tests.support.pastes import (
    KERNEL,
    MAINTAINER,
    STRANGER,
    assert_consistent,
    collision,
    everything,
    families_folder,
    family,
    holder,
    listed,
    oddity,
    send,
)


@pytest.fixture
def run(monkeypatch, capsys):
    def command(ctx, *arguments):
        monkeypatch.setenv("CLTRIAGE_DATABASE_URL", ctx.settings.database)
        status = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        return status, printed.out, printed.err

    return command


@pytest.mark.parametrize(
    "field",
    [
        *({name: True} for name in ("Private", "privat", "confidential", "hidden")),
        {"pirvate": 1},
        {"public": False},
        {"is_public": "no"},
        {"repository": {"name": "solver", "private": True}},
    ],
)
def test_a_line_that_asks_for_privacy_in_other_words_is_never_public(ctx, run, tmp_path, field):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": collision(), "privacy": "public"} | field))
    status, out, err = run(ctx, "import", tmp_path / "a.jsonl")
    assert status == 1 and "0 imported" in out and f"`{next(iter(field))}" in err
    assert "1 imported" in run(ctx, "import", "--private", tmp_path / "a.jsonl")[1]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [lambda report: [report], lambda report: {"reports": [report]}])
def test_a_json_file_of_reports_is_not_taken_for_a_log(ctx, run, tmp_path, wrap, indent):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.json").write_text(json.dumps(wrap({"text": collision(), "private": True}), indent=indent))
    for path in ("logs", "logs/a.json"):
        status, out, err = run(ctx, "import", tmp_path / path)
        assert status == 1 and "0 imported" in out and "one report a line" in err


def test_a_folder_is_imported_once(any_ctx, run, tmp_path):
    folder = tmp_path / "logs"
    (folder / "sub" / ".git").mkdir(parents=True)
    (folder / "a.log").write_text(collision(), encoding="utf-16")
    (folder / "sub" / "a.log.gz").write_bytes(gzip.compress(collision().encode()))
    (folder / "sub" / ".git" / "HEAD").write_text("ref")
    (folder / "more.jsonl").write_text(json.dumps({"text": oddity()}))
    (folder / "shot\x1b.png").write_bytes(b"\x89PNG\r\n")
    status, out, err = run(any_ctx, "import", folder, "--project", "a/b")
    assert (status, out) == (1, "3 imported, 0 already there, 1 refused.\n")
    assert "shot?.png: The paste is not text but an image" in err
    os.utime(folder / "a.log", (1e9, 1e9))
    assert run(any_ctx, "import", folder.rename(tmp_path / "moved"))[1] == "0 imported, 3 already there, 1 refused.\n"
    page = search.list_issues(any_ctx, STRANGER, search.IssueQuery(project="a/b"))
    assert [issue.report_count for issue in page.items] == [2, 1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bad_line_is_named_and_the_rest_is_imported(ctx, run, tmp_path, encoding):
    good = {"text": collision(), "repo": "a/b", "created_at": "2024-05-01T12:00:00+02:00", "label": "unused"}
    lines = [
        "",
        json.dumps(good),
        "{oops",
        '{"text": 5}',
        '{"text": "x", "created_at": "soon"}',
        json.dumps({"kernel": KERNEL}),
    ]
    (tmp_path / "backlog.txt").write_text("\r\n".join(lines), encoding=encoding)
    status, out, err = run(ctx, "import", tmp_path / "backlog.txt")
    assert (status, out) == (1, "2 imported, 0 already there, 3 refused.\n")
    assert [line.split(":")[1] for line in err.splitlines()] == ["3", "4", "5"]
    issue = queries.get(ctx, STRANGER, 1).issue
    assert (issue.project, issue.first_seen.isoformat()) == ("a/b", "2024-05-01T10:00:00+00:00")


def test_one_log_from_two_projects_or_two_days_is_two_reports(ctx, run, tmp_path):
    own = [{"repo": "a/b"}, {"repo": "c/d"}, {"repo": "c/d", "created_at": "2024-05-01"}, {"repo": "c/d"}]
    (tmp_path / "ci.jsonl").write_text("\n".join(json.dumps({"text": collision()} | fields) for fields in own))
    assert run(ctx, "import", tmp_path / "ci.jsonl")[1] == "3 imported, 1 already there, 0 refused.\n"
    assert run(ctx, "import", tmp_path / "ci.jsonl")[1] == "0 imported, 4 already there, 0 refused.\n"


def test_private_reports_in_a_folder_are_not_published_as_a_log(ctx, run, tmp_path):
    folder = tmp_path / "logs"
    folder.mkdir()
    send(ctx, collision("hush"), private=True)
    run(ctx, "export", folder / "site.gz")
    (folder / "backlog.json").write_text(json.dumps({"text": collision("quiet"), "private": True}))
    status, out, err = run(ctx, "import", folder)
    assert (status, out) == (1, "1 imported, 0 already there, 1 refused.\n")
    assert "site.gz: It is an export" in err
    assert (len(listed(ctx)), len(listed(ctx, MAINTAINER))) == (0, 2)


def test_standard_input_and_a_single_log(ctx, run, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps({"text": collision()}).encode())))
    (tmp_path / "one.log").write_text(oddity())
    assert run(ctx, "import", "-", tmp_path / "one.log", "--private")[:2] == (
        0,
        "2 imported, 0 already there, 0 refused.\n",
    )
    assert (len(listed(ctx)), len(listed(ctx, MAINTAINER))) == (0, 2)
    assert run(ctx, "import", tmp_path / "nowhere")[0] == 2


def fill(ctx):
    sent = [send(ctx, collision(macro), kernel=KERNEL, headers={"a.h": "\0"}, reproduce=True) for macro in "aabc"]
    send(ctx, oddity("Übergröße \u2028 melted"), private=True)
    merge.split(ctx, MAINTAINER, sent[0].issue.id, [sent[1].id])
    decisions.resolve(ctx, MAINTAINER, sent[3].issue.id, note="Done", fixed_in="9.0")
    key = remedies.add(ctx, MAINTAINER, sent[3].issue.id, title="Patch it").key
    feedback.worked_for_report(ctx, STRANGER, sent[3].id, key)
    merge.merge(ctx, MAINTAINER, sent[2].issue.id, sent[3].issue.id)
    feedback.dispute(ctx, STRANGER, sent[0].id, "No")
    return sent, tokens.create(ctx, MAINTAINER, "me", "maintain")


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_an_export_is_restored_on_either_database(any_ctx, make_ctx, new_database, run, tmp_path, target):
    sent, token = fill(any_ctx)
    copy, file = make_ctx(database_url=new_database(target)), tmp_path / "all.jsonl.gz"
    assert run(any_ctx, "export", file)[0] == run(copy, "import", file)[0] == 0
    assert file.stat().st_mode & 0o077 == 0
    assert run(copy, "import", file)[:2] == (0, "This export was restored here before.\n")
    assert sorted(everything(copy).splitlines()) == sorted(run(any_ctx, "export")[1].splitlines())

    merged = queries.get(copy, STRANGER, sent[2].issue.id)
    assert merged == queries.get(any_ctx, STRANGER, sent[2].issue.id)
    assert listed(copy, q="patch") == [merged.issue.id]
    assert tokens.authenticate(copy, token.secret).maintains
    assert get_report(copy, holder(sent[0]), sent[0].id).reproduction is not None
    undo.undo(copy, MAINTAINER, merged.issue.id, merged.history[0].id)
    remedies.add(copy, MAINTAINER, merged.issue.id, title="Another")
    delete_report(copy, holder(sent[0]), sent[0].id)
    assert_consistent(copy)


def test_only_sessions_and_what_can_be_rebuilt_stay_out_of_an_export():
    assert {"reports", "reproductions", "issue_events", "tokens"} <= dump.tables().keys()
    assert {"site", "sessions"} <= core.metadata.tables.keys() - dump.tables().keys()


DAMAGE = {
    "cut short": lambda lines: lines[:-1],
    "lines missing": lambda lines: lines[:-2] + lines[-1:],
    "not a JSON object": lambda lines: [*lines[:-1], lines[-1][:3]],
    "newer cltriage": lambda lines: ['{"cltriage_export":1,"schema":"9999"}', *lines[1:]],
    "no column 'oops'": lambda lines: [line.replace('"pinned"', '"oops"') for line in lines],
    "does not fit": lambda lines: [line.replace('"pinned":false', '"pinned":"no"') for line in lines],
}


def test_a_damaged_export_restores_nothing(ctx, make_ctx, new_database, database_url):
    send(ctx, collision())
    lines, copy = list(export.export(ctx, MAINTAINER)), make_ctx(database_url=database_url)
    empty = everything(copy)
    for message, damage in DAMAGE.items():
        with pytest.raises(Invalid, match=message):
            export.restore(copy, MAINTAINER, damage(lines))
        assert everything(copy) == empty
    send(copy, oddity())
    with pytest.raises(Conflict, match="already has reports"):
        export.restore(copy, MAINTAINER, lines)


def test_an_export_replaces_only_an_export(ctx, run, tmp_path):
    assert run(ctx, "export", tmp_path / "a")[0] == run(ctx, "export", tmp_path / "a")[0] == 0
    for path in (ctx.database.location, tmp_path, tmp_path / "no" / "folder"):
        assert run(ctx, "export", path)[0] == 2


@pytest.mark.parametrize("command", ["export", "regroup"])
def test_a_mistyped_data_folder_is_not_taken_for_an_empty_site(command, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("CLTRIAGE_DATA_DIR", str(tmp_path / "typo"))
    assert main([command]) == 2
    assert "There is no database" in capsys.readouterr().err


def test_the_regroup_command_shows_what_moves(ctx, run, monkeypatch, tmp_path):
    for part in ("nut", "nut", "bolt"):
        send(ctx, oddity(f"frobnicator rejected {part}"))
    monkeypatch.setenv("CLTRIAGE_FAMILIES_DIR", str(families_folder(tmp_path / "own", family("widget", "frobnicator"))))
    out = run(ctx, "regroup", "--dry-run")[1]
    assert "1 report: #2 -> #1 (widget)" in out and "1 would move" in out and listed(ctx) == [1, 2]
    assert "1 moved" in run(ctx, "regroup")[1] and listed(ctx) == [1]


def test_retention_deletes_old_reports_and_keeps_decisions(make_ctx, database_url, monkeypatch):
    forever, ctx = make_ctx(database_url=database_url), make_ctx(database_url=database_url, retention_days=30)
    old = [send(ctx, collision(macro)) for macro in "aab"]
    remedies.add(ctx, MAINTAINER, old[0].issue.id, title="Patch it")
    with ctx.database.write() as connection:
        connection.execute(core.reports.update().values(updated_at=now() - timedelta(days=31)))
    fresh = send(ctx, collision("b"))
    monkeypatch.setattr(retention, "_BATCH", 2)
    assert retention.sweep(forever) == 0
    deadline = time.monotonic() + 120
    with retention.running(ctx):
        while listed(ctx) != [fresh.issue.id] and time.monotonic() < deadline:
            time.sleep(0.02)
    for report in old:
        with pytest.raises(NotFound):
            get_report(ctx, STRANGER, report.id)
    assert send(ctx, collision("a")).remedies[0].title == "Patch it"
    assert_consistent(ctx)
