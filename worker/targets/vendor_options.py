"""Build options that the specification defines, and those that only one vendor's driver takes."""

import re
from collections.abc import Iterable

_BY_DRIVER = {
    "nvidia": r"--?(?:cl-)?nv-.*",
    "intel-gpu": r"-(?:cl-intel|ze)-.*|-cl-no-subgroup-ifp",
    "intel-cpu": r"-cl-intel-.*|-profiling",
    "amd-app": r"-f(?:no-)?bin-.*|-legacy|-O5",
    "amd-rocm": r"-f(?:no-)?bin-.*|-legacy|-O5|-m(?:no-)?(?:cumode|wavefrontsize64|code-object).*",
    "mali": r"-cl-arm-.*|-fkernel-.*",
    "adreno": r"-qcom-.*",
    "apple": r"-cl-auto-vectorize-.*",
}
_STANDARD = re.compile(
    r"-(?:w|Werror|g|cl-(?:std=CL(?:1\.[12]|[23]\.0)|single-precision-constant|denorms-are-zero|opt-disable"
    r"|fp32-correctly-rounded-divide-sqrt|mad-enable|no-signed-zeros|unsafe-math-optimizations|finite-math-only"
    r"|fast-relaxed-math|uniform-work-group-size|no-subgroup-ifp|kernel-arg-info|strict-aliasing))"
)


def is_standard_option(option: str) -> bool:
    """Whether OpenCL's specification defines this option, and it takes no value of the user's."""
    return bool(_STANDARD.fullmatch(option))


def is_foreign_option(driver: str, option: str) -> bool:
    """Whether this option belongs to some other vendor's driver."""
    owners = [owner for owner, pattern in _BY_DRIVER.items() if re.fullmatch(pattern, option)]
    return bool(owners) and driver not in owners


def without_own(driver: str | None, options: Iterable[str]) -> list[str]:
    """The options less those that this driver would take itself, and not hand to clang."""
    own = _BY_DRIVER.get(driver or "")
    return [option for option in options if not (own and re.fullmatch(own, option))]
