"""Determine an exercise's type from its spec and from what its reference solution does."""

import inspect
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from autograder.authoring.lab import Lab
from autograder.spec import Call
from autograder.utils.errors import UserError
from gdutils.analysis.names import analyse_names, hash_source
from gdutils.analysis.slicing import find_initialised_names, split_cell
from gdutils.checking.arguments import encode_argument
from gdutils.checking.exercise_types import FUNCTION_TYPE, ExerciseType
from gdutils.checking.exercise_types.cell import CellType, list_data_names
from gdutils.checking.exercise_types.cell_object import CellObjectType
from gdutils.checking.exercise_types.classes import STEPS, ClassType, get_constructor_arguments
from gdutils.checking.exercise_types.fixed_value import ConcealedValueType, FixedValueType
from gdutils.checking.exercise_types.function import InPlaceType
from gdutils.checking.exercise_types.summaries import is_sorted_by_value
from gdutils.checking.invocation import invoke_answer
from gdutils.checking.models import CallResult, TestSuite
from gdutils.checking.serialization import serialize_value
from gdutils.checking.values.model import TOO_LARGE
from gdutils.checking.values.tensors import select_judged_names


def detect_exercise_type(
    lab: Lab, name: str, state: tuple[Any, dict[str, Any], list[str]], calls: Sequence[Call]
) -> ExerciseType:
    """Return the type of the exercise `name`. `state` is from `Lab.run_until_check`.

    `calls` are public cases, so that the public and the fresh suite get the same type.
    """
    spec, (value, namespace, _) = lab.exercises[name], state
    has_steps = any(STEPS in call.args for call in calls)
    if spec.cases is None:
        return _describe_fixed_value(lab, name, value, namespace)
    if spec.call and has_steps:
        raise UserError(f"Fix {spec.location}: use either `call` or `call_method`, not both.")
    if spec.call:
        return FUNCTION_TYPE
    expression = lab.locations[name].expression
    is_routine = inspect.isroutine(value) or inspect.isclass(value)
    names = get_constructor_arguments(calls[0].args).keys()
    if has_steps and (is_routine or not names):
        class_type = ClassType(expression=expression, is_instance=not is_routine)
        return _add_procedures(class_type, value, calls)
    # An object such as a polynomial or a network is callable, and may still be a cell's result.
    read_names = {key for item in split_cell(lab.get_reference_source(name)) for key in item.reads}
    names_variables = bool(names) and names <= read_names & namespace.keys()
    if is_routine or (callable(value) and not (names_variables or has_steps)):
        return _describe_function(value, calls)
    cell_type = _describe_cell(lab, name, calls)
    reference = cell_type.load_answer(*state)
    constants = [key for key in list_data_names(reference) if key not in cell_type.inputs]
    cell_type = replace(cell_type, constants=constants)
    if not has_steps:
        return cell_type
    object_type = CellObjectType(expression=expression, cell_settings=asdict(cell_type))
    return _add_procedures(object_type, reference, calls)


def apply_exercise_type(suite: TestSuite, exercise_type: ExerciseType) -> TestSuite:
    """Return `suite` with `exercise_type`, in the form in which a case file stores it."""
    settings = json.loads(json.dumps(asdict(exercise_type)))
    suite = replace(suite, type_name=exercise_type.name, type_settings=settings)
    if isinstance(exercise_type, InPlaceType) and len(exercise_type.updated_arguments) > 1:
        return replace(suite, parts=tuple(exercise_type.updated_arguments))
    return suite


def _find_expression(lab: Lab, name: str) -> str:
    """Return the tuple of the spec's `parts` if they are variables, or else what `check` gets."""
    parts, location = lab.exercises[name].parts, lab.locations[name]
    statements = split_cell(lab.get_reference_source(name))
    written_names = {key for statement in statements for key in statement.writes | statement.passes}
    if parts and written_names.issuperset(parts):
        return f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    return location.expression


