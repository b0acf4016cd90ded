"""The `Lab` model: an instructor's notebook with its solutions, joined with its specs.

The module also locates each exercise's answer cell and check cell, and evaluates answers in the
notebook's namespace.
"""

import ast
import linecache
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from autograder.authoring.answer_modules import (
    AnswerModule,
    apply_module_edits,
    extract_test_imports,
    find_answer_module,
    install_module_variants,
)
from autograder.authoring.mistake_edits import apply_edits
from autograder.authoring.spec_loader import find_spec, load_spec, load_styles
from autograder.spec import Exercise, Mistake
from autograder.utils.errors import UserError
from gdutils.analysis.names import (
    compute_demonstration_key,
    find_skippable_cells,
    hash_source,
    parse_cell,
)
from gdutils.checking.exercise_types import FUNCTION_TYPE, ExerciseType
from gdutils.notebook.cells import Cell, read_cells
from gdutils.notebook.check_cells import find_named_answers, is_check_function, iter_check_calls


@dataclass(frozen=True)
class ExerciseLocation:
    """Hold the indices of an exercise's answer cell and check cell."""

    answer_index: int
    check_index: int
    expression: str  # The source of the answer argument of `check`.
    module: str = ""  # The answer module, if any. The cell at `answer_index` then imports it.


def _describe_cell(notebook_name: str, cells: Sequence[Cell], index: int) -> str:
    """Return a phrase that identifies `cells[index]`, as the subject of an error message."""
    first_line = next(filter(str.strip, cells[index].source.splitlines()), "").strip()[:60]
    identifier = (
        f"`{cells[index].grade_id}`" if cells[index].grade_id else f"which starts `{first_line}`"
    )
    return f"Cell {index + 1} of {notebook_name}, {identifier},"


def find_exercises(
    notebook_name: str,
    cells: Sequence[Cell],
    has_spec: Callable[[str], bool],
    modules: Mapping[str, AnswerModule] | None = None,
) -> dict[str, ExerciseLocation]:
    """Return the location of each checked exercise, keyed by exercise name.

    Raise UserError for a check that cannot be graded on fresh cases, instead of treating it as an
    ordinary test.
    """
    parsed_cells = {
        i: parse_cell(cell.source) for i, cell in enumerate(cells) if cell.cell_type == "code"
    }
    trees = {i: tree for i, tree in parsed_cells.items() if tree}
    check_aliases = {name for tree in trees.values() for name in _find_check_aliases(tree)}
    defines_check = any("check" in _find_function_names(tree) for tree in trees.values())
    locations: dict[str, ExerciseLocation] = {}
    for i, tree in trees.items():
        if not cells[i].is_test:
            continue
        checks = [
            (node, name, expression)
            for node, name, expression in iter_check_calls(tree)
            # `check` may also be imported through one of the lab's modules.
            if check_aliases
            or (not defines_check and has_spec(name) and (modules or _has_answer_cell(cells, name)))
        ]
        check_nodes = [node for node, _, _ in checks]
        other_nodes = [node for node in tree.body if node not in check_nodes]
        if any(
            ast.unparse(candidate) in check_aliases
            for candidate in _find_check_candidates(other_nodes, check_aliases)
        ):
            raise UserError(
                f"{_describe_cell(notebook_name, cells, i)} uses `check` in a way that cannot be "
                'graded. Write check("name", name) as a statement of its own, and not indented.'
            )
        for _, name, expression in checks:
            if modules and (match := find_answer_module(modules, cells, i, name, expression)):
                locations.setdefault(name, ExerciseLocation(match[0], i, expression, match[1]))
                continue
            answer_index = _find_answer_index(notebook_name, cells, i, name, expression)
            locations.setdefault(name, ExerciseLocation(answer_index, i, expression))
    return locations


