"""Select the statements of a notebook that compute an expression from given input variables.

This is a program slice. It has the cell that assigns the result, and each earlier statement whose
current result cannot be reused, because it depends on an input or has been overwritten since.
"""

import ast
import builtins
import re
from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

from gdutils.analysis.names import analyse_names, hash_source, parse_cell
from gdutils.analysis.source import is_placeholder

_DEFINITION_TYPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOP_TYPES = (ast.For, ast.AsyncFor)
_COMPREHENSION_TYPES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# A call statement only displays or saves something if a name in its callee matches.
_OUTPUT_NAME = re.compile(
    r"check|hint|progress|gdutils|display|plt|pyplot|sns|show|\w*plot\w*|ax(es|s|\d*)|fig"
    r"|hist|head|tail|info|describe|save\w*|dump|tofile|to_(csv|excel|json|parquet|pickle)"
)
_MUTATING_METHOD = re.compile(
    r"append\w*|extend\w*|insert|pop\w*|remove|clear|sort|reverse|add|discard|\w*update|setdefault"
    r"|fill|put|resize|(partial_)?fit\w*|[a-z]\w*_"
)
_CHECK_CALL = re.compile(r"""(?m)^(?:\w+\.)?check\(\s*["'](\w+)["'],\s*(.*)""")
_TIME_MAGIC = re.compile(r"(?m)^([ \t]*)%time[ \t]+")


@dataclass(frozen=True)
class CellStatement:
    """One top-level statement, without its plots and other output. Do not mutate `tree`."""

    tree: ast.stmt  # Its line numbers are those of `cell_source`.
    cell_source: str
    reads: frozenset[str]  # The names whose earlier value it may use.
    assigns: frozenset[str]  # The names that it always binds.
    writes: frozenset[str]  # The names that it may bind, or whose value it visibly changes.
    passes: frozenset[str]  # The names that it hands to a call that may change their value.
    is_in_answer_cell: bool = False


@dataclass(frozen=True)
class ProgramSlice:
    """The statements to run in order, and the variables whose existing values they read."""

    statements: tuple[CellStatement, ...]
    free_names: frozenset[str]
    answer_source: str = ""  # The last cell that writes a variable of the expression.
    is_blank: bool = False  # The variables still have the values of a given cell or another answer.


def slice_cells(
    cell_sources: Sequence[str],
    expression: str,
    exercise_name: str = "",
    given_cell_keys: Collection[str] = (),
    inputs: Collection[str] = (),
    initialised_inputs: Collection[str] = (),
) -> ProgramSlice:
    """Return the slice of the executed `cell_sources` that computes `expression` from `inputs`.

    The work on `exercise_name` starts below the last cell that is in `given_cell_keys` or checks
    another exercise. The inputs replace what cells assign to them, except for updates in that work.
    The answer cell's first assignment to each of `initialised_inputs` is example data, and is
    omitted.
    """
    inputs, outputs = frozenset(inputs), analyse_names(expression).reads
    cells = _resolve_calls(list(map(split_cell, cell_sources)))
    answer_index = _find_answer_index(cell_sources, cells, outputs)
    if answer_index is None:
        return ProgramSlice((), outputs)
    is_given = [hash_source(source) in given_cell_keys for source in cell_sources]
    other_checks = [_find_other_checks(source, exercise_name) for source in cell_sources]
    # If another exercise has checked the variable since, a stub after that is this exercise's.
    stub_indices = [i for i, cell in enumerate(cells) if any(is_placeholder(s.tree) for s in cell)]
    checked_names = other_checks[answer_index : max(stub_indices, default=0)]
    if is_given[answer_index] or any(outputs & names for names in checked_names):
        # A cell may also change a value through a second name for it, or in a function.
        next_stub_index = min((i for i in stub_indices if i > answer_index), default=len(cells))
        reader_indices = [
            i
            for i in range(answer_index + 1, len(cells))
            if (is_given[answer_index] and i < next_stub_index)
            and any(outputs & statement.reads for statement in cells[i])
        ]
        if not reader_indices:
            return ProgramSlice((), outputs, is_blank=True)
        answer_index = reader_indices[-1]
    boundaries = [i for i in range(answer_index) if is_given[i] or other_checks[i]]
    start_index = max(boundaries, default=-1) + 1
    selected = [
        replace(statement, is_in_answer_cell=True)
        for statement in _omit_initialisations(cells[answer_index], initialised_inputs)
    ]
    required_names = set(outputs)
    for statement in reversed(selected):
        required_names = required_names - statement.assigns | statement.reads
    overwritten_names = {
        name for cell in cells[answer_index:] for item in cell for name in _list_changed(item)
    }
    reused_names: set[str] = set()
    earlier = [(i, statement) for i in range(answer_index) for statement in cells[i]]
    dependent_flags = _flag_dependent([statement for _, statement in earlier], inputs)
    for (cell_index, statement), is_dependent in reversed(
        list(zip(earlier, dependent_flags, strict=True))
    ):
        changed_names = _list_changed(statement)
        relevant_names = changed_names & required_names
        if written_inputs := statement.writes & inputs:
            is_selected = cell_index >= start_index and written_inputs <= statement.reads
            is_selected = is_selected and bool(relevant_names)
        elif is_dependent or relevant_names & overwritten_names:
            is_selected = bool(relevant_names - inputs) or (
                bool(relevant_names) and cell_index >= start_index
            )
        else:
            is_selected = False
            reused_names |= relevant_names - inputs
            required_names -= relevant_names - inputs
        if is_selected:
            selected.insert(0, statement)
            required_names = required_names - statement.assigns | statement.reads
        overwritten_names |= changed_names
    free_names = frozenset(required_names | reused_names)
    return ProgramSlice(tuple(selected), free_names, cell_sources[answer_index])


