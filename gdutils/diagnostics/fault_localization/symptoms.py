"""Locate a fault from what an answer does on a failing case, without any edit.

A symptom is an exception, a missing `return`, a recursion without end, or an input for which there
is no case. Where the fault may also be in the statement that computed an operand, both lines count.
"""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from gdutils.analysis.source import collect_names
from gdutils.checking.models import CallResult, FaultLocation
from gdutils.checking.serialization import get_dict_items
from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization.collection_edits import iter_resized_containers
from gdutils.diagnostics.fault_localization.execution_profile import (
    CaseTrace,
    ValueSummary,
    summarize_value,
)
from gdutils.diagnostics.fault_localization.program import Program
from gdutils.diagnostics.fault_localization.scope import Scope, find_enclosing_loops
from gdutils.diagnostics.fault_localization.syntax_trees import (
    NodeSite,
    collect_stored_names,
    get_callee_name,
)
from gdutils.diagnostics.fault_localization.trials import TrialRunner

_TYPE_DESCRIPTIONS = {
    **dict.fromkeys(("int", "float"), "a number"),
    **{name: f"a {name}" for name in ("list", "tuple", "set", "dict", "tensor")},
    "function": "a function or a type",
    **{"str": "text", "none": "None", "bool": "True or False", "array": "an array"},
    **{"frame": "a DataFrame", "series": "a Series"},
}
_EMPTY_INPUT_ERRORS = {"IndexError", "ZeroDivisionError", "ValueError", "UnboundLocalError"}
_MIN_RECURSION_DEPTH = 3
_MIN_NAME_SIMILARITY = 0.8
_INTEGER_REQUIRED_PATTERN = "indices must be integers|interpreted as an integer"


@dataclass(frozen=True)
class Symptom:
    """Hold one location, or two alternatives."""

    locations: tuple[FaultLocation, ...]
    is_certain: bool = True  # If not, a repair that needs several edits takes precedence.


