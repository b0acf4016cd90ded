"""List the names and expressions of a function that an edit could use at a given node."""

import ast
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from gdutils.analysis.source import collect_names
from gdutils.diagnostics.fault_localization.execution_profile import ExecutionProfile
from gdutils.diagnostics.fault_localization.program import Program
from gdutils.diagnostics.fault_localization.syntax_trees import (
    NodeSite,
    collect_stored_names,
    get_callee_name,
    iter_sites,
    make_load,
)

LIBRARY_NAMES = {"np", "numpy", "math", "sp", "sympy", "pd", "torch", "nn"}
BUILTIN_NAMES = {
    *("min", "max", "sum", "len", "any", "all", "abs", "sorted", "reversed", "list", "set"),
    *("range", "float", "int", "zip", "enumerate", "tuple", "str"),
}
# Type names, as in `ValueSummary`.
SEQUENCE_TYPES = {"list", "tuple", "str", "array"}
ARITHMETIC_TYPES = {"bool", "int", "float", "array", "series", "frame", "tensor", "object"}
_LIBRARY_TYPES = {"series", "frame", "tensor", "groups"}
_LOOP_TYPES = (ast.For, ast.While)
_ORDERING_OPERATORS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_ESTIMATOR_METHODS = {"fit", "fit_transform", "transform", "predict", "predict_proba"}
_COMPREHENSION_TYPES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def list_scopes(
    program: Program, profile: ExecutionProfile | None = None, special_results: Sequence[str] = ()
) -> list["Scope"]:
    """Return a scope for each function, method and cell of `program`."""
    scopes = []
    for i, fragment in enumerate(program.fragments):
        root = NodeSite(fragment.tree)
        roots = [root]
        if isinstance(fragment.tree, ast.ClassDef):
            members = (NodeSite(node, root, "body", j) for j, node in enumerate(fragment.tree.body))
            roots = [site for site in members if isinstance(site.node, ast.FunctionDef)]
        fragment_scopes = [Scope(site, program, i, profile, special_results) for site in roots]
        attributes = {name for scope in fragment_scopes for name in scope.own_attributes}
        for scope in fragment_scopes:
            scope.attributes |= attributes
        scopes += fragment_scopes
    return scopes


