"""Answer a code question from its printed text alone, with none of the generator's code."""

import ast
import collections
import contextlib
import copy
import functools
import io
import itertools
import math
import operator
import re
import statistics
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd

ORDINALS = ["first", "second", "third", "fourth", "fifth"]
LIBRARIES = {module.__name__: module for module in (collections, copy, functools, itertools)}
LIBRARIES |= {"math": math, "operator": operator, "statistics": statistics, "numpy": np}


class _ObservedError(BaseException):
    pass


def find_correct_indices(question, imports=None):
    """Return the index of every option that is right. `imports` has other library objects."""
    text, lines = question.text, question.listing.split("\n")
    options = [option.text for option in question.options]
    run = functools.partial(_run_call, text, imports or {})
    if match := re.search(r"As printed, .*? `([^`]*)`\. After one change, .*? `([^`]*)`\. W", text):
        assert _are_equal(run(lines), _parse_value(match[1]))
        results = [run(_apply_change(lines, option)) for option in options]
        return [i for i, result in enumerate(results) if _are_equal(result, _parse_value(match[2]))]
    if match := re.search(r"Suppose that (.*)\. What ", text):
        actual = run(_apply_change(lines, match[1]))
    elif match := re.search(r"is `(\S+)` just after line (\d+) has run(?: for the (\w+))?", text):
        index = int(match[2]) - 1
        lines[index] += f"; _observe({match[1]})"
        actual = run(lines, ORDINALS.index(match[3] or "first") + 1)
    elif match := re.search(r"What is the value of `(.*)` in line (\d+)\?", text):
        index = int(match[2]) - 1
        assert lines[index].count(match[1]) == 1
        lines[index] = lines[index].replace(match[1], f"_observe({match[1]})")
        actual = run(lines, 1)
    else:
        actual = run(lines)
    return [i for i, text in enumerate(options) if _are_equal(actual, _parse_value(text[1:-1]))]


def _parse_value(text):
    return set() if text == "set()" else ast.literal_eval(text)


def _apply_change(lines, description):
    lines, index = list(lines), int(re.search(r"line (\d+)", description)[1]) - 1

    def get_indent(line):
        return line[: len(line) - len(line.lstrip())]

    if match := re.fullmatch(r"in line \d+, `(.*)` becomes `(.*)`", description):
        assert lines[index].count(match[1]) == 1
        lines[index] = lines[index].replace(match[1], match[2])
    elif description.endswith("is deleted"):
        del lines[index]
    elif description.endswith("becomes `pass`"):
        lines[index] = get_indent(lines[index]) + "pass"
    else:
        loop_index = int(re.search(r"the loop of line (\d+)", description)[1]) - 1
        if "is indented" in description:
            loop = next(
                node
                for node in ast.walk(ast.parse("\n".join(lines)))
                if isinstance(node, ast.For | ast.While) and node.lineno == loop_index + 1
            )
            loop_index = loop.body[0].lineno - 1
        lines[index] = get_indent(lines[loop_index]) + lines[index].lstrip()
    return lines


def _run_call(text, imports, lines, observation_count=0):
    observations = []

    def observe(value):
        observations.append(copy.deepcopy(value))
        if len(observations) == observation_count:
            raise _ObservedError
        return value

    namespace = {"__name__": "__main__", "np": np, "pd": pd, "SimpleNamespace": SimpleNamespace}
    namespace |= LIBRARIES | imports | {"_observe": observe}
    name, assignments = re.match(
        r"`(\w+)` is called(?: with ((?:`[^`]*`(?:, )?)+))?", text
    ).groups()
    pairs = re.findall(r"`(\w+) = ([^`]*)`", assignments or "")
    arguments = {parameter: eval(source, dict(namespace)) for parameter, source in pairs}
    for parameter, sources in re.findall(
        r"`(\w+)` returns? ((?:`[^`]*`, (?:then )?)+)whatever", text
    ):
        results = [eval(source, dict(namespace)) for source in re.findall("`([^`]*)`", sources)]
        arguments[parameter] = lambda *_, _results=results, **__: _results.pop(0)
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        exec("\n".join(lines), namespace)
        with contextlib.suppress(_ObservedError):
            result = namespace[name](**arguments)
    if observation_count:
        return observations[observation_count - 1]
    match = re.search(r"`(\w+)` after the call|it leaves `(\w+)`", text)
    return arguments[match[1] or match[2]] if match else result


def _are_equal(actual, expected):
    """Compare as leniently as a reader might: to two decimals, and in any kind of sequence."""
    if isinstance(actual, np.ndarray | np.generic):
        actual = actual.tolist()
    if isinstance(actual, list | tuple | collections.deque):
        is_same_length = isinstance(expected, list | tuple) and len(actual) == len(expected)
        return is_same_length and all(map(_are_equal, actual, expected))
    if isinstance(actual, int | float) and isinstance(expected, int | float):
        return abs(actual - expected) < 0.005
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            _are_equal(actual[key], expected[key]) for key in actual
        )
    return actual == expected
