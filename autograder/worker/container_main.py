"""Entry point of a worker in a container, which exchanges pickles over stdin and stdout."""

import os
import pickle
import signal
import sys
from contextlib import suppress

from autograder.sandbox.sandbox import close_idle_sandboxes
from autograder.utils.gc_tuning import reduce_gc_frequency


def get_cpu_count() -> int:
    """Return the number of CPUs that the container has."""
    return os.cpu_count() or 1


def main() -> None:
    """Run each task from stdin and write its result to stdout, until None or EOF is read."""
    reduce_gc_frequency()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # No traceback: the grader reports Ctrl-C.
    reply_stream = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A lab's custom rule may print to stdout.
    with suppress(EOFError, BrokenPipeError), reply_stream:
        while task := pickle.load(sys.stdin.buffer):
            function, args = task
            pickle.dump(function(*args), reply_stream)
            reply_stream.flush()
    close_idle_sandboxes()


if __name__ == "__main__":
    main()
