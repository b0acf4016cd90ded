"""Measure the diagnosis of learners' programs: `python -m benchmarks.real_programs DIRECTORY`.

DIRECTORY has one subdirectory for each task, named after the task's function:

    TASK/reference.py   the instructor's solution
    TASK/spec.py        its spec, with `cases` only
    TASK/wrong/ID.py    programs that fail
    TASK/right/ID.py    classmates' programs that pass
    TASK/origins.json   by "wrong/ID" or "right/ID": its data set, or "model-written"

The tasks are built as one lab, which is cached in the temporary directory. Each wrong program then
runs as a notebook cell, and is passed to `check` in a forked process, which is killed if it hangs.
With `--grader`, each task is graded as a class of its wrong and right programs instead.
`--output FILE` lists each program with its message, its CPU time and its label key.
`--labels FILE` is JSON that maps these keys to labels:

    {"top_k/4276 1f0c55aa": {"line": true, "message": "useful"}}

"line" says whether the lines shown are faulty ones, or are where a missing statement belongs. It is
false if no line is shown. "message" is "misleading" if any statement or line in it is false,
"useful" if it says more about the fault than a failed assert or a traceback would, and otherwise
"plain". A key ends with a hash of the message, so a changed message needs a new label. To label a
run, pass `--save RESULTS`, write the labels, and count with `--saved RESULTS`, which runs no check.
"""

import argparse
import io
import json
import multiprocessing
import random
import resource
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from time import process_time
from typing import Any, TypeVar

from autograder.authoring.build import BuildInputs, build_lab
from autograder.authoring.lab import Lab, find_exercises, run_cell
from autograder.authoring.subprocess_runner import run_in_subprocess
from autograder.utils.errors import UserError
from autograder.utils.files import write_atomically
from benchmarks.diagnosis import deserialize_result, serialize_result
from benchmarks.real_programs_grader import grade_class
from gdutils.analysis.names import hash_source
from gdutils.checking.invocation import invoke_answer
from gdutils.checking.limit_errors import CpuTimeoutError, InfiniteLoopError, MemoryLimitError
from gdutils.checking.loader import (
    get_cases_directory,
    load_suite,
    serialize_suite,
    use_lab_directory,
)
from gdutils.checking.models import CHECK_ERROR
from gdutils.checking.trace_limiter import TraceLimiter
from gdutils.diagnostics.evaluation import CheckResult, is_passing
from gdutils.interactive.checks import CheckFailed, check
from gdutils.interactive.result_cache import (
    LOOP_CHECK_INTERVAL_SECONDS,
    MAX_MEMORY_BYTES,
)
from gdutils.notebook.cells import Cell

T = TypeVar("T")
LAB_NAME = "real_programs"
CHECK_KILL_SECONDS = 15
VERIFICATION_KILL_SECONDS = 2
VERIFICATION_TIMEOUT_SECONDS = 1
# A change to one of these files invalidates the cached build.
BUILD_CODE_PATTERNS = ("autograder/spec.py", "autograder/authoring/*.py", "gdutils/checking/*.py")


@dataclass(frozen=True)
class Program:
    """Hold one learner's program for the function named `task`."""

    task: str
    identifier: str
    source: str

    @property
    def name(self) -> str:
        """Return "TASK/ID", which is unique among the wrong programs of a directory."""
        return f"{self.task}/{self.identifier}"


@dataclass(frozen=True)
class Measurement:
    """Hold the result of checking a program, and the CPU seconds that the check took."""

    program: Program
    check_result: CheckResult
    seconds: float

    @property
    def shown_lines(self) -> list[str]:
        """Return the text of each line of the program at which the message points."""
        lines = [text for _, text in self.check_result.lines] or [self.check_result.line]
        return list(filter(None, lines))

    @property
    def label_key(self) -> str:
        """Return the key of this program and message in a labels file."""
        return f"{self.program.name} {hash_source(self.check_result.message)[:8]}"


