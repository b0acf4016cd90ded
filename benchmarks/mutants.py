"""Generate single-node mutants of the solution region of a reference cell."""

import ast
from collections.abc import Iterator
from copy import deepcopy

_OPERATOR_REPLACEMENTS: dict[type, list[type]] = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.Gt, ast.LtE],
    ast.LtE: [ast.GtE, ast.Lt],
    ast.Gt: [ast.Lt, ast.GtE],
    ast.GtE: [ast.LtE, ast.Gt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}


def generate_mutants(source: str) -> Iterator[tuple[str, str]]:
    """Yield each distinct mutant of `source`, as a description of the change and the new source."""
    is_in_solution, solution_lines = False, set()
    for line_number, line in enumerate(source.splitlines(), 1):
        is_in_solution = "BEGIN SOLUTION" in line or (is_in_solution and "END SOLUTION" not in line)
        solution_lines |= {line_number} if is_in_solution else set()
    tree = ast.parse(source)
    unique_sources = {ast.unparse(tree)}
    parameters = sorted({node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)})
    for index, node in enumerate(ast.walk(tree)):
        if getattr(node, "lineno", 0) not in solution_lines:
            continue
        for replacement in _generate_replacements(node, parameters):
            mutant = deepcopy(tree)
            _NodeReplacer(list(ast.walk(mutant))[index], replacement).visit(mutant)
            text = ast.unparse(ast.fix_missing_locations(mutant))
            if text not in unique_sources:
                unique_sources.add(text)
                yield f"{ast.unparse(node)} -> {ast.unparse(replacement)}", text


class _NodeReplacer(ast.NodeTransformer):
    def __init__(self, target: ast.AST, replacement: ast.AST) -> None:
        self.target, self.replacement = target, replacement

    def visit(self, node: ast.AST) -> ast.AST:
        return self.replacement if node is self.target else self.generic_visit(node)


def _copy_with_fields(node: ast.AST, **fields: object) -> ast.AST:
    duplicate = deepcopy(node)
    vars(duplicate).update(fields)
    return duplicate


def _generate_replacements(node: ast.AST, parameters: list[str]) -> Iterator[ast.AST]:
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (
            _copy_with_fields(node, op=op()) for op in _OPERATOR_REPLACEMENTS.get(type(node.op), [])
        )
    match node:
        case ast.BinOp(left=left, right=right):
            yield from (left, right)
        case ast.Compare(ops=[first_op, *other_ops]):
            yield from (
                _copy_with_fields(node, ops=[op(), *other_ops])
                for op in _OPERATOR_REPLACEMENTS.get(type(first_op), [])
            )
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.AugAssign(target=target, value=value):
            yield ast.Assign([target], value, lineno=node.lineno)
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Name(id=name, ctx=ast.Load()) if name in parameters:
            yield _copy_with_fields(node, id=parameters[parameters.index(name) - 1])
        case ast.Call(args=[argument], keywords=[]):
            yield argument
        case ast.Expr() | ast.Break() | ast.Continue():
            yield ast.Pass()
