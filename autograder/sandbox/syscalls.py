"""Restrict the system calls of student processes with seccomp.

The filter is an allowlist, so privileged and future system calls are denied by default.
"""

import ctypes
import errno
import fcntl
import os
import socket
import struct
import tempfile
import termios
from collections.abc import Callable

import pyseccomp as seccomp
from pyseccomp import EQ, MASKED_EQ, Arg

_ALLOWED_SYSCALLS = """
    read write readv writev pread64 pwrite64 preadv pwritev lseek close close_range dup dup2 dup3
    pipe pipe2 sendfile copy_file_range fsync fdatasync ftruncate flock fadvise64
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat
    rename renameat renameat2
    brk mmap munmap mremap mprotect msync mincore membarrier
    futex set_robust_list set_tid_address rseq arch_prctl sched_yield sched_getaffinity getcpu
    sched_getparam sched_getscheduler sched_get_priority_max sched_get_priority_min getpriority
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait sigaltstack
    restart_syscall pause alarm setitimer getitimer
    nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    getsockname getpeername getsockopt sendto recvfrom shutdown
    getpid getppid gettid getpgrp getpgid getsid getuid geteuid getgid getegid getgroups
    getresuid getresgid getrlimit getrandom uname sysinfo
    fork vfork execve wait4 waitid exit exit_group
""".split()  # noqa: SIM905
# Landlock does not cover these, but `shutil.copy` needs them to succeed, so they are no-ops.
_IGNORED_SYSCALLS = (
    "chmod",
    "fchmod",
    "fchmodat",
    "fchmodat2",
    "utimensat",
    "listxattr",
    "llistxattr",
)
_ALLOWED_IOCTLS = ("TCGETS", "TIOCGWINSZ", "FIONREAD", "FIONBIO", "FIOCLEX", "FIONCLEX")
# Excludes F_SETOWN and F_SETLEASE, which let a process signal or block another.
_ALLOWED_FCNTLS = (
    "DUPFD",
    "DUPFD_CLOEXEC",
    "GETFD",
    "SETFD",
    "GETFL",
    "SETFL",
    "GETLK",
    "SETLK",
    "SETLKW",
)
_CLONE_NAMESPACE_FLAGS = 0x7E020000
_PR_SET_NAME, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _FILTER_MODE = 15, 22, 36, 2
_PR_SET_NO_NEW_PRIVS = 38
_libc = ctypes.CDLL(None, use_errno=True)


def compile_syscall_filter(has_signal_scoping: bool) -> Callable[[], None]:
    """Compile the filter in the fork server, and return a function that installs it in a child."""
    # ENOSYS makes libc fall back from calls such as clone3 to ones whose arguments we can filter.
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))

    def add_rule(name: str, *conditions: Arg, action: int = seccomp.ALLOW) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            rules.add_rule(action, name, *conditions)

    for name in _ALLOWED_SYSCALLS:
        add_rule(name)
    for name in _IGNORED_SYSCALLS:
        add_rule(name, action=seccomp.ERRNO(0))
    for name in ("socket", "connect", "setsid", "setpgid"):
        add_rule(name, action=seccomp.ERRNO(errno.EPERM))
    for name, flags_index in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock allows truncating a file that is opened read-only.
        add_rule(name, Arg(flags_index, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            add_rule(name, Arg(flags_index, MASKED_EQ, os.O_ACCMODE, mode))
    for name in _ALLOWED_IOCTLS:
        add_rule("ioctl", Arg(1, EQ, getattr(termios, name)))
    for name in _ALLOWED_FCNTLS:
        add_rule("fcntl", Arg(1, EQ, getattr(fcntl, f"F_{name}")))
    # Advice values from 100 let root poison memory pages.
    add_rule("madvise", Arg(2, seccomp.LT, 100))
    add_rule("clone", Arg(0, MASKED_EQ, _CLONE_NAMESPACE_FLAGS, 0))
    # asyncio needs a socket pair. Stream sockets, unlike datagram ones, cannot address other peers.
    add_rule("socketpair", Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM))
    add_rule("prlimit64", Arg(2, EQ, 0))
    add_rule("prctl", Arg(0, EQ, _PR_SET_NAME))
    for name in ("kill", "tgkill"):
        add_rule(name, action=seccomp.ALLOW if has_signal_scoping else seccomp.ERRNO(errno.EPERM))
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        bytecode = ctypes.create_string_buffer(file.read())

    def install_filter() -> None:
        program = struct.pack("HP", len(bytecode) // 8, ctypes.addressof(bytecode))
        _call_prctl(_PR_SET_NO_NEW_PRIVS, 1, None)
        _call_prctl(_PR_SET_SECCOMP, _FILTER_MODE, program)

    return install_filter


def set_child_subreaper() -> None:
    """Make this process the parent of its orphaned descendants, so that it can reap them."""
    _call_prctl(_PR_SET_CHILD_SUBREAPER, 1, None)


def _call_prctl(option: int, value: int, data: bytes | None) -> None:
    if _libc.prctl(option, ctypes.c_ulong(value), data, ctypes.c_ulong(0), ctypes.c_ulong(0)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
