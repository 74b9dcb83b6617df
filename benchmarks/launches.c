/* Launches a small kernel as often as its argument says. Prints the seconds that took, start-up aside, and the peak
 * memory in KiB of this process and of its parent. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static long peak_memory(pid_t process) {
    char line[256];
    long size = 0;
    snprintf(line, sizeof line, "/proc/%d/status", process);
    FILE *status = fopen(line, "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &size);
    fclose(status);
    return size;
}

static void launch(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, long count) {
    const size_t size = 64;
    for (long done = 1; done <= count; done++) {
        if (clSetKernelArg(kernel, 0, sizeof buffer, &buffer)) exit(1);
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL)) exit(1);
        if ((done % 1000 == 0 || done == count) && clFinish(queue)) exit(1);
    }
}

int main(int count, char **words) {
    const char *source = "__kernel void count(__global int *a) { a[get_global_id(0)]++; }";
    cl_platform_id platforms[16];
    cl_device_id device = NULL;
    cl_uint found = 0;
    if (count != 2 || clGetPlatformIDs(16, platforms, &found)) return 1;
    for (cl_uint at = 0; at < found && !device; at++) clGetDeviceIDs(platforms[at], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "count", NULL);
    cl_mem buffer = clCreateBuffer(context, 0, 64 * sizeof(cl_int), NULL, NULL);
    launch(queue, kernel, buffer, 1000);
    double start = now();
    launch(queue, kernel, buffer, atol(words[1]));
    printf("%f %ld %ld\n", now() - start, peak_memory(getpid()), peak_memory(getppid()));
    return 0;
}
