/* Keeps each thread's call in progress, each failure, and whether the program recovered from it. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "layer.h"

enum { KERNEL_FUNCTION_NAME = 0x1190, MOST_PROBES = 32 };

struct state *state;
static __thread struct thread *self;
static __thread struct failure *failed_launch;

static void forget_thread(void) { self = NULL; }

int open_state(const char *folder) {
    char path[PATH_MAX];
    struct stat file;
    if (state) return 1;
    snprintf(path, sizeof path, "%s/state", folder);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0) return 0;
    void *mapped = MAP_FAILED;
    if (!fstat(fd, &file) && file.st_size == (off_t)sizeof *state)
        mapped = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (mapped == MAP_FAILED) return 0;
    state = mapped;
    state->loads++;
    pthread_atfork(NULL, NULL, forget_thread);
    return 1;
}

static uint64_t hash(const char *name) {
    uint64_t sum = 14695981039346656037u;
    for (int at = 0; at < NAME_SIZE && name[at]; at++) sum = (sum ^ (unsigned char)name[at]) * 1099511628211u;
    return sum;
}

static void read_name(word kernel, char *name) {
    if (query(clGetKernelInfo, kernel, KERNEL_FUNCTION_NAME, name, NAME_SIZE, NULL)) name[0] = 0;
}

/* Kernels go by their names, because bindings make a new kernel object for each launch. */
static uint64_t subject(enum kind kind, const word *args) {
    char name[NAME_SIZE];
    if (kind == ARGUMENT) {
        read_name(args[0], name);
        return hash(name) + (uint32_t)args[1];
    }
    return kind == LAUNCH ? hash(self->kernel) : kind == READ || kind == MAP || kind == WRITE ? args[1] : 0;
}

/* The entry of a call and subject. With `add`, a free one is taken; a full table takes no more. */
static struct failure *find(enum call call, uint64_t about, int add) {
    uint64_t key = (about * CALLS + call) * 0x9E3779B97F4A7C15u | 1;
    for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
        struct failure *entry = &state->failure[((key >> 32) + probe) % FAILURES];
        uint64_t found = entry->key;
        if (!found && !add) break;
        if ((!found && atomic_compare_exchange_strong(&entry->key, &found, key)) || found == key) return entry;
    }
    return NULL;
}

static void conclude(struct failure *entry, enum outcome outcome) {
    int32_t open = FAILED;
    if (entry) atomic_compare_exchange_strong(&entry->outcome, &open, outcome);
}

void enter(enum call call, enum kind kind, const word *args) {
    if (!self) self = &state->thread[state->threads++ % THREADS];
    self->call = call + 1;
    if (kind == LAUNCH) read_name(args[1], self->kernel);
}

/* Of failures in a row the first is kept, since the others may follow from it. */
static void record(enum call call, enum kind kind, const word *args, int status, const char *arguments) {
    uint64_t about = subject(kind, args);
    struct failure *entry = find(call, about, 1);
    state->failed[call]++;
    if (!entry) return;
    entry->count++;
    if (kind == LAUNCH) failed_launch = entry;
    if (entry->outcome == FAILED || entry->outcome == IGNORED || atomic_exchange(&entry->busy, 1)) return;
    entry->call = call;
    entry->status = status;
    entry->sequence = ++state->sequence;
    entry->worked_before = kind == LAUNCH && self->launched == about;
    describe(entry->text, args, status, arguments);
    entry->outcome = FAILED;
    entry->busy = 0;
}

void leave(enum call call, enum kind kind, const word *args, word result, int status, const char *arguments) {
    if (!self) return; /* This is the child of a fork inside a callback. */
    if (!status) {
        uint64_t now = state->sequence + 1;
        if (state->succeeded[call] != now) state->succeeded[call] = now;
        if (state->failed[call]) conclude(find(call, subject(kind, args), 0), RECOVERED);
        if (kind == LAUNCH) self->launched = hash(self->kernel);
        /* A thread that fetches the results of a launch that failed has ignored the status. */
        if (kind == READ || kind == MAP) conclude(failed_launch, IGNORED);
        track_arguments(call, kind, args, result);
    } else if (kind != BUILD) {
        record(call, kind, args, status, arguments);
    }
    self->call = 0;
}
