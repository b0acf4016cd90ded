"""Copy the arguments of a call, and write them as Python source."""

import ast
import inspect
import math
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

import numpy as np

from gdutils.analysis.names import analyse_names
from gdutils.standins.expressions import MODULES

MAX_COPIED_ITEMS = 100_000  # A larger array is shared with the notebook, which may change it.
MAX_WIDTH = 72  # Of an expression on one line.
_MAX_DEPTH = 8
_DATA_ITEM = re.compile(r"(?!.*rng)[^\n=:]*")  # Several of these may share a line.


class UnsupportedValueError(ValueError):
    """No spec can express an argument. The message describes its type."""


@dataclass(frozen=True)
class FunctionArgument:
    """Hold the source of a `Given` that recreates a function."""

    source: str


@dataclass(frozen=True)
class TensorArgument:
    """Hold the content of a PyTorch tensor."""

    array: np.ndarray
    requires_grad: bool


@dataclass(frozen=True)
class NotebookScope:
    """Hold what decides how a case can refer to a function."""

    variables: Mapping[str, Any]  # Those that a check can read from the student's notebook.
    solution_filenames: Collection[str]  # Of answer cells and modules, whose code is never quoted.


def is_instance_of(value: Any, module_name: str, class_name: str) -> bool:
    """Return whether `value` is of the named class, without importing its module."""
    return isinstance(value, getattr(sys.modules.get(module_name), class_name, ()))


def is_table(value: Any) -> bool:
    """Return whether `value` is a pandas DataFrame or Series."""
    return is_instance_of(value, "pandas", "DataFrame") or is_instance_of(value, "pandas", "Series")


def copy_argument(value: Any, scope: NotebookScope, depth: int = 0) -> Any:
    """Return a picklable copy of `value`, or raise UnsupportedValueError."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        return value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) is np.ndarray and value.dtype.kind in "biufU":
        return value.copy() if value.size <= MAX_COPIED_ITEMS else value
    if is_table(value):
        return value.copy(deep=value.size <= MAX_COPIED_ITEMS)
    if is_instance_of(value, "torch", "Tensor"):
        return TensorArgument(value.numpy(force=True).copy(), value.requires_grad)
    if isinstance(value, np.random.Generator):
        return deepcopy(value)
    if type(value) is range:
        return value
    if depth < _MAX_DEPTH and type(value) in (list, tuple, set):
        return type(value)(copy_argument(item, scope, depth + 1) for item in value)
    if depth < _MAX_DEPTH and type(value) is dict:
        return dict(copy_argument(item, scope, depth + 1) for item in value.items())
    if callable(value) and (source := _find_function_source(value, scope)):
        return FunctionArgument(source)
    raise UnsupportedValueError(f"an argument of type {type(value).__name__}")


def _find_function_source(function: Any, scope: NotebookScope) -> str:
    """Return the source of a `Given` for `function`, or "" if it cannot be recreated."""
    name = getattr(function, "__name__", "")
    for prefix, module in {"": sys.modules["builtins"], "np.": np, "math.": math}.items():
        if getattr(module, name, None) is function:
            return f"Given(make_function, source={quote_text(prefix + name)})"
    if source := _find_lambda_source(function, scope):
        return f"Given(make_function, source={quote_text(source)})"
    for variable, value in scope.variables.items():
        if value is function and not variable.startswith("_"):
            return f"Given(get_lab_function, name={quote_text(variable)})"
    return ""


def _find_lambda_source(function: Any, scope: NotebookScope) -> str:
    """Return `function` as a lambda that reads only built-ins and `MODULES`, or else ""."""
    if not inspect.isfunction(function) or function.__closure__:
        return ""
    code = function.__code__
    if {code.co_filename, str(Path(code.co_filename).resolve())} & set(scope.solution_filenames):
        return ""
    with suppress(OSError, SyntaxError):
        for node in ast.walk(ast.parse("".join(inspect.findsource(function)[0]))):
            match node:
                case ast.Lambda(arguments, body) | ast.FunctionDef(
                    _, arguments, [ast.Return(ast.expr() as body)]
                ) if node.lineno == code.co_firstlineno:
                    source = ast.unparse(ast.Lambda(arguments, body))
                    if _is_same_function(source, function):
                        return source
    return ""


def _is_same_function(source: str, function: Any) -> bool:
    if any(
        function.__globals__.get(name) is not MODULES.get(name)
        for name in analyse_names(source).reads
    ):
        return False
    with suppress(Exception):  # A default value or an annotation may be undefined.
        code, other_code = eval(source, dict(MODULES)).__code__, function.__code__
        # One line may have several lambdas.
        return (code.co_code, code.co_names, code.co_consts[1:]) == (
            other_code.co_code,
            other_code.co_names,
            other_code.co_consts[1:],
        )
    return False


def count_items(value: Any) -> int:
    """Return the number of scalars in `value`. A string counts once for every ten characters."""
    if isinstance(value, TensorArgument):
        return value.array.size
    if isinstance(value, np.ndarray) or is_table(value):
        return int(value.size)
    if isinstance(value, dict):
        return sum(map(count_items, value.values()))
    if isinstance(value, list | tuple | set):
        return sum(map(count_items, value))
    return 1 + len(value) // 10 if isinstance(value, str) else 1


def quote_text(text: str) -> str:
    """Return a literal for `text`, with double quotes if it contains no quote."""
    return repr(text) if {"'", '"'} & set(text) else f'"{repr(text)[1:-1]}"'


def join_items(opening: str, items: Sequence[str], closing: str) -> str:
    """Return `items` between two brackets, on one line if they fit, and otherwise indented."""
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= MAX_WIDTH and "\n" not in line:
        return line
    lines = list(items[:1])
    is_data = all(_DATA_ITEM.fullmatch(item) for item in items)
    for item in items[1:]:
        if is_data and len(lines[-1]) + len(item) < MAX_WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    body = ",\n".join(lines)
    return f"{opening}\n{indent(body, '    ')},\n{closing}"


def join_collection(collection_type: type, items: Sequence[str]) -> str:
    """Return the source of a list, tuple or set of `items`."""
    if collection_type is tuple:
        return f"({items[0]},)" if len(items) == 1 else join_items("(", items, ")")
    if collection_type is set:
        return join_items("{", sorted(items), "}") if items else "set()"
    return join_items("[", items, "]")


def format_literal(value: Any) -> str:
    """Return an expression for `value`, which is a result of `copy_argument` or a table's item."""
    match value:
        case str():
            return quote_text(str(value))
        case float() if not math.isfinite(value):
            return "np.nan" if math.isnan(value) else "np.inf" if value > 0 else "-np.inf"
        case np.generic() if value.dtype.kind in "biuf":
            return format_literal(value.item())
        case None | int() | float():
            return repr(value)
        case list() | tuple() | set():
            return join_collection(type(value), list(map(format_literal, value)))
        case dict():
            entries = [f"{format_literal(key)}: {format_literal(value[key])}" for key in value]
            return join_items("{", entries, "}")
        case np.ndarray():
            return _format_array(value)
        case TensorArgument(array, requires_grad):
            return format_tensor(_format_array(array), requires_grad)
        case FunctionArgument(source):
            return source
        case np.random.Generator():
            return "np.random.default_rng(0)"
        case range():
            return format_literal(list(value[:MAX_COPIED_ITEMS]))
    if is_table(value):
        return _format_table(value)
    if is_instance_of(value, "pandas", "Timestamp"):
        return f"pd.Timestamp({quote_text(str(value))})"
    if type(value).__name__ in ("NAType", "NaTType"):
        return "None"
    raise UnsupportedValueError(f"an argument that contains a {type(value).__name__}")


