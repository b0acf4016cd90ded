"""Explain the messages of common exceptions in a beginner's terms.

An explanation follows from the exception's type and message alone, so it is true wherever the
exception was raised.
"""

import re

from gdutils.checking.models import CallResult

_NONE_SOURCES = (
    "A function without a `return` gives None, and so do methods such as `sort` and `append`."
)
_SEQUENCE = r"(list|tuple|str)(?:ing)?"
_NUMBER = r"(?:int|float|bool|numpy\.\w+\d)"

# By exception type: patterns that match its message in every supported Python version, each with a
# template for `re.Match.expand`. The first match counts.
_EXPLANATIONS: dict[str, list[tuple[str, str]]] = {
    "IndexError": [
        (r"pop from (an )?empty", "It pops an item from a list that has none left."),
        (
            r"list assignment index out of range",
            "It assigns to an index that the list does not have. Assigning never adds an item.",
        ),
        (
            r"(list|tuple|string|range object|pop) index out of range",
            "An index is outside the sequence. With n items the last index is n - 1, and with none "
            "there is not even an index 0.",
        ),
        (
            r"index (-?\d+) is out of bounds for axis (\d+) with size (\d+)",
            r"It asks for index \1 on axis \2 of an array that has only \3 entries there.",
        ),
        (
            r"array is (\d+)-dimensional, but (\d+) were indexed",
            r"It gives \2 indices to an array with \1 dimension(s).",
        ),
        (r"invalid index to scalar", "It indexes a single number as if it were an array."),
        (
            r"only integers, slices|must be of integer",
            "An array is indexed with something other than whole numbers, such as floats.",
        ),
        (r"boolean index did not match", "A boolean mask has another length than its array."),
    ],
    "KeyError": [(r"^(.{1,40})$", r"It looks up the key \1, which does not exist at that point.")],
    "ZeroDivisionError": [(r"division|modulo", "A divisor is 0 in this call.")],
    "TypeError": [
        (r"'NoneType'|NoneType found", f"It uses None where a value is needed. {_NONE_SOURCES}"),
        (
            r"'(builtin_function_or_method|function|method)' object is not subscriptable",
            "It puts square brackets after a function. A call needs parentheses.",
        ),
        (
            r"'type'",
            "It uses the name of a type, such as `list` or `str`, where a value is needed.",
        ),
        (
            r"'(builtin_function_or_method|function|method)'",
            "It uses a function as a value, without calling it with parentheses.",
        ),
        (
            r"'([\w.]+)' object is not callable",
            r"It calls a value of type `\1` as if it were a function. That happens with "
            "parentheses in place of square brackets or of a `*`, and when a variable has the name "
            "of a function.",
        ),
        (
            rf"'{_NUMBER}' object is not (iterable|subscriptable)"
            rf"|type '{_NUMBER}' (has no len|is not)|unpack non-iterable {_NUMBER}",
            "It uses a single value as if it were a sequence.",
        ),
        (
            r"indices must be integers.* not '?float|float\d*' object cannot be interpreted as",
            "An index or a count is not an int. `/` always gives a float, even for 4 / 2.",
        ),
        (
            r"list indices must be integers.* not tuple",
            "A list takes one index in each pair of brackets, unlike an array.",
        ),
        (
            r"indices must be integers.* not '?(\w+)",
            r"It indexes a sequence with a value of type `\1`, where a position is needed.",
        ),
        (
            r"'([\w.]+)' object cannot be interpreted as an integer",
            r"It passes a value of type `\1` where a whole number is needed.",
        ),
        (
            r"'(str|tuple)' object (does not|doesn't) support item",
            r"A value of type `\1` cannot be changed in place.",
        ),
        (
            r"can't multiply sequence|for (-|/|\*\*)[^:]*: .*'list'",
            "It does arithmetic on a whole Python list or string. Unlike a NumPy array, those do "
            "not calculate item by item.",
        ),
        (
            rf'can only concatenate {_SEQUENCE} \(not "([\w.]+)"\)',
            r"It adds a value of type `\2` to a `\1`, and `+` joins only two of the same type.",
        ),
        (
            r"operand type\(s\) for (.+): '([\w.]+)' and '([\w.]+)'",
            r"It combines values of the types `\2` and `\3`, for which `\1` is not defined.",
        ),
        (
            r"not supported between instances of '([\w.]+)' and '([\w.]+)'",
            r"It compares values of the types `\1` and `\2`, which have no order.",
        ),
        (
            r"unhashable type: '([\w.]+)'",
            r"A value of type `\1` cannot be a dict key or a set member.",
        ),
        (r"expected str instance", "`join` takes strings only."),
        (
            r"\(\) missing \d+ required",
            "A call has fewer arguments than its function needs.",
        ),
        (
            r"\(\) takes .*given",
            "A call has another number of arguments than its function takes.",
        ),
    ],
    "AttributeError": [
        (
            r"^'(builtin_function_or_method|function|method)'",
            "It uses a function as a value, without calling it with parentheses.",
        ),
        (r"^'NoneType'", f"It uses None where a value is needed. {_NONE_SOURCES}"),
        (
            r"^'(list|tuple)' object has no attribute '(shape|T|sum|mean|max|min|size|reshape)'",
            r"`\2` belongs to NumPy arrays, and this value is a Python \1.",
        ),
        (
            r"^'([\w.]+)' object has no attribute '(\w+)'",
            r"The value in front of `.\2` has the type `\1`, which has nothing of that name.",
        ),
    ],
    "ValueError": [
        (r"(max|min)\(\) .*empty", r"It asks for the `\1` of no values at all."),
        (r"zero-size array|of an empty sequence", "It reduces an array that has no entries."),
        (r"not in (list|tuple)|substring not found", "It looks for a value that is not there."),
        (
            r"(too many|not enough) values to unpack \(expected (\d+)",
            r"It unpacks a value into \2 names, but that value has another number of items.",
        ),
        (
            r"invalid literal for int.*: (.{1,40})$|could not convert string to float: (.{1,40})$",
            r"It converts the text \1\2, which is not a number of that type.",
        ),
        (
            r"could not be broadcast together with shapes (\(.*?\)) (\(.*?\))",
            r"It combines arrays of the shapes \1 and \2 entry by entry. From the right, their "
            "sizes must be equal or 1.",
        ),
        (
            r"matmul: .* mismatch in its core dimension|shapes .* not aligned",
            "In a matrix product, the last size of the left array must equal the first size of the "
            "right one.",
        ),
        (
            r"setting an array element with a sequence",
            "It puts several numbers where an array holds one, or rows of unequal length.",
        ),
    ],
    "AxisError": [
        (r"axis (-?\d+) .* dimension (\d+)", r"An array with \2 dimension(s) has no axis \1.")
    ],
    "RuntimeError": [
        (
            r"changed (size )?during iteration",
            "It adds or removes entries of a dict or set while a loop goes through it.",
        )
    ],
}


def explain_error_message(call_result: CallResult) -> str:
    """Return sentences that explain the exception of `call_result`, or "" if it is unknown."""
    if call_result.line.startswith("raise "):
        return ""
    for pattern, template in _EXPLANATIONS.get(call_result.error, ()):
        if match := re.search(pattern, call_result.message):
            return match.expand(template)
    return ""
