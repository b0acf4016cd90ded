"""Resource limits on a notebook's size and execution."""

from dataclasses import dataclass

MB = 2**20
# The CPU timeout of an interactive check. The grader allows a multiple of it, since its machine
# may be slower than the student's.
INTERACTIVE_CHECK_SECONDS = 10
TRUNCATION_NOTICE = "\n[The rest of this output was cut.]\n"


@dataclass(frozen=True)
class Limits:
    """Hold the time, memory, process, output and file limits for one notebook."""

    cell_seconds: float = 30
    check_seconds: float = 3 * INTERACTIVE_CHECK_SECONDS
    total_seconds: float = 300
    memory_mb: int = 2048
    processes: int = 32
    output_kb: int = 20
    files: int = 2000
    files_mb: int = 200
    notebook_mb: int = 25
