"""A check of any program raises only CheckFailed, and its search ends within two CPU-seconds."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.generated_programs import (
    HARD_BODIES,
    SUITES,
    check_within_limits,
    generate_program,
    make_source,
)

from gdutils.diagnostics.fault_localization import localizer, trials

NEWEST_PYTHON = "3.14"
QUICK_NAMES = [
    "caught recursion",
    "caught inner loop",
    "growing power",
    "doubling argument",
    "doubling result",
    "base exception",
]
TESTS_DIRECTORY = Path(__file__).parents[1]


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(localizer, "WORK_BUDGET", 40_000)
    monkeypatch.setattr(trials, "MAX_CPU_SECONDS", 0.2)


@pytest.mark.usefixtures("small_budget")
@pytest.mark.parametrize("name", QUICK_NAMES)
def test_program_that_resists_limits_is_stopped(name):
    assert check_within_limits(make_source(HARD_BODIES[name]), SUITES[0]) < 0.6


@pytest.mark.usefixtures("small_budget")
def test_generated_programs_are_checked_within_limits():
    for seed in range(20):
        check_within_limits(*generate_program(seed))


def test_internal_error_in_the_search_fails_the_property(monkeypatch):
    monkeypatch.setattr(localizer, "_locate_by_search", lambda *_: 1 / 0)
    monkeypatch.setattr(localizer._logger.parent, "handlers", [])
    with pytest.raises(AssertionError) as failure:
        check_within_limits(make_source("return k"), SUITES[0])
    assert isinstance(failure.value.__cause__, ZeroDivisionError)


def run_generated_programs(python, first_seed):
    paths = os.pathsep.join(map(str, [TESTS_DIRECTORY, TESTS_DIRECTORY.parent]))
    command = [python, "-m", "support.generated_programs", str(first_seed), "60"]
    environment = os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
    assert process.returncode == 0, process.stderr[-3000:]
    assert process.stdout.startswith(f"{60 + len(HARD_BODIES)} programs.")


@pytest.mark.long
def test_generated_programs_with_the_full_budget():
    run_generated_programs(sys.executable, 1000)


@pytest.mark.long
def test_generated_programs_on_the_newest_python(tmp_path):
    """The interpreter comes from the PATH or from conda-forge. The check needs only NumPy."""
    python = shutil.which(f"python{NEWEST_PYTHON}")
    if python and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
        subprocess.run([python, "-m", "venv", tmp_path / "env"], check=True)
        subprocess.run([tmp_path / "env/bin/pip", "install", "-q", "numpy"], check=True)
    elif micromamba := shutil.which("micromamba"):
        packages = ["-c", "conda-forge", f"python={NEWEST_PYTHON}", "numpy"]
        subprocess.run([micromamba, "create", "-qy", "-p", tmp_path / "env", *packages], check=True)
    else:
        pytest.skip(f"there is neither python{NEWEST_PYTHON} nor micromamba")
    run_generated_programs(tmp_path / "env/bin/python", 2000)