def _describe_fixed_value(
    lab: Lab, name: str, value: Any, namespace: dict[str, Any]
) -> ExerciseType:
    spec, expression = lab.exercises[name], _find_expression(lab, name)
    if inspect.isroutine(value) or inspect.isclass(value):
        raise UserError(
            f"Fix {spec.location}: `{expression}` is a function or a class, so it needs `cases`."
        )
    cls = FixedValueType if spec.reveal_result else ConcealedValueType
    is_tuple = expression != lab.locations[name].expression
    value = eval(expression, namespace) if is_tuple else value
    parts = enumerate(value) if spec.parts and isinstance(value, tuple) else [(-1, value)]
    large_parts = [
        (index, is_sorted_by_value(part))
        for index, part in parts
        if not isinstance(part, Iterator) and serialize_value(part) == TOO_LARGE
    ]
    choices = list(map(serialize_value, spec.choices))
    # The solution may change the value in a way that the source does not show.
    outputs = analyse_names(expression).reads
    is_written = any(item.writes & outputs for item in split_cell(lab.get_reference_source(name)))
    given_cell_keys = _list_given_cell_keys(lab, name, {*outputs}) if is_written else []
    return cls(expression, name, given_cell_keys, is_tuple, choices, large_parts)


def _describe_cell(lab: Lab, name: str, calls: Sequence[Call]) -> CellType:
    inputs = list(
        dict.fromkeys(key for call in calls for key in get_constructor_arguments(call.args))
    )
    code_cells = [
        cell for cell in lab.cells[: lab.locations[name].answer_index] if cell.cell_type == "code"
    ]
    bound_names = {key for cell in code_cells for key in analyse_names(cell.source).binds}
    initialised_names = find_initialised_names(lab.get_reference_source(name))
    read_names = analyse_names(lab.get_reference_source(name)).reads
    for key in inputs:
        if key not in bound_names | initialised_names | read_names:
            raise UserError(
                f"Fix {calls[0].location}: `{lab.locations[name].expression}` is not a function, "
                f"so a Call names the variables that its cell reads, but the lab has no `{key}`."
            )
    expression = _find_expression(lab, name)
    initialised_inputs = [key for key in inputs if key in initialised_names]
    given_cell_keys = _list_given_cell_keys(lab, name, {*inputs, *analyse_names(expression).reads})
    return CellType(expression, name, given_cell_keys, inputs, initialised_inputs)


def _list_given_cell_keys(lab: Lab, name: str, variables: set[str]) -> list[str]:
    """Return the key of each given cell above the answer `name` that writes one of `variables`."""
    return [
        hash_source(cell.source)
        for cell in lab.cells[: lab.locations[name].answer_index]
        if cell.cell_type == "code"
        and not (cell.is_answer or cell.is_test)
        and any((item.writes | item.passes) & variables for item in split_cell(cell.source))
    ]


def _invoke_once(answer: Any, call: Call, exercise_type: ExerciseType) -> CallResult:
    cases = [encode_argument(call.args)]
    return invoke_answer(answer, "", cases, exercise_type=exercise_type).call_results[0]


def _describe_function(reference: Any, calls: Sequence[Call]) -> ExerciseType:
    updated_names: set[str] = set()
    for call in calls:
        result = _invoke_once(reference, call, FUNCTION_TYPE)
        if result.error or result.value is not None:
            return FUNCTION_TYPE
        updated_names.update(result.mutated_arguments)
    names = select_judged_names(updated_names, calls[0].args)
    return InPlaceType(names) if names else FUNCTION_TYPE


def _add_procedures(class_type: ClassType, reference: Any, calls: Sequence[Call]) -> ClassType:
    """Return `class_type` with the methods that return None in each of `calls`."""
    procedures: dict[str, set[str]] = {}
    returning_names = set()
    for call in calls:
        result = _invoke_once(reference, call, class_type)
        values = result.value if isinstance(result.value, list) and not result.error else []
        for (method, args), value in zip(call.args.get(STEPS, ()), values, strict=False):
            if args is None or value is not None:
                returning_names.add(method)
            else:
                procedures.setdefault(method, set()).update(args.keys() & result.mutated_arguments)
    names = sorted(procedures.keys() - returning_names)
    return replace(class_type, procedures={key: sorted(procedures[key]) for key in names})
