"""Find the macro that replaced a name in a declaration."""

import re

from app.classifiers.parse.messages import Message
from app.classifiers.parse.options import defines
from app.classifiers.parse.origins import is_driver_header
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.checks.registry import check, enricher
from app.classifiers.rules.hit import Hit

_EXPANDED = re.compile(r"expanded from (?:here|macro '(?P<macro>\w+)')")
_DEFINITION = re.compile(r"\s*#\s*define\s+(?P<macro>\w+)(?P<arguments>\()?")
_REDEFINED = re.compile(r"'(?P<macro>\w+)' macro redefined")
_MAX_WARNINGS = 200
_OPTIONS_FILE = ("<command line>", "<built-in>")
_DECLARATOR = re.compile(r"expected (?:identifier|member name|parameter declarator|an identifier)")
_DECLARED = r"\b(?:u?(?:char|short|int|long)|float|double|half|bool|size_t|\w+_t)\d*[\s*]+{name}\b"
_NAME_COLUMN = len("#define ") + 2
"""An option becomes `#define NAME VALUE`, so a note's column less this is the length of NAME."""


@check
def macro_rewrote_a_name(hit: Hit, paste: ParsedPaste) -> bool:
    """Accept a parse error at a macro's expansion, where a declaration needs a name."""
    message = hit.message
    if message is None:
        return False
    note = next((note for note in reversed(message.notes) if _EXPANDED.search(note.text)), None)
    in_header, options = is_driver_header(message.file), defines(paste.environment.options)
    macro = _macro(message, note, options)
    declared = bool(macro and message.echo and re.search(_DECLARED.format(name=macro), message.echo))
    if in_header:
        # A driver's own macros expand in its headers too, and then the fault lies elsewhere.
        drivers_own = note is not None and note.file not in _OPTIONS_FILE and is_driver_header(note.file)
        if drivers_own or not (note or macro):
            return False
    elif not (macro and (declared or (note and not message.echo and _DECLARATOR.search(message.text)))):
        return False
    hit.facts = {"macro": macro} if macro else {}
    hit.facts["victim"] = "the driver's headers" if in_header else "the kernel's own declaration"
    if in_header and message.file not in _OPTIONS_FILE:
        hit.facts["header"] = re.split(r"[\\/]", message.file or "")[-1]
    if note:
        hit.indexes.append(note.index)
    if not in_header and not declared:
        hit.confidence = "low"
    return True


@check
def driver_took_the_macro(hit: Hit, paste: ParsedPaste) -> bool:
    """The error is at a macro that the driver's header has defined again, as PoCL does with every builtin's name."""
    places = {(note.file, note.line) for note in hit.message.notes} if hit.message else set()
    for warning in paste.messages[:_MAX_WARNINGS]:
        redefined = _REDEFINED.match(warning.text)
        if redefined and is_driver_header(warning.file) and (warning.file, warning.line) in places:
            hit.facts = {"macro": redefined["macro"], "victim": "the driver's headers"}
            hit.indexes.append(warning.index)
            return True
    return False


def _macro(message: Message, note: Message | None, options: dict[str, str]) -> str | None:
    if note is None:
        return message.token if message.token in options else None
    if definition := _DEFINITION.match(note.echo or ""):
        return None if definition["arguments"] else definition["macro"]
    if (expanded := _EXPANDED.search(note.text)) and expanded["macro"]:
        return expanded["macro"]
    if message.token and message.token.isidentifier():
        return message.token
    return _by_position(note, options) if note.file in _OPTIONS_FILE else None


def _by_position(note: Message, options: dict[str, str]) -> str | None:
    """The option that a note such as `<command line>:4:13` points at: by its name's length, then by its place."""
    names = list(options)
    at_its_place = [name for place, name in enumerate(names, 1) if place == note.line]
    fitting = [name for name in names if len(name) == (note.column or 0) - _NAME_COLUMN] or at_its_place
    if len(fitting) > 1:
        # Only a value that is not an identifier breaks a declaration, and headers use lower-case names.
        fitting = [name for name in fitting if not options[name].isidentifier()] or fitting
        fitting = [name for name in fitting if not name.isupper()] or fitting
    if len(fitting) > 1:
        fitting = [name for name in fitting if name in at_its_place]
    return fitting[0] if fitting else None


@enricher
def name_the_macro(hit: Hit, paste: ParsedPaste) -> None:
    """Add the option that defines the macro, the line that shows it, and a name to use instead."""
    macro = hit.facts.get("macro")
    if macro is None:
        return
    renamed = hit.facts["renamed"] = f"APP_{macro.upper()}"
    value = defines(paste.environment.options).get(macro)
    hit.facts["new_option"] = f"{renamed}={value}" if value else renamed
    if value is not None:
        hit.facts["option"] = f"-D {macro}={value}"
        options = paste.environment.options or ""
        hit.indexes[2:2] = [index for index, line in enumerate(paste.lines) if options in line][:1]
