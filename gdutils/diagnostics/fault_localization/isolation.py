"""Copy the globals that an answer reads, so that running an edit cannot affect the notebook.

Data, functions, classes and the lab's own modules are copied, and their code is compiled again with
guards. Libraries that only compute are shared. Everything else, such as `open`, `os`, `plt` and
`display`, is replaced by a null object.
"""

import builtins
import dis
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import lru_cache
from types import CellType, CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from gdutils.analysis.source import get_cell_source, is_library_file, parse_cached
from gdutils.diagnostics.fault_localization.bounded_operations import (
    COUNTER_NAME,
    RUNTIME_HELPERS,
    NullObject,
    compile_bounded,
)

_PURE_PACKAGES = {
    *("math", "cmath", "numbers", "decimal", "fractions", "statistics", "random", "_random"),
    *("itertools", "functools", "_functools", "operator", "_operator", "copy", "typing", "enum"),
    *("collections", "_collections", "heapq", "_heapq", "bisect", "_bisect", "dataclasses", "abc"),
    *("string", "re", "textwrap", "unicodedata", "datetime", "calendar", "json", "contextlib"),
    *("numpy", "autograd", "sympy", "mpmath", "scipy", "pandas", "sklearn", "torch", "networkx"),
}
_SLOW_PACKAGES = ("pandas", "sklearn")
_IMPURE_SUBMODULES = {"io", "plotting", "datasets", "hub", "serialization", "drawing", "readwrite"}
_SIDE_EFFECT_BUILTINS = (
    *("open", "input", "exec", "eval", "breakpoint", "help", "exit", "quit", "display"),
    "get_ipython",
)
# Attributes through which those packages can write files, draw or change a setting.
_SIDE_EFFECT_PATTERN = re.compile(
    r"save\w*|dump|tofile|\w*memmap|io|hub|preview|init_printing|plot\w*d\w*|export_graphviz"
    r"|set_?(printoptions|option|err\w*|context|config|default_\w+|num_threads|grad_enabled)"
    r"|to_(csv|excel|json|pickle|parquet|feather|hdf|sql|stata|orc|html|xml|latex|clipboard)"
    r"|draw_networkx\w*|write_\w+(list|ml)|from_(estimator|predictions)|__globals__|__builtins__"
)
_MAX_VALUES = 100_000


class IsolationError(Exception):
    """Signal that the answer uses something through which an edit could have a side effect."""


def _is_pure_module(module_name: Any) -> bool:
    package, *submodules = str(module_name).split(".")
    return package in _PURE_PACKAGES and _IMPURE_SUBMODULES.isdisjoint(submodules)


def _is_course_module(module: Any) -> bool:
    """Return whether `module` is a Python file of the lab or of the student."""
    filename = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(filename, str):
        locations = getattr(getattr(module, "__spec__", None), "submodule_search_locations", None)
        return bool(locations) and not any(map(is_library_file, locations or ()))
    return filename.endswith(".py") and not is_library_file(filename)


def _is_attribute(name: str, code: CodeType) -> bool:
    instructions = dis.get_instructions(code)
    return any(
        instruction.argval == name
        and "GLOBAL" not in instruction.opname
        and "NAME" not in instruction.opname
        for instruction in instructions
    )


def _iter_code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_code_objects(constant)


@lru_cache(maxsize=32)
def _compile_source(source: str) -> list[CodeType]:
    return list(_iter_code_objects(compile_bounded(parse_cached(source))))


def _recompile_with_guards(code: CodeType) -> CodeType:
    """Return `code` with guards. Without its source, it is accepted only if it has no loop."""
    matches = [
        candidate
        for candidate in _compile_source(get_cell_source(code))
        if (candidate.co_qualname, candidate.co_firstlineno, candidate.co_freevars)
        == (code.co_qualname, code.co_firstlineno, code.co_freevars)
    ]
    if len(matches) == 1:
        return matches[0]
    for nested_code in _iter_code_objects(code):
        if any("BACKWARD" in operation.opname for operation in dis.get_instructions(nested_code)):
            raise IsolationError(f"{code.co_qualname} has a loop and no source")
    return code