class Scope:
    """Index the names of one function, method or cell, including its nested scopes.

    Without a `profile`, every type is unknown. `special_results` has the source of each value,
    such as None or -1, that the exercise expects for a special case.
    """

    def __init__(
        self,
        root: NodeSite,
        program: Program,
        fragment_index: int,
        profile: ExecutionProfile | None,
        special_results: Sequence[str],
    ) -> None:
        self.root, self.fragment_index = root, fragment_index
        self.dependencies = program.dependencies  # Functions that the answer should call.
        self.global_names = program.namespace.keys()
        self.profile, self.special_results = profile or ExecutionProfile(), special_results
        self.labels = list(self.profile.labels)
        self.all_sites = list(iter_sites(self.root))
        self.parameters = [
            site.node.arg for site in self.all_sites if isinstance(site.node, ast.arg)
        ]
        if isinstance(root.node, ast.Module):
            self.parameters += program.input_names
        # The first line on which each name is bound.
        self.binding_lines = dict.fromkeys(self.parameters, 0)
        self.loaded_names: set[str] = set()
        self.called_names: set[str] = set()
        self.attributes: set[str] = set()
        self.own_attributes: set[str] = set()  # Those of `self`.
        for site in self.all_sites[1:]:
            match site.node:
                case ast.Name(name, ast.Store()) | ast.FunctionDef(name):
                    self.binding_lines.setdefault(name, self._get_binding_line(site))
                case ast.Name(name):
                    self.loaded_names.add(name)
                    if site.field == "func":
                        self.called_names.add(name)
                case ast.Attribute(owner, name) if site.field != "func":
                    self.attributes.add(name)
                    if getattr(owner, "id", "") == "self":
                        self.own_attributes.add(name)

    @cached_property
    def editable_sites(self) -> list[NodeSite]:
        """Return every site outside `print` statements."""
        print_calls = [site.node.value for site in self.all_sites if is_print_statement(site.node)]
        printed_ids = {id(node) for call in print_calls for node in ast.walk(call)}
        return [site for site in self.all_sites if id(site.node) not in printed_ids]

    def list_variables(self, site: NodeSite) -> list[str]:
        """Return the variables that may be bound at `site`, except those called as functions."""
        return [
            name
            for name, line in self.binding_lines.items()
            if line <= site.line and name not in self.called_names and name != "_"
        ]

    def get_types(self, node: ast.AST) -> set[str]:
        """Return the type names of the values that `node` had, or none if they are unknown."""
        types = self.profile.node_types.get(id(node))
        if not types and isinstance(node, ast.Name):
            types = self.profile.variable_types.get(node.id)
        return types or set()

    def may_have_type(self, node: ast.AST, *type_names: str) -> bool:
        """Return whether `node` had a value of one of `type_names`, or its types are unknown."""
        types = self.get_types(node)
        return not types or not types.isdisjoint(type_names)

    def list_substitutes(self, site: NodeSite) -> list[str]:
        """Return the variables that could replace the expression at `site`.

        An operand of arithmetic that succeeded can only be replaced by another number.
        """
        names, types = self.list_variables(site), self.get_types(site.node)
        parent = site.parent_node
        is_operand = isinstance(parent, ast.BinOp | ast.Subscript | ast.Slice) or (
            isinstance(parent, ast.Compare) and isinstance(parent.ops[0], _ORDERING_OPERATORS)
        )
        if not (types and is_operand and self.get_types(parent)):
            return names
        if types <= ARITHMETIC_TYPES and site.field != "value":
            return [
                name for name in names if self.may_have_type(make_load(name), *ARITHMETIC_TYPES)
            ]
        return [name for name in names if not self.get_types(make_load(name)) & {"int", "float"}]

    def list_sequences(self, site: NodeSite) -> list[str]:
        """Return the variables at `site` that are known to hold a sequence."""
        names = self.list_variables(site)
        return [name for name in names if self.get_types(make_load(name)) & SEQUENCE_TYPES]

    @cached_property
    def observed_types(self) -> set[str]:
        """Return the type names of all the values in the program."""
        return set().union(*self.profile.node_types.values(), *self.profile.variable_types.values())

    @cached_property
    def is_numerical(self) -> bool:
        """Return False if the program is known to use only integers, strings and collections."""
        return not self.observed_types or bool(
            self.observed_types & {"float", "array", "object", *_LIBRARY_TYPES}
        )

    @cached_property
    def uses_libraries(self) -> bool:
        """Return whether the program has tables, tensors or estimators."""
        methods = {get_callee_name(site.node) for site in self.editable_sites}
        return bool(self.observed_types & _LIBRARY_TYPES or methods & _ESTIMATOR_METHODS) or any(
            name.endswith(("_score", "_error", "_split")) for name in self.called_names
        )

    def list_loop_variables(self, site: NodeSite) -> list[str]:
        """Return the target variables of the loops and comprehensions that enclose `site`."""
        nodes = [node.node for node in site.iter_ancestors()]
        nodes += [generator for node in nodes for generator in getattr(node, "generators", [])]
        targets = [node.target for node in nodes if isinstance(node, ast.For | ast.comprehension)]
        return sorted({name for target in targets for name in collect_stored_names(target)})

    def list_callables(self) -> list[str]:
        """Return the local names that are called, and unread parameters, which may be functions."""
        return [
            name
            for name in self.binding_lines
            if name in self.called_names
            or (name in self.parameters and name not in self.loaded_names)
        ]

    def list_expressions(self, site: NodeSite) -> list[ast.expr]:
        """Return indexed unread parameters, and the short expressions that are valid at `site`."""
        names = set(self.list_variables(site))
        subscripts = [
            ast.Subscript(make_load(name), make_load(loop_variable), ast.Load())
            for name in self.parameters
            for loop_variable in self.list_loop_variables(site)
            if name not in self.loaded_names
        ]
        own_values = [
            ast.Attribute(make_load("self"), name, ast.Load())
            for name in sorted(self.attributes - self.own_attributes)
            if "self" in names
        ]
        return [
            *subscripts,
            *own_values,
            *(node for node, required_names in self._short_expressions if required_names <= names),
        ]

    @cached_property
    def duplicate_ids(self) -> dict[int, list[int]]:
        """Return the node ids of each group of identical expressions, keyed by the first id."""
        groups: dict[tuple[str, str], list[int]] = {}
        for site in self.editable_sites:
            if isinstance(site.node, ast.Constant | ast.Call | ast.Subscript | ast.BinOp):
                line = str(site.line) if isinstance(site.node, ast.Constant) else ""
                groups.setdefault((ast.dump(site.node), line), []).append(id(site.node))
        return {ids[0]: ids for ids in groups.values() if len(ids) > 1}

    @cached_property
    def uses_strings(self) -> bool:
        """Return whether the program is known to process strings."""
        return any("str" in types for types in self.profile.variable_types.values())

    @cached_property
    def string_literals(self) -> list[str]:
        """Return the function's string literals that are shorter than 30 characters."""
        values = [
            site.node.value for site in self.editable_sites if isinstance(site.node, ast.Constant)
        ]
        return [value for value in values if isinstance(value, str) and len(value) < 30]

    @cached_property
    def _short_expressions(self) -> list[tuple[ast.expr, set[str]]]:
        expressions_by_text: dict[str, tuple[ast.expr, set[str]]] = {}
        for site in self.editable_sites:
            node = site.node
            if isinstance(node, ast.Subscript | ast.Attribute | ast.Call) and site.field != "func":
                local_names = collect_names(node) & set(self.binding_lines) - self.called_names
                is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
                is_used = site.field != "iter" and not isinstance(site.parent_node, ast.Expr)
                if local_names and is_read and is_used and len(text := ast.unparse(node)) < 24:
                    expressions_by_text[text] = node, local_names
        return list(expressions_by_text.values())[:10]

    @staticmethod
    def _get_binding_line(site: NodeSite) -> int:
        if any(
            isinstance(ancestor.node, _COMPREHENSION_TYPES) for ancestor in site.iter_ancestors()
        ):
            return next(
                ancestor.line
                for ancestor in site.iter_ancestors()
                if isinstance(ancestor.node, ast.stmt)
            )
        loop = next(
            (
                ancestor
                for ancestor in site.iter_ancestors()
                if isinstance(ancestor.node, ast.While)
            ),
            None,
        )
        return loop.line + 1 if loop else site.line + 1


