"""The verdict in words, and what else a reader of a reproduction should know."""

import re
from collections.abc import Iterator, Sequence

from app.classifiers.parse.drivers import DRIVERS
from worker.build import allowed_options
from worker.model import Build, Request, Target

_NOT_OFFERED = "it needs something that none of these compilers offers"
# Failing everywhere shows that the kernel is wrong, except with these families.
_OTHER_CAUSES = {
    "include-not-found": "a header that it includes was not supplied",
    "invalid-build-option": "none of these compilers takes its build options",
    "warnings-as-errors": "`-Werror` turns its warnings into errors",
    "compiler-crash": "the compilers break down on it",
} | dict.fromkeys(
    ("extension-missing", "inline-asm-unsupported", "cl-std-unsupported", "fp64-unsupported", "fp16-unsupported"),
    _NOT_OFFERED,
)
_NOT_FOUND = re.compile(r"error: .{0,300}?'([^'\n]{1,200})' file not found")
_SYSTEM_HEADER = re.compile(
    r"(?:std\w+|math|string|limits|float|assert|time|inttypes|cuda\w*|opencl-c[\w-]*|(?:CL|OpenCL|clc|sys)/.*)\.h(?:pp)?|\w+"
)
_MAX_NAMED = 3
_MAX_WITHHELD = 8


def summary(request: Request, builds: Sequence[Build]) -> str:
    """A few sentences on a first round that has ended."""
    limited = [build for build in builds if build.limitation and build.verdict != "reproduced"]
    counted = [build for build in builds if build not in limited]
    failing = [build for build in counted if build.verdict in ("reproduced", "fails")]
    passing, crashed, slow = ([b for b in counted if b.verdict == name] for name in ("builds", "crashed", "timeout"))
    if not (failing or passing or crashed or slow or limited):
        return "The kernel was not built: no compiler could be run."
    whole = not (crashed or slow or (limited and (passing or len(failing) == 1)))
    sentences = [
        _overall(failing, passing, probe=request.origin == "probe", whole=whole),
        _unfinished([*crashed, *slow]) if not (failing or passing) else "",
        _compared(request, failing, passing),
        *(f"Add `{name}` to have it built." for name in missing_headers(builds)[:_MAX_NAMED]),
        f"{_names(crashed)} crashed or reached a limit." if crashed else "",
        f"{_names(slow)} ran out of time." if slow else "",
        _limited(limited, alone=not (failing or passing or crashed or slow)),
    ]
    return " ".join(filter(None, sentences))


def missing_headers(builds: Sequence[Build]) -> list[str]:
    """The headers that builds did not find, but for the host's and the driver's, which nobody can supply."""
    names = (name for build in builds if build.family == "include-not-found" for name in _NOT_FOUND.findall(build.log))
    return [name for name in dict.fromkeys(names) if not _SYSTEM_HEADER.fullmatch(name)]


def untested(request: Request, builds: Sequence[Build]) -> str | None:
    """Says so if the reporter's compiler is known and was not run."""
    if request.driver is None:
        return None
    theirs = [build for build in builds if build.driver == request.driver and build.verdict != "unavailable"]
    if request.driver != "other" and any(not build.emulated for build in theirs):
        return None
    name = f" ({DRIVERS[request.driver].label})" if request.driver in DRIVERS else ""
    emulated = ", only on an emulation of it" if any(build.emulated for build in theirs) else ""
    confirmed = any(build.verdict == "reproduced" for build in theirs)
    stands = " The diagnosis from your log stands." if request.reported and not confirmed else ""
    return f"Not tested on your compiler{name}{emulated}.{stands}"


def notes(request: Request, targets: Sequence[Target]) -> list[str]:
    """How what was built differs from what the reporter built."""
    found = []
    if request.origin == "probe":
        found.append(
            "This is a probe: a small kernel made from the log alone. It can repeat the failure but proves no fix; "
            "add the kernel for that."
        )
    if request.origin == "log":
        found.append("The kernel was taken from the source that the log prints.")
    if withheld := allowed_options.check(request.program.options).withheld:
        shown = ", ".join(f"`{option[:80].replace('`', ' ')}`" for option in withheld[:_MAX_WITHHELD])
        more = f" and {len(withheld) - _MAX_WITHHELD} more" if len(withheld) > _MAX_WITHHELD else ""
        found.append(f"Built without {shown}{more}: options that reach files or other programs are not passed on.")
    return found + [note for target in targets for note in _differences(request, target)]


def _differences(request: Request, target: Target) -> Iterator[str]:
    """How a vendor's compiler differs from the reporter's."""
    if not target.architecture:
        return
    compiler = target.name.removesuffix(f" for {target.architecture}")
    for card in request.cards:
        if card.driver == target.driver and card.architecture != target.architecture:
            yield f"{compiler} built for {target.architecture}, not for your {card.name} ({card.architecture})."
    version = request.driver_version
    if (
        version
        and target.versions
        and request.driver == target.driver
        and not f"{version}.".startswith(target.versions)
    ):
        yield f"Your driver's version is {version}, and the compiler here is {compiler}, so its verdict may differ."


def _unfinished(builds: Sequence[Build]) -> str:
    if len(builds) < 2:
        return ""
    return "No compiler could finish it, so the kernel is the likely cause: look for macros that expand without bound."


def _limited(builds: Sequence[Build], *, alone: bool) -> str:
    if not builds:
        return ""
    limits = "a limit of its own" if len(builds) == 1 else "limits of their own"
    ending = ". No fault was found" if alone else ", not a fault"
    return f"{_names(builds)} could not build it because of {limits}{ending} in the kernel."


def _overall(failing: Sequence[Build], passing: Sequence[Build], *, probe: bool, whole: bool) -> str:
    fails, builds = ("The probe fails", "The probe builds") if probe else ("Fails", "Builds")
    if failing and passing:
        if len(failing) <= max(_MAX_NAMED, len(passing)):
            return f"{fails} only on {_names(failing)}: a portability problem."
        return f"{builds} only on {_names(passing)}: a portability problem."
    verb, group = (fails, failing) if failing else (builds, passing)
    if not group:
        return ""
    if not whole:
        return f"{verb} on {_names(group)}."
    if len(group) == 1:
        return f"{verb} on {_names(group)}, the only compiler tried."
    if passing:
        return f"{verb} on all {len(group)} compilers tried."
    return f"{verb} everywhere." if probe else f"{verb} everywhere: {_cause(failing)}."


def _cause(failing: Sequence[Build]) -> str:
    if any(build.withheld for build in failing):
        return "perhaps because an option was not passed on"
    if all(build.limitation for build in failing):
        return _NOT_OFFERED
    causes = {_OTHER_CAUSES.get(build.family or "") for build in failing if not build.limitation}
    return "the kernel is wrong" if None in causes else str(causes.pop()) if len(causes) == 1 else _NOT_OFFERED


def _compared(request: Request, failing: Sequence[Build], passing: Sequence[Build]) -> str:
    """Whether the failures are the reported one."""
    same = [build for build in failing if build.verdict == "reproduced"]
    if not request.reported or not (failing or passing):
        return ""
    if not same:
        return "That is not the failure you reported." if failing else "The failure you reported did not appear."
    if len(same) == len(failing):
        return "That is the failure you reported."
    return f"The failure you reported appears on {_names(same)}."


def _names(builds: Sequence[Build]) -> str:
    names = [f"{build.name} (emulated)" if build.emulated else build.name for build in builds]
    if len(names) > _MAX_NAMED + 1:
        names[_MAX_NAMED:] = [f"{len(names) - _MAX_NAMED} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