def copy_namespace(namespace: dict[str, Any], code_objects: Iterable[CodeType]) -> dict[str, Any]:
    """Return the variables of an IsolatedNamespace in which no work is counted."""
    return IsolatedNamespace(namespace, code_objects, {COUNTER_NAME: bool}).variables


class IsolatedNamespace:
    """Hold `variables`: a copy of the part of a namespace that some code objects can reach."""

    def __init__(
        self,
        namespace: dict[str, Any],
        code_objects: Iterable[CodeType],
        helpers: dict[str, Callable[..., Any]],
    ) -> None:
        """Copy `namespace`, with `helpers` among its builtins, or raise IsolationError."""
        numpy = namespace.get("np")
        is_numpy_like = type(numpy) is ModuleType and hasattr(numpy, "exp")
        self.builtins = vars(builtins) | dict.fromkeys(_SIDE_EFFECT_BUILTINS, NullObject())
        self.builtins |= RUNTIME_HELPERS | helpers
        self.builtins |= {"__import__": self._import, "_gd_np": numpy if is_numpy_like else np}
        self.used_names: set[str] = set()  # The globals and attributes that the code names.
        self.data_bytes = 0  # Of the copied arrays and tables.
        self.uses_slow_library = False
        self._module_name = namespace.get("__name__")
        self._copies_by_id: dict[int, Any] = {}
        self._originals: list[Any] = []  # Keeps the ids in `_copies_by_id` from being reused.
        self._modules: list[ModuleType] = []
        self._remaining_values = _MAX_VALUES
        self.variables = self._get_copied_globals(namespace)
        self._namespace = namespace
        try:
            for code_object in code_objects:
                self._copy_globals(code_object, namespace)
            self._copy_module_attributes()
        except Exception as error:  # Copying runs the student's own methods.
            raise IsolationError(repr(type(error))) from error

    def _get_copied_globals(self, namespace: dict[str, Any]) -> dict[str, Any]:
        if id(namespace) not in self._copies_by_id:
            self._copies_by_id[id(namespace)] = {
                "__name__": namespace.get("__name__", "__main__"),
                "__builtins__": self.builtins,
            }
        return self._copies_by_id[id(namespace)]

    def _import(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """Replace `__import__`. A course's module must have been imported before."""
        if _is_pure_module(name):
            return __import__(name, *args, **kwargs)
        if not _is_course_module(sys.modules.get(name)):
            return NullObject()
        module = self._copy_value(__import__(name, *args, **kwargs))
        self._copy_module_attributes()
        return module

    def _copy_globals(self, code: CodeType, namespace: dict[str, Any]) -> None:
        copied_globals = self._get_copied_globals(namespace)
        for nested_code in _iter_code_objects(code):
            self.used_names.update(nested_code.co_names)
            for name in nested_code.co_names:
                if _SIDE_EFFECT_PATTERN.fullmatch(name) and _is_attribute(name, nested_code):
                    raise IsolationError(name)
                if name in namespace and name not in copied_globals:
                    copied_globals[name] = None
                    copied_globals[name] = self._copy_value(namespace[name])

    def _copy_module_attributes(self) -> None:
        """Fill the copied modules with the attributes that any reachable code names."""
        while missing_attributes := [
            (module, name)
            for module in self._modules
            for name in self.used_names & vars(module).keys()
            if name not in vars(self._copies_by_id[id(module)])
        ]:
            for module, name in missing_attributes:
                setattr(self._copies_by_id[id(module)], name, self._copy_value(vars(module)[name]))

    def _copy_value(self, value: Any) -> Any:
        self._remaining_values -= 1 + (value.size // 100 if isinstance(value, np.ndarray) else 0)
        if self._remaining_values < 0:
            raise IsolationError("too much data")
        if value is None or type(value) in (bool, int, float, complex, str, bytes, range):
            return value
        if id(value) not in self._copies_by_id:
            self._originals.append(value)
            self._copies_by_id[id(value)] = self._create_copy(value)
        return self._copies_by_id[id(value)]

    def _is_course_class(self, cls: type) -> bool:
        return cls.__module__ == self._module_name or _is_course_module(
            sys.modules.get(cls.__module__) if cls.__module__ != "__main__" else None
        )

    def _is_course_function(self, value: Any) -> bool:
        return type(value) is FunctionType and (
            value.__globals__ is self._namespace
            or not (
                is_library_file(value.__code__.co_filename)
                or is_library_file(value.__globals__.get("__file__"))
            )
        )

    def _create_copy(self, value: Any) -> Any:
        value_type = type(value)
        if value_type in (list, tuple, set, frozenset):
            return value_type(map(self._copy_value, value))
        if value_type is dict:
            return {self._copy_value(key): self._copy_value(item) for key, item in value.items()}
        if value_type in (staticmethod, classmethod):
            return value_type(self._copy_value(value.__func__))
        if value_type is property:
            return property(*map(self._copy_value, (value.fget, value.fset, value.fdel)))
        if isinstance(value, ModuleType):
            if _is_course_module(value):
                self._modules.append(value)
                return ModuleType(value.__name__)
            return value if _is_pure_module(value.__name__) else NullObject()
        if self._is_course_function(value):
            return self._copy_function(value)
        if isinstance(value, type) and self._is_course_class(value):
            return self._copy_class(value)
        if self._is_course_class(value_type):
            self._copy_value(value_type)
            return deepcopy(value, self._copies_by_id)
        if self._is_course_function(getattr(value, "__wrapped__", None)):
            return self._copy_value(value.__wrapped__)  # Drop its cache, which edits would corrupt.
        module = getattr(value, "__module__", None) or value_type.__module__
        self.uses_slow_library |= str(module).startswith(_SLOW_PACKAGES)
        if isinstance(value, type) and module == "builtins":
            return value
        if _SIDE_EFFECT_PATTERN.fullmatch(str(getattr(value, "__name__", ""))):
            return NullObject()
        if _is_pure_module(module) or _is_pure_module(value_type.__module__):
            has_state = not callable(value) or hasattr(value_type, "state_dict")  # A torch model.
            self.data_bytes += sys.getsizeof(value, 0) if has_state else 0
            return deepcopy(value, self._copies_by_id) if has_state else value
        return NullObject()

    def _copy_function(self, original: FunctionType) -> FunctionType:
        cells = tuple(CellType() for _ in original.__closure__ or ())
        duplicate = self._copies_by_id[id(original)] = FunctionType(
            _recompile_with_guards(original.__code__),
            self._get_copied_globals(original.__globals__),
            closure=cells,
        )
        for cell, new_cell in zip(original.__closure__ or (), cells, strict=True):
            new_cell.cell_contents = self._copy_value(cell.cell_contents)
        duplicate.__defaults__ = self._copy_value(original.__defaults__)
        duplicate.__kwdefaults__ = self._copy_value(original.__kwdefaults__)
        vars(duplicate).update(self._copy_value(vars(original)))
        self._copy_globals(original.__code__, original.__globals__)
        return duplicate

    def _copy_class(self, original: type) -> type:
        members = {
            name: member
            for name, member in vars(original).items()
            if name not in ("__dict__", "__weakref__", "__slots__")
            and not isinstance(member, MemberDescriptorType)
        }
        duplicate = self._copies_by_id[id(original)] = type(
            original.__name__, self._copy_value(original.__bases__), {}
        )
        for name, member in members.items():
            # Generated members, such as a named tuple's methods, are shared.
            is_generated = name.startswith("__dataclass") or isinstance(
                self._copy_value(getattr(member, "__func__", member)), NullObject
            )
            setattr(duplicate, name, member if is_generated else self._copy_value(member))
        return duplicate
