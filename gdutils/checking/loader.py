"""Read and write case files, and import a lab's modules of mock functions and rules.

A case file is the JSON form of a TestSuite, with keys that are independent of its field names.
Students have the case files in their copy of `gdutils`. A grader selects another location with
`use_lab_directory`.
"""

import json
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from gdutils.checking.comparison import attach_tolerances, iter_numbers
from gdutils.checking.labels import restore_labels, tag_labels
from gdutils.checking.models import CallResult, Case, Cause, KnownMistake, TestSuite
from gdutils.checking.values.model import Approximate

VERSION = 3
# Earlier files have no "version". All their exercises forbade mutation.
_UNVERSIONED_DEFAULTS = {"version": VERSION, "forbid_mutation": True}
CASES_DIRECTORY = Path(__file__).parents[1] / "cases"
_lab_directory: ContextVar[Path | None] = ContextVar("lab_directory", default=None)
_import_lock = threading.RLock()


class CaseFormatError(ValueError):
    """The data is not a TestSuite that this version can read."""


def serialize_suite(suite: TestSuite) -> dict[str, Any]:
    """Return `suite` as JSON data."""
    return {
        "version": VERSION,
        "name": suite.name,
        "lab": suite.lab,
        "hints": suite.hints,
        "cases": list(map(_serialize_case, suite.cases)),
        "mistakes": list(map(_serialize_mistake, suite.mistakes)),
        "parts": suite.parts,
        "needs": suite.dependencies,
        "call": suite.call,
        "shows": suite.call_template,
        "rule": suite.rule,
        "rtol": suite.rtol,
        "atol": suite.atol,
        "forbid_mutation": suite.forbid_mutation,
    } | _omit_empty(
        {
            "metered": suite.metered,
            "tuples": suite.tuple_depths,
            "scaffolding": suite.stub_statement_count,
            "provided": " ".join(suite.provided_lines),
            "type": "" if suite.type_name == "function" else suite.type_name,
            "type_settings": suite.type_settings,
            "random": suite.is_random,
            "draft": suite.is_draft,
        }
    )


def deserialize_suite(data: Any) -> TestSuite:
    """Return the TestSuite in `data`, of this or an earlier version, or raise CaseFormatError."""
    try:
        if "version" not in data:
            data = _UNVERSIONED_DEFAULTS | data
        if data["version"] != VERSION:
            raise ValueError(f"it has version {data['version']!r}, and {VERSION} is expected")
        suite = TestSuite(
            name=data["name"],
            lab=data["lab"],
            hints=tuple(data["hints"]),
            cases=tuple(map(_deserialize_case, data["cases"])),
            mistakes=tuple(map(_deserialize_mistake, data["mistakes"])),
            parts=tuple(data["parts"]),
            dependencies=tuple(data["needs"]),
            call=data["call"],
            call_template=data["shows"],
            rule=data["rule"],
            rtol=float(data["rtol"]),
            atol=float(data["atol"]),
            forbid_mutation=data["forbid_mutation"],
            metered=tuple(data.get("metered", ())),
            tuple_depths=tuple(data.get("tuples", ())),
            stub_statement_count=data.get("scaffolding", 0),
            provided_lines=tuple(data.get("provided", "").split()),
            is_random=data.get("random", False),
            is_draft=data.get("draft", False),
            type_name=data.get("type", "function"),
            type_settings=dict(data.get("type_settings", {})),
        )
    except KeyError as error:
        raise CaseFormatError(f"it lacks the key {error}") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise CaseFormatError(str(error)) from error
    if not (suite.cases or suite.is_draft):
        raise CaseFormatError("it has no cases")
    return suite


def _omit_empty(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value}


def _serialize_case(case: Case) -> dict[str, Any]:
    positions = defaultdict(list)
    for position, number in enumerate(iter_numbers(case.expected)):
        if isinstance(number, Approximate):
            positions[number.tolerance].append(position)
    data = {"args": case.args, "expected": tag_labels(case.expected)}
    data |= _omit_empty({"about": case.description, "tolerances": list(positions.items())})
    return data if case.original_index is None else data | {"reorders": case.original_index}


