"""Where a paste shows the cause, the step that removes it comes before the general ones."""

import pytest

from app.classifiers import diagnose

FIRST = {
    "Invalid OpenCL device index 3": "Choose a number",
    "OpenCL: the requested device 1 was not found": "Choose a number",
    "clCreateContext failed: CL_DEVICE_NOT_AVAILABLE": "Close the other program",
    "Read-write data race at local memory address 0x1000000000004\n\tKernel: reduce": "Mend the kernel",
    " * ABOUT        XMRig/6.21.0\nopencl   GPU #0 COMPUTE ERROR": "Return the GPU to its stock settings",
    "* Device #1: Outdated or broken Intel OpenCL runtime '18.1' detected!": "Try another version of the OpenCL driver",
    "[AVHWDeviceContext @ 0x55] QSV to OpenCL mapping is not available": "Use a driver that shares video frames",
    "pyopencl._cl.LogicError: clCreateKernel failed: INVALID_KERNEL_NAME": "List the kernels",
    "pyopencl._cl.LogicError: clEnqueueReadBuffer failed: INVALID_VALUE": "Compare the call's arguments",
}


def titles(paste):
    return [remedy.title for remedy in diagnose(paste).findings[0].remedies]


@pytest.mark.parametrize("paste", FIRST)
def test_first_remedy(paste):
    assert titles(paste)[0].startswith(FIRST[paste])


def test_a_reset_by_i915_offers_more_time_among_the_first_three():
    assert "Give kernels more time" in titles("i915 0000:00:02.0: [drm] clpeak[22] context reset due to GPU hang")[:3]


def test_registering_a_driver_comes_before_removing_one():
    found = titles("No OpenCL device found")
    assert found[1].startswith("If a driver is installed") and found[2].startswith("Remove the OpenCL drivers")
