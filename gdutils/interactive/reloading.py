"""Import an edited answer module again, so that a live notebook never checks an earlier version.

The lab's modules are imported anew and the notebook's names are rebound. IPython's autoreload
patches functions in place instead, which misses decorated functions, constants and deleted names.
"""

import gc
import importlib
import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from gdutils.analysis.names import find_imported_names
from gdutils.analysis.source import PARSE_ERRORS, is_library_file, unwrap_student_function
from gdutils.checking.answer_files import (
    find_local_modules,
    get_answer_filename,
    list_answer_filenames,
    unload_local_modules,
)
from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.invocation import capture_error
from gdutils.checking.models import Cause
from gdutils.interactive import session
from gdutils.notebook.handout_bootstrap import parse_module_cell

_MISSING = object()


@dataclass(frozen=True)
class _TrackedModule:
    module: ModuleType  # If `error` is set, the last version that could be imported.
    path: Path
    content: bytes | None  # At the last import, or None if the module does not match its file.
    error: str = ""  # Why the last import failed.


@dataclass
class _ReloadState:
    modules: dict[str, _TrackedModule] = field(default_factory=dict)
    directory: Path | None = None  # The lab's, once an answer module has been imported.
    # By id of a function or class that the last reload replaced: the old and the new object.
    replacements: dict[int, tuple[Any, Any]] = field(default_factory=dict)


_state = _ReloadState()


def install_reload_hooks(shell: Any) -> None:
    """Make `shell` reload edited modules before each cell, and track the imports of each cell."""
    shell.events.register("pre_run_cell", lambda *_: _reload_and_warn())
    shell.events.register("post_run_cell", lambda *_: _track_modules())


def refresh_answer(answer: Any) -> tuple[Any, Cause | None]:
    """Return the current version of `answer`, and why there is none if it is out of date."""
    if session.is_unattended() or not list_answer_filenames():
        return answer, None
    reload_edited_modules()
    if isinstance(answer, MethodType):
        answer = getattr(_find_replacement(answer.__self__), answer.__name__, answer)
    if (replacement := _find_replacement(answer)) is not _MISSING:
        answer = replacement
    function = getattr(answer, "__func__", None) or getattr(answer, "func", answer)
    function = unwrap_student_function(function)
    module_name = (
        function.__globals__.get("__name__") if function else getattr(answer, "__module__", "")
    )
    if not (tracked := _state.modules.get(str(module_name))):
        return answer, None
    if tracked.error:
        return answer, Cause(DiagnosisCode.CELL_DOES_NOT_RUN, tracked.error)
    if replacement is _MISSING or (function and function.__globals__ is not vars(tracked.module)):
        advice = (
            f"This comes from an earlier version of {tracked.path.name}. "
            "Run the cells that import and define it again."
        )
        return answer, Cause(DiagnosisCode.NOT_DEFINED, advice)
    return answer, None


def reload_edited_modules() -> None:
    """If one of the lab's imported modules differs from its file, import all of them again."""
    _track_modules()
    previous = dict(_state.modules)
    edited_names = [
        tracked.path.name
        for tracked in previous.values()
        if _read_content(tracked.path) != tracked.content
    ]
    if not (edited_names and _state.directory):
        return
    unload_local_modules(_state.directory)
    importlib.invalidate_caches()
    for tracked in previous.values():
        linecache.cache.pop(str(tracked.path), None)
        # Python would reuse the bytecode after an edit of equal size within the same second.
        with suppress(OSError):
            Path(cache_from_source(str(tracked.path))).unlink()
    _state.modules = {name: _import_again(name, tracked) for name, tracked in previous.items()}
    _update_references({name: tracked.module for name, tracked in previous.items()})
    if not any(tracked.error for tracked in _state.modules.values()):
        print(
            f"{', '.join(edited_names)} has changed, and was imported again. "
            "Values that earlier cells computed with it stay as they were."
        )


def list_files_to_submit() -> list[str]:
    """Return the imported answer modules, except those that a cell of the notebook has written."""
    _track_modules()
    shell = session.get_shell()
    cells = map(parse_module_cell, shell.history_manager.input_hist_raw if shell else [])
    texts = {name: text.split() for name, text in cells}
    paths = {get_answer_filename(str(item.path)): item.path for item in _state.modules.values()}
    return sorted(
        name
        for name, path in paths.items()
        if name and texts.get(name) != _read_content(path).decode(errors="replace").split()
    )


def _reload_and_warn() -> None:
    reload_edited_modules()
    for error in dict.fromkeys(tracked.error for tracked in _state.modules.values()):
        if error:
            print(f"{error}\nUntil you fix it, cells use the version before.", file=sys.stderr)