def find_dependent_cells(cell_sources: Sequence[str], names: Collection[str]) -> set[int]:
    """Return the indices of the cells that read `names`, or anything computed from them."""
    dependent_names, indices = set(names), set()
    for i, source in enumerate(cell_sources):
        if analyse_names(source).reads & dependent_names:
            indices.add(i)
        for statement in split_cell(source):
            if statement.reads & dependent_names:
                dependent_names |= _list_changed(statement)
    return indices


def find_initialised_names(source: str) -> set[str]:
    """Return the names that the cell `source` assigns before it reads them."""
    read_names: set[str] = set()
    initialised_names: set[str] = set()
    for statement in split_cell(source):
        read_names |= statement.reads
        initialised_names |= statement.assigns - read_names
    return initialised_names


@lru_cache(maxsize=512)
def split_cell(source: str) -> tuple[CellStatement, ...]:
    """Return the statements of the cell `source` that may compute something."""
    tree = parse_cell(_TIME_MAGIC.sub(r"\1", source))
    statements = []
    for node in tree.body if tree else ():
        if not _is_output(node):
            node = cast(ast.stmt, _OutputRemover().visit(deepcopy(node)))
            reads, assigns = _trace_block([node])
            writes, passes = _find_changes(node)
            statements.append(CellStatement(node, source, reads, assigns, writes, passes))
    return tuple(statements)


def _list_changed(statement: CellStatement) -> frozenset[str]:
    return statement.writes | statement.passes


def _find_answer_index(
    sources: Sequence[str], cells: list[list[CellStatement]], outputs: frozenset[str]
) -> int | None:
    """Return the index of the last cell that writes one of `outputs`, even if it does not parse."""
    for i in reversed(range(len(cells))):
        if outputs & analyse_names(sources[i]).binds:
            return i
        for statement in cells[i]:
            # A plain call, as in `normalise(table)`, is made for its effect on the argument.
            is_procedure = isinstance(statement.tree, ast.Expr)
            if outputs & (_list_changed(statement) if is_procedure else statement.writes):
                return i
    return None


def _find_other_checks(source: str, exercise_name: str) -> set[str]:
    """Return the words in the answers that `source` checks for other exercises."""
    checks = _CHECK_CALL.findall(source)
    answers = (answer for name, answer in checks if name != exercise_name)
    return {word for answer in answers for word in re.findall(r"\w+", answer)}


def _omit_initialisations(
    statements: list[CellStatement], names: Collection[str]
) -> Iterator[CellStatement]:
    pending_names = set(names)
    for statement in statements:
        pending_names -= statement.reads
        if not statement.assigns & pending_names:
            yield statement
        pending_names -= statement.assigns