def list_tasks(directory: Path) -> list[str]:
    """Return the names of the tasks in `directory`."""
    return sorted(path.parent.name for path in directory.glob("*/spec.py"))


def load_programs(directory: Path, tasks: Iterable[str], kind: str) -> list[Program]:
    """Return the programs of `tasks` whose `kind` is "wrong" or "right"."""
    return [
        Program(task, path.stem, path.read_text(encoding="utf-8"))
        for task in tasks
        for path in sorted((directory / task / kind).glob("*.py"))
    ]


def create_task_lab(directory: Path) -> Lab:
    """Return a lab with an answer cell and a check cell for each task in `directory`."""
    tasks = list_tasks(directory)
    cells = [Cell("code", "from gdutils import check")]
    for task in tasks:
        reference = (directory / task / "reference.py").read_text(encoding="utf-8")
        test_metadata = {"grade_id": f"check_{task}", "grade": True, "points": 1}
        cells += [
            Cell("code", reference, nbgrader_metadata={"grade_id": task, "solution": True}),
            Cell("code", f'check("{task}", {task})', nbgrader_metadata=test_metadata),
        ]
    locations = find_exercises(f"{LAB_NAME}.ipynb", cells, tasks.__contains__)
    spec_paths = {task: directory.resolve() / task / "spec.py" for task in tasks}
    return Lab(LAB_NAME, cells, locations, spec_paths)


def build_case_files(lab: Lab) -> Path:
    """Build `lab` unless it is cached, and return the directory for `use_lab_directory`."""
    repository = Path(__file__).parents[1]
    code_paths = [path for pattern in BUILD_CODE_PATTERNS for path in repository.glob(pattern)]
    paths = [*lab.spec_paths.values(), *sorted(code_paths)]
    sources = [cell.source for cell in lab.cells] + [path.read_text("utf-8") for path in paths]
    lab_directory = Path(tempfile.gettempdir(), f"gdlabs-programs-{hash_source(repr(sources))}")
    with use_lab_directory(lab_directory):
        case_paths = {
            task: get_cases_directory() / lab.name / f"{task}.json" for task in lab.locations
        }
    if not all(path.exists() for path in case_paths.values()):
        stubs = {
            task: f"def {task}(*args, **kwargs):\n    raise NotImplementedError()"
            for task in lab.locations
        }
        for task, suite in run_in_subprocess(build_lab, lab, BuildInputs(stubs)).suites.items():
            write_atomically(case_paths[task], json.dumps(serialize_suite(suite)).encode())
    return lab_directory


def define_function(program: Program) -> Any:
    """Run `program` as a notebook cell, and return the function that it defines for its task.

    As in a notebook, the function stays defined if a later statement of the cell raises.
    """
    namespace: dict[str, Any] = {"__name__": "__main__"}
    with redirect_stdout(io.StringIO()), suppress(Exception):
        run_cell(program.source, namespace)
    if program.task not in namespace:
        raise UserError(f"The program {program.name} does not define `{program.task}`.")
    return namespace[program.task]


def check_in_notebook(program: Program) -> Measurement:
    """Pass `program` to `check`. An exception other than CheckFailed becomes a check error."""
    function = define_function(program)
    start = process_time()
    try:
        with redirect_stdout(io.StringIO()):
            check(program.task, function)
        check_result = CheckResult("passed", "The program passes.")
    except CheckFailed as failure:
        check_result = failure.check_result
    except Exception:
        check_result = CheckResult(CHECK_ERROR, traceback.format_exc(limit=-5))
    return Measurement(program, check_result, process_time() - start)


def call_in_fork(function: Callable[[Program], T], program: Program, cpu_seconds: int) -> T | None:
    """Return `function(program)` from a forked process, or None if it crashed or was killed.

    The kernel kills it after `cpu_seconds`, even inside one operation such as a huge `**`.
    """
    limits = (resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, context, resource.setrlimit, limits) as executor:
        try:
            return executor.submit(function, program).result()
        except BrokenProcessPool:
            return None


