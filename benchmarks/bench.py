"""Simulated courses to run benchmarks on, and helpers that time commands and print results."""

import json
import os
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.course.settings import CONFIG_FILENAME
from autograder.distribution.scaffolding import init_course
from autograder.grading.simulation import fill_notebook, simulate_class
from benchmarks.student_noise import NOISE_PERIOD, add_student_noise

LAB = "02_linear_regression"
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
}


def time_command(directory: Path, *command: object) -> float:
    """Run `command` in `directory`, and return its wall time in seconds."""
    start = time.perf_counter()
    process = subprocess.run(
        list(map(str, command)), cwd=directory, env=ENVIRONMENT, capture_output=True
    )
    if process.returncode:
        raise RuntimeError((process.stdout + process.stderr).decode())
    return time.perf_counter() - start


@dataclass(frozen=True)
class ResourceUsage:
    """Hold the wall time, peak memory and CPU time of one command."""

    seconds: float
    peak_mb: float  # Peak PSS of the whole process tree.
    main_cpu_seconds: float  # CPU time of the main process only.


def measure_command(directory: Path, *command: str) -> ResourceUsage:
    """Run `command` in `directory`, and sample its resource usage twice a second."""
    start, peak_bytes, main_cpu_seconds = time.perf_counter(), 0, 0.0
    with psutil.Popen(
        command, cwd=directory, env=ENVIRONMENT, stdout=subprocess.DEVNULL
    ) as process:
        while True:
            with suppress(psutil.Error):
                main_cpu_seconds = sum(process.cpu_times()[:2])
                process_tree = [process, *process.children(recursive=True)]
                peak_bytes = max(
                    peak_bytes, sum(member.memory_full_info().pss for member in process_tree)
                )
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.5):
                    raise RuntimeError(f"{command} failed")
                return ResourceUsage(
                    time.perf_counter() - start, peak_bytes / 2**20, main_cpu_seconds
                )


def time_call(function: Callable[[], object]) -> float:
    """Call `function`, and return its wall time in seconds."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def format_duration(seconds: float) -> str:
    """Format `seconds` in milliseconds or seconds."""
    return f"{seconds * 1000:.3g} ms" if seconds < 0.999 else f"{seconds:.1f} s"


def print_row(
    label: str, seconds: float, baseline_seconds: float | None = None, note: str = ""
) -> None:
    """Print a Markdown table row with a time, the baseline's time and their ratio."""
    comparison = (
        f"{format_duration(baseline_seconds)} | {baseline_seconds / seconds:.1f}"
        if baseline_seconds
        else " | "
    )
    note = f" ({note})" if note else ""
    print(f"| {label} | {format_duration(seconds)}{note} | {comparison} |", flush=True)


@contextmanager
def serve_jupyter(directory: Path, *command: str) -> Iterator[str]:
    """Start Jupyter with `command`, and yield its URL, with `{}` for the path, once it listens."""
    port, token = find_free_port(), secrets.token_hex()
    environment = ENVIRONMENT | {"JUPYTER_TOKEN": token}
    command = (*command, "--no-browser", f"--port={port}")
    devnull = subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=directory, env=environment, stdout=devnull, stderr=devnull
    ) as server:
        try:
            while not is_listening(port):
                if server.poll() is not None:
                    raise RuntimeError(f"{command} ended")
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/{{}}?token={token}"
        finally:
            server.terminate()


