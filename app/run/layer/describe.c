/* Writes a failed call's arguments, and the limits that bear on them, as lines of `name=value`. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "layer.h"

enum {
    INVALID_VALUE = -30, INVALID_CONTEXT = -34, INVALID_COMMAND_QUEUE = -36, INVALID_KERNEL_NAME = -46,
    INVALID_KERNEL = -48, QUEUE_DEVICE = 0x1091, MEM_SIZE = 0x1102, PROGRAM_KERNEL_NAMES = 0x1168,
    KERNEL_FUNCTION_NAME = 0x1190, KERNEL_NUM_ARGS = 0x1191, KERNEL_WORK_GROUP_SIZE = 0x11B0,
    KERNEL_COMPILE_WORK_GROUP_SIZE = 0x11B1, KERNEL_LOCAL_MEM_SIZE = 0x11B2, KERNELS = 1021
};

/* Which of a kernel's first 64 arguments have been set. A newer kernel may take an older one's place. */
static struct {
    _Atomic word kernel;
    _Atomic uint64_t set;
} tracked[KERNELS];

void track_arguments(enum call call, enum kind kind, const word *args, word result) {
    if (call == clCreateKernel) {
        tracked[result % KERNELS].kernel = result;
        tracked[result % KERNELS].set = 0;
    } else if (kind == ARGUMENT && (uint32_t)args[1] < 64 && tracked[args[0] % KERNELS].kernel == args[0]) {
        uint64_t bit = (uint64_t)1 << (uint32_t)args[1];
        if (!(tracked[args[0] % KERNELS].set & bit)) tracked[args[0] % KERNELS].set |= bit;
    }
}

__attribute__((format(printf, 2, 3))) static void add(char *text, const char *format, ...) {
    size_t used = strnlen(text, TEXT_SIZE - 1);
    va_list values;
    va_start(values, format);
    vsnprintf(text + used, TEXT_SIZE - used, format, values);
    va_end(values);
}

static void add_sizes(char *text, const size_t *sizes, unsigned count) {
    for (unsigned at = 0; at < count && count <= 3; at++) add(text, at ? "x%zu" : "%zu", sizes[at]);
}

static void add_kernel(char *text, word kernel, word device) {
    char name[NAME_SIZE];
    size_t sizes[3];
    unsigned count;
    if (query(clGetKernelInfo, kernel, KERNEL_FUNCTION_NAME, name, sizeof name, NULL)) return;
    add(text, "%s", name);
    if (!query(clGetKernelInfo, kernel, KERNEL_NUM_ARGS, &count, sizeof count, NULL)) add(text, "\n.parameters=%u", count);
    if (tracked[kernel % KERNELS].kernel == kernel) add(text, "\n.set=%zu", (size_t)tracked[kernel % KERNELS].set);
    if (!device) return;
    if (!query_on(clGetKernelWorkGroupInfo, kernel, device, KERNEL_WORK_GROUP_SIZE, sizes, sizeof *sizes, NULL))
        add(text, "\n.work_group_size=%zu", *sizes);
    if (!query_on(clGetKernelWorkGroupInfo, kernel, device, KERNEL_LOCAL_MEM_SIZE, sizes, sizeof *sizes, NULL))
        add(text, "\n.local_memory=%zu", *sizes);
    if (!query_on(clGetKernelWorkGroupInfo, kernel, device, KERNEL_COMPILE_WORK_GROUP_SIZE, sizes, sizeof sizes, NULL))
        add(text, "\n.required_size=%zux%zux%zu", sizes[0], sizes[1], sizes[2]);
}

/* `arguments` has `-` or `name:letter` for each argument. A name that begins with a dot is no argument but a fact
 * about one. A handle is looked into only after a status which shows that the driver accepted it. */
void describe(char *text, const word *args, int status, const char *arguments) {
    const int handles_valid = status != INVALID_CONTEXT && status != INVALID_COMMAND_QUEUE && status != INVALID_KERNEL;
    char names[400];
    word device = 0;
    size_t size;
    text[0] = 0;
    for (const word *arg = args; *arguments; arg++) {
        const char *name = arguments;
        int length = (int)strcspn(name, " ");
        arguments += length + (name[length] == ' ');
        if (*name == '-') continue;
        char letter = name[length - 1];
        add(text, "%.*s=", length - 2, name);
        if (letter == 'u') add(text, "%u", (unsigned)*arg);
        else if (letter == 'x') add(text, "0x%x", (unsigned)*arg);
        else if (letter == 'z') add(text, "%zu", (size_t)*arg);
        else if (!*arg) add(text, "NULL");
        else if (!handles_valid) add(text, "?");
        else if (letter == 's') add(text, "%.200s", (const char *)*arg);
        else if (letter == 'v') add_sizes(text, (const size_t *)*arg, (unsigned)args[2]); /* A size a dimension. */
        else if (letter == 't') add_sizes(text, (const size_t *)*arg, 3);
        else if (letter == 'e') add_sizes(text, (const size_t *)*arg + 1, 2); /* An image's width and height. */
        else if (letter == 'f') add(text, "0x%x/0x%x", ((const unsigned *)*arg)[0], ((const unsigned *)*arg)[1]);
        else if (letter == 'k') add_kernel(text, *arg, device);
        else if (letter == 'q' && !query(clGetCommandQueueInfo, *arg, QUEUE_DEVICE, &device, sizeof device, NULL))
            add(text, "\n.device=%zu", (size_t)device);
        else if (letter == 'm' && status == INVALID_VALUE &&
                 !query(clGetMemObjectInfo, *arg, MEM_SIZE, &size, sizeof size, NULL))
            add(text, "%zu bytes", size);
        else if (letter == 'n' && status == INVALID_KERNEL_NAME &&
                 !query(clGetProgramInfo, *arg, PROGRAM_KERNEL_NAMES, names, sizeof names, &size))
            add(text, "\n.kernels=%.*s", (int)size, names);
        add(text, "\n");
    }
}