def _flag_dependent(statements: list[CellStatement], inputs: frozenset[str]) -> Iterator[bool]:
    """Yield whether each of `statements` depends on one of `inputs`."""
    dependent_names = set(inputs)
    for statement in statements:
        is_dependent = bool(statement.reads & dependent_names)
        if is_dependent:
            dependent_names |= _list_changed(statement)
        else:
            dependent_names -= statement.assigns - inputs
        yield is_dependent


def _resolve_calls(cells: list[tuple[CellStatement, ...]]) -> list[list[CellStatement]]:
    """Add to each statement the global names that the notebook's functions in it use."""
    bodies: dict[str, tuple[frozenset[str], frozenset[str]]] = {}
    module_names: set[str] = set()
    resolved_cells: list[list[CellStatement]] = []
    for cell in cells:
        resolved_cells.append([])
        for statement in cell:
            reads, writes = set(statement.reads), set(statement.writes)
            pending_names = [name for name in reads if name in bodies]
            for name in pending_names:
                body_reads, body_writes = bodies[name]
                pending_names += [other for other in body_reads - reads if other in bodies]
                reads |= body_reads
                writes |= body_writes
            if isinstance(statement.tree, ast.Import | ast.ImportFrom):
                module_names |= statement.assigns
            for name in statement.assigns:
                bodies.pop(name, None)
            if body := _find_deferred_names(statement.tree):
                bodies |= dict.fromkeys(statement.writes, body)
            resolved_cells[-1].append(
                replace(
                    statement,
                    reads=frozenset(reads),
                    writes=frozenset(writes - (module_names - statement.assigns)),
                    passes=statement.passes - module_names,
                )
            )
    return resolved_cells


@lru_cache(maxsize=1024)
def _find_deferred_names(node: ast.stmt) -> tuple[frozenset[str], frozenset[str]] | None:
    """Return the globals that the functions in `node` read and write, or None if it has none."""
    children = list(ast.walk(node))
    if not any(isinstance(child, (*_DEFINITION_TYPES, ast.Lambda)) for child in children):
        return None
    reads = analyse_names(ast.unparse(node)).reads
    writes = {name for child in children if isinstance(child, ast.Global) for name in child.names}
    for child in children if isinstance(node, _DEFINITION_TYPES) else ():
        writes |= _find_mutated(child) & reads
    return reads, frozenset(writes)


def _list_callee_names(call: ast.Call) -> list[str]:
    """Return the names in a callee such as `a.b(c).d`, from the last to the first."""
    names, node = [], call.func
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        names += [node.attr] if isinstance(node, ast.Attribute) else []
        node = node.func if isinstance(node, ast.Call) else node.value
    return [*names, node.id] if isinstance(node, ast.Name) else names


def _is_output(node: ast.stmt) -> bool:
    """Return whether `node` only displays, saves or tests values."""
    match node:
        case ast.Assert() | ast.Pass():
            return True
        case ast.Expr(ast.Call(ast.Name("print")) as call):
            return not any(map(_may_have_effect, ast.walk(call)))
        case ast.Expr(ast.Call() as call):
            names = _list_callee_names(call)
            is_mutation = len(names) > 1 and _MUTATING_METHOD.fullmatch(names[0])
            return not is_mutation and any(map(_OUTPUT_NAME.fullmatch, names))
        case ast.Expr(value):
            return not any(map(_may_have_effect, ast.walk(value)))
        case ast.With([ast.withitem(ast.Call(ast.Name("open"), [_, ast.Constant(str(mode)), *_]))]):
            return mode.startswith(("w", "a"))
    return False


def _may_have_effect(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(name)):
            return name == "next" or not hasattr(builtins, name)
    return isinstance(node, ast.NamedExpr) or bool(_find_mutated(node))


class _OutputRemover(ast.NodeTransformer):
    """Replace each output statement by `pass`, except in functions and classes."""

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, (*_DEFINITION_TYPES, ast.expr)):
            return node
        if isinstance(node, ast.stmt) and _is_output(node):
            return ast.copy_location(ast.Pass(), node)
        return self.generic_visit(node)


