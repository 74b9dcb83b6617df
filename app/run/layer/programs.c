/* Sends devices, sources and builds to `cltriage run`, which may answer with another source or other options.
 *
 * Each message has a connection of its own and is a list of fields, each a 64-bit length and that many bytes.
 * app/run/messages.py reads them. The answer is one such field, or nothing. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "layer.h"

enum {
    PLATFORM_VERSION = 0x0901, PLATFORM_NAME = 0x0902, DEVICE_VERSION = 0x102F, DEVICE_PLATFORM = 0x1031,
    DEVICE_C_ALL_VERSIONS = 0x1066, DEVICE_C_FEATURES = 0x106F, CONTEXT_DEVICES = 0x1081, PROGRAM_DEVICES = 0x1163,
    BUILD_STATUS = 0x1181, BUILD_LOG = 0x1183, BUILD_ERROR = -2, BUILD_IN_PROGRESS = -3, BUILD_PROGRAM_FAILURE = -11,
    MOST_DEVICES = 64, PATIENCE_SECONDS = 60
};
/* Named in app/run/messages.py. Every driver of OpenCL 1.1 or later answers these. */
static const word DEVICE_FACTS[] = {0x1000, 0x1004, 0x1005, 0x100D, 0x1010, 0x1016, 0x101F,
                                    0x1023, 0x1028, 0x102B, 0x102D, 0x102F, 0x1030, 0x103D};

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static _Atomic int builds_in_background;

int set_address(const char *folder) {
    return snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder) < (int)sizeof address.sun_path;
}

/* After an error the connection is shut, so that the rest of the message is dropped at once. */
static int transfer(int fd, void *data, size_t size, int sending) {
    while (size) {
        ssize_t done = sending ? send(fd, data, size, MSG_NOSIGNAL) : recv(fd, data, size, 0);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) {
            shutdown(fd, SHUT_RDWR);
            return 0;
        }
        data = (char *)data + done;
        size -= (size_t)done;
    }
    return 1;
}

static void put(int fd, const void *data, size_t size) {
    if (transfer(fd, &size, sizeof size, 1)) transfer(fd, (void *)data, size, 1);
}

static void put_text(int fd, const char *text) { put(fd, text, text ? strlen(text) : 0); }

static void put_number(int fd, int64_t number) { put(fd, &number, sizeof number); }

/* A value of any size, or an empty field. `device` is for a program's build. */
static void put_info(int fd, enum call call, word handle, word device, word name) {
    size_t size = 0;
    int failed = device ? query_on(call, handle, device, name, NULL, 0, &size) : query(call, handle, name, NULL, 0, &size);
    char *value = failed || !size ? NULL : calloc(size + 1, 1);
    if (value)
        failed = device ? query_on(call, handle, device, name, value, size, NULL) : query(call, handle, name, value, size, NULL);
    put(fd, value, value && !failed ? size : 0);
    free(value);
}

static int begin(const char *kind, word handle) {
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), failed;
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    while ((failed = connect(fd, (struct sockaddr *)&address, sizeof address)) && errno == EINTR) continue;
    if (failed) shutdown(fd, SHUT_RDWR);
    put_text(fd, kind);
    put_number(fd, getpid());
    put_number(fd, (int64_t)handle);
    return fd;
}

/* Waits until the message has been dealt with, so that a header which the program then deletes has been read. */
static char *finish(int fd, size_t *length) {
    char *reply = NULL;
    size_t size;
    shutdown(fd, SHUT_WR);
    if (transfer(fd, &size, sizeof size, 0) && length && (reply = calloc(size + 1, 1))) {
        *length = size;
        if (!transfer(fd, reply, size, 0)) {
            free(reply);
            reply = NULL;
        }
    }
    close(fd);
    return reply;
}

static unsigned devices_of(enum call call, word handle, word name, word *devices) {
    size_t size = 0;
    return query(call, handle, name, devices, MOST_DEVICES * sizeof *devices, &size) ? 0 : size / sizeof *devices;
}

static void report_device(word device) {
    char version[256] = "";
    word platform = 0;
    Dl_info library = {0};
    int fd = begin("device", device);
    /* A handle begins with its driver's dispatch table, whose functions lie in the driver's library. */
    dladdr((*(void ***)device)[clGetDeviceInfo], &library);
    put_text(fd, library.dli_fname);
    query(clGetDeviceInfo, device, DEVICE_PLATFORM, &platform, sizeof platform, NULL);
    put_info(fd, clGetPlatformInfo, platform, 0, PLATFORM_NAME);
    put_info(fd, clGetPlatformInfo, platform, 0, PLATFORM_VERSION);
    for (size_t at = 0; at < sizeof DEVICE_FACTS / sizeof *DEVICE_FACTS; at++)
        put_info(fd, clGetDeviceInfo, device, 0, DEVICE_FACTS[at]);
    query(clGetDeviceInfo, device, DEVICE_VERSION, version, sizeof version - 1, NULL);
    if (strncmp(version, "OpenCL 3", 8) >= 0) {
        put_info(fd, clGetDeviceInfo, device, 0, DEVICE_C_ALL_VERSIONS);
        put_info(fd, clGetDeviceInfo, device, 0, DEVICE_C_FEATURES);
    }
    finish(fd, NULL);
}

