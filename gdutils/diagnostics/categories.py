"""Categories of fault that localization can report, and the student-facing message for each.

A message gives the location and the category, and never the fix.
"""

from collections.abc import Sequence
from enum import Enum

from gdutils.checking.diagnosis import DiagnosisCode
from gdutils.checking.models import Cause, FaultLocation


class FaultCategory(Enum):
    """List the fault categories, each with a report title and a message template.

    The template follows "Look at line 7: ". If edits of several categories repair an answer, the
    category that is defined first is taken as the most likely.
    """

    # Detected by a static pattern.
    INFINITE_LOOP = DiagnosisCode.INFINITE_LOOP, "what should end this loop?"
    UNCHANGED_CONDITION = (
        DiagnosisCode.INFINITE_LOOP,
        "nothing that runs here changes its condition, so what should end this loop?",
    )
    GLOBAL_VARIABLE = (
        DiagnosisCode.NOTEBOOK_VARIABLE_USED,
        "`{}` belongs to the notebook, not to your function.",
    )
    REVERSED_AUGMENTED_ASSIGNMENT = (
        "=+ for +=",
        "`{0}` is not an operator. Python reads it as `=` and then a sign.",
    )
    IN_PLACE_METHOD_RESULT = (
        "result of a list method kept",
        "`{}` changes the list itself, and gives back None.",
    )
    INCOMPLETE_COMPARISON = (
        "half a comparison",
        "each side of `or` and `and` needs a whole comparison. A value alone counts as true.",
    )
    NAN_COMPARISON = "compared with nan", "nan is equal to nothing, not even to itself."
    XOR_AS_POWER = "^ for a power", "in Python, `^` is not a power."
    ROUNDED_CONSTANT = (
        "rounded constant",
        "a constant that is typed with a few digits is not exact enough.",
    )
    SHADOWED_PARAMETER = (
        "loop variable hides an argument",
        "the loop's variable overwrites the argument `{}`.",
    )
    OVERWRITTEN_PARAMETER = (
        "argument overwritten",
        "this overwrites the argument `{}` before anything has read it.",
    )
    NEVER_FILLED = (
        "statement missing",
        "`{}` stays empty, because no statement adds to it.",
    )
    EARLY_RETURN = "return inside the loop", "this `return` ends the loop in its first round."
    UNUSED_FUNCTION = "function not called", "`{}` is a function, and nothing calls it."
    OVERWRITTEN_METHOD = (
        "function overwritten",
        "this assigns to `{}`, which is there to be called.",
    )
    DISCARDED_RESULT = (
        "result not kept",
        "this works something out, and does not keep or return it.",
    )
    MUTATION_DURING_ITERATION = (
        "list changed in its own loop",
        "this loop adds or removes items of the very collection that it goes through, so the "
        "positions shift under it.",
    )
    PREMATURE_RETURN = (
        "return inside the loop",
        "this `return` ends the loop before it has seen all the items that matter.",
    )
    # Detected by an edit that repairs the answer.
    OPPOSITE_FUNCTION = "wrong function", "it calls the opposite of the function that you need."
    SORT_ORDER = "wrong direction", "it sorts in the wrong direction."
    ACCUMULATION = "= and += mixed up", "should this line replace the old value, or build on it?"
    OVER_INDENTED = "wrong indentation", "it is inside a loop or an `if` where it does not belong."
    UNDER_INDENTED = "wrong indentation", "it is outside a loop or an `if` where it belongs."
    RANGE_BOUND = "range off by one", "its range starts or ends in the wrong place."
    GROUPING = "wrong grouping", "its operations are grouped wrongly. Check the brackets."
    SIGN = DiagnosisCode.WRONG_SIGN, "a sign is wrong, or a subtraction is the wrong way round."
    COMPARISON = "wrong comparison", "one of its comparisons is not the one that you mean."
    CONDITION = "wrong condition", "its condition is put together wrongly."
    ALIASING = (
        "copy missing",
        "two names end up sharing one list or array, so a change shows in both.",
    )
    MUTATION = (
        "changed in place",
        "it changes a list or an array in place, so all that holds the same one changes too.",
    )
    PRINT_FOR_RETURN = DiagnosisCode.NOTHING_RETURNED, "it only prints the result."
    EXTRA_STATEMENT = "line too many", "the task does not ask for what this line does."
    SEQUENTIAL_UPDATE = (
        "not simultaneous",
        "it uses a value that the line above has already changed.",
    )
    SWAPPED_OPERANDS = "two things swapped", "two things in it have changed places."
    EXACT_EQUALITY = "exact comparison", "it asks for exact equality, which rounding can spoil."
    OFF_BY_ONE = "off by one", "something in it is one too large or one too small."
    OPERATOR = "wrong operator", "one of its operators is not the one that you mean."
    NAME = "wrong name", "one of its names is not the one that you mean."
    INDEX = "wrong index", "an index or a slice is wrong, missing or not needed."
    COLUMN = "wrong column", "a column or a key in it is not the one that you need."
    FUNCTION = "wrong function", "it calls a function that does something other than you need."
    KEYWORD_ARGUMENT = "wrong option", "an option of a call, such as `axis`, is wrong or missing."
    HARD_CODED_SIZE = "fixed number", "it has a fixed number where the input should decide."
    CONSTANT = "wrong constant", "one of its constants is not right."
    STATEMENT_ORDER = (
        "steps in the wrong order",
        "it runs too early or too late among the lines around it.",
    )
    ITERATION_ORDER = "wrong direction", "it goes through the items in the wrong order."
    CONTROL_FLOW = "wrong control flow", "it stops, repeats or skips in another way than you need."
    TRUNCATION = "decimals lost", "it makes whole or rounded numbers where decimals are needed."
    EXTRA_OPERATION = "operation too many", "it does something that the task does not ask for."
    INITIAL_VALUE = "wrong starting value", "the value that it starts from is not right."
    MISSING_BREAK = (
        "loop not ended",
        "the loop goes on after this condition has held. A statement is missing.",
    )
    MISSING_STATEMENT = "statement missing", "a step is missing before it."
    MISSING_CALL = "call missing", "it uses a function without calling it."
    MISSING_UPDATE = (
        "value not carried on",
        "a statement is missing near it. The next round needs a value that the loop never stores.",
    )
    MISSING_LIST_OPERATION = (
        "statement missing",
        "a statement is missing near it. The loop has to change one of its lists.",
    )
    MISSING_ARGUMENT = "argument missing", "a call in it lacks an argument."
    MISSING_NEGATION = DiagnosisCode.WRONG_SIGN, "something in it has the wrong sign."
    MISSING_OPERATION = "operation missing", "an operation is missing from it."
    MISSING_TERM = "factor or term missing", "a factor or a term is missing from it."
    VALUE = "wrong value", "a part of it stands for another value than the one you need."
    # Replaces NAME if the failing cases are too few to establish the kind of fault.
    UNHANDLED_CALL = "wrong name", "it does not do what this call needs."
    # Reported at two lines: an assignment, and the use of its variable that an edit removes.
    BYPASSED_VARIABLE = (
        "wrong value",
        "`{}` is worked out wrongly, or does not belong where it is used.",
    )
    # Detected from what the answer does on a failing case.
    MISSING_RETURN = (
        DiagnosisCode.NOTHING_RETURNED,
        "the function gets past this statement and ends. A `return` is missing for that case.",
    )
    MISSING_CASE = "case missing", "the case of {} is missing. Nothing before it handles that."
    MISSING_BASE_CASE = (
        DiagnosisCode.INFINITE_RECURSION,
        "it makes this call whatever the arguments are. A base case is missing.",
    )
    INFINITE_RECURSION = (
        DiagnosisCode.INFINITE_RECURSION,
        "this call passes on the same arguments, so it comes no closer to a base case.",
    )
    UNREACHED_BASE_CASE = (
        DiagnosisCode.INFINITE_RECURSION,
        "the arguments of the recursive call never reach the base case that is tested for.",
    )
    UNBOUND_VARIABLE = (
        "variable without a value",
        "no line that sets `{}` has run by then. A starting value or a case may be missing.",
    )
    SHADOWED_FUNCTION = (
        "variable without a value",
        "your function also assigns to `{}`. That makes it a local variable, which hides the "
        "function of the same name.",
    )
    NOT_CALLABLE = (
        "wrong brackets",
        "round brackets call a function, and `{}` is not one.",
    )
    NOT_SUBSCRIPTABLE = (
        "wrong brackets",
        "square brackets take an item, and `{}` has no items.",
    )
    WRONG_TYPE = "wrong type", "one of its operations does not work on {}."
    FLOAT_DIVISION = "wrong type", "its `/` makes the float that is used where an int is needed."
    INDEX_OUT_OF_RANGE = "index out of range", "an index is out of range for `{}`."
    EXHAUSTED_CONTAINER = "index out of range", "this loop goes on after it has emptied `{}`."
    MUTABLE_DEFAULT = (
        "changed in place",
        "the default value of `{}` is made only once, so it keeps what earlier calls added to it.",
    )
    RETURNED_DEFAULT = (
        "wrong special case",
        "this call returns the default value of `{}` as it is, which is not the expected result.",
    )
    RETURNED_TYPE = "wrong type returned", "it gives {}, which the task never asks for."
    WRONG_SPECIAL_CASE = (
        "wrong special case",
        "this special case gives the wrong result, or should not apply to this call.",
    )
    TRUNCATING_ZIP = "zip stops early", "`zip` stops at the end of the shorter of its arguments."
    EARLY_LOOP_END = (
        "statement missing",
        "items are left over when the loop ends. A step is missing after it, or it ends too soon.",
    )
    EXCESSIVE_MEMORY = DiagnosisCode.LIMIT_EXCEEDED, "it makes a very large value."
    RAISING_LINE = "raising line", "the error is raised here."
    UNDEFINED_NAME = "raising line", "the undefined name is used here."
    MISSPELT_NAME = "raising line", "that name is close to `{}`, which your code does define."
    UNDEFINED_VARIABLE = (
        "raising line",
        "no line of the function gives that name a value, and its `def` line has only {}.",
    )
    # Detected by a patch from a classmate's answer.
    WRONG_TEST = "wrong condition", "its condition is not the one that you need."
    WRONG_ITERABLE = "wrong loop range", "this loop does not go through the items that you need."
    WRONG_RETURN_VALUE = "wrong value", "what it returns is not right."
    WRONG_STATEMENT = "wrong statement", "it does not do what is needed at that point."
    UNHANDLED_CASE = "case missing", "a case is missing. It has to be handled before this line."
    MISSING_AFTER = "statement missing", "a step or a case is missing after it."

    def __init__(self, title: str, message_template: str) -> None:
        self.title, self.message_template = title, message_template
        self.rank = len(type(self).__members__)


def describe_locations(locations: Sequence[FaultLocation]) -> Cause:
    """Return the cause that points at `locations`, of which any one may be the faulty line."""
    first = locations[0]
    category = FaultCategory[first.category]
    explanation = category.message_template.format(first.name)
    position = f"line {first.line_number}"
    if first.filename:
        position += f" of {first.filename}"
    elif first.helper_name:
        position += f" of the cell that defines `{first.helper_name}`"
    for other in locations[1:2]:
        other_explanation = FaultCategory[other.category].message_template.format(other.name)
        if other_explanation == explanation:
            position += f" (or else line {other.line_number})"
        else:
            explanation += f" Or else look at line {other.line_number}: {other_explanation}"
    caveat = " That may not be the only slip." if first.is_partial else ""
    return Cause(category.title, f"Look at {position}: {explanation}{caveat}")


def format_excerpt(locations: Sequence[FaultLocation]) -> str:
    """Return the source lines of `locations`, each after its line number."""
    width = max((len(str(location.line_number)) for location in locations), default=0)
    return "\n".join(
        f"  {location.line_number:>{width}} | {location.text}"
        for location in sorted(locations, key=lambda location: location.line_number)
    )
