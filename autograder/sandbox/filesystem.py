"""Restrict the file access of student processes with Landlock."""

import os
import site
import sys
import sysconfig
from pathlib import Path

from landlockpy import AccessFS, Ruleset, Scope

from autograder.sandbox.policy import SandboxPolicy, exclude_secret_paths, resolve_existing_paths
from autograder.utils.paths import (
    GDUTILS_DIRECTORY,
    IS_CHECKOUT,
    LABS_DIRECTORY,
    PACKAGE_DIRECTORY,
    SOLUTIONS_DIRECTORY,
)

_SYSTEM_PATHS = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/local/bin /usr/local/lib
    /usr/share/fonts /usr/share/locale /usr/share/zoneinfo /usr/share/dict
    /etc/ld.so.cache /etc/localtime /etc/mime.types /etc/fonts /dev/urandom /dev/random /dev/zero
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu
""".split()  # noqa: SIM905
_READ_ACCESS = AccessFS.READ_FILE | AccessFS.EXECUTE
_SCRATCH_ACCESS = (
    _READ_ACCESS
    | AccessFS.READ_DIR
    | AccessFS.WRITE_FILE
    | AccessFS.TRUNCATE
    | AccessFS.MAKE_REG
    | AccessFS.MAKE_DIR
    | AccessFS.REMOVE_FILE
    | AccessFS.REMOVE_DIR
    | AccessFS.REFER
)


def build_ruleset(policy: SandboxPolicy, scratch_directory: Path, lab_directory: Path) -> Ruleset:
    """Build the ruleset once in the fork server, for each child to enforce."""
    library_paths = [*site.getsitepackages(), sysconfig.get_path("stdlib")]
    if site.ENABLE_USER_SITE:
        library_paths.append(site.getusersitepackages())
    python_paths = [
        Path(prefix, name)
        for prefix in (sys.prefix, sys.base_prefix)
        for name in ("bin", "lib", "lib64", "pyvenv.cfg")
    ]
    readable_roots = resolve_existing_paths(
        [*_SYSTEM_PATHS, *python_paths, *library_paths, GDUTILS_DIRECTORY, *policy.readable_paths]
    )
    # Any other gdlabs installation on the import path also contains the solutions.
    other_installations = [
        path
        for root in readable_roots
        if root.is_dir()
        for pattern in ("autograder", "python3*/*-packages/autograder")
        for path in root.glob(pattern)
    ]
    checkout_paths = [PACKAGE_DIRECTORY.parent] if IS_CHECKOUT else []
    secret_paths = [
        PACKAGE_DIRECTORY,
        SOLUTIONS_DIRECTORY,
        LABS_DIRECTORY,
        *checkout_paths,
        *other_installations,
        *map(Path, policy.secret_paths),
    ]
    landlock_rules = Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET)
    for path in exclude_secret_paths(readable_roots, secret_paths):
        landlock_rules.allow_path(
            path, _READ_ACCESS | AccessFS.READ_DIR if path.is_dir() else _READ_ACCESS
        )
    for library_path in resolve_existing_paths(
        library_paths
    ):  # The import system lists these directories.
        landlock_rules.allow_path(library_path, AccessFS.READ_DIR)
    landlock_rules.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE)
    landlock_rules.allow_path(lab_directory, _READ_ACCESS | AccessFS.READ_DIR)
    landlock_rules.allow_path(scratch_directory, _SCRATCH_ACCESS)
    return landlock_rules