def _find_check_aliases(tree: ast.Module) -> set[str]:
    """Return the expressions that refer to `gdutils.check` after the imports in `tree`."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "gdutils":
            is_star_import = node.module == "gdutils" and node.names[0].name == "*"
            names |= {
                alias.asname or "check"
                for alias in node.names
                if alias.name == "check" or is_star_import
            }
        elif isinstance(node, ast.Import):
            gdutils_aliases = [
                alias for alias in node.names if alias.name.split(".")[0] == "gdutils"
            ]
            names |= {f"{alias.asname or 'gdutils'}.check" for alias in gdutils_aliases}
    return names


def _find_function_names(tree: ast.Module) -> set[str]:
    return {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}


def _find_check_candidates(statements: list[ast.stmt], check_aliases: set[str]) -> list[ast.AST]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return [
        node
        for node in nodes
        if is_check_function(node) or getattr(node, "id", "") in check_aliases
    ]


def _has_answer_cell(cells: Sequence[Cell], name: str) -> bool:
    return any(cell.is_answer and cell.grade_id == name for cell in cells)


def _find_answer_index(
    notebook_name: str, cells: Sequence[Cell], check_index: int, name: str, expression: str
) -> int:
    named_indices = [
        i
        for i in range(check_index)
        if _has_answer_cell([cells[i]], name) and cells[i].cell_type == "code"
    ]
    defining_indices = find_named_answers(cells, check_index, expression)
    if not named_indices and not defining_indices:
        raise UserError(
            f"{_describe_cell(notebook_name, cells, check_index)} checks {name}, but no answer "
            f"cell above it defines `{expression}`. Restore that cell, or delete the check too."
        )
    return (named_indices or defining_indices)[-1]


def run_cell(source: str, namespace: dict[str, Any]) -> None:
    """Execute `source` in `namespace`, using IPython only if it has a `%` magic.

    Plain Python is faster, and skips `!` lines.
    """
    if re.search(r"(?m)^[ \t]*%%?[a-z]", source):
        from gdutils.execution.shell import start_shell  # IPython is slow to import.

        shell = start_shell()
        shell.user_module, shell.user_ns = shell.prepare_user_module(user_ns=namespace)
        shell.init_user_ns()
        shell.run_cell(source).raise_error()
        return
    filename = f"<cell {hash_source(source)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    exec(compile(parse_cell(source) or source, filename, "exec"), namespace)


def is_expected_to_raise(cell: Cell) -> bool:
    """Return whether `cell` is tagged `raises-exception` and is neither an answer nor a test."""
    return cell.may_raise and not (cell.is_answer or cell.is_test)


@dataclass(frozen=True)
class Lab:
    """Hold an instructor's notebook, and each exercise's location and spec path by name."""

    name: str
    cells: list[Cell]
    locations: dict[str, ExerciseLocation]
    spec_paths: dict[str, Path]
    # The keys of the cells that no answer depends on. None means all cells without a `grade_id`.
    demonstrations: Collection[str] | None = None
    modules: Mapping[str, AnswerModule] = field(default_factory=dict)  # By relative path.

    @cached_property
    def exercises(self) -> dict[str, Exercise]:
        """Return the loaded specs, keyed by exercise name."""
        return {name: load_spec(path) for name, path in self.spec_paths.items()}

    @property
    def points(self) -> dict[str, float]:
        """Return the points of each exercise's check cell, keyed by exercise name."""
        return {
            name: self.cells[location.check_index].points
            for name, location in self.locations.items()
        }

    @property
    def questions(self) -> dict[str, Cell]:
        """Return the manually graded cells, keyed by `grade_id`."""
        return {cell.grade_id: cell for cell in self.cells if cell.is_manually_graded}

    def describe_cell(self, index: int) -> str:
        """Return a phrase that identifies the cell at `index`, for an error message."""
        return _describe_cell(f"{self.name}.ipynb", self.cells, index)

    def get_reference_source(self, name: str) -> str:
        """Return the source of the reference solution of the exercise `name`."""
        if module := self.locations[name].module:
            return self.modules[module].source
        return self.cells[self.locations[name].answer_index].source

    def apply_mistake(self, name: str, mistake: Mistake, variant_index: int = 0) -> str:
        """Return the reference's source with the edits of one variant of `mistake` applied."""
        source, edits = self.get_reference_source(name), mistake.ways[variant_index]
        if self.locations[name].module:
            return apply_module_edits(source, edits, self.locations[name].expression)
        return apply_edits(source, edits)

    def list_wrong_answers(self, name: str) -> list[tuple[Mistake, str]]:
        """Return each known mistake with its source, once for each of its variants."""
        mistakes = self.exercises[name].mistakes
        return [
            (mistake, self.apply_mistake(name, mistake, variant_index))
            for mistake in mistakes
            for variant_index in range(len(mistake.ways))
        ]

    def load_style_sources(self, name: str) -> list[str]:
        """Return the sources of the alternative solutions of the exercise `name`."""
        return [style.source for style in load_styles(self.spec_paths[name])]

    @cached_property
    def exercise_types(self) -> dict[str, ExerciseType]:
        """Return the cache of the types that have been detected, keyed by exercise name."""
        return {}

    def evaluate_answer(
        self, name: str, source: str | None = None, exercise_type: ExerciseType = FUNCTION_TYPE
    ) -> Any:
        """Return the answer to the exercise `name`, with `source` replacing the reference."""
        return exercise_type.load_answer(*self.run_until_check(name, source))

    def run_until_check(
        self, name: str, source: str | None = None
    ) -> tuple[Any, dict[str, Any], list[str]]:
        """Return the value passed to the check of `name`, the namespace, and the cells above it."""
        location = self.locations[name]
        namespace = self.build_namespace(
            {} if source is None else {name: source}, location.check_index
        )
        if location.module:
            run_cell(extract_test_imports(self.cells[: location.check_index + 1]), namespace)
        replacements = {} if source is None or location.module else {location.answer_index: source}
        sources = [
            replacements.get(i, cell.source)
            for i, cell in enumerate(self.cells[: location.check_index])
            if cell.is_test or i in self._required_cell_indices
        ]
        return eval(location.expression, namespace), namespace, sources

    def build_namespace(
        self, answers: dict[str, str], end_index: int | None = None
    ) -> dict[str, Any]:
        """Run the required cells before `end_index`, and return the resulting namespace.

        The sources in `answers`, keyed by exercise name, replace the reference solutions.
        """
        sources_by_index = {
            self.locations[name].answer_index: source
            for name, source in answers.items()
            if not self.locations[name].module
        }
        if self.modules:
            variants = {self.locations[name].module: source for name, source in answers.items()}
            install_module_variants(self.modules, variants)
        namespace: dict[str, Any] = {"__name__": "__main__", "display": print}
        for i in self._required_cell_indices:
            if end_index is not None and i >= end_index:
                break
            with suppress(Exception) if is_expected_to_raise(self.cells[i]) else nullcontext():
                run_cell(sources_by_index.get(i, self.cells[i].source), namespace)
        return namespace

    @cached_property
    def _required_cell_indices(self) -> list[int]:
        code_indices = [
            i for i, cell in enumerate(self.cells) if cell.cell_type == "code" and not cell.is_test
        ]
        optional_keys = self.demonstrations
        if optional_keys is None:
            optional_keys = {
                compute_demonstration_key(cell.source) for cell in self.cells if not cell.grade_id
            }
        # Only its check may read the name that a cell imports from an answer module.
        expressions = [
            location.expression for location in self.locations.values() if location.module
        ]
        skipped_positions = find_skippable_cells(
            [*(self.cells[i].source for i in code_indices), *expressions], optional_keys
        )
        return [i for position, i in enumerate(code_indices) if position not in skipped_positions]


