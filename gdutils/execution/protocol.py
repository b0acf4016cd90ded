"""The messages between the runner and the student's process, each one line of JSON.

The runner sends a program and receives READY_REPLY, then one result per step, interleaved with
samples and metered calls. It may then send search requests, and receives fault locations for each.
Student code can write to the reply channel, so every reply is validated as it is decoded.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from json import dumps  # Bound now, since student code may replace `json.dumps`.
from pathlib import Path
from typing import Any

from gdutils.checking.invocation import MAX_TRACEBACK_LINES
from gdutils.checking.loader import deserialize_suite, serialize_suite
from gdutils.checking.models import (
    CallResult,
    FaultLocation,
    Invocation,
    LocalizationRequest,
    TestSuite,
    TracebackLine,
)
from gdutils.checking.serialization import serialize_value, truncate_text
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.evaluation import INFINITE_LOOP, CheckResult, LimitViolation

READY_REPLY = b'{"ready": true}\n'
INFINITE_LOOP_REPLY = b'{"infinite_loop": true}\n'
_CRASH_VIOLATION = LimitViolation("crash", "ended or crashed the Python process")
_SAMPLE_PREFIX = b"running "
_MAX_NAME_BYTES = 100
_DECODE_ERRORS = (ValueError, TypeError, LookupError, AttributeError, RecursionError, OverflowError)


@dataclass(frozen=True)
class StepRequest:
    """Request a cell's execution or, with `cases`, calls to the answer that `source` names."""

    source: str
    returns_value: bool = False
    call_expression: str = ""
    cases: list[dict[str, Any]] | None = None
    snapshot_index: int | None = None  # Key under which to save the globals for a later search.
    snapshot_only: bool = False  # The step is not run, and has no result.
    type_name: str = "function"  # As in TestSuite.
    type_settings: dict[str, Any] = field(default_factory=dict)
    exercise_name: str = ""


@dataclass(frozen=True)
class ProgramRequest:
    """Request all the steps that one process is to run."""

    steps: list[StepRequest]
    max_output_bytes: int
    lab_directory: Path | None


@dataclass(frozen=True)
class SearchRequest:
    """Request fault localization for the answer in a snapshot, on public cases only."""

    snapshot_index: int
    suite: TestSuite
    localization_request: LocalizationRequest
    exercise_names: list[str]


@dataclass(frozen=True)
class StepResult:
    """Hold the result of one step. The runner adds `check_result` and `fault_locations`."""

    outputs: list[Any] = field(default_factory=list)
    value: Any = None
    failure: CallResult | None = None
    invocation: Invocation | None = None
    violation: LimitViolation | None = None
    check_result: CheckResult | None = None  # With `needs_diagnosis` only. Has no locations.
    fault_locations: tuple[FaultLocation, ...] = ()


def encode_program(program: ProgramRequest) -> bytes:
    """Return the line for `program`."""
    steps = [
        [
            step.source,
            step.returns_value,
            step.call_expression,
            step.cases,
            step.snapshot_index,
            step.snapshot_only,
            step.type_name,
            step.type_settings,
            step.exercise_name,
        ]
        for step in program.steps
    ]
    return _encode_line([steps, program.max_output_bytes, str(program.lab_directory or "")])


def decode_program(line: bytes) -> ProgramRequest:
    """Return the program in `line`."""
    steps, max_output_bytes, directory = json.loads(line)
    requests = [StepRequest(*step) for step in steps]
    return ProgramRequest(requests, max_output_bytes, Path(directory) if directory else None)


def encode_result(result: StepResult) -> bytes:
    """Return the line for the parts of `result` that the student's process produces."""
    data = {"outputs": result.outputs, "value": result.value}
    if result.failure:
        data["failure"] = _encode_call_result(result.failure)
    if invocation := result.invocation:
        call_results = list(map(_encode_call_result, invocation.call_results))
        data["attempt"] = [
            call_results,
            invocation.unused_arguments,
            invocation.global_types,
            invocation.statement_count,
        ]
    return _encode_line(data)


