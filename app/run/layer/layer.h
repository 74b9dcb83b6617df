/* An OpenCL layer that tells `cltriage run` what a program does.
 *
 * It needs no OpenCL header: on 64-bit Linux every argument of the API is passed in one machine word.
 * It takes no lock, starts no thread, handles no signal and keeps no file open, so threads and forks cannot upset it.
 * Whenever a step of its own fails, the program's call goes to the driver unchanged. */
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(__linux__) || !defined(__LP64__)
#error "The layer needs 64-bit Linux."
#endif

typedef uintptr_t word;
typedef void (*function)(void);

enum kind { QUERY, RELEASE, CREATE, BUILD, COMMAND, ARGUMENT, LAUNCH, READ, MAP, WRITE };
enum call {
#define CALL(index, name, arity, kind, arguments) name = index,
#include "calls.h"
#undef CALL
    clGetContextInfo = 8,
    clGetCommandQueueInfo = 12,
    clGetMemObjectInfo = 20,
    clRetainProgram = 28,
    clGetKernelInfo = 39,
    CALLS = 149
};

/* The state is a file of fixed size that all of the command's processes map, so it outlasts a crash.
 * app/run/state.py declares the same layout. */
enum { THREADS = 512, FAILURES = 512, NAME_SIZE = 240, TEXT_SIZE = 984 };

struct thread {
    uint64_t call; /* One more than the call in progress, or 0. */
    uint64_t launched; /* A hash of the name of the last kernel that was launched without an error. */
    char kernel[NAME_SIZE];
};

enum outcome { NONE, FAILED, RECOVERED, IGNORED };

/* The latest failure of one call on one subject, which is a kernel, a kernel's argument, a buffer or nothing. */
struct failure {
    _Atomic uint64_t key, count;
    uint64_t sequence;
    _Atomic int32_t outcome;
    int32_t status;
    int16_t call, worked_before;
    _Atomic int32_t busy;
    char text[TEXT_SIZE];
};

struct state {
    _Atomic uint64_t loads, threads, sequence; /* The sequence counts failures and builds. */
    _Atomic uint64_t succeeded[CALLS]; /* One more than the sequence at each call's latest success, or 0. */
    _Atomic uint64_t failed[CALLS];
    struct thread thread[THREADS];
    struct failure failure[FAILURES];
};

extern struct state *state;
extern function next[CALLS];

/* layer.c: clGet*Info, with one handle or two. */
int query(enum call call, word handle, word name, void *value, size_t size, size_t *needed);
int query_on(enum call call, word handle, word device, word name, void *value, size_t size, size_t *needed);

/* failures.c */
int open_state(const char *folder);
void enter(enum call call, enum kind kind, const word *args);
void leave(enum call call, enum kind kind, const word *args, word result, int status, const char *arguments);

/* describe.c */
void describe(char *text, const word *args, int status, const char *arguments);
void track_arguments(enum call call, enum kind kind, const word *args, word result);

/* programs.c: what is held from before a call until after it. */
struct held {
    char *reply;
    size_t length;
    uint64_t sequence;
    int retained;
};
int set_address(const char *folder);
void before_call(enum call call, word *args, struct held *held);
void after_call(enum call call, const word *args, word result, int status, struct held *held);