/* `args` are those of clCreateProgramWithSource. */
static char *report_source(const char *kind, word program, const word *args, size_t *length) {
    const char **strings = (const char **)args[2];
    const size_t *lengths = (const size_t *)args[3];
    unsigned count = strings ? (unsigned)args[1] : 0;
    for (unsigned at = 0; at < count; at++)
        if (!strings[at]) return NULL;
    int fd = begin(kind, program);
    for (unsigned at = 0; at < count; at++) put(fd, strings[at], lengths && lengths[at] ? lengths[at] : strlen(strings[at]));
    return finish(fd, length);
}

/* The device that failed, or else the first, with its log. A build in the background is reported once it has ended. */
static void report_outcome(word program, uint64_t sequence, int status) {
    word devices[MOST_DEVICES];
    unsigned count = program ? devices_of(clGetProgramInfo, program, PROGRAM_DEVICES, devices) : 0, chosen = 0;
    for (unsigned at = count; at--;) {
        int built = 0;
        query_on(clGetProgramBuildInfo, program, devices[at], BUILD_STATUS, &built, sizeof built, NULL);
        if (built == BUILD_IN_PROGRESS) builds_in_background = 1;
        if (built == BUILD_ERROR) chosen = at;
        if (built == BUILD_ERROR && !status && !sequence) status = BUILD_PROGRAM_FAILURE;
    }
    int fd = begin("built", program);
    put_number(fd, (int64_t)sequence);
    put_number(fd, status);
    put_number(fd, count ? (int64_t)devices[chosen] : 0);
    if (count) put_info(fd, clGetProgramBuildInfo, program, devices[chosen], BUILD_LOG);
    else put_text(fd, "");
    finish(fd, NULL);
}

/* The three calls have their options in the same place, followed by the embedded headers or the programs to link. */
static void report_build(enum call call, word *args, struct held *held) {
    const word *inputs = call == clBuildProgram ? NULL : (const word *)args[5];
    const char **names = call == clCompileProgram ? (const char **)args[6] : NULL;
    int fd = begin("build", call == clLinkProgram ? 0 : args[0]);
    put_number(fd, (int64_t)(held->sequence = ++state->sequence));
    put_number(fd, call);
    put_text(fd, (const char *)args[3]);
    for (unsigned at = 0; inputs && at < (unsigned)args[4]; at++) {
        put_number(fd, (int64_t)inputs[at]);
        put_text(fd, names ? names[at] : "");
    }
    if ((held->reply = finish(fd, &held->length))) args[3] = (word)held->reply;
    /* The program's callback may release the program before its log is read. */
    if (call != clLinkProgram && args[call == clBuildProgram ? 4 : 7])
        held->retained = !((int (*)(word))next[clRetainProgram])(args[0]);
}

void before_call(enum call call, word *args, struct held *held) {
    if (call == clBuildProgram || call == clCompileProgram || call == clLinkProgram) {
        report_build(call, args, held);
    } else if (call == clCreateProgramWithSource && (held->reply = report_source("source", 0, args, &held->length))) {
        args[1] = 1;
        args[2] = (word)&held->reply;
        args[3] = (word)&held->length;
    }
}

void after_call(enum call call, const word *args, word result, int status, struct held *held) {
    word devices[MOST_DEVICES];
    if (held->sequence) {
        report_outcome(call == clLinkProgram ? result : args[0], held->sequence, status);
    } else if (builds_in_background && (call == clCreateKernel ? status : call == clGetProgramBuildInfo && !status)) {
        report_outcome(args[0], 0, 0);
    } else if (result && (call == clCreateContext || call == clCreateContextFromType)) {
        unsigned count = devices_of(clGetContextInfo, result, CONTEXT_DEVICES, devices);
        for (unsigned at = 0; at < count; at++) report_device(devices[at]);
    } else if (result && call == clCreateProgramWithSource) {
        report_source("program", result, args, NULL);
    } else if (result && (call == clCreateProgramWithBinary || call == clCreateProgramWithIL)) {
        finish(begin("binary", result), NULL);
    }
    if (held->retained) ((int (*)(word))next[clReleaseProgram])(args[0]);
    free(held->reply);
}