def _read_content(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""


def _track_modules() -> None:
    """Record the content of each module in the lab's directory that has been imported since."""
    if not list_answer_filenames():
        return
    paths = find_local_modules()
    for path in paths.values():
        if filename := get_answer_filename(str(path)):
            _state.directory = path.parents[filename.count("/")]
    for name, path in paths.items():
        module, tracked = sys.modules[name], _state.modules.get(name)
        is_new = not tracked or tracked.module is not module
        if is_new and _state.directory and path.is_relative_to(_state.directory):
            content = _read_content(path)
            is_current = _matches_source(module, content)
            _state.modules[name] = _TrackedModule(module, path, content if is_current else None)


def _matches_source(module: ModuleType, content: bytes) -> bool:
    """Return whether the functions of `module` were compiled from `content`."""
    try:
        compiled = set(_iter_code_objects(compile(content, "", "exec", dont_inherit=True)))
    except PARSE_ERRORS:
        return False
    values = list(vars(module).values())
    values += [
        member for value in values if isinstance(value, type) for member in vars(value).values()
    ]
    functions = filter(
        None, (unwrap_student_function(value) for value in values if callable(value))
    )
    return all(
        function.__code__ in compiled
        for function in functions
        if function.__code__.co_filename == module.__file__
    )


def _iter_code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_code_objects(constant)


def _import_again(name: str, tracked: _TrackedModule) -> _TrackedModule:
    content = _read_content(tracked.path)
    try:
        return _TrackedModule(importlib.import_module(name), tracked.path, content)
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        return _TrackedModule(
            tracked.module, tracked.path, content, _describe_import_error(error, tracked.path)
        )


def _describe_import_error(error: BaseException, path: Path) -> str:
    """Return a message with the file and line at which importing `path` raised `error`."""
    positions = [
        (frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)
    ]
    if isinstance(error, SyntaxError):
        positions.append((error.filename or "", error.lineno))
    locations = [
        f"Line {number} of {Path(filename).name}"
        for filename, number in positions
        if _state.directory
        and Path(filename).is_relative_to(_state.directory)
        and not is_library_file(filename)
    ]
    failure = capture_error(error)
    location = locations[-1] if locations else f"Importing {path.name}"
    return f"{location} stops with {failure.error}: {failure.message}".rstrip(": ")


def _update_references(old_modules: dict[str, ModuleType]) -> None:
    """Rebind the notebook's names, and update instances and subclasses of the old classes."""
    shell = session.get_shell()
    variables = shell.user_ns if shell else vars(sys.modules["__main__"])
    sources = shell.history_manager.input_hist_raw if shell else ["from _ import *"]
    imported_names = find_imported_names("\n".join(sources))
    _state.replacements = {}
    for module_name, old_module in old_modules.items():
        new_module = _state.modules[module_name].module
        if new_module is old_module:
            continue
        _state.replacements[id(old_module)] = old_module, new_module
        for name, old_value in list(vars(old_module).items()):
            new_value = vars(new_module).get(name, _MISSING)
            if name.startswith("__") or new_value is old_value:
                continue
            if getattr(old_value, "__module__", None) == module_name and callable(old_value):
                _state.replacements[id(old_value)] = old_value, new_value
                if isinstance(old_value, type) and isinstance(new_value, type):
                    _replace_class(old_value, new_value, list(variables.values()))
            elif {name, "*"} & imported_names and variables.get(name, _MISSING) is old_value:
                variables[name] = new_value  # The loop below deletes it if it is `_MISSING`.
    for name, value in list(variables.items()):
        if (replacement := _find_replacement(value)) is _MISSING:
            del variables[name]
        else:
            variables[name] = replacement


def _replace_class(old_class: type, new_class: type, notebook_values: list[Any]) -> None:
    # `gc` omits the objects that were frozen when gdutils was imported.
    for value in [*gc.get_referrers(old_class), *notebook_values]:
        if type(value) is old_class:
            with suppress(TypeError, AttributeError):  # The layouts of the classes may differ.
                object.__setattr__(value, "__class__", new_class)
    subclasses: list[type] = type.__subclasses__(old_class)
    for subclass in subclasses:
        if subclass.__module__ == "__main__":
            with suppress(TypeError):
                subclass.__bases__ = tuple(
                    new_class if base is old_class else base for base in subclass.__bases__
                )


def _find_replacement(value: Any) -> Any:
    """Return the current version of `value`, which may be `value` itself or `_MISSING`."""
    if id(value) in _state.replacements:
        return _state.replacements[id(value)][1]
    if issubclass(type(value), ModuleType):
        # A namespace package has no file, and so is not tracked.
        is_package = any(name.startswith(f"{value.__name__}.") for name in _state.modules)
        return sys.modules.get(value.__name__, value) if is_package else value
    if not issubclass(type(value), FunctionType | type) or "<" in value.__qualname__:
        return value
    tracked = _state.modules.get(value.__module__)
    if not tracked or tracked.error or getattr(value, "__globals__", None) is vars(tracked.module):
        return value
    try:
        return reduce(getattr, value.__qualname__.split("."), tracked.module)
    except AttributeError:
        return _MISSING
