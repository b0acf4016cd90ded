"""The checks that a live kernel has run, and the cells on which each result depended."""

import ast
import linecache
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from gdutils.analysis.names import analyse_names, find_imported_names, parse_cell
from gdutils.checking.answer_files import list_answer_filenames
from gdutils.interactive import session
from gdutils.notebook.check_cells import iter_check_calls
from gdutils.notebook.check_records import CheckRecord, compute_code_digest, get_python_version

_MAX_REPLACED_DIGESTS = 50


@dataclass(frozen=True)
class CheckRun:
    """Hold the record and the inputs of one call of `check`."""

    record: CheckRecord
    expression: str  # The source of its `answer` argument.
    values: dict[str, Any]  # The globals that the answer used, at the time of the check.

    @property
    def digests(self) -> set[str]:
        """Return the digests of the cells that defined the answer."""
        return set(self.record.definitions.values())


class CheckHistory:
    """Track one shell's checks and, if the editor sends cell IDs, its cell edits."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.runs: list[CheckRun] = []
        self._digest_by_cell_id: dict[str, str] = {}
        self._executed_digests: set[str] = set()
        shell.events.register("post_run_cell", self._record_cell_run)

    def add_check(self, exercise: str, passed: bool) -> CheckRecord:
        """Store a check that the running cell has made, and return its record."""
        tree = parse_cell(self._get_sources()[-1])
        expressions = {name: answer for _, name, answer in (iter_check_calls(tree) if tree else [])}
        run = self.describe_answer(exercise, expressions.get(exercise, exercise), passed)
        self.runs.append(run)
        return run.record

    def describe_answer(self, exercise: str, expression: str, passed: bool) -> CheckRun:
        """Describe the code that `expression` depends on at this moment."""
        sources, variables = self._get_sources(), self.shell.user_ns
        root_names = analyse_names(expression).reads
        definitions, statements = _find_definitions(root_names, sources)
        values = {name: variables[name] for name in definitions if name in variables}
        imports = "\n".join(text for text in statements if text.startswith(("import ", "from ")))
        imported_names = sorted(find_imported_names(imports) & (definitions.keys() - root_names))
        for name in imported_names:
            del definitions[name]
        digests = {name: compute_code_digest(source) for name, source in definitions.items()}
        defining_sources = [
            source for source in sources if analyse_names(source).binds & definitions.keys()
        ]
        candidate_digests = dict.fromkeys(map(compute_code_digest, reversed(defining_sources)))
        packages = sorted(_find_imported_packages(statements) | {"numpy"})
        names = [*(f"{name}.py" for name in packages), *list_answer_filenames()]
        module_paths = list(filter(Path.is_file, map(Path, names)))
        record = CheckRecord(
            exercise,
            passed,
            digests,
            [digest for digest in candidate_digests if digest not in digests.values()][
                :_MAX_REPLACED_DIGESTS
            ],
            imported_names,
            {
                path.with_suffix("").as_posix(): compute_code_digest(
                    path.read_text("utf-8", "replace")
                )
                for path in module_paths
            },
            get_python_version(),
            _get_library_versions(packages),
        )
        return CheckRun(record, expression, values)

    def is_edited(self, run: CheckRun) -> bool:
        """Return whether a cell that `run` depended on has since been run with other code."""
        return bool(run.digests & (self._executed_digests - set(self._digest_by_cell_id.values())))

    def list_current_sources(self) -> list[str]:
        """Return the cells in the order of their last runs, without the versions edited since."""
        edited_digests = self._executed_digests - set(self._digest_by_cell_id.values())
        *earlier_sources, running_source = self._get_sources()
        sources = [
            source
            for source in earlier_sources
            if compute_code_digest(source) not in edited_digests
        ]
        return list(reversed(dict.fromkeys(reversed([*sources, running_source]))))

    def _get_sources(self) -> list[str]:
        """Return every cell that was run, oldest first, up to and including the running one."""
        return self.shell.history_manager.input_hist_raw

    def _record_cell_run(self, result: Any) -> None:
        if cell_id := session.get_cell_id(result):
            self._digest_by_cell_id[cell_id] = compute_code_digest(result.info.raw_cell or "")
            self._executed_digests.add(self._digest_by_cell_id[cell_id])


@cache
def get_history(shell: Any) -> CheckHistory:
    """Return the history of `shell`, which starts at the first call."""
    return CheckHistory(shell)


def list_executed_cells(namespace: dict[str, Any]) -> list[str]:
    """Return the source of each cell that has run in `namespace`. A script counts as one cell."""
    shell = session.get_shell()
    if shell and namespace is shell.user_ns:
        return get_history(shell).list_current_sources()
    frame: FrameType | None = sys._getframe()
    while frame and not (frame.f_globals is namespace and frame.f_code.co_name == "<module>"):
        frame = frame.f_back
    if frame is None:
        return []
    return ["".join(linecache.getlines(frame.f_code.co_filename)[: frame.f_lineno - 1])]


def _find_definitions(
    names: Collection[str], sources: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    """Return the last cell that binds each dependency of `names`, and the binding statements."""
    source_by_name = {name: source for source in sources for name in analyse_names(source).binds}
    definitions: dict[str, str] = {}
    statements: list[str] = []
    pending = [*names, "*"]
    while pending:
        name = pending.pop()
        if name in source_by_name and name not in definitions:
            definitions[name] = source_by_name[name]
            for statement in _split_statements(source_by_name[name]):
                if name in analyse_names(statement).binds:
                    statements.append(statement)
                    pending += analyse_names(statement).reads
    return definitions, statements


@lru_cache(maxsize=256)
def _split_statements(source: str) -> list[str]:
    tree = parse_cell(source)
    try:
        return [ast.unparse(node) for node in tree.body] if tree else [source]
    except RecursionError:
        return [source]


def _find_imported_packages(statements: Iterable[str]) -> set[str]:
    modules = set()
    for tree in filter(None, map(parse_cell, statements)):
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - sys.stdlib_module_names


def _get_library_versions(packages: Iterable[str]) -> dict[str, str]:
    modules = {name: sys.modules.get(name) for name in packages}
    return {
        name: str(module.__version__)
        for name, module in modules.items()
        if isinstance(module, ModuleType) and hasattr(module, "__version__")
    }