def measure_programs(programs: Sequence[Program]) -> list[Measurement]:
    """Return the measurement of each of `programs`, each from a process of its own."""
    if programs:  # Trigger the lazy imports once, so that no fork's CPU time includes them.
        task = programs[0].task
        check_in_notebook(Program(task, "warm-up", f"def {task}(*args):\n    return len(args) + 1"))
    killed_result = CheckResult(
        CHECK_ERROR, f"The process crashed, or was killed after {CHECK_KILL_SECONDS} CPU-seconds."
    )
    return [
        call_in_fork(check_in_notebook, program, CHECK_KILL_SECONDS)
        or Measurement(program, killed_result, CHECK_KILL_SECONDS)
        for program in programs
    ]


def measure_in_grader(directory: Path, programs: Sequence[Program]) -> list[Measurement]:
    """Return the grader's result for each of `programs`, in a class with its task's right ones.

    The grader's time is not measured.
    """
    measurements = []
    for task in sorted({program.task for program in programs}):
        wrong = {f"wrong-{item.identifier}": item for item in programs if item.task == task}
        right = {
            f"right-{item.identifier}": item for item in load_programs(directory, [task], "right")
        }
        sources = {student: program.source for student, program in (right | wrong).items()}
        check_results = grade_class(directory / task, sources)
        measurements += [
            Measurement(wrong[student], check_results[student], 0) for student in wrong
        ]
    return measurements


def passes_public_cases(program: Program) -> bool:
    """Return whether `program` passes its task's public cases, without any diagnosis."""
    suite = load_suite(program.task)
    limiter = TraceLimiter(
        VERIFICATION_TIMEOUT_SECONDS, MAX_MEMORY_BYTES, LOOP_CHECK_INTERVAL_SECONDS
    )
    arguments = [case.args for case in suite.cases]
    try:
        invocation = invoke_answer(define_function(program), suite.call, arguments, limiter)
    except (CpuTimeoutError, InfiniteLoopError, MemoryLimitError):
        return False
    return is_passing(suite, invocation)


def verify_programs(directory: Path, tasks: Sequence[str]) -> bool:
    """Return whether each wrong program fails and each right one passes, and print the others."""
    misfiled_count = 0
    for kind in ("wrong", "right"):
        programs = load_programs(directory, tasks, kind)
        misfiled = [
            program.name
            for program in programs
            if bool(call_in_fork(passes_public_cases, program, VERIFICATION_KILL_SECONDS))
            != (kind == "right")
        ]
        print(f"{len(programs)} {kind} programs, {len(misfiled)} misfiled.", *misfiled)
        misfiled_count += len(misfiled)
    return misfiled_count == 0


def format_measurement(measurement: Measurement) -> str:
    """Return the numbered program, its message and its CPU time, as Markdown for a labeller."""
    lines = measurement.program.source.rstrip().splitlines()
    listing = "\n".join(f"{number:3} {line}" for number, line in enumerate(lines, 1))
    return (
        f"## {measurement.label_key}\n\n```\n{listing}\n```\n\n"
        f"{measurement.check_result.message}\n\n"
        f"Lines shown: {measurement.shown_lines}. CPU time: {measurement.seconds:.2f} s.\n"
    )


def format_share(count: int, total: int) -> str:
    """Return `count` with its percentage of `total`."""
    return f"{count} of {total} ({count / total:.1%})"


def summarize_measurements(
    measurements: Sequence[Measurement], labels: dict[str, dict[str, Any]] | None
) -> str:
    """Return the share with a line and, given `labels`, the share of each label.

    Every share is of all the measurements, so an unlabelled one counts for no label.
    """
    counts = {"a line": sum(bool(item.shown_lines) for item in measurements)}
    if labels is not None:
        labelled = [
            (item, labels[item.label_key]) for item in measurements if item.label_key in labels
        ]
        counts["a true line"] = sum(
            bool(item.shown_lines and label["line"]) for item, label in labelled
        )
        for name in ("useful", "misleading"):
            counts[name] = sum(label["message"] == name for _, label in labelled)
        counts["unlabelled"] = len(measurements) - len(labelled)
    return ", ".join(
        f"{name} {format_share(count, len(measurements))}" for name, count in counts.items()
    )


