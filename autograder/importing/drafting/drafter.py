"""Draft the specs of one solved notebook.

The notebook is run once with its hidden tests and once without, in separate processes. Only the
second run's values may appear in a spec, so no hidden input can reach one through a variable.
"""

import ast
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from autograder.authoring.lab import ExerciseLocation
from autograder.authoring.subprocess_runner import run_in_subprocess
from autograder.importing.drafting.calls import (
    MAX_QUOTED_ITEMS,
    compute_input_key,
    group_calls,
    list_values,
)
from autograder.importing.drafting.candidates import SpecSearch
from autograder.importing.drafting.recording import Recording, TargetRecord, record_notebook
from autograder.importing.drafting.targets import Target, find_targets, split_hidden_tests
from autograder.importing.drafting.validation import InvalidDraftError, SpecValidator
from autograder.importing.drafting.values import count_items
from autograder.utils.errors import UserError
from gdutils.analysis.names import analyse_names, parse_cell
from gdutils.notebook.cells import Cell


@dataclass(frozen=True)
class Draft:
    """Hold a drafted spec, and the test cells that are to start with its check."""

    name: str  # Of the exercise.
    expression: str  # The answer argument of `check`.
    spec_source: str
    test_indices: tuple[int, ...]
    has_drawn_cases: bool  # Otherwise it has only recorded inputs, and cannot be accepted as it is.


@dataclass(frozen=True)
class DraftingResult:
    """Hold the drafts of a notebook, and by name why any other function or class has none."""

    drafts: list[Draft]
    skipped: dict[str, str]


def draft_specs(
    cells: Sequence[Cell], files: Mapping[str, Path], reserved_names: Collection[str] = ()
) -> DraftingResult:
    """Draft a spec for each function and class that students write in `cells` or in `files`.

    `files` are those beside the solved notebook, by relative path. No draft gets one of the
    `reserved_names`. A fault of the lab gives a reason in `skipped`, and never an exception.
    """
    modules = {
        name: path.read_text(encoding="utf-8", errors="replace")
        for name, path in files.items()
        if name.endswith(".py")
    }
    targets = find_targets(cells, modules)
    if not targets:
        return DraftingResult([], {})
    try:
        full_records = None
        if any(cell.is_test and split_hidden_tests(cell.full_source)[1] for cell in cells):
            full_records = run_in_subprocess(_record_hidden_run, cells, targets, files=files)
        return run_in_subprocess(
            _draft_targets, cells, targets, full_records, set(reserved_names), files=files
        )
    except UserError as error:
        return DraftingResult([], {target.name: str(error) for target in targets})


def _record_hidden_run(
    cells: Sequence[Cell], targets: Sequence[Target]
) -> dict[Target, TargetRecord]:
    return record_notebook(cells, targets, include_hidden=True).records


def _draft_targets(
    cells: Sequence[Cell],
    targets: Sequence[Target],
    full_records: Mapping[Target, TargetRecord] | None,
    reserved_names: Collection[str],
) -> DraftingResult:
    recording = record_notebook(cells, targets, include_hidden=False)
    result = DraftingResult([], {})
    for target in targets:
        # Specs are files, whose names must differ on a file system that ignores case.
        used_names = {name.lower() for name in (*reserved_names, *(d.name for d in result.drafts))}
        names = chain([target.name], (f"{target.name}_{number}" for number in count(2)))
        name = next(name for name in names if name.lower() not in used_names)
        full_record = (full_records or recording.records)[target]
        try:
            result.drafts.append(_draft_target(name, target, cells, recording, full_record))
        except InvalidDraftError as error:
            result.skipped[target.name] = str(error)
        except Exception as error:  # Arguments are arbitrary, and the other targets still count.
            result.skipped[target.name] = f"drafting raised {type(error).__name__}: {error}"
    return result


def _draft_target(
    name: str,
    target: Target,
    cells: Sequence[Cell],
    recording: Recording,
    full_record: TargetRecord,
) -> Draft:
    record = recording.records[target]
    groups = group_calls(cells, record.calls, full_record.calls)
    calls = [*groups.visible, *groups.private, *groups.hidden]
    if not calls:
        raise InvalidDraftError(full_record.unsupported_reason or "no test or cell calls it")
    if not any(map(list_values, calls)):
        raise InvalidDraftError(
            full_record.unsupported_reason
            or "it takes no arguments, so a case would reveal its only result"
        )
    if target.is_class and not any(call.steps for call in calls):
        raise InvalidDraftError("no test or cell calls a method of it, or reads an attribute")
    test_indices = _find_test_indices(target.name, cells, full_record)
    if not test_indices:
        raise InvalidDraftError("no test depends on it")
    test_indices = [index for index in test_indices if index in record.expressions]
    if not test_indices:
        raise InvalidDraftError("no cell above its tests defines or imports it")
    first_index = test_indices[0]
    expression = record.expressions[first_index]
    recording.namespace.update(recording.variables_by_index[first_index])
    protected_keys = {
        compute_input_key(values)
        for values in map(list_values, groups.protected)
        if count_items(values) <= MAX_QUOTED_ITEMS
    }
    location = ExerciseLocation(_find_answer_index(cells, expression), first_index, expression)
    validator = SpecValidator(name, cells, location, recording.namespace, protected_keys)
    source, has_drawn_cases = SpecSearch(target, groups, validator).find_spec()
    indices = tuple(index for index in test_indices if record.expressions[index] == expression)
    return Draft(name, expression, source, indices, has_drawn_cases)


def _find_answer_index(cells: Sequence[Cell], expression: str) -> int:
    read_names = analyse_names(expression).reads
    matches = (i for i, cell in enumerate(cells) if analyse_names(cell.source).binds & read_names)
    return next(matches, 0)


def _find_test_indices(name: str, cells: Sequence[Cell], record: TargetRecord) -> list[int]:
    """Return the test cells that call the target `name`, or else that read a result of it."""
    test_indices = [index for index, cell in enumerate(cells) if cell.is_test]
    return (
        [index for index in test_indices if index in record.direct_indices]
        or [index for index in test_indices if index in record.nested_indices]
        or _find_dependent_tests(name, cells)
    )


def _find_dependent_tests(name: str, cells: Sequence[Cell]) -> list[int]:
    """Return the test cells that read a variable which is computed from `name`."""
    dependent_names, indices = {name}, list[int]()
    for index, cell in enumerate(cells):
        tree = parse_cell(cell.full_source) if cell.cell_type == "code" else None
        for statement in tree.body if tree else []:
            usage = analyse_names(ast.unparse(statement))
            if usage.reads & dependent_names:
                dependent_names |= usage.binds
                indices += [index] if cell.is_test else []
            else:
                dependent_names -= usage.binds - {name}
    return list(dict.fromkeys(indices))