def _deserialize_case(data: dict[str, Any]) -> Case:
    tolerances = {
        position: tolerance
        for tolerance, positions in data.get("tolerances", ())
        for position in positions
    }
    expected = attach_tolerances(restore_labels(data["expected"]), tolerances)
    return Case(dict(data["args"]), expected, data.get("about", ""), data.get("reorders"))


def _serialize_mistake(mistake: KnownMistake) -> dict[str, Any]:
    return {
        "cause": {"name": mistake.cause.name, "advice": mistake.cause.advice},
        "outcomes": list(map(_serialize_call_result, mistake.call_results)),
    } | _omit_empty({"error": mistake.error_pattern})


def _deserialize_mistake(data: dict[str, Any]) -> KnownMistake:
    cause = Cause(data["cause"]["name"], data["cause"]["advice"])
    call_results = list(map(_deserialize_call_result, data["outcomes"]))
    return KnownMistake(cause, call_results, data.get("error", ""))


def _serialize_call_result(call_result: CallResult) -> dict[str, Any]:
    """Store only what identifies a known mistake. The line would reveal part of the solution."""
    data = {} if call_result.value is None else {"value": call_result.value}
    return data | _omit_empty(
        {
            "error": call_result.error,
            "message": call_result.message,
            "changed": call_result.mutated_arguments,
        }
    )


def _deserialize_call_result(data: dict[str, Any]) -> CallResult:
    return CallResult(
        value=data.get("value"),
        error=data.get("error", ""),
        message=data.get("message", ""),
        mutated_arguments=data.get("changed", []),
    )


@contextmanager
def use_lab_directory(directory: Path) -> Iterator[None]:
    """Load case files from `directory/gdutils/cases`, and a lab's modules from `directory`."""
    token = _lab_directory.set(directory)
    try:
        yield
    finally:
        _lab_directory.reset(token)


def get_cases_directory() -> Path:
    """Return the directory of the case files that are currently in use."""
    directory = _lab_directory.get()
    return directory / "gdutils" / "cases" if directory else CASES_DIRECTORY


def import_lab_module(name: str) -> ModuleType:
    """Import the module `name`, searching the current lab directory too."""
    directory = _lab_directory.get()
    if directory is None or name.startswith("gdutils."):
        return import_module(name)
    with _import_lock:
        return sys.modules.get(name) or _import_from_directory(directory, name)


@lru_cache(maxsize=64)
def _import_from_directory(directory: Path, name: str) -> ModuleType:
    """Import `name`, then unregister the modules of `directory`: another lab may reuse a name."""
    previous_names = set(sys.modules)
    sys.path.append(str(directory))
    try:
        return import_module(name)
    finally:
        sys.path.remove(str(directory))
        for module_name in set(sys.modules) - previous_names:
            if Path(getattr(sys.modules[module_name], "__file__", None) or "").is_relative_to(
                directory
            ):
                del sys.modules[module_name]


def find_case_files() -> dict[str, Path]:
    """Return the path of each case file, by exercise name."""
    return {path.stem: path for path in sorted(get_cases_directory().glob("*/*.json"), key=str)}


def find_lab_name(grade_ids: Iterable[str]) -> str:
    """Return the name of the lab that has an exercise among `grade_ids`, or "" if none does."""
    files = find_case_files()
    return next((files[name].parent.name for name in grade_ids if name in files), "")


def load_demonstration_keys(lab: str) -> list[str]:
    """Return the keys of the cells of `lab` that grading may skip."""
    return json.loads((get_cases_directory() / f"{lab}.json").read_bytes())["demonstrations"]


def load_suite(name: str) -> TestSuite:
    """Return the TestSuite of the exercise `name`. Raise ValueError if there is none."""
    files = find_case_files()
    if name not in files:
        close_matches = get_close_matches(name, files, n=1)
        suggestion = f" Did you mean {close_matches[0]!r}?" if close_matches else ""
        raise ValueError(f"There is no exercise called {name!r}.{suggestion}")
    return _read_case_file(files[name], files[name].stat().st_mtime_ns)


@lru_cache(maxsize=256)
def _read_case_file(path: Path, mtime_ns: int) -> TestSuite:
    """Parse `path`. `mtime_ns` invalidates the cache, so a rebuild needs no kernel restart."""
    try:
        return deserialize_suite(json.loads(path.read_bytes()))
    except ValueError as error:
        raise CaseFormatError(f"{path} cannot be read: {error}. Get a new copy of it.") from error