def print_report(
    measurements: Sequence[Measurement], labels: dict[str, dict[str, Any]] | None
) -> None:
    """Print the shares by task and in total, the check times, and any unexpected status."""
    for task in sorted({item.program.task for item in measurements}):
        task_measurements = [item for item in measurements if item.program.task == task]
        print(f"{task}: {summarize_measurements(task_measurements, labels)}")
    print(f"All tasks: {summarize_measurements(measurements, labels)}")
    slowest = max(measurements, key=lambda item: item.seconds)
    print(
        f"A check takes {median(item.seconds for item in measurements):.2f} CPU-seconds in the "
        f"median, and {slowest.seconds:.2f} at worst ({slowest.program.name})."
    )
    for item in measurements:
        if item.check_result.status != "failed":
            print(f"{item.program.name} has the status {item.check_result.status!r}.")


def parse_options() -> argparse.Namespace:
    """Return the command-line options, with `task` defaulting to all tasks of the directory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("directory", type=Path)
    parser.add_argument("--task", nargs="+", help="only these tasks")
    parser.add_argument("--program", nargs="+", metavar="ID", help="only these wrong programs")
    parser.add_argument("--sample", type=int, metavar="COUNT", help="a seeded random sample")
    parser.add_argument("--grader", action="store_true", help="grade each task as a class")
    parser.add_argument("--seed", type=int, default=0, help="the seed of --sample")
    parser.add_argument("--output", type=Path, metavar="FILE", help="list the messages here")
    parser.add_argument("--labels", type=Path, metavar="FILE", help="count these labels")
    parser.add_argument("--save", type=Path, metavar="RESULTS", help="save the results here")
    parser.add_argument("--saved", type=Path, metavar="RESULTS", help="reuse these results")
    parser.add_argument(
        "--verify", action="store_true", help="only test that wrong programs fail, right ones pass"
    )
    options = parser.parse_args()
    tasks = list_tasks(options.directory)
    if not tasks:
        parser.error(f"{options.directory} has no TASK/spec.py")
    if not set(options.task or ()) <= set(tasks):
        parser.error(f"--task must be among {', '.join(tasks)}")
    if options.sample is not None and options.sample < 1:
        parser.error("--sample must be at least 1")
    options.task = options.task or tasks
    return options


def select_programs(options: argparse.Namespace) -> list[Program]:
    """Return the wrong programs that `--task`, `--program` and `--sample` select."""
    programs = [
        program
        for program in load_programs(options.directory, options.task, "wrong")
        if not options.program or program.identifier in options.program
    ]
    if options.sample and options.sample < len(programs):
        sample = random.Random(options.seed).sample(programs, options.sample)
        return sorted(sample, key=programs.index)
    return programs


def main() -> None:
    """Check the selected programs, write the requested files, and print the report."""
    options = parse_options()
    programs = select_programs(options)
    if not programs:
        sys.exit(f"No wrong program in {options.directory} matches the options.")
    labels = json.loads(options.labels.read_bytes()) if options.labels else None
    records = json.loads(options.saved.read_bytes()) if options.saved else {}
    with use_lab_directory(build_case_files(create_task_lab(options.directory))):
        if options.verify:
            sys.exit(0 if verify_programs(options.directory, options.task) else 1)
        measure = (
            partial(measure_in_grader, options.directory) if options.grader else measure_programs
        )
        for item in measure([item for item in programs if item.name not in records]):
            records[item.program.name] = serialize_result(item.check_result, item.seconds)
    measurements = [
        Measurement(program, *deserialize_result(records[program.name])) for program in programs
    ]
    if options.save:
        options.save.write_text(json.dumps(records))
    if options.output:
        options.output.write_text("\n".join(map(format_measurement, measurements)), "utf-8")
    print_report(measurements, labels)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(str(error))
