"""Forms give the same fields in either encoding, within bounded memory."""

import asyncio
import tracemalloc
from urllib.parse import urlencode

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.datastructures import Headers

from app.http import forms
from app.http.problems import Problem

NAMES = st.text("abc_ é", min_size=1, max_size=5)
FIELDS = st.dictionaries(NAMES, st.lists(st.text(max_size=30), min_size=1, max_size=2), min_size=1, max_size=4)


def multipart(fields, files=(("upload", ("", b"")),)):
    request = httpx.Request("POST", "http://site", data=fields, files=list(files))
    return request.headers["content-type"], request.read()


def urlencoded(fields):
    return "application/x-www-form-urlencoded", urlencode(fields, doseq=True).encode()


def read(content_type, body):
    return asyncio.run(forms.parse_form(body, Headers({"content-type": content_type})))


@given(FIELDS, st.sampled_from([multipart, urlencoded]))
def test_fields_arrive_as_they_were_sent(fields, encode):
    form = read(*encode(fields))
    assert {name: form.all(name) for name in fields} == fields


@pytest.mark.parametrize("encode", [multipart, urlencoded])
def test_a_long_field_of_escapes_takes_a_few_times_its_size(encode):
    text = "é€\n" * 100_000
    content_type, body = encode({"text": text})
    tracemalloc.start()
    form, peak = read(content_type, body), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert form.get("text") == text
    assert peak < 10 * len(body)


@pytest.mark.parametrize("encode", [multipart, urlencoded])
def test_the_number_of_fields_is_bounded(encode):
    with pytest.raises(Problem, match="1000"):
        read(*encode({"a": ["1"] * (forms.MAX_FIELDS + 1)}))


def test_a_file_input_that_was_left_empty_is_no_file():
    part = b'--x\r\nContent-Disposition: form-data; name="log"; filename="%s"\r\n\r\n%s\r\n'
    form = read("multipart/form-data; boundary=x", part % (b"", b"") + part % (b"a.log", b"\xff") + b"--x--\r\n")
    assert form.files("log") == [forms.Upload("a.log", b"\xff")]


def test_a_form_that_is_cut_short_is_refused():
    content_type, body = multipart({}, [("log", ("a.log", b"x" * 500))])
    with pytest.raises(Problem, match="cut short"):
        read(content_type, body[:-100])
