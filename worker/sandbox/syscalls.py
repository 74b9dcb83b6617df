"""The system calls that a compiler may make whatever their arguments, with their numbers on x86-64."""

# fmt: off
ALLOWED = {
    # Descriptors that are already open
    "read": 0, "write": 1, "readv": 19, "writev": 20, "pread64": 17, "pwrite64": 18, "lseek": 8, "close": 3,
    "close_range": 436, "dup": 32, "dup2": 33, "dup3": 292, "pipe": 22, "pipe2": 293, "fstat": 5, "fstatfs": 138,
    "ftruncate": 77, "fsync": 74, "fdatasync": 75, "flock": 73, "fadvise64": 221, "sendfile": 40, "getdents": 78,
    "getdents64": 217, "fchdir": 81, "sendmsg": 46, "recvmsg": 47, "poll": 7, "ppoll": 271, "select": 23,
    "pselect6": 270, "epoll_create1": 291, "epoll_ctl": 233, "epoll_wait": 232, "eventfd2": 290,
    # Paths, which Landlock decides on
    "stat": 4, "lstat": 6, "newfstatat": 262, "statx": 332, "statfs": 137, "access": 21, "faccessat": 269,
    "faccessat2": 439, "readlink": 89, "readlinkat": 267, "getcwd": 79, "chdir": 80, "creat": 85, "mkdir": 83,
    "mkdirat": 258, "rmdir": 84, "unlink": 87, "unlinkat": 263, "rename": 82, "renameat": 264, "renameat2": 316,
    "umask": 95, "execve": 59,
    # Its own memory
    "brk": 12, "mmap": 9, "munmap": 11, "mremap": 25, "mprotect": 10, "madvise": 28, "mincore": 27, "msync": 26,
    "membarrier": 324, "get_mempolicy": 239,
    # Its own threads, signal handlers and children
    "futex": 202, "set_robust_list": 273, "set_tid_address": 218, "rseq": 334, "arch_prctl": 158, "sched_yield": 24,
    "sched_getaffinity": 204, "sched_get_priority_max": 146, "sched_get_priority_min": 147, "rt_sigaction": 13,
    "rt_sigprocmask": 14, "rt_sigreturn": 15, "sigaltstack": 131, "restart_syscall": 219, "wait4": 61, "waitid": 247,
    "exit": 60, "exit_group": 231,
    # Time, and facts about itself and the machine
    "nanosleep": 35, "clock_nanosleep": 230, "clock_gettime": 228, "clock_getres": 229, "gettimeofday": 96,
    "time": 201, "times": 100, "getpid": 39, "getppid": 110, "gettid": 186, "getuid": 102, "geteuid": 107,
    "getgid": 104, "getegid": 108, "getrlimit": 97, "getrusage": 98, "getcpu": 309, "getrandom": 318, "uname": 63,
    "sysinfo": 99,
}
# fmt: on
