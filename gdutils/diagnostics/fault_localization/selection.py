"""Turn the edits that repair an answer into the one or two lines that are reported."""

import ast
from collections.abc import Collection, Sequence

from gdutils.checking.models import FaultLocation
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.edits import Edit
from gdutils.diagnostics.fault_localization.program import Program

# These explain nothing that a repair of the same line would not explain better.
_WEAK_SYMPTOMS = {
    category.name
    for category in (
        FaultCategory.INFINITE_LOOP,
        FaultCategory.UNCHANGED_CONDITION,
        FaultCategory.RAISING_LINE,
        FaultCategory.INDEX_OUT_OF_RANGE,
        FaultCategory.UNREACHED_BASE_CASE,
        FaultCategory.MISSING_RETURN,
        FaultCategory.UNBOUND_VARIABLE,
        FaultCategory.WRONG_TYPE,
        FaultCategory.FLOAT_DIVISION,
        FaultCategory.EXHAUSTED_CONTAINER,
        FaultCategory.RETURNED_DEFAULT,
        FaultCategory.RETURNED_TYPE,
        FaultCategory.WRONG_SPECIAL_CASE,
    )
}
# An edit of a number, of a comparison or of a range can often make up for another of these.
_BOUNDARY_CATEGORIES = {
    FaultCategory.COMPARISON,
    FaultCategory.RANGE_BOUND,
    FaultCategory.OFF_BY_ONE,
    FaultCategory.CONSTANT,
    FaultCategory.INITIAL_VALUE,
    FaultCategory.HARD_CODED_SIZE,
}


def list_rival_categories(category: FaultCategory) -> Collection[FaultCategory]:
    """Return the categories whose repairs are about as likely as a repair of `category`."""
    return _BOUNDARY_CATEGORIES if category in _BOUNDARY_CATEGORIES else (category,)


def select_locations(
    program: Program,
    repairs: Sequence[Edit],
    symptom_locations: Sequence[FaultLocation] = (),
    is_partial: bool = False,
) -> list[FaultLocation]:
    """Return the one or two locations that `repairs` indicate, or none if there are more."""
    repairs_by_location = {
        program.fragments[edit.fragment_index].make_location(edit.category, edit.line): edit
        for edit in repairs
    }
    repaired_lines = {
        (location.helper_name, location.line_number) for location in repairs_by_location
    }
    for location in symptom_locations:
        is_repaired = (location.helper_name, location.line_number) in repaired_lines
        if is_repaired and location.category not in _WEAK_SYMPTOMS:
            return [location]
    if not repairs:
        return []
    # A repair elsewhere could only keep a value of the wrong type from being returned.
    returning_lines = {
        location.line_number
        for location in symptom_locations
        if location.category == FaultCategory.RETURNED_TYPE.name
    }
    repairs_by_location = {
        location: edit
        for location, edit in repairs_by_location.items()
        if edit.line in returning_lines and edit.category is not FaultCategory.CONTROL_FLOW
    } or repairs_by_location
    best_location, best = next(iter(repairs_by_location.items()))
    rival_categories = list_rival_categories(best.category)
    alternatives: dict[int, FaultLocation] = {}
    for location, edit in repairs_by_location.items():
        if edit.category in rival_categories and location.helper_name == best_location.helper_name:
            alternatives.setdefault(edit.line, location)
    replacing_categories = [FaultCategory.NAME, FaultCategory.VALUE]
    if is_partial:  # A deletion shows that a term is superfluous only if it is a complete repair.
        replacing_categories.append(FaultCategory.EXTRA_OPERATION)
    if len(alternatives) == 1 and best.category in replacing_categories:
        fragment = program.fragments[best.fragment_index]
        dead_assignments = [
            (line, name)
            for line, name in find_bypassed_assignments(program, best)
            if line not in fragment.provided_line_numbers
        ]
        for location in symptom_locations:
            if location.line_number in dict(dead_assignments):
                return [location]
        if dead_assignments:
            category, name = FaultCategory.BYPASSED_VARIABLE, dead_assignments[0][1]
            lines = [*(line for line, _ in dead_assignments), best.line]
            alternatives = {line: fragment.make_location(category, line, name) for line in lines}
    return list(alternatives.values()) if len(alternatives) <= 2 else []


def find_bypassed_assignments(program: Program, edit: Edit) -> list[tuple[int, str]]:
    """Return the line and variable of each assignment that `edit` turns into dead code.

    The fault may be in that assignment. After `run = x + h`, changing `rise / run` to `rise / h`
    repairs the answer at the wrong line.
    """
    original_tree = program.fragments[edit.fragment_index].tree
    edited_tree = edit.program.fragments[edit.fragment_index].tree
    statements = (node for node in ast.walk(original_tree) if isinstance(node, ast.stmt))
    assignments = [(node, name) for node in statements if (name := _get_assigned_name(node))]
    live_loads = _list_loads(edited_tree)
    candidate_names = {node.id for node in _list_loads(original_tree) if node.lineno == edit.line}
    dead_lines: list[tuple[int, str]] = []
    while candidate_names:
        live_names = {node.id for node in live_loads}
        unused_names = candidate_names - live_names - {name for _, name in dead_lines}
        dead_assignments = [(node, name) for node, name in assignments if name in unused_names]
        dead_lines += [(node.lineno, name) for node, name in dead_assignments]
        # A variable that only dead assignments read is dead too.
        dead_loads = [name_node for node, _ in dead_assignments for name_node in _list_loads(node)]
        live_loads = [node for node in live_loads if node not in dead_loads]
        candidate_names = {node.id for node in dead_loads}
    return [(line, name) for line, name in dead_lines if line != edit.line]


def _get_assigned_name(node: ast.AST) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)):
            return name
    return None


def _list_loads(tree: ast.AST) -> list[ast.Name]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return [name for name in names if isinstance(name.ctx, ast.Load)]
