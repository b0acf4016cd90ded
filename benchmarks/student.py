"""Speed benchmarks of what students run. A short command is timed as the median of three runs."""

import io
import json
import runpy
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import matplotlib.pyplot as plt
import nbformat
from nbclient import NotebookClient

from autograder.utils.paths import list_shipped_labs
from benchmarks.bench import BenchmarkContext, print_row, time_call, time_command

_IMPORT_TIMING_SOURCE = """
import numpy, time
start = time.perf_counter()
from gdutils import check, hint, needs
print(time.perf_counter() - start)
"""
# Times each check of a solved lab in notebook order, so that first-call costs are included.
_CHECK_TIMING_SOURCE = """
import gdutils, time
def _time_check(name, answer, check=gdutils.check):
    start = time.perf_counter()
    check(name, answer)
    _durations[name] = time.perf_counter() - start
_durations, gdutils.check = {}, _time_check
"""


def _measure_median(measure: Callable[[], float]) -> float:
    return median(measure() for _ in range(3))


def measure_pytest(context: BenchmarkContext) -> None:
    """Time `pytest` on each solved lab, against `nbgrader validate`."""
    for lab in list_shipped_labs():
        directory = context.prepare_solved_course(lab) / "solved"
        # As in a student's environment, which has none of our development plugins.
        command = ("pytest", "--disable-plugin-autoload")
        baseline_seconds = time_command(directory, "nbgrader", "validate", f"{lab}.ipynb")
        print_row(
            f"`pytest`, lab {lab[:2]}",
            _measure_median(partial(time_command, directory, *command)),
            baseline_seconds,
        )


def measure_notebooks(context: BenchmarkContext) -> None:
    """Time each solved lab and its checks in a kernel, the `gdutils` import and `gdlabs --help`."""
    seconds_by_check: dict[str, float] = {}
    seconds_by_lab = {}
    for lab in list_shipped_labs():
        solved_notebook = nbformat.read(
            context.prepare_solved_course(lab) / "solved" / f"{lab}.ipynb", 4
        )
        setup_cell, report_cell = map(
            nbformat.v4.new_code_cell, (_CHECK_TIMING_SOURCE, "print(_durations)")
        )
        solved_notebook.cells = [setup_cell, *solved_notebook.cells, report_cell]
        seconds_by_lab[lab] = time_call(
            NotebookClient(solved_notebook, extra_arguments=["--log-level=ERROR"]).execute
        )
        seconds_by_check |= json.loads(report_cell.outputs[0].text.replace("'", '"'))
    _print_slowest("`check()` in a kernel", seconds_by_check)
    _print_slowest("A solved lab, top to bottom in a kernel", seconds_by_lab)
    import_seconds = _measure_median(
        lambda: float(subprocess.check_output([sys.executable, "-c", _IMPORT_TIMING_SOURCE]))
    )
    print_row("`from gdutils import check`, beyond NumPy", import_seconds)
    print_row(
        "`gdlabs --help`",
        _measure_median(lambda: time_command(context.scratch_directory, "gdlabs", "--help")),
    )


def measure_figures(context: BenchmarkContext) -> None:
    """Time the plot helpers at two data sizes, and the explorers' redraws."""
    plt.switch_backend("agg")
    gallery = runpy.run_path(str(Path(__file__).parents[1] / "tests/support/figure_gallery.py"))

    def time_rendering(draw: Callable[[int], Any], size: int) -> float:
        seconds = time_call(lambda: draw(size).figure.savefig(io.BytesIO(), format="png"))
        plt.close("all")
        return seconds

    for size, size_description in ((50, "50 points"), (100_000, "10,000 points or 100,000 steps")):
        seconds_by_name = {
            name: _measure_median(partial(time_rendering, draw, size))
            for name, draw in gallery["FIGURES"].items()
        }
        _print_slowest(f"A plot helper to PNG, {size_description}", seconds_by_name)
    redraw_seconds = {
        name: max(map(time_call, gallery["list_control_changes"](make_explorer())))
        for name, make_explorer in gallery["EXPLORERS"].items()
    }
    _print_slowest("An explorer's slowest redraw", redraw_seconds)


def _print_slowest(label: str, seconds_by_name: dict[str, float]) -> None:
    name = max(seconds_by_name, key=lambda key: seconds_by_name[key])
    print_row(
        f"{label}: slowest of {len(seconds_by_name)}",
        seconds_by_name[name],
        note=f"{name}; median {median(seconds_by_name.values()) * 1000:.0f} ms",
    )
