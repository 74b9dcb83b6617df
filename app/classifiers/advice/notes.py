"""Notes: advice that is not about a failure."""

from app.classifiers.model import Diagnosis
from app.classifiers.parse.drivers import DRIVERS
from app.classifiers.parse.machine import health_notes
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.parse.status import STATUSES
from app.classifiers.rules.checks.recording import is_recording

_UNMAINTAINED = ("clover", "beignet")


def notes_on(diagnosis: Diagnosis, paste: ParsedPaste) -> list[str]:
    """What a reader should know besides the findings."""
    notes = (_status(diagnosis), _better_platform(diagnosis), _no_failure(diagnosis, paste))
    return [*filter(None, notes), *([] if is_recording(paste) else health_notes(paste.system))]


def _status(diagnosis: Diagnosis) -> str | None:
    code = diagnosis.environment.status
    if code is None or not (diagnosis.tentative or diagnosis.without_guess().outcome == "unrecognized"):
        return None
    return f"Status {code} is `{STATUSES[code].name}`. {STATUSES[code].meaning}"


def _better_platform(diagnosis: Diagnosis) -> str | None:
    driver = diagnosis.environment.driver
    if driver not in _UNMAINTAINED or diagnosis.outcome == "no-failure":
        return None
    for platform in diagnosis.platforms:
        usable = [device for device in platform.devices if device.type != "cpu"]
        if (
            usable
            and platform.driver in DRIVERS
            and platform.driver not in (*_UNMAINTAINED, "oclgrind", "pocl", "intel-cpu")
        ):
            return (
                f"The application chose {DRIVERS[driver].name}, which is no longer developed, although "
                f"{DRIVERS[platform.driver].name} is installed and offers a device. "
                f"Select that platform in the application."
            )
    return None


def _no_failure(diagnosis: Diagnosis, paste: ParsedPaste) -> str | None:
    if diagnosis.outcome != "no-failure":
        return None
    origins = {message.origin for message in paste.messages if message.severity == "error" and message.line is not None}
    if "foreign" in origins:
        return (
            "These errors come from another language's compiler (such as CUDA, "
            "HIP, Metal or a shader), not from OpenCL."
        )
    if "host" in origins:
        return (
            "These errors come from the compiler of the host program, and none "
            "of them is about OpenCL's headers or library."
        )
    if any(message.severity == "warning" and message.origin == "kernel" for message in paste.messages):
        return "The build log holds only warnings, which do not stop a build."
    return None
