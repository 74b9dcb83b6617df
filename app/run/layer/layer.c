/* The entry points that the loader asks for, and a wrapper for each call. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "layer.h"

#define EXPORT __attribute__((visibility("default")))
enum { INVALID_VALUE = -30, INVALID_OPERATION = -59, LAYER_API_VERSION = 0x4240 };

function next[CALLS];
static function own[CALLS];
static atomic_flag in_use = ATOMIC_FLAG_INIT;

int query(enum call call, word handle, word name, void *value, size_t size, size_t *needed) {
    return ((int (*)(word, word, size_t, void *, size_t *))next[call])(handle, name, size, value, needed);
}

int query_on(enum call call, word handle, word device, word name, void *value, size_t size, size_t *needed) {
    return ((int (*)(word, word, word, size_t, void *, size_t *))next[call])(handle, device, name, size, value, needed);
}

#define EACH_1(f) f(0)
#define EACH_2(f) EACH_1(f), f(1)
#define EACH_3(f) EACH_2(f), f(2)
#define EACH_4(f) EACH_3(f), f(3)
#define EACH_5(f) EACH_4(f), f(4)
#define EACH_6(f) EACH_5(f), f(5)
#define EACH_7(f) EACH_6(f), f(6)
#define EACH_8(f) EACH_7(f), f(7)
#define EACH_9(f) EACH_8(f), f(8)
#define EACH_10(f) EACH_9(f), f(9)
#define EACH_11(f) EACH_10(f), f(10)
#define EACH_12(f) EACH_11(f), f(11)
#define EACH_13(f) EACH_12(f), f(12)
#define EACH_14(f) EACH_13(f), f(13)
#define PARAMETER(n) word a##n
#define GIVEN(n) a##n
#define PASSED(n) args[n]

/* A call that returns an object gives its status through its last argument, which the program may leave null. */
#define CALL(index, name, arity, kind, arguments)                                           \
    static word watch_##name(EACH_##arity(PARAMETER)) {                                     \
        const int returns_object = kind == CREATE || kind == MAP || name == clLinkProgram;  \
        const int is_reported = kind == CREATE || kind == BUILD || name == clGetProgramBuildInfo; \
        word args[] = {EACH_##arity(GIVEN)};                                                \
        struct held held = {0};                                                             \
        int status = 0;                                                                     \
        if (returns_object && !args[arity - 1]) args[arity - 1] = (word)&status;            \
        enter(name, kind, args);                                                            \
        if (is_reported) before_call(name, args, &held);                                    \
        word result = ((word(*)(EACH_##arity(PARAMETER)))next[name])(EACH_##arity(PASSED)); \
        int driver_errno = errno;                                                           \
        status = !returns_object ? (int)result : !result || kind == BUILD ? *(int *)args[arity - 1] : 0; \
        if (is_reported) after_call(name, args, result, status, &held);                     \
        leave(name, kind, args, result, status, arguments);                                 \
        errno = driver_errno;                                                               \
        return result;                                                                      \
    }
#include "calls.h"
#undef CALL

EXPORT int clGetLayerInfo(unsigned name, size_t size, void *value, size_t *needed) {
    const unsigned version = 100;
    if (name != LAYER_API_VERSION || (value && size < sizeof version)) return INVALID_VALUE;
    if (value) memcpy(value, &version, sizeof version);
    if (needed) *needed = sizeof version;
    return 0;
}

/* A loader goes on without a layer that refuses. A second loader in one process is refused, as there is one `next`. */
EXPORT int clInitLayer(unsigned count, const function *target, unsigned *own_count, const function **dispatch) {
    const char *folder = getenv("CLTRIAGE_RECORDING");
    if (!folder || !target || !own_count || !dispatch || count < CALLS) return INVALID_VALUE;
    if (atomic_flag_test_and_set(&in_use) || !set_address(folder) || !open_state(folder)) return INVALID_OPERATION;
    memcpy(next, target, sizeof next);
    memcpy(own, target, sizeof own);
#define CALL(index, name, arity, kind, arguments) \
    if (next[name]) own[name] = (function)watch_##name;
#include "calls.h"
#undef CALL
    *own_count = CALLS;
    *dispatch = own;
    return 0;
}

EXPORT int clInitLayerWithProperties(unsigned count, const function *target, unsigned *own_count,
                                     const function **dispatch, const void *properties) {
    (void)properties;
    return clInitLayer(count, target, own_count, dispatch);
}

EXPORT int clDeinitLayer(void) {
    atomic_flag_clear(&in_use);
    return 0;
}
