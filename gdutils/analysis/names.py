"""Find the global names that a cell binds and reads, and the cells that grading can skip."""

import ast
import re
import symtable
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256

from gdutils.analysis.source import PARSE_ERRORS, try_parse

# Code that reads one of these can access any name, or any earlier cell's result.
_DYNAMIC_ACCESS_NAMES = {
    "globals",
    "locals",
    "vars",
    "eval",
    "exec",
    "get_ipython",
    "Out",
    "In",
    "__main__",
}
_MAGIC = re.compile(r"(?m)^([ \t]*)[%!].*$")
_NUMBER = re.compile(r"-?(?<![\w.])(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class NameUsage:
    """The global names that one cell binds and reads."""

    binds: frozenset[str]
    reads: frozenset[str]


def hash_source(source: str) -> str:
    """Return a short hash of `source`, ignoring leading and trailing whitespace."""
    return sha256(source.strip().encode()).hexdigest()[:16]


def compute_demonstration_key(source: str) -> str:
    """Return a hash of `source` without its numeric literals, which students may edit."""
    return hash_source(_NUMBER.sub("0", source))


def _strip_magics(source: str) -> str:
    return _MAGIC.sub(r"\1pass", source)


def parse_cell(source: str) -> ast.Module | None:
    """Return the syntax tree of a cell, or None. IPython's `%` and `!` lines become `pass`."""
    return try_parse(source) or try_parse(_strip_magics(source))


@lru_cache(maxsize=512)
def analyse_names(source: str) -> NameUsage:
    """Return the global names that `source` binds and reads. It need not be valid Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module_table = symtable.symtable(_strip_magics(source), "<cell>", "exec")
    except PARSE_ERRORS:  # Count every word as a read, and find the bindings by regex.
        bindings = re.findall(r"(?m)^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=))", source)
        return NameUsage(frozenset(map("".join, bindings)), frozenset(re.findall(r"\w+", source)))
    bound_names = {
        symbol.get_name()
        for symbol in module_table.get_symbols()
        if symbol.is_assigned() or symbol.is_imported()
    }
    bound_names.update(re.findall(r"(?m)^from +[\w.]+ +import +(\*)", source))
    read_names = set(re.findall(r"\b__main__\b", source))
    read_names.update(
        word for line in _MAGIC.finditer(source) for word in re.findall(r"\w+", line[0])
    )
    if bound_names:  # An augmented assignment reads its target.
        read_names.update(re.findall(r"(?m)^[ \t]*(\w+)[ \t]*[-+*/@|&%]+=", source))
    if re.search(r"(?m)^[ \t]*del\b", source):
        read_names.update(bound_names)
    tables = [module_table]
    while tables:
        table = tables.pop()
        tables += table.get_children()
        for symbol in table.get_symbols():
            has_global_scope = table is module_table or symbol.is_global()
            if symbol.is_declared_global() or (has_global_scope and symbol.is_referenced()):
                read_names.add(symbol.get_name())
    return NameUsage(frozenset(bound_names), frozenset(read_names))


def find_imported_names(source: str) -> set[str]:
    """Return the words in the import statements of `source`, which need not parse."""
    imports = re.findall(r"(?m)^[ \t]*(?:from +\S+ +)?import +(\([^()]*\)|.*)", source)
    return set(re.findall(r"\w+|\*", " ".join(imports)))


def extract_definitions(source: str) -> str:
    """Return the code of the imports, functions, classes and call-free constants in `source`."""

    def is_definition(node: ast.stmt) -> bool:
        if isinstance(node, ast.Assign):
            has_calls = any(
                isinstance(child, ast.Call | ast.comprehension) for child in ast.walk(node)
            )
            has_name_targets = all(isinstance(target, ast.Name) for target in node.targets)
            return has_name_targets and (isinstance(node.value, ast.Lambda) or not has_calls)
        return isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)

    tree = parse_cell(source)
    try:
        # A constant may depend on a name whose assignment is omitted.
        return "\n".join(
            f"try: {ast.unparse(node)}\nexcept NameError: pass"
            if isinstance(node, ast.Assign)
            else ast.unparse(node)
            for node in filter(is_definition, tree.body if tree else [])
        )
    except RecursionError:
        return ""


def find_skippable_cells(sources: Sequence[str], demonstration_keys: Collection[str]) -> set[int]:
    """Return the indices of the demonstration cells on which no executed cell depends."""
    skipped = {
        i
        for i, source in enumerate(sources)
        if compute_demonstration_key(source) in demonstration_keys
        and "*" not in analyse_names(source).binds  # It may bind any name.
    }
    pending = [i for i in range(len(sources)) if i not in skipped]
    while pending and skipped:
        read_names = analyse_names(sources[pending.pop()]).reads
        if read_names & _DYNAMIC_ACCESS_NAMES:
            return set()
        required = {i for i in skipped if analyse_names(sources[i]).binds & read_names}
        skipped -= required
        pending += required
    return skipped