def create_lab(
    name: str,
    cells: Sequence[Cell],
    spec_directory: Path | None = None,
    modules: Mapping[str, AnswerModule] | None = None,
) -> Lab:
    """Return the lab for `cells`, locating its specs without running them.

    `spec_directory` is the course's directory of specs for this lab.
    """
    specs_root, lab_directory = (
        ("specs", spec_directory.name) if spec_directory else ("autograder/specs", name)
    )
    locations = find_exercises(
        f"{name}.ipynb",
        cells,
        lambda exercise_name: bool(find_spec(spec_directory, lab_directory, exercise_name)),
        modules,
    )
    spec_paths = {}
    for exercise, location in locations.items():
        path = find_spec(spec_directory, lab_directory, exercise)
        if not path:
            cell_description = _describe_cell(f"{name}.ipynb", cells, location.check_index)
            raise UserError(
                f"{cell_description} checks {exercise!r}, which has no spec. "
                f"Write {specs_root}/{lab_directory}/{exercise}.py, or fix the name."
                + _suggest_similar_spec(spec_directory, exercise)
            )
        spec_paths[exercise] = path
    return Lab(name, list(cells), locations, spec_paths, modules=modules or {})


def _suggest_similar_spec(spec_directory: Path | None, exercise: str) -> str:
    """Return a sentence on a spec with a similar name in any of the course's labs, or else ""."""
    paths = sorted(spec_directory.parent.rglob("*.py")) if spec_directory else []
    paths_by_name = {path.stem: path for path in paths if path.parent.name != "styles"}
    matches = get_close_matches(exercise, paths_by_name, n=1, cutoff=0.8)
    return f" There is {paths_by_name[matches[0]]}." if matches else ""


@cache
def load_lab(name: str) -> Lab:
    """Return the shipped lab `name`."""
    from autograder.authoring.shipped_notebooks import (
        load_shipped_notebook,  # nbformat is slow to import.
    )

    return create_lab(name, read_cells(load_shipped_notebook(name)))