def decode_result(line: bytes, case_count: int | None) -> StepResult:
    """Return the result of a cell, or of a check on `case_count` cases. A bad line is a crash."""
    if line == INFINITE_LOOP_REPLY:
        return StepResult(violation=INFINITE_LOOP)
    try:
        data = json.loads(line)
        failure = _decode_call_result(data["failure"]) if "failure" in data else None
        if case_count is None:
            return StepResult(list(data["outputs"]), serialize_value(data["value"]), failure)
        if failure:
            return StepResult(failure=failure)
        call_results, unused_arguments, global_types, statement_count = data["attempt"]
        if len(call_results) != case_count:
            return StepResult(violation=_CRASH_VIOLATION)
        invocation = Invocation(
            list(map(_decode_call_result, call_results)),
            list(map(_decode_text, unused_arguments)),
            {
                _decode_text(name): _decode_text(type_name)
                for name, type_name in global_types.items()
            },
            int(statement_count),
        )
        return StepResult(invocation=invocation)
    except _DECODE_ERRORS:
        return StepResult(violation=_CRASH_VIOLATION)


def encode_sample(function_name: str) -> bytes:
    """Return the line which reports that `function_name` is running."""
    return _SAMPLE_PREFIX + function_name.encode() + b"\n"


def decode_sample(line: bytes) -> str | None:
    """Return a sample's function name, "" if it is not an identifier, or None for other lines."""
    if not line.startswith(_SAMPLE_PREFIX):
        return None
    name = line.removeprefix(_SAMPLE_PREFIX)[:_MAX_NAME_BYTES].decode(errors="replace").strip()
    return name if name.isidentifier() else ""


def encode_searches(searches: Sequence[SearchRequest]) -> bytes:
    """Return the line for all the `searches` of a run."""
    rows = [
        [
            search.snapshot_index,
            serialize_suite(search.suite),
            [
                search.localization_request.failing_indices,
                search.localization_request.error_types,
                search.localization_request.is_cause_known,
                search.localization_request.peer_sources,
            ],
            search.exercise_names,
        ]
        for search in searches
    ]
    return _encode_line(rows)


def decode_searches(line: bytes) -> list[SearchRequest]:
    """Return the search requests in `line`, which is empty if the runner sent none."""
    return [
        SearchRequest(index, deserialize_suite(suite), LocalizationRequest(*request), names)
        for index, suite, request, names in json.loads(line or "[]")
    ]


def encode_fault_locations(locations: Sequence[FaultLocation]) -> bytes:
    """Return the line for the fault `locations` of one search."""
    rows = [
        [
            location.category,
            location.line_number,
            location.text,
            location.helper_name,
            location.name,
            location.is_partial,
            location.filename,
            location.case_index,
        ]
        for location in locations
    ]
    return _encode_line(rows)


def decode_fault_locations(line: bytes) -> tuple[FaultLocation, ...]:
    """Return the first two fault locations in `line`, or none if it is malformed."""
    try:
        return tuple(map(_decode_fault_location, json.loads(line)[:2]))
    except _DECODE_ERRORS:
        return ()


def _decode_fault_location(row: Any) -> FaultLocation:
    category, line_number, text, helper_name, name, is_partial, filename, case_index = row
    return FaultLocation(
        FaultCategory[category].name,
        int(line_number) % 100_000,
        truncate_text(text),
        truncate_text(helper_name),
        truncate_text(name),
        bool(is_partial),
        truncate_text(filename),
        None if case_index is None else int(case_index) % 100_000,
    )


def _encode_line(data: Any) -> bytes:
    return dumps(data).encode() + b"\n"


def _decode_text(value: Any) -> str:
    return truncate_text(value) if value else ""


def _encode_call_result(call_result: CallResult) -> list[Any]:
    texts = [
        call_result.error,
        call_result.message,
        call_result.line,
        call_result.output,
        call_result.missing_name,
    ]
    return [
        call_result.value,
        texts,
        call_result.mutated_arguments,
        call_result.calls,
        call_result.is_environment_error,
        [
            [line.function_name, line.text, line.filename, line.line_number, line.variables]
            for line in call_result.traceback
        ],
    ]


def _decode_call_result(data: Any) -> CallResult:
    value, texts, mutated_arguments, calls, is_environment_error, traceback = data
    error, message, line, output, missing_name = map(_decode_text, texts)
    return CallResult(
        value=serialize_value(value),
        error=error,
        message=message,
        line=line,
        output=output,
        mutated_arguments=list(map(_decode_text, mutated_arguments)),
        calls={name: int(count) for name, count in calls.items()},
        missing_name=missing_name,
        is_environment_error=bool(is_environment_error),
        traceback=tuple(map(_decode_traceback_line, traceback[-MAX_TRACEBACK_LINES:])),
    )


def _decode_traceback_line(data: Any) -> TracebackLine:
    function_name, text, filename, line_number, variables = data
    return TracebackLine(
        _decode_text(function_name),
        _decode_text(text),
        _decode_text(filename),
        int(line_number) % 100_000,
        _decode_text(variables),
    )
