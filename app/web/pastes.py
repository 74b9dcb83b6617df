"""Reads a report's parts out of a form: its boxes and its attached files."""

from dataclasses import replace

from app.http import sources
from app.http.forms import Form, Upload
from app.parts import Parts
from app.services.errors import Invalid
from worker.sources.model import SOURCE

_KERNEL_SUFFIXES = (".cl", ".ocl")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".clh", ".hcl", ".inc", ".inl")
_HEADER_FIELD = "header:"
"""The start of the name of a field that asks for one header. The rest is the path by which it is included."""


def read_parts(form: Form, stored: Parts | None = None) -> Parts:
    """What a form gives of a report, or changes in a stored one. Its headers join the stored ones."""
    stored = stored or Parts()
    logs, kernels, headers = _sorted_files(form)
    typed_text, typed_kernel = (form.get(box).replace("\r\n", "\n") for box in ("text", "kernel"))  # Sent as CRLF.
    known = [typed_kernel, typed_text, stored.kernel or "", *(stored.headers or {}).values()]
    # A file that a source includes is a header, whatever it is called.
    wanted = set(map(sources.file_name, sources.included([*known, *(file.text for file in kernels + headers)])))
    headers += [file for file in kernels if sources.file_name(file.name) in wanted]
    others = sources.decoded(
        {
            "headers": [log for log in logs if sources.file_name(log.name) in wanted],
            "text": [log for log in logs if sources.file_name(log.name) not in wanted],
        }
    )
    headers += others["headers"]
    kernels = [file for file in kernels if file not in headers and file.text.strip()]
    if len(kernels) + bool(typed_kernel.strip()) > 1:
        raise Invalid("A report has one kernel. Give its source once, and attach what it includes as headers.")
    named = sources.by_name(headers, [*(file.text for file in kernels), *known])
    named = {_stored_name(name, stored): file for name, file in named.items()} | _asked_headers(form)
    saved = named | ({SOURCE: kernels[0]} if kernels else {})
    return Parts(
        text="\n".join(text for text in (typed_text, *(file.text for file in others["text"])) if text.strip()) or None,
        kernel=kernels[0].text if kernels else typed_kernel if typed_kernel.strip() else None,
        options=_options(form),
        headers=(stored.headers or {}) | {name: file.text for name, file in named.items()} if named else None,
        files={key: file.saved.to_dict() for key, file in saved.items()} or None,
    )


def _sorted_files(form: Form) -> tuple[list[Upload], list[sources.TextUpload], list[sources.TextUpload]]:
    """The logs, the kernels and the headers. A file among the logs that is named like source is taken as such."""
    logs, kernels, headers = [], list(form.files("kernel_file")), list(form.files("headers"))
    for upload in form.files("files"):
        name = upload.name.lower()
        if name.endswith(_KERNEL_SUFFIXES):
            kernels.append(upload)
        elif name.endswith(_HEADER_SUFFIXES):
            headers.append(upload)
        else:
            logs.append(upload)
    files = sources.decoded({"kernel": kernels, "headers": headers})
    return logs, files["kernel"], files["headers"]


def _stored_name(name: str, stored: Parts) -> str:
    """A file replaces the one stored header that has its name, in whatever folder."""
    same = [path for path in stored.headers or {} if sources.file_name(path) == name]
    return same[0] if len(same) == 1 else name


def _asked_headers(form: Form) -> dict[str, sources.TextUpload]:
    asked = [
        replace(uploads[0], name=field.removeprefix(_HEADER_FIELD).lstrip("/"))
        for field, uploads in form.uploads.items()
        if field.startswith(_HEADER_FIELD)
    ]
    return {file.name: file for file in sources.decoded({"headers": asked})["headers"]}


def _options(form: Form) -> str | None:
    """The options if the visitor changed them, and "" if they emptied the field."""
    options = form.get("options").strip()
    return None if options.split() == form.get("options_shown").split() else options
