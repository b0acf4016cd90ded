"""Time every feature against a baseline: `python -m benchmarks.speed [ROW ...] [--students N]`.

The baseline, or peer, is nbgrader without our config, on the same notebooks, in the same run. Every
figure is the wall time of a whole command, unless its row says otherwise.
"""

import argparse
import compileall
import os
import platform
import site
import tempfile
from pathlib import Path

from autograder.utils.paths import GDUTILS_DIRECTORY, PACKAGE_DIRECTORY
from benchmarks import instructor, manual_grading, student
from benchmarks.bench import BenchmarkContext

ROWS = {
    "week": instructor.measure_weekly_workflow,
    "grade": instructor.measure_grading,
    "untidy": instructor.measure_noisy_class,
    "commands": instructor.measure_command_scaling,
    "figures": instructor.measure_figure_grading,
    "labs": instructor.measure_other_labs,
    "dask": instructor.measure_dask_grading,
    "authoring": instructor.measure_authoring,
    "marking": manual_grading.measure_manual_grading,
    "pytest": student.measure_pytest,
    "notebook": student.measure_notebooks,
    "pictures": student.measure_figures,
}


def main() -> None:
    """Run the selected benchmarks, and print their results as a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"Any of {', '.join(ROWS)}; by default all.")
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--sample", type=int, default=50, help="How many the peer really grades.")
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    for directory in (PACKAGE_DIRECTORY, GDUTILS_DIRECTORY, *site.getsitepackages()):
        compileall.compile_dir(str(directory), quiet=2)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | gdlabs | Peer | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch_directory:
        context = BenchmarkContext(
            Path(scratch_directory), options.students, options.sample, options.seed
        )
        for name in options.rows or ROWS:
            ROWS[name](context)


if __name__ == "__main__":
    main()
