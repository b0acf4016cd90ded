"""`gdlabs build` in a checkout: write labs/ and the case files, or report the outdated ones."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from autograder.authoring.build import BuildInputs, build_lab
from autograder.authoring.case_files import compute_code_digest, serialize_case_files
from autograder.authoring.lab import create_lab
from autograder.authoring.shipped_notebooks import load_shipped_notebook
from autograder.authoring.student_notebook import generate_student_notebook
from autograder.authoring.subprocess_runner import run_in_subprocess
from autograder.utils.errors import UserError
from autograder.utils.files import write_atomically
from autograder.utils.paths import GDUTILS_DIRECTORY, LABS_DIRECTORY, SPECS_DIRECTORY
from gdutils.checking.comparison import values_match
from gdutils.checking.loader import CASES_DIRECTORY
from gdutils.notebook.cells import read_cells


def build_shipped_labs(names: list[str], write: bool) -> list[Path]:
    """Return the outdated files of the labs in `names`, and update them if `write` is true."""
    counts = Counter(path.stem for path in SPECS_DIRECTORY.glob("[0-9]*/*.py"))
    if duplicate_names := [name for name, count in counts.items() if count > 1]:
        raise UserError(
            f"{duplicate_names[0]}: two labs have an exercise of this name. Rename one."
        )
    stale_paths = []
    for name in names:
        files = _build_lab_files(name)
        outdated_paths = [path for path, content in files.items() if not _is_current(path, content)]
        obsolete_paths = [
            path for path in (CASES_DIRECTORY / name).glob("*.json") if path not in files
        ]
        stale_paths += outdated_paths + obsolete_paths
        if write:
            for path in outdated_paths:
                write_atomically(path, files[path])
            for path in obsolete_paths:
                path.unlink()
    return stale_paths


def _build_lab_files(name: str) -> dict[Path, bytes]:
    """Return the generated files of the lab `name`. Unlike in a course, warnings are errors."""
    source = load_shipped_notebook(name)
    lab, student_content = (
        create_lab(name, read_cells(source)),
        generate_student_notebook(source, f"solutions/{name}.py"),
    )
    stub_sources = {cell.grade_id: cell.source for cell in read_cells(student_content)}
    build_result = run_in_subprocess(build_lab, lab, BuildInputs(stub_sources))
    unused_specs = [
        path
        for path in (SPECS_DIRECTORY / name).glob("*.py")
        if path not in lab.spec_paths.values()
    ]
    problems = [
        *build_result.warnings,
        *build_result.required_cell_reasons,
        *(f"No cell checks {path}." for path in unused_specs),
    ]
    if problems:
        raise UserError("\n".join([f"{name} was not built. Fix these first:", *problems]))
    files = serialize_case_files(
        name,
        compute_code_digest(lab.cells),
        build_result.suites,
        build_result.demonstrations,
        student_content,
    )
    return {LABS_DIRECTORY / f"{name}.ipynb": student_content} | {
        GDUTILS_DIRECTORY.parent / relative_path: content
        for relative_path, content in files.items()
    }


def _is_current(path: Path, content: bytes) -> bool:
    """Return whether `path` holds `content`, ignoring last digits and error messages.

    Both differ between library versions.
    """

    def parse_json(text: bytes) -> Any:
        return json.loads(text, object_hook=lambda item: item | {"message": "", "tolerances": []})

    if not path.exists():
        return False
    expected = parse_json(content)
    rtol = expected.get("rtol", 0)
    atol = expected.get("atol") or 1e-10  # Shipped results are of order 1.
    return values_match(parse_json(path.read_bytes()), expected, rtol / 10, atol / 10)
