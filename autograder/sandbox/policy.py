"""The sandbox policy, which is sent to workers as part of the grading job."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gdutils.notebook.limits import Limits

# "kernel" uses Landlock and seccomp. "user" replaces Landlock with a dedicated UID, which requires
# root and a container with suitable file permissions.
Confinement = Literal["kernel", "user", "none"]


@dataclass(frozen=True)
class SandboxPolicy:
    """Hold the confinement mode, resource limits and file access of student processes."""

    confinement: Confinement
    limits: Limits
    secret_paths: tuple[str, ...] = ()  # Never readable, even inside a readable directory.
    # In addition to Python, its libraries and system programs.
    readable_paths: tuple[str, ...] = ()
    preload_modules: tuple[str, ...] = ()
    uses_matplotlib: bool = False  # Whether the fork server renders a figure during warm-up.


def get_confinement_error() -> str:
    """Return why this machine cannot use "kernel" confinement, or "" if it can."""
    if sys.platform != "linux":
        return "it is not Linux"
    try:
        import landlockpy
        import pyseccomp  # noqa: F401

        return "" if landlockpy.abi_version() else "its kernel has no Landlock"
    except (ImportError, OSError, RuntimeError) as error:
        return f"Landlock or libseccomp is missing: {error}"


def resolve_existing_paths(paths: Iterable[str | Path]) -> set[Path]:
    """Return the resolved form of each of `paths` that exists."""
    return {Path(path).resolve() for path in paths if os.path.exists(path)}  # noqa: PTH110


def exclude_secret_paths(
    readable_paths: Iterable[str | Path], secret_paths: Iterable[str | Path]
) -> set[Path]:
    """Return paths that cover `readable_paths` but none of `secret_paths`.

    Landlock rules and mounts can only grant access, so a directory that contains a secret is
    replaced by its other entries.
    """
    secrets, pending, allowed_paths = (
        resolve_existing_paths(secret_paths),
        list(resolve_existing_paths(readable_paths)),
        set(),
    )
    while pending:
        path = pending.pop()
        if not any(secret_path.is_relative_to(path) for secret_path in secrets):
            allowed_paths.add(path)
        elif path not in secrets:  # A symlink needs no rule: its target's rule applies.
            pending += [child for child in path.iterdir() if not child.is_symlink()]
    return allowed_paths