def find_enclosing_loops(site: NodeSite) -> list[NodeSite]:
    """Return the loops that enclose `site`, innermost first."""
    return [
        ancestor for ancestor in site.iter_ancestors() if isinstance(ancestor.node, _LOOP_TYPES)
    ]


def is_value(site: NodeSite) -> bool:
    """Return whether `site` is an expression used as data: not a target, library or callee."""
    node = site.node
    return (
        isinstance(node, ast.expr)
        and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        and not isinstance(node, ast.Slice | ast.Starred)
        and site.field != "func"
        and not (
            isinstance(node, ast.Name)
            and getattr(site.parent_node, "attr", "") in ("append", "extend")
        )
        and not is_library(node)
        and not (
            isinstance(site.parent_node, ast.Attribute) and is_library(getattr(node, "value", None))
        )
        and not (isinstance(site.parent_node, ast.Expr) and isinstance(node, ast.Constant))
    )


def is_library(node: Any) -> bool:
    """Return whether `node` is the usual name of a numerical library."""
    return isinstance(node, ast.Name) and node.id in LIBRARY_NAMES


def is_print_statement(node: ast.AST) -> bool:
    """Return whether `node` is a statement that only calls `print`."""
    return isinstance(node, ast.Expr) and get_callee_name(node.value) == "print"
