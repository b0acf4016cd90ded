"""Monitor a student process's time, memory, process count and disk usage."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gdutils.diagnostics.evaluation import LimitViolation
from gdutils.directories import walk_directory
from gdutils.notebook.limits import MB, Limits

POLL_SECONDS = 0.1
THREADS_PER_PROCESS = 16
# If the grader was stalled, the CPU time since its last poll spans several steps.
MAX_SECONDS_PER_POLL = 5 * POLL_SECONDS


class ResourceMonitor:
    """Poll the resource usage of a process group from outside it.

    `elapsed_seconds` counts time spent computing or sleeping, but not waiting for a core, so that
    machine load does not affect scores.
    """

    def __init__(self, pid: int, scratch_directory: Path | None, limits: Limits) -> None:
        self.pid, self.scratch_directory, self.limits = pid, scratch_directory, limits
        self.elapsed_seconds = 0.0
        self._cpu_seconds = 0.0

    def poll_usage(self, has_served_calls: bool = False) -> LimitViolation | None:
        """Update `elapsed_seconds`, and return a violation of any limit other than time.

        Call it every POLL_SECONDS. `has_served_calls` means that the grader handled remote calls
        since the last poll, so the process was waiting for the grader. A tenth of that time is
        charged, which keeps the wait finite.
        """
        import psutil

        processes = list(self._iter_process_group(psutil))
        if len(processes) > self.limits.processes:
            return LimitViolation(
                "processes", f"started more than {self.limits.processes} processes"
            )
        cpu_seconds, memory_bytes, thread_count = 0.0, 0, 0
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                cpu_seconds += sum(process.cpu_times()[:4])
                thread_count += process.num_threads()
                memory_info = process.memory_info()
                if len(processes) > 1:  # PSS counts shared pages once, where it is available.
                    with suppress(psutil.AccessDenied):
                        memory_info = process.memory_full_info()
                memory_bytes += getattr(memory_info, "pss", memory_info.rss)
        if cpu_seconds > self._cpu_seconds:
            self.elapsed_seconds += min(cpu_seconds - self._cpu_seconds, MAX_SECONDS_PER_POLL)
        elif not any(_is_runnable(process, psutil) for process in processes):
            self.elapsed_seconds += POLL_SECONDS / 10 if has_served_calls else POLL_SECONDS
        self._cpu_seconds = cpu_seconds
        max_threads = self.limits.processes * THREADS_PER_PROCESS
        if thread_count > max_threads:
            return LimitViolation("processes", f"started more than {max_threads} threads")
        if memory_bytes > self.limits.memory_mb * MB:
            return LimitViolation.from_memory_limit(self.limits.memory_mb)
        return self._check_file_limits()

    def _iter_process_group(self, psutil: Any) -> Iterator[Any]:
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                if pid == self.pid or (os.name == "posix" and os.getpgid(pid) == self.pid):
                    yield psutil.Process(pid)

    def _check_file_limits(self) -> LimitViolation | None:
        if not self.scratch_directory:
            return None
        total_bytes = 0
        try:
            for file_count, (_, entry) in enumerate(walk_directory(self.scratch_directory), 1):
                with suppress(FileNotFoundError, NotADirectoryError):
                    total_bytes += entry.stat(follow_symlinks=False).st_size
                if file_count > self.limits.files or total_bytes > self.limits.files_mb * MB:
                    limit_text = f"{self.limits.files} files or {self.limits.files_mb} MB"
                    return LimitViolation("files", f"wrote over {limit_text}")
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return LimitViolation("files", "made a folder that cannot be read")
        return None


def _is_runnable(process: Any, psutil: Any) -> bool:
    """Return whether a thread of `process` waits for a core or a disk. False except on Linux."""
    with suppress(psutil.Error):
        return psutil.LINUX and any(
            psutil.Process(thread.id).status() in ("running", "disk-sleep")
            for thread in process.threads()
        )
    return False
