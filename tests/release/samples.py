"""Logs and kernels written for these tests."""

KERNEL = (
    "__kernel void scale(__global float *data)\n{\n    float half = 0.5f;\n    data[get_global_id(0)] *= half;\n}\n"
)
KERNEL_WITH_HEADER = '#include "scale.h"\n__kernel void scale(__global float *data) { data[0] = sqrt(STEPS); }\n'
USES_GAIN = "__kernel void amplify(__global float *data) { data[0] *= GAIN; }\n"
HEADERS = {"scale.h": "#define STEPS (2 * ROUNDS)\n"}


def failed_build(*messages):
    """Messages of a compiler, as an application prints them."""
    return "\n".join(["clBuildProgram failed: CL_BUILD_PROGRAM_FAILURE (-11)", "Build log:", *messages, ""])


def undeclared(name):
    """Each name is another bug."""
    return failed_build(f"<source>:8:21: error: use of undeclared identifier '{name}'")


LOGS = {
    "undeclared": undeclared("TILE_WIDTH"),
    "fp64": failed_build("<source>:3:5: error: use of type 'double' requires cl_khr_fp64 support"),
    "overload": failed_build("<source>:9:14: error: call to 'clamp' is ambiguous"),
    "include": failed_build("<source>:1:10: fatal error: 'stencil.h' file not found"),
    "redefinition": failed_build(
        "<source>:4:7: error: redefinition of 'mix'", "opencl-c.h:9100:14: note: previous definition is here"
    ),
    "address-space": failed_build(
        "<source>:12:9: error: passing '__global float *' to parameter of type '__local float *' "
        "changes address space of pointer"
    ),
    "option": "clBuildProgram failed: CL_INVALID_BUILD_OPTIONS (-43)\nInvalid build option: -cl-nv-verbose\n",
    "bitcode": failed_build("error: Unknown attribute kind (86) (Producer: 'LLVM17.0.6' Reader: 'LLVM 15.0.7')"),
    "header": "solver.c:2:10: fatal error: CL/cl.h: No such file or directory\ncompilation terminated.\n",
    "link": "/usr/bin/ld: cannot find -lOpenCL\ncollect2: error: ld returned 1 exit status\n",
    "no-platform": "clGetPlatformIDs failed: CL_PLATFORM_NOT_FOUND_KHR (-1001)\n",
    "work-group": "blur pass: clEnqueueNDRangeKernel failed: CL_INVALID_WORK_GROUP_SIZE (-54)\n",
    "unrecognized": failed_build("<source>:5:1: error: the lattice planner gave up on this region"),
}
