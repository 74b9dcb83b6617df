"""However a log was saved it gives the same text, and what is no text gets a message that says what to do."""

import codecs
import gzip
import io
import pickle
import random
import tarfile
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.classifiers.text.decode import (
    MAX_KERNEL_BYTES,
    MAX_TEXT_BYTES,
    InputError,
    check_text,
    decode,
    decode_file,
    decode_lines,
)

LOG = "a.cl:3:5: error: ‘größe’ is not declared\r\n1 error generated.\r\n"


def refusal(function, given, **keywords):
    with pytest.raises(InputError) as caught:
        function(given, **keywords)
    return caught.value


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_unicode_with_or_without_a_mark(encoding, mark, pack):
    assert decode(pack((mark + LOG).encode(encoding))) == LOG


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "‘x’ wurde nicht geöffnet"),
        ("cp850", "Datei kann nicht geöffnet werden: ungültig"),
        ("cp1251", "Не удается открыть файл включение: нет такого файла или каталога"),
        ("cp866", "Не удается открыть файл включение: нет такого файла или каталога"),
        ("gbk", "无法打开包括文件，没有这个文件或者目录，请检查您的设置"),
        ("cp932", "ファイルを開けません。そのようなファイルやディレクトリはありません"),
    ],
)
def test_windows_code_pages(encoding, words):
    text = f"main.c(3): fatal error C1083: {words}: 'CL/cl.h'\n"
    assert decode(text.encode(encoding)) == text


def test_one_broken_byte_leaves_the_ascii_of_a_log_readable():
    text = "a.cl:3:5: error: ‘size’ is not declared in this scope\n1 error generated.\n"
    assert "is not declared in this scope\n1 error generated." in decode(text.encode() + b"\xff")


def test_utf16_that_was_cut_short_is_refused_with_the_cause():
    assert "damaged or unknown encoding" in str(refusal(decode, codecs.BOM_UTF16_LE + LOG.encode("utf-16-le")[:-1]))


@pytest.mark.parametrize(
    ("saved_as", "encoding", "bom"),
    [("utf-8", "utf_8", False), ("utf-8-sig", "utf_8", True), ("utf-16", "utf_16", True), ("cp1252", "cp1252", False)],
)
def test_a_file_says_how_it_was_saved(saved_as, encoding, bom):
    text = "// La mémoire à côté, où ça déborde\r\nkernel void k(global int *a) { a[0] = 1; }\r\n"
    assert decode_file(text.encode(saved_as)) == (text, encoding, bom)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_stream_is_read_a_line_at_a_time(encoding):
    lines = ['{"text": "plain"}\n', "x" * 200 + "\n", '{"text": "‘x’ wurde nicht geöffnet"}\n']
    stream = io.BufferedReader(io.BytesIO("".join(lines).encode(encoding)))
    first, too_long, last = decode_lines(stream, 100)
    assert (first, too_long.kind, last) == (lines[0], "too-large", lines[2])


def test_gzip_members_are_joined():
    assert decode(gzip.compress(b"one\n") + gzip.compress(b"two\n")) == "one\ntwo\n"


def test_a_gzip_bomb_is_refused_without_unpacking_it():
    bomb = gzip.compress(b"a" * 2**20) * 1000
    tracemalloc.start()
    error = refusal(decode, bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert error.kind == "too-large"
    assert peak < 3 * MAX_TEXT_BYTES


def zipped():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("log.txt", LOG)
    return data.getvalue()


def tarred():
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("log.txt"))
    return gzip.compress(data.getvalue())


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(20), "screenshot"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "screenshot"),
        (b"RIFF\0\0\0\0WEBPVP8 ", "screenshot"),
        (zipped(), "Unpack"),
        (tarred(), "Unpack"),
        (b"%PDF-1.7\n", "Copy the text"),
        (b"\x7fELF\x02\x01", "compiled"),
        (gzip.compress(LOG.encode())[:-12], "damaged"),
        (random.Random(1).randbytes(2000), "plain text"),
        (bytes(100), "plain text"),
        (b"\0\1\2", "plain text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_refused_with_advice(data, advice):
    error = refusal(decode, data)
    assert error.kind == "binary"
    assert advice in str(error)


def test_a_log_with_nuls_and_colour_is_still_a_log():
    assert decode(b"\x1b[31merror\x1b[0m\0\n" + bytes(4096) + b"next\n") == "\x1b[31merror\x1b[0m\nnext\n"


def test_a_kernel_keeps_its_nuls_visible():
    assert check_text("kernel void k() {}\0", what="kernel") == "kernel void k() {}\u2400"


@pytest.mark.parametrize("text", ["", " \r\n\t", "\ufeff\n"])
def test_empty_text_is_refused(text):
    assert refusal(check_text, text).kind == "empty"


@pytest.mark.parametrize(
    ("what", "limit", "size"), [("paste", MAX_TEXT_BYTES, "10 MiB"), ("kernel", MAX_KERNEL_BYTES, "2 MiB")]
)
def test_the_limit_is_in_bytes_and_exact(what, limit, size):
    assert len(check_text(decode(b"a" * limit, what=what), what=what)) == limit
    for error in refusal(decode, b"a" * (limit + 1), what=what), refusal(check_text, "é" * (limit // 2 + 1), what=what):
        assert error.kind == "too-large"
        assert f"The {what} is larger than the limit of {size}" in str(error)


def test_an_error_crosses_a_process_boundary():
    error = refusal(check_text, "")
    copy = pickle.loads(pickle.dumps(error))
    assert (copy.kind, str(copy)) == (error.kind, str(error))


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.one_of(st.binary(), st.text(st.characters()).map(lambda text: text.encode("utf-16", "surrogatepass"))))
def test_any_bytes_are_refused_or_safe_to_store(data):
    try:
        text = check_text(decode(data))
    except InputError as error:
        assert error.kind in ("empty", "binary")
    else:
        assert b"\0" not in text.encode("utf-8")


def test_lone_surrogates_are_replaced():
    assert check_text("error \ud83d here") == "error \ufffd here"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("├── build\n│   └── blur.cl ✗ CL_INVALID_VALUE", "utf-8"),
        ("\x1b[1;31merror:\x1b[0m \x1b[1m‘größe’\x1b[0m \x1b[32m→\x1b[0m\n" * 50, "utf-8"),
        ("\x1b[1;31merror:\x1b[0m -11 \x1b[0m\x1b[0m\nGerät größe\n", "cp1252"),
    ],
    ids=["boxes", "colour", "colour in a code page"],
)
def test_a_terminals_decorations_do_not_change_the_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text
