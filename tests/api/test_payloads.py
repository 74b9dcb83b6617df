"""However a client sends a log, the answer is the same; what cannot be read is refused with its cause."""

import gzip
import json
from urllib.parse import urlencode

import pytest

from app.api import payloads
from app.classifiers import MAX_KERNEL_BYTES, MAX_TEXT_BYTES
from tests.support.api import API, build_log, problem, submit

LOG = build_log("größe")
JSON = json.dumps({"text": LOG}, ensure_ascii=False)
CURL = "application/x-www-form-urlencoded"


def post(http, body, kind, path="/diagnose", **headers):
    return http.post(API + path, content=body, headers=({"Content-Type": kind} if kind else {}) | headers)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (LOG.encode(), "text/plain"),
        (LOG.encode(), CURL),
        (LOG.encode(), None),
        (LOG.encode(), "application/octet-stream"),
        (LOG.encode(), "text/plain; charset=ISO-8859-1"),
        (LOG.encode(), "text/plain; charset=no-such-thing"),
        (LOG.encode(), "text/plain; charset=zlib"),
        (LOG.replace("\n", "\r\n").encode("utf-8-sig"), "text/plain"),
        (LOG.encode("utf-16"), CURL),
        (LOG.encode("utf-16-be"), "text/plain; charset=utf-8"),
        (LOG.encode("cp1252"), "text/plain"),
        (LOG.encode("cp850"), "text/plain; charset=IBM850"),
        (gzip.compress(LOG.encode()), "application/gzip"),
        (JSON.encode(), "Application/JSON; charset=utf-8"),
        (JSON.encode("utf-8-sig"), "application/json"),
        (JSON.encode("utf-16"), "application/json"),
        (JSON.encode("cp1252"), "application/json"),
        (JSON.replace("\\n", "\n").encode(), "application/json"),
        (JSON.encode(), CURL),
        (JSON.encode("utf-16"), None),
        (JSON.encode(), "text/plain"),
        (urlencode({"text": LOG}).encode(), CURL),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_to_send_a_log_gives_one_diagnosis(http, body, kind):
    expected = http.post(f"{API}/diagnose", json={"text": LOG}).json()
    assert "größe" in expected["findings"][0]["evidence"][0]["text"]
    assert post(http, body, kind).json() == expected


def test_gzip_as_content_encoding_may_have_several_members(http):
    body = gzip.compress(JSON[:40].encode()) + gzip.compress(JSON[40:].encode())
    assert post(http, body, "application/json", **{"Content-Encoding": "gzip"}).json()["outcome"] == "diagnosed"


@pytest.mark.parametrize(
    ("body", "encoding", "status", "cause"),
    [
        (b"not gzip at all", "gzip", 400, "not valid gzip"),
        (gzip.compress(LOG.encode())[:-12], "gzip", 400, "cut short"),
        (b"x", "br", 415, "Only gzip"),
    ],
    ids=["wrong", "short", "other"],
)
def test_a_bad_content_encoding_is_named(http, body, encoding, status, cause):
    assert cause in problem(post(http, body, "text/plain", **{"Content-Encoding": encoding}), status)


def test_a_log_that_is_json_stays_a_log(http):
    for first_key in ("message", "title"):
        line = json.dumps({first_key: "solver", "log": LOG})
        report = post(http, line, "text/plain", "/reports").json()
        assert http.get(f"{API}/reports/{report['id']}/parts").json()["text"] == line


def test_json_without_its_content_type_is_still_private(http):
    body = json.dumps({"private": True, "text": LOG})
    assert post(http, body, CURL, "/reports").json()["private"] is True
    assert "not valid JSON" in problem(post(http, body[:-1], CURL, "/reports"), 400)


@pytest.mark.parametrize("kind", [CURL, "text/plain", None])
@pytest.mark.parametrize(
    "body",
    [
        LOG.encode() + b"&private=true",
        b"private=true&" + LOG.encode(),
        b"private=true&text=clBuildProgram failed -11",
        b"text=clBuildProgram failed -11&title=It fails&Private=1&project=x",
        LOG.encode("utf-16") + b"&private",
        gzip.compress(LOG.encode()) + b"&private=true",
        json.dumps({"id": 7, "text": LOG, "private": True}).encode(),
        json.dumps([{"text": LOG, "Private": True}], indent=2).encode("utf-16"),
        str({"text": LOG, "private": True}).encode(),
        *(LOG.encode() + field for field in (b'&private="true"', b"&private: true", b'&{"private": true}')),
        *(field + LOG.encode() for field in (b"pirvate=1&", b"public=false&", b"visibility=private&", b"secret=on&")),
        b"'{text:clBuildProgram failed -11,private:true}'",
        json.dumps({"log": LOG, "public": False}).encode(),
    ],
    ids=range(18),
)
def test_a_request_for_privacy_inside_a_bare_log_is_refused(http, body, kind):
    assert "?private=true" in problem(post(http, body, kind, "/reports"), 422)


def test_a_log_that_only_speaks_of_private_things_is_taken(http):
    log = f"[1/2] {LOG}\n  copy(&private_sum, &private);\nprivate: true\nlocal: 2 KB, private: 1 KB\n"
    assert post(http, log, CURL, "/reports").status_code == 201


