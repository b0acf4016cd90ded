"""Directory traversal, shared by the grader, the build and the notebook's resource limits."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path


def walk_directory(
    root: Path, should_enter: Callable[[str], bool] | None = None, follow_links: bool = False
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield each entry below `root` with its relative POSIX name, breadth first and sorted.

    `should_enter` is asked about a directory's name after that directory was yielded. A directory
    that is removed during the walk counts as empty.
    """
    prefixes = deque([""])
    while prefixes:
        prefix = prefixes.popleft()
        try:
            entries = sorted(os.scandir(root / prefix), key=lambda entry: entry.name)
        except (FileNotFoundError, NotADirectoryError):
            if not prefix:
                raise
            continue
        for entry in entries:
            name = prefix + entry.name
            yield name, entry
            is_directory = entry.is_dir(follow_symlinks=follow_links)
            if is_directory and (should_enter is None or should_enter(name)):
                prefixes.append(f"{name}/")
