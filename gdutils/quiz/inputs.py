"""Derive small arguments, which suit mental arithmetic, from an exercise's public cases.

The arguments keep the types, signs and relative shapes of a case. They are generated as source
code, which a question shows and a run evaluates, so the two cannot differ.
"""

import inspect
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from random import Random
from types import CodeType, SimpleNamespace
from typing import Any

import numpy as np

from gdutils.checking.invocation import invoke_case
from gdutils.checking.models import TestSuite
from gdutils.quiz.execution import Program, RunAbortedError
from gdutils.quiz.values import NotPlainError, format_source

MAX_MOCK_CALL_COUNT = 4
_MAX_TEMPLATE_COUNT = 5
_MAX_STRING_LENGTH = 14
_FORMULAS = ("2 * t", "t - 1", "t + 2", "t * t", "2 * t - 2", "3 - t", "t * t - 1", "4 * t")
Template = dict[str, Any]  # The arguments of one case, by the name of the student's parameter.


@dataclass
class _MockFunction:
    """What was observed of a function argument in its first call."""

    result: Any = None
    is_called: bool = False
    is_elementwise: bool = False  # It has one numeric argument, and a result of the same shape.
    is_supported: bool = True


@dataclass(frozen=True)
class Arguments:
    """The source code of each argument of a call."""

    sources: dict[str, str]
    # For a function that ignores its arguments, the source of each result in turn. Its entry in
    # `sources` only holds its position.
    mock_results: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def _code(self) -> CodeType:
        sources = self.sources | {
            name: f"[{', '.join(results)}]" for name, results in self.mock_results.items()
        }
        return compile(f"[{', '.join(sources.values())}]", "<arguments>", "eval")

    def create_values(self) -> dict[str, Any]:
        """Return a new copy of each argument, by parameter name."""
        namespace = {"np": np, "pd": sys.modules.get("pandas"), "SimpleNamespace": SimpleNamespace}
        values = dict(zip(self.sources, eval(self._code, namespace), strict=True))
        return values | {name: _ScriptedFunction(values[name]) for name in self.mock_results}

    def drop_unused_results(self, values: dict[str, Any]) -> "Arguments":
        """Return a copy without the mock results that a run on `values` did not use."""
        mock_results = {
            name: results[: max(1, values[name].call_count)]
            for name, results in self.mock_results.items()
        }
        return Arguments(self.sources, mock_results) if mock_results else self

    def describe_call(self, function_name: str) -> str:
        """Return the sentences that state the call."""
        assignments = [
            f"`{name} = {source}`"
            for name, source in self.sources.items()
            if name not in self.mock_results
        ]
        suffix = f" with {', '.join(assignments)}" if assignments else ""
        sentences = [f"`{function_name}` is called{suffix}."]
        for name, results in self.mock_results.items():
            sequence = ", then ".join(f"`{result}`" for result in results)
            subject = f"Successive calls of `{name}` return" if results[1:] else f"`{name}` returns"
            sentences.append(f"{subject} {sequence}, whatever the arguments.")
        return " ".join(sentences)


class _ScriptedFunction:
    def __init__(self, results: list[Any]) -> None:
        self.results, self.call_count = results, 0

    def __call__(self, *_: Any, **__: Any) -> Any:
        self.call_count += 1
        if self.call_count > len(self.results):
            raise RunAbortedError
        return self.results[self.call_count - 1]


def capture_templates(
    suite: TestSuite, program: Program, attribute_names: Collection[str], rng: Random
) -> list[Template]:
    """Return the arguments that `program` receives in a few cases, preferably not edge cases.

    An object is reduced to those of its attributes that are in `attribute_names`.
    """
    cases = rng.sample(suite.cases, len(suite.cases))
    cases.sort(key=lambda case: bool(case.description))
    templates = []
    for case in cases[:_MAX_TEMPLATE_COUNT]:
        try:
            if template := _capture_template(suite, case.args, program, attribute_names):
                templates.append(template)
        except NotPlainError:
            if not templates:
                break  # The other cases have the same types, and may be slow to set up.
    return templates


