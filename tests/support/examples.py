"""The examples beside the families' patterns, as whole pastes."""

import re

_PLACES = {"error": "<kernel>:1:1: error: ", "warning": "<kernel>:1:1: warning: ", "host": "main.c:1:1: error: "}


def as_paste(rule, example):
    """An example is only the message. This adds the place and the line of context that its rule asks for."""
    if rule.on in _PLACES and not re.search(r"(?:error|warning)[ \w#-]{0,8}:", example):
        example = _PLACES[rule.on] + example
    if rule.on in ("error", "warning") or rule.context == "build":
        return f"clBuildProgram failed\n{example}"
    return f"Using OpenCL\n{example}" if rule.on != "host" and rule.context in ("likely", "opencl") else example
