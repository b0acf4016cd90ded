"""Speed benchmarks of the instructor's commands."""

import csv
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from autograder.course.settings import CONFIG_FILENAME
from autograder.utils.paths import list_shipped_labs
from benchmarks.bench import (
    ENVIRONMENT,
    LAB,
    BenchmarkContext,
    ResourceUsage,
    find_free_port,
    format_duration,
    measure_command,
    print_row,
    read_scores,
    serve_jupyter,
    time_command,
)

COLLECT_COMMAND = ("gdlabs", "collect", LAB, "canvas.zip")
GRADE_COMMAND = ("gdlabs", "grade", LAB)
WEEKLY_COMMANDS = (GRADE_COMMAND, ("gdlabs", "feedback", LAB), ("gdlabs", "export"))
STOCK_FEEDBACK_COMMAND = ("nbgrader", "generate_feedback", LAB)


def measure_weekly_workflow(context: BenchmarkContext) -> None:
    """Time grading, feedback and export on one clean class that is collected from an LMS."""
    root, baseline = (
        _create_canvas_download(context, context.student_count),
        context.measure_baseline(LAB),
    )
    time_command(root, *COLLECT_COMMAND)
    durations = [time_command(root, *command) for command in WEEKLY_COMMANDS]
    if not read_scores(baseline[2]) <= {
        (_get_simulated_name(name), *score) for name, *score in read_scores(root)
    }:
        raise RuntimeError("the scores differ from stock nbgrader's")
    shutil.rmtree(root / "feedback")
    patched_feedback_seconds = time_command(root, *STOCK_FEEDBACK_COMMAND)
    (root / CONFIG_FILENAME).unlink()
    baseline_durations = [
        baseline[0],
        context.extrapolate_time(*baseline[1:], *STOCK_FEEDBACK_COMMAND),
    ]
    baseline_durations.append(time_command(root, "nbgrader", "export"))
    for command, seconds, baseline_seconds in zip(
        WEEKLY_COMMANDS, durations, baseline_durations, strict=True
    ):
        print_row(f"`gdlabs {command[1]}`", seconds, baseline_seconds)
    print_row("Those three together", sum(durations), sum(baseline_durations))
    print_row(
        "`nbgrader generate_feedback` with our config",
        patched_feedback_seconds,
        baseline_durations[1],
    )


def _get_simulated_name(student_id: str) -> str:
    """Return a student's name in the simulation, from the Canvas id at the end of `student_id`."""
    return f"simulated-{int(student_id.rpartition('-')[2]) - 10_000:02}"


def _create_canvas_download(
    context: BenchmarkContext, student_count: int, is_clean: bool = True
) -> Path:
    """Create a course without submissions, with Canvas's ZIP and CSV for a simulated class."""
    source_course, root = (
        context.create_course(LAB, student_count, is_clean=is_clean),
        context.create_course(LAB, 0),
    )
    lines = [f"Student,ID,Section,{LAB} (7)"]
    with ZipFile(root / "canvas.zip", "w", ZIP_DEFLATED) as archive:
        for path in source_course.glob("submitted/*/*/*.ipynb"):
            name = path.parents[1].name
            i = int(name.rpartition("-")[2])
            archive.write(path, f"simulated_{10_000 + i}_{70_000 + i}_{path.name}")
            lines.append(f"{name},{10_000 + i},A,")
    (root / "canvas.csv").write_text("\n".join(lines), encoding="utf-8")
    shutil.rmtree(source_course)
    return root


def measure_grading(context: BenchmarkContext) -> None:
    """Time `nbgrader autograde` with our config, and the weekly commands for one student."""
    context.compare_with_baseline(
        "`nbgrader autograde` with our config", LAB, "nbgrader", "autograde", LAB
    )
    baseline_seconds = time_command(
        context.create_course(LAB, 1, is_stock=True), "nbgrader", "autograde", LAB
    )
    print_row(
        "`gdlabs grade`, one student",
        time_command(root := context.create_course(LAB, 1), *GRADE_COMMAND),
        baseline_seconds,
    )
    for command in WEEKLY_COMMANDS[1:]:
        print_row(f"`gdlabs {command[1]}`, one student", time_command(root, *command))


def measure_noisy_class(context: BenchmarkContext) -> None:
    """Time grading on a class with infinite loops, unlisted mistakes and edited demonstrations."""
    context.compare_with_baseline(
        "`gdlabs grade`, an untidy class", LAB, *GRADE_COMMAND, is_clean=False
    )


def measure_command_scaling(context: BenchmarkContext) -> None:
    """Measure each weekly command on noisy classes of three sizes."""
    sizes = context.student_count // 10, context.student_count, context.student_count * 10
    usage_tables = [
        dict(_measure_commands(_create_canvas_download(context, size, is_clean=False)))
        for size in sizes
    ]
    print(f"\n| Untidy classes | {' | '.join(f'{size:,}' for size in sizes)} | Peak memory |")
    for label in usage_tables[0]:
        times = " | ".join(
            format_duration(usage_by_label[label].seconds) for usage_by_label in usage_tables
        )
        print(f"| {label} | {times} | {usage_tables[-1][label].peak_mb:.0f} MB |")
    print()
    medium_usage, large_usage = (
        usage_by_label["`gdlabs grade`"] for usage_by_label in usage_tables[1:]
    )
    extra_student_count = sizes[2] - sizes[1]
    extra_kb = (large_usage.peak_mb - medium_usage.peak_mb) * 1024
    memory_note = f"{extra_kb / extra_student_count:.0f} kB of memory"
    print_row(
        "Grading each further submission",
        (large_usage.seconds - medium_usage.seconds) / extra_student_count,
        note=memory_note,
    )
    print_row(
        "Its CPU time in the one process that writes",
        (large_usage.main_cpu_seconds - medium_usage.main_cpu_seconds) / extra_student_count,
    )