def is_listening(port: int) -> bool:
    """Return whether a server accepts connections on the local `port`."""
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_free_port() -> int:
    """Return a local TCP port that is not in use."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def read_scores(root: Path) -> set[tuple[str, str, float]]:
    """Return the student id, cell name and automatic score of every grade in the course `root`."""
    with closing(sqlite3.connect(root / "gradebook.db")) as db:
        return set(
            db.execute(
                """SELECT student_id, name, auto_score FROM grade g
                JOIN base_cell c ON c.id = cell_id JOIN submitted_notebook n ON n.id = g.notebook_id
                JOIN submitted_assignment s ON s.id = n.assignment_id"""
            )
        )


@dataclass
class BenchmarkContext:
    """Hold the settings of a benchmark run, and create its courses in a scratch directory."""

    scratch_directory: Path
    student_count: int
    sample_size: int
    seed: int
    _baselines: dict[tuple[str, bool], tuple[float, Path, Path]] = field(default_factory=dict)

    def prepare_solved_course(self, lab: str) -> Path:
        """Return a course without students, with a solved and executed copy of its notebook."""
        root = self.scratch_directory / lab
        if not root.exists():
            init_course(root, [lab])
            path, loaded_lab = root / "release" / lab / f"{lab}.ipynb", load_lab(lab)
            answers = {name: loaded_lab.get_reference_source(name) for name in loaded_lab.exercises}
            notebook = nbformat.from_dict(fill_notebook(path, answers))
            NotebookClient(notebook, extra_arguments=["--log-level=ERROR"]).execute()
            shutil.copytree(path.parent, root / "solved")
            nbformat.write(notebook, root / "solved" / path.name)
            # Students submit notebooks with saved figures, which makes the files large.
            template = json.loads(path.read_bytes())
            for cell, executed_cell in zip(template["cells"], notebook.cells, strict=True):
                cell.update({"outputs": executed_cell.outputs} if "outputs" in cell else {})
            (root / "with-pictures.json").write_text(json.dumps(template), encoding="utf-8")
        return root

    def create_course(
        self, lab: str, student_count: int, is_stock: bool = False, is_clean: bool = True
    ) -> Path:
        """Create a course with a simulated class. A smaller class is a prefix of a larger one."""
        root = self.scratch_directory / f"course-{time.monotonic_ns()}"
        shutil.copytree(self.prepare_solved_course(lab), root)
        template_path, loaded_lab = root / "with-pictures.json", load_lab(lab)

        def make_answers_unique(student_index: int, answers: dict[str, str]) -> dict[str, str]:
            """Give each student different code, so that no cache applies."""
            answers = answers if is_clean else add_student_noise(loaded_lab, student_index, answers)
            exercise_names = answers.keys() & loaded_lab.exercises.keys()
            return answers | {
                name: f"{answers[name]}\n# Draft {student_index}" for name in exercise_names
            }

        simulate_class(
            open_course(root),
            loaded_lab,
            student_count,
            self.seed,
            template_path,
            make_answers_unique,
        )
        if is_stock:
            (root / CONFIG_FILENAME).unlink()
        return root

    def extrapolate_time(self, single_course: Path, sample_course: Path, *command: str) -> float:
        """Estimate the time of `command` for the class, from one student and from the sample."""
        single_seconds, sample_seconds = (
            time_command(single_course, *command),
            time_command(sample_course, *command),
        )
        sample_size = len(list((sample_course / "submitted").iterdir()))
        return sample_seconds + (sample_seconds - single_seconds) / (sample_size - 1) * (
            self.student_count - sample_size
        )

    def measure_baseline(self, lab: str, is_clean: bool = True) -> tuple[float, Path, Path]:
        """Return stock autograde's estimated time for the class, and the two graded courses."""
        if (lab, is_clean) not in self._baselines:
            single_course = self.create_course(lab, 1, is_stock=True)
            sample_course = self.create_course(
                lab,
                self.sample_size if is_clean else NOISE_PERIOD,
                is_stock=True,
                is_clean=is_clean,
            )
            seconds = self.extrapolate_time(
                single_course, sample_course, "nbgrader", "autograde", lab
            )
            self._baselines[lab, is_clean] = seconds, single_course, sample_course
        return self._baselines[lab, is_clean]

    def compare_with_baseline(
        self, label: str, lab: str, *command: str, is_clean: bool = True
    ) -> None:
        """Time `command` on a new class, check its scores against nbgrader's, and print a row."""
        baseline_seconds, _, sample_course = self.measure_baseline(lab, is_clean)
        root = self.create_course(lab, self.student_count, is_clean=is_clean)
        seconds = time_command(root, *command)
        if not read_scores(sample_course) <= read_scores(root):
            raise RuntimeError(
                f"{lab}: scores differ: {read_scores(sample_course) - read_scores(root)}"
            )
        print_row(label, seconds, baseline_seconds)
