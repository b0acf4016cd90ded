"""Serialize and parse `gdutils/cases/`: each exercise's public suite, each notebook's outline."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from autograder.utils.errors import UserError
from gdutils.analysis.names import analyse_names, hash_source
from gdutils.checking.exercise_types import get_exercise_type
from gdutils.checking.exercise_types.fixed_value import FixedValueType
from gdutils.checking.loader import deserialize_suite, serialize_suite
from gdutils.checking.models import TestSuite
from gdutils.notebook.cells import Cell
from gdutils.notebook.repair.original_notebook import IMPORTED_KEY

CASES_DIRECTORY = "gdutils/cases"


def compute_code_digest(cells: Sequence[Cell]) -> str:
    """Return a digest of the code cells, which determine a notebook's cases and demonstrations."""
    code_cells = [cell for cell in cells if cell.cell_type == "code"]
    return hash_source(
        json.dumps(
            [[cell.grade_id, cell.is_answer, cell.is_test, cell.source] for cell in code_cells]
        )
    )


def serialize_case_files(
    notebook_name: str,
    source_digest: str,
    suites: Mapping[str, TestSuite],
    demonstrations: Iterable[str],
    student_content: bytes,
) -> dict[str, bytes]:
    """Return the content of the outline and of each suite's file, keyed by relative path.

    The outline has the cells of `student_content`, so that pytest can repair a damaged notebook in
    the same way as the grader.
    """
    cells = json.loads(student_content)["cells"]
    for cell in cells:
        cell["source"] = "".join(cell["source"])
    is_imported = any(IMPORTED_KEY in cell["metadata"].get("gdlabs", {}) for cell in cells)
    if is_imported or any(
        isinstance(get_exercise_type(suite), FixedValueType) for suite in suites.values()
    ):
        source_digest = ""  # It covers the solutions, so guesses could be tested against it.
    outline = {"code": source_digest, "demonstrations": list(demonstrations), "cells": cells}
    return {f"{CASES_DIRECTORY}/{notebook_name}.json": _format_json(outline)} | {
        f"{CASES_DIRECTORY}/{notebook_name}/{name}.json": _format_json(serialize_suite(suite))
        for name, suite in suites.items()
    }


def _format_json(data: dict[str, Any]) -> bytes:
    """Return JSON with one line per case, mistake or cell, which keeps diffs small."""

    def format_value(value: Any) -> str:
        if isinstance(value, list | tuple) and value:
            return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]"
        return json.dumps(value)

    entries = ",\n".join(f'"{key}": {format_value(value)}' for key, value in data.items())
    return f"{{\n{entries}\n}}\n".encode()


def parse_outlines(files: Mapping[str, bytes]) -> dict[str, dict[str, Any]]:
    """Return the outlines among `files`, keyed by notebook name."""
    return {Path(name).stem: json.loads(files[name]) for name in files if name.count("/") == 2}


def parse_suites(files: Mapping[str, bytes], skip_damaged: bool = False) -> dict[str, TestSuite]:
    """Return the suites among `files`, keyed by exercise name.

    A corrupt file raises UserError. A build, which overwrites it, passes `skip_damaged`.
    """
    suites = {}
    for name in (name for name in files if name.count("/") == 3 and name.endswith(".json")):
        try:
            suites[Path(name).stem] = deserialize_suite(json.loads(files[name]))
        except ValueError as error:
            if not skip_damaged:
                raise UserError(f"{name} cannot be read: {error}. Run `gdlabs build`.") from error
    return suites


def list_fixed_variables(files: Mapping[str, bytes]) -> set[str]:
    """Return the variables that hold a fixed value, according to the case files among `files`."""
    case_files = {name: data for name, data in files.items() if name.startswith(CASES_DIRECTORY)}
    exercise_types = map(get_exercise_type, parse_suites(case_files).values())
    return {
        name
        for exercise_type in exercise_types
        if isinstance(exercise_type, FixedValueType)
        for name in analyse_names(exercise_type.expression).reads
    }


def collect_function_names(suite: TestSuite) -> set[str]:
    """Return the qualified names of the mock function factories, call and rule of `suite`."""
    names = {suite.call, suite.rule}
    arguments = json.dumps([case.args for case in suite.cases])
    json.loads(arguments, object_hook=lambda item: names.add(item.get("$given", "")))
    return names - {""}
