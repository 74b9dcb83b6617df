"""The form reader gives the same fields however the body is cut into pieces, and keeps what it can of a huge one."""

from urllib.parse import urlencode

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.http import forms
from app.http.problems import Problem

NAMES = st.text("abc_ é", min_size=1, max_size=5)
FIELDS = st.dictionaries(NAMES, st.lists(st.text(max_size=30), min_size=1, max_size=2), min_size=1, max_size=4)


def multipart(fields, files=(("upload", ("", b"")),)):
    request = httpx.Request("POST", "http://site", data=fields, files=list(files))
    return request.headers["content-type"], request.read()


def urlencoded(fields):
    return "application/x-www-form-urlencoded", urlencode(fields, doseq=True).encode()


def read(content_type, body, step=65536):
    reader = forms.FormReader(content_type)
    for start in range(0, len(body), step):
        reader.feed(body[start : start + step])
    return reader.finish()


@given(FIELDS, st.integers(1, 9), st.sampled_from([multipart, urlencoded]))
def test_fields_survive_any_split(fields, step, encode):
    form = read(*encode(fields), step)
    assert {name: form.all(name) for name in fields} == fields


@pytest.mark.parametrize("encode", [multipart, urlencoded])
def test_a_huge_field_is_cut_and_the_rest_is_kept(encode):
    form = read(*encode({"title": "before", "text": "x" * (forms.MAX_FIELD_BYTES + 1), "options": "-Dafter"}))
    assert (form.get("title"), len(form.get("text")), form.get("options")) == (
        "before",
        forms.MAX_FIELD_BYTES,
        "-Dafter",
    )
    with pytest.raises(Problem, match="sent as text is too large"):
        form.check()


def test_all_fields_together_are_bounded():
    form = read(*multipart({}, [("log", (f"{number}.log", bytes(forms.MAX_KEPT_BYTES // 2))) for number in range(3)]))
    assert sum(len(upload.data) for upload in form.files("log")) < forms.MAX_KEPT_BYTES + 10_000
    assert form.cut == {"log"}
    with pytest.raises(Problem, match="more than 1000 fields"):
        read(*urlencoded({"a": ["1"] * (forms.MAX_FIELDS + 1)}))


def test_a_file_input_that_was_left_empty_is_no_file():
    part = b'--x\r\nContent-Disposition: form-data; name="log"; filename="%s"\r\n\r\n%s\r\n'
    form = read("multipart/form-data; boundary=x", part % (b"", b"") + part % (b"a.log", b"\xff") + b"--x--\r\n")
    assert form.files("log") == [forms.Upload("a.log", b"\xff")]


def test_a_form_that_is_cut_short_is_refused():
    content_type, body = multipart({}, [("log", ("a.log", b"x" * 500))])
    with pytest.raises(Problem, match="cut short"):
        read(content_type, body[:-100])
