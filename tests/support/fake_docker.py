"""A fake Docker, which runs the image's files with the current Python interpreter."""

import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from autograder.sandbox.sandbox import DirectoryContents

ENGINE_SCRIPT = f"""#!/bin/sh
for last; do :; done
case $1 in
    image) test -f "$0.${{last##*/}}" ;;
    build) cp -r "$last/." "$0.image" && chmod 755 "$0.image" && touch "$0.${{3##*/}}" ;;
    run) cd "$0.image" && PYTHONPATH= exec "{sys.executable}" -m autograder.worker.container_main ;;
esac
"""


@contextmanager
def install_fake_engine():
    """Yield a world-readable directory with `docker`, which builds into `docker.image` there."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)
        DirectoryContents({"docker": ENGINE_SCRIPT.encode()}, ("docker",)).write_to(directory)
        yield directory
