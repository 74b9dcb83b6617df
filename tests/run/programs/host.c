/* A small application that tells its user as little as many do. It doubles 1000 numbers with the kernel `scale`
 * and prints their sum, or else a bare status.
 *
 * host KERNEL_FILE... [NAME=VALUE...], with the settings that `setting` is asked for below. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 1000, THREADS = 8 };
static char **words;
static cl_context context;
static cl_device_id device;

static const char *setting(const char *name, const char *otherwise) {
    for (char **word = words; *word; word++)
        if (!strncmp(*word, name, strlen(name)) && (*word)[strlen(name)] == '=') return *word + strlen(name) + 1;
    return otherwise;
}

static void check(cl_int status) {
    if (status && !setting("careless", NULL)) {
        printf("%d\n", status);
        exit(1);
    }
}

static cl_program from_file(const char *name) {
    static char text[1 << 16];
    const char *source = text;
    FILE *file = fopen(name, "rb");
    size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    return clCreateProgramWithSource(context, 1, &source, &length, NULL);
}

static cl_program build(void) {
    const char *options = setting("options", NULL), *header_name = setting("embed", NULL);
    cl_program units[8] = {from_file(words[0])}, header = header_name ? from_file(header_name) : NULL;
    cl_uint count = 0;
    cl_int status;
    if (setting("try", NULL) && !clBuildProgram(units[0], 0, NULL, setting("try", NULL), NULL, NULL)) return units[0];
    if (setting("feature", NULL)) clBuildProgram(from_file(setting("feature", NULL)), 0, NULL, NULL, NULL, NULL);
    if (!setting("link", NULL)) {
        check(clBuildProgram(units[0], 1, &device, options, NULL, NULL));
        return units[0];
    }
    for (const char *name = "passed.h"; !strchr(words[count], '='); count++) {
        units[count] = from_file(words[count]);
        check(clCompileProgram(units[count], 1, &device, options, !!header, header ? &header : NULL,
                               header ? &name : NULL, NULL, NULL));
    }
    cl_program linked = clLinkProgram(context, 1, &device, NULL, count, units, NULL, NULL, &status);
    check(status);
    return linked;
}

static void *compute(void *program) {
    float numbers[COUNT], sum = 0;
    size_t global = COUNT, local = strtoul(setting("local", "0"), NULL, 10);
    cl_int status;
    for (int at = 0; at < COUNT; at++) numbers[at] = at;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, setting("name", "scale"), &status);
    check(status);
    if (setting("greedy", NULL)) clCreateBuffer(context, 0, (size_t)1 << 50, NULL, NULL);
    cl_mem buffer = clCreateBuffer(context, 0, strtoul(setting("bytes", "4000"), NULL, 10), NULL, &status);
    check(status);
    check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));
    if (!setting("unset", NULL)) check(clSetKernelArg(kernel, 0, atoi(setting("argument", "8")), &buffer));
    for (long left = atol(setting("launches", "1")); left--;) {
        status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, NULL);
        if (status && setting("retry", NULL))
            status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL);
        check(status);
    }
    check(clFinish(queue));
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL));
    for (int at = 0; at < COUNT; at++) sum += numbers[at];
    printf("sum %.0f\n", sum);
    return NULL;
}

/* A child of a process with many threads makes calls that need none of the driver's threads. */
static int fork_and_call(void) {
    int status;
    pid_t child = fork();
    if (!child) _exit(clGetDeviceInfo(device, 0, 0, NULL, NULL) != CL_INVALID_VALUE);
    return waitpid(child, &status, 0) < 0 || status;
}

int main(int count, char **given) {
    cl_platform_id platform = NULL;
    pthread_t threads[THREADS];
    int failed = count < 2;
    words = given + 1;
    check(clGetPlatformIDs(1, &platform, NULL));
    cl_int status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    check(status && !setting("gpu", NULL) ? clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) : status);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = build();
    if (!setting("threads", NULL)) return compute(program) || failed;
    for (int at = 0; at < THREADS; at++) pthread_create(&threads[at], NULL, compute, program);
    for (int at = 0; at < 50; at++) failed |= fork_and_call();
    for (int at = 0; at < THREADS; at++) pthread_join(threads[at], NULL);
    return failed;
}
