"""Hash the inputs of each graded cell, so that a manual grade becomes stale when they change.

An input hash is two digests: of the answer, and of the student's other code and files that it
depends on. The instructor's locked cells and files are excluded. The hashes are stored in the
gradebook, so their values must not change between versions.
"""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import quote

from autograder.worker.job import compute_digest
from gdutils.analysis.names import analyse_names, hash_source, parse_cell
from gdutils.notebook.cells import Cell
from gdutils.notebook.check_cells import find_tested_answers

_WILDCARD = "*"
_DYNAMIC_LOOKUP_FUNCTIONS = {"globals", "eval", "exec"}
_MAGIC_WITH_CODE = re.compile(r"(?m)^[ \t]*%+(?:run|load|writefile|file|time)\b")


@dataclass(frozen=True)
class _Statement:
    text: str
    bound_names: frozenset[str]
    mutated_names: frozenset[str]  # Such as `table` in `table[k] = v`, or in `table.clear()`.
    read_names: frozenset[str]
    is_import: bool = False


def get_answer_digest(input_hash: str) -> str:
    """Return the part of `input_hash` that covers only the answer."""
    return input_hash.partition("+")[0]


def compute_input_hashes(
    cells: Sequence[Cell], released_cells: Sequence[Cell], files: Mapping[str, bytes]
) -> dict[str, str]:
    """Return the input hash of each cell that can have a grade or a comment, by grade ID.

    `cells` is the repaired notebook, and `files` are the student's files in its directory.
    """
    files = {name: content for name, content in files.items() if not name.endswith(".ipynb")}
    statement_index = _StatementIndex(cells)
    added_indices = _find_added_cells(cells, released_cells)
    input_hashes = {}
    stub_sources = {cell.grade_id: cell.source.strip() for cell in released_cells}
    for cell_index, cell in enumerate(cells):
        extra_indices: list[int] = []
        if cell.nbgrader_metadata.get("task"):  # A task may refer to anything in the notebook.
            answer_indices = [
                i
                for i, other_cell in enumerate(cells)
                if i in added_indices
                or other_cell.is_answer
                or (other_cell.cell_type == "code" and _is_editable(other_cell))
            ]
        elif cell.is_test:
            answer_indices = find_tested_answers(cells, cell_index)
        elif cell.is_answer:
            answer_indices = [cell_index]
            if cell.is_manually_graded:  # It may continue in cells that the student added.
                if cell.source.strip() in ("", stub_sources.get(cell.grade_id)):
                    extra_indices = sorted(added_indices)
                else:
                    extra_indices = _find_adjacent_cells(cell_index, added_indices)
        else:
            continue
        indices = answer_indices + extra_indices
        texts = [cells[i].source.strip() for i in extra_indices]
        texts += statement_index.find_dependencies(cell_index, indices)
        attachments = [cells[i].attachments for i in indices if cells[i].attachments]
        texts += [json.dumps(bundles, sort_keys=True) for bundles in attachments]
        if cell.nbgrader_metadata.get("task"):
            used_files = dict(files)
        else:
            sources = [cell.full_source, *(cells[i].source for i in indices)]
            used_files = _find_referenced_files(files, sources + texts)
        answer_digest = hash_source("\0".join(cells[i].source.strip() for i in answer_indices))
        dependency_digest = hash_source(json.dumps([texts, compute_digest(used_files)]))
        input_hashes[cell.grade_id] = f"{answer_digest}+{dependency_digest}"
    return input_hashes


def add_module_digests(
    input_hashes: Mapping[str, str], cells: Sequence[Cell], modules: Mapping[str, bytes]
) -> dict[str, str]:
    """Return `input_hashes` with the student's answer `modules` as part of each code cell's answer.

    A locked cell usually imports them, so `compute_input_hashes` does not find them.
    """
    if not modules:
        return dict(input_hashes)
    modules_digest = compute_digest(dict(modules))
    code_ids = {cell.grade_id for cell in cells if cell.cell_type == "code"}
    updated_hashes = dict(input_hashes)
    for grade_id in code_ids & input_hashes.keys():
        answer_digest, _, dependency_digest = input_hashes[grade_id].partition("+")
        answer_digest = hash_source(answer_digest + modules_digest)
        updated_hashes[grade_id] = f"{answer_digest}+{dependency_digest}"
    return updated_hashes


def _is_editable(cell: Cell) -> bool:
    """Return whether the grader runs the student's copy of `cell`."""
    return cell.is_answer or not (cell.is_test or cell.nbgrader_metadata.get("locked"))


def _find_added_cells(cells: Sequence[Cell], released_cells: Sequence[Cell]) -> set[int]:
    released_ids = {cell.id for cell in released_cells if cell.id}
    released_sources = {cell.source.strip() for cell in released_cells} | {""}
    return {
        i
        for i, cell in enumerate(cells)
        if not cell.nbgrader_metadata
        and cell.id not in released_ids
        and cell.source.strip() not in released_sources
    }


def _find_adjacent_cells(cell_index: int, added_indices: set[int]) -> list[int]:
    first_index = last_index = cell_index
    while first_index - 1 in added_indices:
        first_index -= 1
    while last_index + 1 in added_indices:
        last_index += 1
    return [i for i in range(first_index, last_index + 1) if i != cell_index]


