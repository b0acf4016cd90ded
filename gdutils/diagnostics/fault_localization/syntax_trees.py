"""Helpers for immutable edits of syntax trees: an edited tree shares every unchanged node."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from operator import is_
from typing import Any, TypeVar

from gdutils.diagnostics.categories import FaultCategory

EditIterator = Iterator[
    tuple[FaultCategory, Any]
]  # Each node with the category of the fault that it would fix.
Node = TypeVar("Node", bound=ast.AST)
_SKIPPED_FIELDS = {"annotation", "returns", "decorator_list", "ctx", "op", "ops"}


@dataclass(frozen=True)
class NodeSite:
    """Hold a node and its path from the root of its tree."""

    node: Any
    parent: "NodeSite | None" = None
    field: str = ""
    index: int | None = None

    @property
    def line(self) -> int:
        """Return the node's line number, or that of its nearest ancestor that has one."""
        line_number = getattr(self.node, "lineno", 0)
        return line_number or (self.parent.line if self.parent else 0)

    @property
    def statement_site(self) -> "NodeSite":
        """Return the site of the innermost statement that contains the node, or is the node."""
        is_statement = isinstance(self.node, ast.stmt)
        return self if is_statement or not self.parent else self.parent.statement_site

    @property
    def parent_node(self) -> Any:
        """Return the parent's node, or None at the root."""
        return self.parent.node if self.parent else None

    @property
    def block(self) -> list[Any]:
        """Return the list that contains the node."""
        return getattr(self.parent_node, self.field)

    def iter_ancestors(self) -> Iterator["NodeSite"]:
        """Yield the enclosing sites, innermost first."""
        site = self.parent
        while site:
            yield site
            site = site.parent

    def replace_node(self, *nodes: ast.AST) -> Any:
        """Return the whole tree with this node replaced by `nodes`."""
        if self.parent is None:
            return nodes[0]
        if self.index is None:
            return self.parent.replace_node(copy_node(self.parent_node, **{self.field: nodes[0]}))
        return self.replace_block(
            [*self.block[: self.index], *nodes, *self.block[self.index + 1 :]]
        )

    def replace_block(self, block: list[Any]) -> Any:
        """Return the whole tree with the list that contains this node replaced by `block`."""
        assert self.parent
        return self.parent.replace_node(copy_node(self.parent_node, **{self.field: block}))


def iter_sites(site: NodeSite) -> Iterator[NodeSite]:
    """Yield `site` and its descendants, except inside f-strings, patterns, `raise` and `assert`."""
    yield site
    if isinstance(site.node, ast.JoinedStr | ast.Raise | ast.Assert | ast.pattern):
        return
    for field, value in ast.iter_fields(site.node):
        if isinstance(value, list) and field not in _SKIPPED_FIELDS:
            for i, item in enumerate(value):
                if isinstance(item, ast.AST):
                    yield from iter_sites(NodeSite(item, site, field, i))
        elif isinstance(value, ast.AST) and field not in _SKIPPED_FIELDS:
            yield from iter_sites(NodeSite(value, site, field))


def copy_node(node: Node, **changes: Any) -> Node:
    """Return a shallow copy of `node` with `changes` to its fields. An empty body gets `pass`."""
    duplicate = type(node).__new__(type(node))
    fields = duplicate.__dict__
    fields.update(node.__dict__, **changes)
    fields.pop("bounded", None)  # The cache of `insert_guards`.
    if "body" in changes and not changes["body"]:
        fields["body"] = [ast.Pass()]
    return duplicate


def substitute_nodes(node: Any, replacements_by_id: dict[int, Any]) -> Any:
    """Return the tree `node` with the nodes replaced whose ids are in `replacements_by_id`."""
    if isinstance(node, list):
        items = [substitute_nodes(item, replacements_by_id) for item in node]
        return node if all(map(is_, items, node)) else items
    if not isinstance(node, ast.AST) or id(node) in replacements_by_id:
        return replacements_by_id.get(id(node), node)
    fields = {
        field: substitute_nodes(value, replacements_by_id) for field, value in ast.iter_fields(node)
    }
    is_unchanged = all(value is getattr(node, field) for field, value in fields.items())
    return node if is_unchanged else copy_node(node, **fields)


@cache
def list_confusable_names(name: str, groups: tuple[str, ...]) -> list[str]:
    """Return the other words of those `groups` that contain the word `name`."""
    words = (word for group in groups if name in group.split() for word in group.split())
    return [word for word in dict.fromkeys(words) if word != name]


def fill_template(template: str, **placeholders: ast.AST) -> Any:
    """Parse the expression `template`, and replace its placeholder names with `placeholders`."""

    def substitute_placeholders(node: Any) -> Any:
        if isinstance(node, list):
            return [substitute_placeholders(item) for item in node]
        if isinstance(node, ast.Name) and node.id in placeholders:
            return placeholders[node.id]
        if not isinstance(node, ast.AST) or not node._fields:
            return node
        return type(node)(
            **{field: substitute_placeholders(value) for field, value in ast.iter_fields(node)}
        )

    return substitute_placeholders(_parse_template(template))


@cache
def _parse_template(template: str) -> ast.expr:
    return ast.parse(template, mode="eval").body


def make_load(name: str) -> ast.Name:
    """Return a node that reads the variable `name`."""
    return ast.Name(name, ast.Load())


def make_store(name: str) -> ast.Name:
    """Return a node that assigns to the variable `name`."""
    return ast.Name(name, ast.Store())


def copy_as_load(target: Any) -> Any:
    """Return a copy of the assignment target `target` that reads its value."""
    return copy_node(target, ctx=ast.Load())


def get_callee_name(node: ast.AST) -> str:
    """Return the last name of a call's callee: `sum` for both `np.sum(a)` and `a.sum()`."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name
    return ""


def is_literal_number(node: ast.AST) -> bool:
    """Return whether `node` is an int or float literal."""
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def collect_stored_names(node: ast.AST) -> set[str]:
    """Return the variable names that are assigned anywhere in `node`."""
    names = (child for child in ast.walk(node) if isinstance(child, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def replace_item(items: list[Any], index: int, *replacements: Any) -> list[Any]:
    """Return a copy of `items` with the item at `index` replaced by `replacements`."""
    return [*items[:index], *replacements, *items[index + 1 :]]


def generate_swaps(items: list[Any]) -> Iterator[list[Any]]:
    """Yield `items` with each pair among the first eight swapped."""
    for i, j in combinations(range(min(len(items), 8)), 2):
        yield replace_item(replace_item(items, i, items[j]), j, items[i])


def make_off_by_one(node: ast.expr) -> list[Any]:
    """Return the expressions `node + 1` and `node - 1`."""
    return [fill_template("E + 1", E=node), fill_template("E - 1", E=node)]
