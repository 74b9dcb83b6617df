"""What `cltriage machine`, clinfo, rocminfo and dmesg say about the reporter's machine.

Most pastes hold none of them, so each reader is imported only when a literal shows that it has work to do.
"""

from app.classifiers.parse.machine.model import Agent, System, may_be_raw_list

__all__ = ["Agent", "System", "health_notes", "read_system"]

_CLINFO_WORDS = (
    *("Platform Name", "Number of platforms", "Device Name", "OpenCL C version:", "Board name:"),
    *("CL_PLATFORM_NAME", "CL_DEVICE_NAME", "#PLATFORMS", "Platform #0"),
)


def read_system(lines: list[str]) -> System:
    """Read every dump in a cleaned paste. Line indexes in the result count from 0."""
    system = System()
    text = "\n".join(lines)
    if "cltriage machine report" in text:
        from app.classifiers.parse.machine.report import read_report

        read_report(lines, system)
    if "Agent" in text or "amdgpu" in text or "kfd" in text:
        from app.classifiers.parse.machine.rocm import read_rocm

        read_rocm(lines, system)
    if any(word in text for word in _CLINFO_WORDS) or may_be_raw_list(text):
        from app.classifiers.parse.machine.clinfo import read_clinfo

        read_clinfo(lines, text, system)
    return system


def health_notes(system: System) -> list[str]:
    """Advice about the machine that is no failure, most important first."""
    if not (system.platforms or system.agents or system.chips):
        return []
    from app.classifiers.parse.machine.health import notes

    return notes(system)