@pytest.mark.parametrize("name", ["private", "Privat"])
def test_a_change_does_not_pass_over_privacy_in_its_query(http, name):
    report = submit(http)
    headers = {"X-Edit-Token": report["edit_token"]}
    response = http.patch(f"{API}/reports/{report['id']}?{name}=true", json={"add_text": "more"}, headers=headers)
    assert "JSON body" in problem(response, 422)


def test_a_bare_log_takes_its_other_fields_from_the_query(http):
    report = post(http, LOG, "text/plain", "/reports?private=true&title=Solver+fails&project=acme/solver").json()
    assert (report["private"], report["title"], report["project"]) == (True, "Solver fails", "acme/solver")
    assert "`privat` is not a known field" in problem(post(http, LOG, "text/plain", "/reports?privat=true"), 422)
    clash = http.post(f"{API}/reports?private=true", json={"text": LOG, "private": False})
    assert "Give it once" in problem(clash, 422)
    assert "with `&`" in problem(post(http, LOG, "text/plain", "/reports?project=a?private=true"), 422)


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16", "utf-8"])
@pytest.mark.parametrize("multipart", [False, True])
def test_a_file_that_is_sent_as_a_field_is_decoded_as_a_file(http, encoding, multipart):
    remark = "Не удалось собрать программу для выбранного устройства"
    given = {"text": f"{remark}\n{build_log('size')}", "kernel": f"// {remark}\nkernel void k() {{}}\n"}
    fields = {name: text.encode(encoding) for name, text in given.items()}
    if multipart:
        response = http.post(f"{API}/reports", files={name: (None, data) for name, data in fields.items()})
    else:
        response = post(http, urlencode(fields), CURL, "/reports")
    assert http.get(f"{API}/reports/{response.json()['id']}/parts").json().items() >= given.items()


def test_files_of_a_form_become_the_parts(http):
    files = [
        ("text", ("build.log", LOG.encode("utf-16"))),
        ("text", ("more.log", b"Number of platforms 0")),
        ("kernel", ("a.cl", b'#include "a.h"\n')),
        ("headers", ("a.h", b"#define N 4\n")),
    ]
    report = http.post(f"{API}/reports", files=files, data={"options": "-DX=1", "private": "true"}).json()
    assert report["private"] is True
    assert http.get(f"{API}/reports/{report['id']}/parts").json() == {
        "text": f"{LOG}\nNumber of platforms 0",
        "kernel": '#include "a.h"\n',
        "options": "-DX=1",
        "headers": {"a.h": "#define N 4\n"},
    }


@pytest.mark.parametrize("path", ["/diagnose", "/reports"])
@pytest.mark.parametrize(
    ("body", "kind", "status", "cause"),
    [
        (b"", "text/plain", 422, "empty"),
        (b'{"text": " \\n"}', "application/json", 422, "empty"),
        (b"", "application/json", 422, "no body"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), None, 422, "image"),
        (bytes(range(32)) * 20, None, 422, "binary"),
        (b'{"text": "a",}', "application/json", 400, "line 1, column 1"),
        (LOG.encode(), "application/json", 400, "Content-Type: text/plain"),
        (b"[" * 19_000, "application/json", 400, "nested too deeply"),
        (b'{"text": ' + b"9" * 5000 + b"}", "application/json", 400, "too long"),
        (b'["a"]', "application/json", 422, "JSON object"),
        (b'{"text": 5}', "application/json", 422, "`text`: Input should be a valid string"),
        (b"--x\r\nbroken", "multipart/form-data; boundary=x", 400, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(http, path, body, kind, status, cause):
    assert cause in problem(post(http, body, kind, path), status)


def test_parts_past_their_limits_are_refused(http):
    assert "10 MiB" in problem(http.post(f"{API}/reports", json={"text": "x" * (MAX_TEXT_BYTES + 1)}), 413)
    assert "10 MiB" in problem(post(http, b"x" * (MAX_TEXT_BYTES + 1), CURL, "/reports"), 413)
    response = http.post(f"{API}/reports", json={"kernel": "x" * (MAX_KERNEL_BYTES + 1)})
    assert "2 MiB" in problem(response, 413)
    assert response.json()["errors"][0]["field"] == "kernel"


def test_a_paste_at_the_limit_is_taken(http):
    line = '[ 42%] Building "part.o", {one of many}\n'
    text = (build_log() + line * (MAX_TEXT_BYTES // len(line)))[:MAX_TEXT_BYTES]
    assert submit(http, text)["diagnosis"]["outcome"] == "diagnosed"


def test_an_error_never_echoes_the_value(http):
    response = http.post(f"{API}/reports", json={"text": ["my password is hunter2"]})
    assert "`text`" in problem(response, 422)
    assert "hunter2" not in response.text


def test_unknown_addresses_and_methods_are_problems(http):
    assert "nothing at this address" in problem(http.get(f"{API}/nothing"), 404)
    response = http.delete(f"{API}/reports")
    assert "method" in problem(response, 405)
    assert response.headers["allow"] == "GET, HEAD, POST, PUT"


@pytest.mark.parametrize("size", range(1, 8))
def test_signs_inside_strings_are_no_values_wherever_a_slice_ends(size, monkeypatch):
    monkeypatch.setattr(payloads, "_SLICE", size)
    text = json.dumps({"text": 'a "[,{" \\', "headers": ["\\\\", '\\"],']})
    assert list(payloads._values_so_far(text))[-1] == 9  # Five strings, two brackets and two commas.
