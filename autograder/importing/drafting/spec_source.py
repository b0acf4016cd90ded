"""Write the source of a drafted spec from the recorded calls of one function or class."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import indent
from typing import Any

from autograder.importing.drafting.arrays import PROBABILITY_HELPER
from autograder.importing.drafting.calls import describe_call_form, list_argument_dicts, list_values
from autograder.importing.drafting.dimensions import Fidelity
from autograder.importing.drafting.generators import Options, write_generator
from autograder.importing.drafting.recording import RecordedCall
from autograder.importing.drafting.values import (
    count_items,
    format_literal,
    join_collection,
    join_items,
    quote_text,
)

MAX_FORMS = 3
_DRAW_COUNT = 4  # For all forms together.
_MAX_SAMPLES = 30
_RESERVED_NAMES = (
    "rng",
    "np",
    "pd",
    "torch",
    "between",
    "Call",
    "Given",
    "list",
    "range",
    "sorted",
)
_LIBRARY_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "torch": "import torch",
}
_STANDIN_NAMES = ("capture_printed_lines", "get_lab_function", "make_function", "take_first_items")
_DOCSTRING = '''"""The cases of `{name}`, drafted from the calls in its original tests and cells.

While it has `draft=True`, this spec only explains why an original test fails. Check that
every case is one that the task covers, and then delete that line: the test cells with
its check then also require these cases, public and fresh.
"""'''


@dataclass(frozen=True)
class DrawFunction:
    """Hold the body of a function that draws one form of call."""

    statements: list[str]
    redraw_conditions: list[str]
    variables: list[str]  # One for each argument, in order.
    call_source: str
    sample: RecordedCall

    def exclude_calls(self, calls: Sequence[RecordedCall]) -> "DrawFunction":
        """Return this function, changed to draw again in place of those `calls` that are scalar."""
        inputs = [
            _join_values(list(map(format_literal, list_values(call))))
            for call in calls
            if describe_call_form(call) == describe_call_form(self.sample)
            and all(isinstance(value, int | float | str) for value in list_values(call))
        ]
        inputs = list(dict.fromkeys(inputs))
        if not inputs:
            return self
        condition = f"{_join_values(self.variables)} in {join_items('[', inputs, ']')}"
        return replace(self, redraw_conditions=[*self.redraw_conditions, condition])


def write_draw_functions(calls: Sequence[RecordedCall], options: Options) -> list[DrawFunction]:
    """Return a function for each of the commonest forms among `calls`, unless it is constant."""
    groups: dict[Hashable, list[RecordedCall]] = defaultdict(list)
    for call in calls:
        groups[describe_call_form(call)].append(call)
    functions = []
    for group in sorted(groups.values(), key=lambda group: (-len(group[0].steps), -len(group))):
        samples = group[:: 1 + len(group) // _MAX_SAMPLES]
        if options.fidelity is Fidelity.RECORDED_SHAPES:
            samples = [min(group, key=lambda call: count_items(list_values(call)))]
        variables = _name_variables(samples[0])
        columns = zip(*map(list_values, samples), strict=True)
        generator = write_generator(dict(zip(variables, columns, strict=True)), options)
        if any("rng" in statement for statement in generator.statements):
            call_source = _write_call(samples[0], variables)
            functions.append(
                DrawFunction(
                    generator.statements,
                    generator.redraw_conditions,
                    variables,
                    call_source,
                    samples[0],
                )
            )
        if len(functions) == MAX_FORMS:
            break
    return functions


def write_recorded_call(call: RecordedCall) -> str:
    """Return the source of a Call with the arguments of `call`."""
    return _write_call(call, list(map(format_literal, list_values(call))))


def write_spec(
    name: str,
    functions: Sequence[DrawFunction],
    call_sources: Sequence[str],
    fields: dict[str, Any],
    call: str,
) -> str:
    """Return a spec that draws from `functions`, and has `call_sources`, `fields` and `call`."""
    names = ["draw_call", *(f"draw_call_{number}" for number in range(2, len(functions) + 1))]
    blocks = list(map(_write_draw_function, names, functions))
    lines = []
    if functions:
        lines.append(f"for _ in range({max(2, _DRAW_COUNT // len(functions))}):")
        lines += [f"    yield {function_name}(rng)" for function_name in names]
    else:
        lines.append("# No drawn inputs were valid. To accept the spec, draw some from `rng`.")
    if call_sources:
        lines.append("# Calls that the original's visible tests and cells make.")
        lines += [f"yield {source}" for source in call_sources]
    blocks.append("def cases(rng):\n" + indent("\n".join(lines), "    "))
    settings = [f"{key}={format_literal(value)}," for key, value in fields.items() if value]
    settings += [f"call={call},"] if call else []
    settings = ["cases=cases,", *settings, "draft=True,"]
    blocks.append("exercise = Exercise(\n" + indent("\n".join(settings), "    ") + "\n)")
    if "draw_probabilities(" in "".join(blocks):
        blocks.insert(0, PROBABILITY_HELPER)
    body = "\n\n\n".join(blocks)
    header = "\n\n".join([_DOCSTRING.format(name=name), *_iter_import_groups(body)])
    return f"{header}\n\n\n{body}\n"


def format_call_template(name: str, calls: Sequence[RecordedCall]) -> str:
    """Return a `shows` that names the function `name`, or "" if `calls` differ in parameters."""
    parameter_lists = {tuple(call.args) for call in calls}
    if len(parameter_lists) != 1:
        return ""
    return f"{name}({', '.join(f'{key}={{{key}}}' for key in parameter_lists.pop())})"


def _join_values(sources: Sequence[str]) -> str:
    return sources[0] if len(sources) == 1 else join_collection(tuple, sources)


def _name_variables(call: RecordedCall) -> list[str]:
    """Return a distinct variable for each argument, which shadows no name that a spec uses."""
    counts, variables = Counter(_RESERVED_NAMES), list[str]()
    for name in (name for args in list_argument_dicts(call) for name in args):
        variable = name
        while counts[variable]:
            counts[name] += 1
            variable = f"{name}_{counts[name]}"
        counts[variable] = 1
        variables.append(variable)
    return variables


def _write_call(call: RecordedCall, value_sources: Sequence[str]) -> str:
    sources = iter(value_sources)
    parts = [join_items("Call(", [f"{name}={next(sources)}" for name in call.args], ")")]
    for name, args in call.steps:
        keywords = [f"{key}={next(sources)}" for key in args or {}]
        opening = ".get_attribute(" if args is None else ".call_method("
        parts.append(join_items(opening, [quote_text(name), *keywords], ")"))
    return "(\n" + indent("\n".join(parts), "    ") + "\n)" if call.steps else parts[0]


def _write_draw_function(name: str, function: DrawFunction) -> str:
    lines = list(function.statements)
    for condition in function.redraw_conditions:
        if " in " in condition:
            lines.append("# The results for these inputs must stay hidden.")
        lines += [f"if {condition}:", f"    return {name}(rng)"]
    lines.append(f"return {function.call_source}")
    return f"def {name}(rng):\n" + indent("\n".join(lines), "    ")


def _iter_import_groups(body: str) -> Iterator[str]:
    def select_used(names: Sequence[str]) -> list[str]:
        return [name for name in names if re.search(rf"\b{name}[.(,]", body)]

    if libraries := select_used(list(_LIBRARY_IMPORTS)):
        yield "\n".join(_LIBRARY_IMPORTS[name] for name in libraries)
    spec_names = select_used(["Call", "Exercise", "Given", "between"])
    lines = [f"from autograder.spec import {', '.join(spec_names)}"]
    if factories := select_used(_STANDIN_NAMES):
        lines.append(f"from gdutils.standins.expressions import {', '.join(factories)}")
    yield "\n".join(lines)
