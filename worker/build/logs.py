"""Makes a compiler's log the same from one build to the next, and free of this machine's paths."""

import re

_POCL_SOURCE = re.compile(r"(?:/proc/self/cwd/)?\.cache/+(?:tempfile_\w+|[\w/]+/program)\.cl")
_SCRATCH = re.compile(r"/proc/self/cwd/+(?:\.cache/+)?")
_COMGR = re.compile(r"(?:/proc/self/cwd/+)?comgr-[\w-]+/(?:input|output|include)/")
_OCLOC = re.compile(
    r"^(?:Build succeeded\.|Build failed with error code: -?\d+|Command was: .*)(?:\n|\Z)", re.MULTILINE
)
_POCL_REMARKS = re.compile(
    r"(?<!error: )<unknown>:0:0: (?!in function|error).{0,300}?(?:\n|(?=<unknown>:|Device \S)|$)"
)
_PACKAGES = re.compile(r"(?<![^\s'\"=<(])/[^\s'\":]{0,400}/(?:site|dist)-packages/(?:pyopencl/\.libs/\.\./\.\./)?")


def tidy(log: str, scratch: str) -> str:
    """Name the source `kernel.cl` where PoCL made a name up, and drop folders. Lines and columns stay."""
    log = log.replace(f"{scratch}/", "/proc/self/cwd/").replace(scratch, ".")
    log = _OCLOC.sub("", _COMGR.sub("", log))
    log = _SCRATCH.sub("", _POCL_SOURCE.sub("kernel.cl", log))
    if "-packages/" in log:
        log = _PACKAGES.sub("", log)
    return _POCL_REMARKS.sub("", log).replace("\0", "")


def clip(log: str, limit: int) -> str:
    """At most about `limit` characters. The end is kept too: after a flood of warnings, the error is there."""
    if len(log) <= limit:
        return log
    head, tail = log[: limit * 3 // 4], log[-(limit // 4) :]
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n[{len(log) - len(head) - len(tail):,} characters left out]\n{tail}"