def _trace_block(nodes: Sequence[ast.stmt]) -> tuple[frozenset[str], frozenset[str]]:
    """Return the names that `nodes` may read before binding them, and those they always bind."""
    reads: set[str] = set()
    assigns: set[str] = set()
    for node in nodes:
        if isinstance(node, ast.If):
            branches = [_trace_block(node.body), _trace_block(node.orelse)]
            node_reads = _collect_reads(node.test).union(*(names for names, _ in branches))
            node_assigns = set(branches[0][1] & branches[1][1])
        elif isinstance(node, _LOOP_TYPES):
            body_reads = _trace_block(node.body)[0] | _trace_block(node.orelse)[0]
            node_reads = _collect_reads(node.iter) | (body_reads - _collect_bound(node.target))
            node_assigns = set()
        elif isinstance(node, ast.While):
            body_reads = _trace_block(node.body)[0] | _trace_block(node.orelse)[0]
            node_reads, node_assigns = _collect_reads(node.test) | body_reads, set()
        else:
            is_conditional = isinstance(node, ast.Try | ast.Match | ast.Delete)
            node_reads = _collect_reads(node)
            node_assigns = set() if is_conditional else _collect_bound(node)
        reads |= node_reads - assigns
        assigns |= node_assigns
    return frozenset(reads), frozenset(assigns)


def _collect_reads(node: ast.AST) -> set[str]:
    augmented = (child.target for child in _walk_scope(node) if isinstance(child, ast.AugAssign))
    names = {target.id for target in augmented if isinstance(target, ast.Name)}
    return names | analyse_names(ast.unparse(node)).reads


def _walk_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Yield `node` and its descendants, except those inside a function or a class."""
    pending = [node]
    while pending:
        yield (child := pending.pop())
        if not isinstance(child, (*_DEFINITION_TYPES, ast.Lambda)):
            pending += ast.iter_child_nodes(child)


def _collect_bound(node: ast.AST) -> set[str]:
    children = list(_walk_scope(node))
    local_nodes = {
        name
        for child in children
        if isinstance(child, _COMPREHENSION_TYPES)
        for generator in child.generators
        for name in ast.walk(generator.target)
    }
    names = set()
    for child in children:
        if isinstance(child, _DEFINITION_TYPES):
            names.add(child.name)
        elif isinstance(child, ast.alias):
            names.add(child.asname or child.name.partition(".")[0])
        elif isinstance(child, ast.Name) and not isinstance(child.ctx, ast.Load):
            names |= set() if child in local_nodes else {child.id}
    return names


def _get_root_names(node: ast.AST) -> set[str]:
    """Return {"a"} for an expression such as `a.b[0]`, and otherwise an empty set."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def _find_mutated(node: ast.AST) -> set[str]:
    """Return the name whose value the single `node` visibly changes, if there is one."""
    match node:
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            return _get_root_names(node)
        case ast.Call(ast.Attribute(receiver, method), _, keywords):
            is_in_place = any(keyword.arg == "inplace" for keyword in keywords)
            if is_in_place or _MUTATING_METHOD.fullmatch(method):
                return _get_root_names(receiver)
    return set()


def _find_changes(node: ast.stmt) -> tuple[frozenset[str], frozenset[str]]:
    """Return the `writes` and `passes` of the statement `node`."""
    writes, passes = _collect_bound(node), set[str]()
    children = list(_walk_scope(node))
    for child in children:
        writes |= _find_mutated(child)
        match child:
            case ast.Expr(ast.Call(ast.Attribute(receiver, method), arguments)):
                passes |= _get_root_names(receiver)
                if not _MUTATING_METHOD.fullmatch(method):  # As in `np.random.shuffle(rows)`.
                    passes.update(*map(_get_root_names, arguments[:1]))
            case ast.Expr(ast.Call(ast.Name(), arguments)):
                passes.update(*map(_get_root_names, arguments))
    for child in children:
        # Changing the items of a loop changes what it iterates over.
        if isinstance(child, _LOOP_TYPES):
            mutated_names = set[str]().union(*map(_find_mutated, _walk_scope(child)))
            if mutated_names & _collect_bound(child.target):
                writes |= _get_root_names(child.iter)
    return frozenset(writes), frozenset(passes)
