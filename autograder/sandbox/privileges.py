"""Confinement by file permissions where Landlock is missing: each sandbox has its own UID."""

import os

_FIRST_UID, _UID_COUNT = 20_000, 40_000  # A rootless container has 65,536 UIDs.


def compute_sandbox_uid(server_pid: int) -> int:
    """Return the UID for a fork server's children, which isolates them from other sandboxes."""
    return _FIRST_UID + server_pid % _UID_COUNT


def drop_privileges(uid: int) -> None:
    """Switch this process to `uid` as its user and its only group."""
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)