def format_tensor(array_source: str, requires_grad: bool) -> str:
    """Return the source of a tensor with the values of the expression `array_source`."""
    options = ["requires_grad=True"] if requires_grad else []
    return join_items("torch.tensor(", [array_source, *options], ")")


def _format_array(array: np.ndarray) -> str:
    items = [format_literal(array.tolist())]
    if array.dtype.kind != "U" and np.array(array.tolist()).dtype != array.dtype:
        items.append(f'dtype="{array.dtype}"')
    source = join_items("np.array(", items, ")")
    return source if array.size or array.ndim == 1 else f"{source}.reshape{array.shape}"


def has_default_index(table: Any) -> bool:
    """Return whether the rows of `table` are labelled 0, 1, 2, ..."""
    return table.index.equals(sys.modules["pandas"].RangeIndex(len(table)))


def format_table(table: Any, column_sources: Sequence[str], index_source: str) -> str:
    """Return the source of a table with the labels of `table`, and these columns and index."""
    if table.index.nlevels > 1 or (table.ndim == 2 and not table.columns.is_unique):
        raise UnsupportedValueError("a table with a MultiIndex or repeated column names")
    options = []
    if index_source and table.index.name is None:
        options.append(f"index={index_source}")
    elif index_source:
        options.append(f"index=pd.Index({index_source}, name={format_literal(table.index.name)})")
    if table.ndim == 1:
        options += [] if table.name is None else [f"name={format_literal(table.name)}"]
        return join_items("pd.Series(", [*column_sources, *options], ")")
    pairs = zip(table.columns, column_sources, strict=True)
    entries = [f"{format_literal(label)}: {source}" for label, source in pairs]
    return join_items("pd.DataFrame(", [join_items("{", entries, "}"), *options], ")")


def list_columns(table: Any) -> list[Any]:
    """Return each column of `table` as a Series. A Series is its own only column."""
    return [table] if table.ndim == 1 else [column for _, column in table.items()]


def _format_table(table: Any) -> str:
    columns = [format_literal(column.tolist()) for column in list_columns(table)]
    index_source = "" if has_default_index(table) else format_literal(table.index.tolist())
    return format_table(table, columns, index_source)
