"""Failures that a visitor can try in one click."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Example:
    """What the form would hold, and the words on its button."""

    title: str
    about: str
    text: str = ""
    kernel: str = ""


_AMBIGUOUS_CALL_LOG = """\
[info] loading photo.png (1920x1080)
[info] platform: NVIDIA CUDA, device: NVIDIA GeForce RTX 3060
[error] clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE (-11)
<kernel>:4:16: error: call to 'min' is ambiguous
    int next = min(x + 1, width - 1);
               ^~~
[info] falling back to the CPU
"""

_AMBIGUOUS_CALL_KERNEL = """\
__kernel void blur(__global const float *in, __global float *out, uint width)
{
    int x = get_global_id(0);
    int next = min(x + 1, width - 1);
    out[x] = 0.5f * (in[x] + in[next]);
}
"""

_MACRO_LOG = """\
Using Clover: AMD Radeon RX 570 Series (polaris10, LLVM 15.0.6, DRM 3.49)
Build options: -cl-std=CL1.1 -D STEPS=64 -D dim=3
In file included from <built-in>:1:
In file included from /usr/include/clc/clc.h:32:
/usr/include/clc/workitem/get_global_id.h:1:51: error: expected ')'
<command line>:2:13: note: expanded from here
#define dim 3
            ^
clBuildProgram returned -11
"""

_LOCAL_KERNEL = """\
__kernel void reverse(__global float *data, int enabled)
{
    size_t i = get_local_id(0);
    if (enabled) {
        __local float tile[64];
        tile[i] = data[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[get_global_id(0)] = tile[63 - i];
    }
}
"""

_NO_PLATFORM = """\
$ python3 simulate.py
Traceback (most recent call last):
  File "simulate.py", line 7, in <module>
    platforms = cl.get_platforms()
pyopencl._cl.LogicError: clGetPlatformIDs failed: PLATFORM_NOT_FOUND_KHR
$ grep PRETTY /etc/os-release
PRETTY_NAME="Ubuntu 24.04.1 LTS"
$ clinfo
Number of platforms                               0
"""

EXAMPLES = {
    "ambiguous-call": Example(
        "A build log with its kernel",
        "See the error reproduced and a fix proven.",
        text=_AMBIGUOUS_CALL_LOG,
        kernel=_AMBIGUOUS_CALL_KERNEL,
    ),
    "macro": Example("An error in the driver's own header", "The log points at the wrong file.", text=_MACRO_LOG),
    "no-platform": Example("No OpenCL platform found", "A Python traceback and clinfo.", text=_NO_PLATFORM),
    "kernel-only": Example("A kernel and no log", "It is built here to get one.", kernel=_LOCAL_KERNEL),
}