def _measure_commands(root: Path) -> Iterator[tuple[str, ResourceUsage]]:
    def measure_gdlabs(label: str, *command: str) -> tuple[str, ResourceUsage]:
        return label, measure_command(root, "gdlabs", *command)

    yield measure_gdlabs("`gdlabs roster`", "roster", "canvas.csv")
    yield measure_gdlabs("`gdlabs due`", "due", LAB, "2030-01-01 12:00 UTC")
    yield measure_gdlabs("`gdlabs collect`", *COLLECT_COMMAND[1:])
    yield measure_gdlabs("`gdlabs grade`", "grade", LAB)
    yield measure_gdlabs("`gdlabs grade` again, nothing changed", "grade", LAB)
    yield measure_gdlabs("`gdlabs mark --sheets 10`", "mark", LAB, "--sheets", "10")
    yield measure_gdlabs(
        "`gdlabs mark --import`", "mark", LAB, "--import", *_fill_grading_sheets(root)
    )
    yield measure_gdlabs("`gdlabs feedback`", "feedback", LAB)
    yield measure_gdlabs("`gdlabs feedback` again, nothing changed", "feedback", LAB)
    yield measure_gdlabs("`gdlabs report LAB`", "report", LAB)
    yield measure_gdlabs("`gdlabs report`", "report")
    yield measure_gdlabs("`gdlabs export`", "export")
    yield measure_gdlabs("`gdlabs export --canvas`", "export", "--canvas", "canvas.csv")


def _fill_grading_sheets(root: Path) -> Iterator[str]:
    for path in sorted(root.glob("marking/*/*.csv")):
        with path.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        for cells in rows:
            cells[header.index("points")] = "1"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        yield str(path)


def measure_authoring(context: BenchmarkContext) -> None:
    """Time the commands that create, build and distribute labs."""
    root = context.scratch_directory / "authoring"
    print_row(
        "`gdlabs init`, every lab", time_command(context.scratch_directory, "gdlabs", "init", root)
    )
    print_row("`gdlabs new`", time_command(root, "gdlabs", "new", "ridge"))
    path = root / "source" / LAB / f"{LAB}.ipynb"
    for change, old_text, new_text in (
        ("prose", "Fitting a line", "Lines"),
        ("a solution", "(2 * m)", "m"),
    ):
        path.write_text(path.read_text("utf-8").replace(old_text, new_text), "utf-8")
        print_row(
            f"`gdlabs build`, after a change to {change}",
            time_command(root, "gdlabs", "build", LAB),
        )
    for command in (("kit", "kit"), ("handout", LAB), ("gradescope", LAB), ("site", "site")):
        print_row(f"`gdlabs {command[0]}`", time_command(root, "gdlabs", *command))
    print_row("`gdlabs site` again", time_command(root, "gdlabs", "site", "site"))
    print_row("`gdlabs demo`", time_command(context.scratch_directory, "gdlabs", "demo", "demo"))
    start = time.perf_counter()
    with serve_jupyter(context.scratch_directory, "gdlabs", "start", "my-labs", "--allow-root"):
        print_row("`gdlabs start`, until JupyterLab serves", time.perf_counter() - start)


def measure_figure_grading(context: BenchmarkContext) -> None:
    """Time grading with `--figures`."""
    context.compare_with_baseline(
        "`gdlabs grade --figures`, lab 02", LAB, *GRADE_COMMAND, "--figures"
    )


def measure_other_labs(context: BenchmarkContext) -> None:
    """Time grading on every lab other than `LAB`."""
    for lab in list_shipped_labs():
        if lab != LAB:
            context.compare_with_baseline(
                f"`gdlabs grade`, lab {lab[:2]}", lab, "gdlabs", "grade", lab
            )


def measure_dask_grading(context: BenchmarkContext) -> None:
    """Time grading on a local Dask cluster with two workers."""
    port = str(find_free_port())
    address = f"tcp://127.0.0.1:{port}"
    local_options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker_command = ["worker", address, "--nthreads", "1"]
    context.measure_baseline(LAB)
    with ExitStack() as stack:
        for command in (["scheduler", "--port", port], worker_command, worker_command):
            server = subprocess.Popen(
                ["dask", *command, *local_options], env=ENVIRONMENT, stderr=subprocess.DEVNULL
            )
            stack.enter_context(server)
            stack.callback(server.terminate)
        label = "`gdlabs grade --scheduler`, two workers on this machine"
        context.compare_with_baseline(label, LAB, *GRADE_COMMAND, "--scheduler", address)