def _capture_template(
    suite: TestSuite, case: dict[str, Any], program: Program, attribute_names: Collection[str]
) -> Template:
    function, template = program.create_function(), Template()

    def capture_call(*args: Any, **kwargs: Any) -> None:
        bound_arguments = inspect.signature(function).bind(*args, **kwargs)
        arguments, parameters = bound_arguments.arguments, bound_arguments.signature.parameters
        is_variadic = any(
            parameters[name].kind is inspect.Parameter.VAR_POSITIONAL for name in arguments
        )
        if is_variadic or bound_arguments.kwargs:
            raise RunAbortedError
        template.update(
            {name: _copy_argument(value, attribute_names) for name, value in arguments.items()}
        )
        mocks = {name: mock for name, mock in template.items() if isinstance(mock, _MockFunction)}
        if mocks:
            spies = {name: _observe_calls(arguments[name], mocks[name], mocks) for name in mocks}
            function(*(arguments | spies).values())
        raise RunAbortedError

    invoke_case(capture_call, suite.call, case)
    mocks = [value for value in template.values() if isinstance(value, _MockFunction)]
    if not template or not all(mock.is_supported for mock in mocks):
        raise NotPlainError
    return template if all(mock.is_called for mock in mocks) else {}


def _copy_argument(value: Any, attribute_names: Collection[str]) -> Any:
    if inspect.isfunction(value):
        return _MockFunction()
    if value is None or isinstance(value, int | float | str | np.generic):
        return value
    if type(value) in (list, tuple):
        return type(value)(_copy_argument(item, attribute_names) for item in value[:50])
    if isinstance(value, np.ndarray | dict | set) or _is_pandas(value):
        return deepcopy(value)
    attributes = {name: getattr(value, name) for name in attribute_names if hasattr(value, name)}
    if not attributes or not all(type(item) in (int, float, str) for item in attributes.values()):
        raise NotPlainError
    return SimpleNamespace(**dict(sorted(attributes.items())))


def _is_pandas(value: Any) -> bool:
    return type(value).__name__ in ("DataFrame", "Series") and "pandas" in type(value).__module__


def _is_numeric(value: Any) -> bool:
    return isinstance(value, int | float | np.number | np.ndarray) and not isinstance(value, bool)