class FailingRun:
    """Find the symptoms of one failing case in its trace."""

    def __init__(
        self,
        program: Program,
        scopes: Sequence[Scope],
        runner: TrialRunner,
        case_index: int,
        call_result: CallResult,
    ) -> None:
        self.program, self.runner = program, runner
        self.suite = suite = runner.suite
        self.case_index, self.call_result = case_index, call_result
        self.trace: CaseTrace = scopes[0].profile.traces[case_index]
        self._sites = {id(site.node): site for scope in scopes for site in scope.all_sites}
        self._scopes = {id(site.node): scope for scope in scopes for site in scope.all_sites}
        self._answer_scope = next(
            (scope for scope in scopes if getattr(scope.root.node, "name", "") == program.name),
            None,
        )
        self._function_names = {getattr(scope.root.node, "name", "") for scope in scopes} - {""}
        self._is_plain_call = suite.type_name == "function" and not suite.call
        # The statements and expressions that were running at the end, the innermost last.
        self.stack = self._get_sites(self.trace.unfinished_ids)

    def make_symptom(
        self,
        category: FaultCategory,
        sites: Iterable[NodeSite | None],
        name: str = "",
        is_certain: bool = True,
    ) -> Iterator[Symptom]:
        """Yield the symptom at those of `sites` that the student wrote, unless there is none."""
        locations: dict[int, FaultLocation] = {}
        fragments = []
        for site in filter(None, sites):
            fragment = self.program.fragments[self._get_scope(site).fragment_index]
            fragments.append(fragment)
            is_same_cell = fragment.cell_source == fragments[0].cell_source
            if site.line not in fragment.provided_line_numbers and is_same_cell:
                location = fragment.make_location(category, site.line, name, self.case_index)
                locations.setdefault(site.line, location)
        if 0 < len(locations) <= 2:
            yield Symptom(tuple(locations.values()), is_certain)

    def find_symptoms(self, failing_runs: Sequence["FailingRun"]) -> Iterator[Symptom]:
        """Yield the symptoms of this run, which is one of `failing_runs`."""
        if not self.stack or not self._has_same_end():
            return
        if self.call_result.error in ("RecursionError", "MemoryError"):
            yield from self._diagnose_recursion_or_allocation()
        elif self.call_result.error:
            yield from self._diagnose_exception(failing_runs)
        elif self._is_plain_call and self._answer_scope:
            yield from self._diagnose_result()

    def find_missing_case(self, failing_indices: Sequence[int]) -> Iterator[Symptom]:
        """Yield a symptom if only an empty argument fails, and no condition tests for it."""
        is_only_failure = all(self.runner.list_empty_arguments(i) for i in failing_indices)
        has_other_cases = len(self.suite.cases) - len(failing_indices) >= 2
        name = self._find_untested_empty_parameter()
        if name and is_only_failure and has_other_cases and not self.call_result.error:
            statements = self._get_sites(self.trace.statement_ids)
            first = next((site for site in statements if not _is_docstring(site.node)), None)
            description = f"an empty `{name}`"
            yield from self.make_symptom(FaultCategory.MISSING_CASE, [first], description, False)

    def has_unexpected_type(self) -> bool:
        """Return whether no case expects a result of the type that this run returned."""
        expected_types = {_classify_result(case.expected) for case in self.suite.cases}
        return (
            not self.suite.rule and _classify_result(self.call_result.value) not in expected_types
        )

    def _has_same_end(self) -> bool:
        """Return whether the trace, which has a lower limit, shows how the run ended."""
        is_recursion = self.call_result.error == "RecursionError"
        return is_recursion or self.trace.call_result.error == self.call_result.error

    def _get_sites(self, node_ids: Iterable[int]) -> list[NodeSite]:
        return [self._sites[node_id] for node_id in node_ids if node_id in self._sites]

    def _get_scope(self, site: NodeSite) -> Scope:
        return self._scopes[id(site.node)]

    def _get_value(self, node: Any) -> ValueSummary:
        return self.trace.last_values.get(id(node), ValueSummary(""))

    def _diagnose_recursion_or_allocation(self) -> Iterator[Symptom]:
        calls = Counter(id(site.node) for site in self.stack if isinstance(site.node, ast.Call))
        deep_ids = [
            node_id for node_id, count in calls.most_common() if count >= _MIN_RECURSION_DEPTH
        ]
        if not deep_ids:
            if self.call_result.error == "MemoryError" and not find_enclosing_loops(self.stack[-1]):
                yield from self.make_symptom(FaultCategory.EXCESSIVE_MEMORY, self.stack[-1:])
            return
        for site in self._get_sites(deep_ids):
            function = self._get_scope(site).root.node
            if get_callee_name(site.node) == getattr(function, "name", None):
                yield from self._diagnose_recursive_call(site, function)
                return

    def _diagnose_recursive_call(self, call: NodeSite, function: Any) -> Iterator[Symptom]:
        scope = self._get_scope(call)
        tests = [
            site
            for site in scope.all_sites
            if site.field == "test" and id(site.node) in self.trace.visit_counts
        ]
        parameters = [argument.arg for argument in function.args.args]
        changed_names = collect_stored_names(function) | {
            getattr(node.value, "id", "")
            for node in ast.walk(function)
            if isinstance(node, ast.Attribute)
            or (isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load))
        }
        arguments = [getattr(argument, "id", "") for argument in call.node.args]
        is_conditional = tests or any(
            isinstance(site.node, ast.BoolOp | ast.For | ast.Try | ast.comprehension | ast.Match)
            for site in scope.all_sites
        )
        if arguments == parameters and changed_names.isdisjoint(parameters):
            yield from self.make_symptom(FaultCategory.INFINITE_RECURSION, [call])
        elif not is_conditional:
            yield from self.make_symptom(FaultCategory.MISSING_BASE_CASE, [call])
        elif tests:
            category = FaultCategory.UNREACHED_BASE_CASE
            yield from self.make_symptom(category, [tests[0], call], is_certain=False)

    def _diagnose_exception(self, failing_runs: Sequence["FailingRun"]) -> Iterator[Symptom]:
        site, error = self.stack[-1], self.call_result.error
        if isinstance(site.node, ast.Raise | ast.Assert):
            return
        empty_name = self._find_untested_empty_parameter()
        similar_runs = [run for run in failing_runs if run.stack and run.call_result.error == error]
        needs_empty_input = all(
            self.runner.list_empty_arguments(run.case_index) for run in similar_runs
        )
        # A loop over an empty argument should not have run at all.
        is_in_loop_body = bool(find_enclosing_loops(site.statement_site))
        is_case_missing = empty_name and needs_empty_input and not is_in_loop_body
        if error in _EMPTY_INPUT_ERRORS and is_case_missing:
            description = f"an empty `{empty_name}`"
            yield from self.make_symptom(FaultCategory.MISSING_CASE, [site], description)
        elif error in ("NameError", "UnboundLocalError"):
            # A name's first use is the nearest to where its definition would belong.
            is_first_use = all(run.stack[-1].line >= site.line for run in similar_runs)
            if is_first_use and isinstance(site.node, ast.Name | ast.AugAssign):
                category, name = self._classify_name_error(site)
                yield from self.make_symptom(category, [site], name)
        elif error == "IndexError" and isinstance(site.node, ast.Subscript):
            yield from self._diagnose_index(site)
        elif error in ("TypeError", "AttributeError"):
            yield from self._diagnose_type_error(site)
        elif self._depends_only_on_inputs(site):
            yield from self.make_symptom(FaultCategory.RAISING_LINE, [site], is_certain=False)

    def _classify_name_error(self, site: NodeSite) -> tuple[FaultCategory, str]:
        """Return the category for the name without a value at `site`, and its template's text."""
        name, scope = ast.unparse(getattr(site.node, "target", site.node)), self._get_scope(site)
        if self.call_result.error == "UnboundLocalError":
            outer_value = self.program.namespace.get(name, getattr(builtins, name, None))
            if site.field == "func" and callable(outer_value):
                return FaultCategory.SHADOWED_FUNCTION, name
            return FaultCategory.UNBOUND_VARIABLE, name
        if name in scope.binding_lines or name.capitalize() in ("True", "False", "None"):
            return FaultCategory.UNDEFINED_NAME, name
        candidates = self._function_names if site.field == "func" else scope.binding_lines
        if matches := get_close_matches(name, list(candidates), 1, _MIN_NAME_SIMILARITY):
            return FaultCategory.MISSPELT_NAME, matches[0]
        function = scope.root.node
        # A callee or the owner of an attribute may only lack its import.
        is_variable = site.field != "func" and not isinstance(site.parent_node, ast.Attribute)
        if is_variable and isinstance(function, ast.FunctionDef) and function.args.args:
            return FaultCategory.UNDEFINED_VARIABLE, f"`{ast.unparse(function.args)}`"
        return FaultCategory.UNDEFINED_NAME, name

    def _diagnose_index(self, site: NodeSite) -> Iterator[Symptom]:
        container, index_names = site.node.value, collect_names(site.node.slice)
        name = ast.unparse(container)
        shrinking_loops = [
            loop
            for loop in find_enclosing_loops(site)
            for statement, resized in iter_resized_containers(loop.node)
            if ast.unparse(resized) == name and id(statement) in self.trace.visit_counts
        ]
        if shrinking_loops and self._get_value(container).length == 0:
            loop = shrinking_loops[0]
            if name not in collect_stored_names(loop.node):
                yield from self.make_symptom(FaultCategory.EXHAUSTED_CONTAINER, [loop], name, False)
                return
        loops = [
            loop
            for loop in find_enclosing_loops(site)
            if index_names & collect_stored_names(getattr(loop.node, "target", loop.node))
        ]
        other_sites = [*loops[:1], *self._find_origins([container])]
        if not loops:
            other_sites += self._find_origins(ast.walk(site.node.slice))
        is_recursive = sum(isinstance(outer.node, ast.stmt) for outer in self.stack) > 1
        if not is_recursive and self._get_value(container).length is not None:
            category = FaultCategory.INDEX_OUT_OF_RANGE
            yield from self.make_symptom(category, [site, *other_sites], name, is_certain=False)

    def _diagnose_type_error(self, site: NodeSite) -> Iterator[Symptom]:
        node, message = site.node, self.trace.call_result.message
        operands = _list_operands(node)
        operand_types = [self._get_value(operand).type_name for operand in operands]
        # A number is rarely the operand of the wrong type, unless it is the only one.
        suspects = [
            operand
            for operand, type_name in zip(operands, operand_types, strict=True)
            if type_name not in ("int", "float") or len(operands) == 1
        ]
        if re.search(_INTEGER_REQUIRED_PATTERN, message):
            suspects = operands[1:] if isinstance(node, ast.Subscript) else operands
            if division := self._find_division(suspects):
                yield from self.make_symptom(FaultCategory.FLOAT_DIVISION, [division])
                return
        if isinstance(node, ast.Call) and "not callable" in message and _is_leaf(node.func, self):
            sites = [site, *self._find_bindings([node.func])]
            yield from self.make_symptom(FaultCategory.NOT_CALLABLE, sites, ast.unparse(node.func))
        elif isinstance(node, ast.Subscript) and "not subscriptable" in message:
            sites, name = [site, *self._find_bindings([node.value])], ast.unparse(node.value)
            yield from self.make_symptom(FaultCategory.NOT_SUBSCRIPTABLE, sites, name)
        elif isinstance(node, ast.Call) and get_callee_name(node) not in ("range", "len"):
            has_wrong_arity = f"{get_callee_name(node)}() " in message and "argument" in message
            if has_wrong_arity or self._depends_only_on_inputs(site):
                yield from self.make_symptom(
                    FaultCategory.RAISING_LINE, [site], "", has_wrong_arity
                )
        elif operands and all(name in _TYPE_DESCRIPTIONS for name in operand_types):
            description = " and ".join(_TYPE_DESCRIPTIONS[name] for name in operand_types)
            origins = self._find_origins(suspects)
            if not origins and isinstance(node, ast.BinOp | ast.Compare):
                origins = self._find_origins(operands)  # Such as a total that starts at 0.
            sites = [site, *(origins or self._find_bindings(suspects))]
            yield from self.make_symptom(FaultCategory.WRONG_TYPE, sites, description)
        elif isinstance(node, ast.Attribute):
            sites = [site, *self._find_bindings(operands)]
            yield from self.make_symptom(FaultCategory.RAISING_LINE, sites, is_certain=False)

    def _diagnose_result(self) -> Iterator[Symptom]:
        site, value = self.stack[-1].statement_site, self.call_result.value
        expected_values = [case.expected for case in self.suite.cases]
        if value is None and expected_values[self.case_index] is not None:
            if isinstance(getattr(site.node, "value", None), ast.Call):
                # A helper, or a recursive call, may be what returned None.
                last_site = self._get_sites(self.trace.statement_ids[-1:])
                is_returned = isinstance(site.node, ast.Return) and last_site
                site = last_site[0] if is_returned else site
            if not isinstance(site.node, ast.Return):
                yield from self.make_symptom(FaultCategory.MISSING_RETURN, [self._find_end(site)])
                return
        yield from self._diagnose_mutable_default()
        returned = getattr(site.node, "value", None)
        if self.has_unexpected_type() and isinstance(site.node, ast.Return):
            returned = returned or ast.Constant(None)
            type_name = "none" if value is None else self._get_value(returned).type_name
            description = _TYPE_DESCRIPTIONS.get(type_name)
            if description and isinstance(returned, ast.Constant | ast.Name):
                is_input = getattr(returned, "id", "") in self._get_scope(site).parameters
                origins = [] if is_input else self._find_origins([returned])
                is_certain = isinstance(returned, ast.Constant)
                category = FaultCategory.RETURNED_TYPE
                yield from self.make_symptom(category, [site, *origins], description, is_certain)
        yield from self._diagnose_special_case(site)
        yield from self._diagnose_missing_items(site)

    def _diagnose_mutable_default(self) -> Iterator[Symptom]:
        """Detect a result with too many items, from a function that appends to a default list."""
        value, expected = self.call_result.value, self.suite.cases[self.case_index].expected
        if not (self._answer_scope and isinstance(value, list) and isinstance(expected, list)):
            return
        function = self._answer_scope.root.node
        names = {ast.unparse(node) for _, node in iter_resized_containers(function)}
        for name in sorted(names - collect_stored_names(function)):
            default = self._find_default(name)
            if default and isinstance(default.node, ast.List) and len(value) > len(expected):
                yield from self.make_symptom(FaultCategory.MUTABLE_DEFAULT, [default], name)

    def _diagnose_special_case(self, return_site: NodeSite) -> Iterator[Symptom]:
        """Detect a wrong result from a first `if` whose body only returns. Nothing else has run."""
        statements = self._get_sites(self.trace.statement_ids[:8])
        match [site for site in statements if not _is_trivial(site.node)]:
            case [guard, last] if last is return_site and isinstance(last.node, ast.Return):
                is_guard = isinstance(guard.node, ast.If) and last.parent is guard
                if not is_guard or last.field != "body" or self._find_origins(ast.walk(last.node)):
                    return
                name = getattr(last.node.value, "id", "")
                if default := self._find_default(name):
                    category = FaultCategory.RETURNED_DEFAULT
                    yield from self.make_symptom(category, [default, last], name, False)
                elif not any(map(self._find_default, collect_names(last.node))):
                    category = FaultCategory.WRONG_SPECIAL_CASE
                    yield from self.make_symptom(category, [last, guard], is_certain=False)

    def _diagnose_missing_items(self, return_site: NodeSite) -> Iterator[Symptom]:
        """Detect a list that lacks its end, after a loop over two collections at once."""
        value, expected = self.call_result.value, self.suite.cases[self.case_index].expected
        if not (isinstance(value, list) and isinstance(expected, list)):
            return
        if len(value) >= len(expected) or any(item not in expected for item in value):
            return
        scope = self._get_scope(return_site)
        for site in scope.all_sites:
            arguments = site.node.args if get_callee_name(site.node) == "zip" else []
            lengths = {self._get_value(argument).length for argument in arguments}
            are_inputs = all(getattr(node, "id", "") in scope.parameters for node in arguments)
            if are_inputs and len(lengths - {None}) > 1:
                yield from self.make_symptom(FaultCategory.TRUNCATING_ZIP, [site], "", False)
        match return_site.block[: (return_site.index or 0) + 1]:
            case [*_, ast.While(ast.BoolOp(ast.And())), ast.Return(ast.Name())]:
                if value == expected[: len(value)]:
                    category = FaultCategory.EARLY_LOOP_END
                    yield from self.make_symptom(category, [return_site], is_certain=False)

    def _find_end(self, last_site: NodeSite) -> NodeSite:
        """Return the last statement of the function, within the branch that was taken."""
        root = self._get_scope(last_site).root
        functions = (site for site in last_site.iter_ancestors() if hasattr(site.node, "args"))
        block = next(functions, root).node.body
        while True:
            last = next((node for node in reversed(block) if not _is_filler(node)), block[-1])
            branches = (last.body, last.orelse) if isinstance(last, ast.If) else ()
            taken = [body for body in branches if body and id(body[0]) in self.trace.visit_counts]
            if len(taken) != 1:
                return self._sites[id(last)]
            block = taken[0]

    def _find_origins(self, operands: Iterable[ast.AST]) -> list[NodeSite]:
        """Return the statements that last assigned, or returned, the values of `operands`."""
        origins = []
        statements = self._get_sites(dict.fromkeys(reversed(self.trace.statement_ids)))
        for operand in operands:
            if isinstance(operand, ast.Name):
                origins += [
                    site
                    for site in statements
                    if isinstance(site.node, ast.Assign | ast.AugAssign | ast.AnnAssign)
                    and operand.id in collect_stored_names(site.node)
                    and self._is_same_variable(operand, site)
                ][:1]
            elif get_callee_name(operand) in self._function_names:
                origins += statements[:1]
        # What a function argument returns is given, and not a fault of the line that calls it.
        return [
            site
            for site in origins
            if get_callee_name(getattr(site.node, "value", site.node))
            not in self._get_scope(site).parameters
        ]

    def _is_same_variable(self, operand: ast.Name, assignment: NodeSite) -> bool:
        """Return False if `operand` is local, and `assignment` is in another function."""
        scope = self._scopes.get(id(operand))
        if scope is None or isinstance(scope.root.node, ast.Module):
            return True
        return operand.id not in scope.binding_lines or scope is self._get_scope(assignment)

    def _find_bindings(self, operands: Iterable[ast.AST]) -> list[NodeSite]:
        """Return the origin of each of `operands`, or the loop, call or default that set it."""
        bindings = []
        statements = [site for site in self.stack if isinstance(site.node, ast.stmt)]
        for operand in operands:
            name, site = getattr(operand, "id", ""), self.stack[-1]
            candidates: list[NodeSite | None] = [
                loop
                for loop in find_enclosing_loops(site)
                if isinstance(loop.node, ast.For) and name in collect_stored_names(loop.node.target)
            ]
            candidates += self._find_origins([operand])
            if name in self._get_scope(site).parameters:
                candidates += statements[-2:-1] or [self._find_default(name)]
            bindings += list(filter(None, candidates))[:1]
        return bindings

    def _find_default(self, name: str) -> NodeSite | None:
        """Return the default value of the answer's parameter `name`, unless the case passes one."""
        function = self._answer_scope.root.node if self._answer_scope else None
        if not (self._is_plain_call and isinstance(function, ast.FunctionDef)):
            return None
        omitted = function.args.args[len(self.suite.cases[self.case_index].args) :]
        pairs = zip(reversed(omitted), reversed(function.args.defaults), strict=False)
        return next((self._sites[id(value)] for arg, value in pairs if arg.arg == name), None)

    def _find_division(self, operands: Iterable[ast.AST], max_depth: int = 3) -> NodeSite | None:
        """Return the `/` whose float reaches `operands` through at most `max_depth` assignments."""
        for node in operands:
            if not isinstance(node, ast.Slice) and self._get_value(node).type_name != "float":
                continue
            sources: list[ast.AST] = []
            if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
                return self._sites.get(id(node))
            if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Slice):
                sources = list(ast.iter_child_nodes(node))
            elif isinstance(node, ast.Name) and max_depth:
                for origin in self._find_origins([node]):
                    if isinstance(getattr(origin.node, "op", None), ast.Div):
                        return origin
                    sources.append(origin.node.value)
            if division := self._find_division(sources, max_depth - isinstance(node, ast.Name)):
                return division
        return None

    def _depends_only_on_inputs(self, site: NodeSite) -> bool:
        """Return whether no earlier statement has computed a value that `site` uses."""
        scope, names = self._get_scope(site), collect_names(site.node)
        is_outermost = sum(isinstance(outer.node, ast.stmt) for outer in self.stack) == 1
        computed_names = {"self"}
        for statement in self._get_sites(set(self.trace.statement_ids[:-1])):
            computed_names |= collect_stored_names(statement.node)
            if isinstance(statement.node, ast.Expr):  # A call may have changed an argument.
                computed_names |= collect_names(statement.node) & set(scope.parameters)
        return is_outermost and names.isdisjoint(computed_names)

    def _find_untested_empty_parameter(self) -> str:
        """Return a parameter that is empty, if no `if` statement that has run tests its length."""
        if not (self._is_plain_call and self._answer_scope and self.stack):
            return ""
        scope = self._answer_scope
        running_ids = {id(outer.node) for outer in self.stack[-1].iter_ancestors()}
        tests = [
            site.node
            for site in scope.all_sites
            if site.field == "test"
            and (not isinstance(site.parent_node, ast.While) or id(site.parent_node) in running_ids)
            and id(site.node) in self.trace.visit_counts
        ]
        parameters = [argument.arg for argument in scope.root.node.args.args]
        empty_positions = self.runner.list_empty_arguments(self.case_index)
        for name in (parameters[i] for i in empty_positions if i < len(parameters)):
            aliases = {name} | {
                alias
                for site in scope.all_sites
                if isinstance(site.node, ast.Assign) and name in collect_names(site.node.value)
                for alias in collect_stored_names(site.node)
            }
            if not any(aliases & collect_names(test) for test in tests):
                return name
        return ""


def _list_operands(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
            return [left, right]
        case ast.Subscript(value, index):
            return [value, index]
        case ast.Attribute(value) | ast.For(iter=value) | ast.UnaryOp(operand=value):
            return [value]
        case ast.Call(args=arguments):
            return arguments
    return []


def _is_leaf(callee: ast.expr, run: FailingRun) -> bool:
    """Return whether the error is about `callee` itself, and not about a call inside it."""
    return run.trace.last_values.get(id(callee), ValueSummary("")).type_name != "function"


def _classify_result(value: Any) -> str:
    if isinstance(value, dict):
        return "dict" if get_dict_items(value) is not None else "other"
    type_name = summarize_value(value).type_name
    return "number" if type_name in ("int", "float") else type_name


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_trivial(node: ast.AST) -> bool:
    """Return whether the statement `node` does nothing, or only names a length or a constant."""
    match node:
        case ast.Assign(_, ast.Constant() | ast.List([]) | ast.Call(ast.Name("len"), [ast.Name()])):
            return True
    return _is_filler(node)


def _is_filler(node: ast.AST) -> bool:
    return isinstance(node, ast.Pass) or _is_docstring(node)
