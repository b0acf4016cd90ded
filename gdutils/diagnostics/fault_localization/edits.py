"""Generate the candidate edits of a program in stages, from most likely to most numerous."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from gdutils.diagnostics.categories import FaultCategory
from gdutils.diagnostics.fault_localization import (
    collection_edits,
    control_flow_edits,
    expression_edits,
    library_edits,
    omission_edits,
    statement_edits,
)
from gdutils.diagnostics.fault_localization.program import Program
from gdutils.diagnostics.fault_localization.scope import Scope, list_scopes
from gdutils.diagnostics.fault_localization.syntax_trees import (
    EditIterator,
    NodeSite,
    copy_node,
    substitute_nodes,
)

COMMON_STAGE, REPLACEMENT_STAGE, INSERTION_STAGE, TERM_STAGE = range(4)
_Generators = Sequence[Sequence[Callable[[NodeSite, Scope], EditIterator]]]
_EXPRESSION_GENERATORS: _Generators = (
    (
        library_edits.generate_common_edits,
        collection_edits.generate_common_edits,
        expression_edits.generate_common_edits,
    ),
    (expression_edits.generate_replacements, collection_edits.generate_replacements),
    (omission_edits.generate_insertions,),
    (omission_edits.generate_term_insertions,),
)
_STATEMENT_GENERATORS: _Generators = (
    (statement_edits.generate_common_edits, control_flow_edits.generate_common_edits),
    (statement_edits.generate_replacements, control_flow_edits.generate_replacements),
    (statement_edits.generate_insertions, control_flow_edits.generate_insertions),
    (),
)


@dataclass(frozen=True)
class Edit:
    """Hold an edited program, with the location and category of the fault that it would fix."""

    category: FaultCategory
    fragment_index: int
    line: int
    program: Program  # The program after the edit.
    statement_id: int = 0  # Of a statement that must run for the edit to have an effect.
    stage: int = COMMON_STAGE

    @property
    def position(self) -> tuple[int, int]:
        """Return the fragment index and the line."""
        return self.fragment_index, self.line


def generate_edits(
    program: Program,
    stage: int,
    scopes: Sequence[Scope] = (),
    may_run: Callable[[int], bool] = lambda _: True,
    is_relevant: Callable[[FaultCategory, tuple[int, int]], bool] = lambda *_: True,
) -> Iterator[Edit]:
    """Yield every edit of `program` that belongs to `stage`, except of the lab's own lines.

    `scopes` is the result of `list_scopes`. `may_run` selects edits by their `statement_id`, and
    `is_relevant` by their category and position.
    """
    for scope in scopes or list_scopes(program):
        i = scope.fragment_index
        for site in scope.editable_sites[1:]:
            line, is_expression = site.line, isinstance(site.node, ast.expr)
            # A statement that does not run may be moved to where it does.
            anchor = (site if is_expression else site.parent or site).statement_site.node
            statement_id = id(anchor) if isinstance(anchor, ast.stmt) else 0
            if line in program.fragments[i].provided_line_numbers or not may_run(statement_id):
                continue
            for generate in _EXPRESSION_GENERATORS[stage] if is_expression else ():
                for category, node in generate(site, scope):
                    if is_relevant(category, (i, line)):
                        edited = program.replace_tree(i, site.replace_node(node))
                        yield Edit(category, i, line, edited, statement_id, stage)
            for category, tree in _generate_tree_edits(site, scope, stage):
                if is_relevant(category, (i, line)):
                    yield Edit(
                        category, i, line, program.replace_tree(i, tree), statement_id, stage
                    )


def _generate_tree_edits(site: NodeSite, scope: Scope, stage: int) -> EditIterator:
    """Yield the edits at `site` that change more than one expression, as whole trees."""
    if isinstance(site.node, ast.expr) and stage == INSERTION_STAGE:
        yield from _generate_repeated_edits(site, scope)
    elif isinstance(site.node, ast.stmt):
        for generate in _STATEMENT_GENERATORS[stage]:
            yield from generate(site, scope)
        if stage == INSERTION_STAGE and not hasattr(site.node, "body"):
            yield from _generate_renames(site, scope)


def _generate_renames(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that replace every use of a name in a statement, or swap two names."""
    used_names = [node.id for node in ast.walk(site.node) if isinstance(node, ast.Name)]
    local_names = [name for name in dict.fromkeys(used_names) if name in scope.binding_lines]
    for name in local_names:
        for other_name in scope.list_variables(site) if used_names.count(name) > 1 else ():
            tree = site.replace_node(_rename_loads(site.node, {name: other_name}))
            yield FaultCategory.NAME, tree
    # Names that differ by a suffix or prefix, such as `w_in, b_in` for `w, b`, or the reverse.
    related_names = {
        a: b
        for a in local_names
        for b in scope.list_variables(site)
        if {a} < {*b.split("_")} or {b} < {*a.split("_")}
    }
    for is_longer in (True, False):
        renames = {a: b for a, b in related_names.items() if (len(a) > len(b)) is is_longer}
        if len(renames) > 1:
            yield FaultCategory.NAME, site.replace_node(_rename_loads(site.node, renames))
    for name, other_name in combinations(local_names, 2):
        tree = site.replace_node(_rename_loads(site.node, {name: other_name, other_name: name}))
        yield FaultCategory.SWAPPED_OPERANDS, tree


def _generate_repeated_edits(site: NodeSite, scope: Scope) -> EditIterator:
    """Yield edits that make the same change in each of several identical expressions."""
    duplicate_ids = scope.duplicate_ids.get(id(site.node))
    if not duplicate_ids:
        return
    for generate in (*_EXPRESSION_GENERATORS[0], *_EXPRESSION_GENERATORS[1]):
        for category, replacement in generate(site, scope):
            edited = substitute_nodes(scope.root.node, dict.fromkeys(duplicate_ids, replacement))
            yield category, scope.root.replace_node(edited)


def _rename_loads(statement: ast.stmt, renames: dict[str, str]) -> Any:
    name_nodes = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    loads = (node for node in name_nodes if node.id in renames and isinstance(node.ctx, ast.Load))
    return substitute_nodes(
        statement, {id(node): copy_node(node, id=renames[node.id]) for node in loads}
    )