def _observe_calls(
    function: Callable[..., Any], mock: _MockFunction, mocks: dict[str, _MockFunction]
) -> Callable[..., Any]:
    def call_and_observe(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if not mock.is_called:
            mock.is_called, mock.is_supported = True, False
            # An automatic differentiation library passes its own types, and needs a real function.
            mock.result, _ = _copy_argument((result, args), ())
            mock.is_supported = True
            mock.is_elementwise = (
                len(args) == 1
                and not kwargs
                and _is_numeric(args[0])
                and _is_numeric(result)
                and np.shape(result) == np.shape(args[0])
            )
        if all(other.is_called for other in mocks.values()):
            raise RunAbortedError
        return result

    return call_and_observe


def _iter_leaves(value: Any) -> Iterator[Any]:
    """Yield the first scalars of each container in `value`."""
    if _is_pandas(value):
        value = value.to_numpy()
    if isinstance(value, np.ndarray):
        yield from value.ravel()[:20].tolist()
    elif isinstance(value, list | tuple | set | dict):
        for item in islice(value.values() if isinstance(value, dict) else value, 20):
            yield from _iter_leaves(item)
    elif isinstance(value, SimpleNamespace | _MockFunction):
        yield from _iter_leaves(value.result if isinstance(value, _MockFunction) else vars(value))
    else:
        yield value.item() if isinstance(value, np.generic) else value


class ArgumentGenerator:
    """Draw small arguments that resemble `templates`."""

    def __init__(self, templates: Sequence[Template], rng: Random) -> None:
        self.templates, self.rng = templates, rng
        leaves = {
            name: list(_iter_leaves([template.get(name) for template in templates]))
            for template in templates
            for name in template
        }
        self.float_choices = {name: _list_float_choices(leaves[name]) for name in leaves}
        has_floats = any(type(leaf) is float for items in leaves.values() for leaf in items)
        self.length_choices = (2, 2, 2, 3, 4) if has_floats else (2, 3, 4, 4, 5)

    def draw_arguments(self, is_minimal: bool) -> Arguments:
        """Return new arguments, which may be invalid. Raise NotPlainError for an unknown type.

        With `is_minimal`, sequences and counts are as small as is useful.
        """
        template = self.rng.choice(self.templates)
        max_length = self.rng.choice(self.length_choices[: 2 if is_minimal else None])
        shrinker = _Shrinker(template, max_length, is_minimal, self.rng)
        sources, mock_results = {}, {}
        formulas = self.rng.sample(_FORMULAS, len(_FORMULAS))
        for name, value in template.items():
            shrinker.float_choices = self.float_choices[name]
            if not isinstance(value, _MockFunction):
                sources[name] = shrinker.format_argument(value)
            elif value.is_elementwise and formulas:
                sources[name] = f"lambda t: {formulas.pop()}"
            else:
                shrinker.float_choices, sources[name] = (-2.0, -1.0, 1.0, 2.0, 3.0, 4.0), ""
                mock_results[name] = [
                    shrinker.format_argument(value.result) for _ in range(MAX_MOCK_CALL_COUNT)
                ]
        return Arguments(sources, mock_results)


def _list_float_choices(leaves: list[Any]) -> tuple[float, ...]:
    """Return the small numbers that are in the same range as the floats among `leaves`."""
    numbers = [leaf for leaf in leaves if type(leaf) is float]
    if set(numbers) <= {0.0, 1.0}:
        return (0.0, 1.0)
    if all(0 <= number < 1e-5 for number in numbers):
        return (0.0,)
    if all(0 <= number <= 1 for number in numbers):
        return (0.5, 0.5, 0.5, 0.25, 0.75) if min(numbers) > 0.5 else (0.5, 0.5, 0.25)
    if all(number >= 0 for number in numbers):
        return (1.0, 2.0, 2.0, 3.0, 4.0, 5.0)
    return (-3.0, -2.0, -1.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 4.0)


class _Shrinker:
    """Shorten each axis of a template to `max_length`, and replace its numbers."""

    def __init__(self, template: Template, max_length: int, is_minimal: bool, rng: Random) -> None:
        self.max_length, self.is_minimal, self.rng = max_length, is_minimal, rng
        self.float_choices: tuple[float, ...] = ()
        # The selected indices by original length, so that parallel sequences keep the same rows.
        self.indices: dict[int, list[int]] = {}
        self.integers: dict[int, int] = {}  # Shared, so that equal integers remain equal.
        arrays = [value for value in template.values() if isinstance(value, np.ndarray)]
        self.lengths = {
            length for array in arrays if array.dtype.kind == "f" for length in array.shape
        }
        # Matrix code is often too much work unless one of its axes has a single item.
        can_collapse = len(self.lengths) > 1 and rng.random() < 0.4
        self.collapsed_length = rng.choice(sorted(self.lengths)) if can_collapse else None

    def format_argument(self, value: Any) -> str:
        if _is_pandas(value):
            return self._format_table(value)
        if isinstance(value, SimpleNamespace):
            pairs = (f"{name}={self.format_argument(item)}" for name, item in vars(value).items())
            return f"SimpleNamespace({', '.join(pairs)})"
        if type(value) is list and value and isinstance(value[0], SimpleNamespace):
            return f"[{', '.join(map(self.format_argument, self._select_items(value)))}]"
        if type(value) is int:
            return repr(self._shrink_integer_argument(value))
        return format_source(self._shrink_value(value))

    def _format_table(self, table: Any) -> str:
        labels = self._select_items(table.index.tolist())
        is_default = table.index.tolist() == list(range(len(table)))
        suffix = "" if is_default else f", index={format_source(labels)}"
        if table.ndim == 1:
            return f"pd.Series({format_source(self._shrink_value(table.tolist()))}{suffix})"
        columns = {name: self._shrink_value(table[name].tolist()) for name in table.columns}
        return f"pd.DataFrame({format_source(columns)}{suffix})"

    def _shrink_integer_argument(self, value: int) -> int:
        """Shrink an integer that may be a count, an index or an item to search for."""
        if value in self.integers and (abs(value) > 5 or self.rng.random() < 0.5):
            return self.integers[value]
        if value <= 1:
            return max(value, -self.rng.randint(1, 3))
        if self.is_minimal:
            return self.rng.choice((1, 2, 2, 2))
        return self.rng.choice((2, 2, 3, 3, min(value, self.rng.randint(4, 12))))

    def _select_items(self, items: Sequence[Any]) -> list[Any]:
        if len(items) not in self.indices:
            length = 1 if len(items) == self.collapsed_length else min(self.max_length, len(items))
            self.indices[len(items)] = sorted(self.rng.sample(range(len(items)), length))
        return [items[index] for index in self.indices[len(items)]]

    def _shrink_value(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "biufU" or value.ndim > 2:
                raise NotPlainError
            return np.array(self._shrink_value(value[:50].tolist() if value.ndim else value[()]))
        if type(value) is list:
            return self._shrink_list(value)
        if type(value) is tuple:
            is_record = len(value) <= 4
            return tuple(map(self._shrink_value, value) if is_record else self._shrink_list(value))
        if type(value) is set:
            return set(self._shrink_list(sorted(value, key=repr)))
        if isinstance(value, dict):
            keys = list(value) if len(value) <= 4 else self._select_items(list(value))
            return {key: self._shrink_value(value[key]) for key in keys}
        if type(value) is float:
            return self.rng.choice(self.float_choices)
        if type(value) is int:
            return self._map_integers([value])[0]
        return self._shrink_string(value) if type(value) is str else value

    def _shrink_string(self, text: str) -> str:
        if len(text) <= _MAX_STRING_LENGTH:
            return text
        if len(words := text.split(" ")) > 2:
            return " ".join(self._select_items(words))
        return text[self.rng.randrange(4) :][: self.max_length + 2]

    def _shrink_list(self, items: Sequence[Any]) -> list[Any]:
        if items and all(isinstance(item, np.ndarray) for item in items) and len(items) <= 4:
            return list(map(self._shrink_value, items))  # Such as the parameters of a model.
        selected_items = self._select_items(items)
        if items and all(type(item) is int for item in items):
            return self._shrink_integers(items, selected_items)
        result = list(map(self._shrink_value, selected_items))
        if len(items) > 2 and all(type(item) is float for item in items):
            return sorted(result) if list(items) == sorted(items) else result
        return result

    def _shrink_integers(self, items: Sequence[int], selected_items: list[int]) -> list[int]:
        length = len(selected_items)
        if len(items) > 1 and sorted(items) == list(range(len(items))):
            return (
                list(range(length))
                if list(items) == sorted(items)
                else self.rng.sample(range(length), length)
            )
        if set(items) <= {0, 1}:
            return selected_items
        if self.lengths and min(items) >= 0 and max(items) < max(self.lengths):
            return [item % self.max_length for item in selected_items]  # Indices or class labels.
        return self._map_integers(selected_items)

    def _map_integers(self, items: list[int]) -> list[int]:
        """Replace `items` by digits, keeping their signs and equalities, and their order if new."""
        for sign in (1, -1):
            new_items = sorted({item for item in items if item * sign > 0} - self.integers.keys())
            digits = [sign * digit for digit in range(1, 10)]
            unused_digits = [digit for digit in digits if digit not in self.integers.values()]
            if len(unused_digits) < len(new_items):
                unused_digits = digits
            replacements = sorted(self.rng.sample(unused_digits, len(new_items)))
            self.integers.update(zip(new_items, replacements, strict=True))
        result = [self.integers.get(item, 0) for item in items]
        return sorted(result) if items == sorted(items) else result