class _StatementIndex:
    """Index a notebook's top-level statements by the names that they bind or mutate."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.cells = cells
        self.statements = [
            (i, statement)
            for i, cell in enumerate(cells)
            if cell.cell_type == "code" and not cell.is_test
            for statement in _parse_statements(cell.source)
        ]
        # A call such as `plt.plot(x)` does not count as a mutation of the module.
        modules = {
            name
            for _, statement in self.statements
            if statement.is_import
            for name in statement.bound_names
        }
        self.indices_by_name: dict[str, list[int]] = defaultdict(list)
        for index, (_, statement) in enumerate(self.statements):
            for name in statement.bound_names | (statement.mutated_names - modules):
                self.indices_by_name[name].append(index)

    def find_dependencies(self, cell_index: int, answer_indices: list[int]) -> list[str]:
        """Return the student's statements that the given cells depend on, outside the answers."""
        root_cells = [
            self.cells[i]
            for i in (cell_index, *answer_indices)
            if self.cells[i].cell_type == "code"
        ]
        if not root_cells:
            return []
        last_index = max([cell_index, *answer_indices])
        required_names = {_WILDCARD}.union(
            *(analyse_names(cell.full_source).reads for cell in root_cells)
        )
        pending_names, visited_indices = list(required_names), set[int]()
        while pending_names:
            name = pending_names.pop()
            candidates: Iterable[int] = self.indices_by_name.get(name, [])
            if name in _DYNAMIC_LOOKUP_FUNCTIONS:
                candidates = range(len(self.statements))
            # Later cells count only for a function that uses a name before its definition.
            matches = [index for index in candidates if self.statements[index][0] <= last_index]
            if not matches and not self.cells[cell_index].is_test and name != _WILDCARD:
                matches = list(candidates)
            for index in set(matches) - visited_indices:
                visited_indices.add(index)
                pending_names += self.statements[index][1].read_names - required_names
                required_names |= self.statements[index][1].read_names
        dependencies = [self.statements[index] for index in sorted(visited_indices)]
        statements = [
            statement
            for i, statement in dependencies
            if i not in answer_indices and _is_editable(self.cells[i])
        ]
        imports = sorted({statement.text for statement in statements if statement.is_import})
        return imports + [statement.text for statement in statements if not statement.is_import]


@lru_cache(maxsize=512)
def _parse_statements(source: str) -> list[_Statement]:
    """Return the statements of `source`, normalized to drop comments and formatting."""
    tree, names = parse_cell(source), analyse_names(source)
    unparsed_cell = _Statement(source.strip(), names.binds, frozenset(), names.reads)
    if _MAGIC_WITH_CODE.search(source):
        return [_Statement(unparsed_cell.text, names.binds | {_WILDCARD}, frozenset(), names.reads)]
    try:
        return [_analyse_statement(node) for node in tree.body] if tree else [unparsed_cell]
    except (RecursionError, ValueError):
        return [unparsed_cell]


def _analyse_statement(node: ast.stmt) -> _Statement:
    text = ast.unparse(node)
    names, mutated_names = analyse_names(text), set()
    bound_names = names.binds | {
        name for child in ast.walk(node) if isinstance(child, ast.Global) for name in child.names
    }
    if not isinstance(node, ast.FunctionDef | ast.ClassDef):
        for child in ast.walk(node):
            match child:
                case ast.Expr(ast.Call(ast.Attribute(target))):
                    mutated_names.add(_get_root_name(target))
                case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                    bound_names |= {_get_root_name(child)}
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    return _Statement(text, bound_names, frozenset(mutated_names), names.reads, is_import)


def _get_root_name(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _find_referenced_files(files: Mapping[str, bytes], texts: list[str]) -> dict[str, bytes]:
    """Return the `files` that `texts` name or import, directly or through imported modules."""
    referenced_files: dict[str, bytes] = {}
    text = "\n".join(texts) if files else ""
    while text:
        import_lines = "\n".join(re.findall(r"(?m)^.*(?:\bimport|%run).*$", text))
        import_tokens = set(re.findall(r"\w+", import_lines))
        new_names = [
            name
            for name in files
            if name not in referenced_files and _is_referenced(text, import_tokens, name)
        ]
        referenced_files |= {name: files[name] for name in new_names}
        text = "\n".join(
            files[name].decode(errors="replace") for name in new_names if name.endswith(".py")
        )
    return referenced_files


def _is_referenced(text: str, import_tokens: set[str], name: str) -> bool:
    path = PurePosixPath(name)
    if path.suffix == ".py" and path.parts[0].removesuffix(".py") in import_tokens:
        return True
    patterns = [path.name, quote(path.name)]
    if path.suffix:  # As in "*.csv" and f"{name}.csv".
        patterns += [f"*{path.suffix}", f"}}{path.suffix}"]
    for directory in path.parts[:-1]:
        patterns += [f"{delimiter}{directory}{delimiter}" for delimiter in "'\""]
    return any(pattern in text for pattern in patterns)
