/* An OpenCL driver with one device, for faults that no installed driver has. Macros choose the fault. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef DEVICE
#define DEVICE "Test GPU"
#endif

static cl_icd_dispatch table;
static struct { cl_icd_dispatch *dispatch; } object = {&table};

static cl_int answer(const void *data, size_t length, size_t room, void *value, size_t *size) {
    if (size) *size = length;
    if (value) memcpy(value, data, length < room ? length : room);
    return CL_SUCCESS;
}

static cl_int text(const char *data, size_t room, void *value, size_t *size) {
    return answer(data, strlen(data) + 1, room, value, size);
}

static cl_int platform_info(void *platform, cl_uint key, size_t room, void *value, size_t *size) {
    (void)platform;
    const char *known = key == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : key == CL_PLATFORM_VERSION ? "OpenCL 1.2" : "Test";
    return text(known, room, value, size);
}

static cl_int device_ids(void *platform, cl_device_type type, cl_uint room, void **devices, cl_uint *count) {
    (void)platform, (void)room;
    int offered = (type & CL_DEVICE_TYPE_GPU) != 0;
#ifdef NO_DEVICE
    offered = 0;
#endif
#ifdef HIDDEN_BY
    offered = offered && !getenv(HIDDEN_BY);
#endif
#ifdef ENABLED_BY
    offered = offered && getenv("RUSTICL_ENABLE") && !strcmp(getenv("RUSTICL_ENABLE"), ENABLED_BY);
#endif
#ifdef OPENS
    offered = offered && access(OPENS, R_OK | W_OK) == 0;
#endif
    if (count) *count = offered;
    if (devices && offered) *devices = &object;
    return offered ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int device_info(void *device, cl_uint key, size_t room, void *value, size_t *size) {
    (void)device;
    cl_ulong number = key == CL_DEVICE_TYPE ? CL_DEVICE_TYPE_GPU : 1;
    if (key == CL_DEVICE_NAME) return text(DEVICE, room, value, size);
    if (key > CL_DEVICE_NAME) return text("OpenCL 1.2", room, value, size);
    return answer(&number, sizeof number, room, value, size);
}

static void *create(void) { return &object; }
static cl_int succeed(void) { return CL_SUCCESS; }

#ifdef BUILD_LOG
static cl_int build(void) { return CL_BUILD_PROGRAM_FAILURE; }
#else
#define BUILD_LOG ""
static cl_int build(void) { return CL_SUCCESS; }
#endif

static cl_int build_info(void *program, void *device, cl_uint key, size_t room, void *value, size_t *size) {
    (void)program, (void)device, (void)key;
    return text(BUILD_LOG, room, value, size);
}

#ifndef FACTOR
#define FACTOR 3
#endif

static cl_int read_buffer(void *queue, void *buffer, cl_bool blocking, size_t offset, size_t size, int *values) {
    (void)queue, (void)buffer, (void)blocking, (void)offset;
    for (size_t i = 0; i < size / sizeof *values; i++) values[i] = FACTOR * (int)i;
    return CL_SUCCESS;
}

#ifdef NEEDS
int NEEDS(void);
#endif

static cl_int platform_ids(cl_uint room, void **platforms, cl_uint *count) {
    (void)room;
#ifdef NEEDS
    NEEDS();
#endif
#ifdef CRASH
    raise(SIGSEGV);
#endif
#ifdef HANG
    pause();
#endif
#ifdef CLASH
    /* Two drivers that share a process's state, as two copies of LLVM share its table of options. */
    if (getenv("TEST_DRIVER") && strcmp(getenv("TEST_DRIVER"), DEVICE)) {
        fputs(CLASH "\n", stderr);
        abort();
    }
    setenv("TEST_DRIVER", DEVICE, 1);
#endif
#define SET(name, function) table.name = (void *)function
    SET(clGetPlatformInfo, platform_info), SET(clGetDeviceIDs, device_ids), SET(clGetDeviceInfo, device_info);
    SET(clCreateContext, create), SET(clCreateCommandQueue, create), SET(clCreateProgramWithSource, create);
    SET(clCreateKernel, create), SET(clCreateBuffer, create), SET(clBuildProgram, build);
    SET(clGetProgramBuildInfo, build_info), SET(clSetKernelArg, succeed), SET(clEnqueueNDRangeKernel, succeed);
    SET(clEnqueueReadBuffer, read_buffer);
    if (count) *count = 1;
    if (platforms) *platforms = &object;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clGetPlatformInfo")) return (void *)platform_info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") ? NULL : (void *)platform_ids;
}
